"""The `Problem` that every check of every format reports. Lines and columns count characters from 1."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from functions_app.json_types import JsonObject

Severity = Literal["error", "warning"]


@dataclass(frozen=True)
class Fix:
    """An edit that mends a problem: `text` replaces a range of its file, the range's end excluded."""

    label: str
    line: int
    column: int
    end_line: int
    end_column: int
    text: str


@dataclass(frozen=True)
class Problem:
    """An error or a warning, at a place in a file."""

    file: str
    line: int
    column: int
    severity: Severity
    code: str
    message: str
    fix: Fix | None = None
    # Where the underline stops on `line`; None means the line's end.
    end_column: int | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}: {self.severity} {self.code} {self.message}"

    def as_json(self) -> JsonObject:
        """Gives the fields that the API and the command line publish, which leaves out the editor's."""
        return {key: getattr(self, key) for key in ("file", "line", "column", "severity", "code", "message")}


def has_errors(problems: Iterable[Problem]) -> bool:
    return any(problem.severity == "error" for problem in problems)
