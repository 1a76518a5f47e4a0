"""The ways in which a secret turns up in text, as RE2 patterns over its UTF-8 bytes."""

import re
from base64 import b64encode
from collections.abc import Callable, Iterator
from functools import partial
from html.entities import codepoint2name
from math import ceil
from typing import Any

from vault.matching import BYTE_OPTIONS, compile_uncached

_MOST_CLUES, _LONGEST_CLUE = 6, 64
_PLAIN_RUN = re.compile(b"[A-Za-z0-9]+")
# One backslash, or up to four where JSON or a repr was escaped again.
_BACKSLASH = r"\\{1,4}"
_SHORT_ESCAPES = {
    "\b": "b",
    "\f": "f",
    "\n": "n",
    "\r": "r",
    "\t": "t",
    "\\": r"\\",
    "/": "/",
    '"': '"',
    "'": "'",
}
_ENTITIES = {**codepoint2name, ord("'"): "apos"}


class Spelling:
    """One way to write a secret. It can only be where all its `clues` are, which are far cheaper to find."""

    def __init__(self, text: str, write_pattern: Callable[[], str]) -> None:
        self.clues = _clues(text)
        self._shortest = len(text)
        self._write_pattern = write_pattern
        # Compiled when first needed, which for most spellings is never.
        self._regex: Any = None

    def spans(self, data: bytes) -> Iterator[tuple[int, int]]:
        """Yields the start and end of each place that has this spelling."""
        if len(data) < self._shortest:
            return
        if self._regex is None:
            self._regex = compile_uncached(self._write_pattern().encode(), BYTE_OPTIONS)
        for match in self._regex.finditer(data):
            yield match.span()


def utf8(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def escaped(secret: str) -> Spelling:
    """Spells each character as typed or escaped, since encoders differ on which ones need it."""
    return Spelling(secret, partial(_escaped_pattern, secret))


def _escaped_pattern(secret: str) -> str:
    patterns = {character: _character(character) for character in set(secret)}
    return "".join(patterns[character] for character in secret)


def in_base64(secret: str) -> list[Spelling]:
    """Gives a spelling for each place at which the secret can start within a group of three bytes."""
    return [_base64_at(utf8(secret), offset) for offset in range(3)]


def _base64_at(secret: bytes, offset: int) -> Spelling:
    size = offset + len(secret)
    digits = b64encode(bytes(offset) + secret).decode()
    # Three bytes make four digits. The core is the digits that depend on the secret alone.
    core = digits[ceil(offset * 4 / 3) : size * 4 // 3]
    # The digit at either edge mixes bits of the secret with its neighbour's.
    before = f"{_BASE64_DIGIT}?" if offset else ""
    after = f"(?:{_BASE64_DIGIT}{_BASE64_PADDING})?" if size % 3 else ""
    return Spelling(core, lambda: before + core.translate(_BASE64_SIGNS) + after)


def _clues(text: str) -> frozenset[bytes]:
    """Picks the longest runs of letters and digits, which no encoder escapes."""
    runs = sorted(_PLAIN_RUN.findall(utf8(text)), key=len, reverse=True)
    # The empty clue is in every text.
    return frozenset([run[:_LONGEST_CLUE] for run in runs[:_MOST_CLUES]] or [b""])


def _character(character: str) -> str:
    """Gives a pattern for the character as typed, or in any of its escapes."""
    if character.isascii() and character.isalnum():
        return character
    raw = utf8(character)
    ways = [
        "".join(f"\\x{byte:02x}" for byte in raw),  # as typed
        "(?i:" + "".join(f"%(?:25)?{byte:02x}" for byte in raw) + ")",  # percent-encoded, once or twice
        *_backslash_escapes(character),
        *_html_escapes(ord(character)),
    ]
    if character == " ":
        ways.append(r"\+")
    return f"(?:{'|'.join(ways)})"


def _backslash_escapes(character: str) -> list[str]:
    code = ord(character)
    units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    ways = [
        "".join(f"{_BACKSLASH}u(?i:{unit})" for unit in units),  # JSON
        "".join(f"{_BACKSLASH}x{byte:02x}" for byte in utf8(character)),  # the repr of bytes
    ]
    if character in _SHORT_ESCAPES:
        ways.append(_BACKSLASH + _SHORT_ESCAPES[character])
    if 0x7F < code <= 0xFF:
        ways.append(f"{_BACKSLASH}x{code:02x}")
    if code > 0xFFFF:
        ways.append(f"{_BACKSLASH}U{code:08x}")
    return ways


def _html_escapes(code: int) -> list[str]:
    ways = [f"&#0{{0,3}}{code};", f"(?i:&#x0{{0,3}}{code:x};)"]
    if code in _ENTITIES:
        ways.append(f"&{_ENTITIES[code]};")
    return ways


# The URL-safe alphabet has - and _ in place of + and /.
_BASE64_SIGNS = {ord("+"): f"(?:-|{_character('+')})", ord("/"): f"(?:_|{_character('/')})"}
_BASE64_DIGIT = "[A-Za-z0-9+/_-]"
_BASE64_PADDING = _character("=") + "{0,2}"
