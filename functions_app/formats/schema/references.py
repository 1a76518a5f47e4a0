"""Rewrites a schema's local `$ref`s into the forms that providers and clients understand."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from functions_app.formats.schema.structure import REFERENCES, Schema, Targets, children, subschemas

# Inlining can grow a schema exponentially. Past either bound, the references stay.
MOST_INLINED_CHARACTERS = 100_000
MOST_INLINED_DEPTH = 24

DEFINITIONS = ("$defs", "definitions")
_DROPPED = {*DEFINITIONS, *REFERENCES, "$anchor", "$dynamicAnchor"}
_ANNOTATIONS = {"title", "description", "default", "examples", "deprecated", "$comment"}
_PLAIN = re.compile(r"#(/(\$defs|definitions)/[\w.-]+)?", re.ASCII)


class _TooBig(Exception):
    pass


def map_children(schema: Schema, change: Callable[[Any], Any]) -> Schema:
    """A copy of `schema` with `change` applied to each schema directly inside it."""
    copy = {key: value.copy() if isinstance(value, dict | list) else value for key, value in schema.items()}
    for step, child in children(schema):
        holder = copy if len(step) == 1 else copy[str(step[0])]
        holder[step[-1]] = change(child)  # type: ignore[index]
    return copy


def with_plain_references(root: Schema) -> Schema:
    """Every reference is `#` or names a definition, so the rest of the schema can be rearranged."""
    is_plain = all(
        "$dynamicRef" not in schema and _PLAIN.fullmatch(schema.get("$ref", "#"))
        for _, schema in subschemas(root)
    )
    return root if is_plain else _Rewriter(root, inline=False).rewrite()


def with_inlined_references(root: Schema) -> Schema:
    try:
        return _Rewriter(root, inline=True).rewrite()
    except _TooBig:
        return with_plain_references(root)


def is_recursive(root: Schema) -> bool:
    targets = Targets(root)
    return any(_leads_to_itself(target, targets) for target in _referred(root, targets))


def _referred(schema: Any, targets: Targets) -> Iterator[Any]:
    for _, part in subschemas(schema):
        yield from (targets.find(part[keyword]) for keyword in REFERENCES if keyword in part)


def _leads_to_itself(start: Any, targets: Targets) -> bool:
    seen, waiting = set(), [start]
    while waiting:
        for target in _referred(waiting.pop(), targets):
            if target is start:
                return True
            if id(target) not in seen:
                seen.add(id(target))
                waiting.append(target)
    return False


class _Rewriter:
    def __init__(self, root: Schema, *, inline: bool) -> None:
        self.root, self.inline, self.targets = root, inline, Targets(root)
        self.characters_left = MOST_INLINED_CHARACTERS
        self.referred = {id(each) for each in _referred(root, self.targets) if isinstance(each, dict)}
        self.given_names = {
            id(schema): name for key in DEFINITIONS for name, schema in root.get(key, {}).items()
        }
        self.names: dict[int, str] = {}
        self.defined: list[Any] = []
        self.recursive: dict[int, bool] = {}

    def rewrite(self) -> Schema:
        root = self._copy(self.root, 0)
        # Copying one definition may add others to the list.
        definitions = {self.names[id(target)]: self._copy(target, 0) for target in self.defined}
        return {**root, "$defs": definitions} if definitions else dict(root)

    def _copy(self, schema: Any, depth: int) -> Any:
        if not isinstance(schema, dict):
            return schema
        if self.inline and depth > MOST_INLINED_DEPTH:
            raise _TooBig
        own = {key: value for key, value in schema.items() if key not in _DROPPED}
        copy = map_children(own, lambda child: self._child(child, depth + 1))
        for keyword in filter(schema.__contains__, REFERENCES):
            copy = _both(copy, self._follow(self.targets.find(schema[keyword]), depth + 1))
        return copy

    def _child(self, schema: Any, depth: int) -> Any:
        return self._follow(schema, depth) if id(schema) in self.referred else self._copy(schema, depth)

    def _follow(self, target: Any, depth: int) -> Any:
        if not isinstance(target, dict):
            return {} if target else {"not": {}}
        if not self.inline or self._recurses(target):
            return {"$ref": "#" if target is self.root else f"#/$defs/{self._define(target)}"}
        self.characters_left -= len(json.dumps(target))
        if self.characters_left < 0:
            raise _TooBig
        return self._copy(target, depth)

    def _recurses(self, target: Schema) -> bool:
        if id(target) not in self.recursive:
            self.recursive[id(target)] = _leads_to_itself(target, self.targets)
        return self.recursive[id(target)]

    def _define(self, target: Schema) -> str:
        if id(target) not in self.names:
            name = re.sub(r"[^A-Za-z0-9_]", "_", self.given_names.get(id(target)) or "part")
            while name in self.names.values():
                name += f"_{len(self.names)}"
            self.names[id(target)] = name
            self.defined.append(target)
        return self.names[id(target)]


def _both(own: Schema, target: Schema) -> Schema:
    """Keywords affect their neighbours, so only annotations are merged into a reference's target."""
    if own.keys() <= _ANNOTATIONS or (target.keys() == {"$ref"} and "$ref" not in own):
        return {**target, **own}
    return {**own, "allOf": [*own.get("allOf", ()), target]}
