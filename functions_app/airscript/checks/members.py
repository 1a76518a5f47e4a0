"""Checks that each use of `air` names a real member, and calls it as its signature says."""

import ast
import inspect

from functions_app.airscript.checks.report import Report, nearest
from functions_app.airscript.modules.annotations import never_run
from functions_app.airscript.modules.references import References
from functions_app.airscript.program import Program, is_spread
from functions_app.airscript.surface import MEMBERS, PARTS, Member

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
    "send_message": "send_message_to_user",
    "send_interim_message": "send_interim_message_to_user",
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
    for call, name in program.air_calls.items():
        _check_call(report, call, MEMBERS[name])


def _report_unknown(report: Report, node: ast.Attribute) -> None:
    at = report.attribute_name(node)
    fix = None
    if node.attr in _OTHER_METHODS:
        method = node.attr.removeprefix("http_").upper()
        advice = f'Use `await air.http_request("{method}", url)`.'
    elif node.attr in _LOGGING:
        advice = "Use `print`, which writes to the run's log."
    elif near := _SYNONYMS.get(node.attr) or nearest(node.attr.lower(), MEMBERS):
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
        report.error(node, "read_only", f"`air.{member.name}` cannot be changed. Use a name of your own.")
    elif member.signature is not None and isinstance(program.parent[node], _NEEDING_A_RESULT):
        report.error(node, "bad_call", f"`air.{member.name}` must be called: `{member.usage}`.")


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
