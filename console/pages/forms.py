"""What the pages' forms share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render

from functions_app.actions.errors import Conflict, Invalid
from functions_app.actions.importers import BrokenImporters
from functions_app.actions.vetting import FailedTests
from functions_app.formats.text import FileError, clean_text
from functions_app.problems import Problem

# The codes of problems with a file as a whole, which have no line worth naming.
_WHOLE_FILE_CODES = ("bad_zip", "bad_path", "missing_file", "misplaced_file", "too_big")


class _HouseStyleField(forms.BoundField):
    """A field without allauth's habits: labels in title case, repeated as placeholders."""

    def __init__(self, form: forms.BaseForm, field: forms.Field, name: str) -> None:
        super().__init__(form, field, name)
        if field.widget.attrs.get("placeholder") == self.label:
            del field.widget.attrs["placeholder"]
        self.label = self.label.replace(" Password", " password")


class Renderer(TemplatesSetting):
    bound_field_class = _HouseStyleField
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


class SecretInput(forms.PasswordInput):
    """An input that the server never fills in. htmx keeps the typing if the form comes back with an error."""

    def __init__(self, **attrs: str) -> None:
        super().__init__({"autocomplete": "new-password", "hx-preserve": "true", **attrs})


class ValueInput(forms.Textarea):
    """A variable's input. It looks like one line, and keeps the line breaks of a pasted key.

    A secret one shows dots, and like SecretInput is never filled in by the server.
    """

    def __init__(self, *, secret: bool, placeholder: str = "") -> None:
        attrs = {"rows": "1", "class": "code growing value", "spellcheck": "false", "autocomplete": "off"}
        attrs |= {"autocapitalize": "off", "autocorrect": "off"}
        if secret:
            attrs |= {"class": f"{attrs['class']} masked", "hx-preserve": "true", "placeholder": placeholder}
        super().__init__(attrs)
        self.secret = secret

    def format_value(self, value: object) -> str | None:
        if self.secret or not value:
            return None
        return str(value)


class ValueField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(strip=False, **options)

    def to_python(self, value: Any) -> str:
        return typed_value(super().to_python(value) or "")


def typed_value(text: str) -> str:
    """Drops the space around a value of one line. One of several, such as a PEM key, stays whole."""
    text = clean_text(text)
    if "\n" in text.strip():
        return text
    return text.strip()


class _FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    """A field for uploading several files at once."""

    def __init__(self, *, accept: str, **options: Any) -> None:
        widget = _FilesInput({"accept": accept, "hx-preserve": "true"})
        super().__init__(label="Files", widget=widget, allow_empty_file=True, **options)

    def clean(self, data: Any, initial: Any = None) -> "list[UploadedFile[bytes]]":
        clean_one = super().clean
        # With no file, cleaning None is what makes Django say that one is required.
        files = data or [None]
        return [clean_one(file) for file in files]


def posted(request: HttpRequest) -> QueryDict | None:
    """Gives the data to bind a form to, or None if the page is only being opened."""
    if request.method == "POST":
        return request.POST
    return None


class ImportersError(forms.ValidationError):
    """A refusal for what a change would do to importers. parts/importers.html shows and links each."""

    def __init__(self, refusal: BrokenImporters | FailedTests) -> None:
        super().__init__(str(refusal))
        self.forecasts = refusal.importers
        self.can_be_overridden = isinstance(refusal, FailedTests)


def goes_past_importers(request: HttpRequest) -> bool:
    """Says whether the user has ticked the box under an `ImportersError`."""
    return "past_importers" in request.POST


@contextmanager
def refusals_on(form: forms.BaseForm) -> Iterator[None]:
    """Shows why an action said no above the form, which keeps what was typed."""
    try:
        yield
    except (Invalid, Conflict) as refusal:
        if isinstance(refusal, BrokenImporters | FailedTests) and refusal.importers:
            form.add_error(None, ImportersError(refusal))
            return
        form.add_error(None, str(refusal))
        for problem in refusal.problems:
            if problem.severity == "error":
                form.add_error(None, _with_place(problem))
    except FileError as error:
        form.add_error(None, f"{error.problem.file}: {error.problem.message}")


def _with_place(problem: Problem) -> str:
    if problem.code in _WHOLE_FILE_CODES and problem.line == 1:
        return f"{problem.file}: {problem.message}"
    return f"{problem.file}, line {problem.line}: {problem.message}"


def download_response(name: str, zipped: bytes) -> HttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return HttpResponse(zipped, content_type="application/zip", headers=headers)


def form_page(
    request: HttpRequest, form: forms.BaseForm | None, *, title: str, submit: str, cancel: str, **more: Any
) -> HttpResponse:
    """Renders a page that asks one thing: a small form, or without one a question to confirm.

    With a blank `submit`, it only explains why the thing cannot be done.
    `more` may hold `intro`, `danger`, `agents`, `importers`, `includers`, `impacts`, `seen` and `review`.
    """
    context = {"form": form, "title": title, "submit": submit, "cancel": cancel, **more}
    return render(request, "form_page.html", context)
