"""A call's timeline. It is redacted as it is written, and its size is bounded."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from functions_app.json_types import Json, JsonObject
from functions_app.limits import KB, MB
from functions_app.runtime.outputs import Outputs

FIELD_LENGTH = 128 * KB
TRACE_LENGTH = 1 * MB
# What a field still gets once the trace is full: enough for a URL or an error.
SHORT_FIELD_LENGTH = 2 * KB

# `CallResult.trace` lists the kinds of entry and their fields.
Entry = JsonObject


class Trace:
    def __init__(self, outputs: Outputs) -> None:
        self._outputs = outputs
        self._started = time.perf_counter()
        self._entries: list[Entry] = []
        self._room = TRACE_LENGTH
        # Printed text arrives in arbitrary pieces, so it is redacted only once the call is over.
        self._printed: list[tuple[Entry, list[str]]] = []

    @property
    def elapsed_ms(self) -> int:
        return round((time.perf_counter() - self._started) * 1000)

    def add(self, kind: str, **fields: object) -> Entry:
        entry: Entry = {"kind": kind, "at_ms": self.elapsed_ms}
        self._entries.append(entry)
        self.update(entry, **fields)
        return entry

    def update(self, entry: Entry, **fields: object) -> None:
        """Sets fields of an entry, redacted. One that is too long is shortened, and named in `cut`."""
        for name, value in fields.items():
            entry[name], cut = self._fit(value)
            if cut:
                entry.setdefault("cut", []).append(name)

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
            self._printed.append((self.add("print"), []))
        _entry, pieces = self._printed[-1]
        pieces.append(text)

    def finish(self, *, interrupted: bool) -> list[Entry]:
        """Redacts the printed text, and gives the entries."""
        for entry, pieces in self._printed:
            text = "".join(pieces)
            stops_in_mid_line = entry is self._entries[-1] and not text.endswith("\n")
            if interrupted and stops_in_mid_line:
                entry.update(text=self._outputs.broken_off(text), cut=["text"])
            else:
                entry["text"] = self._outputs.text(text).removesuffix("\n")
        return self._entries

    def fitted(self, fields: Mapping[str, Json]) -> JsonObject:
        """Redacts and bounds fields as an entry's are, for what is kept beside the timeline."""
        return {name: self._fit(value)[0] for name, value in fields.items()}

    def _fit(self, value: object) -> tuple[Json, bool]:
        """Gives the value as the trace may hold it, and whether it was cut."""
        length = max(SHORT_FIELD_LENGTH, min(FIELD_LENGTH, self._room))
        if isinstance(value, str):
            self._room -= min(len(value), length)
            return self._outputs.start_of(value, length)
        if isinstance(value, Mapping | list | tuple):
            size = len(str(value))
            if size > length:
                empty: Json = {} if isinstance(value, Mapping) else []
                return empty, True
            self._room -= size
            return self._outputs.value(value), False
        return value, False
