"""The editor's Save: what it asks first, and what it says when the function has moved on."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.urls import path
from django.views.decorators.http import require_POST

from console.links import link
from console.pages import workbench
from console.pages.diffs import compare_files
from console.pages.functions.audience import (
    Audience,
    ask_for_audience,
    must_ask,
    posted_audience,
    reminder_context,
)
from console.pages.functions.drafts import draft_link, way_back
from console.pages.functions.editor_context import (
    CHECK_PANELS,
    checked_context,
    keep_typed,
    posted_edit,
    refused,
    saved_context,
)
from console.pages.functions.save_questions import impact_question, tests_question
from console.pages.variables.needed import has_typed_values, save_typed_values
from functions_app.actions.actors import Actor
from functions_app.actions.drafts import discard_draft, function_subject
from functions_app.actions.edits import Edit, function_drafts, home_of, moved_to
from functions_app.actions.errors import Conflict, Invalid
from functions_app.actions.functions import Plan, Save, carry_out, id_of_number
from functions_app.actions.importers import BrokenImporters
from functions_app.actions.vetting import FailedTests
from functions_app.formats.function.kinds import shown_name
from functions_app.models import Function
from functions_app.queries.catalogue import find_function
from functions_app.queries.impact import impact_on
from functions_app.queries.libraries import libraries_with

HEAD_PANELS = {"heading": "editor/heading.html#heading", "banner": "editor/heading.html#banner"}


@require_POST
def save(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    """Saves the editor's text. It is kept as a draft first, so that no question or refusal can lose it.

    `home` is the function that the text belongs to, and `holder` the one that has the name in the address.
    They are the same unless something was renamed or deleted since the tab was opened.
    """
    edit = posted_edit(request, actor, name)
    home = home_of(actor.scope, edit.base)
    holder = _holder(actor, edit, home)
    edit = keep_typed(request, actor, edit, home)
    if home and home.name != name and holder in (None, home):
        return _follow_rename(request, actor, edit, home)
    if home and home == holder:
        edit = moved_to(edit, home)
    return _ask_or_save(request, actor, edit, holder)


def _ask_or_save(request: HttpRequest, actor: Actor, edit: Edit, holder: Function | None) -> HttpResponse:
    """Asks the next open question: whom it is for, what it would do, and failed tests. With none, saves."""
    try:
        audience = posted_audience(request, actor, holder)
    except Invalid as refusal:
        return workbench.panels_response(request, {}, {}, refusal=f"Not saved. {refusal}")
    wanted = Save(edit.pair, _base_id(request, edit, holder), source=edit.source, trial=audience.slugs)
    plan = Plan(wanted, holder, libraries_with(actor.scope, [edit.pair], audience.trial))
    try:
        if must_ask(audience, plan):
            return ask_for_audience(request, audience, plan)
        if question := impact_question(request, actor, plan, audience):
            return question
        news = _fill_in_values(request, actor, plan, audience)
        ignore = "tests" in workbench.confirmed(request)
        [function] = carry_out(actor, plans=[plan], note=_note(request, edit), ignore_failed_tests=ignore)
    except Conflict as conflict:
        return _conflict(request, actor, edit, audience, conflict)
    except FailedTests as failure:
        return tests_question(request, actor, plan, audience, failure)
    except BrokenImporters as refusal:
        panels = {"dialog": "editor/importers.html#broken"}
        return workbench.panels_response(request, panels, {"forecasts": refusal.importers}, show="dialog")
    except Invalid as refusal:
        return refused(request, actor, plan.pair, plan.report, f"Not saved. {refusal}")
    discard_draft(actor, tab=workbench.posted_tab(request, edit.subject))
    return _saved(request, actor, plan, function, news)


def _holder(actor: Actor, edit: Edit, home: Function | None) -> Function | None:
    """Finds the function that has the name under which the text was posted."""
    if home and home.name == edit.pair.name:
        return home
    return find_function(actor.scope, edit.pair.name)


def _follow_rename(request: HttpRequest, actor: Actor, edit: Edit, home: Function) -> HttpResponse:
    news = f"{shown_name(edit.pair.name)} is now called {shown_name(home.name)}."
    if edit.draft is None:
        messages.info(request, f"{news} You had no changes to save.")
        return redirect(f"{link(actor, 'editor', home.name)}?draft=")
    messages.info(request, f"{news} Your text has come along, and is not saved yet.")
    return redirect(draft_link(actor, edit.draft))


def _base_id(request: HttpRequest, edit: Edit, holder: Function | None) -> int | None:
    """Names the revision that may be replaced: the one that was opened, or one agreed to since."""
    over = workbench.posted_number(request, "over")
    if over is not None:
        return id_of_number(holder, over)
    if edit.base is None:
        return 0
    return edit.base.pk


def _fill_in_values(request: HttpRequest, actor: Actor, plan: Plan, audience: Audience) -> str:
    """Stores the values that were typed into the question, and says which."""
    if plan.existing is None or not has_typed_values(request):
        return ""
    impact = impact_on(actor.scope, plan.existing, plan.pair, plan.report, trial=audience.trial)
    return save_typed_values(request, actor, [impact])


def _note(request: HttpRequest, edit: Edit) -> str:
    note = request.POST.get("note", "").strip()
    if edit.merged and not note:
        return f"Merged the global's {edit.merged}"
    return note


def _saved(request: HttpRequest, actor: Actor, plan: Plan, function: Function, news: str) -> HttpResponse:
    """Answers with the page's panels as they are after the save."""
    context = {
        **saved_context(function),
        **checked_context(actor, plan.pair, plan.report),
        "other_drafts": workbench.other_drafts(function_drafts(actor, function)),
    }
    return workbench.panels_response(
        request,
        CHECK_PANELS[function.kind] | HEAD_PANELS,
        context,
        revision=function.newest.number,
        subject=function_subject(function.pk),
        toast=f"{_saved_toast(plan.existing, function)} {news}".rstrip(),
    )


def _saved_toast(before: Function | None, after: Function) -> str:
    if before and (before.trial or after.trial) and before is not after:
        return _trial_toast(before, after)
    if before and before.head == after.head:
        return "No changes to save."
    if before and before != after:
        return "Saved as your own copy."
    return f"Saved {after.current}."


def _trial_toast(before: Function, after: Function) -> str:
    """Says what a save did to a global that had a trial, or has one now."""
    if after.trial:
        count = len(after.trial_services)
        services = f"{count} service{pluralize(count)}"
        if after.trial == before.trial:
            return f"The trial now runs in {services}."
        return f"Saved {after.trial} as a trial in {services}."
    if after.head == before.trial:
        return f"Released {after.current} to all services."
    if after.head == before.head:
        return f"Withdrew the trial. All services run {after.current}."
    return f"Saved {after.current} for all services. The trial has ended."


def _conflict(
    request: HttpRequest, actor: Actor, edit: Edit, audience: Audience, conflict: Conflict
) -> HttpResponse:
    """Shows what stands in the way. It looks again, since the function may have changed while tests ran."""
    home = home_of(actor.scope, edit.base)
    holder = _holder(actor, edit, home)
    context: dict[str, Any] = {"has_no_draft": edit.draft is None, "was_reset": edit.was_reset_to(holder)}
    if holder:
        diffs = compare_files(holder.newest_pair.files, edit.pair.files)
        context |= {"latest": holder.newest, "diffs": diffs, **reminder_context(actor, audience, holder)}
    if edit.draft and (home is None or home != holder):
        context |= {"draft_url": draft_link(actor, edit.draft), "home": home}
    if edit.draft and holder is None:
        context["way_back"] = way_back(actor, edit.draft)
    message = _what_happened(edit, holder, home) or str(conflict)
    return workbench.conflict_response(request, message, **context)


def _what_happened(edit: Edit, holder: Function | None, home: Function | None) -> str | None:
    """Explains a conflict that is more than a newer revision of the same function."""
    if holder is None or edit.base is None:
        return None
    noun = holder.kind.noun
    name = shown_name(holder.name)
    if home is None:
        return f"{name} is another {noun} now, not the one that you opened."
    if home != holder:
        return f"The {noun} that you opened is now called {shown_name(home.name)}, and {name} is another one."
    if edit.was_reset_to(holder):
        return f"Your copy of {name} was reset to the global, which is at {holder.current}."
    return None


routes = [path("<any_kind:name>/save/", save, name="save_function")]
