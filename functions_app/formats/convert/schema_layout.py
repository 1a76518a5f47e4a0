"""Moves an object's arguments into `properties`, and what is said about them out of it.

People write arguments as a list, beside `properties`, or under another key, and keywords such as `required`
among the arguments. An argument may also have a keyword's name, so the value has to tell which is meant.
"""

import re

from functions_app.formats.convert.changes import Changes
from functions_app.formats.convert.drafts import as_dict, as_list, as_text
from functions_app.formats.convert.schema_keywords import KEYWORDS, is_valid, unquoted
from functions_app.formats.convert.type_names import read_type
from functions_app.formats.schema.json_source import JsonPath
from functions_app.formats.schema.structure import Schema, types_of, without
from functions_app.json_types import Json

MISSPELT = {"types": "type", "desc": "description", "any_of": "anyOf"}
MISSPELT |= {"additional_properties": "additionalProperties"}
# Keys that hold true or false, and speak of the whole object.
SWITCHES = ("additionalProperties", "additional_properties", "unevaluatedProperties", "strict")
# No keywords of JSON Schema, yet common in schemas.
_REMARKS = {"example", "annotations", "metadata", "externalDocs", "returns", "outputSchema", "output_schema"}
_SIGNS_OF_A_SCHEMA = {"type", "description", "enum", "properties", "items", "anyOf", "oneOf", "allOf", "$ref"}
# What people write when they mean "properties".
_FOR_PROPERTIES = ("parameters", "params", "arguments", "args", "fields", "props", "property")
_FLAGS = {"true": True, "yes": True, "false": False, "no": False}


def mend_layout(schema: Schema, path: JsonPath, changes: Changes) -> None:
    """Rearranges one schema in place, and not yet the schemas in it. The order of the steps matters."""
    _unwrap_type(schema, path, changes)
    _unwrap_properties(schema, path, changes)
    _from_other_key(schema, path, changes)
    _from_list(schema, path, changes)
    _from_bare_map(schema, path, changes)
    _gather_strays(schema, path, changes)
    _release_keywords(schema, path, changes)
    _hand_to_items(schema, path, changes)
    _list_required(schema, path, changes)
    _unwrap_arguments(schema, path, changes)


def is_argument_list(value: Json) -> bool:
    return isinstance(value, list) and all(map(_arguments_in, value))


def _arguments_in(item: Json) -> Schema:
    """Gives by name the arguments in one item of a list: "city", {"name": "city", …} or {"city": {…}}."""
    if as_text(item):
        return {item: {}}
    given = as_dict(item)
    if as_text(given.get("name")):
        return {given["name"]: without(given, "name", "in")}
    if all(map(is_foreign, given)) or all(map(_is_schema, given.values())):
        return given
    return {}


def is_typed(value: Json) -> bool:
    """Says whether it is the schema of one value with a known type, and so no map of arguments."""
    given = as_dict(value)
    is_plain = all(key in KEYWORDS and is_valid(key, given[key]) for key in given)
    return is_plain and bool(read_type(given.get("type")))


def may_be_object(schema: Schema) -> bool:
    """Says whether the schema's type, however it is spelt, allows an object."""
    types = types_of(read_type(schema.get("type")))
    return not types or "object" in types


def is_foreign(key: str) -> bool:
    """Says whether a key means nothing in a schema, and so may be an argument's name."""
    is_known = key in KEYWORDS or key in MISSPELT or key in SWITCHES or key in _REMARKS
    return not is_known and not key.startswith(("x-", "$", "_"))


def required_names(value: Json, known: Schema) -> list[str]:
    """Reads `required` from a list, a map of flags or a text such as "a, b".

    A name that is a key of `known` is never taken apart.
    """
    if isinstance(value, dict):
        return [name for name, flag in value.items() if _flag(flag)]
    if isinstance(value, str):
        is_no_name = _flag(value) is not None or value.lower() in ("none", "null")
        if is_no_name and value not in known:
            return []
        return _names_in(value, known)
    names = []
    for name in map(str, as_list(value)):
        parts = _names_in(name, known)
        if parts and all(part in known for part in parts):
            names += parts
        else:
            names.append(name)
    return list(dict.fromkeys(names))


def _names_in(text: str, known: Schema) -> list[str]:
    """Splits a text such as "a, b and c" into names. It splits at spaces only if every word is `known`."""
    if text in known:
        return [text]
    pieces = re.split(r"[,;\n]| and ", text.strip("[]() "))
    names = [piece.strip(" \t'\"") for piece in pieces]
    words = " ".join(names).split()
    if all(word in known for word in words):
        names = words
    return list(dict.fromkeys(name for name in names if name))


def _flag(value: Json) -> bool | None:
    """Reads true, "yes" and the like. Gives None for anything else."""
    if not isinstance(value, str | bool):
        return None
    return _FLAGS.get(str(value).lower())


def _is_schema(value: Json) -> bool:
    return bool(as_dict(value).keys() & {*_SIGNS_OF_A_SCHEMA, "schema"})


def _unwrap_type(schema: Schema, path: JsonPath, changes: Changes) -> None:
    """Reads {"type": {"type": "string"}}."""
    while isinstance(schema.get("type"), dict) and not _is_stray(schema, "type"):
        inner = schema.pop("type")
        schema.update(without(inner, *schema))
        changes.note(path, 'Moved a schema out of "type"')


def _unwrap_properties(schema: Schema, path: JsonPath, changes: Changes) -> None:
    """Reads {"properties": {"type": "object", "properties": {…}}}."""
    inner = as_dict(schema.get("properties"))
    if is_typed(inner) and may_be_object(inner) and "properties" in inner:
        schema.update(without(inner, *schema))
        schema["properties"] = inner["properties"]
        changes.note(path, 'Moved a schema out of "properties"')


def _from_other_key(schema: Schema, path: JsonPath, changes: Changes) -> None:
    """Reads {"type": "object", "fields": {…}}."""
    if "type" not in schema or not may_be_object(schema) or schema.get("properties"):
        return
    for key in _FOR_PROPERTIES:
        listed = schema.get(key)
        if listed and (is_argument_list(listed) or _is_map_of_schemas(listed)):
            schema["properties"] = schema.pop(key)
            changes.note(path, f'Read "{key}" as "properties"')
            return


def _is_map_of_schemas(value: Json) -> bool:
    return bool(as_dict(value)) and not is_typed(value) and all(map(_is_schema, value.values()))


def _from_bare_map(schema: Schema, path: JsonPath, changes: Changes) -> None:
    """Reads an argument such as {"street": "The street", "zip": "The code"}."""
    if schema and all(is_foreign(key) and isinstance(value, str) for key, value in schema.items()):
        properties = dict(schema)
        schema.clear()
        schema.update(type="object", properties=properties)
        changes.note(path, 'Moved the arguments into "properties"')


def _from_list(schema: Schema, path: JsonPath, changes: Changes) -> None:
    """Reads {"properties": [{"name": "city", …}]}."""
    if not is_argument_list(schema.get("properties")):
        return
    properties = {}
    for item in schema["properties"]:
        for name, argument in _arguments_in(item).items():
            if name in properties:
                changes.note((*path, "properties", name), "Kept the later of two arguments with one name")
            properties[name] = argument
    schema["properties"] = properties
    changes.note(path, "Turned a list of arguments into properties")


def _gather_strays(schema: Schema, path: JsonPath, changes: Changes) -> None:
    """Moves into `properties` the strays: arguments that stand beside it."""
    if not may_be_object(schema):
        return
    properties = as_dict(schema.get("properties"))
    required = set(required_names(schema.get("required"), schema | properties))
    for key in list(schema):
        if key in properties and is_foreign(key) and _is_schema(schema[key]):
            del schema[key]
            changes.note((*path, "properties", key), 'Left out a second schema beside "properties"')
    strays = []
    for key in schema:
        if key not in properties and _is_stray(schema, key, is_root=not path, is_required=key in required):
            strays.append(key)
            changes.note((*path, "properties", key), 'Moved an argument into "properties"')
    if strays:
        moved = {key: schema.pop(key) for key in strays}
        schema["properties"] = properties | moved


def _is_stray(schema: Schema, key: str, *, is_root: bool = False, is_required: bool = False) -> bool:
    """Says whether a key of the schema is an argument that belongs in `properties`."""
    value = schema[key]
    if is_foreign(key):
        return is_required or _is_schema(value) or (is_root and _is_loose_argument(schema, key))
    if not _is_schema(value) or key in ("properties", "required"):
        return False
    # An argument may have a keyword's name. It shows in a value that the keyword could not have here.
    if key == "type":
        return _has_arguments(schema) and not may_be_object(value)
    if key == "default":
        return is_root and is_typed(value) and "type" not in as_dict(schema.get("properties"))
    if key == "items":
        return "properties" in schema and "type" in schema and not may_be_object(value)
    if key in KEYWORDS:
        return not is_valid(key, value)
    return is_required or key == "metadata"


def _is_loose_argument(schema: Schema, key: str) -> bool:
    """Says whether a key may be an argument that has no schema, but only a text, {} or its fields."""
    value = schema[key]
    if isinstance(value, str):
        is_label = key in ("name", "id") and "properties" in schema
        return not is_label
    return value == {} or _is_map_of_schemas(value)


def _has_arguments(schema: Schema) -> bool:
    if "properties" in schema:
        return True
    return any(is_foreign(key) and _is_schema(value) for key, value in schema.items())


def _release_keywords(schema: Schema, path: JsonPath, changes: Changes) -> None:
    """Moves out of `properties` the keywords that stand among the arguments."""
    properties = as_dict(schema.get("properties"))
    required = required_names(schema.get("required"), properties)
    misplaced = [key for key in properties if key not in required and _is_misplaced(schema, key)]
    for key in misplaced:
        schema["properties"] = without(schema["properties"], key)
        if key == "required":
            also_required = required_names(properties[key], properties)
            schema[key] = list(dict.fromkeys(required + also_required))
        else:
            schema.setdefault(key, properties[key])
        changes.note(path, f'Moved "{key}" out of "properties"')


def _is_misplaced(schema: Schema, key: str) -> bool:
    """Says whether a key of `properties` is a keyword, and no argument of that name."""
    properties = schema["properties"]
    value = properties[key]
    if key == "required" and isinstance(value, str):
        return all(name in properties for name in _names_in(value, properties))
    if key == "required":
        return isinstance(value, list)
    if key == "type":
        return value == "object" and "type" not in schema
    if key in SWITCHES:
        return isinstance(unquoted(value), bool)
    if key == "$schema":
        return isinstance(value, str)
    if key == "$defs":
        return not _is_schema(value)
    return False


def _hand_to_items(schema: Schema, path: JsonPath, changes: Changes) -> None:
    """Moves what only an object can obey from a list of objects to its items."""
    if may_be_object(schema) or "array" not in types_of(read_type(schema["type"])):
        return
    items = schema.get("items", {})
    if not isinstance(items, dict) or not may_be_object(items):
        return
    if "properties" not in schema and "properties" not in items:
        return
    for key in ("properties", "required", "additionalProperties"):
        if key in schema and key not in items:
            items = {**items, key: schema.pop(key)}
            schema["items"] = items
            changes.note(path, f'Moved a list\'s "{key}" to its items')


def _list_required(schema: Schema, path: JsonPath, changes: Changes) -> None:
    given = schema.get("required")
    if isinstance(given, str | list | dict):
        schema["required"] = required_names(given, as_dict(schema.get("properties")))
        if schema["required"] != given:
            changes.note(path, 'Made "required" a list of names')


def _unwrap_arguments(schema: Schema, path: JsonPath, changes: Changes) -> None:
    """Reads arguments written as OpenAPI's parameters are: {"required": true, "schema": {…}}."""
    properties = dict(as_dict(schema.get("properties")))
    if not properties:
        return
    flagged = []
    for name, argument in properties.items():
        if isinstance(argument, dict):
            properties[name], is_required = _unwrapped(argument, (*path, "properties", name), changes)
            if is_required:
                flagged.append(name)
    schema["properties"] = properties
    if flagged:
        schema["required"] = list(dict.fromkeys(as_list(schema.get("required")) + flagged))


def _unwrapped(argument: Schema, path: JsonPath, changes: Changes) -> tuple[Schema, bool]:
    """Gives one argument's schema, and whether a flag in it says that the argument is required."""
    layers = [argument]
    inner = _inner_schema(argument)
    if inner:
        layers = [inner, without(argument, "schema")]
        changes.note(path, 'Moved a schema out of "schema"')
    schema: Schema = {}
    is_required = False
    for layer in layers:
        flag = _flag(layer.get("required"))
        if flag is None:
            schema |= layer
        else:
            schema |= without(layer, "required")
            is_required = is_required or flag
            changes.note(path, 'Moved a "required" flag into the object\'s list')
    return schema, is_required


def _inner_schema(argument: Schema) -> Schema:
    """Gives what the argument wraps in "schema". Beside other fields, that key is just one more field."""
    neighbours = without(argument, "schema", "default")
    if "properties" in argument or any(map(_is_schema, neighbours.values())):
        return {}
    inner = argument.get("schema")
    if isinstance(inner, str):
        return read_type(inner)
    return as_dict(inner)
