"""The hosts that a function's code, or a variable's value, names."""

import ast
import re

from functions_app.airscript.program import Program, read_program

# Stands for a part of a host that only a call can fill in.
UNKNOWN = "*"
_URL = re.compile(
    r"https?://(?:[^\s/@]{1,300}@)?(\[[0-9a-f:.]+\]|[\w*][\w.*-]*)(:[0-9]{1,5})?", re.IGNORECASE
)
_TALKING = {"reply_to_llm", "send_interim_message_to_user", "send_message_to_user", "send_email"}


def hosts_in_text(text: str) -> set[str]:
    """As `name` or `name:port`. What follows a whole name, as in `https://a.example{path}`, is its path."""
    found = _URL.findall(text)
    return {re.sub(r"(\.\w+)\*+\Z", r"\1", name.lower()).rstrip(".") + port for name, port in found}


def hosts_in_code(code: str) -> set[str]:
    """From its strings, but for those that are only said. `code` must have passed its check."""
    program = read_program(code)
    wholes = (node for node in program.nodes if _is_text(node) and not _is_text(program.parent[node]))
    texts = (
        text for node in wholes if not _is_only_said(program, node) for text in _spellings(program, node)
    )
    return {host for text in texts for host in hosts_in_text(text)}


def _is_text(node: ast.AST) -> bool:
    is_sum = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add)
    return is_sum or isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", None), str)


def _spellings(program: Program, node: ast.AST) -> list[str]:
    pieces, pending = [], [node]
    while pending:
        match part := pending.pop():
            case ast.BinOp(op=ast.Add()):
                pending += [part.right, part.left]
            case ast.JoinedStr():
                pending += reversed(part.values)
            case _:
                pieces.append(program.texts(part) or [UNKNOWN])
    # Each choice of each piece appears once, without trying all their combinations.
    choices = range(min(16, max(map(len, pieces), default=0)))
    return ["".join(piece[choice % len(piece)] for piece in pieces) for choice in choices]


def _is_only_said(program: Program, node: ast.AST) -> bool:
    """A link in a reply, a message or a docstring."""
    is_docstring = isinstance(program.parent[node], ast.Expr)
    while isinstance(node := program.parent[node], ast.expr | ast.keyword):
        if isinstance(node, ast.Call):
            return program.air_calls.get(node) in _TALKING
    return is_docstring
