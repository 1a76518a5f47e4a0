"""An AirScript pair as a Tool."""

from dataclasses import dataclass
from functools import lru_cache, partial

from functions_app.airscript.inspections import Inspection, find_inspections
from functions_app.airscript.lowering import Lowered, lower
from functions_app.airscript.lowering.exceptions import uncarried
from functions_app.airscript.sandbox import run_program
from functions_app.airscript.sandbox.driver import (
    MEDDLED,
    PREAMBLE,
    driver_for,
    inputs_for,
    members_used,
    outcome_of,
)
from functions_app.airscript.sandbox.errors import OverLimit, ScriptError, WorkerLost
from functions_app.airscript.scanner import scan_variables
from functions_app.failures import CallFailure
from functions_app.formats.function.definition import read_definition
from functions_app.formats.function.pair import Pair
from functions_app.formats.text import clean_text
from functions_app.runtime.air import BRIDGE, HostAir
from functions_app.runtime.call import Call
from functions_app.runtime.tool import Tool

# With no advice, since only the pipeline knows whether the call may have acted.
WORKER_LOST = "The sandbox that ran the function stopped unexpectedly."


@lru_cache(maxsize=1024)
def script_tool(pair: Pair) -> Tool:
    """Compiles a pair, which must have passed its check, into a tool."""
    definition, problems = read_definition(pair.definition, name=pair.name)
    if definition is None:
        raise ValueError(f"{pair.name} has not passed its check: {problems[0]}")
    code = clean_text(pair.code)
    return Tool(definition, tuple(scan_variables(code)), _compile(code).execute)


@dataclass(frozen=True)
class _Script:
    inspections: list[Inspection]
    lowered: Lowered
    # What the sandbox runs: the preamble, the lowered code and the driver.
    program: str
    # The attributes of `air` that the code may read.
    attributes: tuple[str, ...]

    async def execute(self, call: Call) -> None:
        air = HostAir(call)
        self._warn_of_inspected_secrets(call)
        inputs = inputs_for(await BRIDGE.read(air, self.attributes))
        try:
            output = await run_program(self.program, inputs, partial(BRIDGE.answer, air), call.print)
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
        code = "limit_exceeded" if isinstance(error, OverLimit) else "script_error"
        if carried := uncarried(str(error)):
            message, line = carried
            return CallFailure(code, message, line)
        return CallFailure(code, str(error), self._user_line(error))

    def _user_line(self, error: ScriptError) -> int | None:
        """Finds the innermost line of the traceback that is in the author's own code."""
        for program_line in error.lines:
            line = self.lowered.user_line(program_line - PREAMBLE.count("\n"))
            if line:
                return line
        return None


async def _add_replies(air: HostAir, held_replies: list[object]) -> None:
    try:
        for reply in held_replies:
            await BRIDGE.answer(air, "reply_to_llm", reply)
    except (TypeError, ValueError):
        raise ScriptError(MEDDLED) from None


def _compile(code: str) -> _Script:
    lowered = lower(code)
    members = members_used(code)
    attributes = tuple(member.name for member in members if member.signature is None)
    program = f"{PREAMBLE}{lowered.source}\n{driver_for(members)}"
    return _Script(find_inspections(code), lowered, program, attributes)
