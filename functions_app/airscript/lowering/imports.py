"""Finds the files that a program consists of, and points their imports at the modules that we supply."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from functions_app.airscript.libraries import PACKAGE, Libraries, reached_libraries
from functions_app.airscript.stars import spell_out_stars
from functions_app.airscript.supplied import SANDBOX_PREFIX, supplied_sources
from functions_app.airscript.trees import parse_module


@dataclass(frozen=True)
class Unit:
    """One file of a program."""

    # The name under which the sandbox imports it. The function's own is blank.
    module: str
    tree: ast.Module
    # False for a module that we supply, whose lines mean nothing to the author.
    is_authors: bool = True


def units_of(code: str, libraries: Libraries) -> list[Unit]:
    """Parses the function, then the libraries and the supplied modules that it reaches."""
    trees = {name: parse_module(text) for name, text in reached_libraries(code, libraries).items()}
    units = [Unit("", parse_module(code))]
    units += [Unit(f"{PACKAGE}.{name}", tree) for name, tree in trees.items()]
    # A `*` would also bring the names that lowering adds.
    stars = spell_out_stars([unit.tree for unit in units], trees)
    if stars:
        for unit in units:
            _OptionalNames(stars).visit(unit.tree)
    for unit in units:
        for name in _redirect_imports(unit):
            if all(other.module != _module_for(name) for other in units):
                tree = parse_module(supplied_sources()[name])
                units.append(Unit(_module_for(name), tree, is_authors=False))
    return units


class _OptionalNames(ast.NodeTransformer):
    """Lets what was a `*` pass over a name that the library never set, as under `if TYPE_CHECKING:`."""

    def __init__(self, stars: set[ast.ImportFrom]) -> None:
        self._stars = stars

    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.stmt]:
        if node not in self._stars:
            return [node]
        # The library's own failure to load must not be passed over.
        lines = [f"from {node.module} import __name__ as _loaded_library"]
        for alias in node.names:
            lines.append(f"try: from {node.module} import {alias.name}\nexcept ImportError: pass")
        tree = parse_module("\n".join(lines))
        for part in ast.walk(tree):
            ast.copy_location(part, node)
        return tree.body


def imported_modules(tree: ast.Module) -> Iterator[str]:
    """Gives the full name of all that a tree may import as a module."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def _module_for(name: str) -> str:
    """Gives a supplied module's name in the sandbox."""
    if "." in name:
        return name
    return SANDBOX_PREFIX + name


def _redirect_imports(unit: Unit) -> list[str]:
    """Makes the unit import each supplied module by its name in the sandbox, and lists those modules."""
    names = [name for name in imported_modules(unit.tree) if name in supplied_sources()]
    moved = {name: _module_for(name) for name in names if _module_for(name) not in (name, unit.module)}
    for node in ast.walk(unit.tree):
        if isinstance(node, ast.ImportFrom) and node.module in moved:
            node.module = moved[node.module]
        elif isinstance(node, ast.Import):
            for alias in node.names:
                if alias.name in moved:
                    alias.asname = alias.asname or alias.name
                    alias.name = moved[alias.name]
    return names
