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
        """Takes pairs of a secret's value and its marker."""
        # Space around a pasted value is often trimmed on its way out.
        self._secrets = [_Secret(value.strip(), marker) for value, marker in marked if value.strip()]

    @classmethod
    def named(cls, *secrets: Mapping[str, str]) -> "Redactor":
        """Makes one from mappings of name to value. Each marker shows its secret's name."""
        return cls((value, marker_for(name)) for mapping in secrets for name, value in mapping.items())

    def text(self, text: str) -> str:
        if not self._secrets:
            return text
        data = utf8(text)
        # Long ones first, since replacing one can leave a short one standing alone.
        for short in (False, True):
            suspects = [
                secret for secret in self._secrets if secret.short == short and secret.may_be_in(data)
            ]
            if suspects:
                data = self._replaced_between_markers(data, suspects)
        return data.decode(errors="surrogatepass")

    def value(self, value: Any) -> Any:
        """Gives a redacted copy of JSON-like data, keys too. A number that shows a secret becomes text."""
        if not self._secrets or isinstance(value, bool):
            return value
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, Mapping):
            return {self.value(key): self.value(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.value(item) for item in value]
        if isinstance(value, tuple):
            return tuple([self.value(item) for item in value])
        if isinstance(value, int | float):
            digits = str(value)
            shown = self.text(digits)
            if shown != digits:
                return shown
        return value

    def _replaced_between_markers(self, data: bytes, secrets: list["_Secret"]) -> bytes:
        """Leaves markers alone, so that a second pass changes nothing even if a secret is "redacted"."""
        # The markers land at the odd places, and the text between them at the even ones.
        pieces = self._markers.split(data)
        pieces[::2] = [_replaced(piece, secrets) for piece in pieces[::2]]
        return b"".join(pieces)

    @cached_property
    def _markers(self) -> re.Pattern[bytes]:
        any_marker = b"|".join(re.escape(secret.marker) for secret in self._secrets)
        return re.compile(b"(%b)" % any_marker)


class _Secret:
    def __init__(self, value: str, marker: str) -> None:
        self.marker = utf8(marker)
        self.short = len(utf8(value)) < _SHORTEST_ANYWHERE
        self._value = value

    @cached_property
    def _spellings(self) -> list[Spelling]:
        cases = [self._value]
        # Header names and host names come back in another letter case. A short secret might be a word.
        if len(self._value) >= _SHORTEST_IN_ANY_CASE:
            cases += [self._value.lower(), self._value.upper()]
        spellings = [escaped(case) for case in dict.fromkeys(cases)]
        if not self.short:
            spellings += in_base64(self._value)
        return spellings

    def may_be_in(self, data: bytes) -> bool:
        return any(spelling.clue in data for spelling in self._spellings)

    def spans(self, data: bytes) -> Iterator[tuple[int, int]]:
        """Yields the start and end of each place that shows the secret."""
        for spelling in self._spellings:
            if spelling.clue not in data:
                continue
            for match in re2.compile(spelling.pattern.encode(), _OPTIONS).finditer(data):
                start, end = match.span()
                if not self.short or _stands_alone(data, start, end):
                    yield start, end


def _stands_alone(data: bytes, start: int, end: int) -> bool:
    before = data[start - 1 : start]
    after = data[end : end + 1]
    return not before.isalnum() and not after.isalnum()


def _replaced(data: bytes, secrets: list[_Secret]) -> bytes:
    """Puts markers in place of the secrets. It finds all first, so that two that overlap leave no tail."""
    found = [(start, end, secret.marker) for secret in secrets for start, end in secret.spans(data)]
    # From left to right, and of those that start together the longest first.
    found.sort(key=lambda span: (span[0], -span[1]))
    pieces: list[bytes] = []
    done = 0
    for start, end, marker in found:
        if end > done:
            pieces += [data[done:start], marker]
            done = end
    pieces.append(data[done:])
    return b"".join(pieces)
