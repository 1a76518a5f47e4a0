"""Finds a tool definition's arguments, wherever and however it holds them, as one object's schema.

A "bare map" is a map of arguments that stands where the schema should: {"city": {"type": "string"}}.
"""

import json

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
from functions_app.json_types import Json, JsonObject

# Where a definition may hold its schema, in order of preference.
SCHEMA_KEYS = ["parameters", "input_schema", "inputSchema", "parametersJsonSchema", "parameters_json_schema"]
SCHEMA_KEYS += ["args_schema", "schema", "arguments", "args", "params"]
# What belongs in the schema, but is often written beside it.
SCHEMA_PARTS = ["properties", "required", "additionalProperties", "additional_properties", *DEFINITIONS]
_STRUCTURE = {"properties", "patternProperties", "additionalProperties", *IN_PLACE, *DEFINITIONS}
_EMPTY_SCHEMA_KEYS = {"type", "title", "description", "$schema", *SWITCHES}


def take_parameters(tool: JsonObject, notes: list[str]) -> Schema:
    """Gives the tool's arguments as a mended schema, and removes from `tool` the keys that it reads."""
    schema = _as_schema(_take_given(tool, notes), notes)
    if may_be_object(schema):
        schema = _with_parts_beside(schema, tool, notes)
    return _object_root(mend_schema(schema, notes), notes)


def _take_given(tool: JsonObject, notes: list[str]) -> Json:
    """Takes the value of the first of SCHEMA_KEYS that declares arguments, and drops the others."""
    present = [key for key in SCHEMA_KEYS if key in tool]
    filled = [key for key in present if not is_empty(tool[key])]
    if filled:
        given = tool.pop(filled[0])
    elif present:
        given = tool.pop(present[0])
    else:
        given = _schema_of_other_kind(tool)
    _refuse_if_too_big(given, tool)
    if not filled:
        return given
    chosen, *others = filled
    for key in others:
        if tool.pop(key) != given:
            notes.append(f'Took the arguments from "{chosen}" and left out "{key}", which differs.')
    for key in present:
        if key not in filled:
            del tool[key]
            notes.append(f'Took the arguments from "{chosen}", as "{key}" is empty.')
    return given


def _refuse_if_too_big(given: Json, tool: JsonObject) -> None:
    beside = [tool.get(key) for key in SCHEMA_PARTS]
    text = json.dumps([given, *beside], ensure_ascii=False)
    too_big = size_problem(len(text), file="")
    if too_big:
        raise Unconvertible(f"It would not pass the check: {too_big.message}")


def is_empty(given: Json) -> bool:
    """Says whether a value under one of SCHEMA_KEYS declares no argument."""
    if isinstance(given, str):
        return given.strip() in ("", "{}", "[]", "null")
    if not isinstance(given, dict):
        return not given or given is True
    empty_keys = {key for key in ("properties", "required") if not given.get(key)}
    if given.keys() - empty_keys - _EMPTY_SCHEMA_KEYS:
        return False
    return may_be_object(given) and not _is_bare_map(given)


def _schema_of_other_kind(tool: JsonObject) -> Schema:
    """Gives the schema of a tool that has none of SCHEMA_KEYS, by the tool's type."""
    kind = as_text(tool.get("type"))
    if "properties" in tool or kind in ("", "function"):
        return {}
    if kind == "custom":
        return {"type": "string", "description": "The text that the tool takes."}
    raise Unconvertible(f"{shown(kind)} is a tool of the provider's own, whose arguments are not listed.")


def _as_schema(given: Json, notes: list[str]) -> Schema:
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
    if inner := _wrapped_schema(given):
        return inner
    if _is_bare_map(given):
        return _from_bare_map(given, notes)
    return given


def _wrapped_schema(given: JsonObject) -> Schema | None:
    """Gives the schema in a wrapper that holds nothing else, such as {"json": {…}}."""
    if len(given) != 1:
        return None
    [key] = given
    inner = as_dict(given[key])
    if key in ("json", *SCHEMA_KEYS) and "type" in inner and "properties" in inner:
        return inner
    return None


def _from_bare_map(given: JsonObject, notes: list[str]) -> Schema:
    arguments = _arguments(given)
    notes.append(f'Moved the arguments into "properties": {shorten(", ".join(arguments), 300)}.')
    # As a schema, false would allow no value at all.
    flags = {name: {"type": "boolean"} for name, value in arguments.items() if isinstance(value, bool)}
    return {"type": "object", "properties": given | flags}


def _arguments(given: Schema) -> Schema:
    """Gives a bare map without the keys that are rules about its arguments."""
    rules = [key for key in ("$schema", *SWITCHES) if not isinstance(given.get(key), dict)]
    required = required_names(given.get("required"), given)
    names_only_arguments = required and all(name in given for name in required)
    if isinstance(given.get("required"), list) or names_only_arguments:
        rules.append("required")
    return without(given, *rules)


def _is_bare_map(given: Schema) -> bool:
    """Says whether this is a map such as {"city": {"type": "string"}} or {"city": "Where"}, and no schema."""
    arguments = _arguments(given)
    has_foreign = any(map(is_foreign, arguments))
    structure = _STRUCTURE
    # Beside other arguments, "properties": {"type": "object"} is one more.
    if has_foreign and "type" not in given and is_typed(given.get("properties")):
        structure = _STRUCTURE - {"properties"}
    if given.keys() & REFERENCES or any(isinstance(given.get(key), dict | list) for key in structure):
        return False
    if read_type(given.get("type")) or given.get("type") == "any":
        # A title or description that is just "string" must be an argument of that name.
        has_typed_text = any(given.get(key) in ("string", "str") for key in ("title", "description"))
        return not may_be_object(given) and (has_foreign or has_typed_text)
    return any(value is not None or is_foreign(key) for key, value in arguments.items())


def _with_parts_beside(schema: Schema, tool: JsonObject, notes: list[str]) -> Schema:
    """Moves from `tool` into a copy of `schema` those of SCHEMA_PARTS that the schema has room for."""
    schema = dict(schema)
    for key in SCHEMA_PARTS:
        if key in tool and _merge_part(schema, key, tool[key]):
            del tool[key]
            notes.append(f'Moved "{key}" into "parameters".')
    return schema


def _merge_part(schema: Schema, key: str, beside: Json) -> bool:
    """Merges what stood beside the schema into its `key`, and says whether that could be done."""
    own = schema.get(key)
    if key == "required":
        known = _known_names(schema)
        names = required_names(beside, known)
        if not names:
            return False
        schema[key] = required_names(own, known) + names
    elif isinstance(own, dict) and isinstance(beside, dict):
        schema[key] = own | without(beside, *own)
    elif own in (None, {}, []):
        schema[key] = beside
    else:
        return False
    return True


def _known_names(schema: Schema) -> Schema:
    properties = schema.get("properties")
    if isinstance(properties, list):
        # An item is a name, or an object that holds one.
        return {str(as_dict(item).get("name", item)): item for item in properties}
    return as_dict(properties)


def _object_root(root: Schema, notes: list[str]) -> Schema:
    """Makes the schema describe an object, as `parameters` must."""
    types = types_of(root)
    if types and "object" not in types and "properties" not in root:
        notes.append('The parameters were not an object, so they became the one argument "input".')
        shared = {key: root.pop(key) for key in DEFINITIONS if key in root}
        return {"type": "object", "properties": {"input": root}, "required": ["input"], **shared}
    if root.get("type") != "object":
        notes.append('Gave the parameters the type "object".')
    return {"type": "object", **without(root, "type")}
