"""`airscript run`: checks and calls one pair, with no database."""

import argparse
import asyncio
import json
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from console.cli import UsageError
from functions_app.airscript.credentials import is_secret_name
from functions_app.failures import CallError
from functions_app.formats.function.pair import Pair, check_pair, load_pair
from functions_app.formats.text import FileError
from functions_app.outbound.http import close_client
from functions_app.problems import Problem, has_errors
from functions_app.runtime.effects import Effects
from functions_app.runtime.pipeline import failed_call, run_call
from functions_app.runtime.script import script_tool
from functions_app.runtime.values import CallInput, CallResult, Conversation, Message, VariableValue

# Text from a function or a server must not steer the terminal.
_CONTROLS = {code: f"\\x{code:02x}" for code in [*range(32), *range(127, 160)] if chr(code) not in "\t\n"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, metavar="FILE.py", help="the code, with its .function file beside it"
    )
    parser.add_argument("--args", default="{}", metavar="JSON", help="the arguments, as one JSON object")
    parser.add_argument(
        "--var", action="append", default=[], metavar="NAME=VALUE", help="a variable; repeat for each"
    )
    parser.add_argument("--conversation", metavar="ID", help="lets the function save values and proceed")
    parser.add_argument("--json", action="store_true", help="print the call result as JSON")


def main(options: argparse.Namespace) -> int:
    call_input = CallInput(
        options.args, dict(map(_variable, options.var)), Conversation(options.conversation)
    )
    pair, problems = _check(options.file)
    for problem in problems:
        _note(str(replace(problem, file=str(options.file.parent / problem.file))))
    if pair is None or has_errors(problems):
        if options.json:
            _print_json(_refusal(call_input, problems))
        return 1
    result = asyncio.run(
        _call(pair, call_input, Effects() if options.json else Effects(deliver=_print_message))
    )
    for line in filter(None, map(_describe, result.trace)):
        _note(line)
    if options.json:
        _print_json(result)
    elif result.error:
        _note(_error_line(options.file.with_suffix(".py"), result.error))
    elif result.reply:
        print(_printable(result.reply))
    return 0 if result.ok else 1


def _variable(text: str) -> tuple[str, VariableValue]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        # Not quoted, since it may be a secret.
        raise UsageError("Write each --var as NAME=VALUE.")
    return name, VariableValue(value, secret=is_secret_name(name))


def _check(path: Path) -> tuple[Pair | None, list[Problem]]:
    try:
        pair = load_pair(path, with_tests=False)
    except FileError as error:
        return None, [error.problem]
    return pair, check_pair(pair).problems


def _refusal(call_input: CallInput, problems: list[Problem]) -> CallResult:
    first = next(problem for problem in problems if problem.severity == "error")
    result = failed_call(call_input, "script_error", f"{first.file} does not pass its check. {first.message}")
    return replace(result, error=result.error and replace(result.error, line=first.line))


async def _call(pair: Pair, call_input: CallInput, effects: Effects) -> CallResult:
    try:
        return await run_call(script_tool(pair), call_input, effects)
    finally:
        await close_client()


def _describe(entry: Mapping[str, Any]) -> str | None:
    match entry["kind"]:
        case "request":
            what = f"{entry['method']} {entry['url']}: {entry['error'] or entry['status']}"
        case "mail":
            what = f"mail {entry['subject']!r}: {entry['error'] or 'sent to ' + ', '.join(entry['to'])}"
        case "search":
            what = f"search {entry['query']!r}: there is no knowledge base outside the console"
        case "print":
            what = f"print: {entry['text']}"
        case "variable":
            what = f"variable {entry['name']} is empty. Set it with --var {entry['name']}=VALUE"
        case _:
            return None
    return f"{entry['at_ms']:>5} ms  {what}"


def _error_line(path: Path, error: CallError) -> str:
    place = f"{path}:{error.line}" if error.line else path
    return f"{place}: {error.code} {error.message}"


def _print_message(message: Message) -> None:
    print(f"[to the user] {_printable(message.text)}", flush=True)


def _print_json(result: CallResult) -> None:
    print(json.dumps(result.as_json(), ensure_ascii=False))


def _note(text: str) -> None:
    print(_printable(text), file=sys.stderr)


def _printable(text: str) -> str:
    return text.replace("\r\n", "\n").translate(_CONTROLS)
