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


class Full(Exception):
    """More problems than anyone would read, so the check stops."""


class Report:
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
        if isinstance(at, tuple):
            return at
        if not hasattr(at, "lineno"):
            return next(
                (self.range(each) for each in ast.walk(at) if hasattr(each, "lineno")), ((1, 1), (1, 2))
            )
        return self._position(at.lineno, at.col_offset), self._position(at.end_lineno, at.end_col_offset)

    def attribute_name(self, node: ast.Attribute) -> Range:
        line, column = self.range(node)[1]
        return (line, max(1, column - len(node.attr))), (line, column)

    def source(self, node: ast.AST) -> str:
        (line, column), (end_line, end_column) = self.range(node)
        lines = self.lines[line - 1 : end_line]
        lines[-1] = lines[-1][: end_column - 1]
        return "\n".join(lines)[column - 1 :]

    def is_where_it_says(self, node: ast.AST) -> bool:
        """Before Python 3.12, positions inside an f-string of several lines cannot be trusted."""
        try:
            return ast.unparse(parse_expression(f"({self.source(node)})")) == ast.unparse(node)
        except SyntaxError:
            return False

    def replace(self, at: ast.AST | Range, text: str, label: str) -> Fix:
        start, end = self.range(at)
        return Fix(label, *start, *end, text)

    def _position(self, line: int, offset: int) -> Position:
        text = self.lines[min(line, len(self.lines)) - 1]
        return line, 1 + (offset if text.isascii() else len(text.encode()[:offset].decode(errors="ignore")))

    def _add(self, at: ast.AST | Range, severity: Severity, code: str, message: str, fix: Fix | None) -> None:
        (line, column), (end_line, end_column) = self.range(at)
        message = message.encode(errors="backslashreplace").decode()
        end = end_column if end_line == line else None
        self.problems.append(Problem(self.file, line, column, severity, code, message, fix, end))


def nearest(name: str, choices: Iterable[str]) -> str | None:
    return next(iter(get_close_matches(name[:100], list(choices)[:500], n=1, cutoff=0.7)), None)
