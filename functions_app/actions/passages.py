"""Writing and deleting passages, which only ever happens under an unfinished document that nobody sees.

On SQLite one long transaction would hold up every call, so this takes many short ones.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from itertools import islice

from django.db import DatabaseError
from django.db.models import QuerySet
from django.utils import timezone

from functions_app.formats.documents.passages import Section, split_passages
from functions_app.models import Document, Passage
from functions_app.queries.search import index_words

# How many passages one transaction writes or deletes.
BATCH = 200
# Far longer than the largest upload takes.
ABANDONED_AFTER = timedelta(hours=1)


def stage(document: Document) -> None:
    """Saves an unfinished document with all its passages."""
    document.save()
    passages = _passages(document)
    while batch := list(islice(passages, BATCH)):
        with _giving_way():
            Passage.objects.bulk_create(batch)


def holds(document: Document, text: str) -> bool:
    """Says whether a document has this text, cut as it would be now and not as an earlier release did."""
    if not Document.objects.filter(pk=document.pk, text=text).exists():
        return False
    stored = list(document.passages.values_list("text", flat=True))
    return stored == [_text(section) for section in split_passages(text)]


def discard(rows: QuerySet[Document]) -> int:
    """Puts documents out of sight for good, and gives their number. `clear` then deletes them."""
    return rows.update(characters=0, revision=0, text="")


def clear(document: Document) -> None:
    """Deletes a document if it is unfinished. If the database fails, housekeeping does so later."""
    row = Document.objects.filter(pk=document.pk, characters=0)
    with suppress(DatabaseError):
        more = bool(discard(row))
        while more:
            with _giving_way():
                more = _delete_some(document.pk)


def clear_unfinished() -> bool:
    """Deletes a little of what a killed server left, and says whether more may be waiting."""
    unfinished = Document.objects.filter(characters=0)
    abandoned = unfinished.filter(revision__gt=0, added_at__lt=timezone.now() - ABANDONED_AFTER)
    # Reading first spares SQLite's write lock.
    if abandoned.exists():
        discard(abandoned)
    id = unfinished.filter(revision=0).order_by("service").values_list("pk", flat=True).first()
    if id is None:
        return False
    _delete_some(id)
    return True


def _delete_some(document_id: int) -> bool:
    """Deletes a batch of passages, or else the document. Says whether the document is still there."""
    ids = list(Passage.objects.filter(document=document_id).values_list("pk", flat=True)[:BATCH])
    if ids:
        Passage.objects.filter(pk__in=ids).delete()
        return True
    Document.objects.filter(pk=document_id).delete()
    return False


@contextmanager
def _giving_way() -> Iterator[None]:
    """Rests for as long as a write took: SQLite's writers do not queue, they try again now and then."""
    started = time.monotonic()
    yield
    time.sleep(min(time.monotonic() - started, 0.2))


def _passages(document: Document) -> Iterator[Passage]:
    for section in split_passages(document.text):
        yield Passage(
            service=document.service,
            document=document,
            text=_text(section),
            heading_words=index_words(" ".join([document.title, *section.headings])),
            body_words=index_words(section.text),
        )


def _text(section: Section) -> str:
    """Puts the nearest heading before the text, since a passage is read away from its document."""
    return "\n".join([*section.headings[-1:], section.text])
