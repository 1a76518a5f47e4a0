"""`airscript check`: checks functions, libraries, prompts and whole folders, without a database."""

import argparse
import json
import sys
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from pathlib import Path

from console.cli import UsageError
from console.cli.check_targets import Findings, LibraryFile, PairFiles, Target, find_targets
from console.cli.local_files import is_library_file, located
from console.cli.printing import counted, one_line
from functions_app.airscript.scanner import VariableUse
from functions_app.formats.functions_yaml.function import combined_uses
from functions_app.problems import Problem, has_errors


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="+",
        type=Path,
        metavar="PATH",
        help="either file of a pair, a library, a prompt, a functions.yaml, or a folder",
    )
    parser.add_argument("--json", action="store_true", help="print the problems and variables as JSON")


def main(options: argparse.Namespace) -> int:
    targets = [target for path in options.paths for target in _find(path)]
    findings = _check_all(targets)
    problems = _each_once(findings.problems)
    if options.json:
        _print_json(problems, combined_uses(findings.variables))
    else:
        _print_lines(problems, {located(file) for file in findings.files})
    return 1 if has_errors(problems) else 0


def _find(path: Path) -> list[Target]:
    try:
        targets = find_targets(path)
    except OSError as error:
        raise UsageError(f"{error.filename}: {error.strerror}.") from None
    if not targets:
        raise UsageError(
            f"{path} holds no function. A function is two files, NAME.py and NAME.function, "
            "or an entry in a functions.yaml. A library is lib/NAME.py, and a prompt prompts/NAME.md."
        )
    return targets


def _check_all(targets: list[Target]) -> Findings:
    # By real path, so that naming both files of a pair, or its folder too, checks it once.
    named = {located(each.path): each for each in targets if isinstance(each, PairFiles | LibraryFile)}
    others = [each for each in targets if not isinstance(each, PairFiles | LibraryFile)]
    collisions = _name_collisions(each.path for each in named.values())
    total = Findings(problems=list(collisions), files=[])
    in_order: list[Target] = [*named.values(), *others]
    for target in in_order:
        findings = target.check()
        total.problems += findings.problems
        total.files += findings.files
        total.variables += findings.variables
    return total


def _each_once(problems: list[Problem]) -> list[Problem]:
    """Sorts the problems by file, and drops repeats that only spell the file's path differently."""
    unique = {}
    for problem in problems:
        real_file = located(Path(problem.file))
        unique[replace(problem, file=str(real_file))] = problem
    return sorted(unique.values(), key=lambda problem: problem.file)


def _name_collisions(paths: Iterable[Path]) -> Iterator[Problem]:
    first_with_name: dict[tuple[Path, str], Path] = {}
    for path in paths:
        folder_and_name = (path.parent.resolve(), path.stem.casefold())
        first = first_with_name.setdefault(folder_and_name, path)
        if first is not path:
            message = f"{path.stem} and {first.stem} differ only in letter case. Rename one of them."
            yield Problem(str(path), 1, 1, "error", "name_collision", message)


def _print_json(problems: list[Problem], variables: list[VariableUse]) -> None:
    report = {
        "problems": [problem.as_json() for problem in problems],
        "variables": [asdict(variable) for variable in variables],
    }
    print(json.dumps(report, indent=2))


def _print_lines(problems: list[Problem], files: set[Path]) -> None:
    """Prints the problems one a line, for editors and scripts. The summary goes to standard error."""
    for problem in problems:
        print(one_line(str(problem)))
    errors = [problem for problem in problems if problem.severity == "error"]
    warnings = [problem for problem in problems if problem.severity == "warning"]
    found = f"{counted(len(errors), 'error')}, {counted(len(warnings), 'warning')}"
    print(f"Checked {_tally(files)}: {found}.", file=sys.stderr)


def _tally(files: set[Path]) -> str:
    """Counts the files by what they are: "2 functions, 1 library and 3 YAML files"."""
    code_files = {file for file in files if file.suffix == ".py"}
    libraries = set(filter(is_library_file, code_files))
    counts = [counted(len(code_files - libraries), "function")]
    if libraries:
        counts.append(counted(len(libraries), "library", "libraries"))
    prompts = {file for file in files if file.suffix == ".md"}
    if prompts:
        counts.append(counted(len(prompts), "prompt"))
    if yaml_files := files - code_files - prompts:
        counts.append(counted(len(yaml_files), "YAML file"))
    *first, last = counts
    if not first:
        return last
    return f"{', '.join(first)} and {last}"
