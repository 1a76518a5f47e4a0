"""Uploading and downloading functions as files."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path

from console.links import link
from console.pages.failed_tests import Review
from console.pages.forms import FilesField, download_response, form_page, posted, refusals_on
from console.pages.variables.needed import save_and_tell
from functions_app.actions.actors import Actor
from functions_app.actions.functions import get_function
from functions_app.actions.uploads import saves_in
from functions_app.formats.service.archive import zip_files
from functions_app.formats.service.folder import digest_of
from functions_app.models import Role
from functions_app.queries.impact import impacts_of


class UploadForm(forms.Form):
    uploads = FilesField(
        accept=".py,.function,.yaml,.zip",
        help_text="Choose both files of each function, and its tests if it has any; or a zip of them.",
    )


def download(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    pair = get_function(actor, name).newest_pair
    return download_response(f"{pair.name}.zip", zip_files(pair.files))


def upload(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.require(Role.EDITOR)
    form = UploadForm(posted(request), request.FILES or None)
    impacts = {}
    # Names the files whose impact the page shows. The form posts it back to confirm that very upload.
    seen = ""
    review = None
    if form.is_valid():
        with refusals_on(form):
            saves = saves_in((file.name, file.read()) for file in form.cleaned_data["uploads"])
            review = Review(request, actor, saves, source="From the uploaded file")
            impacts = impacts_of(actor.scope, [save.pair for save in saves])
            if impacts:
                seen = digest_of(ascii(saves))
            is_confirmed = not impacts or request.POST.get("seen") == seen
            if is_confirmed:
                save_and_tell(request, actor, impacts.values())
            if review.is_answered and is_confirmed:
                saved = review.save(note="Uploaded")
                messages.success(request, f"Uploaded {', '.join(function.name for function in saved)}.")
                return redirect(link(actor, "functions"))
    return form_page(
        request,
        form,
        title="Upload functions",
        intro="A function is NAME.py and NAME.function. In a zip, lib/NAME.py is a library. "
        "A name that is already here gets a new revision.",
        impacts=impacts,
        seen=seen,
        review=review,
        submit="Upload anyway" if impacts else "Upload",
        cancel=link(actor, "functions"),
    )


routes = [
    path("-/upload/", upload, name="upload_functions"),
    path("<any_kind:name>/download/", download, name="download_function"),
]
