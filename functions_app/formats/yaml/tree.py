"""Builds the tree of a YAML file: text as typed, with anchors and merges resolved within the limits."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import yaml

from functions_app.formats.schema.structure import shorten
from functions_app.formats.yaml.syntax import BadYaml, Placed, parse_yaml, quoted, too_deep
from functions_app.limits import limits, size_text

_CURLY = re.compile("[\u201c\u201e]([^\u201c\u201d]*)[\u201c\u201d]|\u2018([^\u2018\u2019]*)\u2019")
_HARMLESS_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("str", "int", "bool", "seq", "map", "merge")}


@dataclass
class Node:
    start: int
    end: int
    value: "str | list[Node] | dict[str, Node]"
    # Text without quotes, or a list or mapping without brackets.
    bare: bool = True
    # Where a mapping's keys stand.
    keys: dict[str, "Node"] = field(default_factory=dict)
    # Whether a flaw was found in it or below it.
    flawed: bool = False
    # Characters and levels, once aliases are expanded.
    size: int = 1
    height: int = 0

    @property
    def is_null(self) -> bool:
        return self.bare and self.value in ("", "~", "null", "Null", "NULL")

    def hold(self, child: "Node") -> None:
        self.size += child.size
        self.height = max(self.height, child.height + 1)
        self.flawed |= child.flawed


class Tree:
    """Raises BadYaml when there is no tree to be had; `flaws` are the errors that leave one."""

    def __init__(self, text: str, line_starts: list[int]) -> None:
        self.flaws: list[BadYaml] = []
        self._text = text
        self._line_starts = line_starts
        self._events = iter(parse_yaml(text))
        self.anchors: dict[str, Node] = {}
        self._size = 0
        documents = [node for node in self._documents() if not node.is_null]
        if len(documents) > 1:
            message = "A line of --- above starts a second document here. Remove that line."
            raise BadYaml(documents[1].start, documents[1].end, "yaml_syntax", message)
        self.root = documents[0] if documents else None

    def _documents(self) -> Iterator[Node]:
        for placed in self._events:
            if isinstance(placed.event, yaml.NodeEvent):
                yield self._node(placed, 0)

    def _node(self, placed: Placed, depth: int, *, prose: bool = False) -> Node:
        event = placed.event
        if isinstance(event, yaml.AliasEvent):
            return self._alias(placed, depth)
        if isinstance(event, yaml.ScalarEvent):
            node = self._scalar(placed, prose=prose)
        else:
            node = self._collection(placed, depth + 1)
        if event.tag and event.tag not in _HARMLESS_TAGS:
            self._flaw(node, "yaml_quotes", "Tags are not supported. Put text that starts with ! in quotes.")
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def _alias(self, placed: Placed, depth: int) -> Node:
        if (target := self.anchors.get(placed.event.anchor)) is None:
            message = "This * refers to no finished &anchor above it. If it is text, put it in quotes."
            raise BadYaml(placed.start, placed.end, "yaml_alias", message)
        self._size += target.size
        if self._size > limits().file_bytes:
            limit = size_text(limits().file_bytes)
            message = f"With its aliases written out, this file is larger than the limit of {limit}."
            raise BadYaml(placed.start, placed.end, "too_big", f"{message} Repeat less.")
        if depth + target.height > limits().nesting:
            raise too_deep(placed.start)
        return replace(target, start=placed.start, end=placed.end)

    def _scalar(self, placed: Placed, *, prose: bool) -> Node:
        text = placed.event.value
        node = Node(placed.start, placed.end, text, bare=not placed.event.style, size=len(text) + 1)
        self._size += node.size
        if "\0" in text:
            self._flaw(node, "bad_character", "This text holds \\0, which is no character. Remove it.")
        if node.bare and not prose and (match := _CURLY.fullmatch(text)):
            node.value = inner = match[1] or match[2] or ""
            message = 'These are curly quotes, as a word processor makes. Use straight ones (").'
            self._flaw(node, "curly_quotes", message, ("Use straight quotes", quoted(inner)))
        return node

    def _collection(self, opening: Placed, depth: int) -> Node:
        node = Node(opening.start, opening.end, [], bare=not opening.event.flow_style, height=1)
        is_mapping = isinstance(opening.event, yaml.MappingStartEvent)
        self._size += 1
        children: list[Node] = []
        while not isinstance((placed := next(self._events)).event, yaml.CollectionEndEvent):
            prose = is_mapping and len(children) % 2 == 1 and children[-1].value == "description"
            children.append(self._node(placed, depth, prose=prose))
            node.hold(children[-1])
        node.end = placed.end
        node.value = self._mapping(node, children) if is_mapping else children
        return node

    def _mapping(self, node: Node, children: list[Node]) -> dict[str, Node]:
        values: dict[str, Node] = {}
        for key, value in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key.value, str):
                raise self._braces(node)
            if first := node.keys.get(key.value):
                self._repeated(node, key, first)
            else:
                node.keys[key.value], values[key.value] = key, value
        if "<<" in values and node.keys["<<"].bare:
            del node.keys["<<"]
            self._merge(node, values, values.pop("<<"))
        return values

    def _braces(self, node: Node) -> BadYaml:
        """A key that is no text is nearly always a {{placeholder}}."""
        typed = self._text[node.start : node.end]
        mended = None if node.bare or "\n" in typed else ("Put it in quotes", quoted(typed))
        message = "YAML reads these brackets as structure. Put text such as {{name}} in straight quotes."
        return BadYaml(node.start, node.end, "yaml_quotes", message, mended)

    def _repeated(self, mapping: Node, key: Node, first: Node) -> None:
        lines = [bisect_right(self._line_starts, each.start) for each in (first, key)]
        message = (
            f"{shorten(str(key.value), 40)} is given twice, on line {lines[0]} and on line {lines[1]}. "
            "Remove one, or add the dash if a new entry starts here."
        )
        self._flaw(key, "duplicate_key", message)
        mapping.flawed = True

    def _merge(self, node: Node, values: dict[str, Node], merged: Node) -> None:
        """The mapping's own keys win, then the earlier of those merged."""
        for other in merged.value if isinstance(merged.value, list) else [merged]:
            if not isinstance(other.value, dict):
                self._flaw(other, "yaml_alias", "<< merges fields, so it needs an *alias of some fields.")
                node.flawed = True
                continue
            for name, value in other.value.items():
                values.setdefault(name, value)
                node.keys.setdefault(name, other.keys[name])

    def _flaw(self, node: Node, code: str, message: str, mended: tuple[str, str] | None = None) -> None:
        node.flawed = True
        self.flaws.append(BadYaml(node.start, node.end, code, message, mended))
