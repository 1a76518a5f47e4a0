"""`json`, and what `air` gives, are not asked for attributes that only their look-alikes elsewhere have."""

import ast
from collections.abc import Iterator
from datetime import datetime, timedelta

from functions_app.airscript.checks.report import Report, nearest
from functions_app.airscript.lowering.gaps import own_attributes
from functions_app.airscript.program import Program, is_none, is_spread
from functions_app.airscript.surface import MEMBERS, Member

_JSON_MEMBERS = ("loads", "dumps", "JSONDecodeError")
_JSON_SYNONYMS = {
    **dict.fromkeys(("parse", "decode", "load"), "loads"),
    **dict.fromkeys(("stringify", "encode", "dump"), "dumps"),
}
_KINDS = {str: "text", dict: "a dict", list: "a list"}
_OF_ANY_VALUE = {
    name
    for kind in (str, bytes, list, dict, set, int, float, datetime, timedelta, ValueError)
    for name in dir(kind)
}
# The attributes of a response in other libraries, and where `http_request` keeps each.
_RESPONSE_KEYS = {
    **{key: key for key in ("ok", "status", "headers", "text", "error")},
    **dict.fromkeys(("content", "body"), "text"),
    **dict.fromkeys(("status_code", "statusCode"), "status"),
}


def check_attributes(program: Program, report: Report) -> set[ast.AST]:
    """Gives the nodes that it reported."""
    reported: set[ast.AST] = set()
    own = set(own_attributes(program))
    for node in program.nodes:
        if not isinstance(node, ast.Attribute):
            continue
        if program.is_json(node.value) and not _json_has(program, node, own):
            _report_json(report, node)
            reported.add(node)
        elif (member := _giver(program, node)) and _lacks(program, node, member, own):
            _report_result(program, report, node, member)
            reported.add(node)
    return reported


def _json_has(program: Program, node: ast.Attribute, own: set[str]) -> bool:
    if node.attr == "decoder":
        return getattr(program.parent[node], "attr", None) == "JSONDecodeError"
    # There are no files, so these two work only on a class of the author's own.
    return node.attr in _JSON_MEMBERS or {"load": "read", "dump": "write"}.get(node.attr) in own


def _report_json(report: Report, node: ast.Attribute) -> None:
    at = report.attribute_name(node)
    near = _JSON_SYNONYMS.get(node.attr) or (
        None if "coder" in node.attr else nearest(node.attr, _JSON_MEMBERS)
    )
    advice = (
        f"Write `json.{near}`." if near else "Use `json.loads(text)` and `json.dumps(value, default=...)`."
    )
    fix = report.replace(at, near, f"Change to `{near}`") if near else None
    report.error(at, "unknown_member", f"`json` has no `{node.attr}` here. {advice}", fix)


def _giver(program: Program, node: ast.Attribute) -> Member | None:
    """The member of `air` that the attribute's owner comes from, if it can be of no other kind."""
    # `body = body.json()` cannot be where its own `body` comes from.
    own_result = (node, program.parent[node])
    origins = (each for each in program.origins(node.value) if not is_none(each) and each not in own_result)
    members = [_source(program, each) for each in origins]
    if members and all(each and members[0] and each.gives is members[0].gives for each in members):
        return members[0]
    return None


def _source(program: Program, origin: ast.AST) -> Member | None:
    if isinstance(origin, ast.Attribute) and (name := program.member(origin)):
        return MEMBERS[name] if MEMBERS[name].signature is None else None
    awaited = origin.value if isinstance(origin, ast.Await) else _gathered(program, origin)
    match program.origins(awaited) if awaited else [origin]:
        case [ast.Call() as call] if name := program.air_calls.get(call):
            return MEMBERS[name] if MEMBERS[name].is_async == bool(awaited) else None
    return None


def _gathered(program: Program, target: ast.AST) -> ast.AST | None:
    """The call whose result the target takes in `a, b = await air.gather(…)`."""
    group = program.parent.get(target)
    match group, group and program.parent.get(group):
        case ast.Tuple(elts=targets), ast.Assign(value=ast.Await(value=ast.Call() as call)):
            if program.air_calls.get(call) == "gather" and not is_spread(call):
                pairs: dict[ast.AST, ast.AST] = dict(zip(targets, call.args, strict=False))
                return pairs[target] if len(targets) == len(call.args) else None
    return None


def _lacks(program: Program, node: ast.Attribute, member: Member, own: set[str]) -> bool:
    if member.gives not in _KINDS or hasattr(member.gives, node.attr):
        return False
    # A helper may also get values that cannot be followed, so there only what no value has is sure to fail.
    return _is_at_hand(program, node.value) or not (node.attr in own or node.attr in _OF_ANY_VALUE)


def _is_at_hand(program: Program, owner: ast.expr) -> bool:
    """Straight from `air`, or assigned straight from it."""
    values: list[ast.AST | None] = [owner]
    if isinstance(owner, ast.Name) and (variable := program.variable(owner)):
        values = [getattr(program.parent[each], "value", None) for each in variable.bindings]
    return all(each in program.origins(owner) for each in values)


def _report_result(program: Program, report: Report, node: ast.Attribute, member: Member) -> None:
    verb = "is" if member.signature is None else "gives"
    message = f"`air.{member.name}` {verb} {_KINDS[member.gives]}, which has no `.{node.attr}`."
    owner = report.source(node.value)
    owner = owner if isinstance(node.value, ast.Name | ast.Attribute | ast.Call) else f"({owner})"
    text, fix = _rewrite(member, node.attr, owner, _quote(program, report, node)), None
    if text and (replaced := _replaceable(program, node)) and report.is_where_it_says(replaced):
        fix = report.replace(replaced, text, "Rewrite it")
    shown = _rewrite(member, node.attr, owner if len(owner) <= 30 and "\n" not in owner else "result", '"')
    advice = f"Write `{shown}`." if shown else _advice(member, node.attr)
    report.error(report.attribute_name(node), "unknown_member", f"{message} {advice}", fix)


def _replaceable(program: Program, node: ast.Attribute) -> ast.AST | None:
    """The attribute, with its ( ) if it has them. A rewrite would lose any arguments."""
    call = program.parent[node]
    if not (isinstance(call, ast.Call) and call.func is node):
        return node
    return None if call.args or call.keywords else call


def _rewrite(member: Member, name: str, owner: str, quote: str) -> str | None:
    if member.name in ("http_get", "http_post"):
        return (
            f"json.loads({owner})"
            if name == "json"
            else owner
            if _RESPONSE_KEYS.get(name) == "text"
            else None
        )
    if member.name == "http_request" and name == "json":
        return f"json.loads({owner}[{quote}text{quote}])"
    key = _RESPONSE_KEYS.get(name) if member.name == "http_request" else name
    return f"{owner}[{quote}{key}{quote}]" if key and member.gives is dict else None


def _advice(member: Member, name: str) -> str:
    if member.name == "http_request":
        return 'Read its `["ok"]`, `["status"]`, `["headers"]`, `["text"]` or `["error"]`.'
    if member.name not in ("http_get", "http_post"):
        return member.summary
    if name in _RESPONSE_KEYS or name == "raise_for_status":
        return "It gives None on any failure. For the status and headers, use `air.http_request`."
    return "If the text is JSON, read it with `json.loads` first."


def _quote(program: Program, report: Report, node: ast.AST) -> str:
    """Before Python 3.12, an f-string cannot hold its own kind of quote."""
    holder = next((each for each in _ancestors(program, node) if isinstance(each, ast.JoinedStr)), None)
    return "'" if holder and report.source(holder).endswith('"') else '"'


def _ancestors(program: Program, node: ast.AST) -> Iterator[ast.AST]:
    while node in program.parent:
        yield (node := program.parent[node])
