"""Asking a person: the approval that a live call leaves behind, and what is noted as it goes its way.

Whatever takes a conversation's row works inside its caller's transaction, which has locked that row.
"""

import json
from dataclasses import replace
from datetime import timedelta

from django.db import IntegrityError, transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.crypto import salted_hmac

from functions_app.actions import announcements, frozen_calls
from functions_app.actions.actors import Actor
from functions_app.actions.conversations import Row
from functions_app.failures import CallError
from functions_app.json_types import Json, JsonObject
from functions_app.limits import limits
from functions_app.models import Agent, Approval, Role, Run
from functions_app.queries.approvals import open_approvals
from functions_app.runtime.found_credentials import CredentialFinder, logged_result
from functions_app.runtime.reports import new_report, without_report
from functions_app.runtime.values import CallInput, CallResult, Question
from vault.store import VaultError

NO_AGENT = CallError("not_available", "The agent has been deleted, so nobody was asked.")
NO_VAULT = CallError(
    "refused", "The call holds a secret, and the vault has no key to keep it with, so nobody was asked."
)
UNDER_WAY = (
    "A person has already approved this very request, and it is being carried out now. "
    "Its outcome is not known yet. Do not repeat it, and do not say that it was done."
)


def new_approval(agent: Agent, call_input: CallInput, run: Run, result: CallResult) -> Approval:
    """Builds the approval that a call asks for, without saving it."""
    question = result.question
    assert question is not None
    approval = Approval(
        service=run.service,
        agent=agent,
        function=run.function,
        revision_id=run.revision_id,
        library_revisions=run.library_revisions,
        conversation=run.conversation,
        caller=run.caller,
        source=run.source,
        fingerprint=_fingerprint(run, question),
        expires_at=timezone.now() + timedelta(hours=limits().approval_hours),
        asked_in=run.run_id,
        text=_masked(question.text, result),
        arguments=result.arguments,
        history=_shown_history(question, result),
    )
    frozen_calls.freeze(approval, question, call_input, result)
    return approval


def submit(approval: Approval, result: CallResult, conversation: Row) -> CallResult:
    """Saves the approval, unless the same call has one that is still open, and gives the result with its id.

    The conversation must be locked first, here as for a decision, or the two could deadlock.
    """
    same = _open_for_same_call(approval, conversation)
    if same is not None:
        return _joined(same, result)
    most = limits().waiting_approvals
    if open_approvals(approval.service).count() >= most:
        message = f"{most:,} approvals are waiting in this service, its limit, so nobody was asked."
        return result.failed_with(CallError("limit_exceeded", message))
    # An earlier try at this transaction may have left it an id.
    approval.pk = None
    try:
        with transaction.atomic():
            approval.save()
            frozen_calls.seal(approval)
    except VaultError:
        return result.failed_with(NO_VAULT)
    except IntegrityError:
        # Without a conversation to lock, another server can save the same call's at the same moment.
        same = _open_for_same_call(approval, conversation)
        if same is None:
            raise
        return _joined(same, result)
    report_on(approval, conversation)
    _audit(approval, "approval.ask")
    announcements.approval_waits(approval)
    return result


def close(approval: Approval, status: str, conversation: Row, **fields: object) -> bool:
    """Gives a waiting approval its last status, and says whether it was still waiting.

    An overdue one can only expire.
    """
    waiting = Approval.objects.filter(pk=approval.pk, status=Approval.Status.WAITING)
    if status != Approval.Status.EXPIRED:
        waiting = waiting.filter(expires_at__gt=timezone.now())
    # One statement, so that only one of those who try at once finds it waiting.
    if not waiting.update(status=status, frozen={}, history=[], **fields):
        return False
    frozen_calls.discard_sealed([approval])
    approval.refresh_from_db(fields=["status", "frozen", "history", *fields])
    report_on(approval, conversation)
    return True


def expire(approval: Approval, conversation: Row) -> None:
    """Closes an overdue approval, unless someone else just has."""
    if close(approval, Approval.Status.EXPIRED, conversation):
        _audit(approval, "approval.expire")
        announcements.approval_ended(approval)


def note_outcome(approval: Approval, outcome: str, run: Run, conversation: Row) -> None:
    """Notes what came of running an approved function."""
    approval.outcome = outcome
    approval.reply = run.result["reply"]
    for event in run.result["events"]:
        if event["type"] == "approval":
            approval.follow_up = event["id"]
    approval.save(update_fields=["outcome", "reply", "follow_up"])
    report_on(approval, conversation)
    _audit(approval, "approval.finish", outcome=outcome)
    announcements.approval_ended(approval)


def report_on(approval: Approval, conversation: Row) -> None:
    """Puts how the approval stands into its conversation's instructions."""
    if approval.outcome == Approval.Outcome.ASKED_AGAIN:
        # The new approval has a report of its own.
        conversation.reports = without_report(conversation.reports, approval.approval_id)
        return
    status = approval.outcome or approval.status
    text_as = "approved" if approval.status == Approval.Status.APPROVED else "asked"
    details = {text_as: approval.text, "note": approval.note, "reply": approval.reply}
    conversation.add_report(new_report(approval.approval_id, approval.function, status, **details))


def _fingerprint(run: Run, question: Question) -> str:
    # The first text, since that is where the same call would stop if it were made again.
    first_text = [*question.passed, question.text][0]
    same_call = [run.function, question.arguments, run.conversation, run.caller, first_text]
    # Keyed, since the arguments may hold a secret that is short enough to guess.
    return salted_hmac("approval", json.dumps(same_call, sort_keys=True), algorithm="sha256").hexdigest()


def _open_for_same_call(approval: Approval, conversation: Row) -> Approval | None:
    """Finds the same call's approval that waits, or whose function is running. An overdue one expires."""
    is_waiting = Q(status=Approval.Status.WAITING)
    is_running = Q(outcome=Approval.Outcome.RUNNING)
    namesakes = Approval.objects.filter(agent=approval.agent_id, fingerprint=approval.fingerprint)
    # An approved run that asks again must not find its own approval.
    for same in namesakes.filter(is_waiting | is_running).exclude(run_id=approval.asked_in):
        if same.status_now != Approval.Status.EXPIRED:
            return same
        expire(same, conversation)
    return None


def _joined(same: Approval, result: CallResult) -> CallResult:
    """Gives the result of a call that gets an earlier call's approval."""
    if same.status == Approval.Status.APPROVED:
        result = replace(result, reply=UNDER_WAY)
    return result.with_approval_id(str(same.approval_id))


def _shown_history(question: Question, result: CallResult) -> list[JsonObject]:
    return [{part: _masked(text, result) for part, text in turn.items()} for turn in question.last_turns]


def _masked(text: str, result: CallResult) -> str:
    """Masks the credentials that the call has met, and any that the text names as one."""
    logged = logged_result(replace(result, reply=text))["reply"]
    masked: str = CredentialFinder().value(logged)
    return masked


def _audit(approval: Approval, action: str, **detail: Json) -> None:
    agent = Actor(f"agent {approval.agent.slug}", Role.CALLER, approval.service)
    agent.audit(action, approval.function, approval=str(approval.approval_id), **detail)
