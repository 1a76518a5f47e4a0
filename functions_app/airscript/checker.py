"""Reads a function's code as a syntax tree and reports every problem at once. It never runs the code."""

from collections.abc import Collection

from functions_app.airscript.checks.report import Report
from functions_app.airscript.checks.syntax import parse
from functions_app.problems import Problem


def check_code(code: str, *, file: str, declared: Collection[str] | None) -> list[Problem]:
    report = Report(code, file)
    parse(code, report)
    return report.problems
