"""Searches bytes with RE2, and leaves nothing in RE2's cache of patterns, which would outlive a secret."""

from collections.abc import Iterable
from typing import Any

import re2

# Up to this many clues, looking for each in turn is as quick as RE2, and needs no compiling.
_FEW_CLUES = 32

BYTE_OPTIONS = re2.Options()
BYTE_OPTIONS.encoding = re2.Options.Encoding.LATIN1
BYTE_OPTIONS.longest_match = True
BYTE_OPTIONS.log_errors = False  # The log line would quote the pattern.
BYTE_OPTIONS.max_mem = 256 * 1024 * 1024  # a ceiling, high enough for a whole key file


def compile_uncached(pattern: str | bytes, options: Any) -> Any:
    """Does what `re2.compile` does, but the pattern is forgotten with the result."""
    # A filter is the binding's one public way past its cache.
    holder = re2.Filter()
    return holder.re(holder.Add(pattern, options))


class Clues:
    """Finds which of many pieces of text occur in another, in one pass however many they are."""

    def __init__(self, clues: Iterable[bytes]) -> None:
        self._clues = list(clues)
        self._set = None
        if len(self._clues) > _FEW_CLUES:
            self._set = re2.Set.SearchSet(BYTE_OPTIONS)
            for clue in self._clues:
                self._set.Add(re2.escape(clue))
            # This one is in every text. RE2 reports a search that failed as one that found nothing.
            self._set.Add(b"$")
            self._set.Compile()

    def found_in(self, data: bytes) -> set[bytes]:
        places = None
        if self._set is not None:
            places = self._set.Match(data)
        if places is None:
            return {clue for clue in self._clues if clue in data}
        return {self._clues[place] for place in places if place < len(self._clues)}
