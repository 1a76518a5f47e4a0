"""Builds the tree of a YAML file: text as typed, with anchors and merges resolved within the limits."""

import re
from dataclasses import dataclass, field, replace

from functions_app.formats.lines import Lines
from functions_app.formats.schema.structure import shorten
from functions_app.formats.yaml.builder import Builder
from functions_app.formats.yaml.syntax import BadYaml, Mend, Placed, parse_yaml, quoted, too_deep
from functions_app.json_types import Json
from functions_app.limits import limits

_CURLY = re.compile("[\u201c\u201e]([^\u201c\u201d]*)[\u201c\u201d]|\u2018([^\u2018\u2019]*)\u2019")
_HARMLESS_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("str", "int", "bool", "seq", "map", "merge")}


@dataclass
class Node:
    """A text, list or mapping, with its range of characters in the file."""

    start: int
    end: int
    value: "str | list[Node] | dict[str, Node]"
    # Text without quotes, or a list or mapping without brackets.
    bare: bool = True
    # Where a mapping's keys stand.
    keys: dict[str, "Node"] = field(default_factory=dict)
    # Whether a flaw was found in it or below it.
    flawed: bool = False
    # The levels of lists and mappings in it, once aliases are expanded.
    height: int = 0

    @property
    def is_null(self) -> bool:
        return self.bare and self.value in ("", "~", "null", "Null", "NULL")

    def as_typed(self) -> Json:
        """Gives the value as plain lists, mappings and text. Numbers and switches are text too."""
        if isinstance(self.value, dict):
            return {name: value.as_typed() for name, value in self.value.items()}
        if isinstance(self.value, list):
            return [item.as_typed() for item in self.value]
        return self.value

    def hold(self, child: "Node") -> None:
        """Takes on the height and the flaws of a node inside it."""
        self.height = max(self.height, child.height + 1)
        self.flawed |= child.flawed


class Tree(Builder[Node]):
    """A file's one document as nodes. `root` is None if the file is empty.

    Raises BadYaml when there is no tree to be had; `flaws` are the errors that leave one.
    """

    def __init__(self, text: str, lines: Lines) -> None:
        super().__init__(parse_yaml(text), most_bytes=limits().file_bytes, advice="Repeat less.")
        self.flaws: list[BadYaml] = []
        self._text = text
        self._lines = lines
        self.root = self._only_document()

    def make_scalar(self, placed: Placed, *, is_key: bool, key: Node | None) -> Node:
        text = placed.event.value
        node = Node(placed.start, placed.end, text, bare=not placed.event.style)
        if "\0" in text:
            self._flaw(node, "bad_character", "This text holds \\0, which is no character. Remove it.")
        is_prose = key is not None and key.value == "description"
        if node.bare and not is_prose:
            self._check_curly_quotes(node, text)
        self._check_tag(node, placed)
        return node

    def make_list(self, opening: Placed, closing: Placed, items: list[Node]) -> Node:
        node = _collection(opening, closing, items)
        for item in items:
            node.hold(item)
        self._check_tag(node, opening)
        return node

    def make_mapping(self, opening: Placed, closing: Placed, pairs: list[tuple[Node, Node]]) -> Node:
        values: dict[str, Node] = {}
        node = _collection(opening, closing, values)
        for key, value in pairs:
            if not isinstance(key.value, str):
                raise self._braces(node)
            node.hold(key)
            node.hold(value)
            if key.value in node.keys:
                self._repeated(node, key, first=node.keys[key.value])
            else:
                node.keys[key.value] = key
                values[key.value] = value
        if "<<" in values and node.keys["<<"].bare:
            del node.keys["<<"]
            self._merge(node, values, values.pop("<<"))
        self._check_tag(node, opening)
        return node

    def make_alias(self, placed: Placed, target: Node) -> Node:
        if self.depth + target.height > limits().nesting:
            raise too_deep(placed.start)
        return replace(target, start=placed.start, end=placed.end)

    def _only_document(self) -> Node | None:
        documents = [node for _, node in self.documents() if not node.is_null]
        if not documents:
            return None
        if len(documents) > 1:
            message = "A line of --- above starts a second document here. Remove that line."
            raise BadYaml(documents[1].start, documents[1].end, "yaml_syntax", message)
        return documents[0]

    def _check_curly_quotes(self, node: Node, text: str) -> None:
        """Reports text in curly quotes, and gives the node what stands between them."""
        match = _CURLY.fullmatch(text)
        if match is None:
            return
        node.value = match[1] or match[2] or ""
        message = 'These are curly quotes, as a word processor makes. Use straight ones (").'
        self._flaw(node, "curly_quotes", message, Mend("Use straight quotes", quoted(node.value)))

    def _check_tag(self, node: Node, placed: Placed) -> None:
        tag = placed.event.tag
        if tag and tag not in _HARMLESS_TAGS:
            self._flaw(node, "yaml_quotes", "Tags are not supported. Put text that starts with ! in quotes.")

    def _braces(self, node: Node) -> BadYaml:
        """Describes a mapping with a key that is no text, which is nearly always a {{placeholder}}."""
        typed = self._text[node.start : node.end]
        mend = None
        if not node.bare and "\n" not in typed:
            mend = Mend("Put it in quotes", quoted(typed))
        message = "YAML reads these brackets as structure. Put text such as {{name}} in straight quotes."
        return BadYaml(node.start, node.end, "yaml_quotes", message, mend)

    def _repeated(self, mapping: Node, key: Node, first: Node) -> None:
        first_line = self._lines.number(first.start)
        line = self._lines.number(key.start)
        message = (
            f"{shorten(str(key.value), 40)} is given twice, on line {first_line} and on line {line}. "
            "Remove one, or add the dash if a new entry starts here."
        )
        self._flaw(key, "duplicate_key", message)
        mapping.flawed = True

    def _merge(self, node: Node, values: dict[str, Node], merged: Node) -> None:
        """Adds the fields that `<<` names. The mapping's own keys win, then the earlier of those merged."""
        others = [merged]
        if isinstance(merged.value, list):
            others = merged.value
        for other in others:
            if not isinstance(other.value, dict):
                self._flaw(other, "yaml_alias", "<< merges fields, so it needs an *alias of some fields.")
                node.flawed = True
                continue
            for name, value in other.value.items():
                values.setdefault(name, value)
                node.keys.setdefault(name, other.keys[name])

    def _flaw(self, node: Node, code: str, message: str, mend: Mend | None = None) -> None:
        node.flawed = True
        self.flaws.append(BadYaml(node.start, node.end, code, message, mend))


def _collection(opening: Placed, closing: Placed, value: list[Node] | dict[str, Node]) -> Node:
    return Node(opening.start, closing.end, value, bare=not opening.event.flow_style, height=1)
