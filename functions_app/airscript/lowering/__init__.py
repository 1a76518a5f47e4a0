"""Turns checked AirScript into a program that Monty, the sandbox's interpreter, runs as CPython would.

imports.py finds the program's files. exceptions.py, erasing.py and rewriting.py change their syntax trees,
printing.py writes them out, and prelude.py picks the helpers that they need. gaps.py tells the checker what
none of this makes work.
"""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from functions_app.airscript.libraries import NO_LIBRARIES, Libraries, library_named
from functions_app.airscript.linking import Linked
from functions_app.airscript.lowering.exceptions import has_exception_class, lower_exceptions
from functions_app.airscript.lowering.imports import Unit, imported_modules, units_of
from functions_app.airscript.lowering.methods import METHODS
from functions_app.airscript.lowering.prelude import PREFIX, prelude, stand_ins
from functions_app.airscript.lowering.printing import print_tree
from functions_app.airscript.lowering.rewriting import Rewriter
from functions_app.airscript.supplied import HOST_MODULE


@dataclass(frozen=True)
class Lowered:
    """A program for the sandbox, with the way back from its lines to the user's."""

    source: str
    # The source of each module that it may import, by name.
    modules: Mapping[str, str]
    # For each of the user's files, the user's line for each line of its source. The function's is under "".
    origins: Mapping[str, Sequence[int | None]]

    def user_line(self, line: int, module: str = "") -> int | None:
        """Gives the user's line for a line of a source, or None for one that the user did not write."""
        origins = self.origins.get(module, ())
        if 1 <= line <= len(origins):
            return origins[line - 1]
        return None


@dataclass(frozen=True)
class _Body:
    """One file, rewritten."""

    # Each line of source, with the user's line.
    lines: list[tuple[str, int]]
    # What it needs of the prelude.
    helpers: set[str]
    replaced_builtins: list[str]


def lower(code: str, libraries: Libraries = NO_LIBRARIES) -> Lowered:
    units = units_of(code, libraries)
    prefix = _unused_prefix(units)
    modules = {}
    if any(HOST_MODULE in imported_modules(unit.tree) for unit in units if not unit.is_authors):
        modules[HOST_MODULE] = ""
    bodies = _rewrite(units, prefix)
    helpers = {name for body in bodies for name in body.helpers}
    definitions = prelude(helpers, _attributes_looked_up(units), prefix)
    if len(units) > 1:
        # One copy for all, since it keeps track of the exceptions that pass from file to file.
        modules[f"{prefix}prelude"] = definitions
    origins = {}
    for unit, body in zip(units, bodies, strict=True):
        if len(units) > 1:
            definitions = _import_of_prelude(body, prefix)
        head = _head(definitions, body, prefix)
        modules[unit.module] = "\n".join(head + [text for text, _ in body.lines]) + "\n"
        if unit.is_authors:
            origins[unit.module] = [None] * len(head) + [user_line for _, user_line in body.lines]
    return Lowered(modules.pop(""), modules, origins)


def _rewrite(units: Sequence[Unit], prefix: str) -> list[_Body]:
    """Rewrites each file. An exception or an object of one file's class may turn up in any other."""
    replaced = [_replaced_builtins(unit.tree) for unit in units]
    helpers = [{f"_{name}" for name in names} for names in replaced]
    if any(has_exception_class(unit.tree) for unit in units):
        for unit, used in zip(units, helpers, strict=True):
            used |= lower_exceptions(unit.tree, prefix, unit.module)
    rewriters = _rewriters(units, prefix)
    decorated = {name for rewriter in rewriters for name in rewriter.decorated}
    bodies = []
    for unit, rewriter, used, names in zip(units, rewriters, helpers, replaced, strict=True):
        rewriter.decorated = decorated
        lines = print_tree(rewriter.visit(unit.tree), f"{prefix}line")
        bodies.append(_Body(lines, used | rewriter.used, names))
    return bodies


def _rewriters(units: Sequence[Unit], prefix: str) -> list[Rewriter]:
    """Gives each file its rewriter. The author's files share one, since they hand names on to each other."""
    libraries = {name: unit.tree for unit in units if (name := library_named(unit.module))}
    shared = Rewriter(Linked(units[0].tree, libraries), prefix, is_authors=True)
    rewriters = []
    for unit in units:
        if unit.is_authors:
            rewriters.append(shared)
        else:
            rewriters.append(Rewriter(Linked(unit.tree, {}), prefix, is_authors=False))
    return rewriters


def _attributes_looked_up(units: Sequence[Unit]) -> set[str]:
    """Gives the names that rewritten files may look up: their strings, or any if an author computes one."""
    names: set[str] = set()
    for unit in units:
        if unit.is_authors and {"getattr", "hasattr"}.intersection(_replaced_builtins(unit.tree)):
            return set(METHODS)
        constants = (node.value for node in ast.walk(unit.tree) if isinstance(node, ast.Constant))
        names.update(value for value in constants if isinstance(value, str))
    return names


def _replaced_builtins(tree: ast.Module) -> list[str]:
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    return sorted(names & stand_ins())


def _import_of_prelude(body: _Body, prefix: str) -> str:
    lines = ["import json"]
    if body.helpers:
        names = ", ".join(prefix + name for name in sorted(body.helpers))
        lines.append(f"from {prefix}prelude import {names}")
    return "\n".join(lines)


def _head(definitions: str, body: _Body, prefix: str) -> list[str]:
    """Gives the lines that go before a file's code."""
    # Plain globals, so that the user's own `max` or `filter` shadows them as it would a builtin.
    return definitions.split("\n") + [f"{name} = {prefix}_{name}" for name in body.replaced_builtins]


def _unused_prefix(units: Sequence[Unit]) -> str:
    """Chooses a start for the names that lowering adds, which occurs nowhere in the code."""
    # The trees, not the text: there, escapes and look-alike letters are resolved.
    nodes = (node for unit in units for node in ast.walk(unit.tree))
    values = (value for node in nodes for _, value in ast.iter_fields(node))
    names_and_strings = " ".join(str(value) for value in values if isinstance(value, str | bytes))
    prefix = PREFIX
    attempt = 0
    while prefix in names_and_strings:
        attempt += 1
        prefix = f"{PREFIX}{attempt}_"
    return prefix
