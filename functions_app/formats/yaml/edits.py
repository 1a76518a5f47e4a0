"""Changes one value in a YAML file that someone typed, and leaves the rest as it was typed."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import yaml

from functions_app.formats.yaml.entries import dump_yaml
from functions_app.formats.yaml.syntax import BadYaml, parse_yaml
from functions_app.formats.yaml.tree import Node, Tree

# The keys and list positions that lead to a value.
KeyPath = tuple[str | int, ...]

# Such text may be a number or a switch, which quotes would turn into text.
_SAFE_WITHOUT_QUOTES = re.compile(r"(?:-?[\w.+~][\w.+-]*)?")


class Edit(NamedTuple):
    """Sets the value at a path. None removes it."""

    path: KeyPath
    value: Any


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


def _changed(value: Any, edit: Edit) -> Any:
    """Gives a copy of a file's value as the edit should leave it."""
    step, rest = edit.path[0], edit.path[1:]
    copy = value.copy()
    if rest:
        copy[step] = _changed(value[step], Edit(rest, edit.value))
    elif edit.value is not None:
        copy[step] = _File(_inline(edit.value)).value
    elif isinstance(step, int) or step in copy:
        del copy[step]
    return copy


class _File:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tree = Tree(text, line_starts=[0])
        self._events = parse_yaml(text)

    @property
    def value(self) -> Any:
        """Lists, mappings and text. An empty file is an empty list."""
        return _plain(self._tree.root) if self._tree.root else []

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
        return self._spliced(parent.keys[last].end, self._end(parent.value[last]), f": {_inline(edit.value)}")

    def _with_field(self, mapping: Node, field: str) -> str:
        if not mapping.bare:
            at = mapping.end - len("}")
            before = self._text[:at].rstrip()
            comma = "" if before.endswith(("{", ",")) else ", "
            return self._spliced(len(before), len(before), comma + field)
        first_key = next(
            placed.start
            for placed in self._events
            if placed.start >= mapping.start and isinstance(placed.event, yaml.ScalarEvent)
        )
        margin = re.sub(r"[^\t]", " ", self._text[self._line_start(first_key) : first_key])
        at = self._line_end(self._end(mapping))
        return self._spliced(at, at, f"\n{margin}{field}")

    def _without(self, parent: Any, path: KeyPath) -> str:
        if isinstance(parent.value, list):
            spans = {index: (item.start, self._end(item)) for index, item in enumerate(parent.value)}
        else:
            spans = {name: (key.start, self._end(parent.value[name])) for name, key in parent.keys.items()}
        start, end = spans.pop(path[-1])  # type: ignore[arg-type]
        if not spans and len(path) > 1:
            return self.with_edit(Edit(path[:-1], type(parent.value)()))
        if parent.bare and isinstance(parent.value, list):
            return self._without_lines(self._dash_before(start), end)
        if parent.bare and not self._text[self._line_start(start) : start].strip():
            return self._without_lines(start, end)
        # A comma, or the indentation after a dash, goes with it.
        if later := [other for other, _ in spans.values() if other > start]:
            return self._spliced(start, min(later), "")
        return self._spliced(max((other for _, other in spans.values()), default=start), end, "")

    def _without_lines(self, start: int, end: int) -> str:
        above, below = self._text[: self._line_start(start)], self._text[self._line_end(end) + 1 :]
        if not below.strip():
            return above.rstrip() + "\n" if above.strip() else ""
        is_after_a_gap = not above or above.endswith("\n\n")
        return above + (below.lstrip("\n") if is_after_a_gap else below)

    def _dash_before(self, item_start: int) -> int:
        dashes = re.finditer(r"^[ \t]*-\s", self._text[:item_start], re.MULTILINE)
        return max((dash.start() for dash in dashes), default=item_start)

    def _end(self, node: Node) -> int:
        """Where a node's own text ends. The parser counts the blank lines and comments below it in."""
        inside = (each.end for each in self._events if node.start <= each.start < each.end <= node.end)
        return len(self._text[: max(inside, default=node.end)].rstrip())

    def _line_start(self, offset: int) -> int:
        return self._text.rfind("\n", 0, offset) + 1

    def _line_end(self, offset: int) -> int:
        return (self._text + "\n").index("\n", offset)

    def _spliced(self, start: int, end: int, new: str) -> str:
        return self._text[:start] + new + self._text[end:]


def _plain(node: Node) -> Any:
    if isinstance(node.value, dict):
        return {name: _plain(value) for name, value in node.value.items()}
    if isinstance(node.value, list):
        return [_plain(item) for item in node.value]
    return node.value


def _written_out(node: Node) -> str:
    if isinstance(node.value, dict):
        fields = (f"{_inline(name)}: {_written_out(value)}" for name, value in node.value.items())
        return f"{{{', '.join(fields)}}}"
    if isinstance(node.value, list):
        return f"[{', '.join(map(_written_out, node.value))}]"
    if node.bare and _SAFE_WITHOUT_QUOTES.fullmatch(node.value):
        return node.value
    return _inline(node.value)


def _inline(value: Any) -> str:
    """Writes a value on one line, in a form that may also stand between brackets."""
    return dump_yaml([value], inline=True).strip()[1:-1]
