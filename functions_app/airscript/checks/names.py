"""Checks for imports, for names and attributes that are not defined, and for what the sandbox lacks."""

import ast
import builtins

from functions_app.airscript.checks.attributes import check_attributes
from functions_app.airscript.checks.imports import Import, add_import, check_import, missing_import
from functions_app.airscript.checks.modules import ModuleUses
from functions_app.airscript.checks.report import Report, nearest
from functions_app.airscript.lowering.gaps import BUILTINS, find_gaps
from functions_app.airscript.modules import allowed_modules
from functions_app.airscript.modules.advice import MODULE_ADVICE
from functions_app.airscript.modules.annotations import never_run
from functions_app.airscript.modules.references import References, module_named_in
from functions_app.airscript.program import Program

_FORBIDDEN = {
    "open": "AirScript has no files. Fetch data with `air.http_get`, or keep it in a variable.",
    "eval": "Use `json.loads`, `int` or `float` to read a value from text.",
    "exec": "Write the code out instead.",
    "__import__": "Write an `import` statement.",
}
_OTHER_LANGUAGES = {
    "true": "True",
    "false": "False",
    "null": "None",
    "none": "None",
    "nil": "None",
    "JSON": "json",
}


def check_names(program: Program, report: Report) -> None:
    references = References(program)
    skipped = never_run(program, references)
    has_unknown_names = _imports_unknown_names(program)
    uses = ModuleUses(program, report, references)
    # A node that has its own problem is not reported again as a gap in the sandbox.
    settled = check_attributes(program, report, skipped)
    for node in program.nodes:
        if node in skipped:
            continue
        uses.check(node)
        if isinstance(node, Import):
            check_import(program, report, node)
        elif not isinstance(node, ast.Name):
            continue
        elif program.variable(node):
            _check_not_only_for_types(program, report, node, skipped)
        elif node.id in references.starred:
            settled.add(node)
        elif node.id in _FORBIDDEN:
            report.error(node, "forbidden", f"`{node.id}` is not available. {_FORBIDDEN[node.id]}")
            settled |= {node, program.parent[node]}
        elif not has_unknown_names and not _is_predefined(node.id):
            _report_undefined(program, report, node)
            settled.add(node)
    for node, message in find_gaps(program, settled | skipped | uses.settled):
        report.error(node, "unsupported", message)


def _imports_unknown_names(program: Program) -> bool:
    """Says whether a `*` brings names that cannot be listed."""
    allowed = allowed_modules()
    stars = [node for node in program.nodes if isinstance(node, ast.alias) and node.name == "*"]
    return any(module_named_in(program.parent[star]) not in allowed for star in stars)


def _check_not_only_for_types(
    program: Program, report: Report, node: ast.Name, skipped: set[ast.AST]
) -> None:
    variable = program.variable(node)
    if variable and all(binding in skipped for binding in variable.bindings):
        message = f"`{node.id}` is defined only under `if TYPE_CHECKING:`, so only an annotation can use it."
        report.error(node, "undefined_name", message)


def _is_predefined(name: str) -> bool:
    """Says whether the name needs no definition. Builtins that the sandbox lacks are left to `find_gaps`."""
    if name == "json" or name in BUILTINS:
        return True
    return not name.startswith("_") and hasattr(builtins, name)


def _is_used_as_refused_module(program: Program, node: ast.Name) -> bool:
    is_refused = node.id in MODULE_ADVICE and node.id not in allowed_modules()
    return is_refused and isinstance(program.parent[node], ast.Attribute)


def _report_undefined(program: Program, report: Report, node: ast.Name) -> None:
    known = program.scope_of[node].visible_names()
    fix = None
    if node.id == "air":
        given = program.air_parameter.arg if program.air_parameter else "air"
        advice = f"Only `run` receives it, as `{given}`. Pass it on to each helper as a parameter."
    elif statement := missing_import(program, node):
        advice = f"Add `{statement}` at the top."
        fix = add_import(program, report, statement)
    elif _is_used_as_refused_module(program, node):
        advice = MODULE_ADVICE[node.id]
    elif near := _OTHER_LANGUAGES.get(node.id) or nearest(node.id, ["json", *sorted(BUILTINS), *known]):
        advice = f"Did you mean `{near}`?"
        fix = report.replace(node, near, f"Change to `{near}`")
    else:
        advice = "Give it a value first, or put it in quotes if it is text."
    report.error(node, "undefined_name", f"`{node.id}` is not defined. {advice}", fix)
