"""Checks that every async call is awaited or gathered, and that nothing else is."""

import ast
from collections import defaultdict
from functools import lru_cache

from functions_app.airscript.checks.report import Report
from functions_app.airscript.modules import MODULES
from functions_app.airscript.modules.members import definition_of
from functions_app.airscript.modules.references import References
from functions_app.airscript.program import Program
from functions_app.airscript.scopes import Function, Symbol
from functions_app.airscript.surface import MEMBERS
from functions_app.problems import Fix

_COLLECTIONS = ast.List | ast.Tuple | ast.Set | ast.Dict | ast.ListComp | ast.SetComp | ast.DictComp
_SEQUENCES = ast.List | ast.Tuple | ast.ListComp | ast.GeneratorExp
_PLAIN_VALUES = _COLLECTIONS | ast.Constant | ast.JoinedStr | ast.BinOp | ast.UnaryOp | ast.Compare
_COLLECTING_METHODS = {"append", "appendleft", "insert", "add", "setdefault"}
_TAKING_METHODS = {"pop", "popleft"}
# The modules whose functions are async, or may hand on a call that they were given.
_MAY_GIVE_A_CALL = ("asyncio.", "functools.", "heapq.", "random.choice", "typing.")


def check_awaiting(program: Program, report: Report) -> None:
    fates = _Fates(program)
    for call in program.calls:
        name = _async_name(program, call)
        if name and not fates.may_be_awaited(call):
            _report_missing(program, report, call, name)
        if gather := _gather_name(program, call):
            _check_gathered(program, report, call, gather)
    helpers = _PlainHelpers(program)
    for node in program.nodes:
        if isinstance(node, ast.Await):
            name = _sync_name(program, node.value) or helpers.name(node.value)
            if name:
                _report_needless(report, node, name)


@lru_cache(maxsize=1)
def _references(program: Program) -> References:
    return References(program)


def _module_function(program: Program, call: ast.Call) -> str | None:
    """Gives the full name of the function of a module that is called, if it is one."""
    name = _references(program).name_of(call.func)
    if name and name.rpartition(".")[0] in MODULES:
        return name
    return None


def _gather_name(program: Program, call: ast.Call) -> str | None:
    if program.air_calls.get(call) == "gather":
        return "air.gather"
    if _module_function(program, call) == "asyncio.gather":
        return "asyncio.gather"
    return None


def _async_name(program: Program, call: ast.Call) -> str | None:
    """Gives the name of what is called, if that is sure to be async."""
    member = program.air_calls.get(call)
    if member:
        if MEMBERS[member].is_async:
            return f"air.{member}"
        return None
    if name := _module_function(program, call):
        if isinstance(definition_of(name), ast.AsyncFunctionDef):
            return name
        return None
    function = program.callee(call)
    if not isinstance(function, ast.AsyncFunctionDef) or function.decorator_list or function is program.run:
        return None
    # Methods are matched by name alone, so `x.get(…)` may well be a dict's.
    is_method = isinstance(call.func, ast.Attribute) and not program.imported(call.func)
    if is_method and any(hasattr(kind, function.name) for kind in (dict, list, str, set)):
        return None
    return function.name


def _sync_name(program: Program, node: ast.expr) -> str | None:
    """Gives the name of the part of a module or of `air` that the value is from, if that is not async."""
    if not isinstance(node, ast.Call):
        member = program.member(node)
        if member and MEMBERS[member].signature is None:
            return f"air.{member}"
        return None
    name = _module_function(program, node)
    if name and not name.startswith(_MAY_GIVE_A_CALL):
        return name
    member = program.air_calls.get(node)
    if member and not MEMBERS[member].is_async:
        return f"air.{member}"
    return None


class _PlainHelpers:
    """Finds the code's own functions whose results never need `await`.

    Being a plain `def` is not enough: one may hand on what an async call gave it.
    """

    def __init__(self, program: Program) -> None:
        self._program = program
        # A part's method goes by the part, since its own name may be that of a dict's: `store.get`.
        self._async_names = {name.partition(".")[0] for name, member in MEMBERS.items() if member.is_async}
        for node in program.all_nodes:
            if isinstance(node, ast.AsyncFunctionDef):
                self._async_names.add(node.name)
        for node in program.all_nodes:
            if isinstance(node, ast.alias) and node.asname and node.name in self._async_names:
                self._async_names.add(node.asname)
        self._known: dict[ast.AST, bool] = {}
        self._all_awaited: bool | None = None
        if program.is_library:
            self._all_awaited = False  # An importer may pass it a call to hand on.

    def name(self, call: ast.expr) -> str | None:
        """Gives the name of the function that is called, if it is such a one."""
        if not isinstance(call, ast.Call) or self._may_be_async(call.func) or call in self._program.air_calls:
            return None
        function = self._program.callee(call)
        if not isinstance(function, ast.FunctionDef) or function.decorator_list:
            return None
        if function not in self._known:
            self._known[function] = self._gives_plain_values(function)
        if self._known[function]:
            return function.name
        return None

    def _gives_plain_values(self, function: ast.FunctionDef) -> bool:
        inside = list(ast.walk(function))
        if any(isinstance(node, ast.Await) or self._may_be_async(node) for node in inside):
            return False  # It returns a call, or it lacks `async`, which is reported where it awaits.
        returned = (node.value for node in inside if isinstance(node, ast.Return) and node.value)
        origins = (origin for value in returned for origin in self._program.origins(value))
        return self._all_awaited_at_once or all(isinstance(origin, _PLAIN_VALUES) for origin in origins)

    @property
    def _all_awaited_at_once(self) -> bool:
        """Whether every async call is awaited where it is made, which leaves a helper nothing to hand on."""
        if self._all_awaited is None:
            async_names = filter(self._may_be_async, self._program.all_nodes)
            self._all_awaited = all(self._is_awaited_at_once(name) for name in async_names)
        return self._all_awaited

    def _is_awaited_at_once(self, name: ast.AST) -> bool:
        call = self._program.call_of(name)
        if call is None or self._program.builtin(name):
            return False
        receiver = self._program.parent[call]
        is_gathered = isinstance(receiver, ast.Call) and _gather_name(self._program, receiver) is not None
        return is_gathered or isinstance(receiver, ast.Await)

    def _may_be_async(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Name):
            return node.id in self._async_names or node.id == "getattr"
        if isinstance(node, ast.AsyncFunctionDef):
            return bool(node.decorator_list)
        return isinstance(node, ast.Attribute) and node.attr in self._async_names


class _Fates:
    """Follows an async call's result forwards, to see whether it gets awaited later.

    Where it cannot tell, it gives the code the benefit of the doubt.
    """

    def __init__(self, program: Program) -> None:
        self._program = program
        self._known: dict[Symbol | ast.AST, bool] = {}
        self._callers: dict[ast.AST | None, list[ast.Call]] = defaultdict(list)
        for call in program.calls:
            self._callers[program.callee(call)].append(call)
        self._awaits_stored_results = any(self._awaits_stored(node) for node in program.all_nodes)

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
        return is_stored and self._may_await_stored

    @property
    def _may_await_stored(self) -> bool:
        """Whether a result that is put away may be awaited later, as it may by a library's importer."""
        return self._awaits_stored_results or self._program.is_library

    def _awaits_stored(self, node: ast.AST) -> bool:
        """Says whether the node could await a result that was put away earlier, as in a list."""
        if isinstance(node, ast.Await):
            return (
                not isinstance(node.value, ast.Call)
                or getattr(node.value.func, "attr", "") in _TAKING_METHODS
            )
        if isinstance(node, ast.alias):
            return node.name == "gather" or (
                node.name == "*" and "gather" in _references(self._program).starred
            )
        return isinstance(node, ast.Attribute) and node.attr == "gather"

    def _variable_may_be_awaited(self, name: ast.Name) -> bool:
        variable = self._program.variable(name)
        if variable is None:
            return True
        if variable not in self._known:
            # Set first, in case following the reads leads back to this variable.
            self._known[variable] = False
            self._known[variable] = any(map(self.may_be_awaited, variable.reads))
        return self._known[variable]

    def _returned_may_be_awaited(self, function: ast.AST) -> bool:
        if isinstance(function, ast.AsyncFunctionDef):
            return function is not self._program.run and self._awaits_stored_results
        if function not in self._known:
            # Set first, in case following the callers leads back to this function.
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
        if method == "gather" or _gather_name(self._program, call):
            return True
        is_stored = method in _COLLECTING_METHODS or function is not None
        return is_stored and self._may_await_stored


def _report_needless(report: Report, node: ast.Await, name: str) -> None:
    line, column = report.range(node)[0]
    keyword = ((line, column), (line, column + len("await")))
    fix = report.replace(node, _without_await(report, node), "Remove `await`")
    report.error(keyword, "needless_await", f"`{name}` gives its result at once. Remove `await`.", fix)


def _without_await(report: Report, node: ast.Await) -> str:
    return report.source(node).removeprefix("await").lstrip()


def _report_missing(program: Program, report: Report, call: ast.Call, name: str) -> None:
    message = f"`{name}` does nothing until it is awaited. Put `await` before it"
    if _can_await_at(program, call):
        report.error(call, "missing_await", f"{message}.", _add_await(program, report, call))
    else:
        report.error(call, "missing_await", f"{message}, in a plain line or list inside an `async def`.")


def _can_await_at(program: Program, node: ast.AST) -> bool:
    """Says whether `await` works at the node. A `run` that lacks `async` counts: that is reported apart."""
    for scope in program.scope_of[node].visible():
        if isinstance(scope.node, Function | ast.GeneratorExp):
            return isinstance(scope.node, ast.AsyncFunctionDef) or scope.node is program.run
    return False


def _add_await(program: Program, report: Report, call: ast.Call) -> Fix:
    outermost: ast.AST = call
    while _continues(program.parent[outermost], outermost):
        outermost = program.parent[outermost]
    if outermost is call:
        start = report.range(call)[0]
        return report.replace((start, start), "await ", "Add `await`")
    awaited_call = f"(await {report.source(call)})"
    around = program.parent[outermost]
    if isinstance(around, ast.Await):
        # `await air.http_get(url).strip()` has its `await` on the wrong part.
        mended = _without_await(report, around).replace(report.source(call), awaited_call, 1)
        return report.replace(around, mended, "Await the call itself")
    return report.replace(call, awaited_call, "Add `await`")


def _continues(parent: ast.AST, node: ast.AST) -> bool:
    """Says whether `parent` goes on from the node, as `node.name`, `node[key]` and `node(…)` do."""
    if isinstance(parent, ast.Attribute | ast.Subscript):
        return parent.value is node
    return isinstance(parent, ast.Call) and parent.func is node


def _check_gathered(program: Program, report: Report, call: ast.Call, name: str) -> None:
    for given in call.args:
        origins = program.origins(given)
        if origins and all(isinstance(origin, _SEQUENCES) for origin in origins):
            fix = report.replace(given, f"*{report.source(given)}", "Add `*`")
            message = f"`{name}` takes the calls one by one. Put `*` before the list."
            report.error(given, "bad_call", message, fix)
        elif isinstance(given, ast.Await):
            fix = report.replace(given, report.source(given.value), "Remove `await`")
            report.error(given, "needless_await", f"`{name}` awaits its calls. Remove this `await`.", fix)
