"""The editor's Save: what it asks first, and what it says when the function has moved on."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.views.decorators.http import require_POST

from console.links import link
from console.pages import workbench
from console.pages.diffs import compare_files
from console.pages.functions.drafts import draft_link, way_back
from console.pages.functions.editor_context import (
    CHECK_PANELS,
    checked_context,
    keep_typed,
    posted_edit,
    refused,
    saved_context,
)
from functions_app.actions.actors import Actor
from functions_app.actions.drafts import discard_draft, function_subject
from functions_app.actions.edits import Edit, function_drafts, home_of, moved_to
from functions_app.actions.errors import Conflict, Invalid
from functions_app.actions.functions import Save, id_of_number, require_fresh, save_functions
from functions_app.actions.vetting import FailedTests
from functions_app.formats.function.pair import PairReport, check_pair
from functions_app.models import Function
from functions_app.queries.catalogue import find_function
from functions_app.queries.impact import impact_of

SAVE_PANELS = {
    **CHECK_PANELS,
    "heading": "editor/heading.html#heading",
    "banner": "editor/heading.html#banner",
}


@require_POST
def save(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    edit = keep_typed(request, actor, posted_edit(request, actor, name))
    before, home = find_function(actor.scope, name), home_of(actor.scope, edit.base)
    if home and home.name != name and before in (None, home):
        return _follow_rename(request, actor, edit, home)
    if home and home == before:
        edit = moved_to(edit, home)
    report = check_pair(edit.pair)
    try:
        return _question(request, actor, edit, report, before) or _save(request, actor, edit, report, before)
    except Conflict as conflict:
        return _conflict(request, actor, edit, conflict)
    except FailedTests as failure:
        return _ask(request, "tests", outcomes=failure.outcomes, name=name)
    except Invalid as refusal:
        return refused(request, actor, edit.pair, f"Not saved. {refusal}")


def _follow_rename(request: HttpRequest, actor: Actor, edit: Edit, home: Function) -> HttpResponse:
    news = f"{edit.pair.name} is now called {home.name}."
    if edit.draft is None:
        messages.info(request, f"{news} You had no changes to save.")
        return redirect(f"{link(actor, 'editor', home.name)}?draft=")
    messages.info(request, f"{news} Your text has come along, and is not saved yet.")
    return redirect(draft_link(actor, edit.draft))


def _base_id(request: HttpRequest, actor: Actor, edit: Edit) -> int | None:
    """Names the revision that may be replaced: the one that was opened, or one agreed to since."""
    over = workbench.posted_number(request, "over")
    if over is not None:
        return id_of_number(actor, edit.pair.name, over)
    return edit.base.pk if edit.base else 0


def _question(
    request: HttpRequest, actor: Actor, edit: Edit, report: PairReport, before: Function | None
) -> HttpResponse | None:
    if "impact" in _confirmed(request):
        return None
    impact = impact_of(actor.scope, edit.pair, report)
    if impact is None:
        return None
    require_fresh(before, _base_id(request, actor, edit))
    return _ask(request, "impact", impact=impact)


def _confirmed(request: HttpRequest) -> list[str]:
    return request.POST.get("confirm", "").split()


def _ask(request: HttpRequest, topic: str, **context: Any) -> HttpResponse:
    context |= {"confirm": " ".join([*_confirmed(request), topic]), "over": request.POST.get("over", "")}
    return workbench.panels_response(request, {"dialog": "editor/impact.html"}, context, show="dialog")


def _save(
    request: HttpRequest, actor: Actor, edit: Edit, report: PairReport, before: Function | None
) -> HttpResponse:
    usual_note = f"Merged the global's {edit.merged}" if edit.merged else ""
    [function] = save_functions(
        actor,
        saves=[Save(edit.pair, _base_id(request, actor, edit), source=edit.source)],
        note=request.POST.get("note", "").strip() or usual_note,
        ignore_failed_tests="tests" in _confirmed(request),
    )
    discard_draft(actor, tab=workbench.posted_tab(request, edit.subject))
    context = {
        **saved_context(function),
        **checked_context(actor, edit.pair, report),
        "other_drafts": workbench.other_drafts(function_drafts(actor, function)),
    }
    return workbench.panels_response(
        request,
        SAVE_PANELS,
        context,
        revision=function.current.number,
        subject=function_subject(function.pk),
        toast=_saved_toast(before, function),
    )


def _saved_toast(before: Function | None, after: Function) -> str:
    if before and before.head == after.head:
        return "No changes to save."
    if before and before != after:
        return "Saved as your own copy."
    return f"Saved {after.current}."


def _conflict(request: HttpRequest, actor: Actor, edit: Edit, conflict: Conflict) -> HttpResponse:
    """Looks the function up afresh, since it may have changed while the tests ran."""
    name = edit.pair.name
    holder, home = find_function(actor.scope, name), home_of(actor.scope, edit.base)
    context: dict[str, Any] = {"has_no_draft": edit.draft is None, "was_reset": edit.was_reset_to(holder)}
    if holder:
        context |= {"latest": holder.head, "diffs": compare_files(holder.pair.files, edit.pair.files)}
    if edit.draft and (home is None or home != holder):
        context |= {"draft_url": draft_link(actor, edit.draft), "home": home}
        context |= {"way_back": None if holder else way_back(actor, edit.draft)}
    return workbench.conflict_response(
        request, _what_happened(edit, holder, home) or str(conflict), **context
    )


def _what_happened(edit: Edit, holder: Function | None, home: Function | None) -> str | None:
    """Explains a conflict that is more than a newer revision of the same function."""
    if holder is None or edit.base is None:
        return None
    if home is None:
        return f"{holder.name} is another function now, not the one that you opened."
    if home != holder:
        return f"The function that you opened is now called {home.name}, and {holder.name} is another one."
    if edit.was_reset_to(holder):
        return f"Your copy of {holder.name} was reset to the global, which is at {holder.current}."
    return None


routes = [path("<slug:name>/save/", save, name="save_function")]
