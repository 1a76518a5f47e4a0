"""Replaying recent calls against the editor's text: the server's half of static/js/replay.js."""

import json
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from time import monotonic
from uuid import UUID

from asgiref.sync import sync_to_async
from django.db import connections
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import path
from django.views.decorators.http import require_POST

from console.pages import workbench
from console.pages.functions.audience import posted_trial
from functions_app.actions.actors import Actor
from functions_app.actions.errors import ActionError
from functions_app.actions.replays import Replay, plan_replay
from functions_app.database import in_database
from functions_app.formats.function.kinds import kind_of
from functions_app.formats.function.pair import Pair
from functions_app.json_types import JsonObject
from functions_app.models import Service
from functions_app.models.names import labelled
from functions_app.queries.dependants import Change
from functions_app.runtime.replay_outcomes import Group, Summary, Verdict

# Between two reports of progress.
PAUSE_SECONDS = 0.25
# Any further groups of differences, or of reasons, are listed together.
MOST_GROUPS = 8


@dataclass(frozen=True)
class _View:
    """What the result's page needs besides the outcomes."""

    actor: Actor
    name: str
    # On the platform: each service's label by slug, and those that the replay is narrowed to.
    labels: Mapping[str, str]
    chosen: Sequence[str]


@require_POST
async def replay(request: HttpRequest, actor: Actor, name: str) -> StreamingHttpResponse:
    """Answers with lines of JSON, each of which has the result so far. It stops when the browser leaves."""
    # Signing the user in opened a connection in this request's thread, and the stream may last for long.
    await sync_to_async(connections.close_all)()
    lines = (json.dumps(report) + "\n" async for report in _reports(request, actor, name))
    headers = {"X-Accel-Buffering": "no"}
    return StreamingHttpResponse(lines, content_type="application/x-ndjson", headers=headers)


async def _reports(request: HttpRequest, actor: Actor, name: str) -> AsyncIterator[JsonObject]:
    try:
        planned, view = await in_database(_prepare, request, actor, name)
        yield {"done": 0, "total": planned.total}
        reported_at = 0.0
        has_failed = False
        async with aclosing(planned.outcomes()) as outcomes:
            async for outcome in outcomes:
                # A save that is waiting must hear of a failure before its patience ends.
                is_first_failure = outcome.newly_fails and not has_failed
                has_failed |= outcome.newly_fails
                if is_first_failure or monotonic() - reported_at > PAUSE_SECONDS:
                    yield await in_database(_report, view, planned.summary, planned.total)
                    reported_at = monotonic()
        yield await in_database(_report, view, planned.summary, planned.total)
    except ActionError as refusal:
        yield {"refusal": f"Not replayed. {refusal}"}


def _prepare(request: HttpRequest, actor: Actor, name: str) -> tuple[Replay, _View]:
    trial = posted_trial(request, actor)
    labels = {}
    if actor.scope is None:
        labels = {service.slug: service.label for service in labelled(Service.objects.all())}
    view = _View(actor, name, labels, [labels[service.slug] for service in trial or ()])
    return _plan(request, actor, name, trial), view


def _plan(
    request: HttpRequest, actor: Actor, name: str, trial: list[Service] | None, run_id: UUID | None = None
) -> Replay:
    pair = Pair(name, **workbench.posted_files(request, kind_of(name).parts))
    return plan_replay(actor, Change([pair], trial=trial), run_id=run_id)


def _report(view: _View, summary: Summary, total: int) -> JsonObject:
    """Gives the progress, and the result as the page shows it if the replay ends or is stopped here."""
    done = len(summary.outcomes)
    is_finished = done + summary.left_out == total
    changed = [group for group in summary.groups if group.verdict is not Verdict.NOT_REPLAYABLE]
    unplayed = [group for group in summary.groups if group.verdict is Verdict.NOT_REPLAYABLE]
    context = {
        **vars(view),
        "summary": summary,
        "total": total,
        "is_finished": is_finished,
        "sections": [
            _section(changed, "Other differences"),
            _section(unplayed, "Other calls that cannot be replayed"),
        ],
    }
    return {
        "done": done,
        "total": total,
        "failing": len(summary.newly_failing),
        "is_finished": is_finished,
        "news": summary.sentence if summary.changed or summary.left_out else "",
        "html": render_to_string("editor/replay.html#result", context),
    }


def _section(groups: Sequence[Group], rest_label: str) -> dict[str, object]:
    rest = [outcome for group in groups[MOST_GROUPS:] for outcome in group.outcomes]
    return {"groups": groups[:MOST_GROUPS], "rest": rest, "rest_label": rest_label}


@require_POST
def difference(request: HttpRequest, actor: Actor, name: str, run_id: UUID) -> HttpResponse:
    """Replays one call again, and shows it before and after."""
    outcomes = _plan(request, actor, name, posted_trial(request, actor), run_id).wait().outcomes
    context: dict[str, object] = {"name": name, "noun": kind_of(name).noun}
    if outcomes:
        context["outcome"] = outcomes[0]
    if outcomes and actor.scope is None:
        context["run_service"] = Service.objects.filter(slug=outcomes[0].run.service).first()
    return render(request, "editor/replay.html#difference", context)


routes = [
    path("<any_kind:name>/replay/", replay, name="replay_function"),
    path("<any_kind:name>/replay/<uuid:run_id>/", difference, name="replay_difference"),
]
