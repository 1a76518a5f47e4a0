"""Checks for imports, for names and attributes that are not defined, and for what the sandbox lacks."""

import ast
import builtins

from functions_app.airscript.checks.attributes import check_attributes
from functions_app.airscript.checks.report import Report, nearest
from functions_app.airscript.libraries import is_library
from functions_app.airscript.lowering.gaps import BUILTINS, find_gaps
from functions_app.airscript.modules import allowed_modules
from functions_app.airscript.program import Program
from functions_app.problems import Fix

# The advice for each of the modules that a key lists.
_REPLACEMENTS = {
    "re regex": "Use `air.find_all(pattern, text)` or `air.replace(pattern, replacement, text)`.",
    "datetime time zoneinfo pytz dateutil calendar timedelta": "Use `air.time()` for dates and times.",
    "requests httpx aiohttp http": "Use `await air.http_get(url)`, `air.http_post` or `air.http_request`.",
    "urllib": "Use `air.url_quote(text)`, and `await air.http_get(url, params=…)` for requests.",
    "base64": "Use `air.base64_encode(text)`, or `auth=(user, password)` on a request.",
    "uuid random secrets": "Use `air.uuid()` for a random identifier.",
    "hmac hashlib": "Use `air.hmac_sha256(key, message)`.",
    "html": "Use `air.escape_html(text)`.",
    "asyncio": "Use `await air.gather(…)` to run calls at the same time. The console itself calls `run`.",
    "smtplib email": "Use `await air.send_email(to, subject, body)`.",
    "os dotenv": 'Use `air.get_config("name")` for settings.',
    "logging": "Use `print`, which writes to the run's log.",
    "math": "Use `round`, `abs`, `//` and `**`.",
    "json": "`json` is always there: write `json.loads(text)` and `json.dumps(value)`.",
}
_INSTEAD = {module: advice for modules, advice in _REPLACEMENTS.items() for module in modules.split()}
_FORBIDDEN = {
    "open": "AirScript has no files. Fetch data with `air.http_get`, or keep it in a variable.",
    "eval": "Use `json.loads`, `int` or `float` to read a value from text.",
    "exec": "Write the code out instead.",
    "__import__": "AirScript has no imports.",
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
    # A node that has its own problem is not reported again as a gap in the sandbox.
    reported = check_attributes(program, report)
    imports_all = any(isinstance(node, ast.alias) and node.name == "*" for node in program.nodes)
    for node in program.nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            _check_import(program, report, node)
            reported.add(node)
        elif isinstance(node, ast.Name) and not program.variable(node):
            if node.id in _FORBIDDEN:
                report.error(node, "forbidden", f"`{node.id}` is not available. {_FORBIDDEN[node.id]}")
                reported |= {node, program.parent[node]}
            elif not imports_all and not _is_predefined(node.id):
                _report_undefined(program, report, node)
                reported.add(node)
    for node, message in find_gaps(program):
        if node not in reported:
            report.error(node, "unsupported", message)


def _is_predefined(name: str) -> bool:
    """Says whether the name needs no definition. Builtins that the sandbox lacks are left to `find_gaps`."""
    if name == "json" or name in BUILTINS:
        return True
    return not name.startswith("_") and hasattr(builtins, name)


def _check_import(program: Program, report: Report, node: ast.Import | ast.ImportFrom) -> None:
    modules = _refused_modules(node)
    if not modules:
        return
    fix = _drop_import(program, report, node)
    for module in modules:
        package = module.partition(".")[0]
        advice = _INSTEAD.get(package, "Remove this line, and use `json` and `air` instead.")
        message = f"`{module}` is not available. {advice}"
        report.error(node, "import", message, fix)


def _refused_modules(node: ast.Import | ast.ImportFrom) -> list[str]:
    """Gives the modules that the statement imports and may not. Libraries have a check of their own."""
    if isinstance(node, ast.Import):
        modules = [alias.name for alias in node.names]
    elif node.level:
        return ["." * node.level + (node.module or "")]
    elif node.module == "urllib":
        modules = [f"urllib.{alias.name}" for alias in node.names]
    else:
        modules = [node.module or ""]
    return [module for module in modules if module not in allowed_modules() and not is_library(module)]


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


def _report_undefined(program: Program, report: Report, node: ast.Name) -> None:
    known = program.scope_of[node].visible_names()
    fix = None
    if node.id == "air":
        given = program.air_parameter.arg if program.air_parameter else "air"
        advice = f"Only `run` receives it, as `{given}`. Pass it on to each helper as a parameter."
    elif node.id in _INSTEAD:
        advice = _INSTEAD[node.id]
    elif near := _OTHER_LANGUAGES.get(node.id) or nearest(node.id, ["json", *sorted(BUILTINS), *known]):
        advice = f"Did you mean `{near}`?"
        fix = report.replace(node, near, f"Change to `{near}`")
    else:
        advice = "Give it a value first, or put it in quotes if it is text."
    report.error(node, "undefined_name", f"`{node.id}` is not defined. {advice}", fix)
