"""What `air.store` keeps its values in: the interface, and one in memory for calls that are not live."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Protocol

from functions_app.json_types import Json
from functions_app.memory import current_account, estimated_size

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


def real_time() -> datetime:
    return datetime.now(UTC)


class MemoryStore:
    """Keeps one call's writes to itself. It reads what it has not written from `beneath`, if there is one."""

    def __init__(
        self,
        values: dict[Place, Stored] | None = None,
        *,
        beneath: Store | None = None,
        now: Callable[[], datetime] = real_time,
    ) -> None:
        # None for a value that was deleted. Expired ones stay, so read them through `held`.
        self.values: dict[Place, Stored | None] = dict(values or {})
        self._expiries: dict[Place, datetime] = {}
        self._beneath = beneath
        self._now = now

    def held(self, place: Place) -> Stored | None:
        """Gives the value that is in memory, unless it has expired."""
        if place in self._expiries and self._expiries[place] <= self._now():
            return None
        return self.values.get(place)

    async def get(self, place: Place) -> Stored | None:
        if place in self.values or self._beneath is None:
            return self.held(place)
        # Read each time, since the function may be waiting for another call to change it.
        stored = await self._beneath.get(place)
        # The call may have written here meanwhile.
        if place in self.values:
            return self.held(place)
        return stored

    async def set(self, place: Place, stored: Stored, *, ttl: float | None, if_absent: bool) -> bool:
        if if_absent and await self.get(place) is not None:
            return False
        self._write(place, stored)
        self._expire_after(place, ttl)
        return True

    async def increment(self, place: Place, by: float, *, ttl: float | None) -> float:
        before = await self.get(place)
        count = counted_on(before, by)
        self._write(place, Stored(count))
        if before is None:
            self._expire_after(place, ttl)
        return count

    async def delete(self, place: Place) -> None:
        self._write(place, None)

    def _write(self, place: Place, stored: Stored | None) -> None:
        self.values[place] = stored
        _charge(place, stored)

    def _expire_after(self, place: Place, ttl: float | None) -> None:
        if ttl is None:
            self._expiries.pop(place, None)
        else:
            self._expiries[place] = self._now() + timedelta(seconds=ttl)


def _charge(place: Place, stored: Stored | None) -> None:
    """Charges the call that is under way, if there is one, for a value that stays in memory."""
    account = current_account.get(None)
    if account is not None and stored is not None:
        account.hold(place, estimated_size(stored.value))
