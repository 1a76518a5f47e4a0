"""Turns source that Python cannot read into a problem."""

import re
import warnings

from functions_app.airscript.checks.report import Report
from functions_app.airscript.program import Program, read_program
from functions_app.limits import limits, size_text

_START = ((1, 1), (2, 1))
_UNREADABLE = re.compile("[\0\ud800-\udfff]")
_CAUSES = {
    "U\\+201[89CDE]": "Code needs straight quotes, not curly quotes. Type them again.",
    "non-printable": "There is an invisible character here. Delete it or type a plain space.",
    "after line continuation": "Nothing may follow a `\\` that continues a line, not even a space.",
    "tabs and spaces": "This line mixes tabs and spaces with the lines above. Indent them all the same way.",
    "'await' outside": "`await` works only inside an `async def`. Make this function async.",
}


def parse(code: str, report: Report) -> Program | None:
    if len(code) > limits().file_bytes:
        report.error(
            _START, "too_big", f"The code is over {size_text(limits().file_bytes)}. Make it shorter."
        )
        return None
    if _has_unreadable_character(report):
        return None
    program = None
    try:
        program = read_program(code)
        # Compiling runs nothing, and finds what parsing does not, such as `break` outside a loop.
        with warnings.catch_warnings(action="ignore"):
            compile(code, "<airscript>", "exec", dont_inherit=True)
    except SyntaxError as error:
        _report_syntax(error, report, in_bytes=program is not None)
    return program


def report_too_deep(report: Report) -> None:
    report.error(_START, "too_deep", "The code is nested too deeply to read. Split its longest expression.")


def _has_unreadable_character(report: Report) -> bool:
    for number, line in enumerate(report.lines, 1):
        if found := _UNREADABLE.search(line):
            message = f"Code cannot hold the character U+{ord(found[0]):04X}. Delete it, and save as UTF-8."
            report.error(((number, found.start() + 1), (number, found.end() + 1)), "syntax", message)
            return True
    return False


def _report_syntax(error: SyntaxError, report: Report, *, in_bytes: bool) -> None:
    """The parser counts columns in characters, the compiler in bytes."""
    line = min(error.lineno or 1, len(report.lines))
    start, end = max(error.offset or 1, 1), error.end_offset or 0
    if in_bytes:
        data = report.lines[line - 1].encode()
        start, end = (len(data[: max(each - 1, 0)].decode(errors="ignore")) + 1 for each in (start, end))
    stop = (line, end) if error.end_lineno == line and end > start else (line + 1, 1)
    causes = (message for sign, message in _CAUSES.items() if re.search(sign, error.msg))
    message = next(causes, f"Python cannot read this line: {error.msg}" + "." * (not error.msg.endswith("?")))
    if report.lines[line - 1].lstrip().startswith("```"):
        message = "Remove the ``` lines that were copied along with the code."
    report.error(((line, start), stop), "syntax", message)
