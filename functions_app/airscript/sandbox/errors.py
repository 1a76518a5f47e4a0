"""The ways in which a program fails, and their wording."""

from collections.abc import Sequence

from pydantic_monty import MontyRuntimeError, MontySyntaxError

from functions_app.airscript.sandbox.imports import module_in
from functions_app.limits import limits, size_text

HOST_CALLS = 50_000
CANNOT_WAIT_HERE = (
    "NotImplementedError: This needs the console, which code in a special method or in a built-in module's "
    "callback cannot reach. Work the value out beforehand, or in a method with a plain name."
)


class ScriptError(Exception):
    """The program raised an exception. `places` is its traceback, innermost first, as modules and lines."""

    def __init__(self, message: str, places: Sequence[tuple[str, int]] = ()) -> None:
        super().__init__(message)
        self.places = places


class OverLimit(ScriptError):
    """The sandbox stopped the program at one of its limits."""


class WorkerLost(Exception):
    """The worker process died."""


def too_much_computing() -> str:
    """Words the failure of a call that has used up its computing time."""
    return (
        f"The function computed for more than {limits().compute_seconds:g} s, the limit for one call. "
        "Look for a loop that never ends."
    )


def explain(error: MontyRuntimeError | MontySyntaxError) -> ScriptError:
    message = error.display("type-msg")
    places = [(module_in(frame.filename), frame.line) for frame in reversed(error.traceback())]
    limit_message = _limit_reached(message)
    if limit_message:
        return OverLimit(limit_message, places)
    if message.startswith("NotImplementedError") and "synchronous context" in message:
        message = CANNOT_WAIT_HERE
    return ScriptError(message, places)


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
        return (
            f"The function used `air` more than {HOST_CALLS:,} times, the limit for one call. "
            "Reading the clock, sleeping, signing and splitting a URL count too."
        )
    return None
