"""Picks the parts of prelude.monty that a program needs, under names that its author cannot have used."""

import ast
import builtins
import re
from collections.abc import Collection, Iterable
from functools import cache
from importlib.resources import files

from functions_app.airscript.lowering.methods import METHODS
from functions_app.airscript.trees import parse_module

# Every injected name starts with this, lengthened if the user's code contains it.
PREFIX = "_air_"
_INJECTED = re.compile(rf"\b{PREFIX}(\w+)")


def stand_ins() -> set[str]:
    """Gives the builtins that the prelude replaces or adds. It defines each as `_name`."""
    names = {name.removeprefix("_") for name in _definitions() if name.startswith("_")}
    return {name for name in names if hasattr(builtins, name)}


def prelude(names: Iterable[str], methods: Collection[str], prefix: str) -> str:
    """Gives source that defines `prefix + name` for each name, and for all that those need in turn.

    A name is that of a builtin, as Monty has it, or a `_name` of prelude.monty. `methods` are the names
    that `_getattr` may be asked for. Every call parses its program anew, so it learns no others.
    """
    definitions = _definitions() | {"_METHODS": _method_table(methods)}
    needed: set[str] = set()
    waiting = set(names)
    while waiting:
        name = waiting.pop()
        needed.add(name)
        waiting |= set(_INJECTED.findall(definitions[name])) - needed
    chosen = [source for name, source in definitions.items() if name in needed]
    return "\n".join(["import json", *chosen]).replace(PREFIX, prefix)


@cache
def _definitions() -> dict[str, str]:
    """Gives the source of each definition by its name, with PREFIX before the global names in it."""
    text = files(__package__).joinpath("prelude.monty").read_text(encoding="utf-8")
    tree = parse_module(f"{text}\n_METHODS = {{}}")
    own = {_rename_definition(statement): statement for statement in tree.body}
    native = [name for name in dir(builtins) if not name.startswith("_")]
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and (node.id in own or node.id in native):
            node.id = PREFIX + node.id
    aliases = {name: f"{PREFIX}{name} = {name}" for name in native}
    return aliases | {name: ast.unparse(statement) for name, statement in own.items()}


def _method_table(wanted: Collection[str]) -> str:
    """Defines a dict that gives, for each built-in method, the types that have it and a way to call it."""
    rows = []
    for name, kinds in METHODS.items():
        if name in wanted:
            call = f"lambda owner, /, *args, **keywords: owner.{name}(*args, **keywords)"
            rows.append(f"{name!r}: ({kinds!r}, {call})")
    return PREFIX + "_METHODS = {" + ", ".join(rows) + "}"


def _rename_definition(statement: ast.stmt) -> str:
    """Puts PREFIX before the name that the statement defines, and gives that name as it was."""
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            statement.name = PREFIX + name
        case ast.Import(names=[ast.alias(asname=str(name)) as alias]):
            alias.asname = PREFIX + name
        case ast.Assign(targets=[ast.Name(id=name)]):
            pass  # Its target is an `ast.Name`, and is renamed along with all the others.
    return name
