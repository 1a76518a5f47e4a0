"""Gives `datetime`, `time`, `asyncio` and `random` the clock, sleeps and seed of a call's effects.

The host answers each reading of the clock, so that a run records exactly what it read. But the sandbox cannot
ask the host from a special method or a callback, so code that has those gets a clock inside the sandbox.
"""

import ast
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta, timezone
from typing import Any

from pydantic_monty import OSPolicy

from functions_app.airscript.lowering.imports import imported_modules
from functions_app.airscript.trees import parse_module
from functions_app.runtime.call import Call

_CLOCK_MODULES = {"datetime", "time"}
# The special methods in which the sandbox can ask the host.
_ORDINARY_METHODS = {"__init__", "__post_init__", "__enter__", "__exit__"}
# The functions of Monty's own modules that call what they are given.
_CALLING_BACK = {"accumulate", "dropwhile", "filterfalse", "groupby", "starmap", "takewhile", "defaultdict"}
# And those that call only what they are given by keyword.
_CALLING_BACK_BY_KEYWORD = ("bisect", "insort", "dump", "loads")
_CALLBACK_KEYWORDS = {"key", "default", "parse_float", "parse_int"}
_BUILT_IN_CALLBACKS = {"list", "dict", "set", "int", "float", "str"}
# The functions of `time` whose values mean nothing but the time between them.
_STOPWATCHES = ("time.monotonic", "time.perf_counter")


def needs_own_clock(files: Sequence[str]) -> bool:
    """Says whether a program may read the clock where it cannot ask the host."""
    trees = [parse_module(code) for code in files]
    if not any(_CLOCK_MODULES.intersection(imported_modules(tree)) for tree in trees):
        return False
    return any(_is_called_by_monty(node) for tree in trees for node in ast.walk(tree))


def _is_called_by_monty(node: ast.AST) -> bool:
    """Says whether the node defines a special method, or hands a built-in module a callback."""
    match node:
        case ast.FunctionDef(name=name):
            return name.startswith("__") and name.endswith("__") and name not in _ORDINARY_METHODS
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            callbacks = _possible_callbacks(name, node)
            return any(getattr(each, "id", None) not in _BUILT_IN_CALLBACKS for each in callbacks)
    return False


def _possible_callbacks(name: str, call: ast.Call) -> list[ast.expr]:
    if name in _CALLING_BACK:
        return [*call.args, *(keyword.value for keyword in call.keywords)]
    if name.startswith(_CALLING_BACK_BY_KEYWORD):
        return [keyword.value for keyword in call.keywords if keyword.arg in _CALLBACK_KEYWORDS]
    return []


class StoppedClock:
    """The time of a saved test or a replay. Only sleeping moves it, and that takes no time."""

    def __init__(self, start: datetime | None) -> None:
        """Without a start, it follows the real time."""
        self._start = start
        self.slept = timedelta()

    def now(self) -> datetime:
        return (self._start or datetime.now(UTC)) + self.slept

    async def sleep(self, seconds: float) -> None:
        """Moves the clock on in place of waiting, so that a loop which waits for a deadline ends."""
        self.slept += timedelta(seconds=seconds)


class Clock:
    def __init__(self, call: Call, *, is_in_sandbox: bool) -> None:
        self._call = call
        self._is_in_sandbox = is_in_sandbox
        self._stopwatch = 0.0
        if is_in_sandbox:
            # Whether and when the code reads it is unknown, so the run records its start.
            self._now()

    def policy(self) -> OSPolicy:
        """Tells a session of the sandbox where its clock, sleeps and random numbers come from."""
        effects = self._call.effects
        policy: OSPolicy = {"datetime": "call_host", "timezone": "utc", "sleep": "call_host"}
        if self._is_in_sandbox:
            policy["datetime"] = "system"
        if effects.seed is not None:
            policy["random_start"] = {"seed": effects.seed}
            if self._is_in_sandbox:
                policy["datetime"] = effects.now().astimezone(UTC)
        return policy

    async def answer(self, name: str, argument: Any = None) -> datetime | date | float | None:
        """Does one of the sandbox's CLOCK_CALLS. Its local time is UTC."""
        match name, argument:
            case "datetime.now", None:
                return self._now().replace(tzinfo=None)
            case "datetime.now", timezone():
                return self._now().astimezone(argument)
            case "date.today", None:
                return self._now().date()
            case "time.time", str() if argument.startswith(_STOPWATCHES):
                self._stopwatch = max(self._stopwatch, self._call.effects.now().timestamp())
                return self._stopwatch
            case "time.time", _:
                return self._now().timestamp()
            case "time.sleep" | "asyncio.sleep", float():
                await self._call.sleep(argument)
                return None
        raise TypeError(f"{name} cannot take this value.")

    def _now(self) -> datetime:
        return self._call.now().astimezone(UTC)
