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
from functions_app.actions.functions import Save, get_function, save_functions
from functions_app.actions.vetting import cleaned
from functions_app.formats.archive import unzip_files, zip_files
from functions_app.formats.folder import digest_of
from functions_app.formats.pair import PARTS, Pair, split_name
from functions_app.formats.text import decode_file
from functions_app.impact import impacts_of
from functions_app.models import Role
from functions_app.problems import has_errors


class UploadForm(forms.Form):
    uploads = FilesField(
        accept=".py,.function,.yaml,.zip",
        help_text="Choose both files of each function, and its tests if it has any; or a zip of them.",
    )


def download(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    pair = get_function(actor, name).pair
    return download_response(f"{pair.name}.zip", zip_files(pair.files))


def upload(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.require(Role.EDITOR)
    form = UploadForm(posted(request), request.FILES or None)
    impacts, seen = {}, ""
    if form.is_valid():
        with refusals_on(form):
            pairs = _pairs(form.cleaned_data["uploads"])
            impacts = impacts_of(actor.scope, map(cleaned, pairs))
            seen = digest_of(ascii(pairs)) if impacts else ""
            if seen in ("", request.POST.get("seen")):
                saves = [Save(pair, keep_tests=not pair.tests) for pair in pairs]
                saved = save_functions(actor, saves=saves, note="Uploaded")
                messages.success(request, f"Uploaded {', '.join(function.name for function in saved)}.")
                return redirect(link(actor, "functions"))
    return form_page(
        request,
        form,
        title="Upload functions",
        intro="A function is NAME.py and NAME.function. A name that is already here gets a new revision.",
        impacts=impacts,
        seen=seen,
        submit="Upload anyway" if impacts else "Upload",
        cancel=link(actor, "functions"),
    )


def _pairs(uploads: "list[UploadedFile[bytes]]") -> list[Pair]:
    files = [file for upload in uploads for file in _files_in(upload)]
    if repeated := ", ".join(name for name, count in Counter(name for name, _ in files).items() if count > 1):
        raise Invalid(f"More than one file is named {repeated}. Choose one of them.")
    parts: dict[str, dict[str, str]] = defaultdict(dict)
    for file, text in files:
        if named := split_name(file):
            parts[named[0]][named[1]] = text
    if missing := ", ".join(_missing(parts)):
        raise Invalid(f"A function is two files. Choose {missing} too.")
    return [Pair(name, **parts[name]) for name in sorted(parts)]


def _files_in(upload: "UploadedFile[bytes]") -> list[tuple[str, str]]:
    name = str(upload.name)
    if split_name(name):
        return [(name, decode_file(upload.read(), file=name))]
    if not name.lower().endswith(".zip"):
        raise Invalid(f"Choose only .py, .function and .tests.yaml files, or a zip of them, not {name}.")
    files, problems = unzip_files(upload.read())
    if has_errors(problems):
        raise Invalid(f"{name} cannot be read.", problems)
    if not files or not all(path.startswith("functions/") for path in files):
        raise Invalid(f"{name} is no zip of functions. Import a whole service under Settings.")
    return [(path.removeprefix("functions/"), text) for path, text in files.items()]


def _missing(parts: dict[str, dict[str, str]]) -> Iterator[str]:
    for name in sorted(parts):
        yield from (name + PARTS[part] for part in ("code", "definition") if part not in parts[name])


routes = [
    path("-/upload/", upload, name="upload_functions"),
    path("<slug:name>/download/", download, name="download_function"),
]
