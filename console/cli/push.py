"""`airscript push`: makes a service, or the platform's globals, match a folder."""

import argparse
import sys
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from console.cli import UsageError
from console.cli.printing import counted, in_folder, one_line
from console.cli.push_replays import print_replay
from console.cli.remote import Refusal, Remote, add_target_arguments, problems_in
from functions_app.formats.function.kinds import LIBRARY, PROMPT
from functions_app.formats.prompts.checks import character_problems
from functions_app.formats.service.disk import load_files
from functions_app.formats.service.folder import with_unread
from functions_app.formats.service.other_code import left_alone
from functions_app.formats.service.spellings import path_key
from functions_app.json_types import JsonObject
from functions_app.problems import Problem, has_errors

SWITCHES = {
    "dry_run": "say what would change, and change nothing",
    "replay": "with --dry-run: replay recent real calls, and exit with 1 if one would now fail",
    "prune": "also delete what the folder lacks",
    "force": "overwrite edits made in the console that no pull has fetched, and end trials",
    "ignore_failed_tests": "push although a saved test fails; this is audited",
}
KINDS = ("created", "updated", "deleted")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, metavar="DIR", help="holds functions/, lib/, prompts/ and agents/"
    )
    add_target_arguments(parser)
    for name, summary in SWITCHES.items():
        parser.add_argument(f"--{name.replace('_', '-')}", action="store_true", help=summary)


def main(options: argparse.Namespace) -> int:
    if options.replay and not options.dry_run:
        raise UsageError("--replay needs --dry-run. Push without either once the replay has passed.")
    if not options.folder.is_dir():
        raise UsageError(f"{options.folder} is not a folder.")
    remote = Remote(options.service, options.platform)
    try:
        files, unread = _load(options.folder, remote)
    except Refusal as refusal:
        return _refused(str(refusal))
    if not (files or unread or options.prune):
        raise UsageError(f"{options.folder} holds no service. It needs a folder named agents or functions.")
    try:
        answer = remote.ask_for_bundle("PUT", params=_switches(options, unread), json={"files": files})
    except Refusal as refusal:
        _print_problems(options.folder, files, with_unread(refusal.problems, unread))
        return _refused(str(refusal))
    problems = with_unread(problems_in(answer), unread)
    _print_problems(options.folder, files, problems)
    if has_errors(problems):
        return _refused("Nothing was changed, because of these problems.")
    _print_changes(answer)
    if options.replay:
        return _report_replays(answer)
    return 0


def _load(folder: Path, remote: Remote) -> tuple[dict[str, str], list[Problem]]:
    """Reads the folder. Where its lib/ or prompts/ seems to be another's, the console may know better."""
    files, unread = load_files(folder)
    if left_alone(unread):
        files, unread = load_files(folder, known=remote.ask_for_known_paths())
    # The console refuses a request with a NUL in it as a whole, without saying where that is.
    not_text = [problem for path, text in files.items() for problem in character_problems(text, file=path)]
    for problem in not_text:
        del files[problem.file]
    return files, unread + not_text


def _switches(options: argparse.Namespace, unread: list[Problem]) -> dict[str, bool]:
    switches = {name: getattr(options, name) for name in SWITCHES}
    switches["libraries"] = LIBRARY not in left_alone(unread)
    switches["prompts"] = PROMPT not in left_alone(unread)
    if has_errors(unread):
        # A folder that could not be read whole still goes, as a dry run, for its other problems.
        switches |= {"dry_run": True, "replay": False}
    return switches


def _refused(message: str) -> int:
    print(one_line(message), file=sys.stderr)
    return 1


def _print_problems(folder: Path, paths: Collection[str], problems: Iterable[Problem]) -> None:
    # The console names a prompt's file in its own spelling.
    on_disk = {path_key(path): path for path in paths}
    lines = []
    for problem in sorted(problems, key=lambda problem: (problem.file, problem.line, problem.column)):
        if problem.file not in paths:
            problem = replace(problem, file=on_disk.get(path_key(problem.file), problem.file))
        lines.append(str(in_folder(folder, problem)))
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


def _report_replays(answer: JsonObject) -> int:
    """Prints each replay, and gives the exit status."""
    if "replays" not in answer:
        return _refused("Nothing was replayed: the console is too old for --replay.")
    if not answer["replays"]:
        print("No function or library would get a new text, so nothing was replayed.", file=sys.stderr)
    for replay in answer["replays"]:
        print_replay(replay)
    failing = [replay["name"] for replay in answer["replays"] if replay["newly_failing"]]
    if failing:
        return _refused(f"Calls that succeeded would now fail: see {', '.join(failing)}.")
    return 0
