"""Telling people and webhooks what has happened.

Each function works inside its caller's transaction, and only adds rows. `deliveries.py` sends them.
"""

from urllib.parse import urlencode

from functions_app.actions.notices import new_notice, queue
from functions_app.json_types import JsonObject
from functions_app.models import Approval, NoticeType, Recipient, Run, Variable
from functions_app.queries.alerts import audience_of

ENDINGS: dict[str, str] = {
    Approval.Outcome.SUCCEEDED: "succeeded",
    Approval.Outcome.TROUBLE: "finished with upstream trouble",
    Approval.Outcome.FAILED: "failed",
    Approval.Outcome.INTERRUPTED: "was interrupted, so it may have done only part of its work",
    Approval.Outcome.ASKED_AGAIN: "asked for a new approval",
}
NOT_APPROVED: dict[str, str] = {
    Approval.Status.DECLINED: "was declined",
    Approval.Status.EXPIRED: "expired before anyone decided",
}


def approval_waits(approval: Approval) -> None:
    """Announces a new approval."""
    recipients = list(audience_of(approval.service_id))
    if not recipients:
        return
    notice = new_notice(
        NoticeType.APPROVAL_WAITING,
        approval.service,
        f"{approval.function} is waiting for an approval",
        page=f"approvals/{approval.approval_id}/",
        **_approval_ids(approval),
        run_id=str(approval.asked_in),
        expires_at=approval.expires_at.isoformat(),
    )
    queue(notice, recipients, topic=str(approval.approval_id))


def approval_ended(approval: Approval) -> None:
    """Sends the webhooks an approval's real outcome, or that it was declined or has expired."""
    webhooks = _webhooks(approval.service_id)
    if not webhooks:
        return
    run_id = error_code = None
    if approval.outcome:
        headline = f"{approval.function} was approved, and {ENDINGS[approval.outcome]}"
        run_id = str(approval.run_id)
        error_code = Run.objects.filter(run_id=run_id).values_list("error_code", flat=True).first()
    else:
        headline = f"The approval for {approval.function} {NOT_APPROVED[approval.status]}"
    notice = new_notice(
        NoticeType.APPROVAL_ENDED,
        approval.service,
        headline,
        page=f"approvals/{approval.approval_id}/",
        **_approval_ids(approval),
        run_id=run_id,
        status=approval.status,
        outcome=approval.outcome or approval.status,
        error_code=error_code or None,
    )
    queue(notice, webhooks, topic=str(approval.approval_id))


def background_ended(run: Run, outcome: str) -> None:
    """Sends the webhooks the outcome of a call that went on in the background: an `Approval.Outcome`."""
    webhooks = _webhooks(run.service_id)
    if not webhooks:
        return
    notice = new_notice(
        NoticeType.BACKGROUND_ENDED,
        run.service,
        f"{run.function} went on in the background, and {ENDINGS[outcome]}",
        page=f"runs/{run.run_id}/",
        agent=run.agent,
        function=run.function,
        conversation=run.conversation or None,
        run_id=str(run.run_id),
        outcome=outcome,
        error_code=run.error_code or None,
    )
    queue(notice, webhooks, topic=str(run.run_id))


def sign_in_refused(variable: Variable) -> None:
    """Announces that a sign-in needs reconnecting. The provider's own words stay on its page."""
    scope = variable.service
    page = f"variables/sign-in/?{urlencode({'name': variable.name})}"
    agent = None
    whose = ""
    if variable.agent:
        scope = variable.agent.service
        agent = variable.agent.slug
        page = f"agents/{agent}/{page}"
        whose = f" of the agent {agent}"
    notice = new_notice(
        NoticeType.NEEDS_RECONNECT,
        scope,
        f"The sign-in {variable.name}{whose} needs reconnecting",
        "Functions that use it fail until then.",
        page=page,
        agent=agent,
        variable=variable.name,
    )
    queue(notice, audience_of(notice.service_id), topic=variable.vault_owner)


def _webhooks(service_id: int) -> list[Recipient]:
    return list(audience_of(service_id).filter(channel=Recipient.Channel.WEBHOOK))


def _approval_ids(approval: Approval) -> JsonObject:
    return {
        "agent": approval.agent.slug,
        "function": approval.function,
        "conversation": approval.conversation or None,
        "approval_id": str(approval.approval_id),
    }
