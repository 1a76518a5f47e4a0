"""Which variable each name in a syntax tree stands for, by Python's scoping rules."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


@dataclass(eq=False)
class Symbol:
    # The nodes that give it a value: assignment targets, parameters, definitions, imports.
    bindings: list[ast.AST] = field(default_factory=list)
    reads: list[ast.Name] = field(default_factory=list)


@dataclass(eq=False)
class Scope:
    node: ast.AST
    outer: "Scope | None" = None
    variables: dict[str, Symbol] = field(default_factory=dict)
    declared_global: set[str] = field(default_factory=set)
    declared_nonlocal: set[str] = field(default_factory=set)

    def visible(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            if scope is self or not isinstance(scope.node, ast.ClassDef):
                yield scope
            scope = scope.outer

    def find(self, name: str) -> Symbol | None:
        for scope in self.visible():
            if name in scope.declared_global:
                return [*self.visible()][-1].variables.get(name)
            if name in scope.variables:
                return scope.variables[name]
        return None


class Scopes:
    """Walks the tree once, without recursion."""

    def __init__(self, tree: ast.Module) -> None:
        self.module = Scope(tree)
        self.parent: dict[ast.AST, ast.AST] = {}
        self.scope_of: dict[ast.AST, Scope] = {}
        self._walk(tree)
        self.nodes = list(self.scope_of)
        for node in self.nodes:
            if name := bound_name(node):
                self._bind(name, node)
        for node in self.nodes:
            if (
                isinstance(node, ast.Name)
                and isinstance(node.ctx, ast.Load)
                and (found := self.variable(node))
            ):
                found.reads.append(node)

    def variable(self, name: ast.Name) -> Symbol | None:
        return self.scope_of[name].find(name.id)

    def builtin(self, node: ast.AST) -> str | None:
        """The name, if the node is one that the author has given no meaning here."""
        if isinstance(node, ast.Name) and node in self.scope_of and not self.variable(node):
            return node.id
        return None

    def _walk(self, tree: ast.Module) -> None:
        pending: list[tuple[ast.AST, Scope]] = [(tree, self.module)]
        evaluated_outside: dict[ast.AST, Scope] = {}
        while pending:
            node, scope = pending.pop()
            self.scope_of[node] = scope = evaluated_outside.get(node, scope)
            if isinstance(node, Function | Comprehension | ast.ClassDef):
                evaluated_outside.update(dict.fromkeys(_outer_parts(node), scope))
                scope = Scope(node, scope)
            elif isinstance(node, ast.Global):
                scope.declared_global.update(node.names)
            elif isinstance(node, ast.Nonlocal):
                scope.declared_nonlocal.update(node.names)
            for child in reversed(list(ast.iter_child_nodes(node))):
                if not isinstance(child, ast.expr_context):
                    self.parent[child] = node
                    pending.append((child, scope))

    def _bind(self, name: str, node: ast.AST) -> None:
        scope = self.scope_of[node]
        if isinstance(self.parent[node], ast.NamedExpr):
            scope = next(each for each in scope.visible() if not isinstance(each.node, Comprehension))
        if name in scope.declared_global:
            scope = self.module
        while name in scope.declared_nonlocal and scope.outer:
            scope = scope.outer
        scope.variables.setdefault(name, Symbol()).bindings.append(node)


def _outer_parts(node: Function | Comprehension | ast.ClassDef) -> list[ast.AST]:
    if isinstance(node, Comprehension):
        return [node.generators[0].iter]
    if isinstance(node, ast.ClassDef):
        return [*node.decorator_list, *node.bases, *node.keywords]
    defaults = [*node.args.defaults, *filter(None, node.args.kw_defaults)]
    return [*defaults, *getattr(node, "decorator_list", ())]


def bound_name(node: ast.AST) -> str | None:
    match node:
        case ast.Name():
            return node.id if isinstance(node.ctx, ast.Store) else None
        case ast.arg():
            return node.arg
        case ast.alias():
            return node.asname or node.name.partition(".")[0]
        case ast.MatchMapping():
            return node.rest
    # Definitions, `except … as`, captures in `match`, and type parameters.
    return getattr(node, "name", None)
