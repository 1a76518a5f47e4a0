"""Running a live call and recording it, also when it outlasts its answer.

A call runs in a task of its own. Once it has been detached, by going on in the background or by being
approved, it no longer ends when its client leaves.
"""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from functions_app.actions import asking, late_runs, ledger, retries
from functions_app.actions.actors import Actor
from functions_app.actions.conversations import count_text
from functions_app.actions.frozen_calls import once_each
from functions_app.actions.hand_overs import HandingOver
from functions_app.actions.late_runs import INTERRUPTED, LateEnding
from functions_app.actions.ledger_entries import Ending
from functions_app.actions.live_effects import live_effects
from functions_app.actions.live_store import live_store
from functions_app.actions.runs import new_run
from functions_app.database import in_database
from functions_app.json_types import JsonObject
from functions_app.models import Revision, Run, YamlRevision
from functions_app.queries.toolbox import Toolbox
from functions_app.runtime.effects import Effects, ignore_message
from functions_app.runtime.pipeline import CANCELLED, refuse_call, run_call
from functions_app.runtime.tool import Tool
from functions_app.runtime.values import CallInput, CallResult, Message

# By run id. This also keeps them from the garbage collector, since the loop holds tasks only weakly.
_detached: dict[str, asyncio.Task[CallResult]] = {}


@dataclass(frozen=True)
class LiveCall:
    """An agent's call, with all that was looked up for it."""

    actor: Actor
    source: Run.Source
    name: str
    toolbox: Toolbox
    input: CallInput
    # Both are None when no function of that name is on offer.
    tool: Tool | None = None
    revision: Revision | YamlRevision | None = None
    library_ids: Mapping[str, int] | None = None
    claim: retries.Claim | None = None
    hand_over: HandingOver | None = None

    def run_of(self, result: CallResult) -> Run:
        return new_run(
            self.actor,
            result,
            source=self.source,
            agent=self.toolbox.agent.slug,
            function=self.name,
            revision=self.revision,
            library_ids=self.library_ids,
        )


async def run_live(call: LiveCall, deliver: Callable[[Message], None]) -> CallResult:
    """Runs the call until the model has its answer, which may be before the function has ended."""
    return await _Running(call, deliver).answer()


async def refuse_live(call: LiveCall, code: str, message: str) -> CallResult:
    """Records a call that no function could take."""

    async def record(result: CallResult) -> CallResult:
        return await ledger.end_call(Ending(call.run_of(result), result, call.toolbox, call.claim))

    return await refuse_call(call.input, code, message, record)


def begin_approved(call: LiveCall, *, run_id: str, shown_arguments: object) -> None:
    """Puts an approved call into the log as running, inside the decision's transaction.

    If `run_approved` does not follow, the run will be marked as interrupted.
    """
    conversation = replace(call.input.conversation, variables={})
    nothing_yet = CallResult(
        run_id, shown_arguments, "", None, False, (), (), conversation, (), 0, recorded=True
    )
    late_runs.begin(call.run_of(nothing_yet), nothing_yet)


async def run_approved(call: LiveCall, *, run_id: str, approved: Sequence[str]) -> CallResult:
    """Runs a call that has begun, and waits until it ends or goes on in the background.

    It gets once past each text whose digest is in `approved`. Cancelling the wait does not stop it.
    """
    return await _Running(call, ignore_message, run_id, approved).answer()


def renew_detached() -> None:
    """Shows the other servers that this process's detached calls are alive."""
    if run_ids := list(_detached):
        late_runs.renew(run_ids)


async def interrupt_detached(*, after_seconds: float) -> None:
    """Gives the detached calls a last moment, and then ends them, which records them as interrupted."""
    loop = asyncio.get_running_loop()
    tasks = [task for task in list(_detached.values()) if task.get_loop() is loop]
    if not tasks:
        return
    await asyncio.wait(tasks, timeout=after_seconds)
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)


class _Running:
    """One live call, from its start until its run is complete."""

    def __init__(
        self,
        call: LiveCall,
        deliver: Callable[[Message], None],
        approved_run: str | None = None,
        approved: Sequence[str] = (),
    ) -> None:
        assert call.tool is not None
        self._call = call
        self._deliver = deliver
        # Whether its run is in the log, or on its way there, as running.
        self._is_detached = False
        # Whether its client left before that.
        self._is_abandoned = False
        self._early: CallResult | None = None
        # What went wrong in handing over, for a late ending's timeline, which replaces the early one.
        self._warnings: list[JsonObject] = []
        self._answer: asyncio.Future[CallResult] = asyncio.get_running_loop().create_future()
        running = run_call(
            call.tool,
            call.input,
            self._effects(approved),
            record=self._record,
            record_early=self._record_early,
            run_id=approved_run,
        )
        self._task = asyncio.create_task(running)
        if approved_run is not None:
            self._detach(approved_run)

    async def answer(self) -> CallResult:
        try:
            await asyncio.wait([self._answer, self._task], return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            if not self._is_detached:
                self._is_abandoned = True
                self._task.cancel()
                await asyncio.wait([self._task])
            raise
        if self._answer.done():
            return self._answer.result()
        return self._task.result()

    def _effects(self, approved: Sequence[str]) -> Effects:
        agent = self._call.toolbox.agent
        conversation = self._call.input.conversation.id
        return replace(
            live_effects(agent.service),
            deliver=self._deliver_until_answered,
            count_text=lambda change: in_database(count_text, agent, conversation, change),
            store=live_store(agent.service, agent),
            is_approved=once_each(approved),
        )

    def _deliver_until_answered(self, message: Message) -> None:
        if self._early is None:
            self._deliver(message)

    def _detach(self, run_id: str) -> None:
        self._is_detached = True
        _detached[run_id] = self._task
        self._task.add_done_callback(lambda _: _detached.pop(run_id))

    async def _handed_over(self, result: CallResult) -> CallResult:
        """Has the events carried out, where the client will not, and says in the reply what came of it."""
        if self._call.hand_over is None:
            return result
        done = await self._call.hand_over(result)
        self._warnings = done.warnings(result)
        return done.applied_to(result)

    async def _record_early(self, result: CallResult) -> CallResult:
        if self._is_abandoned:
            # Its cancellation is on its way, so a retry must not be told that it goes on.
            raise asyncio.CancelledError
        # An approved call is in the log already, and no model waits for it.
        if not self._is_detached:
            self._early = result
            self._detach(result.run_id)
            call = self._call
            result = await self._handed_over(result)
            ending = Ending(call.run_of(result), result, call.toolbox, call.claim, is_early=True)
            result = await ledger.end_call(ending)
        self._answer.set_result(result)
        return result

    async def _record(self, result: CallResult) -> CallResult:
        """Commits the run and what the call changed, and gives the result as it was stored."""
        call = self._call
        if self._is_detached and result.error is not None and result.error.code == CANCELLED.code:
            result = result.failed_with(INTERRUPTED)
        if self._is_detached:
            result = replace(result, trace=[*result.trace, *self._warnings])
        else:
            result = await self._handed_over(result)
        run = call.run_of(result)
        approval = None
        if result.question is not None:
            approval = asking.new_approval(call.toolbox.agent, call.input, run, result)
            result = result.with_approval_id(str(approval.approval_id))
        if self._is_detached:
            return await ledger.end_call(LateEnding(run, result, call.toolbox, self._early, approval))
        return await ledger.end_call(Ending(run, result, call.toolbox, call.claim, approval))
