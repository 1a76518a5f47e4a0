"""Rewrites a schema to have one `type`, for platforms that know no unions."""

from functions_app.formats.schema.structure import (
    Schema,
    Targets,
    as_object,
    property_forms,
    type_name,
    types_of,
    without,
)
from functions_app.json_types import Json

_UNIONS = ("anyOf", "oneOf")
# Of several types, the one that can express the most comes first.
_PREFERRED = ("string", "number", "integer", "array", "object", "boolean")
# What a schema without a `type` is taken for, if it has the keyword.
_IMPLIED = {"properties": "object", "items": "array", "minimum": "number", "maximum": "number"}


def as_single_type(schema: Schema, targets: Targets) -> tuple[Schema, bool]:
    """Gives a schema whose `type` is one name other than null, and whether null was allowed as well.

    Only the top is rewritten. A rule that cannot be merged into it stays there as it was.
    """
    merged, may_be_null = _merged(schema, targets)
    may_be_null = may_be_null or "null" in _possible_types(merged, targets)
    return _with_one_type(merged, targets), may_be_null


def _with_one_type(schema: Schema, targets: Targets) -> Schema:
    types = _possible_types(schema, targets)
    chosen = next((name for name in _PREFERRED if name in types), "string")
    single = {**without(schema, "const"), "type": chosen}
    if _choices(schema):
        single["enum"] = [value for value in _choices(schema) if value is not None]
    return single


def _choices(schema: Schema) -> list[Json]:
    if "const" in schema:
        return [schema["const"]]
    return list(schema.get("enum", ()))


def _possible_types(schema: Schema, targets: Targets) -> list[str]:
    if _choices(schema):
        return [type_name(value) for value in _choices(schema)]
    if "type" in schema:
        return types_of(schema)
    if "$ref" in schema:
        return types_of(as_object(targets.find(schema["$ref"]) or {})) or ["object"]
    return [name for keyword, name in _IMPLIED.items() if keyword in schema]


def _merged(schema: Schema, targets: Targets) -> tuple[Schema, bool]:
    """Draws the branches of `allOf` and of a union into the schema. Also says if a branch allowed null."""
    merged = without(schema, "allOf", *_UNIONS)
    may_be_null = False
    for branch in schema.get("allOf", ()):
        inner, inner_may_be_null = _merged(as_object(branch), targets)
        may_be_null = may_be_null or inner_may_be_null
        merged = _both(merged, inner)
    for keyword in _UNIONS:
        branches = [as_object(branch) for branch in schema.get(keyword, ())]
        others = [branch for branch in branches if not _is_null(branch)]
        may_be_null = may_be_null or len(others) < len(branches)
        if len(others) == 1:
            inner, inner_may_be_null = _merged(others[0], targets)
            may_be_null = may_be_null or inner_may_be_null
            merged = _both(merged, inner)
        elif others:
            merged = _both(merged, _either(keyword, others, targets))
    return merged, may_be_null


def _is_null(schema: Schema) -> bool:
    return types_of(schema) == ["null"] or _choices(schema) == [None]


def _both(own: Schema, branch: Schema) -> Schema:
    both = {**branch, **own}
    if "properties" in both:
        both["properties"] = {**branch.get("properties", {}), **own.get("properties", {})}
    if "required" in both:
        both["required"] = list(dict.fromkeys([*own.get("required", ()), *branch.get("required", ())]))
    return both


def _either(keyword: str, branches: list[Schema], targets: Targets) -> Schema:
    """Gives one schema for the branches that have the preferred type, with the union itself beside it."""
    union: Schema = {keyword: branches}
    merged = [_merged(branch, targets)[0] for branch in branches]
    # Branches such as {"required": ["email"]} leave the type to the schema around them.
    if not any(_possible_types(branch, targets) for branch in merged):
        return union
    singles = [_with_one_type(branch, targets) for branch in merged]
    chosen = min((single["type"] for single in singles), key=_PREFERRED.index)
    alike = [single for single in singles if single["type"] == chosen]
    outline: Schema = {"type": chosen}
    if all("enum" in single for single in alike):
        outline["enum"] = [value for single in alike for value in single["enum"]]
    elif chosen == "array":
        outline["items"] = alike[0].get("items", {})
    elif chosen == "object":
        outline["properties"] = {name: {"anyOf": forms} for name, forms in property_forms(alike).items()}
    if all(branch.keys() <= {"type", "enum", "const"} for branch in branches) and "enum" in outline:
        return outline
    return outline | union
