"""Each use of `air` names a real member, and calls it as its signature says."""

import ast
import inspect

from functions_app.airscript.checks.report import Report, nearest
from functions_app.airscript.program import Program, is_spread
from functions_app.airscript.surface import MEMBERS, Member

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


def check_members(program: Program, report: Report) -> None:
    for node in program.nodes:
        if isinstance(node, ast.Attribute) and program.is_air(node.value):
            if node.attr in MEMBERS:
                _check_use(program, report, node, MEMBERS[node.attr])
            else:
                _report_unknown(report, node)
    for call, name in program.air_calls.items():
        _check_call(report, call, MEMBERS[name])


def _report_unknown(report: Report, node: ast.Attribute) -> None:
    at, fix = report.attribute_name(node), None
    if node.attr in _OTHER_METHODS:
        advice = f'Use `await air.http_request("{node.attr.removeprefix("http_").upper()}", url)`.'
    elif node.attr in _LOGGING:
        advice = "Use `print`, which writes to the run's log."
    elif near := _SYNONYMS.get(node.attr) or nearest(node.attr.lower(), MEMBERS):
        advice, fix = f"Did you mean `{near}`?", report.replace(at, near, f"Change to `{near}`")
    elif alike := _sharing_a_word(node.attr.lower()):
        advice = f"Did you mean {' or '.join(f'`{name}`' for name in alike)}?"
    else:
        advice = "Type `air.` in the editor to see what it has."
    report.error(at, "unknown_member", f"`air` has no `{node.attr}`. {advice}", fix)


def _sharing_a_word(name: str) -> list[str]:
    """Up to three members with a word that starts like one of `name`, which may be half typed."""
    words = tuple(word for word in name.split("_") if word not in ("", "to"))
    shared = {
        each: sum(w.startswith(words) for w in each.split("_")) + each.startswith(name) for each in MEMBERS
    }
    return sorted(filter(shared.__getitem__, shared), key=lambda each: -shared[each])[:3]


def _check_use(program: Program, report: Report, node: ast.Attribute, member: Member) -> None:
    if not isinstance(node.ctx, ast.Load) and member.name not in _WRITABLE:
        report.error(node, "read_only", f"`air.{member.name}` cannot be changed. Use a name of your own.")
    elif member.signature is not None and isinstance(
        program.parent[node],
        ast.Expr | ast.Await | ast.Subscript | ast.Attribute | ast.FormattedValue | ast.BinOp,
    ):
        report.error(node, "bad_call", f"`air.{member.name}` must be called: `{member.usage}`.")


def _check_call(report: Report, call: ast.Call, member: Member) -> None:
    if member.signature is None:
        fix = (
            None
            if call.args or call.keywords
            else report.replace(call, report.source(call.func), "Remove ()")
        )
        report.error(call, "bad_call", f"`air.{member.name}` is a value, not a function. Drop the ( ).", fix)
        return
    unknown = [each for each in call.keywords if each.arg and each.arg not in member.signature.parameters]
    for keyword in unknown:
        _report_keyword(report, keyword, member, member.signature)
    if not unknown and not is_spread(call):
        try:
            member.signature.bind(*call.args, **{each.arg: each for each in call.keywords if each.arg})
        except TypeError as error:
            report.error(call, "bad_call", f"This call does not fit `{member.usage}`: {error}.")


def _report_keyword(
    report: Report, keyword: ast.keyword, member: Member, signature: inspect.Signature
) -> None:
    name, (line, column) = keyword.arg or "", report.range(keyword)[0]
    at = ((line, column), (line, column + len(name)))
    near = nearest(name, signature.parameters)
    fix = report.replace(at, near, f"Change to `{near}`") if near else None
    report.error(at, "bad_call", f"`{name}` is not a parameter of `{member.usage}`.", fix)
