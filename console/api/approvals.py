"""What functions have asked of a person, and deciding on it."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from ninja import Query, Router
from pydantic import BaseModel, Field

from console.api.bodies import Body
from console.api.keys import AsyncManageKey, KeyedRequest
from console.api.paging import PAGE_SIZE, Limit, Page, page
from functions_app.actions import approvals
from functions_app.actions.errors import NotFound
from functions_app.json_types import Json
from functions_app.models import Approval
from functions_app.queries.approvals import approvals_of, change_since, similar_to, with_status

router = Router(tags=["Approvals"])
Status = Literal["waiting", "approved", "declined", "expired"]
Place = Annotated[int | None, Query(ge=0, lt=2**63, description="Comes with `after` in `next`.")]


class Decision(Body):
    note: str | None = Field(None, description="Why. The agent's model reads it.")


NO_NOTE = Decision(note=None)


class ApprovalState(BaseModel):
    id: UUID = Field(description="The `id` of the call result's `approval` event.")
    status: str = Field(description=", ".join(Approval.Status.values))
    outcome: str | None = Field(description=f"Once approved: {', '.join(Approval.Outcome.values)}.")
    text: str = Field(description="What the function asks.")
    agent: str
    function: str
    revision: int | None = Field(description="The function's revision that asked, and that runs.")
    arguments: Json
    conversation: str | None
    caller: str | None
    asked_at: datetime
    asked_in: UUID = Field(description="The run that asked.")
    expires_at: datetime
    decided_by: str | None
    decided_at: datetime | None
    note: str | None
    run_id: UUID | None = Field(description="The run that followed the approval.")
    reply: str | None = Field(description="That run's reply, once it has ended.")
    follow_up: UUID | None = Field(description="The approval that it asked for next, if it did.")


class ApprovalRecord(ApprovalState):
    function_change: str | None = Field(
        description="How the agent's function differs by now: edited, library_edited, renamed, detached, "
        "deleted."
    )
    similar: list[UUID] = Field(description="Others with this function and text that wait or were approved.")


@router.get("/approvals", response=Page[ApprovalState])
def list_approvals(
    request: KeyedRequest,
    status: Status | None = None,
    agent: str = "",
    function: str = "",
    conversation: str = "",
    after: UUID | None = None,
    place: Place = None,
    limit: Limit = PAGE_SIZE,
) -> Page[ApprovalState]:
    """What functions have asked of a person, newest first."""
    service = request.auth.service
    filters = {"agent__slug": agent, "function__iexact": function, "conversation": conversation}
    given_filters = {name: value for name, value in filters.items() if value}
    found = approvals_of(service).filter(**given_filters).defer("history")
    if status:
        found = found.filter(with_status(status))
    if after and place:
        # The approval that `after` names may have been erased.
        found = found.filter(pk__lt=place)
    elif after:
        found = found.filter(pk__lt=service.approvals.filter(approval_id=after).values("pk")[:1])
    return page(request, found, limit, present=_state, cursor="approval_id", place=lambda each: str(each.pk))


@router.get("/approvals/{id}", response=ApprovalRecord)
def get_approval(request: KeyedRequest, id: str) -> ApprovalRecord:
    """One approval, with what to know before deciding on it. Secrets are masked."""
    approval = approvals.get_approval(request.auth, _parsed(id))
    return ApprovalRecord(
        **dict(_state(approval)),
        function_change=change_since(approval),
        similar=[other.approval_id for other in similar_to(approval)],
    )


@router.post("/approvals/{id}/approve", response=ApprovalState, auth=AsyncManageKey())
async def approve(request: KeyedRequest, id: str, body: Decision = NO_NOTE) -> ApprovalState:
    """Runs the function again, once, and answers when it has ended or goes on in the background.

    A function that fails is a 200 too: read `outcome`. An approval that no longer waits is a 409.
    """
    return _state(await approvals.approve(request.auth, id=_parsed(id), note=body.note or ""))


@router.post("/approvals/{id}/decline", response=ApprovalState)
def decline(request: KeyedRequest, id: str, body: Decision = NO_NOTE) -> ApprovalState:
    """Closes the approval, and runs nothing. One that no longer waits is a 409."""
    return _state(approvals.decline(request.auth, id=_parsed(id), note=body.note or ""))


def _parsed(id: str) -> UUID:
    try:
        return UUID(id)
    except ValueError:
        raise NotFound(approvals.NO_SUCH_APPROVAL) from None


def _state(approval: Approval) -> ApprovalState:
    revision_number = approval.revision.number if approval.revision else None
    has_ended = approval.outcome not in ("", Approval.Outcome.RUNNING)
    return ApprovalState(
        id=approval.approval_id,
        status=approval.status_now,
        outcome=approval.outcome or None,
        text=approval.text,
        agent=approval.agent.slug,
        function=approval.function,
        revision=revision_number,
        arguments=approval.arguments,
        conversation=approval.conversation or None,
        caller=approval.caller or None,
        asked_at=approval.asked_at,
        asked_in=approval.asked_in,
        expires_at=approval.expires_at,
        decided_by=approval.decided_by or None,
        decided_at=approval.decided_at,
        note=approval.note or None,
        run_id=approval.run_id,
        reply=approval.reply if has_ended else None,
        follow_up=approval.follow_up,
    )
