"""Follows an OpenAPI document's `$ref`s within the document. Nothing is ever fetched."""

from urllib.parse import unquote

from functions_app.formats.convert.drafts import Unconvertible, as_dict, as_list
from functions_app.formats.schema.references import map_children
from functions_app.formats.schema.structure import IN_PLACE, Schema, branches, children, shorten, without
from functions_app.formats.yaml.source import shown
from functions_app.json_types import Json, JsonObject

# A large API's schemas reach nearly all the others. Deeper levels are given up until the rest is this small.
_MOST_PARTS = 400
_DEPTHS = (12, 6, 4, 3, 2)
_MOST_PARTS_ON_LAST_TRY = 5 * _MOST_PARTS
_FOR_DOCUMENTATION = {"xml", "externalDocs", "discriminator", "writeOnly", "$defs", "definitions"}
_FOR_DOCUMENTATION |= {"$id", "$schema", "$anchor"}


class _TooBig(Exception):
    """The schema has too many parts at the depth that was tried."""


def resolve(document: JsonObject, value: Json) -> JsonObject:
    """Gives the object that `value` is or refers to. A reference's own keys go on top of its target's."""
    found = as_dict(value)
    seen = set()
    while isinstance(found.get("$ref"), str):
        reference = found["$ref"]
        if reference in seen:
            raise Unconvertible(f"{shown(reference)} leads back to itself.")
        seen.add(reference)
        target = as_dict(_find(document, reference))
        found = target | without(found, "$ref")
    return found


def resolve_or_empty(document: JsonObject, value: Json) -> JsonObject:
    """Does `resolve` for a part that a request can do without."""
    try:
        return resolve(document, value)
    except Unconvertible:
        return {}


def _find(document: JsonObject, reference: str) -> Json:
    if not reference.startswith("#/"):
        raise Unconvertible(f"{shown(reference)} is outside this file, and is never fetched. Bundle it in.")
    found: Json = document
    for step in unquote(reference).split("/")[1:]:
        if isinstance(found, list):
            found = {str(index): item for index, item in enumerate(found)}
        key = step.replace("~1", "/").replace("~0", "~")
        found = as_dict(found).get(key)
        if found is None:
            raise Unconvertible(f"{shown(reference)} names nothing in this file.")
    return found


def request_schema(document: JsonObject, schema: Json, notes: list[str]) -> Schema:
    """Gives `schema` with its references inlined, and without what only a response holds."""
    for depth in _DEPTHS:
        most_parts = _MOST_PARTS
        if depth == _DEPTHS[-1]:
            most_parts = _MOST_PARTS_ON_LAST_TRY
        inliner = _Inliner(document, depth, most_parts)
        try:
            inlined: Schema = inliner.inline(as_dict(schema), 0, ())
        except _TooBig:
            continue
        notes += inliner.notes
        _drop_read_only(inlined, set(), notes)
        return inlined
    raise Unconvertible("Its schema has too many parts.")


class _Inliner:
    """One attempt to inline a schema down to a given depth. Its notes count only if it succeeds."""

    def __init__(self, document: JsonObject, deepest: int, most_parts: int) -> None:
        self.document = document
        self.deepest = deepest
        self.parts_left = most_parts
        self.notes: list[str] = []

    def inline(self, given: Json, depth: int, followed: tuple[Json, ...]) -> Json:
        """Copies a schema with its references inlined. `followed` holds the references that led to it."""
        if not isinstance(given, dict):
            return given
        self.parts_left -= 1
        if self.parts_left < 0:
            raise _TooBig
        schema = self._resolved(given)
        if "$ref" in given:
            if given["$ref"] in followed:
                self.notes.append(f"{shown(str(given['$ref']))} holds itself. The inner one is left open.")
                return _outline(schema)
            followed = (*followed, given["$ref"])
        if depth >= self.deepest and schema.keys() & {"properties", "items", "allOf", "anyOf", "oneOf"}:
            self.notes.append(f"The schema is large, so what lies {depth} levels deep is left open.")
            return _outline(schema)
        own = map_children(_trimmed(schema), lambda child: self.inline(child, depth + 1, followed))
        inherited = [as_dict(self.inline(part, depth, followed)) for part in as_list(schema.get("allOf"))]
        return _loosened(_merged([*inherited, own]), self.notes)

    def _resolved(self, given: Schema) -> Schema:
        try:
            return resolve(self.document, given)
        except Unconvertible as reason:
            self.notes.append(f"Allowed any value where a schema is missing: {reason}")
            return without(given, "$ref")


def _outline(schema: Schema) -> Schema:
    """Keeps what a schema says about the value as a whole, and leaves its parts open."""
    return {key: schema[key] for key in ("type", "nullable", "description", "readOnly") if key in schema}


def _trimmed(schema: Schema) -> Schema:
    """Drops what is of no use to a model, and `allOf`, which the caller merges."""
    extensions = [key for key in schema if key.startswith("x-")]
    trimmed = without(schema, *_FOR_DOCUMENTATION, *extensions, "allOf", "example")
    example = schema.get("example")
    is_short_example = isinstance(example, str | int | float) and len(str(example)) < 200
    if is_short_example and "enum" not in schema:
        trimmed["examples"] = [example]
    return trimmed


def _merged(parts: list[Schema]) -> Schema:
    """Reads `allOf` as APIs use it, for inheritance: makes one schema with the properties of all."""
    if len(parts) == 1:
        return parts[0]
    merged: Schema = {}
    for part in parts:
        for key, value in part.items():
            if key == "properties":
                merged[key] = _merged_properties(as_dict(merged.get(key)), as_dict(value))
            elif key == "required" and isinstance(value, list):
                names = as_list(merged.get(key)) + value
                merged[key] = list(dict.fromkeys(map(str, names)))
            elif key in ("anyOf", "oneOf", "allOf") and key in merged:
                merged["allOf"] = [*as_list(merged.get("allOf")), {key: value}]
            else:
                merged[key] = value
    return merged


def _merged_properties(earlier: JsonObject, later: JsonObject) -> JsonObject:
    properties = earlier | later
    for name in later:
        if name in earlier:
            properties[name] = _merged([as_dict(earlier[name]), as_dict(later[name])])
    return properties


def _drop_read_only(schema: Schema, inherited: set[str], notes: list[str]) -> None:
    """Removes the properties marked `readOnly`. `inherited` names those that are marked further out.

    This comes after merging, since one part may require what another marks.
    """
    unsent = set(inherited)
    for branch in branches(schema):
        unsent.update(_read_only(branch))
    if isinstance(schema.get("required"), list):
        schema["required"] = [name for name in schema["required"] if str(name) not in unsent]
    own = _read_only(schema)
    if own:
        notes.append(f"Left out what is read-only: {shorten(', '.join(own), 300)}.")
    marked = inherited.union(own)
    if isinstance(schema.get("properties"), dict):
        schema["properties"] = without(schema["properties"], *marked)
    for step, child in children(schema):
        # In a condition, a missing name would change what is asked.
        if not isinstance(child, dict) or step[0] in ("not", "if"):
            continue
        if step[0] in IN_PLACE:
            _drop_read_only(child, marked, notes)
        else:
            _drop_read_only(child, set(), notes)


def _read_only(schema: Schema) -> list[str]:
    properties = as_dict(schema.get("properties"))
    return [name for name, field in properties.items() if as_dict(field).get("readOnly") is True]


def _loosened(schema: Schema, notes: list[str]) -> Schema:
    if "oneOf" in schema and "anyOf" not in schema:
        # Forms that only a discriminator told apart, or that were left open, may now overlap.
        schema["anyOf"] = schema.pop("oneOf")
        notes.append('Loosened "oneOf" to "anyOf".')
    return schema
