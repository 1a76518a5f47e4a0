"""The routes that list and delete what functions keep with `air.store`."""

from datetime import datetime
from typing import Literal

from ninja import Query, Router, Schema
from pydantic import BaseModel, Field

from console.api.keys import KeyedRequest
from console.api.paging import PAGE_SIZE, Limit, Page, page
from functions_app.actions import store_entries
from functions_app.actions.errors import Invalid
from functions_app.json_types import Json
from functions_app.limits import limits
from functions_app.models import StoredValue
from functions_app.queries.stored_values import Match, bytes_used

router = Router(tags=["Store"])


class Filters(Schema):
    q: str = Field("", description="A part of the key, the caller or the value, in any case.")
    scope: Literal["agent", "service", "caller"] | None = None
    agent: str = Field("", description="The slug of the agent whose own scope the entries are in.")
    key: str = Field("", description="The whole key.")
    caller: str = Field("", description="The caller whose scope they are in, however a number is punctuated.")

    def as_match(self) -> Match:
        return Match(self.q, self.scope or "", self.agent, self.key, self.caller)


class EntrySummary(BaseModel):
    id: int = Field(description="Setting the key again gives a new id. An increment keeps it.")
    key: str
    scope: str
    agent: str | None
    caller: str | None = Field(description="A phone number's digits alone, or any other caller as it is.")
    secret: bool
    set_at: datetime
    expires_at: datetime | None


class Entry(EntrySummary):
    value: Json = Field(description="null for a secret.")


class EntryPage(Page[EntrySummary]):
    used_bytes: int = Field(description="What all the service's entries take.")
    limit_bytes: int


class Deleted(BaseModel):
    deleted: int


@router.get("/store", response=EntryPage)
def list_store_entries(
    request: KeyedRequest, filters: Query[Filters], after: int | None = None, limit: Limit = PAGE_SIZE
) -> EntryPage:
    """The store's entries without their values, newest first."""
    entries = store_entries.find_entries(request.auth, filters.as_match())
    if after is not None:
        entries = entries.filter(pk__lt=after)
    found = page(request, entries, limit, present=_summary, cursor="pk")
    used = bytes_used(request.auth.service)
    return EntryPage(items=found.items, next=found.next, used_bytes=used, limit_bytes=limits().store_bytes)


@router.delete("/store", response=Deleted)
def delete_store_entries(request: KeyedRequest, filters: Query[Filters], all: bool = False) -> Deleted:
    """Deletes the entries that match the filters. Without any filter, it needs `all=true`."""
    _require_deliberate(request)
    match = filters.as_match()
    if match == Match() and not all:
        raise Invalid("Give a filter, or all=true to delete every entry.")
    return Deleted(deleted=store_entries.delete_entries(request.auth, match=match))


@router.get("/store/{id}", response=Entry)
def get_store_entry(request: KeyedRequest, id: int) -> Entry:
    """One entry with its value, unless that is a secret."""
    entry = store_entries.get_entry(request.auth, id)
    return Entry(**dict(_summary(entry)), value=entry.shown_value)


@router.delete("/store/{id}", response={204: None})
def delete_store_entry(request: KeyedRequest, id: int) -> None:
    """Deletes an entry. If its key has been set again since, that is a 404, and the new value stays."""
    store_entries.delete_entry(request.auth, id=id)


def _require_deliberate(request: KeyedRequest) -> None:
    """Refuses a filter that is misspelt or blank, since to ignore it would delete more than was meant."""
    for name, value in request.GET.dict().items():
        if name not in (*Filters.model_fields, "all"):
            raise Invalid(f"There is no filter {name!r}. Use {', '.join(Filters.model_fields)}.")
        if not value.strip():
            raise Invalid(f"The filter {name!r} is blank. Give it a value, or leave it out.")


def _summary(entry: StoredValue) -> EntrySummary:
    return EntrySummary(
        id=entry.pk,
        key=entry.key,
        scope=entry.scope,
        agent=entry.agent.slug if entry.agent else None,
        caller=entry.caller,
        secret=entry.is_secret,
        set_at=entry.set_at,
        expires_at=entry.expires_at,
    )
