"""Knowledge: a service's documents, and a search to try."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import path

from console.links import link
from console.pages.forms import FilesField, form_page, posted, refusals_on
from functions_app.actions.actors import Actor
from functions_app.actions.knowledge import (
    NewDocument,
    add_document,
    add_documents,
    delete_document,
    get_document,
)
from functions_app.formats.documents.extraction import KINDS, Reading, read_documents
from functions_app.limits import limits
from functions_app.models import Role
from functions_app.queries.search import search_for_page

PAGE_SIZE = 50


class UploadForm(forms.Form):
    uploads = FilesField(
        accept=",".join(KINDS), help_text="PDF, HTML, Markdown or text. Each file becomes a document."
    )


class PasteForm(forms.Form):
    title = forms.CharField(max_length=200, widget=forms.TextInput({"autofocus": True}))
    text = forms.CharField(widget=forms.Textarea({"rows": 14}), help_text="Plain text or Markdown.")
    url = forms.CharField(label="Link", required=False, help_text="Where a user can read it. Optional.")


def knowledge(request: HttpRequest, actor: Actor) -> HttpResponse:
    query = request.GET.get("q", "").strip()
    results = search_for_page(actor.service, query)
    documents = actor.service.documents.defer("text")
    page = Paginator(documents, PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "knowledge/list.html", {"query": query, "results": results, "page": page})


def document(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    found = get_document(actor, id)
    page = Paginator(found.passages.all(), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "knowledge/document.html", {"document": found, "page": page})


def paste(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.require(Role.EDITOR)
    form = PasteForm(posted(request))
    back = link(actor, "knowledge")
    if form.is_valid():
        with refusals_on(form):
            added = add_document(actor, **form.cleaned_data)
            messages.success(request, f"Added {added.title}.")
            return redirect(back)
    return form_page(request, form, title="Paste a document", submit="Add document", cancel=back)


def upload(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.require(Role.EDITOR)
    form = UploadForm(posted(request), request.FILES or None)
    back = link(actor, "knowledge")
    if form.is_valid():
        with refusals_on(form):
            readings = read_documents((file.name, file.read()) for file in form.cleaned_data["uploads"])
            add_documents(actor, [NewDocument(reading.title, reading.text) for reading in readings])
            messages.success(request, _added_message(readings))
            return redirect(back)
        form.add_error(None, "Nothing was added.")
    context = {"form": form, "title": "Upload documents", "most": limits().upload_bytes}
    return render(request, "knowledge/upload.html", context)


def _added_message(readings: list[Reading]) -> str:
    if len(readings) == 1:
        text = f"Added {readings[0].title}."
    else:
        text = f"Added {len(readings)} documents."
    if blank := sum(reading.blank_pages for reading in readings):
        text += f" Left out {blank} page{pluralize(blank)} with no text, such as scans or pictures."
    return text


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
    path("upload/", upload, name="upload_documents"),
    path("paste/", paste, name="paste_document"),
    path("<int:id>/", document, name="document"),
    path("<int:id>/delete/", delete, name="delete_document"),
]
