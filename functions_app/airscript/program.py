"""Follows values through a function's code, above all `air`, without running it."""

import ast
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from functions_app.airscript.scopes import Function, Scopes, Symbol
from functions_app.airscript.surface import MEMBERS
from functions_app.airscript.trees import parse_module

# A value that takes more steps to follow counts as unknown, which keeps every check linear.
_MOST_STEPS = 300
_MOST_HOPS = 24
Definition = ast.FunctionDef | ast.AsyncFunctionDef


class Program(Scopes):
    def __init__(self, tree: ast.Module) -> None:
        super().__init__(tree)
        self.tree = tree
        self.calls = [node for node in self.nodes if isinstance(node, ast.Call)]
        runs = [node for node in tree.body if isinstance(node, Definition) and node.name == "run"]
        self.run = runs[-1] if runs else None
        self._air = positional(self.run)[:1] if self.run else []
        self._origins: dict[Symbol | ast.AST, list[ast.AST]] = {}
        # What the code's own classes define, by name: `self.x = …` and methods.
        self.attributes: dict[str, list[ast.AST]] = defaultdict(list)
        self._passed: dict[ast.AST, list[ast.AST]] = defaultdict(list)
        for node in self.nodes:
            self._note_attribute(node)
        for call in self.calls:
            self._note_arguments(call)

    def origins(self, node: ast.AST) -> list[ast.AST]:
        """Every node that the value may come from, through assignments, parameters and choices."""
        key = (self.variable(node) if isinstance(node, ast.Name) else None) or node
        if key not in self._origins:
            self._origins[key] = self._trace(node)
        return self._origins[key]

    def is_air(self, node: ast.AST) -> bool:
        origins = [each for each in self.origins(node) if not is_none(each)]
        return bool(origins) and all(
            isinstance(each, ast.arg) and (each in self._air or each.arg == "air") for each in origins
        )

    def is_json(self, node: ast.AST) -> bool:
        if not (isinstance(node, ast.Name) and node.id == "json"):
            return False
        variable = self.variable(node)
        return not variable or all(isinstance(each, ast.alias) for each in variable.bindings)

    def member(self, node: ast.AST) -> str | None:
        """The name of the member of `air` that `node` is, also through an alias."""
        match self.origins(node):
            case [ast.Attribute(value=owner, attr=name)] if name in MEMBERS and self.is_air(owner):
                return name
        return None

    @cached_property
    def air_calls(self) -> dict[ast.Call, str]:
        return {call: name for call in self.calls if (name := self.member(call.func))}

    def texts(self, node: ast.AST, depth: int = 3) -> list[str] | None:
        """Every string that `node` can be, or None when that cannot be worked out."""
        found: list[str] = []
        for origin in self.origins(node):
            if (texts := self._spelled_out(origin, depth)) is None:
                return None
            found += texts
        return list(dict.fromkeys(found)) or None

    def callee(self, call: ast.Call) -> Function | None:
        """The code's own function, method or constructor that `call` runs, when there is just one."""
        found: Sequence[ast.AST] = ()
        if isinstance(call.func, ast.Attribute):
            found = self.attributes.get(call.func.attr, ())
        elif isinstance(call.func, ast.Name) and (variable := self.variable(call.func)):
            found = self._sources(variable.bindings[0]) if len(variable.bindings) == 1 else ()
        if len(found) == 1 and isinstance(found[0], ast.ClassDef):
            found = [each for each in found[0].body if getattr(each, "name", "") == "__init__"]
        return found[0] if len(found) == 1 and isinstance(found[0], Function) else None

    def _spelled_out(self, node: ast.AST, depth: int) -> list[str] | None:
        match node:
            case ast.Constant(value=str(text)):
                return [text]
            case ast.BinOp(op=ast.Add()) | ast.JoinedStr() if depth:
                texts = [""]
                for part in [node.left, node.right] if isinstance(node, ast.BinOp) else node.values:
                    endings = self.texts(part, depth - 1)
                    if not endings or len(texts) * len(endings) > 16 or len(texts[0]) > 1000:
                        return None
                    texts = [text + ending for text in texts for ending in endings]
                return texts
            case ast.FormattedValue(conversion=-1, format_spec=None):
                return self.texts(node.value, depth)
        return None

    def _note_attribute(self, node: ast.AST) -> None:
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) and _is_on_self(node):
            self.attributes[node.attr].append(node)
        elif isinstance(node, Definition) and isinstance(self.parent[node], ast.ClassDef):
            self.attributes[node.name].append(node)

    def _note_arguments(self, call: ast.Call) -> None:
        if not (function := self.callee(call)):
            return
        parameters = positional(function)
        if (
            isinstance(self.parent[function], ast.ClassDef)
            and parameters
            and parameters[0].arg in ("self", "cls")
        ):
            parameters = parameters[1:]
        defaults = dict(zip(reversed(parameters), reversed(function.args.defaults), strict=False))
        defaults |= {
            p: d for p, d in zip(function.args.kwonlyargs, function.args.kw_defaults, strict=True) if d
        }
        for index, parameter in enumerate(parameters + function.args.kwonlyargs):
            given = argument(call, index if index < len(parameters) else None, parameter.arg)
            self._passed[parameter].append(
                given or (call if is_spread(call) else defaults.get(parameter, call))
            )

    def _trace(self, start: ast.AST) -> list[ast.AST]:
        origins, hops, pending = [], {start: 0}, [start]
        for node in pending:
            sources = self._sources(node)
            if len(hops) + len(sources) > _MOST_STEPS or hops[node] > _MOST_HOPS:
                return [self.tree]
            if node in sources:
                origins.append(node)
            new = {each: hops[node] + 1 for each in sources if each not in hops}
            pending += new
            hops |= new
        return origins

    def _sources(self, node: ast.AST) -> Sequence[ast.AST]:
        """One step back. A node that is its own source is an origin."""
        match node:
            case ast.Name(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
                return list(self._assigned(node)) or [node]
            case ast.Name() if variable := self.variable(node):
                return variable.bindings
            case ast.Attribute() if _is_on_self(node):
                return self.attributes.get(node.attr) or [node]
            case ast.arg() if node not in self._air:
                return self._passed.get(node) or [node]
            case ast.IfExp():
                return [node.body, node.orelse]
            case ast.BoolOp():
                return node.values
            case ast.NamedExpr():
                return [node.value]
        return [node]

    def _assigned(self, target: ast.AST) -> Iterator[ast.AST]:
        match self.parent[target]:
            case ast.Assign(value=value) | ast.AnnAssign(value=value) | ast.NamedExpr(value=value) if value:
                yield value
            case ast.For(iter=source) | ast.comprehension(iter=source):
                yield from self._items(source)
            case ast.Tuple(elts=targets) as group if len(targets) < 16:
                match self.parent[group]:
                    case ast.Assign(value=ast.Tuple(elts=values)) if len(values) == len(targets):
                        yield dict(zip(targets, values, strict=True))[target]  # type: ignore[index]

    def _items(self, source: ast.AST) -> Sequence[ast.AST]:
        """The items of a literal collection, written in place or held in a constant."""
        if (
            isinstance(source, ast.Name)
            and (variable := self.variable(source))
            and len(variable.bindings) == 1
        ):
            assignment = self.parent[variable.bindings[0]]
            may_grow = any(
                isinstance(self.parent[read], ast.Attribute) for read in variable.reads[:_MOST_STEPS]
            )
            if isinstance(assignment, ast.Assign) and not may_grow:
                source = assignment.value
        return source.elts[:_MOST_STEPS] if isinstance(source, ast.Tuple | ast.List | ast.Set) else ()


@lru_cache(maxsize=1)
def read_program(code: str) -> Program:
    """Raises one of UNPARSABLE. Cached because the checker and the scanner read the same code in turn."""
    with warnings.catch_warnings(action="ignore"):
        return Program(parse_module(code))


UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


def positional(function: Function) -> list[ast.arg]:
    return function.args.posonlyargs + function.args.args


def argument(call: ast.Call, index: int | None, name: str) -> ast.expr | None:
    if index is not None and index < len(call.args):
        return call.args[index]
    return next((keyword.value for keyword in call.keywords if keyword.arg == name), None)


def is_spread(call: ast.Call) -> bool:
    return any(isinstance(each, ast.Starred) for each in call.args) or any(not k.arg for k in call.keywords)


def is_none(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def _is_on_self(node: ast.Attribute) -> bool:
    return isinstance(node.value, ast.Name) and node.value.id == "self"
