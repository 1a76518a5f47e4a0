"""Turns offsets in a text into the lines and columns of problems and their fixes."""

import re
from bisect import bisect_right

from functions_app.problems import Fix


class Lines:
    """Where each line of one text starts."""

    def __init__(self, text: str) -> None:
        self._starts = [0, *(match.end() for match in re.finditer("\n", text))]

    def number(self, offset: int) -> int:
        """Gives an offset's line."""
        return bisect_right(self._starts, offset)

    def start(self, offset: int) -> int:
        """Gives the offset at which an offset's line starts."""
        return self._starts[self.number(offset) - 1]

    def position(self, offset: int) -> tuple[int, int]:
        """Gives an offset's line and column."""
        return self.number(offset), offset - self.start(offset) + 1

    def fix(self, label: str, start: int, end: int, text: str) -> Fix:
        """Makes the fix that puts `text` between two offsets."""
        return Fix(label, *self.position(start), *self.position(end), text)
