"""An AirScript pair as a Tool."""

from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from functions_app.airscript.inspections import Inspection, find_inspections
from functions_app.airscript.libraries import (
    NO_LIBRARIES,
    Libraries,
    library_file,
    library_named,
    reached_libraries,
)
from functions_app.airscript.lowering import Lowered, lower
from functions_app.airscript.lowering.exceptions import uncarried
from functions_app.airscript.sandbox import CLOCK_CALLS, run_program
from functions_app.airscript.sandbox.driver import (
    MEDDLED,
    driver_for,
    inputs_for,
    members_used,
    outcome_of,
    preamble_for,
)
from functions_app.airscript.sandbox.errors import OverLimit, ScriptError, WorkerLost
from functions_app.airscript.scanner import scan_variables
from functions_app.airscript.supplied import HOST_MODULE
from functions_app.failures import CallFailure
from functions_app.formats.function.definition import read_definition
from functions_app.formats.function.pair import Pair
from functions_app.formats.text import clean_text
from functions_app.runtime.air import BRIDGE, HostAir
from functions_app.runtime.call import Call
from functions_app.runtime.clock import Clock, needs_own_clock
from functions_app.runtime.supplied import WORK, ModuleHost
from functions_app.runtime.tool import Tool

# With no advice, since only the pipeline knows whether the call may have acted.
WORKER_LOST = "The sandbox that ran the function stopped unexpectedly."


def script_tool(pair: Pair, libraries: Libraries = NO_LIBRARIES) -> Tool:
    """Compiles a pair, which must have passed its check with these libraries, into a tool."""
    reached = reached_libraries(clean_text(pair.code), libraries)
    return _script_tool(pair, tuple(reached.items()))


@lru_cache(maxsize=1024)
def _script_tool(pair: Pair, reached: tuple[tuple[str, str], ...]) -> Tool:
    definition, problems = read_definition(pair.definition, name=pair.name)
    if definition is None:
        raise ValueError(f"{pair.name} has not passed its check: {problems[0]}")
    code = clean_text(pair.code)
    libraries = dict(reached)
    return Tool(definition, tuple(scan_variables(code, libraries)), _compile(code, libraries).execute)


@dataclass(frozen=True)
class _Script:
    inspections: list[Inspection]
    lowered: Lowered
    # What the sandbox runs: the preamble, the lowered code and the driver.
    program: str
    lines_of_preamble: int
    # The attributes of `air` that the code may read.
    attributes: tuple[str, ...]
    has_own_clock: bool

    async def execute(self, call: Call) -> None:
        air = HostAir(call)
        self._warn_of_inspected_secrets(call)
        inputs = inputs_for(await BRIDGE.read(air, self.attributes))
        clock = Clock(call, is_in_sandbox=self.has_own_clock)
        host = partial(_answer, air, clock, ModuleHost(call, air._compute))
        try:
            output = await run_program(
                self.program, self.lowered.modules, inputs, host, call.print, clock.policy
            )
            held_replies, loop_back = outcome_of(output)
            await _add_replies(air, held_replies)
        except ScriptError as error:
            raise self._failure(error) from None
        except WorkerLost:
            raise CallFailure("sandbox_error", WORKER_LOST) from None
        call.loop_back = loop_back

    def _warn_of_inspected_secrets(self, call: Call) -> None:
        """Warns where the code looks into a locked secret, of which it gets only a placeholder."""
        locked = call.placeholders.by_name
        if not locked:
            return
        for inspection in self.inspections:
            if inspection.variable in locked:
                call.trace.add("warning", text=inspection.message)

    def _failure(self, error: ScriptError) -> CallFailure:
        """Builds the failure. Its line is the function's own, and its message names a library's."""
        code = "limit_exceeded" if isinstance(error, OverLimit) else "script_error"
        message = str(error)
        places = self._user_places(error)
        if carried := uncarried(message):
            message, module, line = carried
            if module in self.lowered.origins:
                places.insert(0, (module, line))
        if places:
            module, line = places[0]
            if library := library_named(module):
                message = f"{message} (in {library_file(library)}, line {line})"
        own_lines = (line for module, line in places if not module)
        return CallFailure(code, message, next(own_lines, None))

    def _user_places(self, error: ScriptError) -> list[tuple[str, int]]:
        """Gives the modules and lines of the traceback that are in the author's own code, innermost first."""
        places = []
        for module, line in error.places:
            if not module:
                line -= self.lines_of_preamble
            if user_line := self.lowered.user_line(line, module):
                places.append((module, user_line))
        return places


async def _answer(air: HostAir, clock: Clock, modules: ModuleHost, name: str, *arguments: object) -> Any:
    """Carries out what the program asks of the host."""
    if name in CLOCK_CALLS:
        return await clock.answer(name, *arguments)
    if name in WORK:
        return await modules.answer(name, *arguments)
    return await BRIDGE.answer(air, name, *arguments)


async def _add_replies(air: HostAir, held_replies: list[object]) -> None:
    try:
        for reply in held_replies:
            await BRIDGE.answer(air, "reply_to_llm", reply)
    except (TypeError, ValueError):
        raise ScriptError(MEDDLED) from None


def _compile(code: str, libraries: Libraries) -> _Script:
    lowered = lower(code, libraries)
    files = [code, *libraries.values()]
    members = members_used("\n".join(files))
    attributes = tuple(member.name for member in members if member.signature is None)
    preamble = preamble_for(members, has_host_module=HOST_MODULE in lowered.modules)
    program = f"{preamble}{lowered.source}\n{driver_for(members)}"
    inspections = find_inspections(code, libraries)
    return _Script(inspections, lowered, program, preamble.count("\n"), attributes, needs_own_clock(files))
