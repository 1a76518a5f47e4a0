"""The manual's tables of problem codes, held to the source."""

import ast
import re

from functions_app.formats.documents.extraction import REFUSALS
from functions_app.formats.service.other_code import OTHER_CODE
from tests.support.paths import ROOT

# Whatever makes a Problem. Its code is the argument that is one plain word and no severity.
MAKERS = r"Problem|BadYaml|file_problem|_file_error|_flaw|error|warning|_warn|report|_report_at|choice_of"


def codes_reported_in(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Call) and re.fullmatch(MAKERS, ast.unparse(node.func).split(".")[-1]):
            given = (each.value for each in node.args if isinstance(each, ast.Constant))
            yield from (each for each in given if isinstance(each, str) and re.fullmatch("[a-z_]+", each))
        # A code that is chosen together with its message.
        if isinstance(node, ast.Assign):
            yield from re.findall(r"^code, fault = \('(\w+)'", ast.unparse(node))
        # An operation's key names the code for a value outside its choices.
        if isinstance(node, ast.keyword) and node.arg == "problem_code":
            yield ast.literal_eval(node.value)


def codes_listed_in(page, heading):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8").partition(heading)[2]
    return {code for cell in re.findall(r"(?m)^\| (`.*?) \|", text) for code in re.findall(r"`(\w+)`", cell)}


def test_the_docs_list_exactly_the_codes_in_use():
    files = [file for package in ("console", "functions_app") for file in (ROOT / package).rglob("*.py")]
    used = {code for file in files for code in codes_reported_in(file)} - {"error", "warning"}
    listed = codes_listed_in("checks.md", "# Checks") | codes_listed_in(
        "functions-yaml.md", "## Problem codes"
    )
    assert listed == used | {*REFUSALS, OTHER_CODE}
