"""Uploading and downloading functions as files."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from django import forms
from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path

from console.links import link
from console.pages.forms import FilesField, download_response, form_page, posted, refusals_on
from functions_app.actions.actors import Actor
from functions_app.actions.errors import Invalid
from functions_app.actions.functions import get_function, save_functions
from functions_app.formats.archive import zip_files
from functions_app.formats.pair import PARTS, Pair, split_name
from functions_app.formats.text import decode_file
from functions_app.models import Role


class UploadForm(forms.Form):
    uploads = FilesField(
        accept=".py,.function,.yaml",
        help_text="Choose both files of each function, and its tests if it has any.",
    )


def download(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    pair = get_function(actor, name).pair
    return download_response(f"{pair.name}.zip", zip_files(pair.files))


def upload(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.require(Role.EDITOR)
    form = UploadForm(posted(request), request.FILES or None)
    if form.is_valid():
        with refusals_on(form):
            saved = save_functions(actor, pairs=_pairs(form.cleaned_data["uploads"]), note="Uploaded")
            messages.success(request, f"Uploaded {', '.join(function.name for function in saved)}.")
            return redirect(link(actor, "functions"))
    return form_page(
        request,
        form,
        title="Upload functions",
        intro="A function is NAME.py and NAME.function. A name that is already here gets a new revision.",
        submit="Upload",
        cancel=link(actor, "functions"),
    )


def _pairs(files: "list[UploadedFile[bytes]]") -> list[Pair]:
    chosen = Counter(str(file.name) for file in files)
    if strays := ", ".join(name for name in chosen if not split_name(name)):
        raise Invalid(
            f"Choose only .py, .function and .tests.yaml files, not {strays}. Unpack a download first."
        )
    if repeated := ", ".join(name for name, count in chosen.items() if count > 1):
        raise Invalid(f"More than one file is named {repeated}. Choose one of them.")
    parts: dict[str, dict[str, str]] = defaultdict(dict)
    for file in files:
        if named := split_name(str(file.name)):
            parts[named[0]][named[1]] = decode_file(file.read(), file=str(file.name))
    if missing := ", ".join(_missing(parts)):
        raise Invalid(f"A function is two files. Choose {missing} too.")
    return [Pair(name, **parts[name]) for name in sorted(parts)]


def _missing(parts: dict[str, dict[str, str]]) -> Iterator[str]:
    for name in sorted(parts):
        yield from (name + PARTS[part] for part in ("code", "definition") if part not in parts[name])


routes = [
    path("-/upload/", upload, name="upload_functions"),
    path("<slug:name>/download/", download, name="download_function"),
]
