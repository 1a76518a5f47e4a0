"""Holds a model's arguments to a function's `parameters`, and tells the model what to correct."""

import json
import sys
from collections.abc import Iterable

from jsonschema import ValidationError

from functions_app.formats.schema.json_source import SURROGATE, JsonPath
from functions_app.formats.schema.structure import shorten
from functions_app.formats.schema.validator import BUDGET_SECONDS, TooCostly, find_errors
from functions_app.json_types import Json, JsonObject
from functions_app.limits import limits

MOST_VALUES = 50_000
_MOST_ERRORS = 20
_RULES = {
    "const": "must be {}",
    "enum": "must be one of {}",
    "exclusiveMaximum": "must be less than {}",
    "exclusiveMinimum": "must be more than {}",
    "maxItems": "must have at most {} items",
    "maxLength": "must have at most {} characters",
    "maxProperties": "must have at most {} properties",
    "maximum": "must be at most {}",
    "minItems": "must have at least {} items",
    "minLength": "must have at least {} characters",
    "minProperties": "must have at least {} properties",
    "minimum": "must be at least {}",
    "multipleOf": "must be a multiple of {}",
    "pattern": "must match the pattern {}",
    "type": "must be of type {}",
    "uniqueItems": "must not repeat an item",
}


class InvalidArguments(Exception):
    """Arguments that a function does not take. The text tells the model what to correct."""


class SlowArguments(InvalidArguments):
    """Arguments that could not be checked in the time given."""


def check_arguments(
    parameters: JsonObject, arguments: Json, *, seconds: float = BUDGET_SECONDS
) -> JsonObject:
    """Returns the arguments as an object if they fit `parameters`, and raises InvalidArguments if not.

    `parameters` has passed `read_definition`. `arguments` is an object or its JSON text.
    """
    if arguments is None or isinstance(arguments, str):
        arguments = _parse(arguments or "")
    if not isinstance(arguments, dict):
        raise InvalidArguments("The arguments must be one JSON object, with a key for each argument.")
    _require_plain_json(arguments)
    try:
        errors = find_errors(parameters, arguments, most=_MOST_ERRORS, seconds=seconds)
    except TooCostly:
        raise SlowArguments("The arguments take too long to check. Send smaller or simpler ones.") from None
    if errors:
        raise InvalidArguments(_explain_all(errors))
    return arguments


def _parse(text: str) -> Json:
    if not text.strip():
        return {}
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InvalidArguments(f"The arguments are not valid JSON: {error}.") from None
    except ValueError:
        raise InvalidArguments("A number in the arguments has too many digits.") from None
    except RecursionError:
        raise InvalidArguments(
            f"The arguments are nested more than {limits().nesting} levels deep."
        ) from None


def _require_plain_json(arguments: JsonObject) -> None:
    found: list[tuple[JsonPath, object]] = [((), arguments)]
    # The list grows as it is walked.
    for path, value in found:
        if fault := _fault(value, len(path)):
            raise InvalidArguments(f"{_subject(path)} {fault}.")
        if not isinstance(value, dict | list):
            continue
        if len(found) + len(value) > MOST_VALUES:
            raise InvalidArguments(f"The arguments hold more than {MOST_VALUES} values. Send fewer.")
        members = value.items() if isinstance(value, dict) else enumerate(value)
        for key, member in members:
            found.append(((*path, key), member))


def _fault(value: object, depth: int) -> str | None:
    """Says why the value itself is no plain JSON, if it is not. Its members are not looked at."""
    if isinstance(value, str):
        if SURROGATE.search(value):
            return "holds half of a character (a lone surrogate)"
    elif isinstance(value, int | float):
        # Unlike math.isfinite, this also answers for an integer that is too big for a float.
        is_finite = abs(value) <= sys.float_info.max
        if not is_finite:
            return "must be a finite number"
    elif isinstance(value, dict | list):
        if isinstance(value, dict) and _has_bad_key(value):
            return "has a key that is not valid text"
        if depth >= limits().nesting:
            return f"is nested more than {limits().nesting} levels deep"
    elif value is not None:
        return "is not a JSON value"
    return None


def _has_bad_key(keys: Iterable[object]) -> bool:
    return any(not isinstance(key, str) or SURROGATE.search(key) for key in keys)


def _subject(path: Iterable[str | int]) -> str:
    """Names the value at `path` for the start of a sentence: Argument `lines[0].price`."""
    name = ""
    for step in path:
        if isinstance(step, int):
            name += f"[{step}]"
        else:
            name += f".{step}"
    if not name:
        return "The arguments object"
    return f"Argument `{shorten(name[1:])}`"


def _explain_all(errors: Iterable[ValidationError]) -> str:
    sentences = dict.fromkeys(map(_explain, errors))
    return " ".join(sentences)


def _explain(error: ValidationError) -> str:
    subject = _subject(error.absolute_path)
    keyword = str(error.validator)
    if keyword == "required":
        return f"{subject} is required."
    if keyword in ("additionalProperties", "unevaluatedProperties", "unevaluatedItems"):
        return f"{subject} is not expected; leave it out."
    if error.context:
        choices = _explain_all(error.context[:4])
        return f"{subject} fits none of its forms; correct one of: {shorten(choices, 400)}"
    if keyword in _RULES:
        rule = _RULES[keyword].format(_show(error.validator_value, 400))
        return f"{subject} {rule}, but is {_show(error.instance, 60)}."
    if keyword in ("dependentRequired", "dependencies"):
        return f"{subject} is incomplete: {shorten(error.message, 200)}."
    if error.validator:
        return f"{subject} breaks the schema's `{keyword}` rule: {_show(error.instance, 60)}."
    # The schema `false` has no keyword to blame.
    return f"{subject} holds a value that is not allowed: {_show(error.instance, 60)}."


def _show(value: Json, length: int) -> str:
    return shorten(json.dumps(value, ensure_ascii=False), length)
