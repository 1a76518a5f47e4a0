"""Respells a pattern of Python's `re` for RE2. What RE2 reads already, or cannot do at all, stays."""

import re
import unicodedata

_ESCAPE = r"\\(?:u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|N\{[\w -]{1,100}\}|.)"
_IN_SET = re.compile(_ESCAPE, re.DOTALL)
# Every alternative that can be long also matches when it is not closed, so that reading takes linear time.
_PIECE = re.compile(
    rf"""
      (?P<quoted>   \\Q .*? (?:\\E|\Z) )
    | (?P<escape>   {_ESCAPE} )
    | (?P<set>      \[ \^? \]? (?: \[:\^?[a-z]{{1,6}}:\] | \\. | [^\]] )*+ \]? )
    | (?P<comment>  \(\?\# (?: \\. | [^)] )*+ (?P<closed>\))? )
    | (?P<flags>    \(\? (?P<on>[a-zA-Z]{{0,9}}) (?: -(?P<off>[a-zA-Z]{{1,9}}) )? (?P<end>[:)]) )
    | (?P<up_to>    \{{ , \d{{0,9}} \}} )
    | .
    """,
    re.DOTALL | re.VERBOSE,
)
_SPACE_OR_REMARK = re.compile(r"(?:[ \t\n\r\f\v]|#[^\n]*)*+")
# Verbose is carried out here. RE2 has no choice between ASCII and Unicode.
_WITHOUT_PYTHONS_FLAGS = str.maketrans("", "", "xau")


def for_re2(pattern: str) -> str:
    pieces = []
    # For the whole pattern and each open group, whether spaces and remarks are ignored in it.
    verbose = [False]
    position = 0
    while piece := _PIECE.match(pattern, position):
        pieces.append(_respelled(piece))
        _follow_groups(piece, verbose)
        position = piece.end()
        if verbose[-1] and (ignored := _SPACE_OR_REMARK.match(pattern, position)):
            position = ignored.end()
    return "".join(pieces)


def _follow_groups(piece: re.Match[str], verbose: list[bool]) -> None:
    if piece[0] == "(" or piece["end"] == ":":
        verbose.append(verbose[-1])
    elif piece[0] == ")" and len(verbose) > 1:
        verbose.pop()
    if "x" in (piece["on"] or ""):
        verbose[-1] = True
    if "x" in (piece["off"] or ""):
        verbose[-1] = False


def _respelled(piece: re.Match[str]) -> str:
    if piece[0] == r"\Z":
        return r"\z"
    if piece["escape"]:
        return _escape(piece[0])
    if piece["set"]:
        return _IN_SET.sub(_escape_in_set, piece[0])
    if piece["comment"] and piece["closed"]:
        return ""
    if piece["flags"]:
        return _flags(piece)
    if piece["up_to"]:
        return piece[0].replace("{", "{0")
    return piece[0]


def _escape_in_set(escape: re.Match[str]) -> str:
    if escape[0] == r"\b":
        return _code_point("\b")
    return _escape(escape[0])


def _escape(escape: str) -> str:
    letter, rest = escape[1], escape[2:]
    if not letter.isascii():
        return letter
    if not rest:
        return escape
    if letter in "uU":
        return rf"\x{{{rest}}}"
    try:
        return _code_point(unicodedata.lookup(rest.strip("{}")))
    except (KeyError, TypeError):
        return escape


def _code_point(character: str) -> str:
    return rf"\x{{{ord(character):x}}}"


def _flags(piece: re.Match[str]) -> str:
    flags = piece["on"].translate(_WITHOUT_PYTHONS_FLAGS)
    off = (piece["off"] or "").translate(_WITHOUT_PYTHONS_FLAGS)
    if off:
        flags += f"-{off}"
    if not flags and piece["end"] == ")":
        return ""
    return f"(?{flags}{piece['end']}"
