"""Cuts the API's lists into pages. A page starts after an item, so that new items shift nothing."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Generic, TypeVar

from django.db.models import QuerySet
from django.http import HttpRequest, QueryDict
from ninja import Query
from pydantic import BaseModel, Field

from console.api.origin import public_origin

Item = TypeVar("Item")
Limit = Annotated[int, Query(ge=1, le=500, description="The most items on a page.")]
PAGE_SIZE = 100


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None = Field(description="The URL of the next page; null on the last.")


def page(
    request: HttpRequest,
    rows: Sequence[Any] | QuerySet[Any],
    limit: int,
    *,
    present: Callable[[Any], Item],
    cursor: str,
    place: Callable[[Any], str] | None = None,
) -> Page[Item]:
    """Builds a page of at most `limit` items from `rows`, which start at this page.

    `cursor` names the attribute of a row that the next page gets as `after`. If that is no sort key,
    `place` gives one as `place`, by which the list goes on should the row be deleted meanwhile.
    """
    # One row more than fits tells whether there is a next page.
    found = list(rows[: limit + 1])
    shown = found[:limit]
    next_url = None
    if len(found) > limit:
        last = shown[-1]
        query = request.GET.copy()
        query["after"] = str(getattr(last, cursor))
        if place is not None:
            query["place"] = place(last)
        next_url = _url_with(request, query)
    return Page(items=[present(row) for row in shown], next=next_url)


def _url_with(request: HttpRequest, query: QueryDict) -> str:
    return f"{public_origin(request)}{request.path}?{query.urlencode()}"
