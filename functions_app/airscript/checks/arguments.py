"""How the code reads the model's arguments: by their declared names, and quoted when put into a URL."""

import ast
import json
from collections.abc import Collection, Iterator

from functions_app.airscript.checks.entry import name_range
from functions_app.airscript.checks.report import Report, nearest
from functions_app.airscript.program import Program, argument

_URL_POSITION = {"http_get": 0, "http_post": 0, "http_request": 1}
_READING_METHODS = ("get", "pop", "setdefault")


def check_argument_names(program: Program, report: Report, declared: Collection[str]) -> None:
    unread = dict.fromkeys(declared)
    undeclared: list[tuple[ast.expr, str]] = []
    for use in _uses_of_args(program):
        key = _key_read(program, use)
        names = program.texts(key) if key else None
        # All of `args` handed on, or a computed key, may read any of them.
        for name in list(unread) if names is None else names:
            unread.pop(name, None)
            if key and name not in declared:
                undeclared.append((key, name))
    for key, name in undeclared[:50]:
        _report_undeclared(report, key, name, declared)
    if program.run:
        for name in unread:
            message = f'The parameter "{name}" is never read. Read it from `air.args`, or remove it.'
            report.warning(name_range(program.run, report), "unused_argument", message)


def _uses_of_args(program: Program) -> Iterator[ast.expr]:
    for node in program.nodes:
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
            parent = program.parent[node]
            is_aliased = isinstance(parent, ast.Assign) and all(_is_args(program, t) for t in parent.targets)
            if _is_args(program, node) and not is_aliased:
                yield node


def _is_args(program: Program, node: ast.AST) -> bool:
    return isinstance(node, ast.Name | ast.Attribute) and program.member(node) == "args"


def _key_read(program: Program, args: ast.expr) -> ast.expr | None:
    match parent := program.parent[args]:
        case ast.Subscript(ctx=ast.Load()) if parent.value is args:
            return parent.slice
        case ast.Compare(ops=[ast.In() | ast.NotIn()]) if parent.left is not args:
            return parent.left
        case ast.Attribute() if parent.attr in _READING_METHODS:
            call = program.parent[parent]
            return argument(call, 0, "key") if isinstance(call, ast.Call) else None
    return None


def _report_undeclared(report: Report, key: ast.expr, name: str, declared: Collection[str]) -> None:
    near, fix = nearest(name, declared), None
    if near and near.isidentifier() and isinstance(key, ast.Constant):
        fix = report.replace(key, report.source(key).replace(name, near), f'Change to "{near}"')
    advice = f'Did you mean "{near}"?' if near else "Add it there, or the model will never send it."
    message = f"{json.dumps(name, ensure_ascii=False)} is not among the parameters. {advice}"
    report.warning(key, "undeclared_argument", message, fix)


def check_urls(program: Program, report: Report) -> None:
    seen: set[ast.AST] = set()
    for call, member in program.air_calls.items():
        if member in _URL_POSITION and (url := argument(call, _URL_POSITION[member], "url")):
            for part in _later_parts(program, url, seen):
                if _is_raw_argument(program, part):
                    _report_unquoted(program, report, part)


def _later_parts(program: Program, url: ast.AST, seen: set[ast.AST]) -> Iterator[ast.AST]:
    """The pieces that a URL is built from, except the first: an argument there is the whole address."""
    pending = [url]
    for node in pending:
        for origin in program.origins(node):
            if origin not in seen:
                seen.add(origin)
                parts = _parts(program, origin)
                pending += parts
                yield from parts[1:]


def _parts(program: Program, node: ast.AST) -> list[ast.AST]:
    match node:
        case ast.JoinedStr():
            return [each.value if isinstance(each, ast.FormattedValue) else each for each in node.values]
        case ast.BinOp(op=ast.Mod(), right=ast.Tuple(elts=values)):
            return [node.left, *values]
        case ast.BinOp(op=ast.Add() | ast.Mod()):
            return [node.left, node.right]
        case ast.Call(func=ast.Attribute(attr="format", value=template)):
            return [template, *node.args, *(keyword.value for keyword in node.keywords)]
        case ast.Call(func=ast.Attribute(attr="join"), args=[ast.List(elts=values) | ast.Tuple(elts=values)]):
            return list(values)
        case ast.Name() if isinstance(addition := program.parent[node], ast.AugAssign):
            return [node, addition.value]
    return []


def _is_raw_argument(program: Program, node: ast.AST, depth: int = 2) -> bool:
    for origin in program.origins(node)[:8]:
        match origin:
            case (
                ast.Subscript(value=inner)
                | ast.Call(func=ast.Attribute(value=inner))
                | ast.Call(func=ast.Name(id="str"), args=[inner])
            ) if _is_args(program, inner) or (depth and _is_raw_argument(program, inner, depth - 1)):
                return True
    return False


def _report_unquoted(program: Program, report: Report, part: ast.AST) -> None:
    scope, fix = program.scope_of[part], None
    names = (name for each in scope.visible() for name in each.variables)
    air = next((name for name in names if _names_air(program, part, name)), None)
    holder = program.parent[part]
    if air and not getattr(holder, "format_spec", None) and report.is_where_it_says(part):
        fix = report.replace(part, f"{air}.url_quote({report.source(part)})", "Quote it")
    message = (
        "This argument goes into a URL as it is, so a / ? or # in it would change the address. "
        "Wrap it in `air.url_quote(…)`, or pass it in `params=`."
    )
    report.warning(part, "unquoted_url", message, fix)


def _names_air(program: Program, at: ast.AST, name: str) -> bool:
    variable = program.scope_of[at].find(name)
    return (
        variable is not None
        and isinstance(variable.bindings[0], ast.arg)
        and program.is_air(variable.bindings[0])
    )
