"""Merging a global function's changes into a customised copy, and finding the conflicts left in a file."""

import re
from collections.abc import Iterator
from io import StringIO

from merge3 import Merge3

from functions_app.problems import Fix, Problem

START = "<<<<<<< yours"
MIDDLE = "======="
END = ">>>>>>> global"
# A whole conflict. Its two groups are your lines and the global's.
_CONFLICT = re.compile(
    rf"^{START}\n((?:(?!{START}).*\n)*?){MIDDLE}\n((?:(?!{START}|{MIDDLE}\n).*\n)*?){END}$\n?", re.MULTILINE
)
_MARK = re.compile(rf"^[ \t]*(?:{START}|{END})", re.MULTILINE)
# Each mark starts a search of its own. Without a limit, a file full of marks would take quadratic time.
_MOST_MARKS = 100


def merge_text(base: str, yours: str, theirs: str) -> str:
    """Merges two edits of `base` line by line. Where they clash, both stand between conflict marks."""
    if base == theirs or yours == theirs:
        return yours
    if base == yours:
        return theirs
    pieces: list[str] = []
    merge = Merge3(_lines(base), _lines(yours), _lines(theirs))
    for kind, *sides in merge.merge_groups():
        if kind == "conflict":
            _, your_lines, their_lines = sides
            pieces += [f"{START}\n", *your_lines, f"{MIDDLE}\n", *their_lines, f"{END}\n"]
        else:
            pieces += sides[0]
    return "".join(pieces)


def _lines(text: str) -> list[str]:
    # Not splitlines, which also breaks at form feeds and U+2028.
    return [line.removesuffix("\n") + "\n" for line in StringIO(text, newline="\n")]


def has_conflict(text: str) -> bool:
    return _MARK.search(text) is not None


def conflict_problems(text: str, *, file: str) -> list[Problem]:
    """Reports each conflict in a file, and each mark that is left over from one."""
    problems: list[Problem] = []
    reported_up_to = 0
    for mark in list(_MARK.finditer(text))[:_MOST_MARKS]:
        if mark.start() < reported_up_to:
            continue
        line = text.count("\n", 0, mark.start()) + 1
        if conflict := _CONFLICT.match(text, mark.start()):
            problems += _choices(conflict, file, line)
            reported_up_to = conflict.end()
        else:
            problems.append(_problem(file, line, "This mark is left over from a merge. Remove its line."))
    return problems


def _choices(conflict: re.Match[str], file: str, first: int) -> Iterator[Problem]:
    """Gives a problem on each of a conflict's three marks, and each has one way to resolve it as its fix."""
    yours, theirs = conflict.groups()
    middle = first + yours.count("\n") + 1
    last = middle + theirs.count("\n") + 1
    for line, message, label, resolved in (
        (first, "You and the global both changed these lines. Yours come first.", "Keep yours", yours),
        (middle, "Your lines end here, and the global's begin.", "Keep both", yours + theirs),
        (last, "The global's lines end here.", "Take the global's", theirs),
    ):
        yield _problem(file, line, message, Fix(label, first, 1, last + 1, 1, resolved))


def _problem(file: str, line: int, message: str, fix: Fix | None = None) -> Problem:
    return Problem(file, line, 1, "error", "merge_conflict", message, fix)
