"""What `air.store` keeps its values in: the interface, and one in memory for calls that are not live."""

from dataclasses import dataclass, field
from typing import Protocol

from functions_app.airscript.surface import STORE_SCOPES
from functions_app.json_types import Json
from functions_app.memory import current_account, estimated_size

SCOPES = STORE_SCOPES
# What a database can hold as a whole number.
LARGEST_COUNT = 2**63 - 1


@dataclass(frozen=True)
class Place:
    """Where a value is filed. The store itself knows the service and the agent."""

    scope: str
    key: str
    # The `caller_key` for the scope "caller", and otherwise blank.
    caller: str = ""


@dataclass(frozen=True)
class Stored:
    # A secret one is always text.
    value: Json = field(repr=False)
    secret: bool = False


class Store(Protocol):
    """Each operation is atomic. It may raise CallFailure, or a TypeError or ValueError for the function."""

    async def get(self, place: Place) -> Stored | None: ...

    async def set(self, place: Place, stored: Stored, *, ttl: float | None, if_absent: bool) -> bool:
        """Says whether it stored the value, which only `if_absent` can prevent."""

    async def increment(self, place: Place, by: float, *, ttl: float | None) -> float: ...

    async def delete(self, place: Place) -> None: ...


def counted_on(stored: Stored | None, by: float) -> float:
    """Gives the count that follows a stored one, or raises TypeError or ValueError if there can be none."""
    if stored is None:
        return by
    count: float = stored.value
    if stored.secret or isinstance(count, bool) or not isinstance(count, int | float):
        raise TypeError("air.store.increment needs a key that is new or holds a number.")
    if abs(count) > LARGEST_COUNT or abs(count + by) > LARGEST_COUNT:
        raise ValueError(f"A count cannot pass {LARGEST_COUNT:,}.")
    return count + by


class MemoryStore:
    """Keeps one call's writes to itself. It reads what it has not written from `beneath`, if there is one."""

    def __init__(self, values: dict[Place, Stored] | None = None, *, beneath: Store | None = None) -> None:
        # None for a value that is known to be absent.
        self.values: dict[Place, Stored | None] = dict(values or {})
        self._beneath = beneath

    async def get(self, place: Place) -> Stored | None:
        if place not in self.values and self._beneath is not None:
            # Not an assignment, since the call may write here meanwhile.
            self.values.setdefault(place, await self._beneath.get(place))
            _charge(place, self.values[place])
        return self.values.get(place)

    async def set(self, place: Place, stored: Stored, *, ttl: float | None, if_absent: bool) -> bool:
        if if_absent and await self.get(place) is not None:
            return False
        self.values[place] = stored
        _charge(place, stored)
        return True

    async def increment(self, place: Place, by: float, *, ttl: float | None) -> float:
        count = counted_on(await self.get(place), by)
        self.values[place] = Stored(count)
        return count

    async def delete(self, place: Place) -> None:
        self.values[place] = None


def _charge(place: Place, stored: Stored | None) -> None:
    """Charges the call that is under way, if there is one, for a value that stays in memory."""
    account = current_account.get(None)
    if account is not None and stored is not None:
        account.hold(place, estimated_size(stored.value))
