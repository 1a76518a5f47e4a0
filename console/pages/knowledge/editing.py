"""Pasting a new document, and editing one."""

from urllib.parse import quote_plus

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from console.links import link
from console.pages.diffs import Diff, compare_files
from console.pages.forms import posted, refusals_on
from console.pages.knowledge.namesakes import Questions
from functions_app.actions.actors import Actor
from functions_app.actions.errors import NotFound
from functions_app.actions.knowledge import NewDocument, add_documents, edit_document, get_document
from functions_app.formats.documents.front_matter import MAX_TITLE, split_front_matter
from functions_app.formats.text import clean_text
from functions_app.limits import limits
from functions_app.models import Document, Role


class DocumentForm(forms.Form):
    title = forms.CharField(max_length=MAX_TITLE, required=False)
    text = forms.CharField(
        strip=False, widget=forms.Textarea({"rows": 18, "dir": "auto"}), help_text="Plain text or Markdown."
    )
    url = forms.CharField(label="Link", required=False, help_text="Where a user can read it. Optional.")

    def clean_text(self) -> str:
        return clean_text(self.cleaned_data["text"])


class EditForm(DocumentForm):
    base_revision = forms.IntegerField(widget=forms.HiddenInput)


def paste(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.require(Role.EDITOR)
    form = DocumentForm(posted(request))
    if not form.is_valid():
        return _paste_page(request, form)
    entry = NewDocument(**form.cleaned_data)
    entry = entry._replace(title=entry.title or split_front_matter(entry.text).title)
    questions = Questions(actor.service, [entry], request.POST)
    if questions.are_answered:
        with refusals_on(form):
            _store_pasted(request, actor, entry, questions.replaced_by(0))
            return redirect(link(actor, "knowledge"))
    return _paste_page(request, form, questions)


def _store_pasted(request: HttpRequest, actor: Actor, entry: NewDocument, old: Document | None) -> None:
    verb = "Added"
    if old is not None:
        verb = "Replaced"
        entry = entry._replace(url=entry.url or old.url, replaces=old)
    [stored] = add_documents(actor, [entry])
    messages.success(request, f"{verb} {stored.title}.")


def _paste_page(request: HttpRequest, form: DocumentForm, questions: Questions | None = None) -> HttpResponse:
    form.fields["title"].widget.attrs["autofocus"] = not form.is_bound
    return render(request, "knowledge/paste.html", {"form": form, "questions": questions})


def edit(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    actor.require(Role.EDITOR)
    try:
        return _edit(request, actor, id)
    except NotFound:
        if "text" not in request.POST:
            raise
    form = DocumentForm(request.POST)
    form.add_error(None, "This document was deleted while you were editing it. You can add it again.")
    return _paste_page(request, form)


def _edit(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    document = get_document(actor, id, with_text=True)
    form = _edit_form(request, document)
    diffs = []
    if form.is_valid():
        # "over" is the revision whose differences the user has been shown.
        seen = (str(form.cleaned_data["base_revision"]), request.POST.get("over"))
        if str(document.revision) not in seen:
            diffs = _differences(document, form)
        if not diffs:
            with refusals_on(form):
                _save(request, actor, document, form)
                return redirect(link(actor, "document", id))
    return render(request, "knowledge/edit.html", {"form": form, "document": document, "diffs": diffs})


def _edit_form(request: HttpRequest, document: Document) -> EditForm:
    initial = {**_fields_of(document), "base_revision": document.revision}
    form = EditForm(posted(request), initial=initial)
    form.fields["title"].required = True
    has_text = "text" in request.POST if form.is_bound else _fits_a_form(document.text)
    if not has_text:
        del form.fields["text"]
    return form


def _fields_of(document: Document) -> dict[str, str]:
    return {"title": document.title, "text": document.text, "url": document.url}


def _fits_a_form(text: str) -> bool:
    """Says whether a browser could send the text back, with room for it to grow."""
    room = limits().request_bytes // 2
    return len(text) <= room and len(quote_plus(text.replace("\n", "\r\n"))) <= room


def _differences(document: Document, form: EditForm) -> list[Diff]:
    """Compares what is saved now with what the user typed."""
    saved = _fields_of(document)
    if not _fits_a_form(document.text):
        saved["text"] = f"({document.characters:,} characters, which is too long to show)"
    shown = [field for field in form if field.name in saved]
    return compare_files(
        {str(field.label): saved[field.name] for field in shown},
        {str(field.label): form.cleaned_data[field.name] for field in shown},
    )


def _save(request: HttpRequest, actor: Actor, document: Document, form: EditForm) -> None:
    typed = form.cleaned_data
    title = typed["title"]
    if title == document.title:
        # So that it follows a change in the front matter.
        title = None
    saved = edit_document(
        actor,
        id=document.number,
        title=title,
        text=typed.get("text"),
        url=typed["url"],
        base_revision=document.revision,
    )
    messages.success(request, f"Saved {saved.title}.")


routes = [
    path("paste/", paste, name="paste_document"),
    path("<int:id>/edit/", edit, name="edit_document"),
]
