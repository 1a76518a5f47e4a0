"""Checks that what code takes from a module, and passes to one, is there in the sandbox."""

import ast
import inspect
from collections.abc import Iterable

from functions_app.airscript.checks.report import Range, Report, nearest
from functions_app.airscript.lowering.gaps import own_attributes
from functions_app.airscript.lowering.methods import METHODS
from functions_app.airscript.modules import MODULES, allowed_modules, engine
from functions_app.airscript.modules.advice import advice_for
from functions_app.airscript.modules.annotations import MARKER_BASES, without_arguments
from functions_app.airscript.modules.members import (
    ABSENT,
    definition_of,
    in_cpython,
    members_of,
    usage_of,
)
from functions_app.airscript.modules.references import References, imported_module, module_named_in
from functions_app.airscript.program import Program, argument, positional
from functions_app.airscript.scopes import Definition

_EXTENDABLE = (*MARKER_BASES, "typing.NamedTuple", "typing.TypedDict")
_NAMED_TUPLES = ("typing.NamedTuple", "collections.namedtuple")
_REAL_CLASSES = ("typing.Counter", "typing.DefaultDict", "typing.Deque", "typing.Text")
_TYPE_TESTS = ("isinstance", "issubclass")


class ModuleUses:
    """Checks one node at a time. `settled` holds the attributes that need no other check."""

    def __init__(self, program: Program, report: Report, references: References) -> None:
        self._program = program
        self._report = report
        self._name_of = references.name_of
        self._own = set(own_attributes(program))
        self.settled: set[ast.AST] = set()

    def check(self, node: ast.AST) -> None:
        match node:
            case ast.ImportFrom():
                self._check_taken_names(node)
            case ast.Attribute():
                self._check_attribute(node)
            case ast.Call():
                self._check_call(node)
            case ast.ClassDef():
                self._check_bases(node)

    def _check_taken_names(self, statement: ast.ImportFrom) -> None:
        module = module_named_in(statement)
        if module not in allowed_modules():
            return
        members = members_of(module) or {}
        for alias in statement.names:
            # `from collections import abc` is the import of another module, which has its own check.
            if alias.name not in (*members, "*") and imported_module(statement, alias) == module:
                line, column = self._report.range(alias)[0]
                at = (line, column), (line, column + len(alias.name))
                self._report_missing(at, module, alias.name, members)

    def _check_attribute(self, node: ast.Attribute) -> None:
        owner = self._name_of(node.value)
        # `json` has a check of its own, which knows other languages' names for its functions.
        if owner is None or self._program.is_json(node.value) or node.attr.startswith("__"):
            return
        members = _attributes_of(owner)
        if members is None:
            return
        self.settled.add(node)
        if not isinstance(node.ctx, ast.Load):
            self._check_assignment(node, owner)
        elif node.attr not in members and (owner in MODULES or node.attr not in self._own):
            self._report_missing(self._report.attribute_name(node), owner, node.attr, members)
        elif _must_be_called(owner, node.attr) and not self._is_called_on_instance(node, owner):
            message = (
                f"`.{node.attr}` must be called on a value here. Write `lambda value: value.{node.attr}()`."
            )
            self._report.error(node, "unsupported", message)

    def _check_assignment(self, node: ast.Attribute, owner: str) -> None:
        if owner in MODULES or isinstance(node.ctx, ast.Del):
            self._report.error(
                node, "read_only", f"`{_shown(owner)}` cannot be changed. Use a name of your own."
            )

    def _is_called_on_instance(self, node: ast.Attribute, owner: str) -> bool:
        is_for_the_class = node.attr == "from_float"
        return self._program.call_of(node) is not None and (owner.endswith("()") or is_for_the_class)

    def _report_missing(self, at: Range, owner: str, name: str, members: Iterable[str]) -> None:
        full_name = f"{owner}.{name}"
        advice = advice_for(full_name)
        if in_cpython(full_name) is not ABSENT:
            advice = advice or _what_it_has(members)
            self._report.error(at, "unsupported", f"`{_shown(full_name)}` is not available. {advice}")
            return
        fix = None
        near = nearest(name, members)
        if near and not advice:
            advice = f"Did you mean `{near}`?"
            fix = self._report.replace(at, near, f"Change to `{near}`")
        message = f"`{_shown(owner)}` has no `{name}`. {advice or _what_it_has(members)}"
        self._report.error(at, "unknown_member", message, fix)

    def _check_call(self, call: ast.Call) -> None:
        if self._program.builtin(call.func) in _TYPE_TESTS and len(call.args) == 2:
            self._check_type_test(call.args[1])
        name = self._name_of(call.func)
        if name is None:
            return
        if _is_only_a_hint(name):
            message = f"`{name}` is only for annotations here. Call a class, such as `list` or `dict`."
            self._report.error(call.func, "unsupported", message)
        function = _supplied_function(name)
        for keyword in call.keywords:
            if keyword.arg and _refuses(name, function, keyword.arg):
                self._report_keyword(keyword, name, function)
        most = _most_positional(name, function)
        if most is not None and len([each for each in call.args if not isinstance(each, ast.Starred)]) > most:
            advice = advice_for(name) or _how_to_call(function)
            message = f"`{_shown(name)}` takes at most {most} by position here. {advice}"
            self._report.error(call.args[most], "bad_call", message)
        if name.startswith("re.") and _is_bytes(argument(call, 0, "pattern")):
            message = "`re` works only on text here. Drop the `b`, and `decode()` the bytes first."
            self._report.error(call, "unsupported", message)

    def _report_keyword(self, keyword: ast.keyword, name: str, function: Definition | None) -> None:
        advice = advice_for(f"{name}:{keyword.arg}") or advice_for(name) or _how_to_call(function)
        self._report.error(keyword, "unsupported", f"`{keyword.arg}=` is not available. {advice}")

    def _check_type_test(self, kinds: ast.expr) -> None:
        for node in ast.walk(kinds):
            name = self._name_of(node) or ""
            if _is_only_a_hint(name):
                message = (
                    f"`{name}` is only for annotations here. Test for a class, such as `list` or `dict`."
                )
                self._report.error(node, "unsupported", message)

    def _check_bases(self, node: ast.ClassDef) -> None:
        for base in map(without_arguments, node.bases):
            name = self._name_of(base) or self._name_of(getattr(base, "func", base))
            if name == "typing.NamedTuple" and not isinstance(base, ast.Call):
                self._check_named_tuple(node)
            elif self._is_named_tuple(base):
                message = "A class cannot extend a named tuple. Use `@dataclass(frozen=True)` for both."
                self._report.error(base, "unsupported", message)
            elif name and not _is_extendable(name) and not name.endswith("JSONDecodeError"):
                message = f"A class cannot extend `{_shown(name)}`. {_instead_of_extending(name)}"
                self._report.error(base, "unsupported", message)

    def _is_named_tuple(self, node: ast.expr) -> bool:
        """Says whether the node names a class that was made as a named tuple."""
        if isinstance(node, ast.Call):
            return False
        makers: list[ast.expr] = []
        for origin in self._program.origins(node):
            if isinstance(origin, ast.ClassDef):
                makers += origin.bases
            elif isinstance(origin, ast.Call):
                makers.append(origin.func)
        return any(self._name_of(maker) in _NAMED_TUPLES for maker in makers)

    def _check_named_tuple(self, node: ast.ClassDef) -> None:
        for member in node.body:
            if not isinstance(member, ast.AnnAssign | ast.Expr | ast.Pass):
                message = "A `NamedTuple` holds only fields here. Use `@dataclass(frozen=True)` for more."
                self._report.error(member, "unsupported", message)


def _attributes_of(owner: str) -> list[str] | None:
    """Gives the attributes of a module, a class or an instance, or None where they are not known."""
    if owner == "urllib":
        return ["parse"]
    members = members_of(owner)
    if members is not None:
        return list(members)
    original = in_cpython(owner)
    is_the_engines = owner.startswith(("datetime.", "decimal.", "collections.", "random."))
    if not is_the_engines or not inspect.isclass(original):
        return None
    lacking = engine.LACKING.get(owner, "").split()
    names = [name for name in dir(original) if name not in lacking]
    if owner == "decimal.Context()":
        names += ["flags", "traps"]  # CPython lists these nowhere.
    return names


def _is_only_a_hint(name: str) -> bool:
    is_a_value_of_typing = name.startswith("typing.") and isinstance(definition_of(name), ast.Name)
    return is_a_value_of_typing and name not in _REAL_CLASSES


def _must_be_called(owner: str, name: str) -> bool:
    kind = owner.removesuffix("()")
    if kind not in engine.CALLED_ONLY or kind.rpartition(".")[2] in METHODS.get(name, ()):
        return False
    return callable(in_cpython(f"{owner}.{name}"))


def _supplied_function(name: str) -> Definition | None:
    """Gives the function in `supplied/` that a call of this name runs, if its parameters are as written."""
    definition = definition_of(name)
    if isinstance(definition, ast.ClassDef):
        definition = definition_of(f"{name}().__init__")
    if isinstance(definition, Definition) and not definition.decorator_list:
        return definition
    return None


def _refuses(name: str, function: Definition | None, keyword: str) -> bool:
    if function is None:
        return keyword in engine.REFUSED_KEYWORDS.get(name, "").split()
    by_name = [*function.args.args, *function.args.kwonlyargs]
    return function.args.kwarg is None and keyword not in [parameter.arg for parameter in by_name]


def _most_positional(name: str, function: Definition | None) -> int | None:
    if function is None:
        return engine.MOST_POSITIONAL.get(name)
    if function.args.vararg:
        return None
    return len([parameter for parameter in positional(function) if parameter.arg != "self"])


def _is_extendable(name: str) -> bool:
    return name in _EXTENDABLE or isinstance(definition_of(name), ast.ClassDef)


def _instead_of_extending(name: str) -> str:
    original = in_cpython(name)
    if inspect.isclass(original) and issubclass(original, Exception):
        return "Extend `ValueError` or `Exception`."
    if name.startswith("csv."):
        return 'Pass the format itself: `delimiter=";"`.'
    return "Keep the value in an attribute, or use a dataclass."


def _how_to_call(function: Definition | None) -> str:
    if function is None:
        return "Remove it."
    return f"It is called as `{usage_of(function)}`."


def _what_it_has(members: Iterable[str]) -> str:
    public = sorted(name for name in members if not name.startswith("_"))
    return f"It has {', '.join(public)}."


def _is_bytes(node: ast.expr | None) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, bytes)


def _shown(name: str) -> str:
    return name.replace("()", "")
