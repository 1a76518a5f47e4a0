"""`airscript manage`: Django's own commands, on the console's settings and data."""

import argparse

from django.core.management import execute_from_command_line

from console.startup import start_django


def add_arguments(parser: argparse.ArgumentParser) -> None:
    # Every option is Django's, so none may look like one of ours.
    parser.prefix_chars = "\0"
    parser.add_argument("arguments", nargs=argparse.REMAINDER)


def main(options: argparse.Namespace) -> int:
    start_django()
    execute_from_command_line(["airscript manage", *options.arguments])
    return 0
