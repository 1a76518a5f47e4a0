"""Telling whether a stored text mentions a person, however a call has spelt them on the way."""

import html
import json
import re
import unicodedata
from functools import lru_cache
from urllib.parse import unquote

from functions_app.runtime.callers import FEWEST_DIGITS, caller_key, is_phone_number

# Each layer of JSON doubles the backslashes. The bound keeps a long row of them from slowing the search.
_BACKSLASHES = r"\\{1,8}"
_ANY_BACKSLASHES = r"\\{0,8}"
_CODE = "u[0-9a-fA-F]{4}"
# It starts with a fixed character, to which a search can skip, and takes a whole phrase at a time.
_UNICODE_ESCAPES = re.compile(rf"\\{_ANY_BACKSLASHES}{_CODE}(?: ?{_BACKSLASHES}{_CODE})*")
# Those of JSON, URLs and HTML. One pattern for all would have no fixed start, and be much slower.
_ESCAPES = (
    re.compile(rf"\\{_CODE}(?:{_BACKSLASHES}{_CODE})*"),
    re.compile(r"%[0-9a-fA-F]{2}(?:%[0-9a-fA-F]{2})*"),
    re.compile(r"&[#a-zA-Z0-9]{2,32};?"),
)
# Escaped, one of these may be part of a further escape, or is the dot that `_folded` takes off an i.
_MAY_HIDE_MORE = frozenset("\\%&#;\u0307")
# A URL writes a space as +, and JSON a line break as \n.
_GAP = rf"(?:[\s+]|{_BACKSLASHES}[nrt])++"
_TOKEN = re.compile(r"\w+|\s+|[^\\]")
_NUMBER = re.compile(r"[0-9](?:[0-9\s()./\-\u2010-\u2015]*[0-9])?")
# JSON may put backslashes before a slash.
_BETWEEN_DIGITS = r"(?:\(0\)|[\s+()./\\\-\u2010-\u2015]){0,8}"
_BETWEEN_PARTS = r"""\s:/|,;=&?<>(){}\[\]"'"""
# Such as a URL, in a parameter of a URL, in a page.
MOST_LAYERS = 3


class TextMention:
    """Finds a text in any letter case, and also where it is escaped for JSON, a URL or HTML.

    A phone number is also found in any other punctuation.
    """

    def __init__(self, text: str) -> None:
        self._as_typed = _pattern(text)
        plain = unescaped(text)
        self._unescaped = _pattern(plain)
        # Each word with its characters, also with the accents apart. A number's groups of digits vary.
        words = [] if is_phone_number(plain) else re.findall(r"\w+", _folded(plain))
        self._words = {word: {*word, *unicodedata.normalize("NFD", word)} for word in words}
        # Not for the whole process, which would then keep bits of what has been erased.
        self._characters_of = lru_cache(1000)(_characters_of)

    def is_in(self, text: str) -> bool:
        """Says whether the text holds it. JSON that holds it anywhere can be given unparsed."""
        folded = _folded(text)
        if not self._may_be_in(text, folded):
            return False
        if self._as_typed.search(folded):
            return True
        plain = unescaped(text)
        if plain == text and self._unescaped == self._as_typed:
            return False
        return bool(self._unescaped.search(_folded(plain)))

    def _may_be_in(self, text: str, folded: str) -> bool:
        """Spares most texts the slow unescaping: a word that is not there needs an escape for a letter."""
        missing = [letters for word, letters in self._words.items() if word not in folded]
        if not missing:
            return True
        escaped: set[str] = set()
        for pattern in _ESCAPES:
            escaped.update(*map(self._characters_of, set(pattern.findall(text))))
        if escaped & _MAY_HIDE_MORE:
            return True
        return all(letters & escaped for letters in missing)


class CallerMention:
    """Finds a caller where it stands whole, as in the key `refunds:+44 20 7946 0000`."""

    def __init__(self, caller: str) -> None:
        self._key = caller_key(caller)
        self._as_a_part = re.compile(rf"(?<![^{_BETWEEN_PARTS}]){re.escape(caller)}(?![^{_BETWEEN_PARTS}])")

    def is_in(self, text: str) -> bool:
        # A short one, such as 12, is also an order or a count by chance.
        if len(self._key) < FEWEST_DIGITS:
            return False
        if is_phone_number(self._key):
            return self._key in map(caller_key, _NUMBER.findall(text))
        return bool(self._as_a_part.search(text))


Mention = TextMention | CallerMention


def _pattern(text: str) -> re.Pattern[str]:
    if is_phone_number(text):
        # A country code may stand before it. With a digit after it, it is someone else's.
        return re.compile(_BETWEEN_DIGITS.join(caller_key(text)) + "(?![0-9])")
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


def _characters_of(escapes: str) -> str:
    """Gives what they stand for, or nothing if they only look like escapes."""
    plain = unescaped(escapes)
    if plain == escapes:
        return ""
    return _folded(plain)


def _without_unicode_escapes(text: str) -> str:
    if "\\u" not in text:
        return text
    return _UNICODE_ESCAPES.sub(_characters, text)


def _characters(escapes: re.Match[str]) -> str:
    escaped_once = escapes[0].replace("\\", "").replace("u", "\\u")
    characters: str = json.loads(f'"{escaped_once}"')
    return characters
