"""Reads a function or a library as a syntax tree, without running it, and reports every problem."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from functions_app.airscript.checks.arguments import check_argument_names, check_urls
from functions_app.airscript.checks.awaiting import check_awaiting
from functions_app.airscript.checks.endings import check_approvals, check_failing
from functions_app.airscript.checks.entry import check_entry, check_replies
from functions_app.airscript.checks.imports import check_stars
from functions_app.airscript.checks.libraries import check_library_imports, check_library_uses, check_no_run
from functions_app.airscript.checks.members import check_members
from functions_app.airscript.checks.names import check_names
from functions_app.airscript.checks.report import Full, Report
from functions_app.airscript.checks.syntax import parse, report_too_deep
from functions_app.airscript.checks.variables import check_credentials, check_variable_names
from functions_app.airscript.libraries import NO_LIBRARIES, Libraries, library_file
from functions_app.problems import Problem

_CHECKS = (
    check_stars,
    check_names,
    check_library_uses,
    check_members,
    check_awaiting,
    check_approvals,
    check_failing,
    check_variable_names,
    check_urls,
    check_credentials,
)


def check_code(
    code: str, *, file: str, declared: Collection[str] | None, libraries: Libraries = NO_LIBRARIES
) -> list[Problem]:
    """Gives the problems of a function's code, in the order of their places.

    `declared` holds the names of the function's arguments, or is None when they are unknown.
    """
    report = Report(code, file)
    with _as_far_as_possible(report):
        program = parse(code, report, libraries, is_library=False)
        if program is not None:
            check_entry(program, report)
            check_library_imports(program, report, libraries)
            for check in _CHECKS:
                check(program, report)
            check_replies(program, report)
            if declared is not None:
                check_argument_names(program, report, declared)
    return _in_order(report)


def check_library(name: str, code: str, *, libraries: Libraries = NO_LIBRARIES) -> list[Problem]:
    """Gives the problems of a library's code. It takes the place of any in `libraries` under its name."""
    report = Report(code, library_file(name))
    libraries = {**libraries, name: code}
    with _as_far_as_possible(report):
        program = parse(code, report, libraries, is_library=True)
        if program is not None:
            check_no_run(program, report)
            check_library_imports(program, report, libraries, own_name=name)
            for check in _CHECKS:
                check(program, report)
    return _in_order(report)


@contextmanager
def _as_far_as_possible(report: Report) -> Iterator[None]:
    """Ends the checks quietly once the report is full, or the code proves too deep to read."""
    try:
        yield
    except (RecursionError, MemoryError):
        with suppress(Full):
            report_too_deep(report)
    except Full:
        pass


def _in_order(report: Report) -> list[Problem]:
    distinct = dict.fromkeys(report.problems)
    return sorted(distinct, key=lambda problem: (problem.line, problem.column))
