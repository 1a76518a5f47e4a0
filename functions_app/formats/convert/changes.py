"""What was changed in a schema, and where, as sentences for the report."""

import json

from functions_app.formats.schema.json_source import JsonPath
from functions_app.formats.schema.structure import keywords_along, shorten
from functions_app.json_types import Json


class Changes:
    """Gathers the changes to one schema, so that each gets one sentence that lists all of its places."""

    def __init__(self) -> None:
        # The inner dict is a set that keeps its order.
        self._places: dict[str, dict[str, None]] = {}

    def note(self, path: JsonPath, change: str) -> None:
        places = self._places.setdefault(change, {})
        places[_place(path)] = None

    def sentences(self) -> list[str]:
        return [f"{change}: {', '.join(places)}." for change, places in self._places.items()]


def as_json(value: Json) -> str:
    """Shows a value in a note, cut short if it is long."""
    return shorten(json.dumps(value, ensure_ascii=False), 60)


def _place(path: JsonPath) -> str:
    """Names a place in a schema as its author would: address.lines[]."""
    place = ""
    for keyword, name in keywords_along(path):
        if keyword in ("properties", "$defs", "definitions"):
            place += f".{name}"
        elif keyword in ("items", "prefixItems"):
            place += "[]"
    return shorten(place.removeprefix(".")) or "parameters"
