"""Undoes what hosts do to a model's arguments, where the schema refuses the result.

Each mend answers one of the validator's errors, so it reaches wherever the schema does, and never touches
what the schema takes. `whole_numbers.py` has the one mend that answers no error.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, replace
from enum import Enum

from jsonschema import ValidationError

from functions_app.formats.schema.json_source import JsonPath
from functions_app.formats.schema.plain_values import parse, plain_values
from functions_app.formats.schema.structure import keywords_along, type_name, types_of
from functions_app.formats.schema.validator import Validation
from functions_app.json_types import Json

_MOST_ERRORS = 20
# n8n adds this to the arguments of every call.
_CALL_ID = "toolCallId"
_ALTERNATIVES = ("anyOf", "oneOf")


class Kind(Enum):
    """What was mended. The value is how the timeline says so, after the argument's name."""

    WHOLE_NUMBER = "came as a decimal, and was made the integer that it equals"
    NULL = "is optional and may not be null, so its null was left out"
    JSON_TEXT = "came as JSON text, and was read as the list or object in it"
    CALL_ID = "is not declared, and was left out"


@dataclass(frozen=True)
class Mend:
    kind: Kind
    path: JsonPath
    # What takes the old value's place. None leaves it out.
    value: Json = None


@dataclass(frozen=True)
class Mended:
    value: Json
    # In the order in which they were made: one may lie inside the text that an earlier one has read.
    mends: list[Mend]
    # The first of the errors that remain.
    errors: list[ValidationError]


def mend(validation: Validation, schema: Json, value: Json, at: JsonPath = ()) -> Mended:
    """Mends the value that stands at `at` until it fits `schema`, or nothing more can be done."""
    made: list[Mend] = []
    null_errors: dict[JsonPath, ValidationError] = {}
    while True:
        mends: list[Mend] = []
        errors = []
        for error in validation.errors(schema, value):
            found = _mends_for(validation, error, at)
            mends += found
            if not found:
                errors.append(error)
            elif error.instance is None:
                null_errors[tuple(error.path)] = error
            if len(errors) == _MOST_ERRORS:
                break
        if not mends:
            # A required null was sent, so "is required" would mislead.
            errors = [null_errors.get(tuple(error.path), error) for error in errors]
            return Mended(value, made, errors)
        # Several rules may refuse one value.
        distinct = {(each.kind, each.path): each for each in mends}.values()
        value = with_mends(value, distinct)
        made += distinct


def _mends_for(validation: Validation, error: ValidationError, at: JsonPath) -> list[Mend]:
    path = tuple(error.path)
    if stray := _stray_call_id(error):
        return [Mend(Kind.CALL_ID, stray)]
    if _is_refused_null(error):
        return [Mend(Kind.NULL, path)]
    if wants_list_or_object(error):
        return _read_text(error.instance, path, at)
    if error.validator in _ALTERNATIVES and error.context and isinstance(error.instance, dict | list):
        mends = _fewest_mends(validation, error, at + path)
        return [replace(each, path=path + each.path) for each in mends]
    return []


def _stray_call_id(error: ValidationError) -> JsonPath | None:
    """Gives the path of the undeclared call id that the error is about, if it is about one."""
    path = tuple(error.path)
    if error.instance == _CALL_ID and _is_about_a_name(error):
        return (*path, _CALL_ID)
    if path[-1:] != (_CALL_ID,) or error.validator == "required":
        return None
    if ("properties", _CALL_ID) in keywords_along(tuple(error.schema_path)):
        return None
    return path


def _is_about_a_name(error: ValidationError) -> bool:
    return ("propertyNames", None) in keywords_along(tuple(error.schema_path))


def _is_refused_null(error: ValidationError) -> bool:
    # The schema `false` has no keyword, and its error has the path of the value around.
    if error.instance is not None or error.validator is None:
        return False
    # Leaving out an item of a list would move the others.
    return bool(error.path) and isinstance(error.path[-1], str)


def wants_list_or_object(error: ValidationError) -> bool:
    """Says whether the error is about a text, in a place that takes no text but a list or an object."""
    if not isinstance(error.instance, str) or _is_about_a_name(error):
        return False
    types = _types_allowed(error)
    return "string" not in types and bool(types & {"array", "object"})


def _types_allowed(error: ValidationError) -> set[str]:
    """Gives the types that the rule which a text broke might take."""
    rule: Json = error.validator_value
    if error.validator is None:
        return set()
    if error.validator == "type":
        return set(types_of({"type": rule}))
    if error.validator == "enum":
        return set(map(type_name, rule))
    if error.validator == "const":
        return {type_name(rule)}
    if error.validator in _ALTERNATIVES and error.context:
        by_branch = defaultdict(list)
        for inner in error.context:
            if inner.schema_path:
                by_branch[inner.schema_path[0]].append(_types_allowed(inner))
        return {name for rules in by_branch.values() for name in set.intersection(*rules)}
    return {"string", "array", "object"}


def _read_text(text: Json, path: JsonPath, at: JsonPath) -> list[Mend]:
    if not looks_like_json(text):
        return []
    try:
        value = parse(text, at + path)
    except json.JSONDecodeError:
        return []
    plain_values(value, at + path)
    return [Mend(Kind.JSON_TEXT, path, value)]


def looks_like_json(text: str) -> bool:
    return text.lstrip().startswith(("[", "{"))


def _fewest_mends(validation: Validation, error: ValidationError, at: JsonPath) -> list[Mend]:
    """Gives the mends for the alternative that needs the fewest, or none if no alternative can be met."""
    alternatives: Json = error.validator_value
    tries = [mend(validation, alternative, error.instance, at) for alternative in alternatives]
    return min((each.mends for each in tries if not each.errors), key=len, default=[])


def with_mends(value: Json, mends: Iterable[Mend]) -> Json:
    """Gives the value with the mends made. What they change is copied, so the original stays as it is."""
    top = {"": value}
    # By `id`. Holding the copies keeps their ids from being used again.
    copies: dict[int, Json] = {}
    for each in mends:
        *steps, last = ("", *each.path)
        holder = _own_copy(top, steps, copies)
        if holder is None:
            continue
        if each.value is None:
            holder.pop(last, None)
        else:
            holder[last] = each.value
    return top[""]


def _own_copy(holder: Json, steps: Iterable[str | int], copies: dict[int, Json]) -> Json:
    """Gives a copy, put in its place, of what the steps lead to. None if an earlier mend has left it out."""
    for step in steps:
        if isinstance(holder, dict) and step not in holder:
            return None
        if id(holder[step]) not in copies:
            holder[step] = copy(holder[step])
            copies[id(holder[step])] = holder[step]
        holder = holder[step]
    return holder
