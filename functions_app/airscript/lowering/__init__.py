"""Turns checked AirScript into a program that Monty runs as CPython would."""

import ast
from dataclasses import dataclass

from functions_app.airscript.lowering.exceptions import lower_exceptions
from functions_app.airscript.lowering.prelude import PREFIX, prelude, stand_ins
from functions_app.airscript.lowering.printing import print_tree
from functions_app.airscript.lowering.rewriting import Rewriter
from functions_app.airscript.trees import parse_module


@dataclass(frozen=True)
class Lowered:
    source: str
    # The user's line for each line of `source`.
    origins: tuple[int | None, ...]

    def user_line(self, line: int) -> int | None:
        """None for a line of the prelude, or of anything appended to `source`."""
        return self.origins[line - 1] if 0 < line <= len(self.origins) else None


def lower(code: str) -> Lowered:
    tree = parse_module(code)
    prefix = _unused_prefix(tree)
    replaced = sorted(stand_ins() & {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)})
    used = lower_exceptions(tree, prefix)
    rewriter = Rewriter(tree, prefix)
    body = print_tree(rewriter.visit(tree), f"{prefix}line")
    head = prelude(used | rewriter.used | {f"_{name}" for name in replaced}, prefix).split("\n")
    # Plain globals, so that the user's own `max` or `filter` shadows them as it would a builtin.
    head += [f"{name} = {prefix}_{name}" for name in replaced]
    source = "\n".join([*head, *(text for text, _ in body), ""])
    return Lowered(source, (*[None] * len(head), *(line for _, line in body)))


def _unused_prefix(tree: ast.Module) -> str:
    # The tree, not the text: there, escapes and look-alike letters are resolved.
    values = (value for node in ast.walk(tree) for _, value in ast.iter_fields(node))
    spelt = " ".join(str(value) for value in values if isinstance(value, str | bytes))
    prefix, attempt = PREFIX, 0
    while prefix in spelt:
        prefix = f"{PREFIX}{(attempt := attempt + 1)}_"
    return prefix
