"""The routes that list, read, add, edit and delete the documents in a service's knowledge base."""

from datetime import datetime

from ninja import Router
from pydantic import BaseModel, Field

from console.api.bodies import BaseRevision, Body
from console.api.keys import KeyedRequest
from console.api.paging import PAGE_SIZE, Limit, Page, page
from functions_app.actions import knowledge
from functions_app.models import Document
from functions_app.queries.documents import NUMBER, documents_of

router = Router(tags=["Knowledge"])


class DocumentSummary(BaseModel):
    id: int
    title: str
    url: str | None
    characters: int
    added_by: str
    added_at: datetime
    revision: int
    edited_by: str | None
    edited_at: datetime | None


class WholeDocument(DocumentSummary):
    text: str


class NewDocument(Body):
    title: str | None = Field(None, description="Needed unless the text's front matter has one.")
    text: str = Field(description="Plain text or Markdown.")
    url: str | None = Field(None, description="Where people can read it.")


class DocumentChange(Body):
    title: str | None = None
    text: str | None = Field(None, description="Plain text or Markdown.")
    url: str | None = Field(None, description="Where people can read it. Null removes the link.")
    base_revision: BaseRevision = None


@router.get("/knowledge", response=Page[DocumentSummary])
def list_documents(
    request: KeyedRequest, after: int | None = None, limit: Limit = PAGE_SIZE
) -> Page[DocumentSummary]:
    """The documents that functions can search, newest first."""
    documents = documents_of(request.auth.service)
    if after is not None:
        documents = documents.alias(place=NUMBER).filter(place__lt=after)
    return page(request, documents, limit, present=_summary, cursor="number")


@router.post("/knowledge", response={201: DocumentSummary})
def add_document(request: KeyedRequest, body: NewDocument) -> DocumentSummary:
    """Adds a document. The next search finds it."""
    title = body.title or ""
    return _summary(knowledge.add_document(request.auth, title=title, text=body.text, url=body.url or ""))


@router.get("/knowledge/{id}", response=WholeDocument)
def get_document(request: KeyedRequest, id: int) -> WholeDocument:
    """A document with its text."""
    document = knowledge.get_document(request.auth, id, with_text=True)
    return WholeDocument(**dict(_summary(document)), text=document.text)


@router.put("/knowledge/{id}", response=DocumentSummary)
def edit_document(request: KeyedRequest, id: int, body: DocumentChange) -> DocumentSummary:
    """Changes the fields that you send. Searches find the old text until all of the new one is stored."""
    url = None
    if "url" in body.model_fields_set:
        url = body.url or ""
    document = knowledge.edit_document(
        request.auth, id=id, title=body.title, text=body.text, url=url, base_revision=body.base_revision
    )
    return _summary(document)


@router.delete("/knowledge/{id}", response={204: None})
def delete_document(request: KeyedRequest, id: int) -> None:
    """Deletes a document."""
    knowledge.delete_document(request.auth, id=id)


def _summary(document: Document) -> DocumentSummary:
    return DocumentSummary(
        id=document.number,
        title=document.title,
        url=document.url or None,
        characters=document.characters,
        added_by=document.added_by,
        added_at=document.added_at,
        revision=document.revision,
        edited_by=document.edited_by or None,
        edited_at=document.edited_at,
    )
