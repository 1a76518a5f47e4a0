"""`async def run(air)` is there, and says something."""

import ast
import re

from functions_app.airscript.checks.report import Range, Report
from functions_app.airscript.program import Definition, Program, positional

_SPEAKING = {"reply_to_llm", "send_message_to_user", "send_interim_message_to_user"}


def check_entry(program: Program, report: Report) -> None:
    if not (run := program.run):
        _report_missing(program, report)
        return
    if isinstance(run, ast.FunctionDef):
        start = report.range(run)[0]
        fix = report.replace((start, start), "async ", "Make it async")
        report.error(name_range(run, report), "bad_run", "`run` must be async: `async def run(air):`.", fix)
    if len(positional(run)) != 1 or run.args.vararg or run.args.kwarg or run.args.kwonlyargs:
        message = "`run` takes exactly one parameter, `air`. The model's arguments are in `air.args`."
        report.error(name_range(run, report), "bad_run", message)
    for other in program.module.variables["run"].bindings:
        if other is not run and program.parent[other] is program.tree and isinstance(other, Definition):
            message = f"`run` is defined again on line {run.lineno}. Keep only one."
            report.error(name_range(other, report), "bad_run", message)


def _report_missing(program: Program, report: Report) -> None:
    message = "The code needs `async def run(air):`, not indented. That is where each call starts."
    functions = [node for node in program.tree.body if isinstance(node, Definition)]
    unused = [each for each in functions if not program.module.variables[each.name].reads]
    if len(unused) == 1 and [each.arg for each in positional(unused[0])] == ["air"]:
        at = name_range(unused[0], report)
        report.error(at, "no_run", message, report.replace(at, "run", "Rename it to `run`"))
    else:
        report.error(((1, 1), (2, 1)), "no_run", message)


def check_replies(program: Program, report: Report) -> None:
    speaks = any(isinstance(node, ast.Attribute) and node.attr in _SPEAKING for node in program.nodes)
    if program.run and not speaks:
        message = (
            "This function never replies or sends a message. Give its result with `air.reply_to_llm(…)`."
        )
        report.warning(name_range(program.run, report), "no_reply", message)


def name_range(function: Definition, report: Report) -> Range:
    line = function.lineno
    found = re.search(r"\bdef\s+(\w+)", report.lines[line - 1])
    return ((line, found.start(1) + 1), (line, found.end(1) + 1)) if found else report.range(function)
