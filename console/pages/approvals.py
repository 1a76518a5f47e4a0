"""Approvals: what functions have asked of a person, and deciding on it."""

from typing import Any
from uuid import UUID

from asgiref.sync import sync_to_async
from django.contrib import messages
from django.core.paginator import Paginator
from django.db import connections
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from console.links import link
from console.pages.errors import is_scripted
from console.pages.runs.conversation import Turn, conversation_turns
from functions_app.actions.actors import Actor
from functions_app.actions.approvals import LONGEST_NOTE, approve, decline, get_approval
from functions_app.actions.errors import Conflict, Invalid
from functions_app.database import in_database
from functions_app.models import Approval, Service
from functions_app.queries.approvals import (
    approvals_of,
    change_since,
    open_approvals,
    similar_to,
    with_status,
)
from functions_app.queries.runs import kept_runs, run_days

PAGE_SIZE = 50
SHOWN_CALLS = 10
# By the button that was pressed.
DECISIONS = {"approve": Approval.Status.APPROVED, "decline": Approval.Status.DECLINED}


@require_safe
def approvals(request: HttpRequest, actor: Actor) -> HttpResponse:
    listed = approvals_of(actor.service).defer("arguments", "history", "reply")
    is_waiting = with_status(Approval.Status.WAITING)
    waiting = Paginator(listed.filter(is_waiting).reverse(), PAGE_SIZE).get_page(request.GET.get("page"))
    closed = listed.exclude(is_waiting)
    before = request.GET.get("before", "")
    if before.isdecimal() and len(before) < 19:
        closed = closed.filter(pk__lt=int(before))
    # One more than fits tells whether there are older ones.
    found = list(closed[: PAGE_SIZE + 1])
    repeated = _repeated_questions(actor.service)
    context = {
        "page": waiting,
        "waiting": [(each, (each.function, each.text) in repeated) for each in waiting],
        "closed": found[:PAGE_SIZE],
        "older": found[PAGE_SIZE - 1].pk if len(found) > PAGE_SIZE else None,
        "kept_days": run_days(actor.service),
    }
    return render(request, "approvals/list.html", context)


def _repeated_questions(service: Service) -> set[tuple[str, str]]:
    """Gives the functions and texts for which several approvals wait."""
    counted = open_approvals(service).order_by().values("function", "text").annotate(times=Count("pk"))
    return {(each["function"], each["text"]) for each in counted.filter(times__gt=1)}


@require_safe
def approval(request: HttpRequest, actor: Actor, id: UUID) -> HttpResponse:
    found = get_approval(actor, id)
    if is_scripted(request):
        return _news_of(found)
    return render(request, "approvals/approval.html", _approval_context(actor.service, found))


def _news_of(approval: Approval) -> HttpResponse:
    """Answers the page of a running approval, which keeps asking whether that has ended."""
    if approval.outcome == Approval.Outcome.RUNNING:
        return HttpResponse(status=204)
    return HttpResponseClientRefresh()


def _approval_context(service: Service, approval: Approval) -> dict[str, Any]:
    runs = kept_runs(service).defer("arguments", "trace", "inputs")
    others = approvals_of(service)
    context: dict[str, Any] = {
        "approval": approval,
        "asking_run": runs.filter(run_id=approval.asked_in).first(),
        "earlier": others.filter(follow_up=approval.approval_id).first(),
        "change": change_since(approval),
        "longest_note": LONGEST_NOTE,
    }
    if approval.is_waiting:
        context["similar"] = similar_to(approval)
    if approval.run_id:
        context["approved_run"] = runs.filter(run_id=approval.run_id).first()
    if approval.follow_up:
        context["follow_up"] = others.filter(approval_id=approval.follow_up).first()
    if approval.conversation:
        context["turns"] = _turns_around(service, approval)
    return context


def _turns_around(service: Service, approval: Approval) -> list[Turn]:
    turns = conversation_turns(service, approval.agent.slug, approval.conversation, last=SHOWN_CALLS)
    if not approval.caller:
        return turns
    # A client may have given an expired conversation's id to another caller.
    return [turn for turn in turns if turn.run.caller in ("", approval.caller)]


@require_POST
async def decide(request: HttpRequest, actor: Actor, id: UUID) -> HttpResponse:
    status = DECISIONS.get(request.POST.get("decision", ""))
    if status is None:
        raise Invalid("Choose Approve or Decline.")
    note = request.POST.get("note", "")
    # Signing the user in opened a connection in this request's thread, and the function may take long.
    await sync_to_async(connections.close_all)()
    try:
        if status == Approval.Status.APPROVED:
            await approve(actor, id=id, note=note)
        else:
            await in_database(decline, actor, id=id, note=note)
    except Conflict as refusal:
        decided = await in_database(get_approval, actor, id)
        if decided.is_waiting:
            raise
        # A form that is sent twice leads where it led the first time.
        if (decided.status, decided.decided_by) != (status, actor.label):
            return await sync_to_async(_too_late)(request, actor, decided, str(refusal))
        messages.info(request, f"You have {status} this already.")
    return redirect(link(actor, "approval", id))


def _too_late(request: HttpRequest, actor: Actor, approval: Approval, refusal: str) -> HttpResponse:
    """Shows what became of the approval, with the note that the user had typed."""
    context = _approval_context(actor.service, approval)
    context |= {"refusal": refusal, "unused_note": request.POST.get("note", "")}
    # htmx would not show a page that comes with an error's status.
    status = 200 if is_scripted(request) else 409
    return render(request, "approvals/approval.html", context, status=status)


routes = [
    path("", approvals, name="approvals"),
    path("<uuid:id>/", approval, name="approval"),
    path("<uuid:id>/decide/", decide, name="decide_approval"),
]
