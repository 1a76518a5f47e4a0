"""Works out which variable each name in a syntax tree stands for, by Python's scoping rules."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

Definition = ast.FunctionDef | ast.AsyncFunctionDef
Function = Definition | ast.Lambda
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


@dataclass(eq=False)
class Symbol:
    """One variable of the code, with the places that write and read it."""

    # The nodes that give it a value: assignment targets, parameters, definitions, imports.
    bindings: list[ast.AST] = field(default_factory=list)
    reads: list[ast.Name] = field(default_factory=list)


@dataclass(eq=False)
class Scope:
    """The variables of a module, a function, a class or a comprehension."""

    node: ast.AST
    outer: "Scope | None" = None
    variables: dict[str, Symbol] = field(default_factory=dict)
    declared_global: set[str] = field(default_factory=set)
    declared_nonlocal: set[str] = field(default_factory=set)

    def visible(self) -> Iterator["Scope"]:
        """Gives the scopes whose names can be read here, from this one out. That skips outer classes."""
        scope: Scope | None = self
        while scope:
            if scope is self or not isinstance(scope.node, ast.ClassDef):
                yield scope
            scope = scope.outer

    @property
    def file(self) -> "Scope":
        """The top-level scope of the file that it is in."""
        *_, outermost = self.visible()
        return outermost

    def visible_names(self) -> Iterator[str]:
        for scope in self.visible():
            yield from scope.variables

    def find(self, name: str) -> Symbol | None:
        for scope in self.visible():
            if name in scope.declared_global:
                return self.file.variables.get(name)
            if name in scope.variables:
                return scope.variables[name]
        return None


class Scopes:
    """Each node's parent and scope, and each name's variable. It walks the tree once, without recursion."""

    def __init__(self, tree: ast.Module) -> None:
        self.parent: dict[ast.AST, ast.AST] = {}
        self.scope_of: dict[ast.AST, Scope] = {}
        self.module = self.add(tree)
        # Every node but the `Load`, `Store` and `Del` marks. A parent comes before its children.
        self.nodes = list(self.scope_of)

    def add(self, tree: ast.Module) -> Scope:
        """Takes in a file's tree, and gives its top-level scope."""
        module = Scope(tree)
        known = len(self.scope_of)
        self._walk(module)
        nodes = list(self.scope_of)[known:]
        for node in nodes:
            if name := bound_name(node):
                self._bind(name, node)
        for node in nodes:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                variable = self.variable(node)
                if variable:
                    variable.reads.append(node)
        return module

    def variable(self, name: ast.Name) -> Symbol | None:
        """Gives the variable that the name stands for, or None if the code defines none."""
        return self.scope_of[name].find(name.id)

    def builtin(self, node: ast.AST) -> str | None:
        """Gives the node's name, if it is a name that the author has given no meaning here."""
        if isinstance(node, ast.Name) and node in self.scope_of and not self.variable(node):
            return node.id
        return None

    def call_of(self, node: ast.AST) -> ast.Call | None:
        """Gives the call in which the node is what gets called."""
        parent = self.parent[node]
        if isinstance(parent, ast.Call) and parent.func is node:
            return parent
        return None

    def _walk(self, module: Scope) -> None:
        pending: list[tuple[ast.AST, Scope]] = [(module.node, module)]
        evaluated_outside: dict[ast.AST, Scope] = {}
        while pending:
            node, scope = pending.pop()
            scope = evaluated_outside.get(node, scope)
            self.scope_of[node] = scope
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
            # `:=` in a comprehension assigns outside it.
            scope = next(outer for outer in scope.visible() if not isinstance(outer.node, Comprehension))
        if name in scope.declared_global:
            scope = scope.file
        while name in scope.declared_nonlocal and scope.outer:
            scope = scope.outer
        scope.variables.setdefault(name, Symbol()).bindings.append(node)


def _outer_parts(node: Function | Comprehension | ast.ClassDef) -> list[ast.AST]:
    """Gives the parts of the node that Python evaluates in the scope around it."""
    if isinstance(node, Comprehension):
        return [node.generators[0].iter]
    if isinstance(node, ast.ClassDef):
        return [*node.decorator_list, *node.bases, *node.keywords]
    defaults = [*node.args.defaults, *filter(None, node.args.kw_defaults)]
    return [*defaults, *getattr(node, "decorator_list", ())]


def bound_name(node: ast.AST) -> str | None:
    """Gives the name that the node gives a value to, if any."""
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
