"""Two versions of a file side by side, for parts/diff.html."""

from collections.abc import Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest

# A line's number and text.
Line = tuple[int, str]


@dataclass(frozen=True)
class DiffRow:
    """A line of each version. One side is None where only the other has a line."""

    old: Line | None
    new: Line | None
    changed: bool


@dataclass(frozen=True)
class Diff:
    file: str
    # Each is a run of changes with a few lines around them. None at all means no difference.
    hunks: list[list[DiffRow]]


def compare(file: str, old: str, new: str) -> Diff:
    """Lines up two versions of a file's text, and keeps the parts around their differences."""
    old_lines = _lines(old)
    new_lines = _lines(new)
    before = list(enumerate(old_lines, 1))
    after = list(enumerate(new_lines, 1))
    hunks = []
    for group in SequenceMatcher(None, old_lines, new_lines).get_grouped_opcodes():
        hunk = []
        for tag, old_start, old_end, new_start, new_end in group:
            sides = zip_longest(before[old_start:old_end], after[new_start:new_end])
            hunk += [DiffRow(left, right, changed=tag != "equal") for left, right in sides]
        hunks.append(hunk)
    return Diff(file, hunks)


def compare_files(old: Mapping[str, str], new: Mapping[str, str]) -> list[Diff]:
    """Compares two sets of files by name, and gives only those that differ."""
    diffs = (compare(file, old.get(file, ""), new.get(file, "")) for file in {**old, **new})
    return [diff for diff in diffs if diff.hunks]


def _lines(text: str) -> list[str]:
    if not text:
        return []
    return text.removesuffix("\n").split("\n")
