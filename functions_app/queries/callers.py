"""Finding a caller's rows, however the number was punctuated in them or by whoever asks."""

from typing import TypeVar

from django.db.models import F, Model, QuerySet

from functions_app.queries.patterns import Like
from functions_app.runtime.callers import caller_key
from functions_app.runtime.values import is_name

Row = TypeVar("Row", bound=Model)


def of_caller(rows: QuerySet[Row], caller: str) -> QuerySet[Row]:
    """Narrows rows that have a column `caller` to those of this one. A blank caller has none."""
    return rows.filter(caller__in=caller_spellings(rows, caller))


def caller_spellings(rows: QuerySet[Row], caller: str) -> set[str]:
    """Gives the ways in which the rows may have written this caller."""
    key = caller_key(caller)
    if not is_name(key):
        return set()
    if not (key.isascii() and key.isdigit()):
        return {caller}
    digits_in_order = Like(F("caller"), f"%{'%'.join(key)}%")
    candidates = rows.filter(digits_in_order).order_by().values_list("caller", flat=True).distinct()
    return {candidate for candidate in candidates if caller_key(candidate) == key}
