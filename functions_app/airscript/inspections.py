"""Finds where code looks into a variable's text, which makes no sense for a locked secret."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from functions_app.airscript.program import UNPARSABLE, Program, read_program
from functions_app.airscript.scanner import config_reads
from functions_app.problems import Problem

# These methods leave a locked secret's placeholder whole.
_HARMLESS = {"strip", "lstrip", "rstrip", "encode"}
# These builtins and methods look into the text of their arguments.
_LOOKING = {"len", "list", "tuple", "set", "sorted", "reversed", "enumerate", "zip", "map", "int", "float"}
_LOOKING_METHODS = {"find_all", "join", "loads"}


@dataclass(frozen=True)
class Inspection:
    """A place where the code looks into a variable's text."""

    variable: str
    line: int
    column: int

    @property
    def message(self) -> str:
        return (
            f"Line {self.line} looks into the text of {self.variable}. That secret is locked, "
            "so the code sees only a placeholder. Pass it on whole."
        )

    def as_problem(self, file: str) -> Problem:
        return Problem(file, self.line, self.column, "warning", "locked_secret", self.message)


def find_inspections(code: str) -> list[Inspection]:
    """Gives the first inspection of each variable. Code that cannot be parsed has none."""
    try:
        program = read_program(code)
    except UNPARSABLE:
        return []
    names_read_by: dict[ast.AST, list[str]] = {
        call: program.texts(name) or [] for call, name in config_reads(program)
    }
    if not names_read_by:
        return []
    subjects = [subject for node in program.nodes for subject in _looked_into(program, node)]
    subjects.sort(key=lambda subject: (subject.lineno, subject.col_offset))
    first: dict[str, Inspection] = {}
    for subject in subjects:
        for origin in _origins(program, subject):
            for name in names_read_by.get(origin, ()):
                first.setdefault(name, Inspection(name, subject.lineno, subject.col_offset + 1))
    return list(first.values())


def _origins(program: Program, node: ast.AST, depth: int = 3) -> Iterator[ast.AST]:
    """Gives the value's origins, also through up to `depth` steps that leave it whole."""
    for origin in program.origins(node):
        yield origin
        if depth > 0:
            for part in _carried_by(origin):
                yield from _origins(program, part, depth - 1)


def _carried_by(node: ast.AST) -> list[ast.expr]:
    """Gives the values that are still whole within this one, as `key` is in `key.strip()`."""
    match node:
        case ast.Call(func=ast.Attribute(value=value, attr=method)) if method in _HARMLESS:
            return [value]
        case ast.Call(func=ast.Name(id="str"), args=args):
            return args
        case ast.JoinedStr(values=[ast.FormattedValue(value=value)]):
            return [value]
    return []


def _looked_into(program: Program, node: ast.AST) -> list[ast.expr]:
    """Gives the values whose text this node looks into."""
    match node:
        case ast.Call(args=args) if program.air_calls.get(node) == "replace":
            return args[2:]
        case ast.FormattedValue(value=value, format_spec=ast.JoinedStr()):
            return [value]
        case ast.Subscript(value=value) | ast.For(iter=value) | ast.comprehension(iter=value):
            return [value]
        case ast.Call(func=ast.Name(id=name), args=args) if name in _LOOKING:
            return args
        case ast.Call(func=ast.Attribute(attr=name), args=args) if name in _LOOKING_METHODS:
            return args
        case ast.Attribute(value=value, attr=name) if name not in _HARMLESS:
            return [value]
        case ast.Compare(left=left, comparators=others) if not any(map(_is_nothing, [left, *others])):
            return [left, *others]
    return []


def _is_nothing(node: ast.expr) -> bool:
    """Says whether the node is `None` or `""`. Comparing with those only asks whether a value is set."""
    return isinstance(node, ast.Constant) and node.value in (None, "")
