"""A URL as typed, turned into the one on the wire. Messages never quote it: it may hold a secret."""

import re
import sys
from typing import Any
from urllib.parse import quote, urlsplit

from yarl import URL

from functions_app.outbound.addresses import parse_address

# Not urlsplit, which silently drops tabs and newlines.
_PARTS = re.compile(
    r"(?P<scheme>[A-Za-z][A-Za-z0-9+.-]*)://(?P<authority>[^/?#]*)(?P<path>[^?#]*)(?:\?(?P<query>[^#]*))?"
)
_HOST = re.compile(r"[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})*\.?")
# Some servers also split at a backslash, or drop what follows a semicolon.
_DOT_SEGMENT = re.compile(r"[/\\](?:\.|%2e){1,2}(?:[/\\;]|\Z)", re.IGNORECASE)
_STRAY_PERCENT = re.compile(r"%(?![0-9A-Fa-f]{2})")
# yarl and Python each remember the latest URLs that they parsed, and yarl has no public way to clear those.
_YARL = [module for name, module in list(sys.modules.items()) if name.startswith("yarl.")]
_PARSERS: list[Any] = [urlsplit, *(member for module in _YARL for member in vars(module).values())]
_CACHE_CLEARERS = {parser.cache_clear for parser in _PARSERS if hasattr(parser, "cache_clear")}


class BadUrl(Exception):
    """A URL that cannot be used. Its text is a sentence for an admin."""


def wire_url(text: str) -> URL:
    """Percent-encodes what needs it, leaves existing escapes alone and drops the fragment."""
    match = _PARTS.match(text.strip())
    if not match or not match["authority"]:
        raise BadUrl(
            "The URL names no host. A variable that it is built from may be empty, "
            "or may lack https:// at its start."
        )
    scheme, authority, path, query = match.groups("")
    if scheme.lower() not in ("http", "https"):
        raise BadUrl("The URL must start with https:// or http://.")
    if _DOT_SEGMENT.search(path):
        raise BadUrl("The URL's path has a part that is just . or .., which could lead to another resource.")
    url = _origin(scheme.lower(), authority) + _encoded(path)
    if query:
        url += f"?{_encoded(query)}"
    return URL(url, encoded=True)


def forget_urls() -> None:
    """Empties the libraries' caches of URLs, in which a secret would outlive its call."""
    for clear in _CACHE_CLEARERS:
        clear()


def _origin(scheme: str, authority: str) -> str:
    try:
        url = URL(f"{scheme}://{authority}")
        host = url.raw_host or ""
        address = parse_address(host)
        if url.port and authority.isprintable():
            if address is not None:
                # In its usual spelling, so that 0x7f.1 is seen as 127.0.0.1.
                return str(url.with_host(str(address)))
            if _HOST.fullmatch(host):
                return str(url)
    except (ValueError, IndexError):
        pass
    raise BadUrl(
        "The URL's host or port is not valid. Look for a typing mistake, "
        "or for an empty variable that it is built from."
    )


def _encoded(part: str) -> str:
    return quote(_STRAY_PERCENT.sub("%25", part), safe="%/?:@!$&'()*+,;=", errors="replace")
