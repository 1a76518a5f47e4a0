"""Checks that each import names an allowed module, and offers the import that a name lacks."""

import ast

from functions_app.airscript.checks.report import Report
from functions_app.airscript.libraries import is_library
from functions_app.airscript.modules import allowed_modules
from functions_app.airscript.modules.advice import refusal_of
from functions_app.airscript.modules.members import module_members
from functions_app.airscript.modules.references import imported_module
from functions_app.airscript.program import Program
from functions_app.problems import Fix

Import = ast.Import | ast.ImportFrom

# Lowering spells out each `*`, which multiplies the size of the code.
MOST_STARS = 64
_LIKE_TYPING = ("collections.abc", "typing_extensions")
# The names that are commonly imported on their own, by module.
_WELL_KNOWN = {
    "collections": "Counter defaultdict deque namedtuple",
    "dataclasses": "asdict dataclass field",
    "datetime": "date timedelta timezone",
    "decimal": "Decimal",
    "functools": "lru_cache partial reduce wraps",
    "io": "StringIO",
    "typing": "NamedTuple TYPE_CHECKING TypedDict",
    "urllib.parse": "parse_qs quote quote_plus unquote urlencode urljoin urlparse urlsplit",
}


def check_import(program: Program, report: Report, node: Import) -> None:
    modules = dict.fromkeys(imported_module(node, alias) for alias in node.names)
    refused = [module for module in modules if not _is_allowed(module)]
    if not refused:
        return
    fix = _mend_import(program, report, node, refused)
    for module in refused:
        report.error(node, "import", refusal_of(module), fix)


def check_stars(program: Program, report: Report) -> None:
    stars = [node for node in program.nodes if isinstance(node, ast.alias) and node.name == "*"]
    if len(stars) > MOST_STARS:
        message = f"One file may have {MOST_STARS} imports with `*`. Name what you import."
        report.error(program.parent[stars[MOST_STARS]], "too_big", message)


def _is_allowed(module: str) -> bool:
    if module == "__future__":
        return "typing" in allowed_modules()
    return module in allowed_modules() or is_library(module)


def _mend_import(program: Program, report: Report, node: Import, refused: list[str]) -> Fix:
    if isinstance(node, ast.ImportFrom) and node.module in _LIKE_TYPING and _is_allowed("typing"):
        return report.replace(
            node, ast.unparse(ast.ImportFrom("typing", node.names, 0)), "Import from `typing`"
        )
    kept = [alias for alias in node.names if imported_module(node, alias) not in refused]
    if not kept:
        return _drop_import(program, report, node)
    rest: Import = ast.Import(kept)
    if isinstance(node, ast.ImportFrom):
        rest = ast.ImportFrom(node.module, kept, 0)
    return report.replace(node, ast.unparse(rest), "Remove it from the import")


def _drop_import(program: Program, report: Report, node: ast.stmt) -> Fix:
    """Builds the fix that deletes the import's lines, or puts `pass` where they cannot simply go."""
    (line, _), (end_line, _) = report.range(node)
    parent = program.parent[node]
    siblings = getattr(parent, "body", ())
    has_lines_to_itself = "\n".join(report.lines[line - 1 : end_line]).strip() == report.source(node)
    can_go = parent is program.tree or (len(siblings) > 1 and node in siblings)
    if can_go and has_lines_to_itself and end_line < len(report.lines):
        return report.replace(((line, 1), (end_line + 1, 1)), "", "Remove the import")
    return report.replace(node, "pass", "Remove the import")


def missing_import(program: Program, node: ast.Name) -> str | None:
    """Writes the import that would define the name, if its use shows that an allowed module is meant."""
    attribute = getattr(program.parent[node], "attr", None)
    is_called = program.call_of(node) is not None
    for module in allowed_modules():
        if node.id in _WELL_KNOWN.get(module, "").split():
            return f"from {module} import {node.id}"
        if node.id != module.partition(".")[0]:
            continue
        if attribute in module_members(module) or f"{node.id}.{attribute}" == module:
            return f"import {module}"
        # As in `datetime.now()` and `copy(value)`.
        if node.id in module_members(module) and (is_called or (attribute and module == "datetime")):
            return f"from {module} import {node.id}"
    return None


def add_import(program: Program, report: Report, statement: str) -> Fix:
    """Builds the fix that puts an import at the top, below any docstring and `from __future__`."""
    body = program.tree.body
    if ast.get_docstring(program.tree) is not None:
        body = body[1:]
    first = next(each for each in body if getattr(each, "module", None) != "__future__")
    start = report.range(first)[0]
    if decorators := getattr(first, "decorator_list", None):
        start = (decorators[0].lineno, 1)
    text = f"{statement}\n"
    if not isinstance(first, Import):
        text += "\n"
    return report.replace((start, start), text, f"Add `{statement}`")
