"""A function's two files, NAME.py and NAME.function, checked together."""

from dataclasses import dataclass
from pathlib import Path

from functions_app.airscript.checker import check_code
from functions_app.airscript.scanner import VariableUse, scan_variables
from functions_app.formats.definition import Definition, name_problem, read_definition
from functions_app.formats.text import FileError, clean_text, decode_file, size_problem
from functions_app.limits import limits
from functions_app.problems import Problem

SUFFIXES = (".py", ".function")


@dataclass(frozen=True)
class Pair:
    name: str
    code: str
    definition: str
    # NAME.tests.yaml, or blank.
    tests: str = ""


@dataclass(frozen=True)
class PairReport:
    problems: list[Problem]
    # None when the .function file has an error.
    definition: Definition | None
    variables: list[VariableUse]


def check_pair(pair: Pair) -> PairReport:
    definition, problems = _check_definition(pair)
    file = f"{pair.name}.py"
    variables = []
    if too_big := _size_problem(pair.code, file):
        problems.append(too_big)
    else:
        code = clean_text(pair.code)
        problems += check_code(code, file=file, declared=definition.argument_names if definition else None)
        variables = scan_variables(code)
    problems.sort(key=lambda problem: (problem.file, problem.line, problem.column))
    return PairReport(problems, definition, variables)


def _check_definition(pair: Pair) -> tuple[Definition | None, list[Problem]]:
    file = f"{pair.name}.function"
    if too_big := _size_problem(pair.definition, file):
        return None, [too_big]
    definition, problems = read_definition(pair.definition, name=pair.name)
    if (message := name_problem(pair.name)) and all(problem.code != "bad_name" for problem in problems):
        problems.append(Problem(file, 1, 1, "error", "bad_name", message))
    return definition, problems


def _size_problem(text: str, file: str) -> Problem | None:
    return size_problem(len(text.encode(errors="replace")), file=file)


def load_pair(path: Path) -> Pair:
    """Either file names the pair."""
    if path.suffix not in SUFFIXES:
        raise _file_error(
            path, "not_a_pair", "A function's files end in .py and .function. Name one of them."
        )
    code, definition = (_read(path.with_suffix(suffix)) for suffix in SUFFIXES)
    return Pair(path.stem, code, definition)


def _read(path: Path) -> str:
    try:
        if not path.is_file():
            message = (
                f"{path.name} is missing. A function needs both {path.stem}.py and {path.stem}.function."
            )
            raise _file_error(path, "missing_file", message)
        with path.open("rb") as stream:
            return decode_file(stream.read(limits().file_bytes + 1), file=path.name)
    except OSError as error:
        raise _file_error(path, "unreadable", f"This file cannot be read: {error.strerror}.") from None


def _file_error(path: Path, code: str, message: str) -> FileError:
    return FileError(Problem(path.name, 1, 1, "error", code, message))
