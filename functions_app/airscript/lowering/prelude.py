"""Picks the parts of prelude.monty that a program needs, under names that its author cannot have used."""

import ast
import builtins
import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from functions_app.airscript.lowering.methods import METHODS
from functions_app.airscript.trees import parse_module

# Every injected name starts with this, lengthened if the user's code contains it.
PREFIX = "_air_"
_INJECTED = re.compile(rf"\b{PREFIX}(\w+)")


def stand_ins() -> set[str]:
    """The builtins that the prelude replaces or adds."""
    return {name[1:] for name in _definitions() if name[0] == "_" and hasattr(builtins, name[1:])}


def prelude(names: Iterable[str], prefix: str) -> str:
    """Defines `prefix + name` for each name: a builtin as Monty has it, or a `_name` of prelude.monty."""
    definitions = _definitions()
    needed: set[str] = set()
    waiting = set(names)
    while waiting:
        needed.add(name := waiting.pop())
        waiting |= set(_INJECTED.findall(definitions[name])) - needed
    chosen = [source for name, source in definitions.items() if name in needed]
    return "\n".join(["import json", *chosen]).replace(PREFIX, prefix)


@cache
def _definitions() -> dict[str, str]:
    text = files(__package__).joinpath("prelude.monty").read_text(encoding="utf-8")
    tree = parse_module(f"{text}\n_METHODS = {_method_table()}")
    own = {_rename_definition(statement): statement for statement in tree.body}
    native = [name for name in dir(builtins) if not name.startswith("_")]
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and (node.id in own or node.id in native):
            node.id = PREFIX + node.id
    aliases = {name: f"{PREFIX}{name} = {name}" for name in native}
    return aliases | {name: ast.unparse(statement) for name, statement in own.items()}


def _method_table() -> str:
    call = "lambda owner, /, *args, **keywords: owner.{}(*args, **keywords)"
    rows = (f"{name!r}: ({kinds!r}, {call.format(name)})" for name, kinds in METHODS.items())
    return f"{{{', '.join(rows)}}}"


def _rename_definition(statement: ast.stmt) -> str:
    """Gives the name that the statement defined."""
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            statement.name = PREFIX + name
        case ast.Import(names=[ast.alias(asname=str(name)) as alias]):
            alias.asname = PREFIX + name
        case ast.Assign(targets=[ast.Name(id=name)]):
            pass
    return name
