"""Keeps secrets out of what people and models see."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import re2

from vault.spellings import Spelling, escaped, in_base64, utf8

# Of fixed length, so that a form does not give away a secret's.
MASK = "•" * 12

# A shorter secret occurs by chance in ordinary words, so it is replaced only where it stands alone.
_SHORTEST_ANYWHERE = 4
_SHORTEST_IN_ANY_CASE = 8

_OPTIONS = re2.Options()
_OPTIONS.encoding = re2.Options.Encoding.LATIN1
_OPTIONS.longest_match = True
_OPTIONS.log_errors = False  # The log line would quote the pattern.
_OPTIONS.max_mem = 256 * 1024 * 1024  # a ceiling, high enough for a whole key file


def marker_for(name: str) -> str:
    return f"[redacted {name}]"


class Redactor:
    """Replaces each secret, however it is escaped or encoded, by its marker."""

    def __init__(self, marked: Iterable[tuple[str, str]]) -> None:
        # Space around a pasted value is often trimmed on its way out.
        self._secrets = [_Secret(value.strip(), marker) for value, marker in marked if value.strip()]

    @classmethod
    def named(cls, *secrets: Mapping[str, str]) -> "Redactor":
        return cls((value, marker_for(name)) for each in secrets for name, value in each.items())

    def text(self, text: str) -> str:
        if not self._secrets:
            return text
        data = utf8(text)
        # Long ones first, since replacing one can leave a short one standing alone.
        for short in (False, True):
            if present := [each for each in self._secrets if each.short == short and each.may_be_in(data)]:
                pieces = self._markers.split(data)
                pieces[::2] = [_replaced(piece, present) for piece in pieces[::2]]
                data = b"".join(pieces)
        return data.decode(errors="surrogatepass")

    def value(self, value: Any) -> Any:
        """A copy of JSON-like data, keys redacted too. A number that shows a secret becomes text."""
        if not self._secrets or isinstance(value, bool):
            return value
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, Mapping):
            return {self.value(key): self.value(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            items = [self.value(item) for item in value]
            return tuple(items) if isinstance(value, tuple) else items
        if isinstance(value, int | float) and (shown := self.text(str(value))) != str(value):
            return shown
        return value

    @cached_property
    def _markers(self) -> re.Pattern[bytes]:
        """Markers are left alone, so that a second pass changes nothing even if a secret is "redacted"."""
        return re.compile(b"(%b)" % b"|".join(re.escape(secret.marker) for secret in self._secrets))


class _Secret:
    def __init__(self, value: str, marker: str) -> None:
        self.marker = utf8(marker)
        self.short = len(utf8(value)) < _SHORTEST_ANYWHERE
        self._value = value

    @cached_property
    def _spellings(self) -> list[Spelling]:
        # Header names and host names come back in another letter case. A short secret might be a word.
        cased = (
            (self._value.lower(), self._value.upper()) if len(self._value) >= _SHORTEST_IN_ANY_CASE else ()
        )
        typed = map(escaped, dict.fromkeys([self._value, *cased]))
        return [*typed, *([] if self.short else in_base64(self._value))]

    def may_be_in(self, data: bytes) -> bool:
        return any(spelling.clue in data for spelling in self._spellings)

    def spans(self, data: bytes) -> Iterator[tuple[int, int]]:
        for spelling in self._spellings:
            if spelling.clue in data:
                for match in re2.compile(spelling.pattern.encode(), _OPTIONS).finditer(data):
                    start, end = match.span()
                    if not self.short or not (
                        data[start - 1 : start].isalnum() or data[end : end + 1].isalnum()
                    ):
                        yield start, end


def _replaced(data: bytes, secrets: list[_Secret]) -> bytes:
    """All are found before any is replaced, so that no tail is left of two that overlap."""
    found = [(start, end, secret.marker) for secret in secrets for start, end in secret.spans(data)]
    pieces: list[bytes] = []
    done = 0
    for start, end, marker in sorted(found, key=lambda span: (span[0], -span[1])):
        if end > done:
            pieces += data[done:start], marker
            done = end
    return b"".join([*pieces, data[done:]])
