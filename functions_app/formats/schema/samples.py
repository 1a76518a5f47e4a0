"""Sample arguments for a function, made from its schema."""

import math

from functions_app.formats.schema.arguments import InvalidArguments, check_arguments
from functions_app.formats.schema.structure import Schema, Targets, types_besides_null, types_of
from functions_app.json_types import Json, JsonObject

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


def sample_arguments(parameters: Schema) -> JsonObject:
    """Makes up a value for each required argument. A pattern, say, can still refuse them: ask `fits`."""
    sample = _Sampler(parameters).value(parameters)
    if not isinstance(sample, dict):
        return {}
    return sample


def fits(parameters: Schema, arguments: JsonObject) -> bool:
    """Says whether a call with these arguments would pass the argument check."""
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

    def value(self, schema: Json) -> Json:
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

    def _merged(self, schema: Json) -> Schema:
        """Merges into `schema` its reference's target, all of its `allOf`, and the first of its choices."""
        self.parts_left -= 1
        if not isinstance(schema, dict) or self.parts_left < 0:
            return {}
        target = self.targets.find(schema.get("$ref", ""))
        choices = schema.get("anyOf") or schema.get("oneOf") or []
        merged = schema
        for inner in [target, *schema.get("allOf", ()), *choices[:1]]:
            if not inner:
                continue
            part = self._merged(inner)
            properties = {**part.get("properties", {}), **merged.get("properties", {})}
            required = dict.fromkeys([*merged.get("required", ()), *part.get("required", ())])
            merged = {**part, **merged, "properties": properties, "required": list(required)}
        return merged


def _given_values(schema: Schema) -> list[Json]:
    """Lists the values that the schema itself suggests, best first."""
    if "const" in schema:
        return [schema["const"]]
    values = [*schema.get("examples", ()), schema.get("default"), *schema.get("enum", ())]
    if "enum" in schema:
        values = [value for value in values if value in schema["enum"]]
    return [value for value in values if value is not None]


def _main_type(schema: Schema) -> str:
    if types := types_besides_null(schema):
        return types[0]
    if "null" in types_of(schema):
        return "null"
    if schema.get("properties"):
        return "object"
    return "string"


def _item_count(schema: Schema) -> int:
    return int(min(schema.get("minItems") or 1, schema.get("maxItems", _MOST_PARTS), _MOST_PARTS))


def _scalar(kind: str, schema: Schema) -> Json:
    if kind == "string":
        shortest = int(min(schema.get("minLength", 0), _LONGEST_TEXT))
        text = _TEXTS.get(schema.get("format", ""), "example").ljust(shortest, "x")
        return text[: int(schema.get("maxLength", _LONGEST_TEXT))]
    if kind in ("integer", "number"):
        return _number(schema)
    if kind == "boolean":
        return False
    return None


def _number(schema: Schema) -> Json:
    number = max(schema.get("multipleOf", 1), schema.get("minimum", 1))
    if "exclusiveMinimum" in schema:
        number = max(number, math.floor(schema["exclusiveMinimum"]) + 1)
    if "exclusiveMaximum" in schema:
        number = min(number, math.ceil(schema["exclusiveMaximum"]) - 1)
    return min(number, schema.get("maximum", number))
