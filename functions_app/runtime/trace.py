"""A call's timeline. Its size is bounded as it is written, and it is redacted all at once at the end."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from functions_app.json_types import Json, JsonObject
from functions_app.limits import KB, MB
from functions_app.runtime.heavy_work import size_of
from functions_app.runtime.outputs import Outputs

FIELD_LENGTH = 128 * KB
TRACE_LENGTH = 1 * MB
# What a field still gets once the trace is full: enough for a URL or an error.
SHORT_FIELD_LENGTH = 2 * KB

# `CallResult.trace` lists the kinds of entry and their fields.
Entry = JsonObject


@dataclass(frozen=True)
class _Field:
    """A value that is short enough to keep, but not yet redacted."""

    value: object = field(repr=False)
    # The most characters that it may have in the end.
    length: int
    # Whether a text has lost its end, or a list or dict all its items.
    cut: bool = False


class Trace:
    def __init__(self, outputs: Outputs) -> None:
        self._outputs = outputs
        self._started = time.perf_counter()
        self._entries: list[Entry] = []
        self._room = TRACE_LENGTH
        # By the place of its entry. Printed text arrives in arbitrary pieces, and a secret may span several.
        self._printed: dict[int, list[str]] = {}
        # About how many characters `finish` has to redact.
        self.size = 0

    @property
    def elapsed_ms(self) -> int:
        return round((time.perf_counter() - self._started) * 1000)

    def add(self, kind: str, **fields: object) -> Entry:
        entry: Entry = {"kind": kind, "at_ms": self.elapsed_ms}
        self._entries.append(entry)
        self.update(entry, **fields)
        return entry

    def update(self, entry: Entry, **fields: object) -> None:
        """Sets fields of an entry. One that is too long will be shortened, and named in `cut`."""
        for name, value in fields.items():
            entry[name] = self._bounded(value)

    @contextmanager
    def timed(self, kind: str, **fields: object) -> Iterator[Entry]:
        """Adds an entry whose `duration_ms` is how long the block takes."""
        entry = self.add(kind, **fields)
        try:
            yield entry
        finally:
            entry["duration_ms"] = self.elapsed_ms - entry["at_ms"]

    def print(self, text: str) -> None:
        """Adds printed text. What is printed with nothing else in between makes one entry."""
        if not self._entries or self._entries[-1]["kind"] != "print":
            self._printed[len(self._entries)] = []
            self.add("print")
        self._printed[len(self._entries) - 1].append(text)
        self.size += len(text)

    def finish(self, *, interrupted: bool) -> list[Entry]:
        """Gives redacted copies of the entries, which no later update can reach."""
        entries = [self._redacted_entry(entry) for entry in self._entries]
        for place, pieces in self._printed.items():
            text = "".join(pieces)
            stops_in_mid_line = place == len(entries) - 1 and not text.endswith("\n")
            if interrupted and stops_in_mid_line:
                entries[place].update(text=self._outputs.broken_off(text), cut=["text"])
            else:
                entries[place]["text"] = self._outputs.text(text).removesuffix("\n")
        return entries

    def fitted(self, fields: Mapping[str, Json]) -> JsonObject:
        """Redacts and bounds fields as an entry's are, for what is kept beside the timeline."""
        return {name: self._redacted(self._bounded(value))[0] for name, value in fields.items()}

    def _bounded(self, value: object) -> object:
        """Takes the value's share of the trace's room, and drops what will not fit."""
        length = max(SHORT_FIELD_LENGTH, min(FIELD_LENGTH, self._room))
        if isinstance(value, str):
            start = self._outputs.enough_of(value, length)
            self._room -= min(len(value), length)
            self.size += len(start)
            return _Field(start, length, cut=len(start) < len(value))
        if not isinstance(value, Mapping | list | tuple):
            return value
        size = size_of(value, most=length)
        if size > length:
            empty: Json = {} if isinstance(value, Mapping) else []
            return _Field(empty, length, cut=True)
        self._room -= size
        self.size += size
        return _Field(value, length)

    def _redacted_entry(self, entry: Entry) -> Entry:
        redacted: Entry = {}
        for name, kept in list(entry.items()):
            redacted[name], cut = self._redacted(kept)
            if cut:
                redacted.setdefault("cut", []).append(name)
        if entry["kind"] == "message" and self._outputs.stored:
            # It is kept whole, and was redacted before any secret that has been stored since.
            redacted["text"] = self._outputs.text(entry["text"])
        return redacted

    def _redacted(self, kept: object) -> tuple[Json, bool]:
        """Gives a field as the trace may show it, and whether it was cut."""
        if not isinstance(kept, _Field):
            return kept, False
        if isinstance(kept.value, str):
            return self._outputs.start_of(kept.value, kept.length, is_whole=not kept.cut)
        return self._outputs.value(kept.value), kept.cut
