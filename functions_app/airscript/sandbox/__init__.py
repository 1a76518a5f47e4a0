"""Runs a program in a Monty worker, which has no files, network or environment."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from pydantic_monty import (
    AsyncFunctionSnapshot,
    AsyncFutureSnapshot,
    AsyncSnapshot,
    ExternalSettledResult,
    MontyComplete,
    MontyCrashedError,
    MontyRuntimeError,
    MontySyntaxError,
)

from functions_app.airscript.sandbox.workers import HOST_CALLS, Lease, lease_worker
from functions_app.limits import limits, size_text

# The two ways out of the sandbox: one answers before the program goes on, the other is awaited there.
CALL_HOST = "_host_call"
START_HOST = "_host_start"

Host = Callable[..., Awaitable[Any]]


class ScriptError(Exception):
    """The program raised an exception. `lines` is its traceback, innermost first."""

    def __init__(self, message: str, lines: Sequence[int] = ()) -> None:
        super().__init__(message)
        self.lines = lines


class OverLimit(ScriptError):
    """The sandbox stopped the program at one of its limits."""


class WorkerLost(Exception):
    """The worker process died."""


async def run_program(
    source: str, inputs: dict[str, Any], host: Host, on_print: Callable[[str], None]
) -> Any:
    """Runs a program, and returns the value of its last expression.

    A TypeError, ValueError or OverflowError of `host` is raised inside the program. Anything else that
    `host` or `on_print` raises ends the program at once, where no `except` of its own can see it.
    """
    run = _Run(host, on_print)
    try:
        async with lease_worker() as lease:
            return await run.drive(lease, source, inputs)
    except (MontyRuntimeError, MontySyntaxError) as error:
        raise run.print_failure or _explain(error) from None
    except MontyCrashedError as error:
        if error.timed_out:
            raise OverLimit(too_much_computing()) from None
        raise WorkerLost(str(error)) from None


def too_much_computing() -> str:
    """Words the failure of a call that has used up its computing time."""
    return (
        f"The function computed for more than {limits().compute_seconds:g} s, the limit for one call. "
        "Look for a loop that never ends."
    )


class _Run:
    """One run of a program, which pauses whenever it needs the host."""

    def __init__(self, host: Host, on_print: Callable[[str], None]) -> None:
        self.host = host
        self.on_print = on_print
        self.print_failure: Exception | None = None
        # The host's work that the program has started and not yet been given, by Monty's id for the call.
        self.tasks: dict[int, asyncio.Task[ExternalSettledResult]] = {}

    async def drive(self, lease: Lease, source: str, inputs: dict[str, Any]) -> Any:
        try:
            state = await lease.session.feed_start(source, inputs=inputs, print_callback=self._print)
            while not isinstance(state, MontyComplete):
                state = await self._resume(state, lease)
            for task in self.tasks.values():
                if task.done():
                    task.result()  # A breach counts even if the program never waited for it.
            return state.output
        finally:
            await self._cancel_tasks()

    async def _resume(self, state: AsyncSnapshot, lease: Lease) -> AsyncSnapshot:
        assert not isinstance(state, MontyComplete)
        if isinstance(state, AsyncFutureSnapshot):
            lease.step_aside()
            return await state.resume(await self._first_settled())
        if isinstance(state, AsyncFunctionSnapshot) and state.function_name == CALL_HOST:
            return await state.resume(await self._ask(state.args))
        if isinstance(state, AsyncFunctionSnapshot) and state.function_name == START_HOST:
            self.tasks[state.call_id] = asyncio.create_task(self._ask(state.args))
            return await state.resume({"future": ...})
        # An undefined name or a request to the operating system: Monty raises the fitting error.
        return await state.resume_auto()

    async def _ask(self, arguments: Sequence[Any]) -> ExternalSettledResult:
        try:
            return {"return_value": await self.host(*arguments)}
        except (TypeError, ValueError, OverflowError) as error:
            return {"exception": error}

    async def _first_settled(self) -> dict[int, ExternalSettledResult]:
        done, _ = await asyncio.wait(self.tasks.values(), return_when=asyncio.FIRST_COMPLETED)
        settled = [call_id for call_id, task in self.tasks.items() if task in done]
        return {call_id: self.tasks.pop(call_id).result() for call_id in settled}

    async def _cancel_tasks(self) -> None:
        for task in self.tasks.values():
            task.cancel()
        await asyncio.gather(*self.tasks.values(), return_exceptions=True)

    def _print(self, _stream: str, text: str) -> None:
        try:
            self.on_print(text)
        except Exception as error:
            # Monty ends the program, but reports an error of its own making.
            self.print_failure = error
            raise


def _explain(error: MontyRuntimeError | MontySyntaxError) -> ScriptError:
    message = error.display("type-msg")
    lines = [frame.line for frame in reversed(error.traceback())]
    limit_message = _limit_reached(message)
    if limit_message:
        return OverLimit(limit_message, lines)
    return ScriptError(message, lines)


def _limit_reached(message: str) -> str | None:
    """Rewords an error of Monty's that stands for one of the limits. Gives None for any other."""
    if message.startswith("TimeoutError: feed time limit"):
        return too_much_computing()
    if message.startswith("MemoryError"):
        memory = size_text(limits().memory_bytes)
        return f"The function needed more than {memory} of memory, the limit for one call."
    if message.startswith("RecursionError"):
        return "The recursion went too deep. Look for a function that calls itself without end."
    if message.startswith("RuntimeError: suspension limit"):
        return f"The function used `air` more than {HOST_CALLS:,} times, the limit for one call."
    return None
