"""Which names a piece of code gives a meaning of its own."""

import ast
from collections.abc import Iterable

Function = ast.FunctionDef | ast.AsyncFunctionDef
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)


def bound_name(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name):
        return node.id if isinstance(node.ctx, ast.Store) else None
    if isinstance(node, ast.arg):
        return node.arg
    if isinstance(node, ast.MatchMapping):
        return node.rest
    return getattr(node, "name", None)


def names_bound_in(scope: ast.AST) -> set[str]:
    """Without those of the functions and classes inside it."""
    names: set[str | None] = set()
    waiting = list(ast.iter_child_nodes(scope))
    while waiting:
        names.add(bound_name(node := waiting.pop()))
        if not isinstance(node, _SCOPES):
            waiting.extend(ast.iter_child_nodes(node))
    return {name for name in names if name}


def own_attributes(nodes: Iterable[ast.AST]) -> set[str]:
    """The attributes that the code's classes define or that it assigns."""
    names: set[str] = set()
    for node in nodes:
        if isinstance(node, ast.ClassDef):
            names |= names_bound_in(node)
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            names.add(node.attr)
    return names
