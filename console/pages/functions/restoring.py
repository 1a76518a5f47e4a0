"""Restoring an old revision of a function or a functions.yaml, as a new one."""

from collections.abc import Callable, Mapping

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from console.pages.diffs import compare_files
from console.pages.failed_tests import Review
from console.pages.forms import posted, refusals_on
from console.pages.functions.history import History, history_of_function, history_of_yaml
from console.pages.functions.lifecycle import to_its_trial
from console.pages.variables.needed import save_and_tell
from functions_app.actions import history
from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_agent
from functions_app.actions.drafts import Tab, discard_draft, set_aside, usual_draft, yaml_drafts, yaml_subject
from functions_app.actions.edits import function_drafts
from functions_app.actions.errors import Conflict
from functions_app.actions.functions import Save, get_own_function, pair_under
from functions_app.models import Draft, Role
from functions_app.queries.impact import Impact, impact_of


class RestoreForm(forms.Form):
    base_revision = forms.IntegerField()
    # That revision's id: a new agent under an old slug counts its files' revisions from 1 again.
    base_id = forms.IntegerField(required=False)
    # The version of the draft that the page asked about, if it is to go.
    discard = forms.CharField(required=False)


def restore_function(request: HttpRequest, actor: Actor, name: str, number: int) -> HttpResponse:
    actor.require(Role.EDITOR)
    function = get_own_function(actor, name)
    if function.trial:
        return to_its_trial(request, actor, function)
    pair = pair_under(function.name, history.revision_of(function, number))
    review = Review(request, actor, [Save(pair)], source=f"From revision {number}")

    def restore(form: RestoreForm) -> None:
        review.ask_about_importers()
        history.restore_function(
            actor,
            name=name,
            number=number,
            base_revision=form.cleaned_data["base_revision"],
            tests=review.settled_saves()[0].pair.tests,
            ignore_failed_tests=review.ignore_failed_tests,
        )

    subject = history_of_function(actor, name)
    drafts = function_drafts(actor, function)
    impact = impact_of(actor.scope, pair)
    return ask_to_restore(request, actor, subject, number, pair.files, drafts, restore, review, impact)


def restore_yaml(request: HttpRequest, actor: Actor, slug: str, number: int, step: str = "") -> HttpResponse:
    actor.require(Role.EDITOR)
    subject = history_of_yaml(actor, slug, step)
    files = subject.files(history.yaml_revision_of(actor, slug=slug, step=step, number=number))

    def restore(form: RestoreForm) -> None:
        base_revision = form.cleaned_data["base_revision"]
        history.restore_yaml(actor, slug=slug, step=step, number=number, base_revision=base_revision)

    draft_subject = yaml_subject(get_agent(actor, slug).pk, step)
    drafts = yaml_drafts(actor, draft_subject, saved=subject.revisions[0].text)
    return ask_to_restore(request, actor, subject, number, files, drafts, restore)


def ask_to_restore(
    request: HttpRequest,
    actor: Actor,
    subject: History,
    number: int,
    files: Mapping[str, str],
    drafts: list[Draft],
    restore: Callable[[RestoreForm], None],
    review: Review | None = None,
    impact: Impact | None = None,
) -> HttpResponse:
    """Shows what restoring would change and, once that is confirmed, does it."""
    newest = subject.revisions[0]
    latest = subject.live or newest
    form = RestoreForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            save_and_tell(request, actor, [impact])
    if form.is_valid() and (review is None or review.is_answered):
        with refusals_on(form):
            if form.cleaned_data["base_id"] not in (None, latest.pk):
                raise Conflict(f"{subject.name} has changed since you opened this page. Look again.")
            restore(form)
            _clear_the_editor(actor, drafts, discard=form.cleaned_data["discard"])
            if subject.revisions[0] == newest:
                messages.success(request, "That text is live already.")
            else:
                messages.success(request, f"Restored revision {number} as a new revision.")
            return redirect(subject.editor_url)
    context = {
        "subject": subject,
        "number": number,
        "form": form,
        "latest": latest,
        "review": review,
        "impact": impact,
        "draft": usual_draft(drafts),
        "diffs": compare_files(subject.files(latest), files),
    }
    return render(request, "history/restore.html", context)


def _clear_the_editor(actor: Actor, drafts: list[Draft], *, discard: str) -> None:
    """Makes the editor open on the restored text, and not on a draft from before."""
    set_aside(drafts)
    if discard:
        discard_draft(actor, tab=Tab(opened=discard))


routes = [path("<any_kind:name>/history/<int:number>/", restore_function, name="restore_function")]
agent_routes = [
    path("<slug:slug>/functions.yaml/history/<int:number>/", restore_yaml, name="restore_yaml"),
    path(
        "<slug:slug>/steps/<slug:step>/functions.yaml/history/<int:number>/",
        restore_yaml,
        name="restore_step_yaml",
    ),
]
