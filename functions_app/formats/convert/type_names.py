"""Reads a type as Python, Java, TypeScript or Gemini spell it."""

import json
import re

from functions_app.formats.schema.structure import Schema, type_name, type_value, types_of
from functions_app.json_types import Json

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
# List[str] or Map<String, int>
_GENERIC = re.compile(r"([\w.]+)\s*[\[<](.*)[\]>]", re.DOTALL)
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*["]""")
_TOKEN = re.compile(rf"{_QUOTED.pattern}| or |.", re.DOTALL | re.IGNORECASE)
# The end of "str, optional" or "int (required)"
_REMARK = re.compile(r"[,(]\s*(optional|required)\b[^\]]*$", re.IGNORECASE)
_WORDS = {"true": True, "false": False, "none": None, "null": None}
_LONGEST = 2000


def read_type(spelt: Json) -> Schema:
    """Gives a schema with `type`, and with `items` or `enum` if the spelling tells them.

    The schema is empty for a type that is unknown, or that allows any value.
    """
    if isinstance(spelt, list):
        # In YAML, a null without quotes is no text.
        spellings = ["null" if spelling is None else spelling for spelling in spelt]
        return _either([read_type(spelling) for spelling in spellings])
    if not isinstance(spelt, str) or len(spelt) > _LONGEST:
        return {}
    name = _REMARK.sub("", spelt).strip()
    choices = _split(name)
    if len(choices) > 1:
        return _either(list(map(_read_choice, choices)))
    if name.endswith("[]"):
        return _array(read_type(name[:-2]))
    inner = []
    generic = _GENERIC.fullmatch(name)
    if generic:
        name = generic[1]
        inner = [part for part in _split(generic[2]) if part not in ("", "...")]
    unqualified = name.rpartition(".")[2]
    return _named(unqualified.lower(), inner)


def _read_choice(spelling: str) -> Schema:
    """Reads one member of a union, which TypeScript allows to be a text in quotes."""
    if _QUOTED.fullmatch(spelling):
        return _literal([spelling])
    return read_type(spelling)


def _named(name: str, inner: list[str]) -> Schema:
    """Reads a type from its name and what stands in its brackets."""
    if inner:
        if name in ("literal", "enum"):
            return _literal(inner)
        if name == "union":
            return read_type(inner)
        if name == "optional":
            return read_type([*inner, "null"])
        if name in ("annotated", "required", "notrequired"):
            return read_type(inner[0])
    if name not in _TYPES:
        return {}
    if _TYPES[name] == "array":
        return _array(read_type(inner))
    return {"type": _TYPES[name]}


def _literal(spellings: list[str]) -> Schema:
    if any(re.fullmatch(r"[A-Za-z_]\w*(\.\w+)+", spelling) for spelling in spellings):
        return {}  # The value of a member such as Color.RED is not known.
    values = map(_value, spellings)
    return _either([{"type": type_name(value), "enum": [value]} for value in values])


def _value(text: str) -> Json:
    if _QUOTED.fullmatch(text):
        return re.sub(r"""\\(['"\\])""", r"\1", text[1:-1])
    if re.fullmatch(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?", text):
        return json.loads(text)
    return _WORDS.get(text.lower(), text)


def _array(items: Schema) -> Schema:
    if not items:
        return {"type": "array"}
    return {"type": "array", "items": items}


def _either(choices: list[Schema]) -> Schema:
    """Joins the members of a union in one schema. If any of them allows any value, so does the union."""
    if not choices or not all(choices):
        return {}
    names = [name for choice in choices for name in types_of(choice)]
    union = {"type": type_value(list(dict.fromkeys(names)))}
    if not any(choice.keys() & {"enum", "anyOf"} for choice in choices):
        arrays = [choice for choice in choices if "array" in types_of(choice)]
        # Of several lists, none can lend its "items" to all.
        if len(arrays) == 1:
            return {**arrays[0], **union}
        return union
    if all("enum" in choice or choice["type"] == "null" for choice in choices):
        return {**union, "enum": _distinct_values(choices)}
    return {**union, "anyOf": choices}


def _distinct_values(choices: list[Schema]) -> list[Json]:
    # Keyed by repr, since Python takes True and 1 for equal.
    values = {}
    for choice in choices:
        for value in choice.get("enum", [None]):
            values[repr(value)] = value
    return list(values.values())


def _split(text: str) -> list[str]:
    """Splits at each comma, bar or "or" that stands outside brackets and quotes."""
    parts = [""]
    depth = 0
    for token in _TOKEN.findall(text):
        if token in ("[", "<"):
            depth += 1
        elif token in ("]", ">"):
            depth -= 1
        if token.lower() in (",", "|", " or ") and depth == 0:
            parts.append("")
        else:
            parts[-1] += token
    return [part.strip() for part in parts]
