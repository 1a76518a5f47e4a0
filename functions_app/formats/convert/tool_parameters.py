"""Finds a tool definition's arguments, wherever and however it holds them, as one object's schema."""

import json
from typing import Any

from functions_app.formats.convert.drafts import Unconvertible, as_dict, as_text
from functions_app.formats.convert.schema_layout import (
    SWITCHES,
    is_argument_list,
    is_foreign,
    is_typed,
    may_be_object,
    required_names,
)
from functions_app.formats.convert.schemas import mend_schema
from functions_app.formats.convert.type_names import read_type
from functions_app.formats.schema.references import DEFINITIONS
from functions_app.formats.schema.structure import IN_PLACE, REFERENCES, Schema, shorten, types_of, without
from functions_app.formats.text import size_problem
from functions_app.formats.yaml.source import shown

SCHEMA_KEYS = ["parameters", "input_schema", "inputSchema", "parametersJsonSchema", "parameters_json_schema"]
SCHEMA_KEYS += ["args_schema", "schema", "arguments", "args", "params"]
# What belongs in the schema, but is often written beside it.
SCHEMA_PARTS = ["properties", "required", "additionalProperties", "additional_properties", *DEFINITIONS]
_STRUCTURE = {"properties", "patternProperties", "additionalProperties", *IN_PLACE, *DEFINITIONS}
_EMPTY_SCHEMA_KEYS = {"type", "title", "description", "$schema", *SWITCHES}


def take_parameters(tool: dict[str, Any], notes: list[str]) -> Schema:
    """Removes from `tool` the keys that it reads."""
    keys = [key for key in SCHEMA_KEYS if key in tool]
    full = [key for key in keys if not is_empty(tool[key])]
    given = tool.pop((full or keys)[0]) if keys else _schema_of_other_kind(tool)
    if too_big := size_problem(
        len(json.dumps([given, *map(tool.get, SCHEMA_PARTS)], ensure_ascii=False)), file=""
    ):
        raise Unconvertible(f"It would not pass the check: {too_big.message}")
    for key in full[1:]:
        if tool.pop(key) != given:
            notes.append(f'Took the arguments from "{full[0]}" and left out "{key}", which differs.')
    for key in [key for key in keys if full and key not in full]:
        del tool[key]
        notes.append(f'Took the arguments from "{full[0]}", as "{key}" is empty.')
    schema = _as_schema(given, notes)
    if may_be_object(schema):
        schema = _with_parts_beside(schema, tool, notes)
    return _object_root(mend_schema(schema, notes), notes)


def is_empty(given: Any) -> bool:
    """Whether it declares no argument."""
    if isinstance(given, str):
        return given.strip() in ("", "{}", "[]", "null")
    if not isinstance(given, dict):
        return not given or given is True
    said = {key for key, each in given.items() if each or key not in ("properties", "required")}
    return said <= _EMPTY_SCHEMA_KEYS and may_be_object(given) and not _is_bare_map(given)


def _schema_of_other_kind(tool: dict[str, Any]) -> Schema:
    kind = as_text(tool.get("type"))
    if "properties" in tool or kind in ("", "function"):
        return {}
    if kind == "custom":
        return {"type": "string", "description": "The text that the tool takes."}
    raise Unconvertible(f"{shown(kind)} is a tool of the provider's own, whose arguments are not listed.")


def _as_schema(given: Any, notes: list[str]) -> Schema:
    if isinstance(given, str) and given.strip():
        try:
            given = json.loads(given)
        except ValueError:
            raise Unconvertible("Its parameters are text that is not JSON.") from None
        notes.append("Read the parameters from the JSON text that held them.")
    if not given or given is True:
        return {"type": "object", "properties": {}}
    if is_argument_list(given):
        return {"type": "object", "properties": given}
    if not isinstance(given, dict):
        raise Unconvertible("Its parameters are neither a schema nor a list of named arguments.")
    key, inner = next(iter(given.items()))
    if len(given) == 1 and key in ("json", *SCHEMA_KEYS) and as_dict(inner).keys() >= {"type", "properties"}:
        return as_dict(inner)
    if not _is_bare_map(given):
        return given
    notes.append(f'Moved the arguments into "properties": {shorten(", ".join(_arguments(given)), 300)}.')
    # As a schema, false would allow no value at all.
    flags = {name: {"type": "boolean"} for name, each in _arguments(given).items() if isinstance(each, bool)}
    return {"type": "object", "properties": given | flags}


def _arguments(given: Schema) -> Schema:
    """Of a bare map."""
    rules = [key for key in ("$schema", *SWITCHES) if not isinstance(given.get(key), dict)]
    names = required_names(given.get("required"), given)
    is_rule = isinstance(given.get("required"), list) or (names and given.keys() >= set(names))
    return without(given, *rules, *["required"] * bool(is_rule))


def _is_bare_map(given: Schema) -> bool:
    """Whether arguments stand where the schema should: {"city": {"type": "string"}} or {"city": "Where"}."""
    arguments = _arguments(given)
    has_foreign = any(map(is_foreign, arguments))
    # Beside other arguments, "properties": {"type": "object"} is one more.
    is_argument = has_foreign and "type" not in given and is_typed(given.get("properties"))
    structure = _STRUCTURE - {"properties"} if is_argument else _STRUCTURE
    if given.keys() & REFERENCES or any(isinstance(given.get(key), dict | list) for key in structure):
        return False
    if read_type(given.get("type")) or given.get("type") == "any":
        # No title or description is just "string".
        has_typed_text = any(given.get(key) in ("string", "str") for key in ("title", "description"))
        return not may_be_object(given) and (has_foreign or has_typed_text)
    return any(each is not None or is_foreign(key) for key, each in arguments.items())


def _with_parts_beside(schema: Schema, tool: dict[str, Any], notes: list[str]) -> Schema:
    schema = dict(schema)
    for key in filter(tool.__contains__, SCHEMA_PARTS):
        own, beside = schema.get(key), tool[key]
        if key == "required" and (beside := required_names(beside, known := _known_names(schema))):
            schema[key] = required_names(own, known) + beside
        elif isinstance(own, dict) and isinstance(beside, dict):
            schema[key] = own | without(beside, *own)
        elif key != "required" and own in (None, {}, []):
            schema[key] = beside
        else:
            continue
        del tool[key]
        notes.append(f'Moved "{key}" into "parameters".')
    return schema


def _known_names(schema: Schema) -> Schema:
    properties = schema.get("properties")
    if isinstance(properties, list):
        return {str(as_dict(each).get("name", each)): each for each in properties}
    return as_dict(properties)


def _object_root(root: Schema, notes: list[str]) -> Schema:
    types = types_of(root)
    if types and "object" not in types and "properties" not in root:
        notes.append('The parameters were not an object, so they became the one argument "input".')
        shared = {key: root.pop(key) for key in DEFINITIONS if key in root}
        return {"type": "object", "properties": {"input": root}, "required": ["input"], **shared}
    if root.get("type") != "object":
        notes.append('Gave the parameters the type "object".')
    return {"type": "object"} | root | {"type": "object"}
