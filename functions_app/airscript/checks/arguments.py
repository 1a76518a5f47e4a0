"""Checks that the code reads the model's arguments by their declared names, and quotes them in URLs."""

import ast
import json
from collections.abc import Collection, Iterator

from functions_app.airscript.checks.entry import name_range
from functions_app.airscript.checks.report import Report, nearest
from functions_app.airscript.program import Program, argument
from functions_app.problems import Fix

_URL_POSITION = {"http_get": 0, "http_post": 0, "http_request": 1}
_READING_METHODS = ("get", "pop", "setdefault")
_MOST_UNDECLARED = 50


def check_argument_names(program: Program, report: Report, declared: Collection[str]) -> None:
    """Warns of arguments that are read but not declared, and of those that are declared but never read."""
    unread = dict.fromkeys(declared)
    undeclared: list[tuple[ast.expr, str]] = []
    for use in _uses_of_args(program):
        key = _key_read(program, use)
        names = program.texts(key) if key else None
        if key is None or names is None:
            # All of `args` handed on, or a computed key, may read any of them.
            unread.clear()
            continue
        for name in names:
            unread.pop(name, None)
            # A library serves functions with other parameters too.
            if name not in declared and program.is_own(key):
                undeclared.append((key, name))
    for key, name in undeclared[:_MOST_UNDECLARED]:
        _report_undeclared(report, key, name, declared)
    if program.run:
        for name in unread:
            message = f'The parameter "{name}" is never read. Read it from `air.args`, or remove it.'
            report.warning(name_range(program.run, report), "unused_argument", message)


def _uses_of_args(program: Program) -> Iterator[ast.expr]:
    """Gives each read of `air.args`, or of an alias, that does more than make another alias."""
    for node in program.all_nodes:
        if not isinstance(node, ast.Name | ast.Attribute) or not isinstance(node.ctx, ast.Load):
            continue
        if _is_args(program, node) and not _makes_alias(program, program.parent[node]):
            yield node


def _makes_alias(program: Program, node: ast.AST) -> bool:
    return isinstance(node, ast.Assign) and all(_is_args(program, target) for target in node.targets)


def _is_args(program: Program, node: ast.AST) -> bool:
    return isinstance(node, ast.Name | ast.Attribute) and program.member(node) == "args"


def _key_read(program: Program, args: ast.expr) -> ast.expr | None:
    """Gives the key in `args[key]`, `key in args` or `args.get(key)`."""
    parent = program.parent[args]
    match parent:
        case ast.Subscript(ctx=ast.Load()) if parent.value is args:
            return parent.slice
        case ast.Compare(ops=[ast.In() | ast.NotIn()]) if parent.left is not args:
            return parent.left
        case ast.Attribute() if parent.attr in _READING_METHODS:
            call = program.parent[parent]
            if isinstance(call, ast.Call):
                return argument(call, 0, "key")
    return None


def _report_undeclared(report: Report, key: ast.expr, name: str, declared: Collection[str]) -> None:
    advice = "Add it there, or the model will never send it."
    fix = None
    near = nearest(name, declared)
    if near:
        advice = f'Did you mean "{near}"?'
        if near.isidentifier() and isinstance(key, ast.Constant):
            fix = report.replace(key, report.source(key).replace(name, near), f'Change to "{near}"')
    message = f"{json.dumps(name, ensure_ascii=False)} is not among the parameters. {advice}"
    report.warning(key, "undeclared_argument", message, fix)


def check_urls(program: Program, report: Report) -> None:
    """Warns of arguments that go into a request's URL unquoted."""
    seen: set[ast.AST] = set()
    for call, member in program.air_calls.items():
        if member not in _URL_POSITION:
            continue
        url = argument(call, _URL_POSITION[member], "url")
        if url:
            for part in _later_parts(program, url, seen):
                if program.is_own(part) and _is_raw_argument(program, part):
                    _report_unquoted(program, report, part)


def _later_parts(program: Program, url: ast.AST, seen: set[ast.AST]) -> Iterator[ast.AST]:
    """Gives the pieces that a URL is built from, but the first: an argument there is the whole address."""
    pending = [url]
    for node in pending:
        for origin in program.origins(node):
            if origin not in seen:
                seen.add(origin)
                parts = _parts(program, origin)
                pending += parts
                yield from parts[1:]


def _parts(program: Program, node: ast.AST) -> list[ast.AST]:
    """Gives what a string is put together from, by an f-string, `%`, `+`, `format`, `join` or `+=`."""
    match node:
        case ast.JoinedStr():
            return [_without_braces(value) for value in node.values]
        case ast.BinOp(op=ast.Mod(), right=ast.Tuple(elts=values)):
            return [node.left, *values]
        case ast.BinOp(op=ast.Add() | ast.Mod()):
            return [node.left, node.right]
        case ast.Call(func=ast.Attribute(attr="format", value=template)):
            return [template, *node.args, *(keyword.value for keyword in node.keywords)]
        case ast.Call(func=ast.Attribute(attr="join"), args=[ast.List(elts=values) | ast.Tuple(elts=values)]):
            return list(values)
        case ast.Name():
            statement = program.parent[node]
            if isinstance(statement, ast.AugAssign):
                return [node, statement.value]
    return []


def _without_braces(part: ast.expr) -> ast.expr:
    if isinstance(part, ast.FormattedValue):
        return part.value
    return part


def _is_raw_argument(program: Program, node: ast.AST, depth: int = 2) -> bool:
    """Says whether the value may be taken from `air.args`, by indexing, methods and `str` alone."""
    for origin in program.origins(node)[:8]:
        match origin:
            case (
                ast.Subscript(value=inner)
                | ast.Call(func=ast.Attribute(value=inner))
                | ast.Call(func=ast.Name(id="str"), args=[inner])
            ):
                if _is_args(program, inner):
                    return True
                if depth > 0 and _is_raw_argument(program, inner, depth - 1):
                    return True
    return False


def _report_unquoted(program: Program, report: Report, part: ast.AST) -> None:
    message = (
        "This argument goes into a URL as it is, so a / ? or # in it would change the address. "
        "Wrap it in `air.url_quote(…)`, or pass it in `params=`."
    )
    report.warning(part, "unquoted_url", message, _quoting_fix(program, report, part))


def _quoting_fix(program: Program, report: Report, part: ast.AST) -> Fix | None:
    air = _name_of_air(program, part)
    has_format = getattr(program.parent[part], "format_spec", None) is not None
    if air is None or has_format or not report.is_where_it_says(part):
        return None
    return report.replace(part, f"{air}.url_quote({report.source(part)})", "Quote it")


def _name_of_air(program: Program, at: ast.AST) -> str | None:
    """Gives the name of a parameter that holds `air` at this place in the code."""
    here = program.scope_of[at]
    for name in here.visible_names():
        variable = here.find(name)
        if variable and isinstance(variable.bindings[0], ast.arg) and program.is_air(variable.bindings[0]):
            return name
    return None
