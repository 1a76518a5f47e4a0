"""A function's files, NAME.py, NAME.function and the optional NAME.tests.yaml, checked together.

A library is a pair that has only code. So is a prompt, whose code is its text.
"""

import ast
from dataclasses import dataclass, field
from pathlib import Path

from functions_app.airscript.checker import check_code, check_library
from functions_app.airscript.libraries import NO_LIBRARIES, Libraries, imported_libraries, reached_libraries
from functions_app.airscript.scanner import VariableUse, scan_variables
from functions_app.airscript.trees import parse_module
from functions_app.formats.function import saved_tests
from functions_app.formats.function.definition import Definition, name_problem, read_definition
from functions_app.formats.function.kinds import FUNCTION, LIBRARY, PROMPT, Kind, kind_of
from functions_app.formats.function.merging import conflict_problems
from functions_app.formats.function.saved_tests import SavedTest, read_tests
from functions_app.formats.prompts.checks import character_problems
from functions_app.formats.text import FileError, clean_text, decode_file, size_problem
from functions_app.limits import limits
from functions_app.problems import Problem

SUFFIXES = (".py", ".function")
PARTS = FUNCTION.parts
# More than a list shows of a description.
_PROMPT_BEGINNING = 400


@dataclass(frozen=True)
class Pair:
    """A function as text: its code and its definition, with its tests if it has any."""

    name: str
    code: str
    definition: str = ""
    # NAME.tests.yaml, or blank.
    tests: str = ""

    @property
    def kind(self) -> Kind:
        return kind_of(self.name)

    @property
    def imports(self) -> tuple[str, ...]:
        """The libraries that its code itself imports, without `lib.`."""
        if self.kind is PROMPT:
            return ()
        return imported_libraries(clean_text(self.code))

    @property
    def parts(self) -> dict[str, str]:
        """The texts that its kind has, by the names of their fields."""
        return {part: getattr(self, part) for part in self.kind.parts}

    @property
    def files(self) -> dict[str, str]:
        """Its texts, by file name. A pair without tests has no file for them."""
        parts = self.parts.items()
        return {self.kind.file(self.name, part): text for part, text in parts if text or part != "tests"}


@dataclass(frozen=True)
class PairReport:
    """What checking a pair found: its problems, and whatever could be read from it."""

    problems: list[Problem]
    # None for a library or a prompt, and when the .function file has an error.
    definition: Definition | None
    variables: list[VariableUse]
    tests: list[SavedTest] = field(default_factory=list)
    # Those that the code imports, directly or not. Its tests run with them.
    libraries: Libraries = field(default_factory=dict)


def split_name(file: str) -> tuple[str, str] | None:
    """Gives the name of the function that a file belongs to, and the part that it holds."""
    for part, suffix in PARTS.items():
        if file.endswith(suffix):
            return file.removesuffix(suffix), part
    return None


def with_usual_suffix(file: str) -> str:
    """Gives UP.PY as UP.py. A file that is no function's stays as it is."""
    for suffix in PARTS.values():
        if file.lower().endswith(suffix):
            return file[: -len(suffix)] + suffix
    return file


def check_pair(pair: Pair, libraries: Libraries = NO_LIBRARIES) -> PairReport:
    """Checks the definition, then the tests and the code against it.

    While a merge has conflicts, they are all that is reported: the rest would be their noise.
    """
    conflicts = _conflicts(pair)
    if conflicts:
        return PairReport(conflicts, None, [])
    # With a function's other files, it is a function that has a bad name.
    if pair.kind is not FUNCTION and not pair.definition and not pair.tests:
        return _check_single_file(pair, libraries)
    definition, definition_problems = _check_definition(pair)
    tests, test_problems = _check_tests(pair, definition)
    variables, code_problems = _check_code(pair, definition, libraries)
    problems = [*definition_problems, *test_problems, *code_problems]
    problems.sort(key=lambda problem: (problem.file, problem.line, problem.column))
    reached = reached_libraries(clean_text(pair.code), libraries)
    return PairReport(problems, definition, variables, tests, reached)


def description_of(pair: Pair, report: PairReport) -> str:
    """Says what a pair that passed its check is for.

    A library says so in its docstring's first line, and a prompt's beginning must do.
    """
    if pair.kind is PROMPT:
        return " ".join(pair.code.split())[:_PROMPT_BEGINNING]
    if report.definition:
        return report.definition.description
    docstring = ast.get_docstring(parse_module(clean_text(pair.code))) or ""
    return docstring.partition("\n")[0]


def _check_single_file(pair: Pair, libraries: Libraries) -> PairReport:
    file = pair.kind.file(pair.name)
    if bad_name := pair.kind.name_problem(pair.name):
        return PairReport([Problem(file, 1, 1, "error", "bad_name", bad_name)], None, [])
    if too_big := _size_problem(pair.code, file):
        return PairReport([too_big], None, [])
    if pair.kind is PROMPT:
        # Its includes are checked together with the other prompts: see `formats/prompts/checks.py`.
        return PairReport(character_problems(clean_text(pair.code), file=file), None, [])
    return _check_library(pair, libraries)


def _check_library(pair: Pair, libraries: Libraries) -> PairReport:
    name = LIBRARY.bare(pair.name)
    code = clean_text(pair.code)
    libraries = {**libraries, name: code}
    problems = check_library(name, code, libraries=libraries)
    return PairReport(problems, None, scan_variables(code, libraries), [], reached_libraries(code, libraries))


def _conflicts(pair: Pair) -> list[Problem]:
    problems: list[Problem] = []
    for file, text in pair.files.items():
        problems += conflict_problems(clean_text(text), file=file)
    return problems


def _check_definition(pair: Pair) -> tuple[Definition | None, list[Problem]]:
    file = f"{pair.name}.function"
    if too_big := _size_problem(pair.definition, file):
        return None, [too_big]
    definition, problems = read_definition(pair.definition, name=pair.name)
    bad_name = name_problem(pair.name)
    is_reported = any(problem.code == "bad_name" for problem in problems)
    if bad_name and not is_reported:
        problems.append(Problem(file, 1, 1, "error", "bad_name", bad_name))
    return definition, problems


def _check_tests(pair: Pair, definition: Definition | None) -> tuple[list[SavedTest], list[Problem]]:
    parameters = definition.parameters if definition else None
    return read_tests(pair.tests, file=pair.name + saved_tests.SUFFIX, parameters=parameters)


def _check_code(
    pair: Pair, definition: Definition | None, libraries: Libraries
) -> tuple[list[VariableUse], list[Problem]]:
    file = f"{pair.name}.py"
    if too_big := _size_problem(pair.code, file):
        return [], [too_big]
    code = clean_text(pair.code)
    declared = definition.argument_names if definition else None
    problems = check_code(code, file=file, declared=declared, libraries=libraries)
    return scan_variables(code, libraries), problems


def _size_problem(text: str, file: str) -> Problem | None:
    return size_problem(len(text.encode(errors="replace")), file=file)


def load_pair(path: Path, *, with_tests: bool = True) -> Pair:
    """Reads a pair from disk, given the path of any of its files."""
    name, _ = split_name(path.name) or ("", "")
    if not name:
        raise _file_error(
            path, "not_a_pair", "A function's files end in .py and .function. Name one of them."
        )
    paths = {part: path.with_name(name + suffix) for part, suffix in PARTS.items()}
    code = _read(paths["code"])
    definition = _read(paths["definition"])
    if with_tests and paths["tests"].exists():
        return Pair(name, code, definition, _read(paths["tests"]))
    return Pair(name, code, definition)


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
