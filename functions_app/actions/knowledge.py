"""Adding, editing and deleting a service's documents.

New text is first stored out of sight, by `passages`. One transaction then shows its row and hides the old
one. No passage is touched there, since PostgreSQL would index each again.
"""

import re
from collections.abc import Sequence
from itertools import chain, islice
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.core.validators import URLValidator
from django.db import IntegrityError
from django.utils import timezone

from functions_app.actions import passages
from functions_app.actions.actors import Actor
from functions_app.actions.errors import Conflict, Invalid, NotFound
from functions_app.actions.inputs import one_line, storable_text
from functions_app.formats.documents.front_matter import MAX_TITLE, split_front_matter
from functions_app.formats.text import clean_text
from functions_app.json_types import JsonObject
from functions_app.limits import limits
from functions_app.models import Document, Role
from functions_app.queries.documents import documents_of, numbered

MOST_HEADINGS = 100_000
HEADING = re.compile(r"(?m)^ {0,3}#+[ \t]")
INTERRUPTED = "Storing took too long, or the service was deleted, so nothing was changed. Try again."


class NewDocument(NamedTuple):
    # If blank, the text's front matter must have one.
    title: str
    text: str
    url: str = ""
    file_name: str = ""
    # The document whose place and id it takes, as the actor last saw it.
    replaces: Document | None = None


class _Change(NamedTuple):
    new: Document
    old: Document | None
    # False if the old row and its passages stay, and so `new` is never saved.
    has_passages: bool


def get_document(actor: Actor, id: int, *, with_text: bool = False) -> Document:
    documents = documents_of(actor.service)
    if with_text:
        # In the same query, so that it is this revision's text.
        documents = documents.defer(None)
    document = documents.filter(numbered(id)).first()
    if document is None:
        raise NotFound("There is no such document.")
    return document


def add_document(actor: Actor, *, title: str, text: str, url: str = "") -> Document:
    return add_documents(actor, [NewDocument(title, text, url)])[0]


def edit_document(
    actor: Actor,
    *,
    id: int,
    title: str | None = None,
    text: str | None = None,
    url: str | None = None,
    base_revision: int | None = None,
) -> Document:
    """Changes what is not None. Without a title, a changed title in the front matter is taken."""
    actor.require(Role.EDITOR)
    old = get_document(actor, id, with_text=True)
    if base_revision not in (None, old.revision):
        raise _changed_meanwhile(old)
    if text is None:
        text = old.text
    if title is None:
        title = _title_after_edit(old, text)
    if url is None:
        url = old.url
    return add_documents(actor, [NewDocument(title, text, url, replaces=old)])[0]


def add_documents(actor: Actor, new: Sequence[NewDocument]) -> list[Document]:
    """Adds all of the documents, each in the place of the one that it replaces, or none."""
    actor.require(Role.EDITOR)
    _require_replacing_once(new)
    changes = [_plan(actor, entry) for entry in new]
    staged = [change.new for change in changes if change.has_passages]
    _require_few_headings(staged)
    try:
        for document in staged:
            passages.stage(document)
        with actor.writing():
            return [_finish(actor, change) for change in changes]
    except IntegrityError as error:
        raise Conflict(INTERRUPTED) from error
    finally:
        # Whichever is unfinished goes: the new rows after a failure, and else the old ones.
        replaced = [change.old for change in changes if change.old]
        for document in [*staged, *replaced]:
            passages.clear(document)


def delete_document(actor: Actor, *, id: int) -> None:
    with actor.writing():
        document = get_document(actor, id)
        passages.discard(Document.objects.filter(pk=document.pk))
        actor.audit("document.delete", document.title)
    passages.clear(document)


def _title_after_edit(old: Document, text: str) -> str:
    title = split_front_matter(clean_text(text)).title
    if title in ("", split_front_matter(old.text).title):
        return old.title
    return title


def _plan(actor: Actor, entry: NewDocument) -> _Change:
    new = _unsaved_document(actor, entry)
    old = entry.replaces
    if old is None:
        return _Change(new, None, has_passages=True)
    # The title is indexed with every passage.
    is_same = new.title == old.title and passages.holds(old, new.text)
    return _Change(new, old, has_passages=not is_same)


def _unsaved_document(actor: Actor, new: NewDocument) -> Document:
    text = clean_text(new.text)
    parts = split_front_matter(text)
    title = new.title.strip() or parts.title
    if not title:
        raise Invalid("Give the document a title.")
    title = one_line(title, what="The title", max_length=MAX_TITLE)
    storable_text(text, what=title, max_bytes=limits().upload_bytes)
    if not text.strip():
        raise Invalid(f"{title} has no text.")
    if not parts.body.strip():
        raise Invalid(f"{new.file_name or title} has no text after its front matter.")
    return Document(
        service=actor.service,
        title=title,
        text=text,
        characters=0,
        url=_link(new.url),
        file_name=storable_text(new.file_name, what="The file's name"),
        added_by=actor.label,
    )


def _link(url: str) -> str:
    if not url:
        return ""
    link = one_line(url, what="The link", max_length=2000)
    try:
        URLValidator(schemes=["http", "https"])(link)
    except ValidationError:
        raise Invalid("The link must be a web address that starts with https:// or http://.") from None
    return link


def _require_replacing_once(new: Sequence[NewDocument]) -> None:
    replaced = set()
    for old in filter(None, (entry.replaces for entry in new)):
        if old in replaced:
            raise Invalid(f"Only one file can replace {old.title}. Keep both for the other.")
        replaced.add(old)


def _require_few_headings(documents: Sequence[Document]) -> None:
    """Refuses too many headings. Each starts a passage, so size alone does not bound the work."""
    headings = chain.from_iterable(HEADING.finditer(document.text) for document in documents)
    beyond_the_limit = islice(headings, MOST_HEADINGS, None)
    if any(beyond_the_limit):
        raise Invalid(f"That is more than {MOST_HEADINGS:,} headings at once. Add less at a time.")


def _finish(actor: Actor, change: _Change) -> Document:
    if change.old is None:
        return _finish_adding(actor, change.new)
    return _finish_editing(actor, change, _unchanged(actor, change.old))


def _finish_adding(actor: Actor, document: Document) -> Document:
    _show(document)
    actor.audit("document.add", document.title)
    return document


def _finish_editing(actor: Actor, change: _Change, old: Document) -> Document:
    new = change.new
    if not change.has_passages and new.url == old.url and new.file_name in ("", old.file_name):
        return old
    detail = _what_changed(old, new)
    edited = {
        "url": new.url,
        "file_name": new.file_name or old.file_name,
        "revision": old.revision + 1,
        "edited_by": actor.label,
        "edited_at": timezone.now(),
    }
    old_row = Document.objects.filter(pk=old.pk)
    if change.has_passages:
        passages.discard(old_row)
        _show(new, first_id=old.number, added_by=old.added_by, added_at=old.added_at, **edited)
    else:
        old_row.update(**edited)
    actor.audit("document.edit", new.title, id=old.number, revision=old.revision + 1, **detail)
    return get_document(actor, old.number)


def _show(document: Document, **fields: object) -> None:
    """Finishes a staged row, unless housekeeping has taken it for abandoned."""
    document.characters = len(document.text)
    row = Document.objects.filter(pk=document.pk, revision__gt=0)
    if not row.update(characters=document.characters, **fields):
        raise Conflict(INTERRUPTED)


def _unchanged(actor: Actor, seen: Document) -> Document:
    """Looks a document up again. Raises Conflict if it is no longer as it was seen."""
    current = documents_of(actor.service).filter(numbered(seen.number)).first()
    if current is None:
        raise Conflict(f"{seen.title} was deleted meanwhile.")
    if current.revision != seen.revision:
        raise _changed_meanwhile(current)
    return current


def _changed_meanwhile(current: Document) -> Conflict:
    who = current.edited_by or current.added_by
    return Conflict(f"{who} has saved {current.title} meanwhile. It is now at revision {current.revision}.")


def _what_changed(old: Document, new: Document) -> JsonObject:
    detail: JsonObject = {"characters": len(new.text), "old_characters": old.characters}
    if new.title != old.title:
        detail |= {"title": new.title, "old_title": old.title}
    if new.url != old.url:
        # Not the link itself, which may hold a token.
        detail["link_changed"] = True
    if new.file_name:
        detail["file"] = new.file_name
    return detail
