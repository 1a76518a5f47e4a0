"""An AirScript pair as a Tool."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

from functions_app.airscript.inspections import Inspection, find_inspections
from functions_app.airscript.lowering import Lowered, lower
from functions_app.airscript.lowering.exceptions import uncarried
from functions_app.airscript.sandbox import OverLimit, ScriptError, WorkerLost, run_program
from functions_app.airscript.sandbox.driver import (
    ATTRIBUTES,
    LONGEST,
    PREAMBLE,
    driver_for,
    longest_text,
    members_used,
)
from functions_app.airscript.scanner import scan_variables
from functions_app.failures import CallFailure
from functions_app.formats.function.definition import read_definition
from functions_app.formats.function.pair import Pair
from functions_app.formats.text import clean_text
from functions_app.runtime.air import HostAir
from functions_app.runtime.call import Call
from functions_app.runtime.tool import Tool

WORKER_LOST = "The sandbox that ran the function stopped unexpectedly. Try the call again."


@lru_cache(maxsize=1024)
def script_tool(pair: Pair) -> Tool:
    """`pair` must have passed its check."""
    definition, problems = read_definition(pair.definition, name=pair.name)
    if definition is None:
        raise ValueError(f"{pair.name} has not passed its check: {problems[0]}")
    code = clean_text(pair.code)
    return Tool(definition, tuple(scan_variables(code)), _compile(code).execute)


@dataclass(frozen=True)
class _Script:
    code: str
    lowered: Lowered
    program: str
    attributes: tuple[str, ...]

    async def execute(self, call: Call) -> None:
        air = HostAir(call)
        if locked := call.placeholders.by_name:
            for inspection in (each for each in self._inspections if each.variable in locked):
                call.trace.add("warning", text=inspection.message)
        inputs = {ATTRIBUTES: air.attributes(self.attributes), LONGEST: longest_text()}
        try:
            call.loop_back = await run_program(self.program, inputs, air.answer, call.print) is True
        except ScriptError as error:
            code = "limit_exceeded" if isinstance(error, OverLimit) else "script_error"
            message, line = uncarried(str(error)) or (str(error), self._user_line(error))
            raise CallFailure(code, message, line) from None
        except WorkerLost:
            raise CallFailure("sandbox_error", WORKER_LOST) from None

    @cached_property
    def _inspections(self) -> list[Inspection]:
        return find_inspections(self.code)

    def _user_line(self, error: ScriptError) -> int | None:
        lines = (self.lowered.user_line(line - PREAMBLE.count("\n")) for line in error.lines)
        return next(filter(None, lines), None)


def _compile(code: str) -> _Script:
    lowered = lower(code)
    members = members_used(code)
    attributes = tuple(member.name for member in members if member.signature is None)
    return _Script(code, lowered, f"{PREAMBLE}{lowered.source}\n{driver_for(members)}", attributes)
