"""Reads a type as Python, Java, TypeScript or Gemini spell it."""

import re
from typing import Any

from functions_app.formats.schema.structure import Schema, fits_types, types_of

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
_GENERIC = re.compile(r"([\w.]+)\s*[\[<](.*)[\]>]", re.DOTALL)
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*["]""")
_TOKEN = re.compile(rf"{_QUOTED.pattern}| or |.", re.DOTALL | re.IGNORECASE)
_REMARK = re.compile(r"[,(]\s*(optional|required)\b[^\]]*$", re.IGNORECASE)
_WORDS = {"true": True, "false": False, "none": None, "null": None}
_LONGEST = 2000


def read_type(spelt: Any) -> Schema:
    """`type`, with `items` or `enum` if the name tells them. Empty for a type that is open or unknown."""
    if isinstance(spelt, list):
        return _either([read_type("null" if each is None else each) for each in spelt])
    if not isinstance(spelt, str) or len(spelt) > _LONGEST:
        return {}
    name = _REMARK.sub("", spelt).strip()
    if len(choices := _split(name)) > 1:
        return _either([_literal([each]) if _QUOTED.fullmatch(each) else read_type(each) for each in choices])
    if name.endswith("[]"):
        return _array(read_type(name[:-2]))
    generic = _GENERIC.fullmatch(name)
    outer, inner = (generic[1], _split(generic[2])) if generic else (name, [])
    return _named(outer.rpartition(".")[2].lower(), [each for each in inner if each not in ("", "...")])


def _named(name: str, inner: list[str]) -> Schema:
    if name in ("literal", "enum") and inner:
        return _literal(inner)
    if name in ("optional", "union") and inner:
        return read_type(inner + ["null"] * (name == "optional"))
    if name in ("annotated", "required", "notrequired") and inner:
        return read_type(inner[0])
    if _TYPES.get(name) == "array":
        return _array(read_type(inner))
    return {"type": _TYPES[name]} if name in _TYPES else {}


def _literal(spellings: list[str]) -> Schema:
    if any(re.fullmatch(r"[A-Za-z_]\w*(\.\w+)+", each) for each in spellings):
        return {}  # The value of a member such as Color.RED is not known.
    values = list(map(_value, spellings))
    kinds = ("string", "boolean", "integer", "number", "null")
    return _either(
        [{"type": next(k for k in kinds if fits_types(each, [k])), "enum": [each]} for each in values]
    )


def _value(text: str) -> Any:
    if _QUOTED.fullmatch(text):
        return re.sub(r"""\\(['"\\])""", r"\1", text[1:-1])
    if re.fullmatch(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?", text):
        return float(text) if "." in text else int(text)
    return _WORDS.get(text.lower(), text)


def _array(items: Schema) -> Schema:
    return {"type": "array", "items": items} if items else {"type": "array"}


def _either(choices: list[Schema]) -> Schema:
    if not choices or not all(choices):
        return {}
    names = list(dict.fromkeys(name for choice in choices for name in types_of(choice)))
    either = {"type": names[0] if len(names) == 1 else names}
    if not any(choice.keys() & {"enum", "anyOf"} for choice in choices):
        arrays = [choice for choice in choices if "array" in types_of(choice)]
        return {**(arrays[0] if len(arrays) == 1 else {}), **either}
    if all("enum" in choice or choice["type"] == "null" for choice in choices):
        values = {repr(value): value for choice in choices for value in choice.get("enum", [None])}
        return {**either, "enum": list(values.values())}
    return {**either, "anyOf": choices}


def _split(text: str) -> list[str]:
    """At each comma, bar or "or" outside brackets and quotes."""
    parts, depth = [""], 0
    for token in _TOKEN.findall(text):
        depth += (token in ("[", "<")) - (token in ("]", ">"))
        if token.lower() in (",", "|", " or ") and depth == 0:
            parts.append("")
        else:
            parts[-1] += token
    return [part.strip() for part in parts]
