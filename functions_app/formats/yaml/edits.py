"""Changes one value in a YAML file that someone typed, and leaves the rest as it was typed."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import yaml

from functions_app.formats.lines import Lines
from functions_app.formats.yaml.entries import dump_yaml
from functions_app.formats.yaml.syntax import BadYaml, indentation_at, parse_yaml
from functions_app.formats.yaml.tree import Node, Tree
from functions_app.json_types import Json

# The keys and list positions that lead to a value.
KeyPath = tuple[str | int, ...]

# Such text may be a number or a switch, which quotes would turn into text.
_SAFE_WITHOUT_QUOTES = re.compile(r"(?:-?[\w.+~][\w.+-]*)?")


class Edit(NamedTuple):
    """Sets the value at a path. None removes it."""

    path: KeyPath
    value: Json


class NotEditable(Exception):
    """The file is laid out in a way that only its author can change safely."""


def edited(text: str, edit: Edit) -> str:
    """Gives the text with the edit made. Its aliases are written out if the edit would reach them too."""
    before = _File(text).value
    wanted = _changed(before, edit)
    if wanted == before:
        return text
    for start in _as_typed_then_without_aliases(text):
        with suppress(BadYaml):
            result = _File(start).with_edit(edit)
            if _File(result).value == wanted:
                return result
    raise NotEditable


def _as_typed_then_without_aliases(text: str) -> Iterator[str]:
    yield text
    yield _File(text).without_aliases()


def _changed(value: Json, edit: Edit) -> Json:
    """Gives a copy of a file's value as the edit should leave it."""
    step = edit.path[0]
    rest = edit.path[1:]
    copy = value.copy()
    if rest:
        copy[step] = _changed(value[step], Edit(rest, edit.value))
    elif edit.value is not None:
        copy[step] = _File(_inline(edit.value)).value
    elif isinstance(step, int) or step in copy:
        del copy[step]
    return copy


class _File:
    """A parsed file. Its methods give a changed text, and leave this one as it is."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._tree = Tree(text, Lines(text))
        self._events = parse_yaml(text)

    @property
    def value(self) -> Json:
        """The file as lists, mappings and text. An empty file is an empty list."""
        if self._tree.root is None:
            return []
        return self._tree.root.as_typed()

    def without_aliases(self) -> str:
        text = self._text
        for placed in reversed(self._events):
            if isinstance(placed.event, yaml.AliasEvent):
                target = self._tree.anchors[str(placed.event.anchor)]
                text = text[: placed.start] + _written_out(target) + text[placed.end :]
        return text

    def with_edit(self, edit: Edit) -> str:
        parent: Any = self._tree.root
        for step in edit.path[:-1]:
            parent = parent.value[step]
        last = edit.path[-1]
        if edit.value is None:
            return self._without(parent, edit.path)
        if last not in parent.keys:
            return self._with_field(parent, f"{last}: {_inline(edit.value)}")
        key_end = parent.keys[last].end
        value_end = self._end(parent.value[last])
        return self._spliced(key_end, value_end, f": {_inline(edit.value)}")

    def _with_field(self, mapping: Node, field: str) -> str:
        if not mapping.bare:
            at = mapping.end - len("}")
            before = self._text[:at].rstrip()
            if not before.endswith(("{", ",")):
                field = f", {field}"
            return self._spliced(len(before), len(before), field)
        first_key = next(
            placed.start
            for placed in self._events
            if placed.start >= mapping.start and isinstance(placed.event, yaml.ScalarEvent)
        )
        margin = indentation_at(self._text, first_key)
        at = self._line_end(self._end(mapping))
        return self._spliced(at, at, f"\n{margin}{field}")

    def _without(self, parent: Node, path: KeyPath) -> str:
        """Removes the item or field at the end of `path` from its parent."""
        spans = self._spans(parent)
        start, end = spans.pop(path[-1])
        if not spans and len(path) > 1:
            # With nothing after its key, an emptied list or mapping would read as text.
            emptied = type(parent.value)()
            return self.with_edit(Edit(path[:-1], emptied))
        if parent.bare and isinstance(parent.value, list):
            return self._without_lines(self._dash_before(start), end)
        starts_its_line = not self._text[self._line_start(start) : start].strip()
        if parent.bare and starts_its_line:
            return self._without_lines(start, end)
        # A comma, or the indentation after a dash, goes with it.
        later_starts = [other_start for other_start, _ in spans.values() if other_start > start]
        if later_starts:
            return self._spliced(start, min(later_starts), "")
        earlier_ends = [other_end for _, other_end in spans.values()]
        return self._spliced(max(earlier_ends, default=start), end, "")

    def _spans(self, parent: Node) -> dict[str | int, tuple[int, int]]:
        """Gives where each item of a list, or each field of a mapping, starts and ends."""
        if isinstance(parent.value, list):
            return {index: (item.start, self._end(item)) for index, item in enumerate(parent.value)}
        if isinstance(parent.value, dict):
            return {name: (key.start, self._end(parent.value[name])) for name, key in parent.keys.items()}
        return {}

    def _without_lines(self, start: int, end: int) -> str:
        """Removes whole lines, and the blank ones that would be left doubled or at an end of the file."""
        above = self._text[: self._line_start(start)]
        below = self._text[self._line_end(end) + 1 :]
        if not above.strip() and not below.strip():
            return ""
        if not below.strip():
            return above.rstrip() + "\n"
        if not above or above.endswith("\n\n"):
            return above + below.lstrip("\n")
        return above + below

    def _dash_before(self, item_start: int) -> int:
        dashes = re.finditer(r"^[ \t]*-\s", self._text[:item_start], re.MULTILINE)
        return max((dash.start() for dash in dashes), default=item_start)

    def _end(self, node: Node) -> int:
        """Finds where a node's own text ends. The parser counts the blank lines and comments below it in."""
        written = (placed for placed in self._events if placed.start < placed.end)
        ends_inside = (
            placed.end for placed in written if node.start <= placed.start and placed.end <= node.end
        )
        end = max(ends_inside, default=node.end)
        return len(self._text[:end].rstrip())

    def _line_start(self, offset: int) -> int:
        return self._text.rfind("\n", 0, offset) + 1

    def _line_end(self, offset: int) -> int:
        return (self._text + "\n").index("\n", offset)

    def _spliced(self, start: int, end: int, new: str) -> str:
        return self._text[:start] + new + self._text[end:]


def _written_out(node: Node) -> str:
    """Writes a node on one line, to stand in the place of an alias."""
    if isinstance(node.value, dict):
        fields = (f"{_inline(name)}: {_written_out(value)}" for name, value in node.value.items())
        return f"{{{', '.join(fields)}}}"
    if isinstance(node.value, list):
        return f"[{', '.join(map(_written_out, node.value))}]"
    if node.bare and _SAFE_WITHOUT_QUOTES.fullmatch(node.value):
        return node.value
    return _inline(node.value)


def _inline(value: Json) -> str:
    """Writes a value on one line, in a form that may also stand between brackets."""
    return dump_yaml([value], inline=True).strip()[1:-1]
