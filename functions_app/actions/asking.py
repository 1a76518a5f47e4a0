"""Asking a person: the approval that a live call leaves behind, and what is noted as it goes its way."""

import json
from collections.abc import Mapping, Sequence
from datetime import timedelta

from django.utils import timezone

from functions_app.actions import announcements
from functions_app.actions.actors import Actor
from functions_app.actions.conversations import Row
from functions_app.actions.digests import digest
from functions_app.failures import CallError
from functions_app.json_types import Json, JsonObject
from functions_app.limits import limits
from functions_app.models import Agent, Approval, Role, Run
from functions_app.runtime.reports import new_report, without_report
from functions_app.runtime.values import CallInput, CallResult, Question

NO_AGENT = CallError("not_available", "The agent has been deleted, so nobody was asked.")


def new_approval(agent: Agent, call_input: CallInput, run: Run, result: CallResult) -> Approval:
    """Builds the approval that a call asks for, without saving it."""
    question = result.question
    assert question is not None
    same_call = [run.function, question.arguments, run.conversation, run.caller, question.text]
    return Approval(
        service=run.service,
        agent=agent,
        function=run.function,
        revision_id=run.revision_id,
        library_revisions=run.library_revisions,
        conversation=run.conversation,
        caller=run.caller,
        source=run.source,
        fingerprint=digest(json.dumps(same_call, sort_keys=True)),
        expires_at=timezone.now() + timedelta(hours=limits().approval_hours),
        asked_in=run.run_id,
        text=_masked_text(result.trace),
        arguments=result.arguments,
        frozen=_frozen(question, call_input, result),
    )


def submit(approval: Approval, result: CallResult, conversation: Row) -> CallResult:
    """Saves the approval, unless the same call is waiting already, and gives the result with its id.

    The conversation must be locked first, here as for a decision, or the two could deadlock.
    """
    waiting = Approval.objects.filter(status=Approval.Status.WAITING)
    same = waiting.filter(agent=approval.agent_id, fingerprint=approval.fingerprint).first()
    if same is not None:
        return result.with_approval_id(str(same.approval_id))
    most = limits().waiting_approvals
    if waiting.filter(service=approval.service_id).count() >= most:
        message = f"{most:,} approvals are waiting in this service, its limit, so nobody was asked."
        return result.failed_with(CallError("limit_exceeded", message))
    # An earlier try at this transaction may have left it an id.
    approval.pk = None
    approval.save()
    report_on(approval, conversation)
    _audit(approval, "approval.ask")
    announcements.approval_waits(approval)
    return result


def note_outcome(approval: Approval, outcome: str, run: Run, reply: str, conversation: Row) -> None:
    """Notes what came of running an approved function. `reply` is the real one, and the run's is masked."""
    approval.outcome = outcome
    approval.reply = run.result["reply"]
    approval.save(update_fields=["outcome", "reply"])
    report_on(approval, conversation, reply)
    _audit(approval, "approval.finish", outcome=outcome)
    announcements.approval_ended(approval)


def report_on(approval: Approval, conversation: Row, reply: str = "") -> None:
    """Puts how the approval stands into its conversation's instructions."""
    if approval.outcome == Approval.Outcome.ASKED_AGAIN:
        # The new approval has a report of its own.
        conversation.reports = without_report(conversation.reports, approval.approval_id)
        return
    status = approval.outcome or approval.status
    details = {"asked": approval.text, "note": approval.note, "reply": reply}
    conversation.add_report(new_report(approval.approval_id, approval.function, status, **details))


def _audit(approval: Approval, action: str, **detail: Json) -> None:
    agent = Actor(f"agent {approval.agent.slug}", Role.CALLER, approval.service)
    agent.audit(action, approval.function, approval=str(approval.approval_id), **detail)


def _masked_text(trace: Sequence[Mapping[str, Json]]) -> str:
    text: str = next(each["text"] for each in trace if each["kind"] == "approval" and not each["approved"])
    return text


def _frozen(question: Question, call_input: CallInput, result: CallResult) -> JsonObject:
    """Keeps the arguments, and the digests of the texts that the function may get past."""
    return {"arguments": question.arguments, "approved": list(map(digest, [*question.passed, question.text]))}
