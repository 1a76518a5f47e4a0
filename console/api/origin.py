"""The start of the addresses that the API gives out."""

from django.conf import settings
from django.http import HttpRequest


def public_origin(request: HttpRequest) -> str:
    """Gives AIRSCRIPT_PUBLIC_URL, or else the scheme and host that the client asked."""
    # Not `get_host`, since the API answers under any name.
    return settings.PUBLIC_URL or f"{request.scheme}://{request.headers.get('Host')}"
