"""Rewrites a schema's local `$ref`s into the forms that providers and clients understand."""

import json
import re
from collections.abc import Callable, Iterator

from functions_app.formats.schema.json_source import JsonPath
from functions_app.formats.schema.structure import (
    REFERENCES,
    Schema,
    Targets,
    as_object,
    children,
    reference_keywords,
    subschemas,
)
from functions_app.json_types import Json

# Inlining can grow a schema exponentially. Past either bound, the references stay.
MOST_INLINED_CHARACTERS = 100_000
MOST_INLINED_DEPTH = 24

DEFINITIONS = ("$defs", "definitions")
_DROPPED = {*DEFINITIONS, *REFERENCES, "$anchor", "$dynamicAnchor"}
_ANNOTATIONS = {"title", "description", "default", "examples", "deprecated", "$comment"}
_PLAIN_REFERENCE = re.compile(r"#(/(\$defs|definitions)/[\w.-]+)?", re.ASCII)


class _TooBig(Exception):
    """Inlining has passed one of its bounds."""


def map_children(schema: Schema, change: Callable[[Json], Json]) -> Schema:
    """Copies `schema`, with `change` applied to each schema directly inside it."""
    copy = with_own_containers(schema)
    for step, child in children(schema):
        set_child(copy, step, change(child))
    return copy


def with_own_containers(schema: Schema) -> Schema:
    """Copies `schema` and the lists and objects directly in it, so that `set_child` spares the original."""
    copy = dict(schema)
    for keyword, value in schema.items():
        if isinstance(value, dict | list):
            copy[keyword] = value.copy()
    return copy


def set_child(schema: Schema, step: JsonPath, child: Json) -> None:
    """Puts `child` at a place that `children` has named."""
    holder: Json = schema
    if len(step) > 1:
        holder = holder[step[0]]
    holder[step[-1]] = child


def with_plain_references(root: Schema) -> Schema:
    """Makes every reference `#` or the name of a definition, so that the rest can be rearranged."""
    if all(_is_plain(schema) for _, schema in subschemas(root)):
        return root
    return _Rewriter(root, inline=False).rewrite()


def _is_plain(schema: Schema) -> bool:
    if "$dynamicRef" in schema:
        return False
    return "$ref" not in schema or _PLAIN_REFERENCE.fullmatch(schema["$ref"]) is not None


def with_inlined_references(root: Schema) -> Schema:
    """Replaces each reference by its target, unless that recurses or the result would be too big."""
    try:
        return _Rewriter(root, inline=True).rewrite()
    except _TooBig:
        return with_plain_references(root)


def is_recursive(root: Schema) -> bool:
    targets = Targets(root)
    return any(_leads_to_itself(target, targets) for target in _referred(root, targets))


def _referred(schema: Json, targets: Targets) -> Iterator[Json]:
    """Yields the target of every reference in `schema`."""
    for _, part in subschemas(schema):
        for keyword in reference_keywords(part):
            yield targets.find(part[keyword])


def _leads_to_itself(start: Json, targets: Targets) -> bool:
    seen = set()
    waiting = [start]
    while waiting:
        for target in _referred(waiting.pop(), targets):
            if target is start:
                return True
            if id(target) not in seen:
                seen.add(id(target))
                waiting.append(target)
    return False


class _Rewriter:
    """Copies a schema, and either inlines each reference's target or moves it into a new `$defs`.

    Schemas are told apart by `id`, since two equal ones may stand in different places.
    """

    def __init__(self, root: Schema, *, inline: bool) -> None:
        self.root = root
        self.inline = inline
        self.targets = Targets(root)
        self.characters_left = MOST_INLINED_CHARACTERS
        self.target_ids = {id(target) for target in _referred(root, self.targets) if isinstance(target, dict)}
        self.old_names: dict[int, str] = {}
        for keyword in DEFINITIONS:
            for name, schema in root.get(keyword, {}).items():
                self.old_names[id(schema)] = name
        self.new_names: dict[int, str] = {}
        self.defined: list[Schema] = []
        self.recursive: dict[int, bool] = {}

    def rewrite(self) -> Schema:
        root: Schema = self._copy(self.root, 0)
        # Copying one definition may add others to the list.
        definitions = {self.new_names[id(target)]: self._copy(target, 0) for target in self.defined}
        if definitions:
            return {**root, "$defs": definitions}
        return root

    def _copy(self, schema: Json, depth: int) -> Json:
        if not isinstance(schema, dict):
            return schema
        if self.inline and depth > MOST_INLINED_DEPTH:
            raise _TooBig
        own = {key: value for key, value in schema.items() if key not in _DROPPED}
        copy = map_children(own, lambda child: self._child(child, depth + 1))
        for keyword in reference_keywords(schema):
            target = self.targets.find(schema[keyword])
            copy = _both(copy, self._follow(target, depth + 1))
        return copy

    def _child(self, schema: Json, depth: int) -> Json:
        if id(schema) in self.target_ids:
            return self._follow(schema, depth)
        return self._copy(schema, depth)

    def _follow(self, target: Schema | bool | None, depth: int) -> Json:
        """Gives what stands for `target` in the result: a plain reference to it, or a copy of it."""
        if not isinstance(target, dict):
            return as_object(bool(target))
        if not self.inline or self._recurses(target):
            return {"$ref": self._reference_to(target)}
        self.characters_left -= len(json.dumps(target))
        if self.characters_left < 0:
            raise _TooBig
        return self._copy(target, depth)

    def _recurses(self, target: Schema) -> bool:
        if id(target) not in self.recursive:
            self.recursive[id(target)] = _leads_to_itself(target, self.targets)
        return self.recursive[id(target)]

    def _reference_to(self, target: Schema) -> str:
        if target is self.root:
            return "#"
        if id(target) not in self.new_names:
            self._define(target)
        return f"#/$defs/{self.new_names[id(target)]}"

    def _define(self, target: Schema) -> None:
        name = re.sub(r"[^A-Za-z0-9_]", "_", self.old_names.get(id(target)) or "part")
        while name in self.new_names.values():
            name += f"_{len(self.new_names)}"
        self.new_names[id(target)] = name
        self.defined.append(target)


def _both(own: Schema, target: Schema) -> Schema:
    """Joins a reference's neighbours and its target into one schema that asks for both.

    Keywords affect their neighbours, so only annotations are merged into the target.
    """
    has_only_annotations = own.keys() <= _ANNOTATIONS
    stays_a_reference = target.keys() == {"$ref"} and "$ref" not in own
    if has_only_annotations or stays_a_reference:
        return {**target, **own}
    return {**own, "allOf": [*own.get("allOf", ()), target]}
