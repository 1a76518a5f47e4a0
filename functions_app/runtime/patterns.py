"""`air.find_all` and `air.replace`: RE2 with the results of `re`, in bounded time and memory."""

import io
import re
import time
from collections.abc import Iterator
from typing import Any

import re2

from functions_app.airscript.sandbox import too_much_computing
from functions_app.airscript.sandbox.driver import longest_text
from functions_app.failures import over_limit
from functions_app.limits import KB, MB, limits, size_text
from functions_app.runtime.helpers import kind_of

LONGEST_PATTERN = 32 * KB
# One search cannot be interrupted, and at worst takes the pattern's size times the text's.
MOST_STEPS = 500_000_000
# Roughly what the host spends on each piece of a result, beside its characters.
PIECE_SIZE = 50

_TEMPLATE_ESCAPE = re.compile(r"\\(?:([1-9]\d?)|g<(\w+)>|(.|$))", re.DOTALL)
_CHARACTERS = {"n": "\n", "r": "\r", "t": "\t", "f": "\f", "v": "\v", "a": "\a", "b": "\b", "\\": "\\"}


def find_all(pattern: str, text: Any) -> list[Any]:
    regex, found, size = _compile(pattern), [], 0
    for match in _matches(regex, text):
        groups = []
        for number in range(1, regex.groups + 1) or [0]:
            groups.append(match[number] or "")
            size += len(groups[-1]) + PIECE_SIZE
            _require_room(size)
        found.append(groups[0] if len(groups) == 1 else tuple(groups))
    return found


def replace(pattern: str, replacement: str, text: Any) -> str:
    regex, result, position = _compile(pattern), io.StringIO(), 0
    template = list(_read_template(replacement, regex))
    for match in _matches(regex, text):
        result.write(text[position : match.start()])
        for part in template:
            result.write(part if isinstance(part, str) else match[part] or "")
            _require_room(result.tell())
        position = match.end()
    return result.getvalue() + str(text[position:])


def _compile(pattern: str) -> Any:
    if len(pattern) > LONGEST_PATTERN:
        raise ValueError(f"A pattern may be at most {size_text(LONGEST_PATTERN)} long.")
    options = re2.Options()
    options.log_errors = False
    options.max_mem = 2 * MB
    try:
        return re2.compile(pattern, options)
    except re2.error:
        # RE2's own message quotes a piece of the pattern, which could be a piece of a secret.
        raise ValueError(
            f"RE2 cannot read the pattern {pattern!r}. Check its brackets; "
            "look-ahead, look-behind and back-references are not available."
        ) from None


def _matches(regex: Any, text: Any) -> Iterator[Any]:
    if not isinstance(text, str):
        raise TypeError(f"A pattern can only search text, not {kind_of(text)}.")
    if regex.programsize * len(text) > MOST_STEPS:
        raise over_limit("The pattern is too complex for a text this long. Simplify it or search less text.")
    deadline, previous = time.thread_time() + limits().compute_seconds, None
    for match in regex.finditer(text):
        if time.thread_time() > deadline:
            raise over_limit(too_much_computing())
        # The binding reports an empty match twice when it had to search ahead for it.
        if match.span() != previous:
            yield match
        previous = match.span()


def _read_template(replacement: str, regex: Any) -> Iterator[str | int]:
    """Literal pieces and group numbers. The binding's own `expand` garbles text that is not ASCII."""
    position = 0
    for count, escape in enumerate(_TEMPLATE_ESCAPE.finditer(replacement)):
        _require_room(count * 2 * PIECE_SIZE)
        yield replacement[position : escape.start()]
        group = escape[1] or escape[2]
        yield _group_number(group, regex) if group else _character(escape[3])
        position = escape.end()
    yield replacement[position:]


def _group_number(group: str, regex: Any) -> int:
    number = int(group) if group.isdecimal() else regex.groupindex.get(group)
    if number is None or number > regex.groups:
        raise ValueError(f"The replacement names group {group}, which the pattern does not have.")
    return number


def _character(letter: str) -> str:
    if letter not in _CHARACTERS and (not letter or (letter.isascii() and letter.isalnum())):
        raise ValueError(f"The replacement holds the unknown escape \\{letter}. Write \\\\ for a backslash.")
    return _CHARACTERS.get(letter, "\\" + letter)


def _require_room(size: int) -> None:
    if size > longest_text():
        raise over_limit(
            f"A pattern gave more than {size_text(longest_text())} of results, the limit for one."
        )
