"""Reading the operator's AIRSCRIPT_OIDC_* variables."""

import os
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from functions_app.limits import SettingError

PROVIDER_ID = "oidc"
REQUIRED = ("ISSUER", "CLIENT_ID", "CLIENT_SECRET")
LOOPBACK = ("127.0.0.1", "localhost", "::1")


def oidc_providers() -> dict[str, Any]:
    """Builds allauth's SOCIALACCOUNT_PROVIDERS, which is empty where single sign-on is not set up."""
    missing = [f"AIRSCRIPT_OIDC_{name}" for name in REQUIRED if not _setting(name)]
    if len(missing) == len(REQUIRED):
        return {}
    if missing:
        raise SettingError(f"Single sign-on also needs {' and '.join(missing)}.")
    app = {
        "provider_id": PROVIDER_ID,
        "name": _setting("NAME") or "single sign-on",
        "client_id": _setting("CLIENT_ID"),
        "secret": _setting("CLIENT_SECRET"),
        # The ID token alone says who signed in: unlike user info, it names its issuer and audience.
        "settings": {"server_url": _issuer(), "oauth_pkce_enabled": True, "fetch_userinfo": False},
    }
    return {"openid_connect": {"APPS": [app]}}


def _setting(name: str) -> str:
    return os.environ.get(f"AIRSCRIPT_OIDC_{name}", "").strip()


def _issuer() -> str:
    issuer = _setting("ISSUER").removesuffix("/.well-known/openid-configuration").rstrip("/")
    with suppress(ValueError):
        url = urlsplit(issuer)
        # TLS is what vouches for an ID token that comes straight from the provider.
        if url.scheme == "https" and url.hostname:
            return issuer
        if url.scheme == "http" and url.hostname in LOOPBACK:
            return issuer
    raise SettingError("AIRSCRIPT_OIDC_ISSUER must look like https://id.example.com/realms/staff.")
