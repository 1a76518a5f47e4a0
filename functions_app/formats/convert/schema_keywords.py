"""Mends or drops a value that its JSON Schema keyword may not hold."""

import json
import sys

from jsonschema import Draft202012Validator

from functions_app.formats.convert.changes import Changes, as_json
from functions_app.formats.schema.json_source import JsonPath
from functions_app.formats.schema.meta import keyword_rules
from functions_app.formats.schema.structure import Schema, children, shorten
from functions_app.json_types import Json

# An inner schema may be anything here, since it is mended in its own turn. So may a type.
_RULES = keyword_rules(for_inner_schemas=True) | {"type": True}
# An empty list of choices is valid, but no value could be given.
_RULES["enum"] = {"type": "array", "minItems": 1}
_VALIDATORS = {keyword: Draft202012Validator(rule) for keyword, rule in _RULES.items()}
KEYWORDS = {*_RULES, "additionalItems", "nullable"}


def is_valid(keyword: str, value: Json) -> bool:
    return keyword not in _VALIDATORS or _VALIDATORS[keyword].is_valid(value)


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
