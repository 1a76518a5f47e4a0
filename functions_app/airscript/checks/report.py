"""Collects problems, turning the syntax tree's byte offsets into columns of characters."""

import ast
import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from functions_app.airscript.trees import parse_expression
from functions_app.problems import Fix, Problem, Severity

Position = tuple[int, int]
Range = tuple[Position, Position]
MOST_PROBLEMS = 200
_FIRST_CHARACTER = ((1, 1), (1, 2))


class Full(Exception):
    """Stops the check, which has found more errors than anyone would read."""


class Report:
    """The problems found so far in one file, and the means to place them and to build their fixes."""

    def __init__(self, code: str, file: str) -> None:
        self.file = file
        self.lines = re.split(r"\r\n?|\n", code)
        self.problems: list[Problem] = []
        self._warnings = 0

    def error(self, at: ast.AST | Range, code: str, message: str, fix: Fix | None = None) -> None:
        self._add(at, "error", code, message, fix)
        if len(self.problems) - self._warnings >= MOST_PROBLEMS:
            raise Full

    def warning(self, at: ast.AST | Range, code: str, message: str, fix: Fix | None = None) -> None:
        if self._warnings < MOST_PROBLEMS:
            self._warnings += 1
            self._add(at, "warning", code, message, fix)

    def range(self, at: Any) -> Range:
        """Gives the start and end of a node. A range is given back as it is."""
        if isinstance(at, tuple):
            return at
        if hasattr(at, "lineno"):
            return self._position(at.lineno, at.col_offset), self._position(at.end_lineno, at.end_col_offset)
        # Some nodes, such as a comprehension's `for`, have no place of their own.
        for part in ast.walk(at):
            if hasattr(part, "lineno"):
                return self.range(part)
        return _FIRST_CHARACTER

    def attribute_name(self, node: ast.Attribute) -> Range:
        """Gives the range of the name after the dot."""
        line, column = self.range(node)[1]
        return (line, max(1, column - len(node.attr))), (line, column)

    def source(self, node: ast.AST) -> str:
        """Gives the node's text as the author wrote it."""
        (line, column), (end_line, end_column) = self.range(node)
        lines = self.lines[line - 1 : end_line]
        lines[-1] = lines[-1][: end_column - 1]
        return "\n".join(lines)[column - 1 :]

    def is_where_it_says(self, node: ast.AST) -> bool:
        """Says whether the text at the node's position is really the node.

        Before Python 3.12, positions inside an f-string of several lines cannot be trusted.
        """
        try:
            return ast.unparse(parse_expression(f"({self.source(node)})")) == ast.unparse(node)
        except SyntaxError:
            return False

    def replace(self, at: ast.AST | Range, text: str, label: str) -> Fix:
        """Builds the fix that puts `text` in the place of a node or a range."""
        start, end = self.range(at)
        return Fix(label, *start, *end, text)

    def _position(self, line: int, byte_offset: int) -> Position:
        text = self.lines[min(line, len(self.lines)) - 1]
        if text.isascii():
            return line, byte_offset + 1
        before = text.encode()[:byte_offset].decode(errors="ignore")
        return line, len(before) + 1

    def _add(self, at: ast.AST | Range, severity: Severity, code: str, message: str, fix: Fix | None) -> None:
        (line, column), (end_line, end_column) = self.range(at)
        # A name quoted from the code may hold half a surrogate pair.
        message = message.encode(errors="backslashreplace").decode()
        # An underline that would pass the line's end stops there.
        end = end_column if end_line == line else None
        self.problems.append(Problem(self.file, line, column, severity, code, message, fix, end))


def nearest(name: str, choices: Iterable[str]) -> str | None:
    """Gives the choice that `name` is most likely a misspelling of, if any is close."""
    close = get_close_matches(name[:100], list(choices)[:500], n=1, cutoff=0.7)
    return close[0] if close else None
