"""`airscript check`: checks pairs, and folders of pairs, without a database."""

import argparse
import json
import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from pathlib import Path

from console.cli import UsageError
from functions_app.airscript.scanner import VariableUse, merge_uses
from functions_app.formats.pair import SUFFIXES, check_pair, load_pair
from functions_app.formats.text import FileError
from functions_app.problems import Problem, has_errors


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="either file of a pair, or a folder"
    )
    parser.add_argument("--json", action="store_true", help="print the problems and variables as JSON")


def main(options: argparse.Namespace) -> int:
    # By real path, so that naming both files of a pair, or its folder too, checks it once.
    found = (pair for path in options.paths for pair in _find_pairs(path))
    pairs = list({pair.parent.resolve() / pair.name: pair for pair in found}.values())
    problems = list(_name_collisions(pairs))
    variables: list[VariableUse] = []
    for path in pairs:
        its_problems, its_variables = _check(path)
        problems += [replace(problem, file=str(path.parent / problem.file)) for problem in its_problems]
        variables += its_variables
    problems.sort(key=lambda problem: problem.file)
    if options.json:
        _print_json(problems, merge_uses(variables))
    else:
        _print_lines(problems, len(pairs))
    return int(has_errors(problems))


def _find_pairs(path: Path) -> list[Path]:
    """The .py path of each pair, whether or not that is the file that exists."""
    try:
        path.stat()
        files = sorted(_visible_files(path)) if path.is_dir() else [path]
    except OSError as error:
        raise UsageError(f"{error.filename}: {error.strerror}.") from None
    if pairs := [file.with_suffix(".py") for file in files if file.suffix in SUFFIXES]:
        return pairs
    raise UsageError(f"{path} holds no function. A function is two files, NAME.py and NAME.function.")


def _visible_files(folder: Path) -> Iterator[Path]:
    def stop(error: OSError) -> None:
        raise error

    for parent, folders, files in os.walk(folder, onerror=stop):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (Path(parent, name) for name in files if not name.startswith("."))


def _check(path: Path) -> tuple[list[Problem], list[VariableUse]]:
    try:
        report = check_pair(load_pair(path))
    except FileError as error:
        return [error.problem], []
    return report.problems, report.variables


def _name_collisions(pairs: Iterable[Path]) -> Iterator[Problem]:
    first_with_name: dict[tuple[Path, str], Path] = {}
    for path in pairs:
        first = first_with_name.setdefault((path.parent.resolve(), path.stem.casefold()), path)
        if first is not path:
            message = f"{path.stem} and {first.stem} differ only in letter case. Rename one of them."
            yield Problem(str(path), 1, 1, "error", "name_collision", message)


def _print_json(problems: list[Problem], variables: list[VariableUse]) -> None:
    report = {"problems": [each.as_json() for each in problems], "variables": list(map(asdict, variables))}
    print(json.dumps(report, indent=2))


def _print_lines(problems: list[Problem], pairs: int) -> None:
    """Standard output holds only the problems, one a line, for editors and scripts."""
    for problem in problems:
        print("".join(each if each.isprintable() else ascii(each)[1:-1] for each in str(problem)))
    errors = sum(problem.severity == "error" for problem in problems)
    counts = f"{_count(errors, 'error')}, {_count(len(problems) - errors, 'warning')}"
    print(f"Checked {_count(pairs, 'function')}: {counts}.", file=sys.stderr)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
