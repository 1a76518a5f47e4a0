"""Uploading files as new documents, or in the place of old ones."""

from collections.abc import Sequence

from django import forms
from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import path

from console.links import link
from console.pages.forms import FilesField, posted, refusals_on
from console.pages.knowledge.namesakes import Questions
from functions_app.actions.actors import Actor
from functions_app.actions.errors import Conflict
from functions_app.actions.knowledge import NewDocument, add_documents, get_document
from functions_app.formats.documents.extraction import KINDS, Reading, read_documents, title_of_file
from functions_app.limits import limits
from functions_app.models import Document, Role

ACCEPT = ",".join(KINDS)


class UploadForm(forms.Form):
    uploads = FilesField(
        accept=ACCEPT, help_text="PDF, HTML, Markdown or text. Each file becomes a document."
    )


class ReplaceForm(forms.Form):
    uploads = forms.FileField(
        label="File",
        allow_empty_file=True,
        widget=forms.FileInput({"accept": ACCEPT, "hx-preserve": "true"}),
        help_text="PDF, HTML, Markdown or text. The document's present text is not kept.",
    )


def upload(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.require(Role.EDITOR)
    form = UploadForm(posted(request), request.FILES or None)
    back = link(actor, "knowledge")
    questions = None
    if form.is_valid():
        files = form.cleaned_data["uploads"]
        with refusals_on(form):
            questions, readings = _ask_and_read(request, actor, files)
            if questions.are_answered:
                replaced = [questions.replaced_by(place) for place in range(len(files))]
                _store(request, actor, files, readings, replaced)
                return redirect(back)
        if form.errors:
            form.add_error(None, "Nothing was added.")
    return _page(request, form, title="Upload documents", submit="Upload", cancel=back, questions=questions)


def _ask_and_read(
    request: HttpRequest, actor: Actor, files: "Sequence[UploadedFile[bytes]]"
) -> tuple[Questions, list[Reading]]:
    """Gives the questions about the files and, at least if those are answered, what the files hold."""
    names = [str(file.name) for file in files]
    # The answer brings the files again. PDFs are slow to read twice, and their names are their titles.
    if all(name.lower().endswith(".pdf") for name in names):
        unread = [_entry(name, Reading()) for name in names]
        questions = Questions(actor.service, unread, request.POST)
        if not questions.are_answered:
            return questions, []
    readings = _read(files)
    return Questions(actor.service, list(map(_entry, names, readings)), request.POST), readings


def replace(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    actor.require(Role.EDITOR)
    old = get_document(actor, id)
    form = ReplaceForm(posted(request), request.FILES or None)
    back = link(actor, "document", id)
    if form.is_valid():
        files = [form.cleaned_data["uploads"]]
        with refusals_on(form):
            if request.POST.get("seen") != str(old.revision):
                raise Conflict(f"{old.edited_by} has edited it meanwhile. Press Replace to overwrite that.")
            _store(request, actor, files, _read(files), [old])
            return redirect(back)
    return _page(request, form, title=f"Replace {old.title}", submit="Replace", cancel=back, document=old)


def _read(files: "Sequence[UploadedFile[bytes]]") -> list[Reading]:
    return read_documents((str(file.name), file.read()) for file in files)


def _entry(name: str, reading: Reading, old: Document | None = None) -> NewDocument:
    if old is None:
        return NewDocument(reading.title or title_of_file(name), reading.text, file_name=name)
    return NewDocument(reading.title or old.title, reading.text, old.url, name, replaces=old)


def _store(
    request: HttpRequest,
    actor: Actor,
    files: "Sequence[UploadedFile[bytes]]",
    readings: list[Reading],
    replaced: list[Document | None],
) -> None:
    names = [str(file.name) for file in files]
    entries = list(map(_entry, names, readings, replaced))
    add_documents(actor, entries)
    sentences = [
        _sentence("Added", [entry for entry in entries if entry.replaces is None]),
        _sentence("Replaced", [entry for entry in entries if entry.replaces]),
    ]
    blank = sum(reading.blank_pages for reading in readings)
    if blank:
        sentences.append(f"Left out {blank} page{pluralize(blank)} with no text, such as scans or pictures.")
    messages.success(request, " ".join(filter(None, sentences)))


def _sentence(verb: str, entries: list[NewDocument]) -> str:
    if not entries:
        return ""
    if len(entries) == 1:
        return f"{verb} {entries[0].title}."
    return f"{verb} {len(entries)} documents."


def _page(request: HttpRequest, form: forms.Form, **context: object) -> HttpResponse:
    return render(request, "knowledge/upload.html", {"form": form, "most": limits().upload_bytes, **context})


routes = [
    path("upload/", upload, name="upload_documents"),
    path("<int:id>/replace/", replace, name="replace_document"),
]
