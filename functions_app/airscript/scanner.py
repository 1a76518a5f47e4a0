"""Finds the variables that a function reads with `air.get_config`."""

import ast
import unicodedata
from collections.abc import Iterator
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
    required: dict[str, bool] = {}
    for call, name_node in config_reads(program):
        default = argument(call, 1, "default")
        has_default = default is not None and not any(map(is_none, _defaults(program, default)))
        for name in filter(is_usable_name, program.texts(name_node) or ()):
            required[name] = required.get(name, False) or not has_default
    return [VariableUse(name, is_secret_name(name), needed) for name, needed in required.items()]


def _defaults(program: Program, default: ast.expr) -> list[ast.AST]:
    """A None that is written out is a default like any other; one that a helper hands on is not."""
    return [] if is_none(default) else program.origins(default)


def config_reads(program: Program) -> Iterator[tuple[ast.Call, ast.expr]]:
    """Each `get_config` call, with the expression that names its variable."""
    for call in program.calls:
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
