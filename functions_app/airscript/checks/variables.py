"""Checks that variables have names that the scanner can find, and that no credential is in the code."""

import ast

from functions_app.airscript.checks.report import Report
from functions_app.airscript.credentials import looks_like_credential
from functions_app.airscript.program import Program
from functions_app.airscript.scanner import LONGEST_NAME, config_reads, is_usable_name


def check_variable_names(program: Program, report: Report) -> None:
    for _, name in config_reads(program):
        if program.is_own(name):
            _check_name(program, report, name)
            continue
        # A library's helper reads it, under a name that this file may have passed.
        for origin in program.origins(name):
            if origin is not program.tree and program.is_own(origin):
                _check_name(program, report, origin)


def _check_name(program: Program, report: Report, node: ast.AST) -> None:
    names = program.texts(node)
    if names is None and not isinstance(node, ast.Constant):
        message = (
            "This variable's name cannot be worked out, so the console cannot ask for its value, "
            "and a secret will be refused. Write the name in quotes."
        )
        report.warning(node, "computed_variable", message)
    elif names is None or not all(map(is_usable_name, names)):
        message = f"A variable's name is text of 1 to {LONGEST_NAME} characters, with no control characters."
        report.error(node, "bad_variable", message)


def check_credentials(program: Program, report: Report) -> None:
    for node in program.nodes:
        if not isinstance(node, ast.Constant):
            continue
        if isinstance(node.value, str) and looks_like_credential(node.value):
            message = (
                "This looks like a credential, and everyone who sees the code can read it. "
                'Keep it in a secret variable: `air.get_config("api_key")`.'
            )
            report.warning(node, "credential", message)
