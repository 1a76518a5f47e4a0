"""What was changed in a schema, and where, as sentences for the report."""

import json
from typing import Any

from functions_app.formats.schema.json_source import JsonPath
from functions_app.formats.schema.structure import shorten


class Changes:
    def __init__(self) -> None:
        self._places: dict[str, dict[str, None]] = {}

    def note(self, path: JsonPath, change: str) -> None:
        self._places.setdefault(change, {})[_place(path)] = None

    def sentences(self) -> list[str]:
        return [f"{change}: {', '.join(places)}." for change, places in self._places.items()]


def as_json(value: Any) -> str:
    return shorten(json.dumps(value, ensure_ascii=False), 60)


def _place(path: JsonPath) -> str:
    """As an author would say it: address.lines[]."""
    place, steps = "", iter(path)
    for step in steps:
        if step in ("properties", "$defs", "definitions"):
            place += f".{next(steps)}"
        elif step in ("items", "prefixItems"):
            place += "[]"
    return shorten(place.removeprefix(".")) or "parameters"
