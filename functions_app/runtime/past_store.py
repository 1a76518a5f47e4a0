"""What a run's timeline shows of the store, key by key, and a store that answers a replay from that."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from hashlib import sha256
from itertools import pairwise

from functions_app.failures import CallFailure
from functions_app.json_types import Json
from functions_app.runtime.records import MARKER
from functions_app.runtime.stores import Place, Stored, counted_on

NO_VALUE = "The run did not read this value."

Entry = Mapping[str, Json]
# A scope and a key. A call has only one caller.
Key = tuple[str, str]


class Unknown(Enum):
    NOT_READ = "The run did not look."
    # After an `if_absent` that lost.
    SOME_VALUE = "There was a value, which the run did not read."


# What a key holds. None is no value.
State = Stored | Unknown | None


@dataclass
class Step:
    """One operation of a run."""

    entry: Entry
    found: State
    # Whether another call had changed the key since this run's previous operation on it.
    was_changed: bool = False


def steps_by_key(trace: Sequence[Entry]) -> dict[Key, list[Step]]:
    """Lists the operations that were done on each key. The first one's `found` is how the call met it."""
    by_key = defaultdict(list)
    for entry in trace:
        if entry["kind"] == "store" and "error" not in entry:
            by_key[entry["scope"], entry["key"]].append(Step(entry, _found_by(entry)))
    for steps in by_key.values():
        _fill_in_unread_values(steps)
        _mark_changes(steps)
    return dict(by_key)


def is_write(entry: Entry) -> bool:
    """Says whether an entry of the kind "store" changed its key."""
    return entry["operation"] != "get" and entry.get("stored", True) and "error" not in entry


def repeatable_writes(trace: Sequence[Entry]) -> list[Entry]:
    """Gives the last write to each key, unless the timeline has masked or cut it."""
    writes = [entry for entry in trace if entry["kind"] == "store" and is_write(entry)]
    last_writes = {(entry["scope"], entry["key"]): entry for entry in writes}
    return [entry for entry in last_writes.values() if "cut" not in entry and not MARKER.search(str(entry))]


def has_cut_value(trace: Sequence[Entry]) -> bool:
    return any(entry.get("operation") == "get" and "cut" in entry for entry in trace)


def left_by(step: Step) -> State:
    """Gives what the key held after the operation."""
    if not is_write(step.entry):
        return step.found
    if step.entry["operation"] == "delete":
        return None
    return _value_in(step.entry)


def _value_in(entry: Entry) -> Stored:
    return Stored(entry["value"], entry.get("secret", False))


def _found_by(entry: Entry) -> State:
    match entry:
        case {"operation": "get", "found": True}:
            return _value_in(entry)
        case {"operation": "get"} | {"operation": "set", "if_absent": True, "stored": True}:
            return None
        case {"operation": "set", "if_absent": True}:
            return Unknown.SOME_VALUE
        case {"operation": "increment", "value": count, "by": by}:
            return None if count == by else Stored(count - by)
    return Unknown.NOT_READ


def _fill_in_unread_values(steps: Sequence[Step]) -> None:
    """Gives an `if_absent` that lost the value that the run went on to read."""
    following: State = None
    for step in reversed(steps):
        if step.found is Unknown.SOME_VALUE and isinstance(following, Stored):
            step.found = following
        following = step.found


def _mark_changes(steps: Sequence[Step]) -> None:
    for previous, step in pairwise(steps):
        left = left_by(previous)
        if step.found is Unknown.SOME_VALUE and isinstance(left, Stored):
            step.found = left
        step.was_changed = step.found not in (left, Unknown.NOT_READ)


class PastStore:
    """Answers as the store did in a run, and keeps the call's writes to itself.

    What other calls changed during the run changes here too, at the same operation on that key.
    """

    def __init__(self, trace: Sequence[Entry]) -> None:
        self._unused = steps_by_key(trace)
        self._states = {key: steps[0].found for key, steps in self._unused.items()}
        # Whether the call was ended for reading what the run did not.
        self.lacked_value = False
        # A digest of each value that was set, since a trace masks and cuts them.
        self.digests: list[str] = []

    async def get(self, place: Place) -> Stored | None:
        self._take_step(place, "get")
        return self._known(place)

    async def set(self, place: Place, stored: Stored, *, ttl: float | None, if_absent: bool) -> bool:
        self._take_step(place, "set")
        if if_absent and (self._state(place) is Unknown.SOME_VALUE or self._known(place) is not None):
            return False
        self._states[place.scope, place.key] = stored
        self.digests.append(sha256(json.dumps(stored.value, sort_keys=True).encode()).hexdigest())
        return True

    async def increment(self, place: Place, by: float, *, ttl: float | None) -> float:
        step = self._take_step(place, "increment")
        before = self._known(place)
        count = counted_on(before, by)
        if step and step.found == before and step.entry["by"] == by:
            # Subtracting a fraction and adding it again does not always give the same number.
            count = step.entry["value"]
        self._states[place.scope, place.key] = Stored(count)
        return count

    async def delete(self, place: Place) -> None:
        self._take_step(place, "delete")
        self._states[place.scope, place.key] = None

    def _take_step(self, place: Place, operation: str) -> Step | None:
        """Uses up the run's next such operation on the key, if it has one."""
        key = (place.scope, place.key)
        for step in self._unused.get(key, ()):
            if step.entry["operation"] == operation:
                self._unused[key].remove(step)
                if step.was_changed:
                    self._states[key] = step.found
                return step
        return None

    def _state(self, place: Place) -> State:
        return self._states.get((place.scope, place.key), Unknown.NOT_READ)

    def _known(self, place: Place) -> Stored | None:
        state = self._state(place)
        if isinstance(state, Unknown):
            self.lacked_value = True
            raise CallFailure("refused", NO_VALUE)
        return state
