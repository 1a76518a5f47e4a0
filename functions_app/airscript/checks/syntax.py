"""Turns source that Python cannot read into a problem."""

import re
import warnings

from functions_app.airscript.checks.report import Report
from functions_app.airscript.libraries import Libraries
from functions_app.airscript.program import Program, read_program
from functions_app.limits import limits, size_text

_START = ((1, 1), (2, 1))
_UNREADABLE = re.compile("[\0\ud800-\udfff]")
# Plainer words for those of Python's messages that a key's pattern is found in.
_CAUSES = {
    "U\\+201[89CDE]": "Code needs straight quotes, not curly quotes. Type them again.",
    "non-printable": "There is an invisible character here. Delete it or type a plain space.",
    "after line continuation": "Nothing may follow a `\\` that continues a line, not even a space.",
    "tabs and spaces": "This line mixes tabs and spaces with the lines above. Indent them all the same way.",
    "'await' outside": "`await` works only inside an `async def`. Make this function async.",
}


def parse(code: str, report: Report, libraries: Libraries, *, is_library: bool) -> Program | None:
    """Reads the code and reports any syntax error. Gives None if there is no tree to check further."""
    if len(code) > limits().file_bytes:
        message = f"The code is over {size_text(limits().file_bytes)}. Make it shorter."
        report.error(_START, "too_big", message)
        return None
    if _report_unreadable_character(report):
        return None
    program = None
    try:
        program = read_program(code, libraries, is_library=is_library)
        # Compiling runs nothing, and finds what parsing does not, such as `break` outside a loop.
        with warnings.catch_warnings(action="ignore"):
            compile(code, "<airscript>", "exec", dont_inherit=True)
    except SyntaxError as error:
        # The parser counts columns in characters, the compiler in bytes.
        _report_syntax(error, report, in_bytes=program is not None)
    return program


def report_too_deep(report: Report) -> None:
    report.error(_START, "too_deep", "The code is nested too deeply to read. Split its longest expression.")


def _report_unreadable_character(report: Report) -> bool:
    """Reports the first NUL or half of a surrogate pair, and says whether there was one."""
    for number, line in enumerate(report.lines, 1):
        if found := _UNREADABLE.search(line):
            message = f"Code cannot hold the character U+{ord(found[0]):04X}. Delete it, and save as UTF-8."
            report.error(((number, found.start() + 1), (number, found.end() + 1)), "syntax", message)
            return True
    return False


def _report_syntax(error: SyntaxError, report: Report, *, in_bytes: bool) -> None:
    line = min(error.lineno or 1, len(report.lines))
    text = report.lines[line - 1]
    start = max(error.offset or 1, 1)
    end = error.end_offset or 0
    if in_bytes:
        start = _character_column(text, start)
        end = _character_column(text, end)
    if error.end_lineno == line and end > start:
        stop = (line, end)
    else:
        stop = (line + 1, 1)
    report.error(((line, start), stop), "syntax", _explain(error, text))


def _character_column(line: str, byte_column: int) -> int:
    before = line.encode()[: max(byte_column - 1, 0)]
    return len(before.decode(errors="ignore")) + 1


def _explain(error: SyntaxError, line: str) -> str:
    if line.lstrip().startswith("```"):
        return "Remove the ``` lines that were copied along with the code."
    for pattern, message in _CAUSES.items():
        if re.search(pattern, error.msg):
            return message
    full_stop = "" if error.msg.endswith("?") else "."
    return f"Python cannot read this line: {error.msg}{full_stop}"
