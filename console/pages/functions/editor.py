"""The editor: a function's files, or a library's or a prompt's one, checked as they are typed."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from console.links import link
from console.pages import workbench
from console.pages.functions.drafts import draft_link
from console.pages.functions.editor_context import (
    CHECK_PANELS,
    checked_context,
    keep_typed,
    posted_edit,
    saved_context,
)
from console.pages.functions.importers import importers_of
from console.pages.functions.recent_runs import recent_runs
from functions_app.actions.actors import Actor
from functions_app.actions.drafts import FUNCTION, discard_draft, drafts_of, function_subject
from functions_app.actions.edits import edit_of, function_drafts, home_of, opened_edit
from functions_app.actions.functions import get_function
from functions_app.airscript.modules import allowed_modules
from functions_app.airscript.surface import MEMBERS
from functions_app.formats.function.kinds import LIBRARY, PROMPT, kind_of
from functions_app.models import Function
from functions_app.models.names import labelled
from functions_app.queries.catalogue import agents_using, find_function, formerly_named
from functions_app.queries.includers import includers_of
from functions_app.queries.libraries import check_in
from functions_app.queries.replays import has_real_runs


def editor(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    if elsewhere := _elsewhere(request, actor, name):
        return redirect(elsewhere)
    function = get_function(actor, name)
    drafts = function_drafts(actor, function)
    edit = opened_edit(function, workbench.asked_draft(request, drafts))
    report = check_in(actor.scope, edit.pair, function.trial_services)
    context = {**saved_context(function), **checked_context(actor, edit.pair, report)}
    context |= {
        "draft": edit.draft,
        "other_drafts": workbench.other_drafts(drafts, edit.draft),
        "pair": edit.pair,
        "is_behind": edit.base != function.newest,
        "was_reset": edit.was_reset_to(function),
        "saved_revision": function.newest.number,
        "base_revision": edit.base_number,
        "state": {
            **workbench.editor_state(context),
            "saved": function.newest_pair.parts,
            "draft": workbench.tab_state(actor, edit.subject, edit.draft),
        },
        "members": MEMBERS.values(),
        "modules": allowed_modules(),
        "code_file": function.kind.file(function.name),
    }
    if function.kind is PROMPT:
        context["includers"] = includers_of(actor.scope, function.name)
        return render(request, "prompts/editor.html", context)
    context["offers_replay"] = _offers_replay(actor, function)
    if function.kind is LIBRARY:
        context["importers"] = importers_of(actor, function)
    else:
        context |= _agent_choices(actor, function)
        context |= {"has_runs": actor.scope is not None, "recent_runs": recent_runs(actor, function)}
    return render(request, "editor/page.html", context)


def _elsewhere(request: HttpRequest, actor: Actor, name: str) -> str | None:
    """Gives the address that this one has become, after a rename or a deletion."""
    function = find_function(actor.scope, name)
    drafts = drafts_of(actor).filter(subject__startswith=FUNCTION)
    asked = drafts.filter(token=workbench.asked_token(request)).first()
    if asked is None and function is None:
        asked = drafts.filter(name=name, continued_by=None).first()
    if asked and (function is None or home_of(actor.scope, edit_of(asked).base) != function):
        return draft_link(actor, asked)
    function = function or formerly_named(actor.scope, name)
    if function and function.name != name:
        return link(actor, "editor", function.name)
    return None


@require_POST
def check(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    """Keeps the text that is being typed as a draft, and answers with its check."""
    edit = posted_edit(request, actor, name)
    home = home_of(actor.scope, edit.base)
    keep_typed(request, actor, edit, home)
    trial = home.trial_services if home else None
    context = checked_context(actor, edit.pair, check_in(actor.scope, edit.pair, trial))
    return workbench.panels_response(request, CHECK_PANELS[edit.pair.kind], context)


@require_POST
def discard(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    """Drops the tab's draft, and goes back to the saved text."""
    function = find_function(actor.scope, name) or formerly_named(actor.scope, name)
    function_id = function.pk if function else 0
    discard_draft(actor, tab=workbench.posted_tab(request, function_subject(function_id)))
    if function is None:
        return redirect(link(actor, kind_of(name).section))
    # A blank `draft` keeps the editor from opening on the next draft.
    return redirect(f"{link(actor, 'editor', function.name)}?draft=")


def _offers_replay(actor: Actor, function: Function) -> bool:
    """Keeps Replay out of sight for a service's function that no agent has called."""
    if not actor.can_edit:
        return False
    if actor.scope is None or function.kind is LIBRARY:
        return True
    return has_real_runs(actor.scope, function)


def _agent_choices(actor: Actor, function: Function) -> dict[str, Any]:
    """Gives the agents that a rehearsal can be run as, and picks one that uses the function."""
    if actor.scope is None:
        return {}
    chosen = agents_using(function).filter(service=actor.scope).first()
    return {"agents": labelled(actor.scope.agents.all()), "chosen_agent": chosen}


routes = [
    path("<any_kind:name>/", editor, name="editor"),
    path("<any_kind:name>/check/", check, name="check_function"),
    path("<any_kind:name>/discard/", discard, name="discard_function_draft"),
]
