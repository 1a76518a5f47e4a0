"""`airscript push`: makes a service match a folder."""

import argparse
import sys
from collections.abc import Iterable
from pathlib import Path

from console.cli import UsageError
from console.cli.printing import counted, in_folder, one_line
from console.cli.remote import Refusal, ask_for_bundle, ask_for_library_paths, problems_in
from functions_app.formats.service.folder import load_files, with_unread
from functions_app.formats.service.other_code import holds_other_code
from functions_app.json_types import JsonObject
from functions_app.problems import Problem, has_errors

SWITCHES = {
    "dry_run": "say what would change, and change nothing",
    "prune": "also delete what the folder lacks",
    "force": "overwrite edits made in the console that no pull has fetched",
    "ignore_failed_tests": "push although a saved test fails; this is audited",
}
KINDS = ("created", "updated", "deleted")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="holds functions/, lib/ and agents/")
    for name, summary in SWITCHES.items():
        parser.add_argument(f"--{name.replace('_', '-')}", action="store_true", help=summary)


def main(options: argparse.Namespace) -> int:
    if not options.folder.is_dir():
        raise UsageError(f"{options.folder} is not a folder.")
    try:
        files, unread = _load(options.folder)
    except Refusal as refusal:
        return _refused(options.folder, [], str(refusal))
    if not (files or unread or options.prune):
        raise UsageError(f"{options.folder} holds no service. It needs a folder named agents or functions.")
    switches = {name: getattr(options, name) for name in SWITCHES}
    switches["libraries"] = not holds_other_code(unread)
    if has_errors(unread):
        # A folder that could not be read whole still goes, as a dry run, for its other problems.
        switches["dry_run"] = True
    try:
        answer = ask_for_bundle("PUT", params=switches, json={"files": files})
    except Refusal as refusal:
        return _refused(options.folder, with_unread(refusal.problems, unread), str(refusal))
    problems = with_unread(problems_in(answer), unread)
    if has_errors(problems):
        return _refused(options.folder, problems, "Nothing was changed, because of these problems.")
    _print_problems(options.folder, problems)
    _print_changes(answer)
    return 0


def _load(folder: Path) -> tuple[dict[str, str], list[Problem]]:
    """Reads the folder. Where its lib/ seems to hold other code, the console may know better."""
    files, unread = load_files(folder)
    if holds_other_code(unread):
        return load_files(folder, known=ask_for_library_paths())
    return files, unread


def _refused(folder: Path, problems: list[Problem], message: str) -> int:
    _print_problems(folder, problems)
    print(one_line(message), file=sys.stderr)
    return 1


def _print_problems(folder: Path, problems: Iterable[Problem]) -> None:
    ordered = sorted(problems, key=lambda problem: (problem.file, problem.line, problem.column))
    lines = [str(in_folder(folder, problem)) for problem in ordered]
    for line in dict.fromkeys(lines):
        print(one_line(line))


def _print_changes(answer: JsonObject) -> None:
    for kind in (*KINDS, "kept"):
        for path in answer[kind]:
            print(one_line(f"{kind:8}{path}"))
    changed = counted(sum(len(answer[kind]) for kind in KINDS), "file")
    summary = f"Would change {changed}." if answer["dry_run"] else f"Changed {changed}."
    if answer["kept"]:
        summary += " What the folder lacks was kept; --prune deletes it."
    print(summary, file=sys.stderr)
