"""Runs that are in the log before they have ended: in the background, or after an approval.

The process that has one keeps renewing its lease. A run whose lease stays lapsed is marked as interrupted.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from django.db import transaction

from functions_app.actions import announcements, asking, conversations, leases
from functions_app.actions.conversations import Row
from functions_app.actions.runs import add_runs, add_to_totals, remove_from_totals, set_result
from functions_app.failures import CallError, reply_for
from functions_app.models import Agent, Approval, Run
from functions_app.monitoring import report_run
from functions_app.queries.toolbox import Toolbox
from functions_app.runtime.reports import new_report, without_report
from functions_app.runtime.values import CallResult

LEASE_PREFIX = "run/"
LEASE_SECONDS = 15
RENEW_SECONDS = 3
# Between two looks for lost runs, a server that is alive has time to renew.
LOOK_SECONDS = 5
INTERRUPTED = CallError("interrupted", "The server stopped before the function had finished.")


@dataclass(frozen=True, eq=False)
class LateEnding:
    """What a call leaves behind whose run is in the log already."""

    run: Run
    result: CallResult
    toolbox: Toolbox
    # The answer that the model got early, whose changes to the conversation have been made.
    early: CallResult | None
    # Not yet saved. None unless the call asks for one.
    approval: Approval | None


def begin(run: Run, result: CallResult) -> None:
    """Saves a run as running, inside the caller's transaction."""
    set_result(run, result, is_running=True)
    add_runs([run])
    hold([run])


def hold(runs: Iterable[Run]) -> None:
    """Gives these runs their first lease."""
    leases.add_leases([_lease(run.run_id) for run in runs], seconds=LEASE_SECONDS)


def renew(run_ids: Iterable[str]) -> None:
    leases.extend_leases(list(map(_lease, run_ids)), seconds=LEASE_SECONDS)


def finish(ending: LateEnding) -> CallResult:
    """Commits a late run's outcome and reports it. It does nothing if that is done, or the run is erased."""
    run = ending.run
    if not Run.objects.filter(run_id=run.run_id).exists():
        return ending.result
    agent_id = Agent.objects.filter(pk=ending.toolbox.agent.pk).values_list("pk", flat=True).first()
    with transaction.atomic(), conversations.locked_one(agent_id, run.conversation, run.caller) as row:
        stored = _locked(run.run_id)
        # One that was taken for lost, while its server could not reach the database, gets its real outcome.
        if stored is None or not (_is_running(stored) or stored.error_code == INTERRUPTED.code):
            return ending.result
        result = _merged(ending, row, has_agent=agent_id is not None)
        if not _is_running(stored):
            remove_from_totals([stored])
        set_result(stored, result)
        for field in ("duration_ms", "arguments", "trace", "inputs"):
            setattr(stored, field, getattr(run, field))
        _end(stored, row)
    report_run(stored)
    return result


def interrupt_lost_runs() -> bool:
    """Marks one run whose server has stopped renewing its lease, and says whether there was one."""
    lease = leases.first_abandoned(LEASE_PREFIX)
    if lease is None:
        return False
    run = Run.objects.filter(run_id=lease.job.removeprefix(LEASE_PREFIX)).first()
    if run is not None:
        _interrupt(run, alive_at=lease.due_at - timedelta(seconds=LEASE_SECONDS))
    leases.drop_lease(lease.job)
    return True


def _interrupt(lost: Run, *, alive_at: datetime) -> None:
    agents = Agent.objects.filter(service=lost.service_id, slug=lost.agent)
    agent_id = agents.values_list("pk", flat=True).first()
    # Nobody knows how far it got.
    error = replace(INTERRUPTED, may_have_acted=True)
    reply = reply_for(error)
    with transaction.atomic(), conversations.locked_one(agent_id, lost.conversation, lost.caller) as row:
        run = _locked(lost.run_id)
        if run is None or not _is_running(run):
            return
        run.outcome = Run.Outcome.FAILED.value
        run.error_code = error.code
        # Up to its last sign of life, which is when alerts take it to have failed.
        run.duration_ms = max(run.duration_ms, (alive_at - run.started_at) // timedelta(milliseconds=1))
        run.result = {**run.result, "ok": False, "reply": reply, "error": error.as_json()}
        _end(run, row)
    report_run(run)


def _merged(ending: LateEnding, row: Row, *, has_agent: bool) -> CallResult:
    """Makes the changes to the conversation that the early answer has not made, and asks any question."""
    result = replace(ending.result, recorded=True)
    if ending.approval is not None:
        if not has_agent:
            return result.failed_with(asking.NO_AGENT)
        return asking.submit(ending.approval, result, row)
    if not ending.run.conversation:
        return result
    merged = conversations.merge(ending.toolbox, row, _new_changes(result, ending.early))
    if merged.error is not None:
        return merged
    return conversations.with_instructions(ending.toolbox, replace(result, conversation=merged.conversation))


def _new_changes(result: CallResult, early: CallResult | None) -> CallResult:
    """Leaves out what was changed early, which other calls may have changed again since."""
    if early is None:
        return result
    # By `==` alone, a saved 1 would be the same as True.
    saved_early = {name: repr(value) for name, value in early.saved.items()}
    saved = {name: value for name, value in result.saved.items() if saved_early.get(name) != repr(value)}
    return replace(result, saved=saved, events=[each for each in result.events if each not in early.events])


def _end(run: Run, conversation: Row) -> None:
    """Saves a run that has ended, and tells its conversation and the webhooks."""
    run.save()
    add_to_totals([run])
    leases.drop_lease(_lease(run.run_id))
    outcome = _outcome(run)
    approval = Approval.objects.filter(run_id=run.run_id).first()
    if approval is not None:
        asking.note_outcome(approval, outcome, run, conversation)
        return
    if outcome == Approval.Outcome.ASKED_AGAIN:
        # The approval has a report of its own.
        conversation.reports = without_report(conversation.reports, run.run_id)
    else:
        conversation.add_report(new_report(run.run_id, run.function, outcome, reply=run.result["reply"]))
    announcements.background_ended(run, outcome)


def _outcome(run: Run) -> str:
    if run.error_code == INTERRUPTED.code:
        return Approval.Outcome.INTERRUPTED.value
    if any(event["type"] == "approval" for event in run.result["events"]):
        return Approval.Outcome.ASKED_AGAIN.value
    return run.outcome


def _locked(run_id: object) -> Run | None:
    return Run.objects.select_for_update().filter(run_id=str(run_id)).first()


def _is_running(run: Run) -> bool:
    return run.outcome == Run.Outcome.RUNNING


def _lease(run_id: object) -> str:
    return f"{LEASE_PREFIX}{run_id}"
