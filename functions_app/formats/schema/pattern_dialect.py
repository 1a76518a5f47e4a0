"""Respells a JSON Schema pattern, which is ECMA-262's, for RE2. What only RE2 can read stays as it is."""

import re
import sys
from collections.abc import Iterator, Sequence
from itertools import pairwise

# RE2 refuses a higher count in a repeat.
MOST_REPEATS = 1000

_Ranges = Sequence[tuple[int, int]]
_ANY: _Ranges = [(0, sys.maxunicode)]
_SHARED_SPACES = [
    (0x9, 0xD),
    (0x20, 0x20),
    (0xA0, 0xA0),
    (0x1680, 0x1680),
    (0x2000, 0x200A),
    (0x2028, 0x2029),
    (0x202F, 0x202F),
    (0x205F, 0x205F),
    (0x3000, 0x3000),
]
_SPACES: _Ranges = [*_SHARED_SPACES, (0xFEFF, 0xFEFF)]
# The yes-or-no properties that Unicode's new versions leave alone. RE2 has none but Any.
_PROPERTIES: dict[str, _Ranges] = {
    "ASCII": [(0, 0x7F)],
    "ASCII_Hex_Digit": [(0x30, 0x39), (0x41, 0x46), (0x61, 0x66)],
    "White_Space": sorted([*_SHARED_SPACES, (0x85, 0x85)]),
}
# RE2 knows a general category only by its short name.
_CATEGORIES = {
    "Letter": "L",
    "Uppercase_Letter": "Lu",
    "Lowercase_Letter": "Ll",
    "Titlecase_Letter": "Lt",
    "Modifier_Letter": "Lm",
    "Other_Letter": "Lo",
    "Mark": "M",
    "Combining_Mark": "M",
    "Nonspacing_Mark": "Mn",
    "Spacing_Mark": "Mc",
    "Enclosing_Mark": "Me",
    "Number": "N",
    "Decimal_Number": "Nd",
    "digit": "Nd",
    "Letter_Number": "Nl",
    "Other_Number": "No",
    "Punctuation": "P",
    "punct": "P",
    "Connector_Punctuation": "Pc",
    "Dash_Punctuation": "Pd",
    "Open_Punctuation": "Ps",
    "Close_Punctuation": "Pe",
    "Initial_Punctuation": "Pi",
    "Final_Punctuation": "Pf",
    "Other_Punctuation": "Po",
    "Symbol": "S",
    "Math_Symbol": "Sm",
    "Currency_Symbol": "Sc",
    "Modifier_Symbol": "Sk",
    "Other_Symbol": "So",
    "Separator": "Z",
    "Space_Separator": "Zs",
    "Line_Separator": "Zl",
    "Paragraph_Separator": "Zp",
    "Control": "Cc",
    "cntrl": "Cc",
    "Format": "Cf",
    "Private_Use": "Co",
    "Surrogate": "Cs",
}

_ESCAPE = r"""\\(?: u[dD][89abAB][0-9a-fA-F]{2} \\u[dD][c-fC-F][0-9a-fA-F]{2} | u[0-9a-fA-F]{4}
    | [ux]\{[0-9a-fA-F]{1,8}\} | x[0-9a-fA-F]{2} | [pP]\{[\w=^]{1,60}\} | [pP][A-Z] | c[A-Za-z]
    | [0-7]{1,3} | . )"""
# To RE2, as to Python, a ] that comes first is a member. It stays one where ECMA-262's reading would leave
# a stray ] or could never match: []a], [^]a] and [^][].
_FIRST_BRACKET = r"(?: \](?= [^\]]{0,200}\] ) | \^\](?= (?: \\. | [^\[\]\\] ){0,200} \[?\] ) )"
# Every alternative that can be long also matches when it is not closed, so that reading takes linear time.
_PIECE = re.compile(
    rf"""
      (?P<quoted> \\Q .*? (?:\\E|\Z) )
    | (?P<escape> {_ESCAPE} )
    | (?P<set>    \[ {_FIRST_BRACKET}? (?: \[:\^?[a-z]{{1,6}}:\] | \\. | [^\]] )*+ \]? )
    | (?P<count>  \{{ (?P<least>[0-9]{{1,9}}) (?P<comma>,)? (?P<most>[0-9]{{1,9}})? \}} \?? )
    | .
    """,
    re.DOTALL | re.VERBOSE,
)
_IN_SET = re.compile(rf"(?P<hyphen> -(?=\\[sSdDwWpP]) ) | {_ESCAPE}", re.DOTALL | re.VERBOSE)
_PROPERTY_PREFIX = re.compile(r"^(General_Category|gc|Script|sc)=")
_NO_CHARACTERS = {*"()|*+?^$", r"\b", r"\B", r"\A", r"\z"}
_CLASS_ESCAPES = ("s", "S", "p", "P")


def for_re2(pattern: str) -> str:
    """Respells the pattern. It grows with its `long_repeats`, so bound those first."""
    spelled: list[str] = []
    previous = None
    for piece in _PIECE.finditer(pattern):
        if previous and _is_long_repeat(previous, piece):
            spelled[-1] = _written_out(spelled[-1], piece)
        else:
            spelled.append(_respelled(piece))
        previous = piece
    return "".join(spelled)


def long_repeats(pattern: str) -> int:
    """Adds up the counts that `for_re2` has to write out as several repeats."""
    total = 0
    for repeated, count in pairwise(_PIECE.finditer(pattern)):
        if _is_long_repeat(repeated, count):
            total += _highest(count)
    return total


def as_length_rule(pattern: str) -> tuple[str, int, int] | None:
    """Reads a pattern that only repeats a character, as ^.{1,2000}$ does, as one with bounds on the length.

    That means the same, and takes far less time and memory than counting in RE2.
    """
    pieces = list(_PIECE.finditer(pattern))
    start = pieces.pop(0)[0] if pieces and pieces[0][0] == "^" else ""
    end = pieces.pop()[0] if pieces and pieces[-1][0] == "$" else ""
    if len(pieces) != 2 or not _repeats_a_character(*pieces):
        return None
    character = pieces[0][0]
    least, most = _bounds(pieces[1])
    if start and end:
        return f"^{character}*$", least, sys.maxsize if most is None else most
    # Where the match need not span the text, the fewest repeats decide.
    return f"{start}{character}{{{least}}}{end}", 0, sys.maxsize


def _bounds(count: re.Match[str]) -> tuple[int, int | None]:
    least = int(count["least"])
    if count["most"]:
        return least, int(count["most"])
    if count["comma"]:
        return least, None
    return least, least


def _highest(count: re.Match[str]) -> int:
    return int(count["most"] or count["least"])


def _repeats_a_character(repeated: re.Match[str], count: re.Match[str]) -> bool:
    if not count["count"] or repeated["quoted"] or repeated["count"] or repeated[0] in _NO_CHARACTERS:
        return False
    # A repeat of a repeat is for RE2 to refuse, and so is {5,2}.
    is_repeated = count.string.startswith(("*", "+", "?", "{"), count.end())
    return not is_repeated and _highest(count) >= int(count["least"])


def _is_long_repeat(repeated: re.Match[str], count: re.Match[str]) -> bool:
    return _repeats_a_character(repeated, count) and _highest(count) > MOST_REPEATS


def _written_out(character: str, count: re.Match[str]) -> str:
    least, most = _bounds(count)
    # In groups, or RE2 would join the repeats again.
    repeats = [f"({character}{{{part}}})" for part in _parts(least)]
    if most is None:
        repeats.append(f"({character}*)")
    else:
        repeats += [f"({character}{{0,{part}}})" for part in _parts(most - least)]
    return "".join(repeats)


def _parts(count: int) -> Iterator[int]:
    for start in range(0, count, MOST_REPEATS):
        yield min(MOST_REPEATS, count - start)


def _respelled(piece: re.Match[str]) -> str:
    text = piece[0]
    if text == "[^]":
        return f"[{_members(_ANY)}]"
    if text == "[]":
        return f"[^{_members(_ANY)}]"
    if piece["set"]:
        return _IN_SET.sub(_in_set, text)
    if piece["escape"] and text[1] in _CLASS_ESCAPES:
        return f"[{_escape(text)}]"
    if piece["escape"]:
        return _escape(text)
    return text


def _in_set(piece: re.Match[str]) -> str:
    if piece["hyphen"]:
        # No range ends in a class, so in [_-\s] it is a member.
        return r"\-"
    if piece[0] == r"\b":
        return _code_point(8)
    return _escape(piece[0])


def _escape(escape: str) -> str:
    """Respells an escape as it may stand in a set."""
    letter, rest = escape[1], escape[2:]
    if letter in "sS":
        return _members(_SPACES, negated=letter == "S")
    if not letter.isascii():
        return letter
    if letter in "pP" and rest.startswith("{"):
        return _property(letter, rest.strip("{}"))
    if letter == "c" and rest:
        return _code_point(ord(rest) % 32)
    if letter == "u" and r"\u" in rest:
        surrogates = bytes.fromhex(rest.replace(r"\u", ""))
        return _code_point(ord(surrogates.decode("utf-16-be")))
    if letter == "u" and rest:
        return _code_point(int(rest.strip("{}"), 16))
    return escape


def _property(letter: str, name: str) -> str:
    if name in _PROPERTIES:
        return _members(_PROPERTIES[name], negated=letter == "P")
    name = _PROPERTY_PREFIX.sub("", name)
    return rf"\{letter}{{{_CATEGORIES.get(name, name)}}}"


def _members(ranges: _Ranges, *, negated: bool = False) -> str:
    """Writes ranges for a set. Even one character is a range, so that a hyphen after it starts none."""
    if negated:
        starts = [0, *(last + 1 for _, last in ranges)]
        ends = [*(first - 1 for first, _ in ranges), sys.maxunicode]
        ranges = [(start, end) for start, end in zip(starts, ends, strict=True) if start <= end]
    return "".join(f"{_code_point(first)}-{_code_point(last)}" for first, last in ranges)


def _code_point(number: int) -> str:
    return rf"\x{{{number:x}}}"
