"""The list of documents with its search, and reading, downloading and deleting one."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.http import content_disposition_header

from console.links import link
from console.pages.forms import form_page
from functions_app.actions.actors import Actor
from functions_app.actions.knowledge import delete_document, get_document
from functions_app.models import Document, Role
from functions_app.queries.documents import documents_of
from functions_app.queries.search import search_for_page

PAGE_SIZE = 50


def knowledge(request: HttpRequest, actor: Actor) -> HttpResponse:
    query = request.GET.get("q", "").strip()
    results = search_for_page(actor.service, query)
    page = Paginator(documents_of(actor.service), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "knowledge/list.html", {"query": query, "results": results, "page": page})


def document(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    found = get_document(actor, id)
    number = request.GET.get("page") or _page_of(found, request.GET.get("passage", ""))
    page = Paginator(found.passages.only("document", "text"), PAGE_SIZE).get_page(number)
    return render(request, "knowledge/document.html", {"document": found, "page": page})


def _page_of(document: Document, passage_id: str) -> int:
    try:
        earlier = document.passages.filter(pk__lt=int(passage_id))
    except ValueError:
        return 1
    return earlier.count() // PAGE_SIZE + 1


def download(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    found = get_document(actor, id, with_text=True)
    # Named by its title, so that uploading it again offers to replace this document.
    name = found.title.replace("/", "-") + ".md"
    headers = {"Content-Disposition": content_disposition_header(as_attachment=True, filename=name)}
    return HttpResponse(found.text, content_type="text/markdown; charset=utf-8", headers=headers)


def delete(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    actor.require(Role.EDITOR)
    found = get_document(actor, id)
    back = link(actor, "knowledge")
    if request.method == "POST":
        delete_document(actor, id=id)
        messages.success(request, f"Deleted {found.title}.")
        return redirect(back)
    intro = "Searches will no longer find it. This cannot be undone."
    return form_page(
        request, None, title=f"Delete {found.title}?", intro=intro, submit="Delete", danger=True, cancel=back
    )


routes = [
    path("", knowledge, name="knowledge"),
    path("<int:id>/", document, name="document"),
    path("<int:id>/download/", download, name="download_document"),
    path("<int:id>/delete/", delete, name="delete_document"),
]
