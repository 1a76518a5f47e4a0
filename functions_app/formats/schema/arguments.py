"""Holds a model's arguments to a function's `parameters`, and tells the model what to correct."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from jsonschema import ValidationError

from functions_app.formats.schema.mending import Mend, looks_like_json, mend, wants_list_or_object, with_mends
from functions_app.formats.schema.plain_values import InvalidArguments, parse, plain_values, subject
from functions_app.formats.schema.structure import shorten
from functions_app.formats.schema.validator import BUDGET_SECONDS, TooCostly, Validation
from functions_app.formats.schema.whole_numbers import whole_number_mends
from functions_app.json_types import Json, JsonObject

__all__ = ["Accepted", "InvalidArguments", "SlowArguments", "accept_arguments", "check_arguments"]

_MOST_NOTES = 20
_UNEXPECTED = ("additionalProperties", "unevaluatedProperties", "unevaluatedItems")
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


class SlowArguments(InvalidArguments):
    """Arguments that could not be checked in the time given."""


class Accepted(NamedTuple):
    arguments: JsonObject
    # What was mended, as sentences for the timeline.
    notes: list[str]


def accept_arguments(
    parameters: JsonObject, arguments: Json, *, seconds: float = BUDGET_SECONDS, keeps_floats: bool = False
) -> Accepted:
    """Mends what a host did to the arguments, and raises InvalidArguments unless they then fit `parameters`.

    `parameters` has passed `read_definition`. `arguments` is an object or its JSON text, and is not changed.
    """
    if arguments is None or isinstance(arguments, str):
        arguments = _parse(arguments or "")
    if not isinstance(arguments, dict):
        raise InvalidArguments("The arguments must be one JSON object, with a key for each argument.")
    try:
        return _accept(parameters, arguments, seconds, keeps_floats)
    except (TooCostly, RecursionError):
        raise SlowArguments("The arguments take too long to check. Send smaller or simpler ones.") from None


def check_arguments(parameters: JsonObject, arguments: Json) -> JsonObject:
    """Does `accept_arguments` for whoever has no timeline."""
    return accept_arguments(parameters, arguments).arguments


def _parse(text: str) -> Json:
    if not text.strip():
        return {}
    try:
        return parse(text)
    except json.JSONDecodeError as error:
        raise InvalidArguments(f"The arguments are not valid JSON: {error}.") from None


def _accept(parameters: JsonObject, arguments: JsonObject, seconds: float, keeps_floats: bool) -> Accepted:
    values = plain_values(arguments)
    validation = Validation(parameters, seconds)
    mended = mend(validation, validation.root, arguments)
    if mended.errors:
        raise InvalidArguments(_explain_all(mended.errors))
    if mended.mends:
        # Texts that were each within the limits may pass them together.
        values = plain_values(mended.value)
    if keeps_floats:
        return Accepted(mended.value, _notes(mended.mends))
    integers = whole_number_mends(validation, values)
    return Accepted(with_mends(mended.value, integers), _notes(mended.mends + integers))


def _notes(mends: list[Mend]) -> list[str]:
    notes = [f"{subject(each.path)} {each.kind.value}." for each in mends[:_MOST_NOTES]]
    if len(mends) > _MOST_NOTES:
        notes.append(f"In all, {len(mends):,} values in the arguments were mended.")
    return notes


def _explain_all(errors: Iterable[ValidationError]) -> str:
    sentences = dict.fromkeys(_explain(error) + _syntax_hint(error) for error in errors)
    return " ".join(sentences)


def _syntax_hint(error: ValidationError) -> str:
    """Says why a text was not read as the list or object that it seems to hold."""
    text: Json = error.instance
    if error.parent is not None or not wants_list_or_object(error) or not looks_like_json(text):
        return ""
    try:
        parse(text)
    except json.JSONDecodeError as fault:
        return f" That text is not valid JSON: {fault}."
    return ""


def _explain(error: ValidationError) -> str:
    name = subject(error.absolute_path)
    keyword = str(error.validator)
    if keyword == "required":
        return f"{name} is required."
    if keyword in _UNEXPECTED:
        return f"{name} is not expected; leave it out."
    if error.context:
        choices = _explain_all(error.context[:4])
        return f"{name} fits none of its forms; correct one of: {shorten(choices, 400)}"
    if keyword in _RULES:
        rule = _RULES[keyword].format(_show(error.validator_value, 400))
        return f"{name} {rule}, but is {_show(error.instance, 60)}."
    if keyword in ("dependentRequired", "dependencies"):
        return f"{name} is incomplete: {shorten(error.message, 200)}."
    if error.validator:
        return f"{name} breaks the schema's `{keyword}` rule: {_show(error.instance, 60)}."
    # The schema `false` has no keyword to blame.
    return f"{name} holds a value that is not allowed: {_show(error.instance, 60)}."


def _show(value: Json, length: int) -> str:
    return shorten(json.dumps(value, ensure_ascii=False), length)
