"""Moves an object's arguments into `properties`, and what is said about them out of it."""

import re
from typing import Any

from functions_app.formats.convert.changes import Changes
from functions_app.formats.convert.drafts import as_dict, as_list, as_text
from functions_app.formats.convert.schema_keywords import KEYWORDS, is_valid, unquoted
from functions_app.formats.convert.type_names import read_type
from functions_app.formats.schema.json_source import JsonPath
from functions_app.formats.schema.structure import Schema, types_of, without

MISSPELT = {"types": "type", "desc": "description", "any_of": "anyOf"}
MISSPELT |= {"additional_properties": "additionalProperties"}
SWITCHES = ("additionalProperties", "additional_properties", "unevaluatedProperties", "strict")
# No keywords of JSON Schema, yet common in schemas.
_REMARKS = {"example", "annotations", "metadata", "externalDocs", "returns", "outputSchema", "output_schema"}
_SIGNS_OF_A_SCHEMA = {"type", "description", "enum", "properties", "items", "anyOf", "oneOf", "allOf", "$ref"}
_FOR_PROPERTIES = ("parameters", "params", "arguments", "args", "fields", "props", "property")
_FLAGS = {"true": True, "yes": True, "false": False, "no": False}


def mend_layout(schema: Schema, path: JsonPath, changes: Changes) -> None:
    gathering = (_open_type, _open_properties, _from_list, _from_bare_map, _gather_strays, _release_keywords)
    for step in (*gathering, _hand_to_items, _list_required, _open_arguments):
        step(schema, path, changes)


def is_argument_list(value: Any) -> bool:
    return isinstance(value, list) and all(map(_named, value))


def _named(listed: Any) -> Schema:
    """The arguments in one item of a list: "city", {"name": "city", …} or {"city": {…}}."""
    if as_text(listed):
        return {listed: {}}
    if as_text((given := as_dict(listed)).get("name")):
        return {given["name"]: without(given, "name", "in")}
    return given if all(map(is_foreign, given)) or all(map(_is_schema, given.values())) else {}


def is_typed(value: Any) -> bool:
    """Whether it is one value's schema, and no map of arguments."""
    given = as_dict(value)
    is_plain = given.keys() <= KEYWORDS and all(is_valid(*each) for each in given.items())
    return is_plain and bool(read_type(given.get("type")))


def may_be_object(schema: Schema) -> bool:
    return "object" in (types_of(read_type(schema.get("type"))) or ["object"])


def is_foreign(key: str) -> bool:
    """Whether it means nothing in a schema."""
    is_known = key in KEYWORDS or key in MISSPELT or key in SWITCHES or key in _REMARKS
    return not is_known and not key.startswith(("x-", "$", "_"))


def required_names(value: Any, known: Schema) -> list[str]:
    """From a list, a map of flags or a text such as "a, b". A `known` name is never taken apart."""
    if isinstance(value, dict):
        return [name for name, flag in value.items() if _flag(flag)]
    if isinstance(value, str):
        is_no_name = _flag(value) is not None or value.lower() in ("none", "null")
        return [] if is_no_name and value not in known else _names_in(value, known)
    names = []
    for name in map(str, as_list(value)):
        parts = _names_in(name, known)
        names += parts if parts and known.keys() >= set(parts) else [name]
    return list(dict.fromkeys(names))


def _names_in(text: str, known: Schema) -> list[str]:
    if text in known:
        return [text]
    names = [each.strip(" \t'\"") for each in re.split(r"[,;\n]| and ", text.strip("[]() "))]
    words = " ".join(names).split()
    return list(dict.fromkeys(words if known.keys() >= set(words) else filter(None, names)))


def _flag(value: Any) -> bool | None:
    return _FLAGS.get(str(value).lower()) if isinstance(value, str | bool) else None


def _is_schema(value: Any) -> bool:
    return bool(as_dict(value).keys() & {*_SIGNS_OF_A_SCHEMA, "schema"})


def _open_type(schema: Schema, path: JsonPath, changes: Changes) -> None:
    while isinstance(schema.get("type"), dict) and not _is_stray(schema, "type"):
        schema.update(schema.pop("type") | schema)
        changes.note(path, 'Moved a schema out of "type"')


def _open_properties(schema: Schema, path: JsonPath, changes: Changes) -> None:
    inner = as_dict(schema.get("properties"))
    if is_typed(inner) and may_be_object(inner) and "properties" in inner:
        schema.update(without(inner, *schema), properties=inner["properties"])
        changes.note(path, 'Moved a schema out of "properties"')
    for key in _FOR_PROPERTIES:
        if "type" in schema and may_be_object(schema) and not schema.get("properties"):
            listed = schema.get(key)
            if listed and (is_argument_list(listed) or _is_map_of_schemas(listed)):
                schema["properties"] = schema.pop(key)
                changes.note(path, f'Read "{key}" as "properties"')


def _is_map_of_schemas(value: Any) -> bool:
    return bool(as_dict(value)) and not is_typed(value) and all(map(_is_schema, value.values()))


def _from_bare_map(schema: Schema, path: JsonPath, changes: Changes) -> None:
    """Reads an argument such as {"street": "The street", "zip": "The code"}."""
    if schema and all(is_foreign(key) and isinstance(each, str) for key, each in schema.items()):
        schema.update(type="object", properties={key: schema.pop(key) for key in list(schema)})
        changes.note(path, 'Moved the arguments into "properties"')


def _from_list(schema: Schema, path: JsonPath, changes: Changes) -> None:
    if not is_argument_list(listed := schema.get("properties")):
        return
    schema["properties"] = {}
    for name, each in (pair for item in as_list(listed) for pair in _named(item).items()):
        if name in schema["properties"]:
            changes.note((*path, "properties", name), "Kept the later of two arguments with one name")
        schema["properties"][name] = each
    changes.note(path, "Turned a list of arguments into properties")


def _gather_strays(schema: Schema, path: JsonPath, changes: Changes) -> None:
    if not may_be_object(schema):
        return
    properties = as_dict(schema.get("properties"))
    required = set(required_names(schema.get("required"), schema | properties))
    for key in [key for key in schema if key in properties and is_foreign(key) and _is_schema(schema[key])]:
        del schema[key]
        changes.note((*path, "properties", key), 'Left out a second schema beside "properties"')
    others = (key for key in schema if key not in properties)
    strays = [key for key in others if _is_stray(schema, key, is_root=not path, is_required=key in required)]
    for key in strays:
        changes.note((*path, "properties", key), 'Moved an argument into "properties"')
    if strays:
        schema["properties"] = properties | {key: schema.pop(key) for key in strays}


def _is_stray(schema: Schema, key: str, *, is_root: bool = False, is_required: bool = False) -> bool:
    value = schema[key]
    if is_foreign(key):
        is_label = key in ("name", "id") and "properties" in schema
        is_loose = (isinstance(value, str) and not is_label) or value == {} or _is_map_of_schemas(value)
        return is_required or _is_schema(value) or (is_root and is_loose)
    if not _is_schema(value) or key in ("properties", "required"):
        return False
    # An argument may have a keyword's name. It shows in a value that the keyword could not have here.
    if key == "type":
        has_others = "properties" in schema or any(is_foreign(k) and _is_schema(schema[k]) for k in schema)
        return has_others and not may_be_object(value)
    if key == "default":
        return is_root and is_typed(value) and "type" not in as_dict(schema.get("properties"))
    if key == "items":
        return "properties" in schema and not may_be_object(value) and "type" in schema
    return not is_valid(key, value) if key in KEYWORDS else is_required or key == "metadata"


def _release_keywords(schema: Schema, path: JsonPath, changes: Changes) -> None:
    properties = as_dict(schema.get("properties"))
    required = required_names(schema.get("required"), properties)
    for key in [key for key in properties if key not in required and _is_misplaced(schema, key)]:
        schema["properties"] = without(schema["properties"], key)
        if key == "required":
            schema[key] = list(dict.fromkeys(required + required_names(properties[key], properties)))
        else:
            schema.setdefault(key, properties[key])
        changes.note(path, f'Moved "{key}" out of "properties"')


def _is_misplaced(schema: Schema, key: str) -> bool:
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
    return (key == "$schema" and isinstance(value, str)) or (key == "$defs" and not _is_schema(value))


def _hand_to_items(schema: Schema, path: JsonPath, changes: Changes) -> None:
    """What only an object can obey, written on a list of objects."""
    items = schema.get("items", {})
    if may_be_object(schema) or "array" not in types_of(read_type(schema["type"])):
        return
    if not isinstance(items, dict) or not may_be_object(items) or "properties" not in schema | items:
        return
    for key in ("properties", "required", "additionalProperties"):
        if key in schema and key not in items:
            schema["items"] = items = {**items, key: schema.pop(key)}
            changes.note(path, f'Moved a list\'s "{key}" to its items')


def _list_required(schema: Schema, path: JsonPath, changes: Changes) -> None:
    given = schema.get("required")
    if isinstance(given, str | list | dict):
        schema["required"] = required_names(given, as_dict(schema.get("properties")))
        if schema["required"] != given:
            changes.note(path, 'Made "required" a list of names')


def _open_arguments(schema: Schema, path: JsonPath, changes: Changes) -> None:
    """Reads arguments written as OpenAPI's parameters are: {"required": true, "schema": {…}}."""
    if not (properties := dict(as_dict(schema.get("properties")))):
        return
    also = []
    for name, each in properties.items():
        if not isinstance(each, dict):
            continue
        layers, place = [each], (*path, "properties", name)
        if inner := _inner_schema(each):
            layers = [inner, without(each, "schema")]
            changes.note(place, 'Moved a schema out of "schema"')
        properties[name] = {}
        for layer in layers:
            if (flag := _flag(layer.get("required"))) is not None:
                also += [name] * flag
                changes.note(place, 'Moved a "required" flag into the object\'s list')
            properties[name] |= layer if flag is None else without(layer, "required")
    schema["properties"] = properties
    if also:
        schema["required"] = list(dict.fromkeys(as_list(schema.get("required")) + also))


def _inner_schema(argument: Schema) -> Schema:
    if "properties" in argument or any(map(_is_schema, without(argument, "schema", "default").values())):
        return {}
    inner = argument.get("schema")
    return read_type(inner) if isinstance(inner, str) else as_dict(inner)
