"""Parses Python text into syntax trees, safely from any thread."""

import ast
import warnings
from threading import RLock

# Early releases of CPython 3.11 and 3.12 keep one depth counter for all threads while they build a tree.
# Two at once then fail with a SystemError (CPython's gh-106905).
_one_at_a_time = RLock()

UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


def parse_module(code: str) -> ast.Module:
    """Parses a file's text, or raises one of UNPARSABLE."""
    with _one_at_a_time, warnings.catch_warnings(action="ignore"):
        return ast.parse(code)


def parse_expression(code: str) -> ast.expr:
    with _one_at_a_time:
        return ast.parse(code, mode="eval").body
