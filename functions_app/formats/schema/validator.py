"""A JSON Schema validator that nothing can stall: RE2 for patterns, no look-ups, and a time budget.

It is jsonschema's, with the keywords in `_KEYWORDS` replaced. jsonschema calls a keyword's function with the
validator, what the keyword holds, the value under test, and the schema in which the keyword stands.
"""

import json
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeAlias

from jsonschema import Draft7Validator, Draft202012Validator, ValidationError, validators

from functions_app.formats.schema.patterns import compile_pattern
from functions_app.formats.schema.structure import (
    REFERENCES,
    Schema,
    Targets,
    reference_keywords,
    subschemas,
)
from functions_app.json_types import Json, JsonObject

BUDGET_SECONDS = 0.5
_deadline: ContextVar[float] = ContextVar("deadline")
_Errors = Iterator[ValidationError]
# jsonschema makes its validator classes at run time, and its protocol for them lacks `descend`.
_AnyValidator: TypeAlias = Any
_Keyword = Callable[..., Iterable[ValidationError] | None]


class TooCostly(Exception):
    """Validation used up its budget."""


class _Link:
    """A resolved `$ref`. Not a plain dict, whose repr in an error message could grow exponentially."""

    def __init__(self, target: Schema | bool | None) -> None:
        # A reference that names nothing allows nothing.
        self.target = False if target is None else target


class Validation:
    """The checks of one value against one schema, which share a budget. Each may raise TooCostly.

    The methods take `root` or a part of it, since only there are the references resolved.
    """

    def __init__(self, schema: Schema, seconds: float = BUDGET_SECONDS) -> None:
        self._validator = _validator(json.dumps(schema))
        self.root: Schema = self._validator.schema
        _deadline.set(time.thread_time() + seconds)

    def errors(self, schema: Json, value: Json) -> _Errors:
        """Yields the ways in which the value breaks the schema."""
        if schema is self.root:
            # Quicker than descending, which makes a new validator.
            yield from self._validator.iter_errors(value)
        else:
            yield from self._validator.descend(value, schema)

    def accepts(self, schema: Json, value: Json) -> bool:
        return _accepts(self._validator, schema, value)

    def binding(self, schema: Schema, value: Json) -> list[Json]:
        """Lists the schemas directly in `schema` that this same value has to fit."""
        _check_time()
        return _binding(self._validator, schema, value)

    def members(self, schema: Schema, value: Json) -> Iterator[tuple[str | int, Json]]:
        """Yields each name or index of the value with each schema that `schema` itself has for it."""
        if isinstance(value, dict):
            yield from _described_properties(schema, value)
        elif isinstance(value, list):
            yield from _described_items(schema, value)
        for keyword in ("additionalProperties", "unevaluatedProperties", "unevaluatedItems"):
            if isinstance(schema.get(keyword), dict):
                # With `false`, the keyword names all the members that are left to it.
                for error in _KEYWORDS[keyword](self._validator, False, value, schema) or ():
                    yield error.path[0], schema[keyword]


def _described_properties(schema: Schema, value: JsonObject) -> Iterator[tuple[str, Json]]:
    for name, inner in schema.get("properties", {}).items():
        if name in value:
            yield name, inner
    for pattern, inner in schema.get("patternProperties", {}).items():
        yield from ((name, inner) for name in value if _matches(pattern, name))


def _described_items(schema: Schema, value: list[Json]) -> Iterator[tuple[int, Json]]:
    prefix = schema.get("prefixItems", [])
    yield from enumerate(prefix[: len(value)])
    for index in range(len(prefix), len(value)):
        yield index, schema.get("items", True)


@lru_cache(maxsize=512)
def _validator(schema_text: str) -> _AnyValidator:
    root = json.loads(schema_text)
    targets = Targets(root)
    for _, schema in subschemas(root):
        # On `$schema`, jsonschema would switch to its stock validator, and so back to `re`.
        schema.pop("$schema", None)
        schema.pop("$id", None)
        for keyword in reference_keywords(schema):
            schema[keyword] = _Link(targets.find(schema[keyword]))
    return _Validator(root)


def _check_time() -> None:
    if time.thread_time() > _deadline.get():
        raise TooCostly


def _matches(pattern: str, text: str) -> bool:
    _check_time()
    compiled = compile_pattern(pattern)
    if not compiled.can_afford(len(text)):
        raise TooCostly
    return compiled.is_in(text)


def _accepts(validator: _AnyValidator, schema: Json, value: Json) -> bool:
    _check_time()
    first_error = next(validator.descend(value, schema), None)
    return first_error is None


def _reference(validator: _AnyValidator, link: _Link, value: Json, _schema: Schema) -> _Errors:
    yield from validator.descend(value, link.target)


def _pattern(_validator: _AnyValidator, pattern: str, value: Json, _schema: Schema) -> _Errors:
    if isinstance(value, str) and not _matches(pattern, value):
        yield ValidationError("does not match")


def _multiple_of(validator: _AnyValidator, step: float, value: Json, _schema: Schema) -> _Errors:
    if not validator.is_type(value, "number"):
        return
    # As decimals, since in binary 19.99 is no multiple of 0.01.
    remainder = Fraction(str(value)) % Fraction(str(step))
    if remainder:
        yield ValidationError("is not a multiple")


def _required(_validator: _AnyValidator, names: list[str], value: Json, _schema: Schema) -> _Errors:
    if not isinstance(value, dict):
        return
    for name in names:
        if name not in value:
            yield ValidationError("is missing", path=[name])


def _unique_items(_validator: _AnyValidator, unique: bool, value: Json, _schema: Schema) -> _Errors:
    if not unique or not isinstance(value, list):
        return
    distinct = set(map(_identity, value))
    if len(distinct) < len(value):
        yield ValidationError("repeats an item")


def _identity(value: Json) -> Hashable:
    """Gives a key that two values share exactly if JSON Schema takes them for equal."""
    if isinstance(value, dict):
        return frozenset((key, _identity(member)) for key, member in value.items())
    if isinstance(value, list):
        return tuple(map(_identity, value))
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    # Text, because numbers can be chosen so that their hashes collide.
    return repr(value)


def _pattern_properties(validator: _AnyValidator, patterns: Schema, value: Json, _schema: Schema) -> _Errors:
    if not isinstance(value, dict):
        return
    for name in value:
        for pattern, schema in patterns.items():
            if _matches(pattern, name):
                yield from validator.descend(value[name], schema, path=name)


def _is_listed(schema: Schema, name: str) -> bool:
    patterns = schema.get("patternProperties", ())
    return name in schema.get("properties", ()) or any(_matches(pattern, name) for pattern in patterns)


def _check_rest(validator: _AnyValidator, rest: Json, value: Json, places: Sequence[str | int]) -> _Errors:
    """Holds the members that no other keyword describes, given by name or index, to the schema `rest`."""
    for place in places:
        if rest is False:
            yield ValidationError("is not expected", path=[place])
        else:
            yield from validator.descend(value[place], rest, path=place)


def _additional_properties(validator: _AnyValidator, rest: Json, value: Json, schema: Schema) -> _Errors:
    if isinstance(value, dict):
        unlisted = [name for name in value if not _is_listed(schema, name)]
        yield from _check_rest(validator, rest, value, unlisted)


def _unevaluated_properties(validator: _AnyValidator, rest: Json, value: Json, schema: Schema) -> _Errors:
    if not isinstance(value, dict):
        return
    names = list(value)
    for branch in _applied(validator, schema, value):
        if "additionalProperties" in branch or (branch is not schema and "unevaluatedProperties" in branch):
            return  # That keyword leaves no property unevaluated.
        names = [name for name in names if not _is_listed(branch, name)]
    yield from _check_rest(validator, rest, value, names)


def _unevaluated_items(validator: _AnyValidator, rest: Json, value: Json, schema: Schema) -> _Errors:
    if not isinstance(value, list):
        return
    indexes = list(range(len(value)))
    for branch in _applied(validator, schema, value):
        if "items" in branch or (branch is not schema and "unevaluatedItems" in branch):
            return  # That keyword leaves no item unevaluated.
        prefix_length = len(branch.get("prefixItems", ()))
        indexes = [index for index in indexes if index >= prefix_length]
        if "contains" in branch:
            contains = branch["contains"]
            indexes = [index for index in indexes if not _accepts(validator, contains, value[index])]
    yield from _check_rest(validator, rest, value, indexes)


def _applied(validator: _AnyValidator, schema: Json, value: Json) -> Iterator[Schema]:
    """Yields `schema` and those of its subschemas that describe this same value."""
    _check_time()
    if not isinstance(schema, dict):
        return
    yield schema
    choices = schema.get("anyOf", []) + schema.get("oneOf", [])
    fitting = [choice for choice in choices if _accepts(validator, choice, value)]
    for branch in _binding(validator, schema, value) + fitting:
        yield from _applied(validator, branch, value)


def _binding(validator: _AnyValidator, schema: Schema, value: Json) -> list[Json]:
    inner = [schema[keyword].target for keyword in reference_keywords(schema)]
    inner += schema.get("allOf", [])
    if "if" in schema:
        if _accepts(validator, schema["if"], value):
            inner += [schema["if"], schema.get("then")]
        else:
            inner.append(schema.get("else"))
    if isinstance(value, dict):
        dependents = schema.get("dependentSchemas", {})
        inner += [dependent for name, dependent in dependents.items() if name in value]
    return inner


def _budgeted(keyword: _Keyword) -> _Keyword:
    """Makes a keyword's function look at the clock before it starts, and after each error."""

    def check(*arguments: object) -> _Errors:
        _check_time()
        for error in keyword(*arguments) or ():
            _check_time()
            yield error

    return check


_KEYWORDS: dict[str, _Keyword] = {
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
