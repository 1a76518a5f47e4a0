"""Finds the steps in which a conversation would be stuck, because no function leads on from them."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

from functions_app.airscript.libraries import Libraries
from functions_app.airscript.program import Program, argument, is_none, read_program
from functions_app.airscript.trees import UNPARSABLE
from functions_app.formats.functions_yaml.reading import read_functions_yaml
from functions_app.formats.service.agent import AgentSpec, yaml_path
from functions_app.operations.end_call import EndCall
from functions_app.operations.human_transfer import HumanTransfer
from functions_app.problems import Problem, has_errors


@dataclass(frozen=True)
class _Proceed:
    # None for the next one.
    step: str | None


# A way out of a step. An unknown one may lead anywhere, so it prevents a warning that could be false.
_Way = _Proceed | str
_END, _TRANSFER, _UNKNOWN = "end", "transfer", "unknown"


def dead_end_problems(spec: AgentSpec, reasons: Mapping[str, str]) -> list[Problem]:
    """Gives a warning for each of the `dead_ends`, on the first line of its step's functions.yaml."""
    return [dead_end_problem(yaml_path(spec.slug, step), reason) for step, reason in reasons.items()]


def dead_end_problem(file: str, reason: str) -> Problem:
    return Problem(file, 1, 1, "warning", "no_way_on", reason)


def dead_ends(spec: AgentSpec, code: Mapping[str, str], libraries: Libraries) -> dict[str, str]:
    """Says, by step, why a conversation gets no further. `code` has AirScript functions by lower-case name.

    The last step needs no way on: a conversation may stay there until the caller leaves.
    """
    if len(spec.steps) < 2:
        return {}

    def ways_of(text: str, attached: Iterable[str]) -> set[_Way]:
        ways = set(_ways_in_yaml(text, [step.slug for step in spec.steps]))
        for name in attached:
            ways.update(_ways_in_code(code.get(name.lower()), libraries))
        if spec.transfer is None or not spec.transfer.enabled:
            ways.discard(_TRANSFER)
        return ways

    everywhere = ways_of(spec.functions_yaml, spec.functions)
    ways = {step.slug: everywhere | ways_of(step.functions_yaml, step.functions) for step in spec.steps}
    reasons = {step: _why_stuck(step, following, ways) for step, following in pairwise(ways)}
    return {step: reason for step, reason in reasons.items() if reason}


def _why_stuck(step: str, following: str, ways: Mapping[str, set[_Way]]) -> str | None:
    onward = {_UNKNOWN, _Proceed(None), *(_Proceed(other) for other in ways if other != step)}
    if ways[step] & onward:
        return None
    advice = "Add a function that moves to another step."
    if not ways[step] & {_END, _TRANSFER}:
        return (
            f"The step {step} has no way on: no function in it proceeds, ends the call or transfers. {advice}"
        )
    # A step may be the end of one branch, if another branch leads past it.
    if any(others & {_UNKNOWN, _Proceed(following)} for others in ways.values()):
        return None
    return (
        f"The step {step} has no way on to {following}: a call in it can only end or be transferred. {advice}"
    )


def _ways_in_yaml(text: str, steps: list[str]) -> Iterator[_Way]:
    functions, problems = read_functions_yaml(text, file="functions.yaml")
    if has_errors(problems):
        yield _UNKNOWN
    for function in functions:
        move = function.execution.move()
        if move and move.step not in (None, *steps):
            # That has an error of its own, and one mistake should give one problem.
            yield _UNKNOWN
        elif move:
            yield _Proceed(move.step)
        elif isinstance(function.execution, EndCall):
            yield _END
        elif isinstance(function.execution, HumanTransfer):
            yield _TRANSFER


def _ways_in_code(code: str | None, libraries: Libraries) -> Iterator[_Way]:
    """Reads a function's ways from its code, which is None for one that is not at hand, such as a global."""
    if code is None:
        yield _UNKNOWN
        return
    try:
        program = read_program(code, libraries)
    except UNPARSABLE:
        yield _UNKNOWN
        return
    for call in program.all_calls:
        member = program.member(call.func)
        if member == "transfer":
            yield _TRANSFER
        elif member == "proceed":
            yield from _ways_of_proceed(program, call)


def _ways_of_proceed(program: Program, call: ast.Call) -> list[_Way]:
    target = argument(call, 0, "step")
    if target is None or is_none(target):
        return [_Proceed(None)]
    steps = program.texts(target)
    if not steps:
        return [_UNKNOWN]
    return [_Proceed(step) for step in steps]
