"""Holds a model's arguments to a function's `parameters`, and tells the model what to correct."""

import json
import sys
from collections.abc import Iterable
from typing import Any

from jsonschema import ValidationError

from functions_app.formats.schema.json_source import SURROGATE, JsonPath
from functions_app.formats.schema.structure import shorten
from functions_app.formats.schema.validator import BUDGET_SECONDS, TooCostly, find_errors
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
    """Its text is written for the model."""


class SlowArguments(InvalidArguments):
    """They could not be checked in the time given."""


def check_arguments(
    parameters: dict[str, Any], arguments: Any, *, seconds: float = BUDGET_SECONDS
) -> dict[str, Any]:
    """`parameters` has passed `read_definition`. `arguments` is an object or its JSON text."""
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
        raise InvalidArguments(" ".join(dict.fromkeys(map(_explain, errors))))
    return arguments


def _parse(text: str) -> Any:
    try:
        return json.loads(text) if text.strip() else {}
    except json.JSONDecodeError as error:
        raise InvalidArguments(f"The arguments are not valid JSON: {error}.") from None
    except ValueError:
        raise InvalidArguments("A number in the arguments has too many digits.") from None
    except RecursionError:
        raise InvalidArguments(
            f"The arguments are nested more than {limits().nesting} levels deep."
        ) from None


def _require_plain_json(arguments: dict[str, Any]) -> None:
    found: list[tuple[JsonPath, Any]] = [((), arguments)]
    for path, value in found:
        if fault := _fault(value, len(path)):
            raise InvalidArguments(f"{_subject(path)} {fault}.")
        if isinstance(value, dict | list):
            if len(found) + len(value) > MOST_VALUES:
                raise InvalidArguments(f"The arguments hold more than {MOST_VALUES} values. Send fewer.")
            items = value.items() if isinstance(value, dict) else enumerate(value)
            found.extend(((*path, key), each) for key, each in items)


def _fault(value: Any, depth: int) -> str | None:
    if isinstance(value, str):
        return "holds half of a character (a lone surrogate)" if SURROGATE.search(value) else None
    if isinstance(value, int | float):
        return None if abs(value) <= sys.float_info.max else "must be a finite number"
    if not isinstance(value, dict | list):
        return None if value is None else "is not a JSON value"
    if isinstance(value, dict) and any(not isinstance(key, str) or SURROGATE.search(key) for key in value):
        return "has a key that is not valid text"
    return f"is nested more than {limits().nesting} levels deep" if depth >= limits().nesting else None


def _subject(path: Iterable[str | int]) -> str:
    name = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)
    return f"Argument `{shorten(name[1:])}`" if name else "The arguments object"


def _explain(error: ValidationError) -> str:
    subject, keyword = _subject(error.absolute_path), str(error.validator)
    if keyword == "required":
        return f"{subject} is required."
    if keyword in ("additionalProperties", "unevaluatedProperties", "unevaluatedItems"):
        return f"{subject} is not expected; leave it out."
    if error.context:
        choices = " ".join(dict.fromkeys(map(_explain, error.context[:4])))
        return f"{subject} fits none of its forms; correct one of: {shorten(choices, 400)}"
    if keyword in _RULES:
        rule = _RULES[keyword].format(_show(error.validator_value, 400))
        return f"{subject} {rule}, but is {_show(error.instance, 60)}."
    if keyword in ("dependentRequired", "dependencies"):
        return f"{subject} is incomplete: {shorten(error.message, 200)}."
    rule = f"breaks the schema's `{keyword}` rule" if error.validator else "holds a value that is not allowed"
    return f"{subject} {rule}: {_show(error.instance, 60)}."


def _show(value: Any, length: int) -> str:
    return shorten(json.dumps(value, ensure_ascii=False), length)
