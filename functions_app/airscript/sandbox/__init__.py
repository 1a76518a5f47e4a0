"""Runs a program in a Monty worker, which has no files, network or environment.

driver.py writes the program's side of `air`. workers.py is one worker's process, and pool.py lends them out.
errors.py has the ways in which a program fails, and imports.py hands it the modules that it imports.
"""

import asyncio
import weakref
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar, cast

from pydantic_monty import (
    AsyncFunctionSnapshot,
    AsyncFutureSnapshot,
    AsyncMontySession,
    AsyncSnapshot,
    ExternalSettledResult,
    MontyComplete,
    MontyCrashedError,
    MontyRuntimeError,
    MontySyntaxError,
    OSPolicy,
)

from functions_app.airscript.sandbox.errors import (
    HOST_CALLS,
    OverLimit,
    WorkerLost,
    explain,
    too_much_computing,
)
from functions_app.airscript.sandbox.imports import module_reader
from functions_app.airscript.sandbox.pool import POOL, Lease
from functions_app.failures import too_busy
from functions_app.limits import MB, limits
from functions_app.memory import COPIES, charge_task, current_account, estimated_size

# The two ways out of the sandbox: one answers before the program goes on, the other is awaited there.
CALL_HOST = "_host_call"
START_HOST = "_host_start"
# What Monty's own modules may ask of the operating system. The host answers each, under this name.
ASYNC_SLEEP = "asyncio.sleep"
CLOCK_CALLS = ("datetime.now", "date.today", "time.time", "time.sleep", ASYNC_SLEEP)

# How long a waiting call keeps a worker that no other call needs.
LINGER_SECONDS = 1.0
# A dump on its way exists twice in the worker and twice here.
DUMP_COPIES = 4
# A call keeps the start of all that passes through the host, in its timeline, reply and messages.
MOST_KEPT = 2 * MB

Host = Callable[..., Awaitable[Any]]
HostTask = asyncio.Task[ExternalSettledResult]
Paused = TypeVar("Paused", AsyncFunctionSnapshot, AsyncFutureSnapshot)


async def run_program(
    source: str,
    modules: Mapping[str, str],
    inputs: dict[str, Any],
    host: Host,
    on_print: Callable[[str], None],
    policy: Callable[[], OSPolicy],
) -> Any:
    """Runs a program for the call that is under way, and returns the value that it ends with.

    A TypeError, ValueError or OverflowError of `host` is raised inside the program. Anything else that
    `host` or `on_print` raises ends the program at once, where no `except` of its own can see it.
    `policy` says where its clock and its random numbers come from, and may change while it waits.
    """
    run = _Run(modules, host, on_print, policy)
    try:
        return await run.drive(source, inputs)
    except (MontyRuntimeError, MontySyntaxError) as error:
        raise run.print_failure or explain(error) from None
    except MontyCrashedError as error:
        if error.timed_out:
            raise OverLimit(too_much_computing()) from None
        raise WorkerLost(str(error)) from None


class _Run:
    """One run of a program. It pauses whenever it needs the host, and may go on in another worker."""

    def __init__(
        self,
        modules: Mapping[str, str],
        host: Host,
        on_print: Callable[[str], None],
        policy: Callable[[], OSPolicy],
    ) -> None:
        self.read_module = module_reader(modules)
        self.host = host
        self.on_print = on_print
        self.policy = policy
        self.policy_in_force: OSPolicy = {}
        self.account = current_account.get()
        self.lease = Lease(self.account)
        self.print_failure: Exception | None = None
        # The host's work that the program has started and not yet been given, by Monty's id for the call.
        self.tasks: dict[int, HostTask] = {}
        self.kept = 0
        # Monty counts afresh in each worker.
        self.host_calls_left = HOST_CALLS

    async def drive(self, source: str, inputs: dict[str, Any]) -> Any:
        self.account.hold("inputs", COPIES * estimated_size(inputs))
        try:
            return await self._run(source, inputs)
        finally:
            await self._end()

    async def _run(self, source: str, inputs: dict[str, Any]) -> Any:
        with self.account.queued():
            await self._wait_to_start()
        session = await self._open(self.host_calls_left)
        state = await session.feed_start(
            source, inputs=inputs, print_callback=_printer(self), os=self.read_module
        )
        while not isinstance(state, MontyComplete):
            self.host_calls_left -= 1
            state = await self._resume(state)
        for task in self.tasks.values():
            if task.done():
                task.result()  # A breach counts even if the program never waited for it.
        return state.output

    async def _wait_to_start(self) -> None:
        """Gets the call's first worker, at a moment when there is memory for it."""
        try:
            async with asyncio.timeout(limits().call_seconds / 2):
                await POOL.take(self.lease)
                # Asked only now, since the calls ahead of this one may have filled the memory.
                while not self.account.has_room():
                    await self._give_back()
                    await self.account.wait_for_room()
                    await POOL.take(self.lease)
        except TimeoutError:
            raise too_busy("This service's other calls left no sandbox free for this one.") from None

    async def _open(self, host_calls: int) -> AsyncMontySession:
        self.policy_in_force = self.policy()
        return await self.lease.worker.open(host_calls, self.policy_in_force)

    async def _resume(self, state: AsyncSnapshot) -> AsyncSnapshot:
        assert not isinstance(state, MontyComplete)
        if isinstance(state, AsyncFutureSnapshot):
            state = await self._wait(state, self.tasks.values())
            settled = [call_id for call_id, task in self.tasks.items() if task.done()]
            with self._answers(settled) as answers:
                return await state.resume(answers)
        if not isinstance(state, AsyncFunctionSnapshot) or not _is_for_host(state):
            # An import, an undefined name or another request to the operating system, which Monty settles.
            return await state.resume_auto()
        call_id = state.call_id
        arguments = state.args
        if state.is_os_function:
            arguments = (state.function_name, *arguments)
        self.tasks[call_id] = asyncio.create_task(self._ask(arguments))
        if state.function_name in (START_HOST, ASYNC_SLEEP):
            return await state.resume({"future": ...})
        state = await self._wait(state, [self.tasks[call_id]])
        with self._answers([call_id]) as answers:
            return await state.resume(answers[call_id])

    async def _ask(self, arguments: Sequence[Any]) -> ExternalSettledResult:
        """Has the host do what the program asks, and charges the call for the copies that this makes."""
        asked = estimated_size(arguments)
        charge_task(COPIES * asked)
        try:
            value = await self.host(*arguments)
        except (TypeError, ValueError, OverflowError) as error:
            return {"exception": error}
        answered = estimated_size(value)
        # Only the answer is left now of all that the task was charged for.
        self.account.hold(asyncio.current_task(), COPIES * answered)
        self.kept = min(MOST_KEPT, self.kept + asked + answered)
        self.account.hold("kept", self.kept)
        return {"return_value": value}

    @contextmanager
    def _answers(self, call_ids: list[int]) -> Iterator[dict[int, ExternalSettledResult]]:
        """Gives the results of tasks that are done. The call is charged for them until the block ends."""
        yield {call_id: self.tasks[call_id].result() for call_id in call_ids}
        for call_id in call_ids:
            self.account.release(self.tasks.pop(call_id))

    async def _wait(self, state: Paused, tasks: Collection[HostTask]) -> Paused:
        """Waits until one of the tasks is done, and gives the program as it is paused then."""
        await asyncio.sleep(0)  # Most need no more than this.
        # Only a new session takes a new policy, so a change of that is a reason to park.
        if _any_done(tasks) and self.policy() == self.policy_in_force:
            return state
        if not _any_done(tasks) and POOL.may_linger(self.lease):
            with POOL.resting(self.lease):
                await asyncio.wait(tasks, timeout=LINGER_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            if _any_done(tasks):
                return state
        usage = POOL.measure(self.lease)
        if usage.can_be_dumped:
            self.account.hold("dump", DUMP_COPIES * usage.growth)
            return cast(Paused, await self._park_until(tasks))
        with POOL.resting(self.lease):
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return state

    async def _park_until(self, tasks: Collection[HostTask]) -> AsyncSnapshot:
        """Waits without a worker. The dump holds secrets in clear, so it never leaves this memory."""
        dump = await self.lease.worker.session.dump()
        self.account.hold("dump", len(dump))
        await self._give_back()
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        await POOL.take(self.lease)
        self.account.hold("dump", DUMP_COPIES * len(dump))
        # Loading announces the pause again, which Monty counts.
        session = await self._open(self.host_calls_left + 1)
        state = await session.load_snapshot(dump, print_callback=_printer(self), os=self.read_module)
        self.account.release("dump")
        return state

    async def _give_back(self) -> None:
        await POOL.give_back(self.lease)
        self.lease = Lease(self.account)

    async def _end(self) -> None:
        for task in self.tasks.values():
            task.cancel()
        try:
            await POOL.give_back(self.lease)
        finally:
            if self.tasks:
                await asyncio.gather(*self.tasks.values(), return_exceptions=True)
            # A failure's traceback would keep their results.
            self.tasks.clear()

    def print(self, text: str) -> None:
        try:
            self.on_print(text)
        except Exception as error:
            # Monty ends the program, but reports an error of its own making.
            self.print_failure = error
            raise


def _printer(run: _Run) -> Callable[[str, str], None]:
    """Makes Monty's print callback, which must not keep the run alive.

    The garbage collector cannot see into a snapshot. A failure's traceback holds one, so a way back from
    there to the run would keep the whole call, secrets included, for ever.
    """
    weak_run = weakref.proxy(run)
    return lambda _stream, text: weak_run.print(text)


def _is_for_host(state: AsyncFunctionSnapshot) -> bool:
    if state.is_os_function:
        return state.function_name in CLOCK_CALLS
    return state.function_name in (CALL_HOST, START_HOST)


def _any_done(tasks: Collection[HostTask]) -> bool:
    return any(task.done() for task in tasks)
