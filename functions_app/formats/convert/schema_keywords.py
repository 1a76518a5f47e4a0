"""Knows what each JSON Schema keyword may hold, and mends or drops a value that it may not."""

import json
import re
import sys
from collections.abc import Callable

from functions_app.formats.convert.changes import Changes, as_json
from functions_app.formats.schema.json_source import JsonPath
from functions_app.formats.schema.structure import Schema, children, fits_types, shorten
from functions_app.json_types import Json


def _is(*types: str) -> Callable[[Json], bool]:
    return lambda value: fits_types(value, list(types))


def _is_anchor(value: Json) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"[A-Za-z_][-A-Za-z0-9._]*", value))


def is_names(value: Json) -> bool:
    """Says whether the value is a list of texts without repeats, as `required` holds."""
    if not isinstance(value, list) or not all(isinstance(name, str) for name in value):
        return False
    return len(set(value)) == len(value)


# Each key lists the keywords that share a rule.
_RULES: dict[str, Callable[[Json], bool]] = {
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


def is_valid(keyword: str, value: Json) -> bool:
    return keyword not in _VALID or _VALID[keyword](value)


def mend_keywords(schema: Schema, path: JsonPath, changes: Changes) -> None:
    """Changes each value that its keyword cannot hold to what it likely means, or else drops it."""
    for keyword, value in list(schema.items()):
        holds_schemas = any(children({keyword: value}))
        if holds_schemas and isinstance(value, str) and isinstance(unquoted(value), bool):
            schema[keyword] = unquoted(value)
            changes.note(path, f'Took the quotes off "{keyword}"')
            continue
        # The numbers in an inner schema are looked at when that is mended.
        if is_valid(keyword, value) and (holds_schemas or is_finite(value)):
            continue
        meant = _meaning(keyword, value)
        if is_valid(keyword, meant) and is_finite(meant):
            schema[keyword] = meant
            changes.note(path, f'Changed "{keyword}" from {as_json(value)} to {as_json(meant)}')
        else:
            del schema[keyword]
            changes.note(path, f'Dropped "{shorten(keyword)}", which cannot be {as_json(value)}')


def _meaning(keyword: str, value: Json) -> Json:
    if keyword == "description" and isinstance(value, list):
        return " ".join(map(str, value))
    if keyword == "examples" or (keyword in ("allOf", "anyOf", "oneOf") and isinstance(value, dict)):
        return [value]
    return unquoted(value)


def unquoted(value: Json) -> Json:
    """Gives what a text spells, such as 5 or true. Any other value comes back as it is."""
    if not isinstance(value, str):
        return value
    if value in ("True", "False"):
        return value == "True"
    try:
        return json.loads(value)
    except ValueError:
        return value


def is_finite(value: Json) -> bool:
    """Says whether every number in the value is one that a float can hold."""
    if isinstance(value, dict):
        return all(map(is_finite, value.values()))
    if isinstance(value, list):
        return all(map(is_finite, value))
    if isinstance(value, int | float):
        return abs(value) <= sys.float_info.max
    return True
