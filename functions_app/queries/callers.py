"""Finding a caller's rows, however the number was punctuated in them or by whoever asks."""

import re
from typing import TypeVar

from django.db.models import F, Model, QuerySet

from functions_app.integrations.phones import without_address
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

    Besides the same number, it takes the same digits however few they are, since those share stored values.
    """
    return caller_key(written) == caller_key(caller) or same_caller(written, caller)


def keys_of_caller(values: QuerySet[Row], caller: str) -> set[str]:
    """Gives the owners under which a caller's values can be stored.

    A number has several: +44 020… has another than +44 20…, and a SIP address is its own.
    """
    number = without_address(caller)
    keys = {caller_key(caller), caller_key(number)}
    if not is_phone_number(number):
        return keys
    for owner in _holding_in_order(values, caller_key(number)[-STABLE_DIGITS:], column="owner"):
        if same_caller(owner, caller) or same_caller(f"+{owner}", caller):
            keys.add(owner)
    return keys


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
    number = without_address(caller)
    key = caller_key(number)
    if not is_name(key):
        return set()
    if not is_phone_number(number):
        return _callers(rows.filter(caller=caller))
    candidates = _holding_in_order(rows, key[-STABLE_DIGITS:])
    return {candidate for candidate in candidates if is_filed_as(candidate, caller)}


def _holding_in_order(rows: QuerySet[Row], digits: str, column: str = "caller") -> set[str]:
    return _callers(rows.filter(Like(F(column), f"%{'%'.join(digits)}%")), column)


def _callers(rows: QuerySet[Row], column: str = "caller") -> set[str]:
    return set(rows.order_by().values_list(column, flat=True).distinct())
