"""A customised copy beside its global: compare, merge, dismiss."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from console.links import link
from console.pages.diffs import compare_files
from console.pages.functions.trials import global_page
from console.pages.workbench import posted_number
from functions_app.actions import overrides
from functions_app.actions.actors import Actor
from functions_app.actions.errors import Conflict


def compare(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    """Shows what the global has changed, and how the copy differs. The platform gets the global's page."""
    if actor.scope is None:
        return global_page(request, actor, name)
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
