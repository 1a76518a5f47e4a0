"""What the save-time checks and the call-time validator both know of a JSON Schema's structure."""

from collections.abc import Container, Iterator
from urllib.parse import unquote

from functions_app.formats.schema.json_source import JsonPath
from functions_app.json_types import Json, JsonObject

Schema = JsonObject

REFERENCES = ("$ref", "$dynamicRef")
# Keywords whose subschemas describe the same value, not a part of it.
IN_PLACE = {"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies"}
# Keywords that hold schemas: by name, in a list, or just one.
_MAPS = {"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}
_LISTS = {"allOf", "anyOf", "oneOf", "prefixItems"}
_SINGLES = {"not", "if", "then", "else", "items", "contains", "propertyNames", "additionalProperties"}
_SINGLES |= {"unevaluatedItems", "unevaluatedProperties", "contentSchema"}
_TYPE_NAMES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}


def children(schema: Schema) -> Iterator[tuple[JsonPath, Json]]:
    """Yields each schema directly inside `schema`, with the one or two steps that lead to it."""
    for keyword, value in schema.items():
        if keyword in _SINGLES:
            yield (keyword,), value
        elif keyword in _LISTS and isinstance(value, list):
            for index, child in enumerate(value):
                yield (keyword, index), child
        elif keyword in _MAPS and isinstance(value, dict):
            for name, child in value.items():
                yield (keyword, name), child


def subschemas(schema: Json, path: JsonPath = ()) -> Iterator[tuple[JsonPath, Schema]]:
    """Yields `schema` and every schema in it with its path, but no look-alike such as a `default`."""
    if isinstance(schema, dict):
        yield path, schema
        for step, child in children(schema):
            yield from subschemas(child, path + step)


def keywords_along(path: JsonPath) -> Iterator[tuple[str | int, str | int | None]]:
    """Yields each keyword of a path, with the name after it if it holds schemas by name.

    A name is thus never taken for a keyword, though an argument may be called "properties".
    """
    steps = iter(path)
    for keyword in steps:
        name = next(steps, None) if keyword in _MAPS else None
        yield keyword, name


def reference_keywords(schema: Schema) -> list[str]:
    """Lists which of `$ref` and `$dynamicRef` the schema has."""
    return [keyword for keyword in REFERENCES if keyword in schema]


def pointer(path: JsonPath) -> str:
    """Writes a path as a local `$ref` does: #/properties/city."""
    return "#/" + "/".join(str(part).replace("~", "~0").replace("/", "~1") for part in path)


class Targets:
    """Everything that a local `$ref` may point to. Nothing else is ever looked up."""

    def __init__(self, root: Schema) -> None:
        self._targets: dict[str, Schema | bool] = {"#": root}
        for path, schema in subschemas(root):
            for keyword in ("$anchor", "$dynamicAnchor"):
                if keyword in schema:
                    self._targets[f"#{schema[keyword]}"] = schema
            for step, child in children(schema):
                if isinstance(child, dict | bool):
                    self._targets[pointer(path + step)] = child

    def find(self, reference: str) -> Schema | bool | None:
        return self._targets.get(unquote(reference))


def branches(
    root: Schema, targets: Targets | None = None, keywords: Container[str] = IN_PLACE
) -> list[Schema]:
    """Lists `root` and the schemas under `keywords` that describe the same value, however indirectly.

    References are followed only if `targets` is given.
    """
    found = [root]
    seen = {id(root)}
    # The list grows as it is walked.
    for schema in found:
        inner = [child for step, child in children(schema) if step[0] in keywords]
        if targets is not None:
            inner += [targets.find(str(schema[keyword])) for keyword in reference_keywords(schema)]
        for branch in inner:
            if isinstance(branch, dict) and id(branch) not in seen:
                seen.add(id(branch))
                found.append(branch)
    return found


def types_of(schema: Schema) -> list[str]:
    """Lists the names in a schema's `type`. It need not have been checked: other values are ignored."""
    types = schema.get("type")
    if not isinstance(types, list):
        types = [types]
    return [name for name in types if isinstance(name, str)]


def types_besides_null(schema: Schema) -> list[str]:
    return [name for name in types_of(schema) if name != "null"]


def type_value(types: list[str]) -> str | list[str]:
    """Gives what `type` holds for these types: a single one stands without a list."""
    if len(types) == 1:
        return types[0]
    return types


def type_name(value: Json) -> str:
    """Names a value's type as JSON Schema does, for which 5.0 is an integer."""
    if isinstance(value, float) and value.is_integer():
        return "integer"
    return _TYPE_NAMES.get(type(value), "null")


def fits_types(value: Json, types: list[str]) -> bool:
    """Says whether the value has one of the types. With no types, any value fits."""
    if not types:
        return True
    name = type_name(value)
    return name in types or (name == "integer" and "number" in types)


def as_object(schema: Schema | bool) -> Schema:
    """Writes the schemas true and false as the objects that mean the same."""
    if isinstance(schema, dict):
        return schema
    if schema:
        return {}
    return {"not": {}}


def property_forms(objects: list[Schema]) -> dict[str, list[Json]]:
    """Gives, for each property of any of these schemas, the different schemas that it has in them."""
    forms_by_name: dict[str, list[Json]] = {}
    for schema in objects:
        for name, form in schema.get("properties", {}).items():
            forms = forms_by_name.setdefault(name, [])
            if form not in forms:
                forms.append(form)
    return forms_by_name


def either(schemas: list[Json]) -> Json:
    if len(schemas) == 1:
        return schemas[0]
    return {"anyOf": schemas}


def without(schema: Schema, *keys: str) -> Schema:
    dropped = set(keys)
    return {key: value for key, value in schema.items() if key not in dropped}


def shorten(text: str, length: int = 80) -> str:
    """Cuts a text to `length` characters, the last of which is then an ellipsis."""
    if len(text) <= length:
        return text
    return text[: length - 1] + "…"
