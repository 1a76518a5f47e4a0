"""Reads which libraries some code imports, and what a library offers.

A library is an AirScript file without `run`. Code imports the one named `crm` as `lib.crm`.
"""

import ast
import keyword
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from types import MappingProxyType

from functions_app.airscript.scopes import Scopes
from functions_app.airscript.trees import UNPARSABLE, parse_module
from functions_app.limits import limits

# Each library's code, by its name without `lib.`.
Libraries = Mapping[str, str]
NO_LIBRARIES: Libraries = MappingProxyType({})
PACKAGE = "lib"
# What one file may reach, directly or not. Every call parses all of it.
MOST_LIBRARIES = 32
_FILES_WORTH_OF_CODE = 4

# With `lib.` before it, a name is as long as a function's may be.
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,59}")


def library_name_problem(name: str) -> str | None:
    """Says why no library can have this name, if so."""
    if not _NAME.fullmatch(name):
        return "A library's name starts with a letter, and holds up to 60 letters, digits and _."
    if keyword.iskeyword(name):
        return f"`{name}` is a word of Python's own, so it could not be imported. Choose another name."
    return None


def library_file(name: str) -> str:
    return f"{PACKAGE}/{name}.py"


def is_library(module: str | None) -> bool:
    """Says whether a module's name is `lib`, or a name within it."""
    return module is not None and module.partition(".")[0] == PACKAGE


def library_named(module: str | None) -> str | None:
    """Gives `crm` for `lib.crm`, and None for a module that is not within `lib`."""
    if module is None or not is_library(module):
        return None
    return module.partition(".")[2] or None


def library_imports(node: ast.AST) -> list[str]:
    """Gives the libraries that a node imports, in any of the three forms."""
    match node:
        case ast.Import():
            names = [library_named(alias.name) for alias in node.names]
        case ast.ImportFrom(level=0) if node.module == PACKAGE:
            names = [alias.name for alias in node.names if alias.name != "*"]
        case ast.ImportFrom(level=0):
            names = [library_named(node.module)]
        case _:
            return []
    return [name for name in names if name]


def imported_libraries(code: str) -> tuple[str, ...]:
    """Gives the libraries that the code itself imports, whether or not they exist."""
    if "import" not in code:
        return ()
    return _imported_libraries(code)


@lru_cache(maxsize=256)
def _imported_libraries(code: str) -> tuple[str, ...]:
    try:
        tree = parse_module(code)
    except UNPARSABLE:
        return ()
    return tuple(dict.fromkeys(name for node in ast.walk(tree) for name in library_imports(node)))


def reached_libraries(code: str, libraries: Libraries) -> dict[str, str]:
    """Picks the libraries that the code imports, directly or not. It stops once they are too many."""
    reached: dict[str, str] = {}
    pending = list(imported_libraries(code))
    for name in pending:
        if name not in libraries or name in reached:
            continue
        reached[name] = libraries[name]
        if are_too_many(reached):
            break
        pending += imported_libraries(libraries[name])
    return reached


def most_library_code() -> int:
    return _FILES_WORTH_OF_CODE * limits().file_bytes


def are_too_many(reached: Libraries) -> bool:
    """Says whether these are more libraries, or hold more code, than one file may reach."""
    return len(reached) > MOST_LIBRARIES or sum(map(len, reached.values())) > most_library_code()


@dataclass(frozen=True)
class LibraryMember:
    """A function, class or value that a library defines for others to use."""

    name: str
    # As an author writes it: `await find_customer(air, email)`.
    usage: str
    # The first line of its docstring.
    summary: str
    line: int


def library_members(code: str) -> list[LibraryMember]:
    """Lists what a library defines at its top level, but for names that start with _."""
    try:
        return list(_members(Scopes(parse_module(code))))
    except UNPARSABLE:
        return []


def _members(scopes: Scopes) -> Iterator[LibraryMember]:
    for name, variable in scopes.module.variables.items():
        node = variable.bindings[-1]
        if name.startswith("_"):
            continue
        if isinstance(node, ast.Name):
            yield LibraryMember(name, name, "", node.lineno)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            summary = (ast.get_docstring(node) or "").partition("\n")[0]
            yield LibraryMember(name, _usage(node), summary, node.lineno)


def _usage(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> str:
    if isinstance(node, ast.ClassDef):
        return node.name
    call = f"{node.name}({ast.unparse(node.args)})"
    if isinstance(node, ast.AsyncFunctionDef):
        return f"await {call}"
    return call
