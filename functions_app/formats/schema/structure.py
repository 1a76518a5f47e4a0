"""What the save-time checks and the call-time validator both know of a JSON Schema's structure."""

import re
from collections.abc import Container, Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

import re2

from functions_app.formats.schema.json_source import JsonPath

Schema = dict[str, Any]

REFERENCES = ("$ref", "$dynamicRef")
# Keywords whose subschemas describe the same value, not a part of it.
IN_PLACE = {"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies"}
_MAPS = {"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}
_LISTS = {"allOf", "anyOf", "oneOf", "prefixItems"}
_SINGLES = {"not", "if", "then", "else", "items", "contains", "propertyNames", "additionalProperties"}
_SINGLES |= {"unevaluatedItems", "unevaluatedProperties", "contentSchema"}


class BadPattern(Exception):
    """A regular expression that RE2 refuses."""


def children(schema: Schema) -> Iterator[tuple[JsonPath, Any]]:
    for keyword, value in schema.items():
        if keyword in _SINGLES:
            yield (keyword,), value
        elif keyword in _LISTS and isinstance(value, list):
            yield from (((keyword, index), each) for index, each in enumerate(value))
        elif keyword in _MAPS and isinstance(value, dict):
            yield from (((keyword, name), each) for name, each in value.items())


def subschemas(schema: Any, path: JsonPath = ()) -> Iterator[tuple[JsonPath, Schema]]:
    """`schema` and every schema in it, but not look-alikes such as a `default`."""
    if isinstance(schema, dict):
        yield path, schema
        for step, child in children(schema):
            yield from subschemas(child, path + step)


def pointer(path: JsonPath) -> str:
    return "#/" + "/".join(str(part).replace("~", "~0").replace("/", "~1") for part in path)


class Targets:
    """Everything that a local `$ref` may point to. Nothing else is ever looked up."""

    def __init__(self, root: Schema) -> None:
        self._targets: dict[str, Any] = {"#": root}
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
    """`root` and the schemas under `keywords` that describe the same value. `targets` follows references."""
    found, seen = [root], {id(root)}
    for schema in found:
        inner = [child for step, child in children(schema) if step[0] in keywords]
        inner += [targets.find(str(schema[key])) for key in REFERENCES if targets and key in schema]
        for each in inner:
            if isinstance(each, dict) and id(each) not in seen:
                seen.add(id(each))
                found.append(each)
    return found


@lru_cache(maxsize=256)
def compile_pattern(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    # JSON Schema writes a code point as \u00e9, RE2 as \x{00e9}.
    pattern = re.sub(r"\\u([0-9A-Fa-f]{4})|\\.", lambda m: rf"\x{{{m[1]}}}" if m[1] else m[0], pattern)
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        reason = error.args[0]
        raise BadPattern(reason.decode(errors="replace") if isinstance(reason, bytes) else reason) from None


def types_of(schema: Schema) -> list[str]:
    """Also of a schema that has not been checked, whose `type` may be anything."""
    types = schema.get("type")
    return [each for each in (types if isinstance(types, list) else [types]) if isinstance(each, str)]


def fits(value: Any, types: list[str]) -> bool:
    kinds = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
    kind = "integer" if isinstance(value, float) and value.is_integer() else kinds.get(type(value), "null")
    return not types or kind in types or (kind == "integer" and "number" in types)


def without(schema: Schema, *keys: str) -> Schema:
    return {key: value for key, value in schema.items() if key not in keys}


def shorten(text: str, length: int = 80) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
