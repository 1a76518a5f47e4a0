"""Two versions of a file side by side, for parts/diff.html."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest

# A line's number and text.
Line = tuple[int, str]


@dataclass(frozen=True)
class DiffRow:
    old: Line | None
    new: Line | None
    changed: bool


@dataclass(frozen=True)
class Diff:
    file: str
    # Each is a run of changes with a few lines around them. None at all means no difference.
    hunks: list[list[DiffRow]]


def compare(file: str, old: str, new: str) -> Diff:
    old_lines, new_lines = (text.removesuffix("\n").split("\n") if text else [] for text in (old, new))
    before, after = list(enumerate(old_lines, 1)), list(enumerate(new_lines, 1))
    hunks = [
        [row for tag, a, b, c, d in group for row in _rows(before[a:b], after[c:d], changed=tag != "equal")]
        for group in SequenceMatcher(None, old_lines, new_lines).get_grouped_opcodes()
    ]
    return Diff(file, hunks)


def compare_files(old: Mapping[str, str], new: Mapping[str, str]) -> list[Diff]:
    """Only the files that differ."""
    diffs = (compare(file, old.get(file, ""), new.get(file, "")) for file in {**old, **new})
    return [diff for diff in diffs if diff.hunks]


def _rows(old: list[Line], new: list[Line], *, changed: bool) -> Iterator[DiffRow]:
    return (DiffRow(left, right, changed) for left, right in zip_longest(old, new))
