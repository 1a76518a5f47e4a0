"""`async def run(air)` is there, and says something."""

import ast
import re
from collections.abc import Iterator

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
    if not (run := program.run):
        return
    reached = list(_reached(program, run))
    results = [node for node in reached if isinstance(node, ast.Return) and _is_lost(program, node)]
    for node in results:
        _report_lost(report, node, run)
    if not results and not any(getattr(node, "attr", None) in _SPEAKING for node in reached):
        message = (
            "This function never replies or sends a message. Give its result with `air.reply_to_llm(…)`."
        )
        report.warning(name_range(run, report), "no_reply", message)


def _reached(program: Program, run: Definition) -> Iterator[ast.AST]:
    """All but the functions that nothing reached names, and the lines after a `return` or `raise`."""
    pending: list[ast.AST] = [program.tree, run]
    named = {program.module.variables["run"]}
    for node in pending:
        yield node
        if isinstance(node, ast.Name) and (variable := program.variable(node)) and variable not in named:
            named.add(variable)
            pending += [each for each in variable.bindings if isinstance(each, Definition)]
        for child in _live_children(node):
            if not isinstance(child, Definition) or isinstance(node, ast.ClassDef):
                pending.append(child)


def _live_children(node: ast.AST) -> Iterator[ast.AST]:
    for _, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST):
                yield child
            if isinstance(child, ast.Return | ast.Raise):
                break


def _is_lost(program: Program, node: ast.Return) -> bool:
    """Whether `run` returns text or data here. A call of anything else may well have replied."""
    if node.value is None or program.scope_of[node].node is not program.run:
        return False
    block = getattr(program.parent[node], "body", [])
    before = block[-2] if len(block) > 1 and block[-1] is node else ast.Pass()
    has_spoken = isinstance(before, ast.Expr) and program.member(getattr(before.value, "func", node))
    return has_spoken != "reply_to_llm" and any(map(_is_data, program.origins(node.value)))


def _is_data(node: ast.AST) -> bool:
    match node:
        case ast.Constant(value=value):
            return isinstance(value, str)
        case ast.Call(func=ast.Attribute(attr="dumps" | "loads" | "join" | "format")):
            return True
    return isinstance(node, ast.JoinedStr | ast.Dict | ast.List | ast.ListComp | ast.BinOp | ast.Subscript)


def _report_lost(report: Report, node: ast.Return, run: Definition) -> None:
    fix = None
    if node.value and positional(run):
        reply = f"return {positional(run)[0].arg}.reply_to_llm({report.source(node.value)})"
        fix = report.replace(node, reply, "Reply with it")
    message = "The model never sees what `run` returns. Give it to `air.reply_to_llm(…)`."
    report.warning(node, "no_reply", message, fix)


def name_range(function: Definition, report: Report) -> Range:
    line = function.lineno
    found = re.search(r"\bdef\s+(\w+)", report.lines[line - 1])
    return ((line, found.start(1) + 1), (line, found.end(1) + 1)) if found else report.range(function)
