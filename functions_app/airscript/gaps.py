"""What the sandbox lacks, each with a rewrite."""

import ast
import builtins
from collections.abc import Iterator

BUILTINS = frozenset(name for name in dir(builtins) if not name.startswith("_"))


def find_gaps(tree: ast.Module) -> Iterator[tuple[ast.AST, str]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Yield | ast.YieldFrom):
            yield node, "`yield` is not available. Append the values to a list and return it."
