"""Reads a function's code as a syntax tree and reports every problem at once. It never runs the code."""

from collections.abc import Collection
from contextlib import suppress

from functions_app.airscript.checks.arguments import check_argument_names, check_urls
from functions_app.airscript.checks.awaiting import check_awaiting
from functions_app.airscript.checks.entry import check_entry, check_replies
from functions_app.airscript.checks.members import check_members
from functions_app.airscript.checks.names import check_names
from functions_app.airscript.checks.report import Full, Report
from functions_app.airscript.checks.syntax import parse, report_too_deep
from functions_app.airscript.checks.variables import check_credentials, check_variable_names
from functions_app.problems import Problem

_CHECKS = (
    check_entry,
    check_names,
    check_members,
    check_awaiting,
    check_variable_names,
    check_replies,
    check_urls,
    check_credentials,
)


def check_code(code: str, *, file: str, declared: Collection[str] | None) -> list[Problem]:
    """Gives the code's problems, in the order of their places.

    `declared` holds the names of the function's arguments, or is None when they are unknown.
    """
    report = Report(code, file)
    with suppress(Full):
        try:
            _run_checks(code, report, declared)
        except (RecursionError, MemoryError):
            report_too_deep(report)
    distinct = dict.fromkeys(report.problems)
    return sorted(distinct, key=lambda problem: (problem.line, problem.column))


def _run_checks(code: str, report: Report, declared: Collection[str] | None) -> None:
    program = parse(code, report)
    if program is None:
        return
    for check in _CHECKS:
        check(program, report)
    if declared is not None:
        check_argument_names(program, report, declared)
