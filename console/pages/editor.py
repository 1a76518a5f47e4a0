"""The editor: a function's files, checked as they are typed, and saved."""

from dataclasses import replace
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from console.links import link
from console.pages import workbench
from console.pages.diffs import compare_files
from console.pages.editor_context import (
    CHECK_PANELS,
    checked_context,
    keep_typed,
    posted_merge,
    refused,
    saved_context,
)
from functions_app.actions.actors import Actor
from functions_app.actions.drafts import discard_draft, find_draft, function_subject
from functions_app.actions.errors import Conflict, Invalid
from functions_app.actions.functions import get_function, require_fresh, save_function
from functions_app.actions.vetting import FailedTests
from functions_app.airscript.surface import MEMBERS
from functions_app.catalogue import agents_using, find_function
from functions_app.formats.pair import Pair, PairReport, check_pair
from functions_app.impact import impact_of
from functions_app.models import Function
from functions_app.overrides import global_within

SAVE_PANELS = {
    **CHECK_PANELS,
    "heading": "editor/heading.html#heading",
    "banner": "editor/heading.html#banner",
}


def editor(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    function = get_function(actor, name)
    if function.name != name:
        return redirect(link(actor, "editor", function.name))
    draft = find_draft(actor, function_subject(name)) if actor.can_edit else None
    pair = replace(function.pair, **draft.files) if draft else function.pair
    if draft and pair == function.pair and not draft.merged:
        draft = None
    context = {**saved_context(function), **checked_context(actor, pair, check_pair(pair))}
    context |= {
        "draft": draft,
        "pair": pair,
        "saved_revision": function.current.number,
        "base_revision": draft.base_revision if draft else function.current.number,
        "state": {**workbench.editor_state(context), "saved": function.pair.parts},
        "members": MEMBERS.values(),
        **_agent_choices(actor, function),
    }
    return render(request, "editor/page.html", context)


@require_POST
def check(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    pair = keep_typed(request, actor, name)
    return workbench.panels_response(request, CHECK_PANELS, checked_context(actor, pair, check_pair(pair)))


@require_POST
def save(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    pair, before = keep_typed(request, actor, name), find_function(actor.scope, name)
    report = check_pair(pair)
    try:
        return _question(request, actor, pair, report, before) or _save(request, actor, pair, report, before)
    except Conflict as conflict:
        diffs = compare_files(before.pair.files if before else {}, pair.files)
        return workbench.conflict_response(
            request, conflict, latest=before.head if before else None, diffs=diffs
        )
    except FailedTests as failure:
        return _ask(request, "tests", outcomes=failure.outcomes, name=name)
    except Invalid as refusal:
        return refused(request, actor, pair, f"Not saved. {refusal}")


def _question(
    request: HttpRequest, actor: Actor, pair: Pair, report: PairReport, before: Function | None
) -> HttpResponse | None:
    if "impact" in _confirmed(request) or (impact := impact_of(actor.scope, pair, report)) is None:
        return None
    is_fresh = before and before.current.number == workbench.replaced_revision(request)
    require_fresh(before, None if is_fresh else 0)
    return _ask(request, "impact", impact=impact)


def _confirmed(request: HttpRequest) -> list[str]:
    return request.POST.get("confirm", "").split()


def _ask(request: HttpRequest, topic: str, **context: Any) -> HttpResponse:
    context |= {
        "confirm": " ".join([*_confirmed(request), topic]),
        "over": workbench.replaced_revision(request),
    }
    return workbench.panels_response(request, {"dialog": "editor/impact.html"}, context, show="dialog")


def _save(
    request: HttpRequest, actor: Actor, pair: Pair, report: PairReport, before: Function | None
) -> HttpResponse:
    merged = posted_merge(request, pair.name)
    function = save_function(
        actor,
        pair=pair,
        base_revision=workbench.replaced_revision(request),
        note=request.POST.get("note", "").strip() or (f"Merged the global's {merged}" if merged else ""),
        ignore_failed_tests="tests" in _confirmed(request),
        based_on=(merged or global_within(before, workbench.posted_revision(request)))
        if actor.scope
        else None,
    )
    discard_draft(actor, subject=function_subject(pair.name))
    context = {**saved_context(function), **checked_context(actor, pair, report)}
    toast = _saved_toast(before, function)
    return workbench.panels_response(
        request, SAVE_PANELS, context, revision=function.current.number, toast=toast
    )


@require_POST
def discard(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    discard_draft(actor, subject=function_subject(name))
    return redirect(
        link(actor, "editor", name) if find_function(actor.scope, name) else link(actor, "functions")
    )


def _agent_choices(actor: Actor, function: Function) -> dict[str, Any]:
    if actor.scope is None:
        return {}
    chosen = agents_using(function).filter(service=actor.scope).first()
    return {"agents": actor.scope.agents.all(), "chosen_agent": chosen}


def _saved_toast(before: Function | None, after: Function) -> str:
    if before and before.head == after.head:
        return "No changes to save."
    return "Saved as your own copy." if before and before != after else f"Saved {after.current}."


routes = [
    path("<slug:name>/", editor, name="editor"),
    path("<slug:name>/check/", check, name="check_function"),
    path("<slug:name>/save/", save, name="save_function"),
    path("<slug:name>/discard/", discard, name="discard_function_draft"),
]
