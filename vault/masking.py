"""Keeps secrets out of what people and models see."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from math import ceil
from typing import Any, NamedTuple

from vault.matching import Clues
from vault.spellings import Spelling, escaped, in_base64, utf8

# Of fixed length, so that a form does not give away a secret's.
MASK = "•" * 12

# A shorter secret occurs by chance in ordinary words, so it is replaced only where it stands alone.
_SHORTEST_ANYWHERE = 4
_SHORTEST_IN_ANY_CASE = 8
# Each character that is no letter or digit has many escapes, and RE2 bounds the size of a pattern.
_MOST_SIGNS = 5000
_SIGN = re.compile("[^A-Za-z0-9]")


def marker_for(name: str) -> str:
    return f"[redacted {name}]"


def name_in(marker: str) -> str:
    """Undoes `marker_for`."""
    return marker.removeprefix("[redacted ").removesuffix("]")


class Redactor:
    """Replaces each secret, however it is escaped or encoded, by its marker.

    Making one takes longer the more secrets it has, but using it does not. Threads can share one.
    """

    def __init__(self, marked: Iterable[tuple[str, str]], *, beside: "Redactor | None" = None) -> None:
        """Takes pairs of a secret's value and its marker. It also redacts all that `beside` does."""
        self._indexes: list[_Index] = []
        if beside is not None:
            self._indexes += beside._indexes
        # Space around a pasted value is often trimmed on its way out.
        trimmed = [(value.strip(), utf8(marker)) for value, marker in marked if value.strip()]
        if trimmed:
            self._indexes.append(_Index(trimmed))

    @classmethod
    def named(cls, *secrets: Mapping[str, str], beside: "Redactor | None" = None) -> "Redactor":
        """Makes one from mappings of name to value. Each marker shows its secret's name."""
        marked = [(value, marker_for(name)) for mapping in secrets for name, value in mapping.items()]
        return cls(marked, beside=beside)

    @property
    def has_secrets(self) -> bool:
        return bool(self._indexes)

    def suspects(self, text: str) -> list[str]:
        """Gives a marker for each spelling of a secret that the text may hold. No other is in it.

        It goes by letters and digits alone, so the `repr` of some data can stand for all the text in it.
        """
        suspects, _markers = self._search(utf8(text))
        return [suspect.marker.decode(errors="surrogatepass") for suspect in suspects]

    def text(self, text: str) -> str:
        if not self._indexes:
            return text
        data = utf8(text)
        suspects, markers = self._search(data)
        if not suspects:
            return text
        # Long ones first, since replacing one can leave a short one standing alone.
        for short in (False, True):
            chosen = [suspect for suspect in suspects if suspect.short == short]
            if chosen:
                data = _replaced_between(markers, data, chosen)
                markers += [suspect.marker for suspect in chosen]
        return data.decode(errors="surrogatepass")

    def value(self, value: Any) -> Any:
        """Gives a redacted copy of JSON-like data, keys too. A number that shows a secret becomes text."""
        if not self._indexes or isinstance(value, bool):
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

    def _search(self, data: bytes) -> tuple[list["_Sought"], list[bytes]]:
        """Gives the spellings that may be in the data, and the markers that are in it already."""
        suspects: list[_Sought] = []
        markers: list[bytes] = []
        for index in self._indexes:
            found = index.clues.found_in(data)
            if found:
                suspects += index.suspects(found)
                markers += sorted(found & index.markers)
        return suspects, markers


class _Sought(NamedTuple):
    """One spelling of one secret."""

    # The secret's place in its index. Of two that are equal, the first gives the marker.
    place: int
    marker: bytes
    short: bool
    spelling: Spelling

    def spans(self, data: bytes) -> Iterator[tuple[int, int]]:
        for start, end in self.spelling.spans(data):
            if not self.short or _stands_alone(data, start, end):
                yield start, end


class _Index:
    """Some secrets' spellings, by the clues that give them away."""

    def __init__(self, marked: list[tuple[str, bytes]]) -> None:
        all_sought = [
            _Sought(place, marker, _is_short(value), spelling)
            for place, (value, marker) in enumerate(marked)
            for piece in _pieces(value)
            for spelling in _spellings(piece)
        ]
        sharing = Counter(clue for sought in all_sought for clue in sought.spelling.clues)
        self._by_clue: dict[bytes, list[_Sought]] = defaultdict(list)
        for sought in all_sought:
            # Many secrets may start alike, so each goes under the clue that the fewest share.
            self._by_clue[min(sought.spelling.clues, key=sharing.__getitem__)].append(sought)
        self.markers = {marker for _value, marker in marked}
        self.clues = Clues({*sharing, *self.markers})

    def suspects(self, found: set[bytes]) -> list[_Sought]:
        """Gives the spellings whose clues have all been found."""
        candidates = [sought for clue in found for sought in self._by_clue.get(clue, ())]
        suspects = [sought for sought in candidates if sought.spelling.clues <= found]
        return sorted(suspects, key=lambda sought: sought.place)


def _is_short(secret: str) -> bool:
    return len(utf8(secret)) < _SHORTEST_ANYWHERE


def _pieces(secret: str) -> list[str]:
    """Cuts a secret that is too much for one pattern into pieces of even length, each sought by itself."""
    if len(secret) <= _MOST_SIGNS or len(_SIGN.findall(secret)) <= _MOST_SIGNS:
        return [secret]
    length = ceil(len(secret) / ceil(len(secret) / _MOST_SIGNS))
    return [secret[start : start + length] for start in range(0, len(secret), length)]


def _spellings(secret: str) -> list[Spelling]:
    cases = [secret]
    # Header names and host names come back in another letter case. A short secret might be a word.
    if len(secret) >= _SHORTEST_IN_ANY_CASE:
        cases += [secret.lower(), secret.upper()]
    spellings = [escaped(case) for case in dict.fromkeys(cases)]
    if not _is_short(secret):
        spellings += in_base64(secret)
    return spellings


def _stands_alone(data: bytes, start: int, end: int) -> bool:
    before = data[start - 1 : start]
    after = data[end : end + 1]
    return not before.isalnum() and not after.isalnum()


def _replaced_between(markers: list[bytes], data: bytes, suspects: list[_Sought]) -> bytes:
    """Leaves markers alone, so that a second pass changes nothing even if a secret is "redacted"."""
    if not markers:
        return _replaced(data, suspects)
    any_marker = b"|".join(map(re.escape, dict.fromkeys(markers)))
    # The markers land at the odd places, and the text between them at the even ones.
    pieces = re.split(b"(%b)" % any_marker, data)
    pieces[::2] = [_replaced(piece, suspects) for piece in pieces[::2]]
    return b"".join(pieces)


def _replaced(data: bytes, suspects: list[_Sought]) -> bytes:
    """Puts markers in place of the secrets. It finds all first, so that two that overlap leave no tail."""
    found = [(start, end, suspect.marker) for suspect in suspects for start, end in suspect.spans(data)]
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
