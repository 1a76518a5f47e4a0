"""A sign-in as calls know it: the latest access token that this process has seen, and how to ask for more."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from uuid import UUID
from weakref import WeakValueDictionary

from functions_app.oauth.secrets import AccessToken
from functions_app.outbound.locks import Lock
from vault.masking import Redactor

# After this many renewals within these seconds whose tokens got a 401 too, a 401 causes no further one.
MOST_USELESS_RENEWALS = 3
USELESS_SECONDS = 60


@dataclass(frozen=True)
class KnownToken:
    """An access token, made ready for finding its echoes."""

    token: AccessToken
    finder: Redactor
    # False for one that was read from the database, which may have been revoked since it was stored.
    fetched_here: bool

    @classmethod
    def of(cls, token: AccessToken, *, fetched_here: bool = False) -> "KnownToken":
        return cls(token, Redactor.named({"token": token.value}), fetched_here)


class TokenSlot:
    """What all calls in this process share of one version of a sign-in. It ends with their toolboxes."""

    def __init__(self, id: int, version: UUID) -> None:
        self.id = id
        self.version = version
        self.latest: KnownToken | None = None
        # When each of the latest useless tokens was noted. Calls that share a renewal note the same one.
        self._useless: dict[KnownToken, float] = {}

    @property
    def heeds_401(self) -> bool:
        return len(self._recently_useless()) < MOST_USELESS_RENEWALS

    def note_useless_renewal(self, token: KnownToken) -> None:
        """Keeps an API that answers 401 to every token from causing a renewal for each request."""
        if self.heeds_401:
            self._useless = {token: time.monotonic()} | self._recently_useless()

    def _recently_useless(self) -> dict[KnownToken, float]:
        since = time.monotonic() - USELESS_SECONDS
        return {token: noted for token, noted in self._useless.items() if noted > since}


_slots: WeakValueDictionary[UUID, TokenSlot] = WeakValueDictionary()


def slot_for(id: int, version: UUID) -> TokenSlot:
    return _slots.setdefault(version, TokenSlot(id, version))


@dataclass(frozen=True)
class SignInValue:
    """What a variable that signs in has in place of a value."""

    slot: TokenSlot
    # Why no call can use it until an admin has acted. Blank if it is worth trying.
    unusable: str = ""
    # Its other secrets, by what they are. No call needs them, and none may show them.
    hidden: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)


@dataclass(frozen=True)
class TokenNeed:
    """A request's need for an access token."""

    name: str
    slot: TokenSlot
    # The lock that the call goes by.
    lock: Lock
    # A token that has just been answered with 401.
    rejected: str = field(default="", repr=False)
