"""A lock on a secret: the hosts that it may go to, and where in a request."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from yarl import URL

from functions_app.outbound.urls import BadUrl, wire_url

HMAC = "hmac"
MOST_HOSTS = 20
_HOST = re.compile(
    r"(?:https?://)?(?:[^/?#\\]*@)?"  # a pasted URL's scheme and login
    r"(?P<name>\[[^/\]]+\]|[^/?#@:\s]+)(?::(?P<port>[0-9]{1,5}))?"
    r"(?:[/?#].*)?",  # and its path
    re.IGNORECASE,
)
_PLACE = re.compile(r"(?:header:|query:)?[\w.\[\]$-]{1,100}", re.ASCII)
# A host hands these back, or they say where the request goes.
_BAD_PLACES = {"host", "range", "cookie", "referer", "origin"}
# It does not quote the host: what was pasted may hold a credential.
_BAD_HOST = "Write each host as a name or name:port, such as api.example.com. There are no wildcards."


@dataclass(frozen=True)
class Lock:
    # `name` for any port, or `name:port`.
    hosts: tuple[str, ...] = ()
    # Blank for the Authorization header, HMAC, or the name of a header or query parameter.
    # `header:` or `query:` before a name narrows it to one of the two.
    place: str = ""

    def admits(self, url: URL) -> bool:
        """Tells whether the secret may go to this URL's host and port."""
        name = _name_of(url)
        return name in self.hosts or f"{name}:{url.port}" in self.hosts

    def lists(self, host: str) -> bool:
        """Tells whether it allows a host that is written as in `hosts`."""
        return host in self.hosts or re.sub(r":[0-9]+\Z", "", host) in self.hosts

    def takes_header(self, name: str) -> bool:
        return f"header:{name.lower()}" in self._spots

    def takes_parameter(self, name: str) -> bool:
        return f"query:{name}" in self._spots

    def covers(self, other: "Lock") -> bool:
        """Tells whether `other` allows nothing that this does not."""
        return other._spots <= self._spots and all(map(self.lists, other.hosts))

    @property
    def _spots(self) -> set[str]:
        """The place in full: each of `header:name`, `query:name` and HMAC that it stands for."""
        if self.place == HMAC:
            return {HMAC}
        kind, _, name = (self.place or "header:authorization").rpartition(":")
        spots = (f"header:{name.lower()}", f"query:{name}")
        # A blank kind stands for both.
        return {spot for spot in spots if spot.startswith(kind)}

    @property
    def usage(self) -> str:
        """A sentence that tells an admin where the secret may be used."""
        if self.place == HMAC:
            return "Use it only as the whole key of air.hmac_sha256 or hmac.new."
        return f"Use it only in {self._place_in_words()}, in a request to {' or '.join(self.hosts)}."

    def _place_in_words(self) -> str:
        kind, _, name = self.place.rpartition(":")
        if not name:
            return "the Authorization header or auth="
        if kind == "header":
            return f"the header {name}"
        if kind == "query":
            return f"the query parameter {name}"
        return f"the header or query parameter {name}"


def read_lock(hosts: Iterable[str], place: str) -> Lock | None:
    """Turns what an admin typed into a lock in normal form, or None for no lock.

    Raises ValueError with a sentence for the admin.
    """
    names = tuple(dict.fromkeys(map(_normal_host, hosts)))
    place = place.strip()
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
    if not names:
        return None
    if place.lower() == "authorization":
        return Lock(names)
    return Lock(names, place)


def _normal_host(text: str) -> str:
    """Gives `name` or `name:port` for a host, also from a whole URL, as people paste one."""
    match = _HOST.fullmatch(text.strip())
    if not match:
        raise ValueError(_BAD_HOST)
    try:
        name = _name_of(wire_url(f"https://{match['name']}"))
    except BadUrl:
        raise ValueError(_BAD_HOST) from None
    if not match["port"]:
        return name
    port = int(match["port"])
    if not 0 < port < 65536:
        raise ValueError(_BAD_HOST)
    return f"{name}:{port}"


def _name_of(url: URL) -> str:
    return (url.host_subcomponent or "").rstrip(".")
