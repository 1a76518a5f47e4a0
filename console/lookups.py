"""Makes `__icontains` ignore the case of every letter, on both databases.

SQLite's LIKE knows the case of A to Z only, and so does PostgreSQL's UPPER in the C locale.
"""

import re
import unicodedata
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models.lookups import IContains, Regex
from django.db.models.sql.compiler import SQLCompiler

# PostgreSQL refuses a pattern that is too complex, and nothing that is searched needs more to be found.
LONGEST_SEARCH = 300


class ContainsInAnyCase(IContains):
    def as_sql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> Any:
        if not isinstance(self.rhs, str) or self.rhs.isascii():
            return super().as_sql(compiler, connection)
        letters = unicodedata.normalize("NFC", self.rhs[:LONGEST_SEARCH])
        pattern = "".join(map(_any_spelling, letters))
        return Regex(self.lhs, pattern).as_sql(compiler, connection)


def _any_spelling(letter: str) -> str:
    """Gives a pattern for a letter in each case, with any accent joined to it or apart from it."""
    # A Greek sigma has another lower case at the end of a word.
    at_the_end = f"a{letter}".lower()[1:]
    cases = {letter, letter.lower(), letter.upper(), letter.casefold(), at_the_end}
    spellings = {unicodedata.normalize(form, case) for case in cases for form in ("NFC", "NFD")}
    return f"(?:{'|'.join(map(re.escape, sorted(spellings)))})"
