"""The way to the database for all that calls write: conversations, idempotency keys and runs.

A call has an `Opening` before it runs and an `Ending` after, and calls that coincide share a transaction.
An ending that the database does not take waits here until it does. No new call starts meanwhile.
"""

import logging
import time

from functions_app.actions import conversations, retries
from functions_app.actions.actors import Actor, PresentedKey
from functions_app.actions.batches import Batches
from functions_app.actions.errors import Unavailable
from functions_app.actions.late_runs import LateEnding
from functions_app.actions.ledger_entries import Ending, Entry, KeyUse, Opened, Opening, Probe, Release, write
from functions_app.limits import limits
from functions_app.runtime.values import CallResult

logger = logging.getLogger(__name__)

_ledger = Batches[Entry]("ledger", write)


async def open_call(opening: Opening) -> Opened:
    """Finds or creates the conversation, and claims the key. Whoever gets it must `end_call` or `release`."""
    conversations.require_names(opening.conversation, opening.caller)
    if not opening.conversation and opening.claim is None:
        return Opened(opening.unnamed_conversation())
    try:
        opened: Opened = await _ledger.ask(opening)
    except BaseException:
        # The claim may be on its way to the database, with nobody left to run the call.
        release(opening.claim)
        raise
    return opened


def release(claim: retries.Claim | None) -> None:
    """Lets a retry run in place of the call that made this claim, if it got the key at all."""
    if claim is not None:
        _ledger.leave(Release(claim))


async def end_call(ending: Ending | LateEnding) -> CallResult:
    """Commits the run and what the call changed, and gives the result as it was stored.

    If that takes too long, it gives the result unrecorded, and the ending is written when it can be.
    """
    seconds_left = limits().call_seconds - ending.result.duration_ms / 1000
    try:
        stored: CallResult = await _ledger.insist(ending, seconds=seconds_left)
    except Unavailable:
        return _unrecorded(ending)
    except Exception as error:
        # The function has run, so its caller must hear the result whatever became of the record.
        logger.error("The run %s cannot be recorded: %s", ending.run.run_id, type(error).__name__)
        return _unrecorded(ending)
    return stored


async def require_working() -> None:
    """Waits for a log that has failed or fallen behind, or raises Unavailable, so that nothing runs unseen.

    This also bounds the endings that wait: they are those of the calls that had started by then.
    """
    if not _ledger.keeps_up:
        await _ledger.ask(Probe())


async def probe(*, seconds: float) -> None:
    """Raises Unavailable unless the database takes a write within that time."""
    await _ledger.ask(Probe(), seconds=seconds)


def note_key_use(digest: str) -> None:
    """Sets when an API key was last used, without waiting for that."""
    if _ledger.keeps_up:
        _ledger.leave(KeyUse(digest))


def unrecorded_result(actor: Actor, key: retries.Key) -> CallResult | None:
    """Gives the result of the call with this key, if its record is waiting in this process."""
    for ending in _waiting_endings():
        if ending.claim is None or ending.claim.key != key:
            continue
        if actor.may_use_agent(ending.claim.agent_id) and key.is_spent_by(ending.result):
            return _unrecorded(ending)
    return None


def actor_awaiting_record(key: PresentedKey) -> Actor | None:
    """Gives whom an API key stood for when it made a call whose record is waiting in this process."""
    for ending in _waiting_endings():
        if ending.claim and ending.claim.actor.key == key:
            return ending.claim.actor
    return None


def drain(*, seconds: float) -> None:
    """Gives the waiting records a last chance before the process ends, and logs those that it loses."""
    deadline = time.monotonic() + seconds
    while _ledger.waiting() and time.monotonic() < deadline:
        time.sleep(0.05)
    for ending in _ledger.waiting():
        if not isinstance(ending, Ending | LateEnding):
            continue
        run = ending.run
        path = f"{run.service.slug}/{run.agent}/{run.function}"
        outcome = "ok" if ending.result.ok else "failed"
        logger.error("The run %s of %r (%s) was never recorded.", run.run_id, path, outcome)


def _waiting_endings() -> list[Ending]:
    return [entry for entry in _ledger.waiting() if isinstance(entry, Ending)]


def _unrecorded(ending: Ending | LateEnding) -> CallResult:
    return conversations.with_instructions(ending.toolbox, ending.result)
