"""What is async is awaited or gathered, and nothing else is."""

import ast
from collections import defaultdict
from functools import cached_property

from functions_app.airscript.checks.report import Report
from functions_app.airscript.program import Program
from functions_app.airscript.scopes import Function, Symbol
from functions_app.airscript.surface import MEMBERS
from functions_app.problems import Fix

_COLLECTIONS = ast.List | ast.Tuple | ast.Set | ast.Dict | ast.ListComp | ast.SetComp | ast.DictComp
_SEQUENCES = ast.List | ast.Tuple | ast.ListComp | ast.GeneratorExp
_PLAIN_VALUES = _COLLECTIONS | ast.Constant | ast.JoinedStr | ast.BinOp | ast.UnaryOp | ast.Compare
_COLLECTING_METHODS = {"append", "insert", "add", "setdefault"}


def check_awaiting(program: Program, report: Report) -> None:
    fates = _Fates(program)
    for call in program.calls:
        if (name := _async_name(program, call)) and not fates.may_be_awaited(call):
            _report_missing(program, report, call, name)
        if program.air_calls.get(call) == "gather":
            _check_gathered(program, report, call)
    helpers = _PlainHelpers(program)
    for node in program.nodes:
        if isinstance(node, ast.Await) and (
            name := _sync_name(program, node.value) or helpers.name(node.value)
        ):
            start = report.range(node)[0]
            fix = report.replace(node, report.source(node).removeprefix("await").lstrip(), "Remove `await`")
            at = (start, (start[0], start[1] + len("await")))
            report.error(at, "needless_await", f"`{name}` gives its result at once. Remove `await`.", fix)


def _async_name(program: Program, call: ast.Call) -> str | None:
    if name := program.air_calls.get(call):
        return f"air.{name}" if MEMBERS[name].is_async else None
    function = program.callee(call)
    if not isinstance(function, ast.AsyncFunctionDef) or function.decorator_list or function is program.run:
        return None
    # Methods are matched by name alone, so `x.get(…)` may well be a dict's.
    is_ambiguous = isinstance(call.func, ast.Attribute) and any(
        hasattr(kind, function.name) for kind in (dict, list, str, set)
    )
    return None if is_ambiguous else function.name


def _sync_name(program: Program, node: ast.expr) -> str | None:
    if isinstance(node, ast.Call):
        if isinstance(node.func, ast.Attribute) and program.is_json(node.func.value):
            return f"json.{node.func.attr}"
        name = program.air_calls.get(node)
        return f"air.{name}" if name and not MEMBERS[name].is_async else None
    name = program.member(node)
    return f"air.{name}" if name and MEMBERS[name].signature is None else None


class _PlainHelpers:
    """A plain `def` may hand on what an async call gave it. This finds those that cannot."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._async_names = {name for name, member in MEMBERS.items() if member.is_async}
        self._async_names |= {node.name for node in program.nodes if isinstance(node, ast.AsyncFunctionDef)}
        self._known: dict[ast.AST, bool] = {}

    def name(self, call: ast.expr) -> str | None:
        if not isinstance(call, ast.Call) or self._may_be_async(call.func) or call in self._program.air_calls:
            return None
        function = self._program.callee(call)
        if not isinstance(function, ast.FunctionDef) or function.decorator_list:
            return None
        if function not in self._known:
            self._known[function] = self._gives_plain_values(function)
        return function.name if self._known[function] else None

    def _gives_plain_values(self, function: ast.FunctionDef) -> bool:
        inside = list(ast.walk(function))
        if any(isinstance(node, ast.Await) or self._may_be_async(node) for node in inside):
            return False  # It returns a call, or it lacks `async`, which is reported where it awaits.
        returned = (node.value for node in inside if isinstance(node, ast.Return) and node.value)
        origins = (origin for value in returned for origin in self._program.origins(value))
        return self._all_awaited_at_once or all(isinstance(origin, _PLAIN_VALUES) for origin in origins)

    @cached_property
    def _all_awaited_at_once(self) -> bool:
        """Then there is nothing that a helper could hand on."""
        return all(map(self._is_awaited_at_once, filter(self._may_be_async, self._program.nodes)))

    def _is_awaited_at_once(self, name: ast.AST) -> bool:
        call = self._program.parent[name]
        if not (isinstance(call, ast.Call) and call.func is name) or self._program.builtin(name):
            return False
        user = self._program.parent[call]
        is_gathered = isinstance(user, ast.Call) and self._program.air_calls.get(user) == "gather"
        return is_gathered or isinstance(user, ast.Await)

    def _may_be_async(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Name):
            return node.id in self._async_names or node.id == "getattr"
        if isinstance(node, ast.AsyncFunctionDef):
            return bool(node.decorator_list)
        return isinstance(node, ast.Attribute) and node.attr in self._async_names


class _Fates:
    """Follows a result forwards. Where it cannot tell, it gives the code the benefit of the doubt."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._known: dict[Symbol | ast.AST, bool] = {}
        self._callers: dict[ast.AST | None, list[ast.Call]] = defaultdict(list)
        for call in program.calls:
            self._callers[program.callee(call)].append(call)
        self._awaits_stored_results = any(self._awaits_stored(node) for node in program.nodes)

    def may_be_awaited(self, node: ast.AST) -> bool:
        parent = self._program.parent[node]
        match parent:
            case ast.Await():
                return True
            case ast.IfExp() | ast.BoolOp():
                return node is not getattr(parent, "test", None) and self.may_be_awaited(parent)
            case ast.Assign(targets=[ast.Name() as name]) | ast.AnnAssign(target=ast.Name() as name):
                return self._variable_may_be_awaited(name)
            case ast.Return() | ast.Lambda():
                return self._returned_may_be_awaited(self._program.scope_of[node].node)
            case ast.keyword():
                return self._passed_may_be_awaited(self._program.parent[parent])
            case ast.Call():
                return self._passed_may_be_awaited(parent)
        is_stored = isinstance(parent, _COLLECTIONS | ast.GeneratorExp | ast.Assign | ast.NamedExpr)
        return is_stored and self._awaits_stored_results

    def _awaits_stored(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Await):
            return not isinstance(node.value, ast.Call) or getattr(node.value.func, "attr", "") == "pop"
        return isinstance(node, ast.Attribute) and node.attr == "gather"

    def _variable_may_be_awaited(self, name: ast.Name) -> bool:
        if not (variable := self._program.variable(name)):
            return True
        if variable not in self._known:
            self._known[variable] = False
            self._known[variable] = any(map(self.may_be_awaited, variable.reads))
        return self._known[variable]

    def _returned_may_be_awaited(self, function: ast.AST) -> bool:
        if isinstance(function, ast.AsyncFunctionDef):
            return function is not self._program.run and self._awaits_stored_results
        if function not in self._known:
            self._known[function] = True
            callers = self._callers[function]
            self._known[function] = not callers or any(map(self.may_be_awaited, callers))
        return self._known[function]

    def _passed_may_be_awaited(self, call: ast.AST) -> bool:
        if not isinstance(call, ast.Call):
            return False
        method = self._program.air_calls.get(call) or getattr(call.func, "attr", None)
        function = self._program.callee(call)
        if isinstance(function, ast.FunctionDef) and isinstance(self._program.parent[call], ast.Await):
            return True
        is_stored = method in _COLLECTING_METHODS or function is not None
        return method == "gather" or (is_stored and self._awaits_stored_results)


def _report_missing(program: Program, report: Report, call: ast.Call, name: str) -> None:
    message = f"`{name}` does nothing until it is awaited. Put `await` before it"
    owners = (scope.node for scope in program.scope_of[call].visible())
    owner = next((each for each in owners if isinstance(each, Function | ast.GeneratorExp)), None)
    if isinstance(owner, ast.AsyncFunctionDef) or (owner and owner is program.run):
        report.error(call, "missing_await", f"{message}.", _add_await(program, report, call))
    else:
        report.error(call, "missing_await", f"{message}, in a plain line or list inside an `async def`.")


def _add_await(program: Program, report: Report, call: ast.Call) -> Fix:
    outermost: ast.AST = call
    while _continues(program.parent[outermost], outermost):
        outermost = program.parent[outermost]
    if outermost is call:
        start = report.range(call)[0]
        return report.replace((start, start), "await ", "Add `await`")
    text = f"(await {report.source(call)})"
    # `await air.http_get(url).strip()` has its `await` on the wrong part.
    if isinstance(misplaced := program.parent[outermost], ast.Await):
        rest = report.source(misplaced).removeprefix("await").lstrip()
        return report.replace(misplaced, rest.replace(report.source(call), text, 1), "Await the call itself")
    return report.replace(call, text, "Add `await`")


def _continues(parent: ast.AST, node: ast.AST) -> bool:
    if isinstance(parent, ast.Attribute | ast.Subscript):
        return parent.value is node
    return isinstance(parent, ast.Call) and parent.func is node


def _check_gathered(program: Program, report: Report, call: ast.Call) -> None:
    for given in call.args:
        origins = program.origins(given)
        if origins and all(isinstance(origin, _SEQUENCES) for origin in origins):
            fix = report.replace(given, f"*{report.source(given)}", "Add `*`")
            report.error(
                given, "bad_call", "`air.gather` takes the calls one by one. Put `*` before the list.", fix
            )
        elif isinstance(given, ast.Await):
            fix = report.replace(given, report.source(given.value), "Remove `await`")
            report.error(given, "needless_await", "`air.gather` awaits its calls. Remove this `await`.", fix)
