"""What an operation's path says beyond its segments, and what a value in it must be."""

import re
from typing import Any
from urllib.parse import unquote

from functions_app.formats.convert.openapi.values import kinds_of
from functions_app.formats.schema.structure import Schema, subschemas, types_of
from functions_app.formats.yaml.source import shown

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
# As URI templates write a query: /search{?q,limit}
_EXPANSION = re.compile(r"\{[?&]([^{}]*)\}")
# By place and name.
Parameters = dict[tuple[str, str], dict[str, Any]]


def lift_query(path: str, parameters: Parameters, notes: list[str]) -> str:
    """Moves each `?name={value}` of the path into `parameters`, and returns the rest."""
    for listed in _EXPANSION.findall(path):
        for name in re.findall(r"[^,*\s]+", listed):
            _lift(name, name, path, parameters, notes, required=False)
    # A fragment only tells two operations apart.
    start, _, query = _EXPANSION.sub("", path).partition("#")[0].partition("?")
    kept = []
    for pair in filter(None, query.split("&")):
        name, _, value = map(unquote, pair.partition("="))
        if (alone := PLACEHOLDER.fullmatch(value)) and not PLACEHOLDER.search(name):
            _lift(name, alone[1], start, parameters, notes, required=True)
            continue
        kept.append(pair)
        for inner in PLACEHOLDER.findall(pair):
            if ("query", inner) in parameters:
                parameters.setdefault(("path", inner), parameters.pop(("query", inner)))
        if parameters.pop(("query", name), None):
            notes.append(f"Left out the query value {shown(name)}, which the path already sets.")
    return f"{start}?{'&'.join(kept)}" if kept else start


def unlisted(name: str, notes: list[str]) -> dict[str, Any]:
    notes.append(f"Declared {shown(name)}, which the path holds but the document does not list.")
    return {"schema": {"type": "string"}}


def _lift(
    name: str, placeholder: str, rest: str, parameters: Parameters, notes: list[str], *, required: bool
) -> None:
    is_segment = placeholder in PLACEHOLDER.findall(rest)
    as_path = (parameters.get if is_segment else parameters.pop)(("path", placeholder), None)
    if ("query", name) in parameters:
        return
    as_query = parameters.pop(("query", placeholder), None)
    parameters["query", name] = as_query or {"required": required, **(as_path or unlisted(name, notes))}


def forbid_blank(schema: Schema) -> None:
    """An empty value would address the collection instead of one of its members, and null has no spelling."""
    for path, each in subschemas(schema):
        if not all(step in ("items", "anyOf") or isinstance(step, int) for step in path):
            continue
        if "enum" in each:
            each["enum"] = [choice for choice in each["enum"] if choice is not None] or [None]
        if forms := each.get("anyOf"):
            each["anyOf"] = [form for form in forms if kinds_of(form)] or forms
        if types := [kind for kind in types_of(each) if kind != "null"]:
            each["type"] = types if len(types) > 1 else types[0]
        elif kinds_of(each) == {"any"} and not each.keys() & {"enum", "const", "anyOf"}:
            each["type"] = ["string", "number", "boolean"]
    for kind, keyword in (("string", "minLength"), ("array", "minItems")):
        if kind in kinds_of(schema) and not schema.keys() & {"enum", keyword}:
            schema[keyword] = 1
