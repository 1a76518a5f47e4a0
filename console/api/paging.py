"""Lists come a page at a time. A page starts after an item, so that new items shift nothing."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Generic, TypeVar

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Query
from pydantic import BaseModel, Field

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
) -> Page[Item]:
    """`rows` start at this page. `cursor` names the attribute that the next page gets as `after`."""
    found = list(rows[: limit + 1])
    following = _url_after(request, getattr(found[limit - 1], cursor)) if len(found) > limit else None
    return Page(items=[present(row) for row in found[:limit]], next=following)


def _url_after(request: HttpRequest, cursor: object) -> str:
    query = request.GET.copy()
    query["after"] = str(cursor)
    origin = settings.PUBLIC_URL or f"{request.scheme}://{request.headers.get('Host')}"
    return f"{origin}{request.path}?{query.urlencode()}"
