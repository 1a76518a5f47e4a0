"""Reads a query that is written into an operation's path, and keeps the values in a path from being blank."""

import re
from urllib.parse import unquote

from functions_app.formats.convert.openapi.values import kinds_of
from functions_app.formats.schema.structure import Schema, subschemas, type_value, types_besides_null
from functions_app.formats.yaml.source import shown
from functions_app.json_types import JsonObject

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
# As URI templates write a query: /search{?q,limit}
_EXPANSION = re.compile(r"\{[?&]([^{}]*)\}")
# An operation's parameters, by place (such as "query") and name.
Parameters = dict[tuple[str, str], JsonObject]


def lift_query(path: str, parameters: Parameters, notes: list[str]) -> str:
    """Moves each `?name={value}` of the path into `parameters`, and returns the rest."""
    for listed in _EXPANSION.findall(path):
        for name in re.findall(r"[^,*\s]+", listed):
            _lift(name, name, path, parameters, notes, required=False)
    # A fragment only tells two operations apart.
    address = _EXPANSION.sub("", path).partition("#")[0]
    segments, _, query = address.partition("?")
    staying = []
    for pair in filter(None, query.split("&")):
        name, _, value = map(unquote, pair.partition("="))
        placeholder = PLACEHOLDER.fullmatch(value)
        if placeholder and not PLACEHOLDER.search(name):
            _lift(name, placeholder[1], segments, parameters, notes, required=True)
        else:
            staying.append(pair)
            _leave_in_path(pair, name, parameters, notes)
    if not staying:
        return segments
    return f"{segments}?{'&'.join(staying)}"


def _leave_in_path(pair: str, name: str, parameters: Parameters, notes: list[str]) -> None:
    """Adjusts `parameters` to a pair that stays in the path, such as `format=json` or `q=id:{id}`."""
    for placeholder in PLACEHOLDER.findall(pair):
        if ("query", placeholder) in parameters:
            parameter = parameters.pop(("query", placeholder))
            parameters.setdefault(("path", placeholder), parameter)
    if parameters.pop(("query", name), None):
        notes.append(f"Left out the query value {shown(name)}, which the path already sets.")


def unlisted(name: str, notes: list[str]) -> JsonObject:
    """Makes up the parameter for a placeholder that the document does not describe."""
    notes.append(f"Declared {shown(name)}, which the path holds but the document does not list.")
    return {"schema": {"type": "string"}}


def _lift(
    name: str, placeholder: str, path: str, parameters: Parameters, notes: list[str], *, required: bool
) -> None:
    """Makes `name` a query parameter, described as the document describes `placeholder`."""
    as_path = parameters.get(("path", placeholder))
    is_also_segment = placeholder in PLACEHOLDER.findall(path)
    if not is_also_segment:
        parameters.pop(("path", placeholder), None)
    if ("query", name) in parameters:
        return
    as_query = parameters.pop(("query", placeholder), None)
    if as_query:
        parameters["query", name] = as_query
    else:
        described = as_path or unlisted(name, notes)
        parameters["query", name] = {"required": required, **described}


def forbid_blank(schema: Schema) -> None:
    """Changes the schema of a value in the path, so that it allows neither an empty value nor null.

    An empty value would address the collection instead of one of its members, and null has no spelling.
    """
    for path, part in subschemas(schema):
        # Only the value itself, its forms and its items are written into the path.
        if all(step in ("items", "anyOf") or isinstance(step, int) for step in path):
            _forbid_null(part)
    for kind, keyword in (("string", "minLength"), ("array", "minItems")):
        if kind in kinds_of(schema) and not schema.keys() & {"enum", keyword}:
            schema[keyword] = 1


def _forbid_null(schema: Schema) -> None:
    # Neither "enum" nor "anyOf" may be empty, so null stays if nothing else would be left.
    if "enum" in schema:
        choices = [choice for choice in schema["enum"] if choice is not None]
        schema["enum"] = choices or [None]
    forms = schema.get("anyOf")
    if forms:
        other_forms = [form for form in forms if kinds_of(form)]
        schema["anyOf"] = other_forms or forms
    types = types_besides_null(schema)
    if types:
        schema["type"] = type_value(types)
    elif kinds_of(schema) == {"any"} and not schema.keys() & {"enum", "const", "anyOf"}:
        schema["type"] = ["string", "number", "boolean"]
