"""Finds the variables that a function reads with `air.get_config`."""

import ast
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from functions_app.airscript.credentials import starts_as_secret
from functions_app.airscript.libraries import NO_LIBRARIES, Libraries
from functions_app.airscript.program import Program, argument, is_none, read_program
from functions_app.airscript.trees import UNPARSABLE

LONGEST_NAME = 128


@dataclass(frozen=True)
class VariableUse:
    """A variable that a function reads. It is required when the code gives no default for it."""

    name: str
    secret: bool
    required: bool

    def __post_init__(self) -> None:
        # A stored revision says what the name meant when it was saved, and more names are secret since.
        if starts_as_secret(self.name):
            object.__setattr__(self, "secret", True)


def scan_variables(code: str, libraries: Libraries = NO_LIBRARIES) -> list[VariableUse]:
    """Gives the variables that the code reads, in order of first appearance, and then its libraries'.

    Unparsable code has none.
    """
    try:
        program = read_program(code, libraries)
    except UNPARSABLE:
        return []
    return merge_uses(_uses(program))


def merge_uses(uses: Iterable[VariableUse]) -> list[VariableUse]:
    """Gives one use for each name, which is required if any of that name's uses is."""
    merged: dict[str, VariableUse] = {}
    for use in uses:
        if use.required or use.name not in merged:
            merged[use.name] = use
    return list(merged.values())


def _uses(program: Program) -> Iterator[VariableUse]:
    for call, name_node in config_reads(program):
        required = _may_lack_default(program, call)
        for name in filter(is_usable_name, _names(program, name_node)):
            yield VariableUse(name, starts_as_secret(name), required)


def _names(program: Program, node: ast.expr) -> list[str]:
    if program.is_own(node):
        return program.texts(node) or []
    # A library's helper has many callers. One whose name is unknown must not hide the others'.
    return [name for origin in program.origins(node) for name in program.texts(origin) or ()]


def _may_lack_default(program: Program, call: ast.Call) -> bool:
    default = argument(call, 1, "default")
    if default is None:
        return True
    # A None that is written out is a default like any other; one that a helper hands on is not.
    if is_none(default):
        return False
    return any(map(is_none, program.origins(default)))


def config_reads(program: Program) -> Iterator[tuple[ast.Call, ast.expr]]:
    """Gives each `get_config` call, a library's too, with the expression that names its variable."""
    own_calls = sorted(program.calls, key=lambda call: (call.lineno, call.col_offset))
    for call in own_calls + program.all_calls[len(own_calls) :]:
        if not _reads_config(program, call):
            continue
        name = argument(call, 0, "name")
        if name:
            yield call, name


def _reads_config(program: Program, call: ast.Call) -> bool:
    # Only `air` has such a method, however it got here, unless the code defines one of its own.
    is_so_named = isinstance(call.func, ast.Attribute) and call.func.attr == "get_config"
    if is_so_named and "get_config" not in program.attributes and not program.imported(call.func):
        return True
    return program.member(call.func) == "get_config"


def is_usable_name(name: str) -> bool:
    """Says whether a variable can have this name: not too long, with no control character or surrogate."""
    if not name or len(name) > LONGEST_NAME:
        return False
    return all(unicodedata.category(character) not in ("Cc", "Cs") for character in name)
