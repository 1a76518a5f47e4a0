"""A call's timeline. It is redacted as it is written, and its size is bounded."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from functions_app.limits import KB, MB
from functions_app.runtime.outputs import Outputs

FIELD_LENGTH = 128 * KB
TRACE_LENGTH = 1 * MB
# What a field still gets once the trace is full: enough for a URL or an error.
SHORT_FIELD_LENGTH = 2 * KB

Entry = dict[str, Any]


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

    def add(self, kind: str, **fields: Any) -> Entry:
        entry = {"kind": kind, "at_ms": self.elapsed_ms}
        self._entries.append(entry)
        self.update(entry, **fields)
        return entry

    def update(self, entry: Entry, **fields: Any) -> None:
        for name, value in fields.items():
            entry[name], cut = self._fit(value)
            if cut:
                entry.setdefault("cut", []).append(name)

    @contextmanager
    def timed(self, kind: str, **fields: Any) -> Iterator[Entry]:
        entry = self.add(kind, **fields)
        try:
            yield entry
        finally:
            entry["duration_ms"] = self.elapsed_ms - entry["at_ms"]

    def print(self, text: str) -> None:
        if not self._printed or self._printed[-1][0] is not self._entries[-1]:
            self._printed.append((self.add("print"), []))
        self._printed[-1][1].append(text)

    def finish(self, *, interrupted: bool) -> list[Entry]:
        for entry, pieces in self._printed:
            text = "".join(pieces)
            if interrupted and entry is self._entries[-1] and not text.endswith("\n"):
                entry.update(text=self._outputs.broken_off(text), cut=["text"])
            else:
                entry["text"] = self._outputs.text(text).removesuffix("\n")
        return self._entries

    def fitted(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """Redacted and bounded like an entry's, for what is kept beside the timeline."""
        return {name: self._fit(value)[0] for name, value in fields.items()}

    def _fit(self, value: Any) -> tuple[Any, bool]:
        length = max(SHORT_FIELD_LENGTH, min(FIELD_LENGTH, self._room))
        if isinstance(value, str):
            self._room -= min(len(value), length)
            return self._outputs.start_of(value, length)
        if isinstance(value, Mapping | list | tuple):
            size = len(str(value))
            if size > length:
                return ({} if isinstance(value, Mapping) else []), True
            self._room -= size
            return self._outputs.value(value), False
        return value, False
