"""Adding and deleting a service's documents."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.core.validators import URLValidator
from django.db import IntegrityError

from functions_app.actions.actors import Actor
from functions_app.actions.errors import Conflict, Invalid, NotFound
from functions_app.actions.inputs import one_line, storable_text
from functions_app.formats.documents.passages import split_passages
from functions_app.formats.text import clean_text
from functions_app.limits import limits
from functions_app.models import Document, Passage, Role
from functions_app.queries.search import index_words

# How many passages one transaction writes or deletes.
BATCH = 200
MOST_HEADINGS = 100_000
HEADING = re.compile(r"(?m)^ {0,3}#+[ \t]")
DELETED_MEANWHILE = "A document was deleted while it was being added, so none was added. Try again."


class NewDocument(NamedTuple):
    title: str
    text: str
    url: str = ""


def get_document(actor: Actor, id: int) -> Document:
    document = actor.service.documents.defer("text").filter(pk=id).first()
    if document is None:
        raise NotFound("There is no such document.")
    return document


def add_document(actor: Actor, *, title: str, text: str, url: str = "") -> Document:
    return add_documents(actor, [NewDocument(title, text, url)])[0]


def add_documents(actor: Actor, new: Sequence[NewDocument]) -> list[Document]:
    """Adds all of the documents or none.

    On SQLite one long transaction would hold up every call, so this takes many short ones and undoes
    them on failure. A document's `characters` is 0 until the last of them, which shows what a killed
    server left unfinished.
    """
    actor.require(Role.EDITOR)
    documents = [_unsaved_document(actor, entry) for entry in new]
    _require_few_headings(documents)
    try:
        for document in documents:
            _store(document)
        with actor.writing():
            for document in documents:
                _finish(actor, document)
    except BaseException as error:
        for document in documents:
            if document.pk:
                _remove(document)
        if isinstance(error, IntegrityError):
            raise Conflict(DELETED_MEANWHILE) from error
        raise
    return documents


def delete_document(actor: Actor, *, id: int) -> None:
    actor.require(Role.EDITOR)
    document = get_document(actor, id)
    _remove(document)
    actor.audit("document.delete", document.title)


def _unsaved_document(actor: Actor, new: NewDocument) -> Document:
    title = one_line(new.title, what="The title", max_length=200)
    text = storable_text(clean_text(new.text), what=title, max_bytes=limits().upload_bytes)
    if not text.strip():
        raise Invalid(f"{title} has no text.")
    return Document(
        service=actor.service, title=title, text=text, characters=0, url=_link(new.url), added_by=actor.label
    )


def _require_few_headings(documents: Sequence[Document]) -> None:
    """Refuses too many headings. Each starts a passage, so size alone does not bound the work."""
    headings = chain.from_iterable(HEADING.finditer(document.text) for document in documents)
    beyond_the_limit = islice(headings, MOST_HEADINGS, None)
    if any(beyond_the_limit):
        raise Invalid(f"That is more than {MOST_HEADINGS:,} headings at once. Add less at a time.")


def _store(document: Document) -> None:
    document.save()
    passages = _passages(document)
    while batch := list(islice(passages, BATCH)):
        with _giving_way():
            Passage.objects.bulk_create(batch)


def _finish(actor: Actor, document: Document) -> None:
    document.characters = len(document.text)
    updated = Document.objects.filter(pk=document.pk).update(characters=document.characters)
    if not updated:
        raise Conflict(DELETED_MEANWHILE)
    actor.audit("document.add", document.title)


def _remove(document: Document) -> None:
    """Deletes a document in short transactions, having first marked it as unfinished."""
    row = Document.objects.filter(pk=document.pk)
    row.update(characters=0, text="")
    while ids := list(document.passages.values_list("pk", flat=True)[:BATCH]):
        with _giving_way():
            Passage.objects.filter(pk__in=ids).delete()
    row.delete()


@contextmanager
def _giving_way() -> Iterator[None]:
    """Rests for as long as a write took: SQLite's writers do not queue, they try again now and then."""
    started = time.monotonic()
    yield
    time.sleep(min(time.monotonic() - started, 0.2))


def _link(url: str) -> str:
    if not url:
        return ""
    link = one_line(url, what="The link", max_length=2000)
    try:
        URLValidator(schemes=["http", "https"])(link)
    except ValidationError:
        raise Invalid("The link must be a web address that starts with https:// or http://.") from None
    return link


def _passages(document: Document) -> Iterator[Passage]:
    for section in split_passages(document.text):
        yield Passage(
            service=document.service,
            document=document,
            # The nearest heading goes along, since a passage is read away from its document.
            text="\n".join([*section.headings[-1:], section.text]),
            heading_words=index_words(" ".join([document.title, *section.headings])),
            body_words=index_words(section.text),
        )
