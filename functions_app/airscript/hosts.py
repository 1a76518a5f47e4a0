"""The hosts that a function's code, or a variable's value, names."""

import ast
import re

from functions_app.airscript.program import read_program

_URL = re.compile(r"https?://(?:[^\s/@]{1,300}@)?(\[[0-9a-f:.]+\]|\w[\w.-]*)(:[0-9]{1,5})?", re.IGNORECASE)


def hosts_in_text(text: str) -> set[str]:
    """As `name` or `name:port`."""
    return {name.lower().rstrip(".") + port for name, port in _URL.findall(text)}


def hosts_in_code(code: str) -> set[str]:
    """From its strings, not its comments. `code` must have passed its check."""
    constants = (node.value for node in read_program(code).nodes if isinstance(node, ast.Constant))
    return {host for value in constants if isinstance(value, str) for host in hosts_in_text(value)}
