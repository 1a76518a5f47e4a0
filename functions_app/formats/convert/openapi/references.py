"""Follows an OpenAPI document's `$ref`s within the document. Nothing is ever fetched."""

from typing import Any
from urllib.parse import unquote

from functions_app.formats.convert.drafts import Unconvertible, as_dict, as_list
from functions_app.formats.schema.references import map_children
from functions_app.formats.schema.structure import IN_PLACE, Schema, branches, children, shorten, without
from functions_app.formats.yaml.source import shown

# A large API's schemas reach nearly all the others. Deeper levels are given up until the rest is this small.
_MOST_PARTS = 400
_DEPTHS = (12, 6, 4, 3, 2)
_FOR_DOCUMENTATION = {"xml", "externalDocs", "discriminator", "writeOnly", "$defs", "definitions"}
_FOR_DOCUMENTATION |= {"$id", "$schema", "$anchor"}


class _TooBig(Exception):
    pass


def resolve(document: dict[str, Any], value: Any) -> dict[str, Any]:
    """What a reference leads to, with the reference's own keys on top."""
    seen, found = set(), as_dict(value)
    while isinstance(reference := found.get("$ref"), str):
        if reference in seen:
            raise Unconvertible(f"{shown(reference)} leads back to itself.")
        seen.add(reference)
        own = {key: each for key, each in found.items() if key != "$ref"}
        found = {**as_dict(_find(document, reference)), **own}
    return found


def _find(document: dict[str, Any], reference: str) -> Any:
    if not reference.startswith("#/"):
        raise Unconvertible(f"{shown(reference)} is outside this file, and is never fetched. Bundle it in.")
    found: Any = document
    for step in unquote(reference).split("/")[1:]:
        inside = (
            {str(at): each for at, each in enumerate(found)} if isinstance(found, list) else as_dict(found)
        )
        if (found := inside.get(step.replace("~1", "/").replace("~0", "~"))) is None:
            raise Unconvertible(f"{shown(reference)} names nothing in this file.")
    return found


def request_schema(document: dict[str, Any], schema: Any, notes: list[str]) -> Schema:
    """`schema` standing alone, without what only a response holds."""
    for depth in _DEPTHS:
        inliner = _Inliner(document, depth, _MOST_PARTS if depth > _DEPTHS[-1] else 5 * _MOST_PARTS)
        try:
            inlined = inliner.inline(as_dict(schema), 0, ())
        except _TooBig:
            continue
        notes += inliner.notes
        _drop_read_only(inlined := as_dict(inlined), set(), notes)
        return inlined
    raise Unconvertible("Its schema has too many parts.")


class _Inliner:
    def __init__(self, document: dict[str, Any], deepest: int, most_parts: int) -> None:
        self.document, self.deepest, self.parts_left = document, deepest, most_parts
        self.notes: list[str] = []

    def inline(self, given: Any, depth: int, around: tuple[Any, ...]) -> Any:
        if not isinstance(given, dict):
            return given
        self.parts_left -= 1
        if self.parts_left < 0:
            raise _TooBig
        try:
            schema = resolve(self.document, given)
        except Unconvertible as reason:
            self.notes.append(f"Allowed any value where a schema is missing: {reason}")
            schema = {key: each for key, each in given.items() if key != "$ref"}
        if "$ref" in given and given["$ref"] in around:
            self.notes.append(f"{shown(str(given['$ref']))} holds itself. The inner one is left open.")
            return _outline(schema)
        if depth >= self.deepest and schema.keys() & {"properties", "items", "allOf", "anyOf", "oneOf"}:
            self.notes.append(f"The schema is large, so what lies {depth} levels deep is left open.")
            return _outline(schema)
        around = (*around, given["$ref"]) if "$ref" in given else around
        parts = as_list(schema.get("allOf"))
        own = map_children(_trimmed(schema), lambda child: self.inline(child, depth + 1, around))
        merged = _merged([*(as_dict(self.inline(part, depth, around)) for part in parts), own])
        return _loosened(merged, self.notes)


def _outline(schema: Schema) -> Schema:
    return {key: schema[key] for key in ("type", "nullable", "description", "readOnly") if key in schema}


def _trimmed(schema: Schema) -> Schema:
    dropped = {*_FOR_DOCUMENTATION, "allOf", "example"}
    kept = {key: each for key, each in schema.items() if key not in dropped and not key.startswith("x-")}
    has_short_example = (
        isinstance(schema.get("example"), str | int | float) and len(str(schema["example"])) < 200
    )
    return {**kept, "examples": [schema["example"]]} if has_short_example and "enum" not in kept else kept


def _merged(parts: list[Schema]) -> Schema:
    """`allOf` as APIs use it, for inheritance: one schema with the properties of all."""
    if len(parts) == 1:
        return parts[0]
    merged: Schema = {}
    for part in parts:
        for key, value in part.items():
            if key == "properties":
                earlier = as_dict(merged.get(key))
                merged[key] = earlier | {
                    name: _merged([as_dict(earlier[name]), as_dict(each)]) if name in earlier else each
                    for name, each in as_dict(value).items()
                }
            elif key == "required" and isinstance(value, list):
                merged[key] = list(dict.fromkeys(map(str, as_list(merged.get(key)) + value)))
            elif key in ("anyOf", "oneOf", "allOf") and key in merged:
                merged["allOf"] = [*as_list(merged.get("allOf")), {key: value}]
            else:
                merged[key] = value
    return merged


def _drop_read_only(schema: Schema, inherited: set[str], notes: list[str]) -> None:
    """After merging, as one part may require what another marks. `inherited` is marked further out."""
    unsent = inherited.union(*map(_read_only, branches(schema)))
    if isinstance(schema.get("required"), list):
        schema["required"] = [name for name in schema["required"] if str(name) not in unsent]
    if own := _read_only(schema):
        notes.append(f"Left out what is read-only: {shorten(', '.join(own), 300)}.")
    if isinstance(schema.get("properties"), dict):
        schema["properties"] = without(schema["properties"], *own, *inherited)
    for step, child in children(schema):
        # In a condition, a missing name would change what is asked.
        if isinstance(child, dict) and step[0] not in ("not", "if"):
            _drop_read_only(child, inherited.union(own) if step[0] in IN_PLACE else set(), notes)


def _read_only(schema: Schema) -> list[str]:
    properties = as_dict(schema.get("properties"))
    return [name for name, each in properties.items() if as_dict(each).get("readOnly") is True]


def _loosened(schema: Schema, notes: list[str]) -> Schema:
    if "oneOf" in schema and "anyOf" not in schema:
        # Forms that only a discriminator told apart, or that were left open, may now overlap.
        schema["anyOf"] = schema.pop("oneOf")
        notes.append('Loosened "oneOf" to "anyOf".')
    return schema
