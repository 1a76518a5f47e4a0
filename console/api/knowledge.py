"""The routes that list, add and delete the documents in a service's knowledge base."""

from datetime import datetime

from ninja import Router
from pydantic import BaseModel, Field

from console.api.bodies import Body
from console.api.keys import KeyedRequest
from console.api.paging import PAGE_SIZE, Limit, Page, page
from functions_app.actions import knowledge
from functions_app.models import Document

router = Router(tags=["Knowledge"])


class DocumentSummary(BaseModel):
    id: int
    title: str
    url: str | None
    characters: int
    added_by: str
    added_at: datetime


class NewDocument(Body):
    title: str
    text: str = Field(description="Plain text or Markdown.")
    url: str | None = Field(None, description="Where people can read it.")


@router.get("/knowledge", response=Page[DocumentSummary])
def list_documents(
    request: KeyedRequest, after: int | None = None, limit: Limit = PAGE_SIZE
) -> Page[DocumentSummary]:
    """The documents that functions can search, newest first."""
    documents = request.auth.service.documents.defer("text")
    if after is not None:
        documents = documents.filter(pk__lt=after)
    return page(request, documents, limit, present=_summary, cursor="pk")


@router.post("/knowledge", response={201: DocumentSummary})
def add_document(request: KeyedRequest, body: NewDocument) -> DocumentSummary:
    """Adds a document. The next search finds it."""
    document = knowledge.add_document(request.auth, title=body.title, text=body.text, url=body.url or "")
    return _summary(document)


@router.delete("/knowledge/{id}", response={204: None})
def delete_document(request: KeyedRequest, id: int) -> None:
    """Deletes a document."""
    knowledge.delete_document(request.auth, id=id)


def _summary(document: Document) -> DocumentSummary:
    return DocumentSummary(
        id=document.pk,
        title=document.title,
        url=document.url or None,
        characters=document.characters,
        added_by=document.added_by,
        added_at=document.added_at,
    )
