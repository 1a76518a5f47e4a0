"""Turns checked AirScript into a program that Monty, the sandbox's interpreter, runs as CPython would.

exceptions.py and rewriting.py change the syntax tree, printing.py writes it out, and prelude.py puts the
helpers that it needs in front. gaps.py tells the checker what none of this makes work.
"""

import ast
from dataclasses import dataclass

from functions_app.airscript.lowering.exceptions import lower_exceptions
from functions_app.airscript.lowering.prelude import PREFIX, prelude, stand_ins
from functions_app.airscript.lowering.printing import print_tree
from functions_app.airscript.lowering.rewriting import Rewriter
from functions_app.airscript.trees import parse_module


@dataclass(frozen=True)
class Lowered:
    """A program for the sandbox, with the way back from its lines to the user's."""

    source: str
    # The user's line for each line of `source`.
    origins: tuple[int | None, ...]

    def user_line(self, line: int) -> int | None:
        """Gives the user's line for a line of `source`, or None for the prelude and anything appended."""
        if 1 <= line <= len(self.origins):
            return self.origins[line - 1]
        return None


def lower(code: str) -> Lowered:
    tree = parse_module(code)
    prefix = _unused_prefix(tree)
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    replaced_builtins = sorted(names & stand_ins())
    used_for_exceptions = lower_exceptions(tree, prefix)
    rewriter = Rewriter(tree, prefix)
    body = print_tree(rewriter.visit(tree), f"{prefix}line")
    head = _head(used_for_exceptions | rewriter.used, replaced_builtins, prefix)
    lines = head + [text for text, _ in body]
    origins = [None] * len(head) + [user_line for _, user_line in body]
    return Lowered("\n".join(lines) + "\n", tuple(origins))


def _head(helpers: set[str], replaced_builtins: list[str], prefix: str) -> list[str]:
    """Gives the lines that go before the user's code."""
    needed = helpers | {f"_{name}" for name in replaced_builtins}
    definitions = prelude(needed, prefix).split("\n")
    # Plain globals, so that the user's own `max` or `filter` shadows them as it would a builtin.
    return definitions + [f"{name} = {prefix}_{name}" for name in replaced_builtins]


def _unused_prefix(tree: ast.Module) -> str:
    """Chooses a start for the names that lowering adds, which occurs nowhere in the user's code."""
    # The tree, not the text: there, escapes and look-alike letters are resolved.
    values = (value for node in ast.walk(tree) for _, value in ast.iter_fields(node))
    names_and_strings = " ".join(str(value) for value in values if isinstance(value, str | bytes))
    prefix = PREFIX
    attempt = 0
    while prefix in names_and_strings:
        attempt += 1
        prefix = f"{PREFIX}{attempt}_"
    return prefix
