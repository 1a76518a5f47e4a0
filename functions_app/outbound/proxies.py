"""Makes the console's own HTTP clients, which obey the proxy variables: the model's, and push and pull's.

Functions' requests use no proxy, since the guard must see the address that they go to.
"""

from collections.abc import Callable
from ipaddress import ip_address
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx2
from requests.utils import get_environ_proxies, select_proxy

Client = TypeVar("Client", httpx2.Client, httpx2.AsyncClient)


class UnusableProxy(Exception):
    """Why a proxy cannot be used, as a sentence without its address, which may hold a password."""


def client_for(url: str, client: type[Client], transport: Callable[..., Any]) -> Client:
    """Makes a client for this URL. It raises UnusableProxy rather than go around the URL's proxy."""
    try:
        return client()
    except (ImportError, ValueError, httpx2.InvalidURL):
        # A client prepares every variable's proxy, so the one at fault may not be this URL's.
        proxy = select_proxy(url, get_environ_proxies(url))
    if proxy and "://" not in proxy:
        proxy = f"http://{proxy}"
    try:
        # With a transport of ours, the client reads no proxy variable itself.
        return client(transport=transport(proxy=proxy))
    except ImportError:
        raise UnusableProxy(
            "A SOCKS proxy needs the package socksio. Install it, or list the host in NO_PROXY."
        ) from None
    except (ValueError, httpx2.InvalidURL):
        raise UnusableProxy(
            "A proxy variable, such as HTTPS_PROXY, holds no http, https, socks5 or socks5h URL."
        ) from None


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ip_address(host)
    except ValueError:
        return f".{host}".rstrip(".").endswith(".localhost")
    # Local servers print 0.0.0.0 as their address, and it leads to this machine too.
    return address.is_loopback or address.is_unspecified
