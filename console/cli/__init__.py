"""The `airscript` command. Exit status: 0 fine, 1 problems or a failed call, 2 wrong usage."""

import argparse
import io
import sys
from importlib import import_module

from functions_app.limits import SettingError

# Each is a module here with `add_arguments(parser)` and `main(options) -> int`.
COMMANDS = {
    "serve": "Start the console.",
    "init": "Set a folder up for writing functions in your own editor.",
    "check": "Check functions without running them.",
    "run": "Check and run one function.",
    "test": "Run saved tests.",
    "convert": "Make functions from tool definitions or an OpenAPI document.",
    "push": "Make a service, or the globals, match a folder.",
    "pull": "Write a service, or the globals, into a folder.",
    "bootstrap": "Set up without a browser, and print an API key.",
    "rotate-key": "Encrypt every secret again, with a new key.",
    "backup": "Copy the database into a file, also while serving.",
    "restore": "Put a backup in the database's place.",
    "manage": "Run one of Django's own commands.",
}


class UsageError(Exception):
    """A command line that cannot be carried out as typed."""


def main(argv: list[str] | None = None) -> int:
    if argv is None:
        argv = sys.argv[1:]
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Output is UTF-8 whatever the locale, like the files that it reports on.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    name = _choose_command(argv[:1])
    # Imported late, so that `check` does not pay for Django.
    module_name = name.replace("-", "_")
    command = import_module(f"{__name__}.{module_name}")
    parser = argparse.ArgumentParser(prog=f"airscript {name}", description=COMMANDS[name])
    command.add_arguments(parser)
    try:
        return int(command.main(parser.parse_args(argv[1:])))
    except (UsageError, SettingError) as error:
        print(f"airscript {name}: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _choose_command(argv: list[str]) -> str:
    parser = argparse.ArgumentParser(prog="airscript", description="AirScript Console")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return str(parser.parse_args(argv).command)
