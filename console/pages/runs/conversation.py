"""A conversation's calls on one page, in order."""

from dataclasses import dataclass

from django.core.paginator import Paginator
from django.db.models import F, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from console.templatetags.results import early_reply
from functions_app.actions.actors import Actor
from functions_app.models import Run, Service
from functions_app.queries.patterns import Like
from functions_app.queries.run_approvals import RunApprovals, approvals_of, has_asked
from functions_app.queries.runs import conversation_runs, run_days
from functions_app.runtime.trouble import describe_trouble

PAGE_SIZE = 100


@dataclass(frozen=True)
class Turn:
    """One call of a conversation."""

    run: Run
    approvals: RunApprovals
    has_asked: bool
    # The cause of its upstream trouble, and what it answered before it went on in the background.
    trouble: str
    early_reply: str


def conversation_turns(service: Service, agent: str, id: str, *, last: int = PAGE_SIZE) -> list[Turn]:
    """Gives a conversation's last calls, oldest first, for `runs/turns.html`."""
    runs = conversation_runs(service, agent, id).defer("trace", "inputs")[:last]
    return _turns(service, list(runs)[::-1])


def _turns(service: Service, runs: list[Run]) -> list[Turn]:
    approvals = approvals_of(service, runs)
    # Timelines are large, and few have anything to add here.
    has_more = Q(outcome=Run.Outcome.TROUBLE) | Q(Like(F("trace"), '%"kind": "background"%'))
    traces = dict(Run.objects.filter(has_more, pk__in=[run.pk for run in runs]).values_list("pk", "trace"))
    turns = []
    for run in runs:
        trace = traces.get(run.pk, [])
        turn = Turn(run, approvals[run.run_id], has_asked(run), describe_trouble(trace), early_reply(trace))
        turns.append(turn)
    return turns


def conversation(request: HttpRequest, actor: Actor) -> HttpResponse:
    agent = request.GET.get("agent", "")
    id = request.GET.get("id", "")
    runs = conversation_runs(actor.service, agent, id).defer("trace", "inputs").reverse()
    page = Paginator(runs, PAGE_SIZE).get_page(request.GET.get("page"))
    turns = _turns(actor.service, list(page))
    context = {
        "agent": agent,
        "id": id,
        "page": page,
        "turns": turns,
        "callers": list(dict.fromkeys(turn.run.caller for turn in turns if turn.run.caller)),
        "running": [turn.run for turn in turns if turn.run.outcome == Run.Outcome.RUNNING],
        "kept_days": run_days(actor.service),
    }
    return render(request, "runs/conversation.html", context)
