"""What each JSON Schema keyword may hold, and what a value that it may not hold has meant."""

import json
import re
import sys
from collections.abc import Callable
from typing import Any

from functions_app.formats.convert.changes import Changes, as_json
from functions_app.formats.schema.json_source import JsonPath
from functions_app.formats.schema.structure import Schema, children, fits_types, shorten


def _is(*types: str) -> Callable[[Any], bool]:
    return lambda value: fits_types(value, list(types))


def _is_anchor(value: Any) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"[A-Za-z_][-A-Za-z0-9._]*", value))


def is_names(value: Any) -> bool:
    is_texts = isinstance(value, list) and all(isinstance(each, str) for each in value)
    return is_texts and len(set(value)) == len(value)


_RULES: dict[str, Callable[[Any], bool]] = {
    "title description format pattern $ref $dynamicRef $recursiveRef $comment $schema": _is("string"),
    "contentEncoding contentMediaType": _is("string"),
    "uniqueItems deprecated readOnly writeOnly": _is("boolean"),
    "minimum maximum exclusiveMinimum exclusiveMaximum": _is("number"),
    "minLength maxLength minItems maxItems minProperties maxProperties minContains maxContains": (
        lambda value: fits_types(value, ["integer"]) and value >= 0
    ),
    "multipleOf": lambda value: fits_types(value, ["number"]) and value > 0,
    "examples": _is("array"),
    "enum allOf anyOf oneOf prefixItems": lambda value: isinstance(value, list) and bool(value),
    "properties patternProperties dependentSchemas dependencies $defs definitions": _is("object"),
    "required": is_names,
    "dependentRequired": lambda value: isinstance(value, dict) and all(map(is_names, value.values())),
    "$anchor $dynamicAnchor $recursiveAnchor": _is_anchor,
    "$id": lambda value: isinstance(value, str) and "#" not in value,
    "$vocabulary": lambda _: False,
}
_VALID = {keyword: rule for keywords, rule in _RULES.items() for keyword in keywords.split()}
KEYWORDS = {*_VALID, "type", "const", "default", "items", "additionalItems", "contains", "contentSchema"}
KEYWORDS |= {"additionalProperties", "unevaluatedProperties", "unevaluatedItems", "propertyNames"}
KEYWORDS |= {"not", "if", "then", "else", "nullable"}


def is_valid(keyword: str, value: Any) -> bool:
    return keyword not in _VALID or _VALID[keyword](value)


def mend_keywords(schema: Schema, path: JsonPath, changes: Changes) -> None:
    for keyword, value in list(schema.items()):
        holds_schemas = any(children({keyword: value}))
        if holds_schemas and isinstance(value, str) and isinstance(unquoted(value), bool):
            schema[keyword] = unquoted(value)
            changes.note(path, f'Took the quotes off "{keyword}"')
        elif not is_valid(keyword, value) or not (holds_schemas or is_finite(value)):
            meant = _meaning(keyword, value)
            if is_valid(keyword, meant) and is_finite(meant):
                schema[keyword] = meant
                changes.note(path, f'Changed "{keyword}" from {as_json(value)} to {as_json(meant)}')
            else:
                del schema[keyword]
                changes.note(path, f'Dropped "{shorten(keyword)}", which cannot be {as_json(value)}')


def _meaning(keyword: str, value: Any) -> Any:
    if keyword == "description" and isinstance(value, list):
        return " ".join(map(str, value))
    if keyword == "examples" or (keyword in ("allOf", "anyOf", "oneOf") and isinstance(value, dict)):
        return [value]
    return unquoted(value)


def unquoted(value: Any) -> Any:
    """What quoted text spells, such as 5 or true."""
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value.lower() if value in ("True", "False") else value)
    except ValueError:
        return value


def is_finite(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(is_finite, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, int | float) or abs(value) <= sys.float_info.max
