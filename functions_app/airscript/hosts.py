"""Finds the hosts that a function's code, or a variable's value, names in URLs."""

import ast
import re
from collections.abc import Iterator

from functions_app.airscript.libraries import NO_LIBRARIES, Libraries
from functions_app.airscript.program import Program, read_program

# Stands for a part of a host that only a call can fill in.
UNKNOWN = "*"
_URL = re.compile(
    r"https?://(?:[^\s/@]{1,300}@)?(\[[0-9a-f:.]+\]|[\w*][\w.*-]*)(:[0-9]{1,5})?", re.IGNORECASE
)
# The members of `air` whose text is read by someone, and never fetched.
_TALKING = {"reply_to_llm", "send_interim_message_to_user", "send_message_to_user", "send_email"}
_MOST_SPELLINGS = 16


def hosts_in_text(text: str) -> set[str]:
    """Gives the host of each URL in the text, as `name` or `name:port`."""
    return {_tidy_host(name) + port for name, port in _URL.findall(text)}


def _tidy_host(name: str) -> str:
    # An unknown part after a whole name, as in `https://a.example{path}`, is its path.
    without_path = re.sub(r"(\.\w+)\*+\Z", r"\1", name.lower())
    return without_path.rstrip(".")


def hosts_in_code(code: str, libraries: Libraries = NO_LIBRARIES) -> set[str]:
    """Gives the hosts in the strings of the code and its libraries, except in links only shown to someone.

    `code` must have passed its check.
    """
    program = read_program(code, libraries)
    hosts: set[str] = set()
    for node in program.all_nodes:
        is_whole_text = _is_text(node) and not _is_text(program.parent[node])
        if is_whole_text and not _is_only_said(program, node):
            for text in _spellings(program, node):
                hosts |= hosts_in_text(text)
    return hosts


def _is_text(node: ast.AST) -> bool:
    """Says whether the node is a string, an f-string, or a sum, which may be one of strings."""
    is_sum = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add)
    return is_sum or isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", None), str)


def _spellings(program: Program, node: ast.AST) -> list[str]:
    """Gives texts that the node can be, with UNKNOWN for each piece that cannot be worked out."""
    pieces = [program.texts(piece) or [UNKNOWN] for piece in _pieces(node)]
    most_choices = max(map(len, pieces), default=0)
    # Each choice of each piece appears once, without trying all their combinations.
    spellings = []
    for turn in range(min(most_choices, _MOST_SPELLINGS)):
        chosen = [choices[turn % len(choices)] for choices in pieces]
        spellings.append("".join(chosen))
    return spellings


def _pieces(node: ast.AST) -> Iterator[ast.AST]:
    """Gives what a sum or an f-string is put together from, left to right."""
    pending = [node]
    while pending:
        part = pending.pop()
        match part:
            case ast.BinOp(op=ast.Add()):
                pending += [part.right, part.left]
            case ast.JoinedStr():
                pending += reversed(part.values)
            case _:
                yield part


def _is_only_said(program: Program, node: ast.AST) -> bool:
    """Says whether the text is part of a reply, a message or a docstring."""
    outer = program.parent[node]
    is_docstring = isinstance(outer, ast.Expr)
    while isinstance(outer, ast.expr | ast.keyword):
        if isinstance(outer, ast.Call):
            return program.member(outer.func) in _TALKING
        outer = program.parent[outer]
    return is_docstring
