"""A lock on a secret: the hosts that it may go to, and where in a request."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from yarl import URL

from functions_app.outbound.urls import BadUrl, wire_url

HMAC = "hmac"
MOST_HOSTS = 20
_HOST = re.compile(
    r"(?:https?://)?(?:[^/?#\\]*@)?(\[[^/\]]+\]|[^/?#@:\s]+)(?::([0-9]{1,5}))?(?:[/?#].*)?", re.IGNORECASE
)
_PLACE = re.compile(r"(?:header:|query:)?[\w.\[\]$-]{1,100}", re.ASCII)
# A host hands these back, or they say where the request goes.
_BAD_PLACES = {"host", "range", "cookie", "referer", "origin"}


@dataclass(frozen=True)
class Lock:
    # `name` for any port, or `name:port`.
    hosts: tuple[str, ...] = ()
    # Blank for the Authorization header, HMAC, or the name of a header or query parameter.
    place: str = ""

    def admits(self, url: URL) -> bool:
        name = _name_of(url)
        return name in self.hosts or f"{name}:{url.port}" in self.hosts

    def lists(self, host: str) -> bool:
        return host in self.hosts or re.sub(r":[0-9]+\Z", "", host) in self.hosts

    def takes_header(self, name: str) -> bool:
        return f"header:{name.lower()}" in self._spots

    def takes_parameter(self, name: str) -> bool:
        return f"query:{name}" in self._spots

    def covers(self, other: "Lock") -> bool:
        """Whether `other` allows nothing that this does not."""
        return other._spots <= self._spots and all(map(self.lists, other.hosts))

    @property
    def _spots(self) -> set[str]:
        if self.place == HMAC:
            return {HMAC}
        kind, _, name = (self.place or "header:authorization").rpartition(":")
        return {spot for spot in (f"header:{name.lower()}", f"query:{name}") if spot.startswith(kind)}

    @property
    def usage(self) -> str:
        if self.place == HMAC:
            return "Use it only as the whole key of air.hmac_sha256."
        kind, _, name = self.place.rpartition(":")
        spot = {"": "header or query parameter", "query": "query parameter"}.get(kind, kind)
        where = f"the {spot} {name}" if name else "the Authorization header or auth="
        return f"Use it only in {where}, in a request to {' or '.join(self.hosts)}."


def read_lock(hosts: Iterable[str], place: str) -> Lock | None:
    """In normal form; None for no lock. Raises ValueError with a sentence for an admin."""
    names, place = tuple(dict.fromkeys(map(_normal_host, hosts))), place.strip()
    if place.lower() == HMAC:
        return Lock(names, HMAC)
    if len(names) > MOST_HOSTS:
        raise ValueError(f"A lock names at most {MOST_HOSTS} hosts.")
    if place and not _PLACE.fullmatch(place):
        raise ValueError(
            "The place is hmac, or the name of one header or query parameter, such as X-Api-Key."
        )
    if place.removeprefix("header:").lower() in _BAD_PLACES:
        raise ValueError(f"A locked secret cannot go into {place}.")
    if place and not names:
        raise ValueError("Name at least one host that the secret may go to.")
    return Lock(names, "" if place.lower() == "authorization" else place) if names else None


def _normal_host(text: str) -> str:
    """Also from a whole URL, as people paste one."""
    try:
        if (match := _HOST.fullmatch(text.strip())) and 0 < int(match[2] or 1) < 2**16:
            return _name_of(wire_url(f"https://{match[1]}")) + (f":{int(match[2])}" if match[2] else "")
    except BadUrl:
        pass
    # Not quoted: what was pasted may hold a credential.
    raise ValueError(
        "Write each host as a name or name:port, such as api.example.com. There are no wildcards."
    )


def _name_of(url: URL) -> str:
    return (url.host_subcomponent or "").rstrip(".")
