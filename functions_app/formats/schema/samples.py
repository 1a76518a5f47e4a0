"""Sample arguments for a function, made from its schema."""

import math
from typing import Any

from functions_app.formats.schema.arguments import InvalidArguments, check_arguments
from functions_app.formats.schema.structure import Schema, Targets, types_of

_MOST_PARTS = 200
_LONGEST_TEXT = 200
_TEXTS = {
    "date": "2030-01-15",
    "date-time": "2030-01-15T09:30:00Z",
    "time": "09:30:00Z",
    "duration": "PT30M",
    "email": "user@example.com",
    "hostname": "example.com",
    "uri": "https://example.com/",
    "uuid": "00000000-0000-4000-8000-000000000000",
}


def sample_arguments(parameters: Schema) -> dict[str, Any]:
    """The required arguments only. A pattern, say, can still refuse them: ask `fits`."""
    sample = _Sampler(parameters).value(parameters)
    return sample if isinstance(sample, dict) else {}


def fits(parameters: Schema, arguments: dict[str, Any]) -> bool:
    try:
        check_arguments(parameters, arguments)
    except InvalidArguments:
        return False
    return True


class _Sampler:
    def __init__(self, root: Schema) -> None:
        self.targets = Targets(root)
        # Ends the sampling of a schema that recurses or multiplies.
        self.parts_left = _MOST_PARTS

    def value(self, schema: Any) -> Any:
        schema = self._merged(schema)
        if self.parts_left < 0:
            return None
        if given := _given_values(schema):
            return given[0]
        match _main_type(schema):
            case "object":
                properties = schema.get("properties", {})
                return {name: self.value(properties.get(name)) for name in schema.get("required", ())}
            case "array":
                items = schema.get("prefixItems") or [schema.get("items")] * _item_count(schema)
                return [self.value(item) for item in items]
            case kind:
                return _scalar(kind, schema)

    def _merged(self, schema: Any) -> Schema:
        """`schema` together with its reference, all that it must be, and its first choice."""
        self.parts_left -= 1
        if not isinstance(schema, dict) or self.parts_left < 0:
            return {}
        choices = schema.get("anyOf") or schema.get("oneOf") or []
        inner = [self.targets.find(schema.get("$ref", "")), *schema.get("allOf", ()), *choices[:1]]
        merged = schema
        for part in map(self._merged, filter(None, inner)):
            properties = {**part.get("properties", {}), **merged.get("properties", {})}
            required = dict.fromkeys([*merged.get("required", ()), *part.get("required", ())])
            merged = {**part, **merged, "properties": properties, "required": list(required)}
        return merged


def _given_values(schema: Schema) -> list[Any]:
    if "const" in schema:
        return [schema["const"]]
    values = [*schema.get("examples", ()), schema.get("default"), *schema.get("enum", ())]
    return [value for value in values if value is not None and value in schema.get("enum", [value])]


def _main_type(schema: Schema) -> str:
    types = types_of(schema) or ["object" if schema.get("properties") else "string"]
    return min(types, key=lambda kind: kind == "null")


def _item_count(schema: Schema) -> int:
    return int(min(schema.get("minItems") or 1, schema.get("maxItems", _MOST_PARTS), _MOST_PARTS))


def _scalar(kind: str, schema: Schema) -> Any:
    if kind == "string":
        shortest = int(min(schema.get("minLength", 0), _LONGEST_TEXT))
        text = _TEXTS.get(schema.get("format", ""), "example").ljust(shortest, "x")
        return text[: int(schema.get("maxLength", _LONGEST_TEXT))]
    if kind in ("integer", "number"):
        return _number(schema)
    return False if kind == "boolean" else None


def _number(schema: Schema) -> Any:
    number = max(schema.get("multipleOf", 1), schema.get("minimum", 1))
    if "exclusiveMinimum" in schema:
        number = max(number, math.floor(schema["exclusiveMinimum"]) + 1)
    if "exclusiveMaximum" in schema:
        number = min(number, math.ceil(schema["exclusiveMaximum"]) - 1)
    return min(number, schema.get("maximum", number))
