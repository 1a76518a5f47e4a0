"""Finds where code looks into a variable's text, which makes no sense for a locked secret."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from functions_app.airscript.libraries import NO_LIBRARIES, Libraries, library_file, library_imports
from functions_app.airscript.program import Program, read_program
from functions_app.airscript.scanner import config_reads
from functions_app.airscript.trees import UNPARSABLE
from functions_app.problems import Problem

# These methods leave a locked secret's placeholder whole.
_HARMLESS = {"strip", "lstrip", "rstrip", "encode"}
# These builtins and methods look into the text of their arguments.
_LOOKING = {"len", "list", "tuple", "set", "sorted", "reversed", "enumerate", "zip", "map", "int", "float"}
_LOOKING_METHODS = {"find_all", "join", "loads"}
# Nor can a call tell at run time that these have turned a placeholder into something else.
_RECODERS = {
    *("b32encode", "b32hexencode", "b85encode", "a85encode", "crc32"),
    *("b64decode", "standard_b64decode", "urlsafe_b64decode", "decodebytes", "a2b_base64"),
    *("b32decode", "b16decode", "fromhex", "unhexlify", "a2b_hex"),
}


@dataclass(frozen=True)
class Inspection:
    """A place where the code looks into a variable's text."""

    variable: str
    line: int
    column: int
    # For a place in a library, its name and the line there. `line` is then the code's first import of any.
    in_library: tuple[str, int] | None = None

    @property
    def message(self) -> str:
        place = f"Line {self.line}"
        if self.in_library:
            library, line = self.in_library
            place = f"Line {line} of {library_file(library)}"
        return (
            f"{place} looks into the text of {self.variable}. That secret is locked, "
            "so the code sees only a placeholder. Pass it on whole."
        )

    def as_problem(self, file: str) -> Problem:
        return Problem(file, self.line, self.column, "warning", "locked_secret", self.message)


def find_inspections(code: str, libraries: Libraries = NO_LIBRARIES) -> list[Inspection]:
    """Gives the first inspection of each variable, also in a library. Code that cannot be parsed has none."""
    try:
        program = read_program(code, libraries)
    except UNPARSABLE:
        return []
    names_read_by: dict[ast.AST, list[str]] = {
        call: program.texts(name) or [] for call, name in config_reads(program)
    }
    if not names_read_by:
        return []
    subjects = [subject for node in program.all_nodes for subject in _looked_into(program, node)]
    subjects.sort(key=lambda subject: (not program.is_own(subject), subject.lineno, subject.col_offset))
    first: dict[str, Inspection] = {}
    for subject in subjects:
        for origin in _origins(program, subject):
            for name in names_read_by.get(origin, ()):
                first.setdefault(name, _inspection(program, name, subject))
    return list(first.values())


def _inspection(program: Program, variable: str, subject: ast.expr) -> Inspection:
    *_, file = program.scope_of[subject].visible()
    for library, scope in program.libraries.items():
        if scope is file:
            imports = [node for node in program.nodes if isinstance(node, ast.stmt) and library_imports(node)]
            return Inspection(variable, min(node.lineno for node in imports), 1, (library, subject.lineno))
    return Inspection(variable, subject.lineno, subject.col_offset + 1)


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
        case ast.Call(func=called, args=args) if program.member(called) == "replace":
            return args[2:]
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=[first, *_]) if (
            name in _RECODERS
        ):
            return [part for part in ast.walk(first) if isinstance(part, ast.Name | ast.Call)]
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
