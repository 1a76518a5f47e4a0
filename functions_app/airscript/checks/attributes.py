"""Checks the attributes that code asks of `json`, and of the values that `air` gives.

Authors bring habits from JavaScript and `requests`, such as `json.parse` and `response.status_code`.
"""

import ast
from datetime import datetime, timedelta
from functools import lru_cache

from functions_app.airscript.checks.report import Report, nearest
from functions_app.airscript.lowering.gaps import own_attributes
from functions_app.airscript.program import Program, is_none, is_spread
from functions_app.airscript.surface import MEMBERS, Member
from functions_app.problems import Fix

_JSON_MEMBERS = ("loads", "dumps", "JSONDecodeError")
_JSON_SYNONYMS = {
    **dict.fromkeys(("parse", "decode", "load"), "loads"),
    **dict.fromkeys(("stringify", "encode", "dump"), "dumps"),
}
# `json.load` and `json.dump`, each with the method that it needs of a file.
_FILE_METHODS = {"load": "read", "dump": "write"}
_GIVING_BODY_TEXT = ("http_get", "http_post")
_KINDS = {str: "text", dict: "a dict", list: "a list"}
# Every attribute that some built-in value has.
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


def check_attributes(program: Program, report: Report, skipped: set[ast.AST]) -> set[ast.AST]:
    """Reports the attributes that are sure to be missing, and gives the nodes that it reported."""
    reported: set[ast.AST] = set()
    own = set(own_attributes(program))
    for node in program.nodes:
        if not isinstance(node, ast.Attribute) or node in skipped:
            continue
        if program.is_json(node.value) and not _json_has(program, node, own):
            _report_json(report, node)
            reported.add(node)
            continue
        member = _giver(program, node)
        if member and _lacks(program, node, member, own):
            _report_result(program, report, node, member)
            reported.add(node)
    return reported


def _json_has(program: Program, node: ast.Attribute, own: set[str]) -> bool:
    if node.attr == "decoder":
        return getattr(program.parent[node], "attr", None) == "JSONDecodeError"
    if node.attr in _FILE_METHODS:
        # There are no files, so these two work only on a `StringIO` or a class of the author's own.
        return _FILE_METHODS[node.attr] in own or program.is_library or _names_string_io(program)
    return node.attr in _JSON_MEMBERS


@lru_cache(maxsize=1)
def _names_string_io(program: Program) -> bool:
    fields = ("id", "attr", "name")
    return any(getattr(node, field, None) == "StringIO" for node in program.all_nodes for field in fields)


def _report_json(report: Report, node: ast.Attribute) -> None:
    at = report.attribute_name(node)
    advice = "Use `json.loads(text)` and `json.dumps(value, default=...)`."
    fix = None
    near = _json_member_meant(node.attr)
    if near:
        advice = f"Write `json.{near}`."
        fix = report.replace(at, near, f"Change to `{near}`")
    report.error(at, "unknown_member", f"`json` has no `{node.attr}` here. {advice}", fix)


def _json_member_meant(name: str) -> str | None:
    if name in _JSON_SYNONYMS:
        return _JSON_SYNONYMS[name]
    # `JSONDecoder` and `JSONEncoder` are spelt much like `JSONDecodeError`, which is no substitute.
    if "coder" in name:
        return None
    return nearest(name, _JSON_MEMBERS)


def _giver(program: Program, node: ast.Attribute) -> Member | None:
    """Gives the member of `air` that the attribute's owner comes from, if it can be of no other kind."""
    # `body = body.json()` cannot be where its own `body` comes from.
    own_result = (node, program.parent[node])
    first = None
    for origin in program.origins(node.value):
        if is_none(origin) or origin in own_result:
            continue
        member = _member_behind(program, origin)
        if member is None:
            return None
        if first is None:
            first = member
        elif member.gives is not first.gives:
            return None
    return first


def _member_behind(program: Program, origin: ast.AST) -> Member | None:
    """Gives the member of `air` whose value or result this is. An async one has none until it is awaited."""
    if isinstance(origin, ast.Attribute):
        name = program.member(origin)
        if name and MEMBERS[name].signature is None:
            return MEMBERS[name]
    awaited = _awaited_for(program, origin)
    calls = program.origins(awaited) if awaited else [origin]
    match calls:
        case [ast.Call() as call] if call in program.air_calls:
            member = MEMBERS[program.air_calls[call]]
            if member.is_async == bool(awaited):
                return member
    return None


def _awaited_for(program: Program, origin: ast.AST) -> ast.AST | None:
    """Gives the `x` that this value is the result of, in `await x` or in `a, b = await air.gather(x, y)`."""
    if isinstance(origin, ast.Await):
        return origin.value
    targets = program.parent.get(origin)
    if not isinstance(targets, ast.Tuple):
        return None
    match program.parent[targets]:
        case ast.Assign(value=ast.Await(value=ast.Call() as call)):
            is_gather = program.air_calls.get(call) == "gather"
            if is_gather and not is_spread(call) and len(call.args) == len(targets.elts):
                given_for: dict[ast.AST, ast.AST] = dict(zip(targets.elts, call.args, strict=True))
                return given_for[origin]
    return None


def _lacks(program: Program, node: ast.Attribute, member: Member, own: set[str]) -> bool:
    """Says whether the attribute is sure to be missing from its owner, which comes from `member`."""
    if member.gives not in _KINDS or hasattr(member.gives, node.attr):
        return False
    if _is_straight_from_air(program, node.value):
        return True
    if program.is_library:
        return False  # An importer may pass it anything.
    # A helper may also get values that cannot be followed, so there only what no value has is sure to fail.
    return node.attr not in own and node.attr not in _OF_ANY_VALUE


def _is_straight_from_air(program: Program, owner: ast.expr) -> bool:
    """Says whether the value is its own origin, or a variable that only its origins are assigned to."""
    origins = program.origins(owner)
    variable = program.variable(owner) if isinstance(owner, ast.Name) else None
    if variable is None:
        return owner in origins
    assignments = (program.parent[binding] for binding in variable.bindings)
    return all(getattr(assignment, "value", None) in origins for assignment in assignments)


def _report_result(program: Program, report: Report, node: ast.Attribute, member: Member) -> None:
    verb = "is" if member.signature is None else "gives"
    message = f"`air.{member.name}` {verb} {_KINDS[member.gives]}, which has no `.{node.attr}`."
    owner = report.source(node.value)
    if not isinstance(node.value, ast.Name | ast.Attribute | ast.Call):
        owner = f"({owner})"
    fix = _rewriting_fix(program, report, node, member, owner)
    if len(owner) > 30 or "\n" in owner:
        owner = "result"  # Too much to repeat in the message.
    example = _rewrite(member, node.attr, owner, quote='"')
    if example:
        advice = f"Write `{example}`."
        if node.attr == "content":
            advice += ' For a file, pass `binary=True` to `air.http_request` and read `["bytes"]`.'
    else:
        advice = _advice(member, node.attr)
    report.error(report.attribute_name(node), "unknown_member", f"{message} {advice}", fix)


def _rewriting_fix(
    program: Program, report: Report, node: ast.Attribute, member: Member, owner: str
) -> Fix | None:
    text = _rewrite(member, node.attr, owner, quote=_usable_quote(program, report, node))
    replaced = _replaceable(program, node)
    if text is None or replaced is None or not report.is_where_it_says(replaced):
        return None
    return report.replace(replaced, text, "Rewrite it")


def _replaceable(program: Program, node: ast.Attribute) -> ast.AST | None:
    """Gives the attribute, with its ( ) if it is called. None means that a rewrite would lose arguments."""
    call = program.call_of(node)
    if call is None:
        return node
    if call.args or call.keywords:
        return None
    return call


def _rewrite(member: Member, name: str, owner: str, *, quote: str) -> str | None:
    """Gives the code that does what `owner.name` was meant to, if there is any."""
    if member.name in _GIVING_BODY_TEXT:
        if name == "json":
            return f"json.loads({owner})"
        if _RESPONSE_KEYS.get(name) == "text":
            return owner
    elif member.name == "http_request":
        if name == "json":
            return f"json.loads({owner}[{quote}text{quote}])"
        if name in _RESPONSE_KEYS:
            return f"{owner}[{quote}{_RESPONSE_KEYS[name]}{quote}]"
    elif member.gives is dict:
        return f"{owner}[{quote}{name}{quote}]"
    return None


def _advice(member: Member, name: str) -> str:
    if name == "cookies" and member.name.startswith("http_"):
        return 'Pass `follow_redirects=False` to `air.http_request`, and read `["set_cookies"]`.'
    if member.name == "http_request":
        return 'Read its `["ok"]`, `["status"]`, `["headers"]`, `["text"]` or `["error"]`.'
    if member.name not in _GIVING_BODY_TEXT:
        return member.summary
    if name in _RESPONSE_KEYS or name == "raise_for_status":
        return "It gives None on any failure. For the status and headers, use `air.http_request`."
    return "If the text is JSON, read it with `json.loads` first."


def _usable_quote(program: Program, report: Report, node: ast.AST) -> str:
    """Gives a quote mark that works at the node. Before Python 3.12, an f-string cannot hold its own."""
    f_string = _f_string_around(program, node)
    if f_string and report.source(f_string).endswith('"'):
        return "'"
    return '"'


def _f_string_around(program: Program, node: ast.AST) -> ast.JoinedStr | None:
    while node in program.parent:
        node = program.parent[node]
        if isinstance(node, ast.JoinedStr):
            return node
    return None
