"""Which addresses a function may reach.

The ranges are listed here because `ipaddress.is_global` misses several and varies between Python releases.
"""

import os
import re
import socket
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from functions_app.limits import SettingError

Address = IPv4Address | IPv6Address

_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
_NOT_PUBLIC = tuple(
    ip_network(network)
    for network in (
        "0.0.0.0/8",  # this machine
        "10.0.0.0/8",
        "100.64.0.0/10",  # carrier-grade NAT, and some VPNs
        "127.0.0.0/8",
        "168.63.129.16/32",  # Azure's host agent, which only looks public
        "169.254.0.0/16",  # link-local, where clouds keep their metadata
        "172.16.0.0/12",
        "192.0.0.0/24",  # protocol assignments
        "192.0.2.0/24",  # documentation
        "192.88.99.0/24",  # 6to4 relays
        "192.168.0.0/16",
        "198.18.0.0/15",  # benchmarking
        "198.51.100.0/24",  # documentation
        "203.0.113.0/24",  # documentation
        "224.0.0.0/3",  # multicast, reserved and broadcast
        "2001::/23",  # protocol assignments, Teredo among them
        "2001:db8::/32",  # documentation
        "2002::/16",  # 6to4
        "3fff::/20",  # documentation
    )
)
_NUMERIC = re.compile(r"(?:0x[0-9a-f]+|[0-9]+)(?:\.(?:0x[0-9a-f]+|[0-9]+)){0,3}", re.IGNORECASE)
_WITH_PORT = re.compile(r"(?:\[(?P<v6>.+)\]|(?P<v4>[^:]+)):(?P<port>[0-9]{1,5})")


@dataclass(frozen=True)
class Allowance:
    """One entry of AIRSCRIPT_ALLOW_PRIVATE."""

    network: IPv4Network | IPv6Network
    port: int | None = None


def parse_address(host: str) -> Address | None:
    """Gives the address that `host` spells, also as 2130706433 or 0x7f.1, or None for a name."""
    try:
        if _NUMERIC.fullmatch(host):
            return IPv4Address(socket.inet_aton(host))
        return _unmapped(IPv6Address(host))
    except (ValueError, OSError):
        return None


def is_public(address: Address) -> bool:
    address = _unmapped(address)
    if address in _NAT64:
        # An IPv6-only server reaches every IPv4 site this way, so the address inside decides.
        address = IPv4Address(address.packed[-4:])
    if address.version == 6 and address not in _GLOBAL_UNICAST:
        return False
    return not any(address in network for network in _NOT_PUBLIC)


def is_allowed(address: Address, port: int, allowances: tuple[Allowance, ...]) -> bool:
    address = _unmapped(address)
    return any(address in entry.network and entry.port in (None, port) for entry in allowances)


def entry_for(address: Address, port: int) -> str:
    """Gives the narrowest entry of AIRSCRIPT_ALLOW_PRIVATE that lets this address in."""
    if address.version == 6:
        return f"[{address}]:{port}"
    return f"{address}:{port}"


def allowed_private() -> tuple[Allowance, ...]:
    """Reads AIRSCRIPT_ALLOW_PRIVATE. Raises SettingError."""
    return parse_allowances(os.environ.get("AIRSCRIPT_ALLOW_PRIVATE", ""))


@lru_cache(maxsize=8)
def parse_allowances(text: str) -> tuple[Allowance, ...]:
    entries = [entry.strip() for entry in text.split(",")]
    return tuple(_allowance(entry) for entry in entries if entry)


def _allowance(entry: str) -> Allowance:
    try:
        if "/" in entry:
            return Allowance(ip_network(entry))
        match = _WITH_PORT.fullmatch(entry)
        if not match:
            return Allowance(_network_of(entry.removeprefix("[").removesuffix("]")))
        port = int(match["port"])
        if 0 < port < 65536:
            return Allowance(_network_of(match["v6"] or match["v4"]), port)
    except ValueError:
        pass
    raise SettingError(
        f"AIRSCRIPT_ALLOW_PRIVATE cannot use {entry!r}. List addresses (10.0.0.5), networks by their first "
        "address (10.0.0.0/24) or addresses with a port (127.0.0.1:8080, [::1]:8080), with commas between "
        "them. Host names and URLs do not work here: write 127.0.0.1 for localhost."
    )


def _network_of(address: str) -> IPv4Network | IPv6Network:
    return ip_network(_unmapped(ip_address(address)))


def _unmapped(address: Address) -> Address:
    """Turns ::ffff:10.0.0.5 into 10.0.0.5, and leaves any other address as it is."""
    if isinstance(address, IPv6Address) and address.ipv4_mapped is not None:
        return address.ipv4_mapped
    return address
