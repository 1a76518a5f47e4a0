"""What calls ask the ledger to write, and how a batch of that becomes one transaction."""

from dataclasses import dataclass, replace
from typing import Any, TypeVar

from django.db import IntegrityError, transaction
from django.utils import timezone

from functions_app.actions import asking, conversations, late_runs, leases, retries
from functions_app.actions.agents import NO_SUCH_AGENT
from functions_app.actions.errors import Conflict, NotFound
from functions_app.actions.late_runs import LateEnding
from functions_app.actions.retries import Claim
from functions_app.actions.runs import add_runs, set_result
from functions_app.models import Agent, ApiKey, Approval, Revision, Run
from functions_app.monitoring import report_run
from functions_app.queries.toolbox import Toolbox
from functions_app.runtime.reports import new_report
from functions_app.runtime.values import CallResult, Conversation

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Opening:
    """What a call needs before it runs: its conversation, and its idempotency key for itself."""

    toolbox: Toolbox
    conversation: str | None
    caller: str | None
    claim: Claim | None = None

    def unnamed_conversation(self) -> Conversation:
        """Gives the conversation of a call that names none. It is new, and is not kept."""
        return self.toolbox.placed(Conversation(caller=self.caller or None))


@dataclass(frozen=True)
class Opened:
    conversation: Conversation
    # The call that has the key already. None if this one is to run.
    earlier: retries.Earlier | None = None


@dataclass(frozen=True, eq=False)
class Ending:
    """What a call leaves behind."""

    run: Run
    result: CallResult
    # None for an editor's run, whose conversation is make-believe.
    toolbox: Toolbox | None = None
    claim: Claim | None = None
    # Not yet saved. None unless the call asks for one.
    approval: Approval | None = None
    # Whether the function goes on in the background, so that a LateEnding will follow.
    is_early: bool = False

    @property
    def changed_conversation(self) -> conversations.Key | None:
        id = self.result.conversation.id
        if self.toolbox is None or id is None:
            return None
        if not self.result.changes_conversation and not self.is_early:
            return None
        return self.toolbox.agent.pk, id


@dataclass(frozen=True, eq=False)
class Release:
    """Frees the idempotency key of a call that never ran."""

    claim: Claim


@dataclass(frozen=True, eq=False)
class KeyUse:
    """Notes that an API key is in use."""

    digest: str


class Probe:
    """A write whose only purpose is to show that writing works."""


Entry = Opening | Ending | LateEnding | Release | KeyUse | Probe


def write(entries: list[Entry]) -> list[Any]:
    """Commits the entries, and gives each one's outcome: an Opened, a stored result, a refusal or None."""
    try:
        outcomes = _commit(entries)
    except IntegrityError:
        if len(entries) > 1:
            raise
        return [_salvage(entries[0])]
    for ending in _of_kind(Ending, entries):
        report_run(ending.run)
    # Last, since their early endings may be in this batch.
    for late in _of_kind(LateEnding, entries):
        outcomes[late] = late_runs.finish(late)
    return [outcomes.get(entry) for entry in entries]


def _commit(entries: list[Entry]) -> dict[Any, Any]:
    openings = _of_kind(Opening, entries)
    endings = _of_kind(Ending, entries)
    # Every process takes the tables in this order, so that none can deadlock with another.
    with transaction.atomic():
        with conversations.locked(_conversations_of(openings, endings)) as rows:
            results = {ending: _merged(ending, rows) for ending in endings}
            entered = {opening: _entered(opening, rows) for opening in openings}
        opened = _claim_keys(entered)
        retries.release([entry.claim for entry in _of_kind(Release, entries)])
        _record(results)
        _note_key_uses(_of_kind(KeyUse, entries))
        if _of_kind(Probe, entries):
            leases.write_probe()
    return {**opened, **results}


def _of_kind(kind: type[T], entries: list[Entry]) -> list[T]:
    return [entry for entry in entries if isinstance(entry, kind)]


def _conversations_of(openings: list[Opening], endings: list[Ending]) -> dict[conversations.Key, str]:
    """Gives each conversation that the batch needs, with the caller that it gets if it is new."""
    callers: dict[conversations.Key, str] = {}
    for opening in openings:
        if opening.conversation:
            callers.setdefault((opening.toolbox.agent.pk, opening.conversation), opening.caller or "")
    for ending in endings:
        if ending.changed_conversation:
            callers.setdefault(ending.changed_conversation, "")
    return callers


def _merged(ending: Ending, rows: conversations.Rows) -> CallResult:
    result = replace(ending.result, recorded=True)
    key = ending.changed_conversation
    if ending.approval is not None:
        row = rows[key] if key else conversations.Row("")
        return asking.submit(ending.approval, result, row)
    if ending.toolbox is None or key is None:
        return result
    result = conversations.merge(ending.toolbox, rows[key], result)
    if ending.is_early and result.ok:
        rows[key].add_report(new_report(result.run_id, ending.run.function, Run.Outcome.RUNNING.value))
    return result


def _entered(opening: Opening, rows: conversations.Rows) -> Conversation | Conflict:
    if not opening.conversation:
        return opening.unnamed_conversation()
    row = rows[opening.toolbox.agent.pk, opening.conversation]
    try:
        row.set_caller(opening.caller)
    except Conflict as refusal:
        return refusal
    return row.as_value(opening.toolbox)


def _claim_keys(entered: dict[Opening, Conversation | Conflict]) -> dict[Opening, Opened | Conflict]:
    """Claims the keys of the openings that their conversations have let in."""
    admitted = {opening: each for opening, each in entered.items() if isinstance(each, Conversation)}
    earlier = retries.claim([opening.claim for opening in admitted if opening.claim])
    opened: dict[Opening, Opened | Conflict] = {}
    for opening, conversation in entered.items():
        if isinstance(conversation, Conflict):
            opened[opening] = conversation
        elif opening.claim is None:
            opened[opening] = Opened(conversation)
        else:
            opened[opening] = Opened(conversation, earlier[opening.claim])
    return opened


def _record(results: dict[Ending, CallResult]) -> None:
    settled = {}
    released = []
    for ending, result in results.items():
        set_result(ending.run, result, is_running=ending.is_early)
        if ending.claim is None:
            continue
        if ending.claim.key.is_spent_by(result):
            settled[ending.claim] = result.as_json()
        else:
            released.append(ending.claim)
    retries.settle(settled)
    retries.release(released)
    add_runs([ending.run for ending in results])
    late_runs.hold(ending.run for ending in results if ending.run.outcome == Run.Outcome.RUNNING)


def _note_key_uses(uses: list[KeyUse]) -> None:
    for digest in sorted({use.digest for use in uses}):
        ApiKey.objects.filter(digest=digest).update(last_used_at=timezone.now())


def _salvage(entry: Entry) -> CallResult | NotFound:
    """Deals with an entry that the database refuses, mostly since something was deleted during its call."""
    if not isinstance(entry, Ending):
        return NotFound(NO_SUCH_AGENT)
    # A connection can break between a commit and the word of it.
    if Run.objects.filter(run_id=entry.run.run_id).exists():
        return conversations.with_instructions(entry.toolbox, replace(entry.result, recorded=True))
    ending = _without_the_deleted(entry)
    result: CallResult = _commit([ending])[ending]
    report_run(ending.run)
    return result


def _without_the_deleted(ending: Ending) -> Ending:
    """Keeps what can be written of an ending, since a run outlives its function and its agent."""
    if not Revision.objects.filter(pk=ending.run.revision_id or 0).exists():
        ending.run.revision = None
        if ending.approval is not None:
            ending.approval.revision = None
    if ending.toolbox is None or Agent.objects.filter(pk=ending.toolbox.agent.pk).exists():
        return ending
    if ending.approval is not None:
        return Ending(ending.run, ending.result.failed_with(asking.NO_AGENT))
    return Ending(
        ending.run, conversations.with_instructions(ending.toolbox, ending.result), is_early=ending.is_early
    )
