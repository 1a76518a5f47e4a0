"""Works out which module, or which thing from one, an expression is sure to stand for."""

import ast
import re
from collections.abc import Iterator

from functions_app.airscript.linking import Linked
from functions_app.airscript.modules import MODULES
from functions_app.airscript.modules.members import in_cpython, module_members
from functions_app.airscript.scopes import Scope, Symbol
from functions_app.airscript.supplied import SANDBOX_PREFIX

# How many variables a value is followed through, and how many assignments each may have.
_MOST_HOPS = 8
_MOST_BINDINGS = 8
# The class of what a function gives, by a pattern for the function's name.
_RESULTS = {
    r"re\.compile": "re.Pattern",
    r"re\.(Pattern\(\)\.)?(search|match|fullmatch)": "re.Match",
    r"datetime\.(date\.today|date\.from\w+|datetime\(\)\.date)": "datetime.date",
    r"datetime\.datetime\.(now|from\w+|strptime)": "datetime.datetime",
    r"decimal\.getcontext": "decimal.Context",
    r"dataclasses\.field": "dataclasses.Field",
    r"hashlib\.(md5|sha\w+|blake\w+|new)": "hashlib.HASH",
    r"hmac\.new": "hmac.HMAC",
    r"uuid\.uuid\d": "uuid.UUID",
}


class References:
    """Gives the full names of expressions, as members.py spells them. It follows them into libraries."""

    def __init__(self, scopes: Linked) -> None:
        self._scopes = scopes
        self._known: dict[Symbol | ast.AST, str | None] = {}
        self._hops = 0
        # For each file, the names that `from module import *` brings, each with its full name.
        files = [scopes.module, *scopes.libraries.values()]
        self._starred_in = {file: dict(self._starred_names(file)) for file in files}
        self.starred = self._starred_in[scopes.module]

    def name_of(self, node: ast.AST) -> str | None:
        """Gives `re.compile` for that expression however it was imported, and None for the author's own."""
        if node not in self._known:
            self._known[node] = self._find(node)
        return self._known[node]

    def _find(self, node: ast.AST) -> str | None:
        match node:
            case ast.Name() if node in self._scopes.scope_of:
                return self._of_name(node)
            case ast.Attribute(value=owner, attr=attribute):
                if variable := self._scopes.library_variable(node):
                    return self._of_variable(variable)
                if owner_name := self.name_of(owner):
                    return f"{owner_name}.{attribute}"
            case ast.Call(func=function):
                if function_name := self.name_of(function):
                    return _result_of(function_name)
        return None

    def _of_name(self, node: ast.Name) -> str | None:
        variable = self._scopes.variable(node)
        if variable is None:
            if node.id == "json":
                return "json"
            file = self._scopes.scope_of[node].file
            return self._starred_in[file].get(node.id)
        return self._of_variable(variable)

    def _of_variable(self, variable: Symbol) -> str | None:
        if variable not in self._known:
            # Set first, in case its value is made from itself.
            self._known[variable] = None
            self._known[variable] = self._of_bindings(variable.bindings)
        return self._known[variable]

    def _of_bindings(self, bindings: list[ast.AST]) -> str | None:
        if self._hops == _MOST_HOPS:
            return None
        if not all(isinstance(binding, ast.alias) for binding in bindings) and len(bindings) > _MOST_BINDINGS:
            return None
        self._hops += 1
        names = {self._of_binding(binding) for binding in bindings}
        self._hops -= 1
        if len(names) > 1:
            return None
        return names.pop()

    def _of_binding(self, binding: ast.AST) -> str | None:
        if variable := self._scopes.library_variable(binding):
            return self._of_variable(variable)
        statement = self._scopes.parent[binding]
        if isinstance(binding, ast.alias):
            return _imported_as(statement, binding)
        if isinstance(statement, ast.Assign | ast.AnnAssign | ast.NamedExpr) and statement.value:
            return self.name_of(statement.value)
        return None

    def _starred_names(self, file: Scope) -> Iterator[tuple[str, str]]:
        star = file.variables.get("*")
        if star is None:
            return
        statements = [self._scopes.parent[each] for each in star.bindings]
        for module in dict.fromkeys(as_written(module_named_in(each)) for each in statements):
            if module in MODULES:
                yield from ((name, f"{module}.{name}") for name in module_members(module))


def as_written(module: str) -> str:
    """Gives a module's name without what lowering puts before that of a supplied one."""
    return module.removeprefix(SANDBOX_PREFIX)


def module_named_in(statement: ast.AST) -> str:
    """Gives the module after `from`."""
    assert isinstance(statement, ast.ImportFrom)
    return "." * statement.level + (statement.module or "")


def imported_module(statement: ast.AST, alias: ast.alias) -> str:
    """Gives the module that one name of an import statement needs."""
    if not isinstance(statement, ast.ImportFrom):
        return alias.name
    module = module_named_in(statement)
    if module == "urllib" or f"{module}.{alias.name}" == "collections.abc":
        return f"{module}.{alias.name}"
    return module


def _imported_as(statement: ast.AST, alias: ast.alias) -> str | None:
    module = as_written(imported_module(statement, alias))
    if module not in MODULES:
        return None
    if isinstance(statement, ast.ImportFrom):
        return f"{as_written(module_named_in(statement))}.{alias.name}"
    if alias.asname:
        return module
    return module.partition(".")[0]


def _result_of(function: str) -> str | None:
    for pattern, result in _RESULTS.items():
        if re.fullmatch(pattern, function):
            return f"{result}()"
    if not function.endswith("()") and isinstance(in_cpython(function), type):
        return f"{function}()"
    return None
