"""Checks that `async def run(air)` is there, and that it replies or sends a message."""

import ast
import re
from collections.abc import Iterator

from functions_app.airscript.checks.report import Range, Report
from functions_app.airscript.program import Program, positional
from functions_app.airscript.scopes import Definition

_SPEAKING = {
    "reply_to_llm",
    "fail",
    "continue_in_background",
    "send_message_to_user",
    "send_interim_message_to_user",
}


def check_entry(program: Program, report: Report) -> None:
    run = program.run
    if run is None:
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
    unused = [function for function in functions if not program.module.variables[function.name].reads]
    if len(unused) == 1 and _takes_only_air(unused[0]):
        at = name_range(unused[0], report)
        report.error(at, "no_run", message, report.replace(at, "run", "Rename it to `run`"))
    else:
        report.error(((1, 1), (2, 1)), "no_run", message)


def _takes_only_air(function: Definition) -> bool:
    names = [parameter.arg for parameter in positional(function)]
    return names == ["air"]


def check_replies(program: Program, report: Report) -> None:
    """Warns where `run` returns what it should reply with, and where the function says nothing at all."""
    run = program.run
    if run is None:
        return
    reached = list(_reached(program, run))
    lost_results = [node for node in reached if isinstance(node, ast.Return) and _is_lost(program, node)]
    for node in lost_results:
        _report_lost(program, report, node)
    if not lost_results and not any(getattr(node, "attr", None) in _SPEAKING for node in reached):
        message = (
            "This function never replies or sends a message. Give its result with `air.reply_to_llm(…)`."
        )
        report.warning(name_range(run, report), "no_reply", message)


def _reached(program: Program, run: Definition) -> Iterator[ast.AST]:
    """Gives the nodes that a call can reach.

    That leaves out the functions that no reached code names, and the lines after one that ends its block.
    """
    pending: list[ast.AST] = [program.tree, run]
    named = {program.module.variables["run"]}
    imported: set[ast.AST] = set()
    for node in pending:
        yield node
        if isinstance(node, ast.Name):
            variable = program.variable(node)
            if variable and variable not in named:
                named.add(variable)
                pending += [binding for binding in variable.bindings if isinstance(binding, Definition)]
        if isinstance(node, ast.alias | ast.Attribute):
            bindings = program.imported(node)
            # The first stands for them all, which keeps this linear.
            if bindings and bindings[0] not in imported:
                imported.add(bindings[0])
                pending += bindings
        for child in _live_children(program, node):
            # A function waits until it is named, but a method comes with its class.
            if not isinstance(child, Definition) or isinstance(node, ast.ClassDef):
                pending.append(child)


def _live_children(program: Program, node: ast.AST) -> Iterator[ast.AST]:
    for _, value in ast.iter_fields(node):
        children = value if isinstance(value, list) else [value]
        for child in children:
            if isinstance(child, ast.AST):
                yield child
                if _ends_block(program, child):
                    break


def _ends_block(program: Program, node: ast.AST) -> bool:
    match node:
        case ast.Expr(value=ast.Call(func=called)):
            return program.member(called) == "fail"
    return isinstance(node, ast.Return | ast.Raise)


def _is_lost(program: Program, node: ast.Return) -> bool:
    """Says whether `run` returns text or data here. A call of anything else may well have replied."""
    if node.value is None or program.scope_of[node].node is not program.run:
        return False
    if _follows_a_reply(program, node):
        return False
    return any(map(_is_data, program.origins(node.value)))


def _follows_a_reply(program: Program, node: ast.Return) -> bool:
    """Says whether the `return` ends its block, straight after a call of `air.reply_to_llm`."""
    block = getattr(program.parent[node], "body", [])
    match block[-2:]:
        case [ast.Expr(value=ast.Call(func=called)), last] if last is node:
            return program.member(called) == "reply_to_llm"
    return False


def _is_data(node: ast.AST) -> bool:
    match node:
        case ast.Constant(value=value):
            return isinstance(value, str)
        case ast.Call(func=ast.Attribute(attr="dumps" | "loads" | "join" | "format")):
            return True
    return isinstance(node, ast.JoinedStr | ast.Dict | ast.List | ast.ListComp | ast.BinOp | ast.Subscript)


def _report_lost(program: Program, report: Report, node: ast.Return) -> None:
    fix = None
    if node.value and program.air_parameter:
        reply = f"return {program.air_parameter.arg}.reply_to_llm({report.source(node.value)})"
        fix = report.replace(node, reply, "Reply with it")
    message = "The model never sees what `run` returns. Give it to `air.reply_to_llm(…)`."
    report.warning(node, "no_reply", message, fix)


def name_range(function: Definition, report: Report) -> Range:
    """Gives the range of a function's name, or of all of it if the name is not on the line of its `def`."""
    line = function.lineno
    found = re.search(r"\bdef\s+(\w+)", report.lines[line - 1])
    if found is None:
        return report.range(function)
    return (line, found.start(1) + 1), (line, found.end(1) + 1)
