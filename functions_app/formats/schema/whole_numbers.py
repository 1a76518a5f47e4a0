"""Finds each 3.0 that stands for an integer. JSON Schema takes it for one, but `text[:3.0]` fails."""

from collections.abc import Iterable
from decimal import Decimal

from functions_app.formats.schema.json_source import JsonPath
from functions_app.formats.schema.mending import Kind, Mend
from functions_app.formats.schema.structure import IN_PLACE, REFERENCES, Schema, types_of
from functions_app.formats.schema.validator import Validation
from functions_app.json_types import Json

_ALWAYS_EXACT = 2**53
_LEADING_ON = {*IN_PLACE, *REFERENCES}


def whole_number_mends(validation: Validation, values: list[tuple[JsonPath, Json]]) -> list[Mend]:
    """Takes arguments that fit the schema, as `plain_values` lists them."""
    floats = {path: value for path, value in values if isinstance(value, float) and _is_whole(value)}
    if not floats:
        return []
    _, arguments = values[0]
    integers = _Search(validation, floats).integers(validation.root, arguments, ())
    return [Mend(Kind.WHOLE_NUMBER, path, int(value)) for path, value in floats.items() if path in integers]


def _is_whole(number: float) -> bool:
    if abs(number) <= _ALWAYS_EXACT:
        return number.is_integer()
    # As an integer, 1e23 would get digits that nobody sent: 99999999999999991611392.
    return Decimal(repr(number)) == int(number)


class _Search:
    """Follows the schema down to the given floats, and nowhere else."""

    def __init__(self, validation: Validation, floats: Iterable[JsonPath]) -> None:
        self._validation = validation
        self._on_the_way: set[JsonPath] = {()}
        for path in floats:
            while path not in self._on_the_way:
                self._on_the_way.add(path)
                path = path[:-1]

    def integers(self, schema: Json, value: Json, path: JsonPath) -> set[JsonPath]:
        """Gives the paths, at or below `path`, of the floats for which the schema wants an integer."""
        if not isinstance(schema, dict) or path not in self._on_the_way:
            return set()
        if isinstance(value, float):
            if _wants_integer(schema, value):
                return {path}
            if _LEADING_ON.isdisjoint(schema):
                return set()
        found = set()
        for key, inner in self._validation.members(schema, value):
            found |= self.integers(inner, value[key], (*path, key))
        for branch in self._validation.binding(schema, value):
            found |= self.integers(branch, value, path)
        for keyword in ("anyOf", "oneOf"):
            found |= self._in_every_alternative(schema.get(keyword, []), value, path)
        return found

    def _in_every_alternative(self, alternatives: list[Json], value: Json, path: JsonPath) -> set[JsonPath]:
        """A float stays if any alternative that fits takes it as it is."""
        fitting = [each for each in alternatives if self._validation.accepts(each, value)]
        if not fitting:
            return set()
        return set.intersection(*(self.integers(each, value, path) for each in fitting))


def _wants_integer(schema: Schema, number: float) -> bool:
    types = types_of(schema)
    if types:
        return "number" not in types
    choices = [*schema.get("enum", ()), schema.get("const")]
    return any(type(choice) is int and choice == number for choice in choices)
