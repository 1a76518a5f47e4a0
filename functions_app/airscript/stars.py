"""Replaces the `*` of each `from lib.crm import *` with the names that it brings."""

import ast
from collections.abc import Mapping, Sequence
from keyword import iskeyword

from functions_app.airscript.libraries import library_named
from functions_app.airscript.scopes import Scopes

# Stars multiply names. Those beyond this many stay as they are: they run, but their names go unchecked.
_MOST_NAMES = 5000


def spell_out_stars(trees: Sequence[ast.Module], libraries: Mapping[str, ast.Module]) -> set[ast.ImportFrom]:
    """Changes the trees, and gives the statements that it changed."""
    stars = _Stars(libraries)
    if libraries:
        for tree in trees:
            stars.spell_out(tree)
    return stars.changed


class _Stars:
    def __init__(self, libraries: Mapping[str, ast.Module]) -> None:
        self.changed: set[ast.ImportFrom] = set()
        self._libraries = libraries
        self._begun: set[ast.Module] = set()
        self._names: dict[ast.Module, list[str]] = {}
        self._room = _MOST_NAMES

    def spell_out(self, tree: ast.Module) -> None:
        if tree in self._begun:
            return
        self._begun.add(tree)
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and node.names[0].name == "*" and not node.level:
                self._replace_star(node)

    def _replace_star(self, statement: ast.ImportFrom) -> None:
        library = self._libraries.get(library_named(statement.module) or "")
        if library is None:
            return
        if library not in self._names:
            self.spell_out(library)
            self._names[library] = _public_names(library)
        names = self._names[library]
        if 0 < len(names) <= self._room:
            self._room -= len(names)
            [star] = statement.names
            statement.names = [ast.copy_location(ast.alias(name), star) for name in names]
            self.changed.add(statement)


def _public_names(tree: ast.Module) -> list[str]:
    """Gives the names in a library's `__all__`, or else those that do not start with _.

    It gives none if they cannot all be told, as when the library has `from math import *`.
    """
    for statement in tree.body:
        match statement:
            case ast.Assign(targets=[ast.Name(id="__all__")], value=ast.List() | ast.Tuple() as listed):
                names = [str(item.value) for item in listed.elts if isinstance(item, ast.Constant)]
                return [name for name in names if name.isidentifier() and not iskeyword(name)]
    variables = Scopes(tree).module.variables
    if "*" in variables:
        return []
    return [name for name in variables if not name.startswith("_")]
