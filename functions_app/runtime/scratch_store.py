"""The store of a saved test, Try it and `airscript run`, and how it differs from what a test expects."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from functions_app.airscript.surface import STORE_SCOPES
from functions_app.formats.function.saved_tests_store import StoreEntry, store_field
from functions_app.formats.yaml.edits import Edit
from functions_app.json_types import Json
from functions_app.runtime.callers import caller_key
from functions_app.runtime.differences import Difference
from functions_app.runtime.past_store import Entry
from functions_app.runtime.stores import MemoryStore, Place, Store, Stored, real_time


class ScratchStore(MemoryStore):
    """A store in memory that starts with some entries, and knows which places have been written since."""

    def __init__(
        self,
        entries: Sequence[StoreEntry] = (),
        caller: str | None = None,
        *,
        beneath: Store | None = None,
        now: Callable[[], datetime] = real_time,
    ) -> None:
        super().__init__(beneath=beneath, now=now)
        # None for a value that was deleted.
        self.written: dict[Place, Stored | None] = {}
        # Those with a scope come last, so that they win.
        for entry in sorted(entries, key=lambda entry: entry.scope is not None):
            for scope in [entry.scope] if entry.scope else STORE_SCOPES:
                self.values[_place(scope, entry.key, caller)] = Stored(entry.value, entry.secret)

    def repeat(self, writes: Sequence[Entry], caller: str | None) -> None:
        """Makes the writes that an earlier call's timeline lists."""
        for write in writes:
            place = _place(write["scope"], write["key"], caller)
            self.values[place] = Stored(write["value"]) if "value" in write else None

    def _write(self, place: Place, stored: Stored | None) -> None:
        super()._write(place, stored)
        self.written[place] = stored


def _place(scope: str, key: str, caller: str | None) -> Place:
    if scope == "caller":
        return Place(scope, key, caller_key(caller or ""))
    return Place(scope, key)


def unmet_in_store(expected: Sequence[StoreEntry], store: ScratchStore) -> Iterator[Difference]:
    """Gives a difference for each of a test's expected entries that the store does not hold in the end."""
    agreeing: list[StoreEntry] = []
    unmet = []
    for entry in expected:
        held = _held(entry, store)
        wrong = [each for each in held if not _meets(each, entry)]
        if wrong:
            unmet.append((entry, wrong[0]))
            agreeing += held
        else:
            agreeing.append(entry)
    # Emptied first, since an edit takes 3 and "3" for the same.
    edits = [
        Edit(("expect", "store"), []),
        Edit(("expect", "store"), store_field(agreeing, is_expected=True)),
    ]
    for entry, actual in unmet:
        what = f"The stored value {entry.key} differs."
        if actual.scope:
            what = f"The stored value {entry.key} differs, in the scope {actual.scope}."
        yield Difference("store", what + _hint(actual, store), _text(entry), _text(actual), edits=edits)


def _held(entry: StoreEntry, store: ScratchStore) -> list[StoreEntry]:
    """Gives what the store holds under an entry's key: in its scope, or wherever the call wrote it."""
    places = [place for place in store.values if place.key == entry.key]
    places = [place for place in places if entry.scope in (None, place.scope)]
    places = [place for place in places if place in store.written] or places
    held = []
    for place in places:
        stored = store.held(place) or Stored(None)
        held.append(StoreEntry(entry.key, stored.value, place.scope, stored.secret))
    if not held:
        return [StoreEntry(entry.key, None, entry.scope)]
    if len(set(map(_text, held))) == 1:
        return [replace(held[0], scope=entry.scope)]
    return held


def _meets(actual: StoreEntry, expected: StoreEntry) -> bool:
    if expected.secret and not actual.secret:
        return False
    if expected.secret and expected.value is None:
        return True
    return _is_same(actual.value, expected.value)


def _is_same(first: Json, second: Json) -> bool:
    """Compares as JSON does, where 1 is 1.0 but not true."""

    def normal(value: Json) -> str:
        return json.dumps(json.loads(json.dumps(value), parse_int=float), sort_keys=True)

    return bool(first == second) and normal(first) == normal(second)


def _text(entry: StoreEntry) -> str:
    if entry.value is None:
        return "A secret" if entry.secret else "No value"
    text = json.dumps(entry.value, ensure_ascii=False, sort_keys=True)
    return f"The secret {text}" if entry.secret else text


def _hint(actual: StoreEntry, store: ScratchStore) -> str:
    """Names what was written in place of a value that is missing, since its key or scope may be the slip."""
    written = [f"{place.key} ({place.scope})" for place in store.written if store.held(place)]
    if actual.value is not None or not written:
        return ""
    return f" The call wrote {', '.join(written)}."
