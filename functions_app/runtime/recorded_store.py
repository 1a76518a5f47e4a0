"""Builds a saved test's `store`, and what it expects of the store, from a run's timeline."""

from collections.abc import Sequence
from dataclasses import replace

from functions_app.formats.function.saved_tests_store import StoreEntry, store_field
from functions_app.json_types import Json
from functions_app.runtime.past_store import Entry, Unknown, is_write, left_by, steps_by_key
from functions_app.runtime.records import MARKER
from functions_app.runtime.stores import Stored


def store_before(trace: Sequence[Entry]) -> Json:
    """Gives the values that the run found. One that it only knew to be there is `true`."""
    entries = []
    for (scope, key), steps in steps_by_key(trace).items():
        found = steps[0].found
        if found is Unknown.SOME_VALUE:
            found = Stored(True)
        if isinstance(found, Stored):
            entries.append(StoreEntry(key, found.value, scope, found.secret))
    return store_field(_with_needed_scopes(entries, trace))


def store_after(trace: Sequence[Entry]) -> Json:
    """Gives what the run left under the keys that it wrote. `trace` has its made-up values."""
    entries = []
    for (scope, key), steps in steps_by_key(trace).items():
        writes = [step for step in steps if is_write(step.entry)]
        if not writes or MARKER.search(key):
            continue
        left = left_by(writes[-1])
        if not isinstance(left, Stored):
            entries.append(StoreEntry(key, None, scope))
        elif left.secret:
            entries.append(StoreEntry(key, None, scope, secret=True))
        elif not MARKER.search(str(left.value)) and "cut" not in writes[-1].entry:
            entries.append(StoreEntry(key, left.value, scope))
    return store_field(_with_needed_scopes(entries, trace), is_expected=True)


def _with_needed_scopes(entries: list[StoreEntry], trace: Sequence[Entry]) -> list[StoreEntry]:
    """Names the scopes only if the run used another than the usual one."""
    if all(scope == "agent" for scope, _key in steps_by_key(trace)):
        return [replace(entry, scope=None) for entry in entries]
    return entries
