"""`airscript test`: runs saved tests, with no database and no network."""

import argparse
import sys
from pathlib import Path

from console.cli import UsageError
from console.cli.local_files import check_function_at, folder_above, is_library_file, located
from console.cli.printing import counted, one_line
from functions_app.airscript.libraries import PACKAGE
from functions_app.formats.function.pair import split_name
from functions_app.formats.function.saved_tests import SUFFIX
from functions_app.formats.service.folder_paths import is_hidden
from functions_app.problems import Problem
from functions_app.runtime.saved_tests import Outcome, run_tests


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="a function's file, a library, or a folder"
    )


def main(options: argparse.Namespace) -> int:
    # By real path, so that naming a function twice runs it once.
    files = {file.resolve(): file for path in options.paths for file in _tests_files(path)}
    passed = failed = unusable = 0
    for file in files.values():
        errors, outcomes = _run(file)
        if errors:
            unusable += 1
        for problem in errors:
            print(one_line(str(problem)))
        for outcome in outcomes:
            _print(file, outcome)
            if outcome.differences:
                failed += 1
            else:
                passed += 1
    summary = f"{passed} passed, {failed} failed."
    if unusable:
        summary += f" {counted(unusable, 'function')} had errors and did not run."
    print(summary, file=sys.stderr)
    return 1 if failed or unusable else 0


def _tests_files(path: Path) -> list[Path]:
    if not path.exists():
        raise UsageError(f"{path}: No such file or directory.")
    if path.is_dir():
        found = path.rglob(f"*{SUFFIX}")
        files = sorted(file for file in found if not is_hidden(file.relative_to(path).as_posix()))
        if located(path).name == PACKAGE and not files:
            return _tests_of_importers(path, list(path.glob("*.py")))
        return files
    if is_library_file(path):
        return _tests_of_importers(path.parent, [path])
    name_and_part = split_name(path.name)
    if name_and_part is None:
        raise UsageError(f"{path} is no function's file. Name NAME.py, NAME{SUFFIX} or a folder.")
    name, _ = name_and_part
    file = path.with_name(name + SUFFIX)
    if not file.exists():
        print(one_line(f"{path} has no tests: there is no {file.name}."), file=sys.stderr)
    return [file]


def _tests_of_importers(lib: Path, libraries: list[Path]) -> list[Path]:
    """Finds the tests of the functions that reach these files in `lib`, which have none of their own."""
    top = folder_above(lib)
    files = []
    for file in sorted([*top.glob(f"*{SUFFIX}"), *top.glob(f"[!.]*/*{SUFFIX}")]):
        _, report = check_function_at(file)
        # A library that cannot be read shows only among the problems.
        faulty_files = [located(Path(problem.file)) for problem in report.problems]
        if any(each.stem in report.libraries or located(each) in faulty_files for each in libraries):
            files.append(file)
    if not files:
        for library in libraries:
            print(one_line(f"No function with tests imports {library}."), file=sys.stderr)
    return files


def _run(file: Path) -> tuple[list[Problem], list[Outcome]]:
    """Checks the file's function, and runs its tests unless that finds errors."""
    pair, report = check_function_at(file)
    errors = [problem for problem in report.problems if problem.severity == "error"]
    if pair is None or errors:
        return errors, []
    return [], run_tests(pair, report)


def _print(file: Path, outcome: Outcome) -> None:
    verdict = "FAIL" if outcome.differences else "ok  "
    print(one_line(f"{verdict} {file}:{outcome.test.line}: {outcome.test.name}"))
    for difference in outcome.differences:
        print(one_line(f"     {difference}"))
