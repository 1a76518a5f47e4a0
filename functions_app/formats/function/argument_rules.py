"""Keeps the rules that name an argument, such as `dependentRequired`, in step with a change to it.

The schema has not been checked, so any keyword may hold anything. Each function changes it in place.
"""

from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote

from functions_app.formats.schema.structure import REFERENCES, Schema, Targets, branches, pointer, subschemas

_DEPENDENCIES = ("dependentRequired", "dependentSchemas", "dependencies")
_ALWAYS = ("allOf",)


class RuleInTheWay(Exception):
    """Holds the name of an argument whose change only the author can carry into a rule."""


def always_required(root: Schema) -> list[Any]:
    return [name for each in branches(root, Targets(root), _ALWAYS) for name in _list(each, "required")]


def make_optional(root: Schema, name: str) -> None:
    for schema in branches(root, None, _ALWAYS):
        _discard(_list(schema, "required"), name)
    if name in always_required(root):
        raise RuleInTheWay(name)


def remove(root: Schema, name: str) -> None:
    """Taking a name out of a condition or an alternative would change what it means for the others."""
    make_optional(root, name)
    for schema in branches(root, None, _ALWAYS):
        for mapping in _keyed_by_name(schema) + _samples(schema):
            mapping.pop(name, None)
        for names in _name_lists(schema):
            _discard(names, name)
    if _references_into(root, name) or name in _names(branches(root, Targets(root))):
        raise RuleInTheWay(name)


def rename(root: Schema, new_names: Mapping[str, str]) -> None:
    """All at once, so that two arguments can swap names."""
    own = branches(root)
    # A definition may also describe some other object.
    shared = _names(each for each in branches(root, Targets(root)) if not any(each is one for one in own))
    taken = (_names(own) | shared) - new_names.keys()
    for old, new in new_names.items():
        if old in shared or new in taken:
            raise RuleInTheWay(old if old in shared else new)
    references = [(*each, new) for old, new in new_names.items() for each in _references_into(root, old)]
    for schema, keyword, rest, new in references:
        schema[keyword] = quote(pointer(("properties", new)), safe="#/$") + rest
    for schema in own:
        for names in _name_lists(schema):
            names[:] = [new_names.get(each, each) if isinstance(each, str) else each for each in names]
        for mapping in _keyed_by_name(schema) + _samples(schema):
            renamed = {new_names.get(key, key): value for key, value in mapping.items()}
            mapping.clear()
            mapping.update(renamed)


def _references_into(root: Schema, name: str) -> list[tuple[Schema, str, str]]:
    """Each schema and keyword that points at the argument, with the rest of the pointer."""
    plain = pointer(("properties", name))
    return [
        (schema, keyword, schema[keyword].removeprefix(start))
        for _, schema in subschemas(root)
        for keyword in REFERENCES
        for start in {plain, quote(plain, safe="#/$")}
        if f"{schema.get(keyword)}/".startswith(f"{start}/")
    ]


def _names(schemas: Iterable[Schema]) -> set[str]:
    holders = (holder for each in schemas for holder in (*_keyed_by_name(each), *_name_lists(each)))
    return {name for holder in holders for name in holder if isinstance(name, str)}


def _keyed_by_name(schema: Schema) -> list[dict[str, Any]]:
    return [schema[key] for key in ("properties", *_DEPENDENCIES) if isinstance(schema.get(key), dict)]


def _name_lists(schema: Schema) -> list[list[Any]]:
    rules = [schema[key] for key in _DEPENDENCIES if isinstance(schema.get(key), dict)]
    return [_list(schema, "required"), *(_list(rule, name) for rule in rules for name in rule)]


def _samples(schema: Schema) -> list[dict[str, Any]]:
    return [each for each in (schema.get("default"), *_list(schema, "examples")) if isinstance(each, dict)]


def _list(mapping: dict[str, Any], key: str) -> list[Any]:
    return value if isinstance(value := mapping.get(key), list) else []


def _discard(names: list[Any], name: str) -> None:
    names[:] = [each for each in names if each != name]
