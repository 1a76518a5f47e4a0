"""Finding a caller's rows, however the number was punctuated in them or by whoever asks."""

import re
from typing import TypeVar

from django.db.models import F, Model, QuerySet

from functions_app.queries.patterns import Like
from functions_app.runtime.callers import as_seen, caller_key, is_phone_number
from functions_app.runtime.values import is_name

Row = TypeVar("Row", bound=Model)

# A number without its country code, or only its last digits.
_NUMBERS_END = re.compile(r"[0-9 ()./\-\u2010-\u2015]+")
FEWEST_LAST_DIGITS = 4


def of_caller(rows: QuerySet[Row], caller: str) -> QuerySet[Row]:
    """Narrows rows that have a column `caller` to those of this one. A blank caller has none."""
    return rows.filter(caller__in=_spellings(rows, caller))


def callers_meant(rows: QuerySet[Row], typed: str) -> set[str]:
    """Gives the rows' spellings of a caller or, if they have none, the callers that someone may mean by it.

    It is for searching only, since those can be several people.
    """
    typed = as_seen(typed).rstrip()
    caller = typed.lstrip()
    # A + that was not escaped in a URL arrives as a space.
    readings = {caller, typed.replace(" ", "+")}
    # Those of one number have the same key, and need one search.
    by_key = {caller_key(reading): reading for reading in readings}
    exact = {found for reading in by_key.values() for found in _spellings(rows, reading)}
    if exact or not is_name(caller):
        return exact
    digits = _last_digits(caller)
    if len(digits) < FEWEST_LAST_DIGITS:
        return _callers(rows.filter(caller__iexact=caller))
    numbers = filter(is_phone_number, _holding_in_order(rows, digits))
    return {number for number in numbers if caller_key(number).endswith(digits)}


def _last_digits(typed: str) -> str:
    """Gives the digits with which the number ends. Blank if it is no number, or has a plus."""
    if not _NUMBERS_END.fullmatch(typed):
        return ""
    digits = re.sub(r"[^0-9]", "", typed)
    if is_phone_number(typed):
        # A leading 0 is dialled only from within the country.
        return digits.removeprefix("0")
    return digits


def _spellings(rows: QuerySet[Row], caller: str) -> set[str]:
    """Gives the ways in which the rows have written this caller."""
    key = caller_key(caller)
    if not is_name(key):
        return set()
    if not is_phone_number(caller):
        return _callers(rows.filter(caller=caller))
    return {candidate for candidate in _holding_in_order(rows, key) if caller_key(candidate) == key}


def _holding_in_order(rows: QuerySet[Row], digits: str) -> set[str]:
    return _callers(rows.filter(Like(F("caller"), f"%{'%'.join(digits)}%")))


def _callers(rows: QuerySet[Row]) -> set[str]:
    return set(rows.order_by().values_list("caller", flat=True).distinct())
