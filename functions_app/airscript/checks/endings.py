"""Checks the two members of `air` that end a call early: `require_approval` and `fail`."""

import ast
from contextlib import suppress

from functions_app.airscript.checks.effect_order import Asking, askings_in
from functions_app.airscript.checks.report import Report
from functions_app.airscript.program import Program
from functions_app.airscript.scopes import Function

_ASK_FIRST = "An approved function runs again from the top, so it must ask before it changes anything."


def check_approvals(program: Program, report: Report) -> None:
    if not any(getattr(node, "attr", None) == "require_approval" for node in program.all_nodes):
        return
    # Code that is too deep to follow is still stopped when it runs.
    with suppress(RecursionError):
        for asking in askings_in(program):
            _report_effect(report, asking)
            _report_count(report, asking)


def _report_effect(report: Report, asking: Asking) -> None:
    effect = asking.before.effect
    if effect is None:
        return
    sent = f"line {effect.lineno} has sent a mail or a request that can change something"
    if asking.before.always_acts and asking.is_sure:
        message = f"This asks for approval after {sent}, so the call fails. {_ASK_FIRST}"
        report.error(asking.call, "late_approval", message)
    else:
        message = f"This may ask for approval after {sent}, and then the call fails. {_ASK_FIRST}"
        report.warning(asking.call, "late_approval", message)


def _report_count(report: Report, asking: Asking) -> None:
    if asking.before.count is None:
        return
    message = (
        f"This runs before the approval on line {asking.call.lineno}, and again once that is given. "
        "So `air.store` counts twice, or finds its own key taken. Move it after the approval."
    )
    report.warning(asking.before.count, "store_before_approval", message)


def check_failing(program: Program, report: Report) -> None:
    """Warns where the code plainly expects something to run after `air.fail`."""
    for call, name in program.air_calls.items():
        if name != "fail":
            continue
        statement = program.parent[call]
        block = program.parent[statement]
        if isinstance(block, ast.Try) and block.handlers and block.body == [statement]:
            report.warning(call, "fail_in_try", "`air.fail` ends the call at once. No `except` catches it.")
        elif _is_before_finally(program, call):
            message = "`air.fail` ends the call at once, so `finally` does not run. Tidy up before this line."
            report.warning(call, "fail_in_try", message)


def _is_before_finally(program: Program, call: ast.Call) -> bool:
    node: ast.AST = call
    while not isinstance(node, Function | ast.Module):
        node = program.parent[node]
        if isinstance(node, ast.Try) and node.finalbody and call.lineno < node.finalbody[0].lineno:
            return True
    return False
