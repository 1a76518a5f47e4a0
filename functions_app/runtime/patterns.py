"""`air.find_all` and `air.replace`: RE2 with the results of `re`, in bounded time and memory."""

import io
import re
import time
from collections.abc import Iterator
from typing import Any, TypeAlias

import re2

from functions_app.airscript.sandbox.driver import longest_text
from functions_app.airscript.sandbox.errors import too_much_computing
from functions_app.failures import over_limit
from functions_app.limits import KB, MB, limits, size_text
from functions_app.runtime.helpers import kind_of
from functions_app.runtime.pattern_spelling import for_re2
from vault.matching import compile_uncached

# The RE2 binding has no type annotations.
_Regex: TypeAlias = Any
_Match: TypeAlias = Any

LONGEST_PATTERN = 32 * KB
# One search cannot be interrupted, and at worst takes the pattern's size times the text's.
MOST_STEPS = 500_000_000
# Roughly what the host spends on each piece of a result, beside its characters.
PIECE_SIZE = 50
# Each may come to hold 2 MB.
MOST_KEPT = 32

# A backslash before a character's octal code, a group's number, g<name>, any other character or the end.
_TEMPLATE_ESCAPE = re.compile(
    r"\\(?:(?P<octal>0[0-7]{0,2}|[1-3][0-7]{2})|(?P<number>[1-9][0-9]?)|g<(?P<name>\w+)>|(?P<other>.|$))",
    re.DOTALL,
)
_CHARACTERS = {"n": "\n", "r": "\r", "t": "\t", "f": "\f", "v": "\v", "a": "\a", "b": "\b", "\\": "\\"}


class Compiled:
    """One call's patterns. They end with it, since a pattern can hold a secret."""

    def __init__(self) -> None:
        self._by_pattern: dict[str, _Regex] = {}

    def get(self, pattern: str) -> _Regex:
        if pattern not in self._by_pattern:
            if len(self._by_pattern) >= MOST_KEPT:
                # The newest goes, so that a loop over too many still finds most of them here.
                self._by_pattern.popitem()
            self._by_pattern[pattern] = _compile(pattern)
        return self._by_pattern[pattern]


def find_all(pattern: str, text: object, compiled: Compiled) -> list[str | tuple[str, ...]]:
    """Gives for each match its text, its one group or a tuple of its groups, as `re.findall` does."""
    regex = compiled.get(pattern)
    # Group 0 is the whole match.
    numbers = range(1, regex.groups + 1) if regex.groups else [0]
    found: list[str | tuple[str, ...]] = []
    size = 0
    for match in _matches(regex, _searchable(text)):
        groups = []
        for number in numbers:
            group = match[number] or ""
            size += len(group) + PIECE_SIZE
            _require_room(size)
            groups.append(group)
        if len(groups) == 1:
            found.append(groups[0])
        else:
            found.append(tuple(groups))
    return found


def replace(pattern: str, replacement: str, text: object, compiled: Compiled) -> str:
    """Replaces every match, as `re.sub` does."""
    regex = compiled.get(pattern)
    template = list(_read_template(replacement, regex))
    original = _searchable(text)
    result = io.StringIO()
    position = 0
    for match in _matches(regex, original):
        result.write(original[position : match.start()])
        for part in template:
            if isinstance(part, str):
                result.write(part)
            else:
                result.write(match[part] or "")
            _require_room(result.tell())
        position = match.end()
    return result.getvalue() + original[position:]


def _compile(pattern: str) -> _Regex:
    if len(pattern) > LONGEST_PATTERN:
        raise ValueError(f"A pattern may be at most {size_text(LONGEST_PATTERN)} long.")
    options = re2.Options()
    options.log_errors = False
    options.max_mem = 2 * MB
    try:
        return compile_uncached(for_re2(pattern), options)
    except re2.error:
        # RE2's own message quotes a piece of the pattern, which could be a piece of a secret.
        raise ValueError(
            f"RE2 cannot read the pattern {pattern!r}. Check its brackets and escapes. It has no "
            "look-ahead, look-behind, back-references, possessive repeats or counts over 1,000: "
            "`import re` for those."
        ) from None


def _searchable(text: object) -> str:
    if not isinstance(text, str):
        raise TypeError(f"A pattern can only search text, not {kind_of(text)}.")
    return text


def _matches(regex: _Regex, text: str) -> Iterator[_Match]:
    if regex.programsize * len(text) > MOST_STEPS:
        raise over_limit("The pattern is too complex for a text this long. Simplify it or search less text.")
    deadline = time.thread_time() + limits().compute_seconds
    previous = None
    for match in regex.finditer(text):
        if time.thread_time() > deadline:
            raise over_limit(too_much_computing())
        # The binding reports an empty match twice when it had to search ahead for it.
        if match.span() != previous:
            yield match
        previous = match.span()


def _read_template(replacement: str, regex: _Regex) -> Iterator[str | int]:
    """Splits a replacement into literal pieces and group numbers.

    The binding's own `expand` garbles text that is not ASCII.
    """
    position = 0
    for count, escape in enumerate(_TEMPLATE_ESCAPE.finditer(replacement)):
        _require_room(count * 2 * PIECE_SIZE)
        yield replacement[position : escape.start()]
        group = escape["number"] or escape["name"]
        if group:
            yield _group_number(group, regex)
        elif escape["octal"]:
            yield chr(int(escape["octal"], 8))
        else:
            yield _character(escape["other"])
        position = escape.end()
    yield replacement[position:]


def _group_number(group: str, regex: _Regex) -> int:
    number: int | None
    if group.isdecimal():
        number = int(group)
    else:
        number = regex.groupindex.get(group)
    if number is None or number > regex.groups:
        raise ValueError(f"The replacement names group {group}, which the pattern does not have.")
    return number


def _character(letter: str) -> str:
    """Gives what a backslash before `letter` stands for. `letter` is empty at the replacement's end."""
    if letter in _CHARACTERS:
        return _CHARACTERS[letter]
    if not letter or (letter.isascii() and letter.isalnum()):
        raise ValueError(f"The replacement holds the unknown escape \\{letter}. Write \\\\ for a backslash.")
    return "\\" + letter


def _require_room(size: int) -> None:
    if size > longest_text():
        raise over_limit(
            f"A pattern gave more than {size_text(longest_text())} of results, the limit for one."
        )
