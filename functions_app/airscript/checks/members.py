"""Checks that each use of `air` names a real member, and calls it as its signature says."""

import ast
import inspect

from functions_app.airscript.checks.report import Report, nearest
from functions_app.airscript.modules.annotations import never_run
from functions_app.airscript.modules.references import References
from functions_app.airscript.program import Program, argument, is_spread
from functions_app.airscript.surface import MEMBERS, PARTS, STORE_SCOPES, Member, public_members

_WRITABLE = {"loop_back"}
# Guesses that are too far from the real name for spelling to find it.
_SYNONYMS = {
    "arguments": "args",
    "params": "args",
    "get": "http_get",
    "fetch": "http_get",
    "post": "http_post",
    "request": "http_request",
    "get_secret": "get_config",
    "get_variable": "get_config",
    "now": "time",
    "reply": "reply_to_llm",
    "respond": "reply_to_llm",
    **dict.fromkeys(("storage", "cache", "kv", "memory"), "store"),
    "send_message": "send_message_to_user",
    "send_interim_message": "send_interim_message_to_user",
}
# The same within a part of `air`.
_PART_SYNONYMS = {
    "store": {
        **dict.fromkeys(("put", "save", "write"), "set"),
        **dict.fromkeys(("read", "load", "fetch"), "get"),
        **dict.fromkeys(("inc", "incr", "incrby"), "increment"),
        **dict.fromkeys(("remove", "unset", "forget"), "delete"),
    }
}
_LOGGING = ("log", "logger", "debug", "print")
_OTHER_METHODS = ("http_put", "http_patch", "http_delete", "http_head")
# A method that stands directly in one of these has lost its ( ).
_NEEDING_A_RESULT = ast.Expr | ast.Await | ast.Subscript | ast.Attribute | ast.FormattedValue | ast.BinOp


def check_members(program: Program, report: Report) -> None:
    skipped = never_run(program, References(program))
    for node in program.nodes:
        if isinstance(node, ast.Attribute) and node not in skipped and program.is_air(node.value):
            if node.attr in MEMBERS:
                _check_use(program, report, node, MEMBERS[node.attr])
            elif node.attr not in PARTS:
                _report_unknown(report, node)
            elif not isinstance(node.ctx, ast.Load):
                _report_read_only(report, node, node.attr)
        if (
            isinstance(node, ast.Name | ast.Attribute)
            and node not in skipped
            and (part := program.part(node))
        ):
            _check_part(program, report, node, part)
    for call, name in program.air_calls.items():
        _check_call(report, call, MEMBERS[name])
        if name.startswith("store."):
            _check_scope(program, report, call)


def _check_part(program: Program, report: Report, node: ast.Name | ast.Attribute, part: str) -> None:
    """Checks one use of a part of `air`, which can only be handed on or asked for one of its methods."""
    if not isinstance(node.ctx, ast.Load):
        return
    user = program.parent[node]
    if isinstance(user, ast.Attribute):
        if member := MEMBERS.get(f"{part}.{user.attr}"):
            _check_use(program, report, user, member)
        else:
            _report_unknown_method(report, user, part)
    elif _is_misused(node, user):
        report.error(node, "bad_call", f"`air.{part}` has only methods. {_methods_advice(part)}")


def _is_misused(node: ast.expr, user: ast.AST) -> bool:
    """Says whether the value is used as a dict or a function is."""
    match user:
        case ast.Subscript(value=used) | ast.Call(func=used) | ast.Await(value=used):
            return used is node
        case ast.For(iter=used) | ast.comprehension(iter=used):
            return used is node
        case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[used]):
            return used is node
    return False


def _methods_of(part: str) -> list[str]:
    return list(public_members(PARTS[part]))


def _methods_advice(part: str) -> str:
    *others, last = (f"`{name}`" for name in _methods_of(part))
    return f"Use its {', '.join(others)} or {last}, with `await`."


def _report_unknown_method(report: Report, node: ast.Attribute, part: str) -> None:
    at = report.attribute_name(node)
    advice = _methods_advice(part)
    fix = None
    if near := _PART_SYNONYMS[part].get(node.attr) or nearest(node.attr.lower(), _methods_of(part)):
        advice = f"Did you mean `{near}`?"
        fix = report.replace(at, near, f"Change to `{near}`")
    report.error(at, "unknown_member", f"`air.{part}` has no `{node.attr}`. {advice}", fix)


def _check_scope(program: Program, report: Report, call: ast.Call) -> None:
    scope = argument(call, None, "scope")
    if scope is None:
        return
    texts = program.texts(scope)
    # One of several may be a value that the code rules out before it gets here.
    if not texts or any(text in STORE_SCOPES for text in texts):
        return
    message = 'The store has no such scope. Use "agent", "service" or "caller".'
    if "conversation" in texts:
        message += " For one conversation, use `air.save_variable`."
    fix = None
    near = nearest(texts[0].lower(), STORE_SCOPES)
    if near and isinstance(scope, ast.Constant):
        fix = report.replace(scope, report.source(scope).replace(texts[0], near), f'Change to "{near}"')
    report.error(scope, "bad_call", message, fix)


def _report_unknown(report: Report, node: ast.Attribute) -> None:
    at = report.attribute_name(node)
    fix = None
    if node.attr in _OTHER_METHODS:
        method = node.attr.removeprefix("http_").upper()
        advice = f'Use `await air.http_request("{method}", url)`.'
    elif node.attr in _LOGGING:
        advice = "Use `print`, which writes to the run's log."
    elif near := _SYNONYMS.get(node.attr) or nearest(node.attr.lower(), [*MEMBERS, *PARTS]):
        advice = f"Did you mean `{near}`?"
        fix = report.replace(at, near, f"Change to `{near}`")
    elif alike := _sharing_a_word(node.attr.lower()):
        choices = " or ".join(f"`{name}`" for name in alike)
        advice = f"Did you mean {choices}?"
    else:
        advice = "Type `air.` in the editor to see what it has."
    report.error(at, "unknown_member", f"`air` has no `{node.attr}`. {advice}", fix)


def _sharing_a_word(name: str) -> list[str]:
    """Gives up to three members with a word that starts like one of `name`, which may be half typed."""
    scores = {member: _likeness(member, name) for member in MEMBERS}
    alike = [member for member in MEMBERS if scores[member] > 0]
    alike.sort(key=lambda member: scores[member], reverse=True)
    return alike[:3]


def _likeness(member: str, typed: str) -> int:
    """Counts the member's words that start like a typed one, plus one if it starts with all of `typed`."""
    typed_words = tuple(word for word in typed.split("_") if word not in ("", "to"))
    shared_words = [word for word in member.split("_") if word.startswith(typed_words)]
    if member.startswith(typed):
        return len(shared_words) + 1
    return len(shared_words)


def _check_use(program: Program, report: Report, node: ast.Attribute, member: Member) -> None:
    if not isinstance(node.ctx, ast.Load) and member.name not in _WRITABLE:
        _report_read_only(report, node, member.name)
    elif member.signature is not None and isinstance(program.parent[node], _NEEDING_A_RESULT):
        report.error(node, "bad_call", f"`air.{member.name}` must be called: `{member.usage}`.")


def _report_read_only(report: Report, node: ast.Attribute, name: str) -> None:
    report.error(node, "read_only", f"`air.{name}` cannot be changed. Use a name of your own.")


def _check_call(report: Report, call: ast.Call, member: Member) -> None:
    signature = member.signature
    if signature is None:
        _report_called_value(report, call, member)
        return
    named = [keyword for keyword in call.keywords if keyword.arg]
    unknown = [keyword for keyword in named if keyword.arg not in signature.parameters]
    for keyword in unknown:
        _report_keyword(report, keyword, member, signature)
    if unknown or is_spread(call):
        return
    keywords = {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
    try:
        signature.bind(*call.args, **keywords)
    except TypeError as error:
        report.error(call, "bad_call", f"This call does not fit `{member.usage}`: {error}.")


def _report_called_value(report: Report, call: ast.Call, member: Member) -> None:
    fix = None
    if not call.args and not call.keywords:
        fix = report.replace(call, report.source(call.func), "Remove ()")
    report.error(call, "bad_call", f"`air.{member.name}` is a value, not a function. Drop the ( ).", fix)


def _report_keyword(
    report: Report, keyword: ast.keyword, member: Member, signature: inspect.Signature
) -> None:
    name = keyword.arg or ""
    line, column = report.range(keyword)[0]
    at = ((line, column), (line, column + len(name)))
    fix = None
    near = nearest(name, signature.parameters)
    if near:
        fix = report.replace(at, near, f"Change to `{near}`")
    report.error(at, "bad_call", f"`{name}` is not a parameter of `{member.usage}`.", fix)
