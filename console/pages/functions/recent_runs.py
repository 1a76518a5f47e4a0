"""The editor's list of a function's newest runs, whose arguments can be loaded into Try it."""

import json
from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_safe

from functions_app.actions.actors import Actor
from functions_app.actions.functions import get_function
from functions_app.json_types import Json
from functions_app.limits import KB
from functions_app.models import Function, Run
from functions_app.queries.function_runs import newest_runs
from functions_app.queries.run_approvals import asking_among
from functions_app.runtime.excerpts import NOTICE
from functions_app.runtime.records import MARKER

MOST_RUNS = 10
# In characters of JSON. The page carries each run's arguments, so that loading them takes no request.
LONGEST_LOADED = 64 * KB
LONGEST_PREVIEW = 200


@dataclass(frozen=True)
class RecentRun:
    run: Run
    # Whether it ended at an approval.
    has_asked: bool
    # Its arguments as Try it takes them, or None if they are too large.
    text: str | None
    preview: str
    # Whether the log has a marker in the place of a secret among them.
    is_masked: bool


def recent_runs(actor: Actor, function: Function) -> list[RecentRun]:
    """Gives the function's newest runs in the actor's service. The platform has no run log."""
    if actor.scope is None:
        return []
    runs = newest_runs(actor.scope, function, MOST_RUNS)
    asking = asking_among(runs)
    return [_recent(run, has_asked=run.pk in asking) for run in runs]


def _recent(run: Run, *, has_asked: bool) -> RecentRun:
    text = _as_text(run.arguments)
    preview = " ".join(text[: 2 * LONGEST_PREVIEW].split())[:LONGEST_PREVIEW]
    if len(text) > LONGEST_LOADED or text.startswith(NOTICE):
        return RecentRun(run, has_asked, None, preview, is_masked=False)
    return RecentRun(run, has_asked, text, preview, is_masked=MARKER.search(text) is not None)


def _as_text(arguments: Json) -> str:
    # A call that was refused keeps its arguments as they came, which may be text that is no JSON.
    if isinstance(arguments, str):
        return arguments
    if arguments is None:
        return "{}"
    return json.dumps(arguments, ensure_ascii=False)


@require_safe
def panel(request: HttpRequest, actor: Actor, name: str) -> HttpResponse:
    """Gives the list alone, for an editor that is open."""
    function = get_function(actor, name)
    context = {"function": function, "recent_runs": recent_runs(actor, function)}
    return render(request, "editor/recent_runs.html#list", context)


routes = [path("<slug:name>/runs/", panel, name="recent_runs")]
