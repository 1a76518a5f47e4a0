"""Compiles a schema's `pattern` with RE2, whose time is linear in the text, and says why one cannot be."""

import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import re2

from functions_app.formats.schema.pattern_dialect import MOST_REPEATS, as_length_rule, for_re2, long_repeats

# One RE2 search cannot be interrupted, and at worst costs the text's length times the pattern's size.
_MOST_STEPS = 100_000_000
_TOO_LONG = 'Repeat with + or * instead, and limit the length with "maxLength".'
# By a pattern for RE2's reason, which ends with the piece that it refuses. The first that matches counts.
_ADVICE = {
    r"(perl operator|named capture group): \(\?<?[=!]": (
        "Lookahead and lookbehind are not available. Put each condition into a pattern of its own "
        'under "allOf", and what must not match under "not".'
    ),
    r"escape sequence: \\[1-9k]": "Backreferences are not available. Compare the parts in the code.",
    r"escape sequence: \\Z": "Write $ for the end of the text.",
    r"escape sequence": "Remove the backslash, or double it to match a backslash.",
    r"repetition size": (
        f"A count must run from low to high. One above {MOST_REPEATS:,} works only on a single character, "
        f"and counts inside each other multiply. {_TOO_LONG}"
    ),
    r"too large": _TOO_LONG,
    r"class range: \\[pP]": (
        r"Use a general category, as in \p{Letter}, or a script's full name, as in \p{Script=Greek}."
    ),
    r"class range": "A range must run from low to high. For a hyphen itself, put it last in the brackets.",
    r"repetition operator": "Put one *, + or ? after what it repeats, or a backslash before it to match it.",
    r"missing|unexpected": "Pair each bracket, or put a backslash before it to match it.",
}


class BadPattern(Exception):
    """A regular expression that RE2 refuses. The text is its reason."""

    @property
    def advice(self) -> str:
        for reason, advice in _ADVICE.items():
            if re.search(f"^[a-z ]*({reason})", str(self)):
                return advice
        return "Write it as for JavaScript, without flags or slashes around it."


@dataclass(frozen=True)
class Pattern:
    # The RE2 binding has no type annotations.
    regex: Any
    shortest: int = 0
    longest: int = sys.maxsize

    def can_afford(self, length: int) -> bool:
        """Says whether a text of this length may be searched."""
        size: int = self.regex.programsize
        return length * size <= _MOST_STEPS

    def is_in(self, text: str) -> bool:
        return self.shortest <= len(text) <= self.longest and self.regex.search(text) is not None


@lru_cache(maxsize=256)
def compile_pattern(pattern: str) -> Pattern:
    """Compiles a schema's regular expression, or raises BadPattern."""
    try:
        return _respelled(pattern)
    except BadPattern:
        # Respelling can make a pattern too large, and one that RE2 takes as it stands must stay valid.
        with suppress(BadPattern):
            return Pattern(_compile(pattern))
        raise


def _respelled(pattern: str) -> Pattern:
    pattern, shortest, longest = as_length_rule(pattern) or (pattern, 0, sys.maxsize)
    repeats = long_repeats(pattern)
    # Each repeat takes at least one step for each character, so more would not be worth compiling.
    if repeats * repeats <= _MOST_STEPS:
        compiled = Pattern(_compile(for_re2(pattern)), shortest, longest)
        # Otherwise the long texts that it is meant to take would be refused as too slow to check.
        if compiled.can_afford(repeats):
            return compiled
    raise BadPattern("counts too large to check quickly")


def _compile(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        reason = error.args[0]
        if isinstance(reason, bytes):
            reason = reason.decode(errors="replace")
        raise BadPattern(reason) from None
