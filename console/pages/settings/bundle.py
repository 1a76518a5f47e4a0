"""Settings > Export and import: the service as a zip."""

from hashlib import sha256
from typing import Any, TypedDict

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import path

from console.links import link
from console.pages.diffs import compare
from console.pages.failed_tests import Review
from console.pages.forms import download_response, goes_past_importers, posted, refusals_on
from functions_app.actions import push_and_pull
from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_agent
from functions_app.actions.errors import Conflict, Invalid
from functions_app.actions.functions import Save
from functions_app.actions.variables import VariableChange, change_variables
from functions_app.formats.function.kinds import Kind
from functions_app.formats.service.archive import unzip_files, zip_files
from functions_app.formats.service.exposure import Exposed, exposed_lines, exposed_values
from functions_app.formats.service.folder_paths import SERVICE_FILE, path_of
from functions_app.formats.service.other_code import left_alone
from functions_app.problems import Problem, has_errors
from functions_app.queries.folders import folder_of, known_paths, with_imported_globals

# More differences than anyone reads would only slow the page.
MOST_DIFFS = 50


class ImportForm(forms.Form):
    upload = forms.FileField(
        label="Zip file",
        allow_empty_file=True,
        # htmx keeps the chosen file through the preview, so the server need not.
        widget=forms.FileInput({"accept": ".zip", "hx-preserve": "true"}),
        help_text="An export, or a zipped folder that is laid out like one.",
    )
    prune = forms.BooleanField(label="Delete the code, prompts and agents that the zip lacks", required=False)
    ignore_failed_tests = forms.BooleanField(label="Import even if a saved test fails", required=False)


class PushOptions(TypedDict):
    """The keywords of `push` that the preview and the import share."""

    files: dict[str, str]
    unread: list[Problem]
    from_zip: bool
    prune: bool
    without: list[Kind]


def bundle(request: HttpRequest, actor: Actor) -> HttpResponse:
    """Shows the page. A posted zip is previewed first, and imported once that preview is confirmed."""
    if "make_secret" in request.POST:
        return _make_secret(
            request, actor, Exposed(request.POST.get("agent", ""), request.POST["make_secret"])
        )
    form = ImportForm(posted(request), request.FILES or None)
    preview = {}
    if form.is_valid():
        with refusals_on(form):
            options = _options(actor, form.cleaned_data)
            pushed = push_and_pull.push(actor, dry_run=True, ignore_failed_tests=True, **options)
            review = _review(request, actor, pushed, options["files"])
            preview = {**_preview(pushed), "review": review}
            if request.POST.get("previewed") not in (None, preview["fingerprint"]):
                raise Conflict(
                    "Nothing was imported: the zip or the service has changed. Look it over again."
                )
            is_answered = review.is_answered and _accepts_importers(request, pushed)
            if "previewed" in request.POST and is_answered:
                messages.success(request, _import(actor, review, options))
                return redirect(link(actor, "bundle"))
    folder = with_imported_globals(actor.service, folder_of(actor.service))
    exposure = {"exposed_values": exposed_values(folder), "exposed_lines": exposed_lines(folder)}
    return render(request, "settings/bundle.html", {"form": form, **exposure, **preview})


def _make_secret(request: HttpRequest, actor: Actor, value: Exposed) -> HttpResponse:
    with actor.writing():
        if value not in exposed_values(folder_of(actor.service)):
            messages.warning(request, f"Nothing was changed: {value.name} has changed since you saw it.")
            return redirect(link(actor, "bundle"))
        agent = None
        if value.agent:
            agent = get_agent(actor, value.agent)
        change_variables(actor, agent=agent, changes=[VariableChange(value.name, secret=True)])
    message = f"{value.name} is now a secret. Others could read it until now, so replace it with a new one."
    messages.success(request, message)
    return redirect(link(actor, "bundle"))


def _options(actor: Actor, data: dict[str, Any]) -> PushOptions:
    upload = data["upload"]
    files, problems = unzip_files(upload.read(), file=upload.name, known=known_paths(actor.service))
    if has_errors(problems) and not files:
        raise Invalid("Nothing was imported.", problems)
    if not files and not problems:
        raise Invalid(f"{upload.name} is an empty zip.")
    return {
        "files": files,
        "unread": problems,
        "from_zip": True,
        "prune": data["prune"],
        "without": left_alone(problems),
    }


def _review(
    request: HttpRequest, actor: Actor, pushed: push_and_pull.Pushed, files: dict[str, str]
) -> Review:
    saves = [Save(pair, keep_tests=path_of(pair.name, "tests") not in files) for pair in pushed.failing]
    return Review(request, actor, saves, source="From the zip", libraries=pushed.libraries)


def _accepts_importers(request: HttpRequest, pushed: push_and_pull.Pushed) -> bool:
    """Says whether the import may go past the tests of unchanged functions that its libraries break."""
    if not pushed.failing_importers:
        return True
    return goes_past_importers(request) or "ignore_failed_tests" in request.POST


def _import(actor: Actor, review: Review, options: PushOptions) -> str:
    amended = []
    if review.questions:
        amended = review.settled_saves()
    pushed = push_and_pull.push(
        actor, amended=amended, ignore_failed_tests=review.ignore_failed_tests, **options
    )
    count = len(pushed.changes)
    return f"Imported the zip: {count} file{pluralize(count)} changed."


def _preview(pushed: push_and_pull.Pushed) -> dict[str, Any]:
    # A new service.yaml is shown too, since its values reach every agent.
    shown = [change for change in pushed.changes if change.kind == "updated" or change.path == SERVICE_FILE]
    broken_tests = [outcome.key for forecast in pushed.failing_importers for outcome in forecast.failed]
    return {
        "pushed": pushed,
        "diffs": [
            compare(change.path, change.before or "", change.after or "") for change in shown[:MOST_DIFFS]
        ],
        # Import goes ahead only if it would still do what was shown.
        "fingerprint": sha256(ascii([pushed.changes, broken_tests]).encode()).hexdigest(),
    }


def export(request: HttpRequest, actor: Actor) -> HttpResponse:
    """Gives the zip. With a plain value that looks like a credential, the user must choose first."""
    choice = request.GET.get("credentials")
    if choice not in ("include", "leave_out") and exposed_values(folder_of(actor.service)):
        messages.warning(request, "Nothing was downloaded yet: a plain value looks like a credential.")
        return redirect(link(actor, "bundle"))
    credentials: push_and_pull.Credentials = "leave_out"
    if choice == "include":
        credentials = "include"
    pulled = push_and_pull.pull(actor, remember=False, credentials=credentials)
    return download_response(f"{actor.service.slug}.zip", zip_files(pulled.files))


routes = [path("folder/", bundle, name="bundle"), path("folder/export/", export, name="export_bundle")]
