"""Which proxy the console's own clients use: the playground's, single sign-on's, and push and pull's.

Functions' requests use none, since the guard must see the address that they go to.
"""

from ipaddress import ip_address
from urllib.parse import urlsplit
from urllib.request import getproxies

from requests.utils import get_environ_proxies, select_proxy


def proxy_for(url: str) -> str | None:
    """Gives the HTTP proxy that the environment names for a URL, or None to connect directly.

    A proxy's loopback is not ours, and none of the clients can speak SOCKS.
    """
    if _is_loopback(urlsplit(url).hostname or ""):
        return None
    # Both spellings of "any host in this domain" are in use, and requests knows only the second.
    exempt = getproxies().get("no", "").replace("*.", ".")
    proxy: str | None = select_proxy(url, get_environ_proxies(url, no_proxy=exempt))
    if not proxy or proxy.lower().startswith("socks"):
        return None
    if "://" not in proxy:
        return f"http://{proxy}"
    return proxy


def _is_loopback(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return f".{host}".rstrip(".").endswith(".localhost")
    # Local servers print 0.0.0.0 as their address, and it leads to this machine too.
    return address.is_loopback or address.is_unspecified
