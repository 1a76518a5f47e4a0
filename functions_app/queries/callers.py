"""Finding a caller's rows, however the number was punctuated in them or by whoever asks."""

import re
from typing import TypeVar

from django.db.models import F, Model, QuerySet

from functions_app.queries.patterns import Like
from functions_app.runtime.callers import as_seen, caller_key, is_phone_number, same_caller
from functions_app.runtime.values import is_name

Row = TypeVar("Row", bound=Model)

# A number without its country code, or only its last digits.
_NUMBERS_END = re.compile(r"[0-9 ()./\-\u2010-\u2015]+")
FEWEST_LAST_DIGITS = 4
# However a number is written, it ends in these. Before them, some spellings have a digit more.
STABLE_DIGITS = 6


def of_caller(rows: QuerySet[Row], caller: str) -> QuerySet[Row]:
    """Narrows rows that have a column `caller` to those of this one. A blank caller has none."""
    return rows.filter(caller__in=_spellings(rows, caller))


def is_filed_as(written: str, caller: str) -> bool:
    """Says whether a search or an erasure for `caller` takes a row that has `written` as its caller.

    Besides the same number, it takes the same digits without a plus, since those share stored values.
    """
    return caller_key(written) == caller_key(caller) or same_caller(written, caller)


def keys_of_caller(values: QuerySet[Row], caller: str) -> set[str]:
    """Gives the owners under which a caller's values can be stored. +44 020… has another than +44 20…."""
    key = caller_key(caller)
    if not is_phone_number(caller):
        return {key}
    owners = _holding_in_order(values, key[-STABLE_DIGITS:], column="owner")
    return {key} | {owner for owner in owners if same_caller(f"+{owner}", caller)}


def callers_meant(rows: QuerySet[Row], typed: str) -> set[str]:
    """Gives the rows' spellings of a caller or, if they have none, the callers that someone may mean by it.

    It is for searching only, since those can be several people.
    """
    typed = as_seen(typed).rstrip()
    caller = typed.lstrip()
    # A + that was not escaped in a URL arrives as a space.
    readings = (caller, typed.replace(" ", "+"))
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
    candidates = _holding_in_order(rows, key[-STABLE_DIGITS:])
    return {candidate for candidate in candidates if is_filed_as(candidate, caller)}


def _holding_in_order(rows: QuerySet[Row], digits: str, column: str = "caller") -> set[str]:
    return _callers(rows.filter(Like(F(column), f"%{'%'.join(digits)}%")), column)


def _callers(rows: QuerySet[Row], column: str = "caller") -> set[str]:
    return set(rows.order_by().values_list(column, flat=True).distinct())
