"""A JSON Schema validator that nothing can stall: RE2 for patterns, no look-ups, and a time budget."""

import json
import time
from collections.abc import Callable, Hashable, Iterator
from contextvars import ContextVar
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from typing import Any

from jsonschema import Draft7Validator, Draft202012Validator, ValidationError, validators

from functions_app.formats.schema.structure import REFERENCES, Schema, Targets, compile_pattern, subschemas

BUDGET_SECONDS = 0.5
# One RE2 match cannot be interrupted, and at worst costs the text's length times the pattern's size.
_MATCH_STEPS = 100_000_000
_deadline: ContextVar[float] = ContextVar("deadline")
_Errors = Iterator[ValidationError]


class TooCostly(Exception):
    """Validation used up its budget."""


class _Link:
    """A resolved `$ref`. Not a plain dict, whose repr in an error message could grow exponentially."""

    def __init__(self, target: Schema | bool | None) -> None:
        self.target = False if target is None else target


def find_errors(
    schema: Schema, value: Any, *, most: int, seconds: float = BUDGET_SECONDS
) -> list[ValidationError]:
    validator = _validator(json.dumps(schema))
    _deadline.set(time.thread_time() + seconds)
    try:
        return list(islice(validator.iter_errors(value), most))
    except RecursionError:
        raise TooCostly from None


@lru_cache(maxsize=512)
def _validator(schema_text: str) -> Any:
    root = json.loads(schema_text)
    targets = Targets(root)
    for _, schema in subschemas(root):
        # On `$schema`, jsonschema would switch to its stock validator, and so back to `re`.
        schema.pop("$schema", None)
        schema.pop("$id", None)
        for keyword in schema.keys() & REFERENCES:
            schema[keyword] = _Link(targets.find(schema[keyword]))
    return _Validator(root)


def _spend() -> None:
    if time.thread_time() > _deadline.get():
        raise TooCostly


def _matches(pattern: str, text: str) -> bool:
    _spend()
    compiled = compile_pattern(pattern)
    if len(text) * compiled.programsize > _MATCH_STEPS:
        raise TooCostly
    return compiled.search(text) is not None


def _accepts(validator: Any, schema: Any, value: Any) -> bool:
    _spend()
    return next(validator.descend(value, schema), None) is None


def _reference(validator: Any, link: _Link, value: Any, _schema: Schema) -> _Errors:
    yield from validator.descend(value, link.target)


def _pattern(_validator: Any, pattern: str, value: Any, _schema: Schema) -> _Errors:
    if isinstance(value, str) and not _matches(pattern, value):
        yield ValidationError("does not match")


def _multiple_of(validator: Any, step: float, value: Any, _schema: Schema) -> _Errors:
    # As decimals, since in binary 19.99 is no multiple of 0.01.
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError("is not a multiple")


def _required(_validator: Any, names: list[str], value: Any, _schema: Schema) -> _Errors:
    if isinstance(value, dict):
        yield from (ValidationError("is missing", path=[name]) for name in names if name not in value)


def _unique_items(_validator: Any, unique: bool, value: Any, _schema: Schema) -> _Errors:
    if unique and isinstance(value, list) and len(set(map(_identity, value))) < len(value):
        yield ValidationError("repeats an item")


def _identity(value: Any) -> Hashable:
    if isinstance(value, dict):
        return frozenset((key, _identity(each)) for key, each in value.items())
    if isinstance(value, list):
        return tuple(map(_identity, value))
    # Text, because numbers can be chosen so that their hashes collide.
    return repr(int(value) if isinstance(value, float) and value.is_integer() else value)


def _pattern_properties(validator: Any, patterns: Schema, value: Any, _schema: Schema) -> _Errors:
    for name in value if isinstance(value, dict) else ():
        for pattern, schema in patterns.items():
            if _matches(pattern, name):
                yield from validator.descend(value[name], schema, path=name)


def _is_listed(schema: Schema, name: str) -> bool:
    patterns = schema.get("patternProperties", ())
    return name in schema.get("properties", ()) or any(_matches(pattern, name) for pattern in patterns)


def _check_rest(validator: Any, rest: Any, value: Any, places: list[Any]) -> _Errors:
    for place in places:
        if rest is False:
            yield ValidationError("is not expected", path=[place])
        else:
            yield from validator.descend(value[place], rest, path=place)


def _additional_properties(validator: Any, rest: Any, value: Any, schema: Schema) -> _Errors:
    if isinstance(value, dict):
        yield from _check_rest(validator, rest, value, [key for key in value if not _is_listed(schema, key)])


def _unevaluated_properties(validator: Any, rest: Any, value: Any, schema: Schema) -> _Errors:
    if not isinstance(value, dict):
        return
    names = list(value)
    for each in _applied(validator, schema, value):
        if "additionalProperties" in each or (each is not schema and "unevaluatedProperties" in each):
            return
        names = [name for name in names if not _is_listed(each, name)]
    yield from _check_rest(validator, rest, value, names)


def _unevaluated_items(validator: Any, rest: Any, value: Any, schema: Schema) -> _Errors:
    if not isinstance(value, list):
        return
    indexes = list(range(len(value)))
    for each in _applied(validator, schema, value):
        if "items" in each or (each is not schema and "unevaluatedItems" in each):
            return
        indexes = [index for index in indexes if index >= len(each.get("prefixItems", ()))]
        if "contains" in each:
            indexes = [index for index in indexes if not _accepts(validator, each["contains"], value[index])]
    yield from _check_rest(validator, rest, value, indexes)


def _applied(validator: Any, schema: Any, value: Any) -> Iterator[Schema]:
    """`schema` and those of its subschemas that describe this same value."""
    _spend()
    if not isinstance(schema, dict):
        return
    yield schema
    inner = [schema[keyword].target for keyword in REFERENCES if keyword in schema] + schema.get("allOf", [])
    choices = schema.get("anyOf", []) + schema.get("oneOf", [])
    inner += [choice for choice in choices if _accepts(validator, choice, value)]
    if "if" in schema:
        holds = _accepts(validator, schema["if"], value)
        inner += [schema["if"], schema.get("then")] if holds else [schema.get("else")]
    if isinstance(value, dict):
        inner += [each for name, each in schema.get("dependentSchemas", {}).items() if name in value]
    for each in inner:
        yield from _applied(validator, each, value)


def _budgeted(keyword: Callable[..., Any]) -> Callable[..., _Errors]:
    def check(*arguments: Any) -> _Errors:
        _spend()
        for error in keyword(*arguments) or ():
            _spend()
            yield error

    return check


_KEYWORDS: dict[str, Callable[..., Any]] = {
    **Draft202012Validator.VALIDATORS,
    **dict.fromkeys(REFERENCES, _reference),
    "additionalProperties": _additional_properties,
    "dependencies": Draft7Validator.VALIDATORS["dependencies"],
    "multipleOf": _multiple_of,
    "pattern": _pattern,
    "patternProperties": _pattern_properties,
    "required": _required,
    "unevaluatedItems": _unevaluated_items,
    "unevaluatedProperties": _unevaluated_properties,
    "uniqueItems": _unique_items,
}
_Validator = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator, {name: _budgeted(keyword) for name, keyword in _KEYWORDS.items()}
)
