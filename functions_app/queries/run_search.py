"""Finding the runs whose arguments or reply hold a text, in any case.

The database compares the stored JSON as text, which lets a few runs too many through, and Python confirms
each. So there is no index to keep in step with masking and erasing.
"""

import json
import re
import unicodedata
from contextlib import nullcontext
from itertools import islice
from typing import Any

from django.db import connection, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Case, F, Func, Q, QuerySet, TextField, When
from django.db.models.functions import Cast
from django.db.models.sql.compiler import SQLCompiler

from functions_app.json_types import Json
from functions_app.models import Run
from functions_app.queries.patterns import Like, literal

LONGEST_SEARCH = 300
# Rows can be large, and the search stops as soon as it has enough.
ROWS_AT_A_TIME = 200
REPLY_KEY = '"reply": '
# As `CallResult.as_json` orders its fields. No text can hold this, since its quotes would be escaped.
AFTER_REPLY = '", "error": '

# ASCII but for the s, and Cyrillic but for the letters with an accent.
_SPELLED_ONE_WAY = re.compile(r"[ -rt-~\u0430-\u0438\u043a-\u044f]+")
_read_json = json.JSONDecoder().raw_decode


class UpToReplysEnd(Func):
    """A stored result, cut off before its reply's closing quote. What follows holds words such as `error`."""

    template = f"substr(%(expressions)s, 1, instr(%(expressions)s || '{AFTER_REPLY}', '{AFTER_REPLY}') - 1)"
    output_field = TextField()

    def as_postgresql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> Any:
        template = f"split_part(%(expressions)s, '{AFTER_REPLY}', 1)"
        return self.as_sql(compiler, connection, template=template)


def ids_holding(runs: QuerySet[Run], text: str, *, limit: int) -> list[int]:
    """Gives the primary keys of the first of these runs that hold the text."""
    sought = _folded(text)
    # Outside a transaction, PostgreSQL would find every row before it gave the first. SQLite's would lock.
    reading = transaction.atomic() if connection.vendor == "postgresql" else nullcontext()
    with reading:
        rows = _candidates(runs, text).iterator(ROWS_AT_A_TIME)
        found = (id for id, arguments, result in rows if _holds(arguments, result, sought))
        ids = list(islice(found, limit))
        rows.close()  # type: ignore[attr-defined]
    return ids


def _candidates(runs: QuerySet[Run], text: str) -> QuerySet[Run, Any]:
    """Gives each run's id, and those of its two texts that may hold the text."""
    arguments = Cast("arguments", TextField())
    result = UpToReplysEnd(F("result"))
    in_arguments = _may_hold(arguments, text)
    in_reply = _may_hold(result, text, after=f'{REPLY_KEY}"%')
    return runs.filter(in_arguments | in_reply).values_list(
        "pk", arguments, Case(When(in_reply, then=result))
    )


def _may_hold(stored: Func, text: str, *, after: str = "") -> Q:
    patterns = _patterns(text)
    in_any_spelling = Q(*(Like(stored, f"%{after}{pattern}%") for pattern in patterns), _connector=Q.OR)
    if len(patterns) == 1:
        return in_any_spelling
    # Each pattern takes a pass over the text, so one that all of them imply goes first.
    shared = max(_SPELLED_ONE_WAY.findall(_folded(text)), key=len, default="")
    return Q(Like(stored, f"%{after}{_pattern(shared)}%")) & in_any_spelling


def _patterns(text: str) -> set[str]:
    """Gives patterns for the text as JSON has it: with accents joined or apart, and with ß or ss."""
    folded = _folded(text)
    variants = {text, folded, folded.replace("ss", "ß")}
    spellings = {unicodedata.normalize(form, variant) for variant in variants for form in ("NFC", "NFD")}
    return set(map(_pattern, spellings))


def _pattern(text: str) -> str:
    return "".join(map(_letter_pattern, text))


def _letter_pattern(letter: str) -> str:
    r"""Matches a letter in each case. É and é are stored as \u00c9 and \u00e9, which gives \u00_9."""
    stored = _as_stored(letter)
    # A Greek sigma has another lower case at the end of a word.
    at_the_end = f"a{letter.upper()}".lower()[1:]
    cases = map(_as_stored, {letter, letter.lower(), letter.upper(), at_the_end})
    pattern = ""
    for characters in zip(*(case for case in cases if len(case) == len(stored)), strict=True):
        is_same_in_all = len(set(characters)) == 1
        pattern += literal(characters[0]) if is_same_in_all else "_"
    return pattern


def _as_stored(text: str) -> str:
    return json.dumps(text)[1:-1].lower()


def _holds(arguments: str | None, result: str | None, sought: str) -> bool:
    if result is not None:
        reply, _ = _read_json(f'{result}"', result.index(REPLY_KEY) + len(REPLY_KEY))
        if sought in _folded(reply):
            return True
    if arguments is None:
        return False
    value, _ = _read_json(arguments)
    # No search can hold a NUL, so none matches across two values.
    return sought in _folded("\0".join(_texts_in(value)))


def _texts_in(value: Json) -> list[str]:
    """Gives the texts and numbers in a value, without the names of its fields."""
    texts = []
    waiting = [value]
    for item in waiting:
        if isinstance(item, str):
            texts.append(item)
        elif isinstance(item, dict):
            waiting += item.values()
        elif isinstance(item, list):
            waiting += item
        elif item is not None and not isinstance(item, bool):
            texts.append(str(item))
    return texts


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text.casefold())
