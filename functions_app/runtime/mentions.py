"""Telling whether a stored text mentions a person, however a call has spelt them on the way."""

import html
import json
import re
import unicodedata
from urllib.parse import unquote

from functions_app.runtime.callers import FEWEST_DIGITS, caller_key

# Each layer of JSON doubles the backslashes. The bound keeps a long row of them from slowing the search.
_BACKSLASHES = r"\\{1,8}"
_ANY_BACKSLASHES = r"\\{0,8}"
_CODE = "u[0-9a-fA-F]{4}"
# It starts with a fixed character, to which a search can skip, and takes a whole phrase at a time.
_UNICODE_ESCAPES = re.compile(rf"\\{_ANY_BACKSLASHES}{_CODE}(?: ?{_BACKSLASHES}{_CODE})*")
# A URL writes a space as +, and JSON a line break as \n.
_GAP = rf"(?:[\s+]|{_BACKSLASHES}[nrt])++"
_TOKEN = re.compile(r"\w+|\s+|[^\\]")
_NUMBER = re.compile(r"[0-9](?:[0-9\s()./\-\u2010-\u2015]*[0-9])?")
_BETWEEN_PARTS = r"""\s:/|,;=&?<>(){}\[\]"'"""
# Such as a URL, in a parameter of a URL, in a page.
MOST_LAYERS = 3


class TextMention:
    """Finds a text in any letter case, and also where it is escaped for JSON, a URL or HTML."""

    def __init__(self, text: str) -> None:
        self._as_typed = _pattern(text)
        self._unescaped = _pattern(unescaped(text))

    def is_in(self, text: str) -> bool:
        """Says whether the text holds it. JSON that holds it anywhere can be given unparsed."""
        if self._as_typed.search(_folded(text)):
            return True
        plain = unescaped(text)
        if plain == text and self._unescaped == self._as_typed:
            return False
        return bool(self._unescaped.search(_folded(plain)))


class CallerMention:
    """Finds a caller where it stands whole, as in the key `refunds:+44 20 7946 0000`."""

    def __init__(self, caller: str) -> None:
        self._key = caller_key(caller)
        self._as_a_part = re.compile(rf"(?<![^{_BETWEEN_PARTS}]){re.escape(caller)}(?![^{_BETWEEN_PARTS}])")

    def is_in(self, text: str) -> bool:
        # A short one, such as 12, is also an order or a count by chance.
        if len(self._key) < FEWEST_DIGITS:
            return False
        if self._key.isdigit():
            return self._key in map(caller_key, _NUMBER.findall(text))
        return bool(self._as_a_part.search(text))


Mention = TextMention | CallerMention


def _pattern(text: str) -> re.Pattern[str]:
    tokens = _TOKEN.findall(_folded(text).strip())
    return re.compile(_ANY_BACKSLASHES.join(map(_token_pattern, tokens)))


def _token_pattern(token: str) -> str:
    if token.isspace():
        return _GAP
    if token == "'":
        # YAML and SQL double it.
        return "''?"
    return re.escape(token)


def _folded(text: str) -> str:
    """Gives the same text for each way to write one: in any case, and with accents joined or apart."""
    if text.isascii():
        return text.lower()
    folded = unicodedata.normalize("NFKC", text).casefold()
    # Turkish has an i with a dot and one without, and casefold pairs neither with its capital.
    return folded.replace("i\u0307", "i").replace("\u0131", "i").replace("\u2019", "'")


def unescaped(text: str) -> str:
    """Reads the escapes with which JSON, URLs and HTML write a character."""
    for _ in range(MOST_LAYERS):
        escaped = text
        text = html.unescape(unquote(_without_unicode_escapes(text)))
        if text == escaped:
            break
    return text


def _without_unicode_escapes(text: str) -> str:
    if "\\u" not in text:
        return text
    return _UNICODE_ESCAPES.sub(_characters, text)


def _characters(escapes: re.Match[str]) -> str:
    escaped_once = escapes[0].replace("\\", "").replace("u", "\\u")
    characters: str = json.loads(f'"{escaped_once}"')
    return characters
