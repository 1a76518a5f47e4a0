"""A conversation's calls on one page, in order."""

from dataclasses import dataclass

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from functions_app.actions.actors import Actor
from functions_app.models import Run, Service
from functions_app.queries.run_approvals import RunApprovals, approvals_of
from functions_app.queries.runs import conversation_runs, run_days

PAGE_SIZE = 100


@dataclass(frozen=True)
class Turn:
    """One call of a conversation."""

    run: Run
    approvals: RunApprovals


def conversation_turns(service: Service, agent: str, id: str, *, last: int = PAGE_SIZE) -> list[Turn]:
    """Gives a conversation's last calls, oldest first, for `runs/turns.html`."""
    runs = conversation_runs(service, agent, id).defer("trace", "inputs")[:last]
    return _turns(service, list(runs)[::-1])


def _turns(service: Service, runs: list[Run]) -> list[Turn]:
    approvals = approvals_of(service, runs)
    return [Turn(run, approvals[run.run_id]) for run in runs]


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
