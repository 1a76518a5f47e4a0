"""Finds the parts of a file that are only for a type checker, and never run."""

import ast
from collections.abc import Iterator

from functions_app.airscript.modules.references import References
from functions_app.airscript.scopes import Scopes

# Extending one of these means nothing once the code runs.
MARKER_BASES = ("typing.Generic", "typing.Protocol")


def never_run(scopes: Scopes, references: References) -> set[ast.AST]:
    """Gives every node in an annotation, or under `if TYPE_CHECKING:`."""
    found: set[ast.AST] = set()
    for node in scopes.nodes:
        if node not in found:
            for part in _only_for_types(node, references):
                found.update(ast.walk(part))
    return found


def _only_for_types(node: ast.AST, references: References) -> Iterator[ast.AST]:
    match node:
        case ast.arg(annotation=ast.expr() as hint) | ast.AnnAssign(annotation=hint):
            yield hint
        case ast.FunctionDef(returns=ast.expr() as hint) | ast.AsyncFunctionDef(returns=ast.expr() as hint):
            yield hint
        case ast.If(test=test) if references.name_of(test) == "typing.TYPE_CHECKING":
            yield from node.body


def without_arguments(base: ast.expr) -> ast.expr:
    """Gives `Page` for the base class `Page[int]`, and any other as it is."""
    if isinstance(base, ast.Subscript) and isinstance(base.value, ast.Name | ast.Attribute):
        return base.value
    return base
