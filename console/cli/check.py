"""`airscript check`: checks pairs, functions.yaml files and whole folders, without a database."""

import argparse
import json
import sys
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from pathlib import Path

from console.cli import UsageError
from console.cli.check_targets import PairFiles, Target, find_targets, located
from console.cli.printing import counted, one_line
from functions_app.airscript.scanner import VariableUse, merge_uses
from functions_app.formats.function.pair import check_pair, load_pair
from functions_app.formats.text import FileError
from functions_app.problems import Problem, has_errors


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="+",
        type=Path,
        metavar="PATH",
        help="either file of a pair, a functions.yaml, or a folder",
    )
    parser.add_argument("--json", action="store_true", help="print the problems and variables as JSON")


def main(options: argparse.Namespace) -> int:
    targets = [target for path in options.paths for target in _find(path)]
    # By real path, so that naming both files of a pair, or its folder too, checks it once.
    pairs = {located(each.path): each.path for each in targets if isinstance(each, PairFiles)}
    problems = list(_name_collisions(pairs.values()))
    variables: list[VariableUse] = []
    for path in pairs.values():
        its_problems, its_variables = _check(path)
        problems += [replace(problem, file=str(path.parent / problem.file)) for problem in its_problems]
        variables += its_variables
    files = set(pairs)
    for findings in (each.check() for each in targets if not isinstance(each, PairFiles)):
        problems += findings.problems
        variables += findings.variables
        files.update(map(located, findings.files))
    problems = _each_once(problems)
    if options.json:
        _print_json(problems, merge_uses(variables))
    else:
        _print_lines(problems, files)
    return int(has_errors(problems))


def _find(path: Path) -> list[Target]:
    try:
        targets = find_targets(path)
    except OSError as error:
        raise UsageError(f"{error.filename}: {error.strerror}.") from None
    if not targets:
        raise UsageError(
            f"{path} holds no function. A function is two files, NAME.py and NAME.function, "
            "or an entry in a functions.yaml."
        )
    return targets


def _each_once(problems: list[Problem]) -> list[Problem]:
    unique = {replace(each, file=str(located(Path(each.file)))): each for each in problems}
    return sorted(unique.values(), key=lambda problem: problem.file)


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


def _print_lines(problems: list[Problem], files: set[Path]) -> None:
    """Standard output holds only the problems, one a line, for editors and scripts."""
    for problem in problems:
        print(one_line(str(problem)))
    errors = sum(problem.severity == "error" for problem in problems)
    counts = f"{counted(errors, 'error')}, {counted(len(problems) - errors, 'warning')}"
    pairs = sum(file.suffix == ".py" for file in files)
    others = f" and {counted(len(files) - pairs, 'YAML file')}" if len(files) > pairs else ""
    print(f"Checked {counted(pairs, 'function')}{others}: {counts}.", file=sys.stderr)
