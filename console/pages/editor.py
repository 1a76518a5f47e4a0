"""The editor: a function's two files, checked as they are typed, saved and run."""

from typing import Any

from asgiref.sync import sync_to_async
from django.db import connections
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from console.links import link
from console.pages import workbench
from console.pages.diffs import compare
from console.pages.run_form import argument_inputs, typed_values
from functions_app.actions.actors import Actor
from functions_app.actions.drafts import discard_draft, find_draft, function_subject
from functions_app.actions.errors import Conflict, Invalid
from functions_app.actions.functions import get_function, save_function
from functions_app.actions.rehearsals import rehearse
from functions_app.airscript.surface import MEMBERS
from functions_app.catalogue import agents_using, find_function, origin_of
from functions_app.formats.pair import Pair, check_pair
from functions_app.models import Function, Variable

CHECK_PANELS = {
    "problems": "editor/problems.html#list",
    "problem-count": "editor/problems.html#count",
    "variables": "editor/variables.html",
    "run-arguments": "editor/run.html#arguments",
    "run-values": "editor/run.html#values",
}
SAVE_PANELS = {
    **CHECK_PANELS,
    "heading": "editor/heading.html#heading",
    "banner": "editor/heading.html#banner",
}
FILES = ("code", "definition")


def editor(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    function = get_function(actor, name)
    if function.name != name:
        return redirect(link(actor, "editor", function.name))
    draft = find_draft(actor, function_subject(name)) if actor.can_edit else None
    if draft and draft.files == _files(function):
        draft = None
    pair = Pair(name, **draft.files) if draft else function.pair
    context = {**_saved_context(function), **_checked_context(actor, pair), "draft": draft, "pair": pair}
    context |= {
        "base_revision": draft.base_revision if draft else function.current.number,
        "state": {**workbench.editor_state(context), "saved": _files(function)},
        "members": MEMBERS.values(),
        **_agent_choices(actor, function),
    }
    return render(request, "editor/page.html", context)


@require_POST
def check(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    return workbench.panels_response(
        request, CHECK_PANELS, _checked_context(actor, _keep_typed(request, actor, name))
    )


@require_POST
def save(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    pair = _keep_typed(request, actor, name)
    before = find_function(actor.scope, name)
    try:
        function = save_function(actor, pair=pair, base_revision=workbench.posted_revision(request))
    except Conflict as conflict:
        return _conflict(request, pair, before, conflict)
    except Invalid as refusal:
        return _refused(request, actor, pair, f"Not saved. {refusal}")
    discard_draft(actor, subject=function_subject(name))
    context = {**_saved_context(function), **_checked_context(actor, pair)}
    toast = _saved_toast(before, function)
    return workbench.panels_response(
        request, SAVE_PANELS, context, revision=function.current.number, toast=toast
    )


@require_POST
async def run(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    pair = Pair(name, **workbench.posted_files(request, FILES))
    # This request's thread opened a connection to sign the user in; the call may wait for long.
    await sync_to_async(connections.close_all)()
    try:
        result = await rehearse(
            actor,
            pair=pair,
            arguments=request.POST.get("arguments"),
            agent=request.POST.get("agent"),
            typed_values=typed_values(request),
            send_mail="send_mail" in request.POST,
        )
    except Invalid as refusal:
        return await sync_to_async(_refused)(request, actor, pair, f"Not run. {refusal}")
    context = {"result": result, "code_file": f"{name}.py"}
    return workbench.panels_response(request, {"result": "parts/result.html"}, context, show="result")


@require_POST
def discard(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    discard_draft(actor, subject=function_subject(name))
    return redirect(
        link(actor, "editor", name) if find_function(actor.scope, name) else link(actor, "functions")
    )


def _files(function: Function) -> dict[str, str]:
    return {name: getattr(function.pair, name) for name in FILES}


def _keep_typed(request: HttpRequest, actor: Actor, name: str) -> Pair:
    """Keeps the posted text as a draft, even if someone has deleted the function meanwhile."""
    typed, function = workbench.posted_files(request, FILES), find_function(actor.scope, name)
    saved = _files(function) if function else {}
    workbench.sync_draft(request, actor, function_subject(name[:64]), typed=typed, saved=saved)
    return Pair(name, **typed)


def _saved_context(function: Function) -> dict[str, Any]:
    return {"function": function, "origin": origin_of(function)}


def _checked_context(actor: Actor, pair: Pair) -> dict[str, Any]:
    report = check_pair(pair)
    inputs = argument_inputs(report.definition.parameters) if report.definition else None
    known = Variable.objects.filter(agent__service=actor.scope).values_list("name", flat=True)
    words = {
        "arguments": [each.name for each in inputs or []],
        "variables": sorted({*known, *(use.name for use in report.variables)}),
    }
    return {
        **workbench.problem_context(report.problems),
        "variables": report.variables,
        "inputs": inputs,
        "words": words,
    }


def _agent_choices(actor: Actor, function: Function) -> dict[str, Any]:
    if actor.scope is None:
        return {}
    chosen = agents_using(function).filter(service=actor.scope).first()
    return {"agents": actor.scope.agents.all(), "chosen_agent": chosen}


def _saved_toast(before: Function | None, after: Function) -> str:
    if before and before.head == after.head:
        return "No changes to save."
    return "Saved as your own copy." if before and before != after else f"Saved {after.current}."


def _refused(request: HttpRequest, actor: Actor, pair: Pair, message: str) -> HttpResponse:
    context = _checked_context(actor, pair)
    return workbench.panels_response(request, CHECK_PANELS, context, show="problems", refusal=message)


def _conflict(request: HttpRequest, mine: Pair, theirs: Function | None, conflict: Conflict) -> HttpResponse:
    saved = theirs.pair if theirs else Pair(mine.name, "", "")
    context = {
        "message": str(conflict),
        "latest": theirs and theirs.current,
        "diffs": [
            compare(f"{mine.name}.py", saved.code, mine.code),
            compare(f"{mine.name}.function", saved.definition, mine.definition),
        ],
    }
    return workbench.panels_response(request, {"dialog": "editor/conflict.html"}, context, show="dialog")


routes = [
    path("<slug:name>/", editor, name="editor"),
    path("<slug:name>/check/", check, name="check_function"),
    path("<slug:name>/save/", save, name="save_function"),
    path("<slug:name>/run/", run, name="run_function"),
    path("<slug:name>/discard/", discard, name="discard_function_draft"),
]
