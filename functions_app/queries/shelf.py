"""Where a process keeps its agents' toolboxes, within a bound."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import monotonic
from typing import Generic, TypeVar

from functions_app.limits import MB
from functions_app.queries.offered import Parsed

# Beside the toolbox that was loaded last, which stays whatever its size.
MOST_BYTES = 128 * MB

T = TypeVar("T")
# A service's id and an agent's slug.
Key = tuple[int, str]


@dataclass
class Slot(Generic[T]):
    """What is kept of one agent."""

    # The version that the toolbox was loaded at, and the toolbox. One value, as it is read without a lock.
    loaded: tuple[object, T | None] = (None, None)
    # It holds nothing from the vault, so it stays when the toolbox is out of date, for the next load.
    parsed: Parsed = field(default_factory=Parsed)
    # An estimate of the memory that it takes, in bytes.
    weight: int = 0
    used_at: float = field(default_factory=monotonic)
    being_filled: threading.Lock = field(default_factory=threading.Lock)


class Shelf(Generic[T]):
    """A slot for each agent in use. Any thread may use it, and only `filling` ever waits."""

    def __init__(self) -> None:
        self._slots: dict[Key, Slot[T]] = {}

    def take(self, key: Key, version: object) -> T | None:
        """Gives the agent's toolbox if it was loaded at this version."""
        slot = self._slots.get(key)
        if slot is None:
            return None
        slot.used_at = monotonic()
        loaded_version, toolbox = slot.loaded
        if loaded_version != version:
            return None
        return toolbox

    @contextmanager
    def filling(self, key: Key) -> Iterator[Slot[T]]:
        """Gives the agent's slot to one thread at a time, and then makes room for what was put in it."""
        slot = self._slots.setdefault(key, Slot())
        with slot.being_filled:
            weight_before = slot.weight
            yield slot
        if slot.weight > weight_before:
            self._make_room(sparing=key)

    def versions(self) -> dict[Key, object]:
        return {key: slot.loaded[0] for key, slot in self._slots.copy().items()}

    def empty(self, key: Key, version: object) -> None:
        """Lets go of the agent's toolbox if it is still of this version, and keeps what was parsed."""
        slot = self._slots.get(key)
        if slot is not None and slot.loaded[0] == version:
            slot.loaded = (None, None)

    def drop(self, key: Key) -> None:
        self._slots.pop(key, None)

    def _make_room(self, *, sparing: Key) -> None:
        """Drops the slots that were used longest ago, until those beside `sparing` are within the bound."""
        others = self._slots.copy()
        others.pop(sparing, None)
        total = sum(slot.weight for slot in others.values())
        for key in sorted(others, key=lambda key: others[key].used_at):
            if total <= MOST_BYTES:
                return
            total -= others[key].weight
            self.drop(key)
