"""A customised copy beside its global: compare, merge, dismiss. For the platform, who lacks a revision."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from console.links import link
from console.pages.diffs import compare_files
from console.pages.workbench import posted_number
from functions_app.actions import overrides
from functions_app.actions.actors import Actor
from functions_app.actions.errors import Conflict
from functions_app.actions.functions import get_function
from functions_app.models import Function
from functions_app.queries.overrides import namesakes_of, overrides_of


def compare(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    """Shows what the global has changed, and how the copy differs. On the platform, lists the copies."""
    if actor.scope is None:
        return _copies(request, get_function(actor, name))
    override = overrides.get_override(actor, name)
    theirs = override.original.pair.files
    base = override.base.as_pair(override.original.name).files
    ours = override.copy.current.as_pair(override.original.name).files
    context = {
        "override": override,
        "function": override.copy,
        "their_changes": compare_files(base, theirs),
        "differences": compare_files(theirs, ours),
    }
    return render(request, "history/compare.html", context)


def _copies(request: HttpRequest, function: Function) -> HttpResponse:
    unrelated = [namesake for namesake in namesakes_of([function]) if not namesake.is_copy_of(function)]
    context = {"function": function, "copies": overrides_of([function]), "unrelated": unrelated}
    return render(request, "history/copies.html", context)


@require_POST
def merge(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    try:
        overrides.merge_global(actor, name=name)
    except Conflict as refusal:
        # The editor is where the draft can be put right.
        messages.error(request, f"Not merged. {refusal}")
    return redirect(link(actor, "editor", name))


@require_POST
def dismiss(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    overrides.dismiss_update(actor, name=name, number=posted_number(request, "number") or 0)
    messages.success(request, "Dismissed. You will hear of the next change.")
    return redirect(link(actor, "editor", name))


routes = [
    path("<any_kind:name>/compare/", compare, name="compare_function"),
    path("<any_kind:name>/merge/", merge, name="merge_function"),
    path("<any_kind:name>/dismiss/", dismiss, name="dismiss_update"),
]
