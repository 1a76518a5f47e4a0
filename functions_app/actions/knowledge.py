"""Adding and deleting a service's documents."""

from collections.abc import Iterator

from django.core.exceptions import ValidationError
from django.core.validators import URLValidator

from functions_app.actions.actors import Actor
from functions_app.actions.errors import Invalid, NotFound
from functions_app.actions.inputs import one_line, storable_text
from functions_app.formats.passages import split_passages
from functions_app.formats.text import clean_text
from functions_app.limits import limits
from functions_app.models import Document, Passage, Role
from functions_app.search import index_words


def get_document(actor: Actor, id: int) -> Document:
    document = actor.service.documents.filter(pk=id).first()
    if document is None:
        raise NotFound("There is no such document.")
    return document


def add_document(actor: Actor, *, title: str, text: str, url: str = "") -> Document:
    actor.require(Role.EDITOR)
    title = one_line(title, what="The title", max_length=200)
    text = storable_text(clean_text(text), what=title, max_bytes=limits().upload_bytes)
    if not text.strip():
        raise Invalid(f"{title} has no text.")
    document = Document(
        service=actor.service,
        title=title,
        text=text,
        characters=len(text),
        url=_link(url),
        added_by=actor.label,
    )
    # Split before the transaction opens: on SQLite it makes every other writer wait.
    passages = list(_passages(document))
    with actor.writing():
        document.save()
        Passage.objects.bulk_create(passages, batch_size=500)
        actor.audit("document.add", title)
        return document


def delete_document(actor: Actor, *, id: int) -> None:
    with actor.writing():
        document = get_document(actor, id)
        document.delete()
        actor.audit("document.delete", document.title)


def _link(url: str) -> str:
    try:
        if url:
            URLValidator(schemes=["http", "https"])(one_line(url, what="The link", max_length=2000))
    except ValidationError:
        raise Invalid("The link must be a web address that starts with https:// or http://.") from None
    return " ".join(url.split())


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
