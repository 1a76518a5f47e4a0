"""Reads a type as Python, Java, TypeScript or Gemini spell it."""

import re
from typing import Any

from functions_app.formats.schema import Schema, types_of

_SPELLINGS = {
    "string": "str text char character date datetime time uuid url uri path email enum bytes file",
    "integer": "int long short byte bigint int32 int64 uint",
    "number": "float double decimal real numeric float32 float64",
    "boolean": "bool",
    "array": "list tuple set frozenset sequence iterable arraylist vector queue stack",
    "object": "dict dictionary map mapping hashmap hashtable record json",
    "null": "none nonetype nil undefined",
}
_TYPES = {spelling: name for name, others in _SPELLINGS.items() for spelling in (name, *others.split())}
_GENERIC = re.compile(r"([\w.]+)\s*[\[<](.*)[\]>]")


def read_type(spelt: Any) -> Schema:
    """`type`, and `items` where the name tells them. Empty for a type that allows anything or is unknown."""
    if isinstance(spelt, list):
        return _either([read_type("null" if each is None else each) for each in spelt])
    if not isinstance(spelt, str) or len(spelt) > 200:
        return {}
    name = re.sub(r"\s*[,(]\s*(optional|required)\b.*", "", spelt.strip().lower())
    if len(choices := _split(name.replace(" or ", "|"))) > 1:
        return read_type(choices)
    if name.endswith("[]"):
        return _array(read_type(name[:-2]))
    generic = _GENERIC.fullmatch(name)
    outer, inner = (generic[1], _split(generic[2])) if generic else (name, [])
    outer = outer.rpartition(".")[2]
    if outer in ("optional", "union"):
        return read_type(inner + ["null"] * (outer == "optional")) if inner else {}
    if _TYPES.get(outer) == "array":
        return _array(read_type([each for each in inner if each != "..."]))
    return {"type": _TYPES[outer]} if outer in _TYPES else {}


def _array(items: Schema) -> Schema:
    return {"type": "array", "items": items} if items else {"type": "array"}


def _either(choices: list[Schema]) -> Schema:
    if not choices or not all(choices):
        return {}
    names = list(dict.fromkeys(name for choice in choices for name in types_of(choice)))
    arrays = [choice for choice in choices if "array" in types_of(choice)]
    return {**(arrays[0] if len(arrays) == 1 else {}), "type": names[0] if len(names) == 1 else names}


def _split(text: str) -> list[str]:
    """At each comma or bar outside brackets."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "[<") - (character in "]>")
        if character in ",|" and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts]


def fits(value: Any, types: list[str]) -> bool:
    kinds = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
    kind = "integer" if isinstance(value, float) and value.is_integer() else kinds.get(type(value), "null")
    return not types or kind in types or (kind == "integer" and "number" in types)
