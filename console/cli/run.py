"""`airscript run`: checks and calls one pair, with no database."""

import argparse
import asyncio
import json
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from console.cli import UsageError
from console.cli.local_files import check_function_at, is_library_file
from console.cli.run_variables import from_env_file, from_var, overridden
from functions_app.airscript.credentials import is_secret_name
from functions_app.airscript.libraries import library_file
from functions_app.failures import CallError
from functions_app.formats.function.pair import PairReport
from functions_app.formats.function.saved_tests_store import StoreEntry
from functions_app.formats.schema.structure import shorten
from functions_app.json_types import Json
from functions_app.outbound.http import close_client
from functions_app.problems import Problem, has_errors
from functions_app.runtime.effects import Effects
from functions_app.runtime.pipeline import failed_call, run_call
from functions_app.runtime.scratch_store import ScratchStore
from functions_app.runtime.script import script_tool
from functions_app.runtime.tool import Tool
from functions_app.runtime.trouble import describe_trouble
from functions_app.runtime.values import CallInput, CallResult, Conversation, Message, VariableValue, is_name

# Text from a function or a server must not steer the terminal.
_CONTROLS = {code: f"\\x{code:02x}" for code in [*range(32), *range(127, 160)] if chr(code) not in "\t\n"}
MAY_HAVE_ACTED = "The call may have acted: a request or mail was on its way. Check before repeating it."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, metavar="FILE.py", help="the code, with its .function file beside it"
    )
    parser.add_argument("--args", default="{}", metavar="JSON", help="the arguments, as one JSON object")
    parser.add_argument(
        "--var", action="append", default=[], metavar="NAME=VALUE", help="a variable; repeat for each"
    )
    parser.add_argument(
        "--env-file",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="variables as NAME=value lines; a later file wins, and --var wins over all",
    )
    parser.add_argument(
        "--caller", metavar="TEXT", help="who the agent is talking to, such as a phone number"
    )
    parser.add_argument("--conversation", metavar="ID", help="lets the function save values and proceed")
    parser.add_argument(
        "--store",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="a value in air.store at the start, as JSON or text; repeat for each",
    )
    parser.add_argument(
        "--approve", action="store_true", help="get past air.require_approval, and really act"
    )
    parser.add_argument("--json", action="store_true", help="print the call result as JSON")


def main(options: argparse.Namespace) -> int:
    if is_library_file(options.file):
        raise UsageError(f"{options.file} is a library. Run a function that imports it.")
    pair, report = check_function_at(options.file, with_tests=False)
    call_input = CallInput(options.args, _variables(options, report), _conversation(options))
    effects = _effects(options)
    problems = report.problems
    for problem in problems:
        _note(str(problem))
    if pair is None or has_errors(problems):
        if options.json:
            _print_json(_refusal(options.file, call_input, problems))
        return 1
    result = asyncio.run(_call(script_tool(pair, report.libraries), call_input, effects))
    for entry in result.trace:
        if description := _describe(entry):
            _note(f"{entry['at_ms']:>5} ms  {description}")
    if result.ok and (trouble := describe_trouble(result.trace)):
        _note(f"Upstream trouble: {trouble}.")
    if options.json:
        _print_json(result)
    elif result.error:
        _note(_error_line(options.file.with_suffix(".py"), result.error))
        if result.error.may_have_acted:
            _note(MAY_HAVE_ACTED)
    elif result.reply:
        print(_printable(result.reply))
    return 0 if result.ok else 1


def _effects(options: argparse.Namespace) -> Effects:
    store = ScratchStore([_store_entry(text) for text in options.store], options.caller)
    effects = Effects(store=store, is_approved=lambda text: options.approve)
    # The JSON holds the messages for the user, so they are not printed as they come.
    if options.json:
        return effects
    return replace(effects, deliver=_print_message)


def _store_entry(option: str) -> StoreEntry:
    key, equals, text = option.partition("=")
    key = key.strip()
    if not equals or not is_name(key):
        raise UsageError("--store takes KEY=VALUE, such as --store count=3.")
    try:
        value = json.loads(text, parse_constant=str)
    except ValueError:
        value = text
    return StoreEntry(key, value, secret=is_secret_name(key) and isinstance(value, str))


def _variables(options: argparse.Namespace, report: PairReport) -> dict[str, VariableValue]:
    read = [use.name for use in report.variables]
    variables: dict[str, VariableValue] = {}
    for path in options.env_file:
        variables |= from_env_file(path, read=read)
    return overridden(variables, dict(map(from_var, options.var)), read=read)


def _conversation(options: argparse.Namespace) -> Conversation:
    if options.caller and not is_name(options.caller):
        raise UsageError("--caller is one line of at most 200 characters.")
    return Conversation(options.conversation, caller=options.caller or None)


def _refusal(path: Path, call_input: CallInput, problems: list[Problem]) -> CallResult:
    """Builds the result of a call that was not made, from the first error of its check."""
    first = next(problem for problem in problems if problem.severity == "error")
    file = Path(first.file)
    if file.parent != path.parent:
        # The result's line is always one of the function's own.
        message = f"{library_file(file.stem)} does not pass its check, on line {first.line}. {first.message}"
        return failed_call(call_input, "script_error", message)
    result = failed_call(call_input, "script_error", f"{file.name} does not pass its check. {first.message}")
    assert result.error is not None
    return replace(result, error=replace(result.error, line=first.line))


async def _call(tool: Tool, call_input: CallInput, effects: Effects) -> CallResult:
    try:
        return await run_call(tool, call_input, effects, record_early=_note_early_reply)
    finally:
        await close_client()


async def _note_early_reply(early: CallResult) -> CallResult:
    _note(f"[early reply] {early.reply}")
    return early


def _describe(entry: Mapping[str, Json]) -> str | None:
    """Puts an entry of the trace into words, or gives None for a kind that is not shown."""
    match entry["kind"]:
        case "request":
            outcome = entry["error"] or entry["status"]
            request = f"{entry['method']} {entry['url']}"
            if "retry" in entry:
                request += f" (retry {entry['retry']})"
            return f"{request}: {outcome}"
        case "mail":
            recipients = [*entry["to"], *entry.get("cc", [])]
            outcome = entry["error"] or "sent to " + ", ".join(recipients)
            return f"mail {entry['subject']!r}: {outcome}"
        case "search":
            return f"search {entry['query']!r}: there is no knowledge base outside the console"
        case "print" | "warning" | "note":
            return f"{entry['kind']}: {entry['text']}"
        case "variable":
            return f"variable {entry['name']} is empty. Set it with --var {entry['name']}=VALUE"
        case "store":
            subject = f"store {entry['operation']} {entry['key']!r} ({entry['scope']})"
            return f"{subject}: {entry.get('error') or _store_outcome(entry)}"
        case "approval":
            outcome = "approved" if entry["approved"] else "ended here. Get past it with --approve"
            return f"approval {entry['text']!r}: {outcome}"
        case "background":
            return "went on in the background"
    return None


def _store_outcome(entry: Mapping[str, Json]) -> str:
    match entry:
        case {"operation": "delete"}:
            return "deleted"
        case {"found": False}:
            return "not found"
        case {"stored": False}:
            return "not stored, as it was there"
    return shorten(json.dumps(entry["value"], ensure_ascii=False), 200)


def _error_line(path: Path, error: CallError) -> str:
    place = str(path)
    if error.line:
        place += f":{error.line}"
    return f"{place}: {error.code} {error.message}"


def _print_message(message: Message) -> None:
    print(f"[to the user] {_printable(message.text)}", flush=True)


def _print_json(result: CallResult) -> None:
    print(json.dumps(result.as_json(), ensure_ascii=False))


def _note(text: str) -> None:
    print(_printable(text), file=sys.stderr)


def _printable(text: str) -> str:
    return text.replace("\r\n", "\n").translate(_CONTROLS)
