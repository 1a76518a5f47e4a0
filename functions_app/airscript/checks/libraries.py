"""Checks that imported libraries exist, form no cycle, and have the names and parameters that are used."""

import ast
import inspect
from collections.abc import Iterator

from functions_app.airscript.checks.entry import name_range
from functions_app.airscript.checks.report import Range, Report, nearest
from functions_app.airscript.libraries import (
    MOST_LIBRARIES,
    PACKAGE,
    Libraries,
    are_too_many,
    imported_libraries,
    library_file,
    library_imports,
    most_library_code,
)
from functions_app.airscript.program import Program, is_spread, positional
from functions_app.airscript.scopes import Definition
from functions_app.limits import size_text

_Parameter = inspect.Parameter


def check_no_run(program: Program, report: Report) -> None:
    if program.run is not None:
        message = "A library has no `run`, since no agent calls it. Rename this, or make the file a function."
        report.error(name_range(program.run, report), "bad_library", message)


def check_library_imports(program: Program, report: Report, libraries: Libraries, own_name: str = "") -> None:
    """Checks each import from `lib`. `own_name` is the file's, if it is a library itself."""
    statements = [node for node in program.nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    if are_too_many({name: libraries[name] for name in program.libraries}):
        _report_too_many(report, next(filter(library_imports, statements)))
        return
    followed = set()
    for statement in statements:
        if _names_no_library(statement):
            report.error(statement, "unknown_library", "Name the library: `from lib import crm`.")
        for name in library_imports(statement):
            if name not in libraries:
                _report_unknown(report, statement, name, libraries)
            elif name not in followed:
                followed.add(name)
                _check_reach(program, report, statement, _Reach(libraries, name, own_name))


def _names_no_library(statement: ast.Import | ast.ImportFrom) -> bool:
    names = [alias.name for alias in statement.names]
    if isinstance(statement, ast.Import):
        return PACKAGE in names
    return statement.module == PACKAGE and names == ["*"]


def _report_unknown(report: Report, statement: ast.stmt, name: str, libraries: Libraries) -> None:
    by_key = {known.lower(): known for known in libraries}
    near = by_key.get(nearest(name.lower(), by_key) or "")
    if "." in name:
        advice = "A library is one file, with nothing under it. Take a name with `from lib.crm import name`."
    elif near:
        advice = f"Did you mean `lib.{near}`?"
    else:
        advice = f"Add it first. In a folder, it is {library_file(name)}."
    report.error(statement, "unknown_library", f"There is no library `lib.{name}`. {advice}")


class _Reach:
    """Follows the imports from one library on, and notes the first cycle among them."""

    def __init__(self, libraries: Libraries, start: str, own_name: str) -> None:
        self._libraries = libraries
        # Each library that is reached, with the one that imports it.
        self.importers: dict[str, str] = {}
        self.cycle: list[str] = []
        self._follow(start, [own_name])

    def _follow(self, name: str, path: list[str]) -> None:
        if name in path:
            self.cycle = self.cycle or [*path[path.index(name) :], name]
            return
        if name in self.importers or len(self.importers) > MOST_LIBRARIES:
            return
        self.importers[name] = path[-1]
        for imported in imported_libraries(self._libraries.get(name, "")):
            self._follow(imported, [*path, name])

    def missing(self) -> Iterator[str]:
        return (name for name in self.importers if name not in self._libraries)


def _check_reach(program: Program, report: Report, statement: ast.stmt, reach: _Reach) -> None:
    if reach.cycle:
        chain = " → ".join(f"lib.{name}" for name in reach.cycle)
        message = f"These imports form a cycle: {chain}. Move what they share into a library of its own."
        report.error(statement, "import_cycle", message)
    missing = list(reach.missing())
    for name in missing:
        message = f"`lib.{reach.importers[name]}` imports `lib.{name}`, and there is no such library."
        report.error(statement, "unknown_library", message)
    for name in reach.importers:
        if name not in missing and name not in program.libraries:
            report.error(statement, "bad_library", f"Python cannot read `lib.{name}`. Mend that first.")


def _report_too_many(report: Report, statement: ast.stmt) -> None:
    message = (
        f"One file may import {MOST_LIBRARIES} libraries, directly or not, "
        f"with {size_text(most_library_code())} of code in all. Import fewer."
    )
    report.error(statement, "too_big", message)


def check_library_uses(program: Program, report: Report) -> None:
    """Checks the names that the file takes from its libraries, and its calls of their functions."""
    if not program.libraries:
        return
    named = _named_through_package(program)
    for node in program.nodes:
        if isinstance(node, ast.alias | ast.Attribute):
            _check_name(program, report, node)
        if isinstance(node, ast.Attribute) and program.library_of(node) not in (None, *named):
            message = f"`lib.{node.attr}` is not imported here. Add `import lib.{node.attr}`."
            report.error(node, "unknown_library", message)
    for call in program.calls:
        _check_call(program, report, call)


def _named_through_package(program: Program) -> set[str]:
    """Gives the libraries that `lib.` can be followed by: all that the file itself imports."""
    return {name for node in program.nodes for name in library_imports(node)}


def _check_name(program: Program, report: Report, node: ast.alias | ast.Attribute) -> None:
    taken = program.taken(node)
    if taken is None or program.imported(node):
        return
    library, name = taken
    variables = program.libraries[library].variables
    is_written = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
    # A library that has `from math import *` has names that are not listed.
    if is_written or name == "*" or "*" in variables:
        return
    at = _range_of_name(report, node)
    message = f"`lib.{library}` has no `{name}`."
    near = nearest(name, variables)
    if near is None:
        report.error(at, "unknown_member", message)
        return
    fix = report.replace(at, near, f"Change to `{near}`")
    report.error(at, "unknown_member", f"{message} Did you mean `{near}`?", fix)


def _range_of_name(report: Report, node: ast.alias | ast.Attribute) -> Range:
    if isinstance(node, ast.Attribute):
        return report.attribute_name(node)
    line, column = report.range(node)[0]
    return (line, column), (line, column + len(node.name))


def _check_call(program: Program, report: Report, call: ast.Call) -> None:
    """Checks the arguments of a call of a library's function, which may have changed since it was written."""
    function = program.callee(call)
    if not isinstance(function, Definition) or function.decorator_list or is_spread(call):
        return
    if program.is_own(function) or not isinstance(program.parent[function], ast.Module):
        return
    try:
        _signature(function).bind(*call.args, **{str(keyword.arg): None for keyword in call.keywords})
    except TypeError as error:
        usage = f"{function.name}({ast.unparse(function.args)})"
        report.error(call, "bad_call", f"This call does not fit `{usage}`: {error}.")
    except ValueError:
        pass  # The library has a syntax error, such as a repeated parameter, and its own check says so.


def _signature(function: Definition) -> inspect.Signature:
    given = function.args
    by_position = positional(function)
    first_optional = len(by_position) - len(given.defaults)
    parameters = []
    for index, each in enumerate(by_position):
        kind = _Parameter.POSITIONAL_ONLY if each in given.posonlyargs else _Parameter.POSITIONAL_OR_KEYWORD
        default = None if index >= first_optional else _Parameter.empty
        parameters.append(_Parameter(each.arg, kind, default=default))
    if given.vararg:
        parameters.append(_Parameter(given.vararg.arg, _Parameter.VAR_POSITIONAL))
    for each, value in zip(given.kwonlyargs, given.kw_defaults, strict=True):
        parameters.append(_Parameter(each.arg, _Parameter.KEYWORD_ONLY, default=value or _Parameter.empty))
    if given.kwarg:
        parameters.append(_Parameter(given.kwarg.arg, _Parameter.VAR_KEYWORD))
    return inspect.Signature(parameters)
