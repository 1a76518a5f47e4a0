"""Keeps the rules that name an argument, such as `dependentRequired`, in step with a change to it.

The schema has not been checked, so any keyword may hold anything. Each function changes it in place.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple
from urllib.parse import quote

from functions_app.formats.schema.structure import (
    Schema,
    Targets,
    branches,
    pointer,
    reference_keywords,
    subschemas,
)
from functions_app.json_types import Json, JsonObject

_DEPENDENCIES = ("dependentRequired", "dependentSchemas", "dependencies")
# The keywords whose branches hold for every call, and not only under some condition.
_ALWAYS = ("allOf",)


class RuleInTheWay(Exception):
    """A change that only the author can carry into a rule. The text is the argument's name."""


class _Reference(NamedTuple):
    """A reference to an argument's schema, or to a part of it."""

    holder: Schema
    keyword: str
    # What follows the argument's name in the pointer, such as /items.
    rest: str


def always_required(root: Schema) -> list[Json]:
    """Lists the names that every call needs, including those that `allOf` or a reference requires."""
    names = []
    for schema in branches(root, Targets(root), _ALWAYS):
        names += _list(schema, "required")
    return names


def make_optional(root: Schema, name: str) -> None:
    """Takes the name out of `required`. Raises RuleInTheWay if a reference's target still requires it."""
    for schema in branches(root, None, _ALWAYS):
        _discard(_list(schema, "required"), name)
    if name in always_required(root):
        raise RuleInTheWay(name)


def remove(root: Schema, name: str) -> None:
    """Removes an argument, and its name from the rules that always hold.

    Raises RuleInTheWay if a condition or an alternative names it: taking it out of one would change what that
    means for the other arguments.
    """
    make_optional(root, name)
    for schema in branches(root, None, _ALWAYS):
        for mapping in _keyed_by_name(schema) + _samples(schema):
            mapping.pop(name, None)
        for names in _name_lists(schema):
            _discard(names, name)
    if _references_into(root, name) or name in _names(branches(root, Targets(root))):
        raise RuleInTheWay(name)


def rename(root: Schema, new_names: Mapping[str, str]) -> None:
    """Renames arguments wherever the schema names them, all at once, so that two can swap names."""
    own_branches = branches(root)
    _check_renaming(root, own_branches, new_names)
    # All are found before any is changed, or a swap would change one twice.
    references = {old: _references_into(root, old) for old in new_names}
    for old, new in new_names.items():
        for reference in references[old]:
            reference.holder[reference.keyword] = _quoted_pointer(new) + reference.rest
    for schema in own_branches:
        _rename_in(schema, new_names)


def _check_renaming(root: Schema, own_branches: list[Schema], new_names: Mapping[str, str]) -> None:
    own_ids = {id(schema) for schema in own_branches}
    referred = [schema for schema in branches(root, Targets(root)) if id(schema) not in own_ids]
    # A definition may also describe some other object, so the names in it must stay.
    shared = _names(referred)
    taken = (_names(own_branches) | shared) - new_names.keys()
    for old, new in new_names.items():
        if old in shared:
            raise RuleInTheWay(old)
        if new in taken:
            raise RuleInTheWay(new)


def _rename_in(schema: Schema, new_names: Mapping[str, str]) -> None:
    for names in _name_lists(schema):
        for index, name in enumerate(names):
            if isinstance(name, str) and name in new_names:
                names[index] = new_names[name]
    for mapping in _keyed_by_name(schema) + _samples(schema):
        # Filled anew, so that each key keeps its place.
        renamed = {new_names.get(key, key): value for key, value in mapping.items()}
        mapping.clear()
        mapping.update(renamed)


def _references_into(root: Schema, name: str) -> list[_Reference]:
    spellings = {pointer(("properties", name)), _quoted_pointer(name)}
    found = []
    for _, schema in subschemas(root):
        for keyword in reference_keywords(schema):
            target = str(schema[keyword])
            for start in spellings:
                if target == start or target.startswith(f"{start}/"):
                    found.append(_Reference(schema, keyword, target.removeprefix(start)))
    return found


def _quoted_pointer(name: str) -> str:
    return quote(pointer(("properties", name)), safe="#/$")


def _names(schemas: Iterable[Schema]) -> set[str]:
    """Gathers every argument name that these schemas mention."""
    names: set[str] = set()
    for schema in schemas:
        for holder in [*_keyed_by_name(schema), *_name_lists(schema)]:
            names.update(name for name in holder if isinstance(name, str))
    return names


def _keyed_by_name(schema: Schema) -> list[JsonObject]:
    """Lists the schema's objects whose keys are argument names."""
    return _objects(schema.get(keyword) for keyword in ("properties", *_DEPENDENCIES))


def _name_lists(schema: Schema) -> list[list[Json]]:
    """Lists the schema's lists of argument names."""
    lists = [_list(schema, "required")]
    for rule in _objects(schema.get(keyword) for keyword in _DEPENDENCIES):
        lists += [_list(rule, name) for name in rule]
    return lists


def _samples(schema: Schema) -> list[JsonObject]:
    return _objects([schema.get("default"), *_list(schema, "examples")])


def _objects(values: Iterable[Json]) -> list[JsonObject]:
    return [value for value in values if isinstance(value, dict)]


def _list(mapping: JsonObject, key: str) -> list[Json]:
    value = mapping.get(key)
    if isinstance(value, list):
        return value
    return []


def _discard(names: list[Json], name: str) -> None:
    names[:] = [other for other in names if other != name]
