"""Finds the variables that a function reads with `air.get_config`."""

import ast
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from functions_app.airscript.credentials import is_secret_name
from functions_app.airscript.program import UNPARSABLE, Program, argument, is_none, read_program

LONGEST_NAME = 128


@dataclass(frozen=True)
class VariableUse:
    name: str
    secret: bool
    required: bool


def scan_variables(code: str) -> list[VariableUse]:
    """In order of first appearance. Code that cannot be parsed has none."""
    try:
        program = read_program(code)
    except UNPARSABLE:
        return []
    return merge_uses(_uses(program))


def merge_uses(uses: Iterable[VariableUse]) -> list[VariableUse]:
    """One for each name, required if any of its uses is."""
    merged: dict[str, VariableUse] = {}
    for use in uses:
        if use.required or use.name not in merged:
            merged[use.name] = use
    return list(merged.values())


def _uses(program: Program) -> Iterator[VariableUse]:
    for call, name_node in config_reads(program):
        default = argument(call, 1, "default")
        required = default is None or any(map(is_none, _defaults(program, default)))
        for name in filter(is_usable_name, program.texts(name_node) or ()):
            yield VariableUse(name, is_secret_name(name), required)


def _defaults(program: Program, default: ast.expr) -> list[ast.AST]:
    """A None that is written out is a default like any other; one that a helper hands on is not."""
    return [] if is_none(default) else program.origins(default)


def config_reads(program: Program) -> Iterator[tuple[ast.Call, ast.expr]]:
    """Each `get_config` call, with the expression that names its variable."""
    for call in sorted(program.calls, key=lambda call: (call.lineno, call.col_offset)):
        if _reads_config(program, call) and (name := argument(call, 0, "name")):
            yield call, name


def _reads_config(program: Program, call: ast.Call) -> bool:
    # Only `air` has such a method, however it got here, unless the code defines one of its own.
    if isinstance(call.func, ast.Attribute) and "get_config" not in program.attributes:
        return call.func.attr == "get_config" or program.air_calls.get(call) == "get_config"
    return program.air_calls.get(call) == "get_config"


def is_usable_name(name: str) -> bool:
    return 0 < len(name) <= LONGEST_NAME and all(
        unicodedata.category(each) not in ("Cc", "Cs") for each in name
    )
