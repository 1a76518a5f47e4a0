"""Says what each module, and each class in one, has in the sandbox.

Things go by their full names, as `re.compile` does. `()` marks an instance: `re.Pattern().search`.
"""

import ast
import inspect
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module

from functions_app.airscript.modules import MODULES, allowed_modules, engine
from functions_app.airscript.scopes import Definition, Scopes
from functions_app.airscript.supplied import supplied_sources
from functions_app.airscript.trees import parse_module

# Each name, with the node that defines it where that is in `supplied/`.
Members = Mapping[str, ast.AST | None]
ABSENT = object()


@dataclass(frozen=True)
class ModuleMember:
    """A function, class or value of a module, as completion offers it."""

    name: str
    # As an author writes it: `sub(pattern, repl, string, count=0, flags=0)`.
    usage: str
    # One line about it, which may be blank.
    summary: str


def importable_modules() -> dict[str, tuple[ModuleMember, ...]]:
    """Lists the modules that may be imported here, in order of name, each with its members."""
    return {module: _described(module) for module in allowed_modules()}


@cache
def module_members(module: str) -> Members:
    """Gives the public names of one of MODULES."""
    if module not in supplied_sources():
        return dict.fromkeys(engine.MEMBERS.get(module, "").split())
    scopes = Scopes(parse_module(supplied_sources()[module]))
    members: dict[str, ast.AST | None] = {}
    for name, variable in scopes.module.variables.items():
        node = variable.bindings[-1]
        if not name.startswith("_") and not isinstance(scopes.parent[node], ast.Import):
            members[name] = node
    return members


def members_of(name: str) -> Members | None:
    """Gives all that a module has, or an instance of a class that we supply. For the rest it gives None."""
    if name in MODULES:
        return module_members(name)
    if name.endswith("()"):
        return _instance_members(name.removesuffix("()"))
    return None


def definition_of(name: str) -> ast.AST | None:
    """Gives the node in `supplied/` that defines the thing, if there is one."""
    owner, _, member = name.rpartition(".")
    return (members_of(owner) or {}).get(member)


def in_cpython(name: str) -> object:
    """Finds CPython's own thing of that name, or gives ABSENT. An instance is stood in for by its class."""
    module = next((module for module in MODULES if f"{name}.".startswith(f"{module}.")), None)
    if module is None:
        return ABSENT
    found: object = import_module(module)
    for part in name.removeprefix(module).replace("()", "").split(".")[1:]:
        found = getattr(found, part, ABSENT)
    return found


def _instance_members(class_name: str) -> Members | None:
    definition = definition_of(class_name)
    if not isinstance(definition, ast.ClassDef) or definition.bases:
        return None
    return _class_members(definition)


@cache
def _class_members(definition: ast.ClassDef) -> Members | None:
    members: dict[str, ast.AST | None] = dict.fromkeys(_assigned_attributes(definition))
    for statement in definition.body:
        if isinstance(statement, Definition):
            members[statement.name] = statement
        elif isinstance(statement, ast.Assign):
            members.update(dict.fromkeys(map(ast.unparse, statement.targets)))
    if "__new__" in members:
        return None  # Calling it gives something else.
    return members


def _assigned_attributes(definition: ast.ClassDef) -> Iterator[str]:
    for node in ast.walk(definition):
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            yield node.attr


@cache
def _described(module: str) -> tuple[ModuleMember, ...]:
    return tuple(_describe(module, name) for name in sorted(module_members(module)))


def _describe(module: str, name: str) -> ModuleMember:
    node = module_members(module)[name]
    if isinstance(node, Definition):
        return ModuleMember(name, usage_of(node), _first_line(ast.get_docstring(node)))
    if isinstance(node, ast.ClassDef):
        return ModuleMember(name, name, _first_line(ast.get_docstring(node)))
    original = in_cpython(f"{module}.{name}")
    if not inspect.isroutine(original) and not inspect.isclass(original):
        return ModuleMember(name, name, "")
    return ModuleMember(name, _original_usage(f"{module}.{name}", original), _first_line(original.__doc__))


def usage_of(function: Definition) -> str:
    """Writes a supplied function or method as it is called."""
    parameters = ast.unparse(function.args).removeprefix("self").removeprefix(", ")
    call = f"{function.name}({parameters})"
    if isinstance(function, ast.AsyncFunctionDef):
        return f"await {call}"
    return call


def _original_usage(full_name: str, original: object) -> str:
    name = full_name.rpartition(".")[2]
    refused = engine.REFUSED_KEYWORDS.get(full_name, "").split()
    # Some of CPython's functions do not tell their parameters.
    with suppress(ValueError, TypeError):
        signature = inspect.signature(original)  # type: ignore[arg-type]
        taken = [each for each in signature.parameters.values() if each.name not in refused]
        return f"{name}{signature.replace(parameters=taken)}"
    return f"{name}(…)"


def _first_line(text: str | None) -> str:
    return (text or "").strip().partition("\n")[0]
