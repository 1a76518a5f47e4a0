"""Deciding on approvals, and letting them expire.

A decision does not change how a service is set up, so it leaves the service's stamp alone.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from uuid import UUID, uuid4

from django.db import InterfaceError, OperationalError, transaction
from django.utils import timezone

from functions_app.actions import announcements, asking, conversations, frozen_calls, ledger
from functions_app.actions.actors import Actor
from functions_app.actions.batches import PATIENCE_SECONDS, within
from functions_app.actions.calls import find_agent
from functions_app.actions.conversations import Row
from functions_app.actions.errors import Conflict, Invalid, NotFound, Unavailable
from functions_app.actions.inputs import storable_text
from functions_app.actions.live_calls import LiveCall, begin_approved, run_approved
from functions_app.database import in_database
from functions_app.failures import CallFailure
from functions_app.formats.text import clean_text
from functions_app.limits import limits
from functions_app.models import Approval, Role, Run
from functions_app.queries.approvals import approvals_of, frozen_code
from functions_app.queries.toolbox import Toolbox
from functions_app.queries.turns import in_turn
from functions_app.runtime.admission import admitted
from functions_app.runtime.reports import LONGEST_REPLY
from functions_app.runtime.script import script_tool
from functions_app.runtime.tool import Tool
from functions_app.runtime.values import CallInput
from vault.store import VaultError

# As much as a conversation's instructions take of it.
LONGEST_NOTE = LONGEST_REPLY
EXPIRED_AT_ONCE = 20
NO_SUCH_APPROVAL = "There is no such approval. It may have been erased, or deleted with its agent."
CANNOT_RUN = (
    "The revision that asked is gone, or can no longer be run, so this cannot be approved. "
    "Decline it, and have the agent ask again."
)
CANNOT_DECRYPT = (
    "Part of this call is kept in the vault, and cannot be decrypted with this server's vault key. "
    "Have an admin bring the key back, or decline it and have the agent ask again."
)

# The loop holds tasks only weakly, and nobody else holds one whose client has left.
_under_way: set[asyncio.Task[None]] = set()


def get_approval(actor: Actor, id: UUID) -> Approval:
    actor.require(Role.VIEWER)
    approval = approvals_of(actor.service).filter(approval_id=id).first()
    if approval is None:
        raise NotFound(NO_SUCH_APPROVAL)
    return approval


async def approve(actor: Actor, *, id: UUID, note: str = "") -> Approval:
    """Runs the function again, once, and waits until it ends or goes on in the background.

    An ActionError is raised only before anything has run, and leaves the approval as it was.
    """
    actor.require(Role.EDITOR)
    actor.require_calling()
    note = _checked_note(note)
    await ledger.require_working()
    approval = await within(PATIENCE_SECONDS, in_database(_waiting, actor, id))
    call = await _frozen_call(actor, approval)
    task = asyncio.create_task(_carry_out(approval, call, note))
    _under_way.add(task)
    task.add_done_callback(_forget)
    # A client that left between the commit and the run would leave it approved, and never run.
    await asyncio.shield(task)
    # It has run, which a refusal would deny.
    with suppress(Unavailable, NotFound):
        approval = await within(PATIENCE_SECONDS, in_database(get_approval, actor, id))
    return approval


async def finish_approved() -> None:
    """Gives the approved calls whose deciders have left the time that any call has when its server stops."""
    if _under_way:
        await asyncio.wait(_under_way, timeout=limits().call_seconds)


def decline(actor: Actor, *, id: UUID, note: str = "") -> Approval:
    actor.require(Role.EDITOR)
    note = _checked_note(note)
    approval = _waiting(actor, id)
    with _writing(approval) as conversation:
        _decide(actor, approval, Approval.Status.DECLINED, conversation, note=note)
        actor.audit("approval.decline", approval.function, approval=str(id))
        announcements.approval_ended(approval)
    return approval


def expire_approvals() -> bool:
    """Closes some of the overdue approvals, and says whether there may be more."""
    overdue = Approval.objects.filter(status=Approval.Status.WAITING, expires_at__lte=timezone.now())
    found = list(overdue.defer("frozen").order_by("expires_at")[:EXPIRED_AT_ONCE])
    for approval in found:
        with _writing(approval) as conversation:
            asking.expire(approval, conversation)
    return len(found) == EXPIRED_AT_ONCE


def _checked_note(note: str) -> str:
    note = clean_text(storable_text(note, what="The note")).strip()
    if len(note) > LONGEST_NOTE:
        raise Invalid(f"The note can have up to {LONGEST_NOTE:,} characters.")
    return note


def _waiting(actor: Actor, id: UUID) -> Approval:
    """Reads the whole approval, and refuses one that no longer waits."""
    approval = approvals_of(actor.service).defer(None).filter(approval_id=id).first()
    if approval is None:
        raise NotFound(NO_SUCH_APPROVAL)
    if not approval.is_waiting:
        raise _too_late(approval)
    return approval


def _too_late(approval: Approval) -> Conflict:
    if approval.status_now == Approval.Status.EXPIRED:
        return Conflict("This has expired, so it can no longer be decided. The agent can ask again.")
    return Conflict(f"This was already {approval.status} by {approval.decided_by}.")


async def _frozen_call(actor: Actor, approval: Approval) -> LiveCall:
    """Prepares the call that asked, whatever the agent offers by now and even if its conversation is over."""
    toolbox = await find_agent(actor, approval.agent.slug)
    call_input = await within(PATIENCE_SECONDS, in_database(_frozen_input, actor, approval, toolbox))
    compiling = in_turn(approval.service_id, approval.approval_id, partial(_frozen_tool, approval))
    return LiveCall(
        actor,
        Run.Source(approval.source),
        approval.function,
        toolbox,
        call_input,
        tool=await within(max(limits().call_seconds, PATIENCE_SECONDS), compiling),
        revision=approval.revision,
        library_ids=approval.library_revisions,
    )


def _frozen_input(actor: Actor, approval: Approval, toolbox: Toolbox) -> CallInput:
    try:
        return frozen_calls.thaw(approval, toolbox)
    except VaultError:
        # Another decision may just have discarded it, which is then the reason to give.
        _waiting(actor, approval.approval_id)
        raise Conflict(CANNOT_DECRYPT) from None


def _frozen_tool(approval: Approval) -> Tool:
    code = frozen_code(approval)
    if code is None:
        raise Conflict(CANNOT_RUN)
    try:
        return script_tool(*code)
    except (SyntaxError, ValueError):
        # It passed its check once, but a limit may have been lowered since.
        raise Conflict(CANNOT_RUN) from None


async def _carry_out(approval: Approval, call: LiveCall, note: str) -> None:
    approved = approval.frozen["approved"]
    run_id = str(uuid4())
    try:
        # This holds a place for the run, so that a busy server does not use up the approval.
        with admitted(call.input.tenant):
            await in_database(_begin, approval, call, note, run_id)
    except CallFailure as no_room:
        raise Unavailable(f"This is not approved yet. {no_room}") from None
    except (OperationalError, InterfaceError):
        raise Unavailable from None
    await run_approved(call, run_id=run_id, approved=approved)


def _begin(approval: Approval, call: LiveCall, note: str, run_id: str) -> None:
    """Commits the decision together with its run, so that a crash from here on shows as an interruption."""
    with _writing(approval) as conversation:
        running = {"outcome": Approval.Outcome.RUNNING, "run_id": run_id}
        _decide(call.actor, approval, Approval.Status.APPROVED, conversation, note=note, **running)
        begin_approved(call, run_id=run_id, shown_arguments=approval.arguments)
        call.actor.audit("approval.approve", approval.function, approval=str(approval.approval_id))


def _forget(task: asyncio.Task[None]) -> None:
    _under_way.remove(task)
    if not task.cancelled():
        # Read, or asyncio would log a refusal whose client has left.
        task.exception()


@contextmanager
def _writing(approval: Approval) -> Iterator[Row]:
    """Opens the transaction in which an approval is closed, and locks its conversation."""
    with (
        transaction.atomic(),
        conversations.locked_one(approval.agent_id, approval.conversation, approval.caller) as conversation,
    ):
        yield conversation


def _decide(actor: Actor, approval: Approval, status: str, conversation: Row, **fields: object) -> None:
    """Closes the approval in the actor's name, or refuses if someone else or the clock came first."""
    signature = {"decided_by": actor.label, "decided_at": timezone.now()}
    if not asking.close(approval, status, conversation, **signature, **fields):
        raise _too_late(get_approval(actor, approval.approval_id))
