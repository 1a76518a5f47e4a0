"""Rewrites the everyday forms that Monty lacks into ones that it has, with help from the prelude."""

import ast
from typing import Any

from functions_app.airscript.lowering.exceptions import EXCEPTIONS
from functions_app.airscript.lowering.methods import METHODS, SUPPLIED, TYPES
from functions_app.airscript.scopes import Scopes
from functions_app.airscript.trees import parse_expression

Function = ast.FunctionDef | ast.AsyncFunctionDef

SEARCHES = ("any", "all", "next")
_CONVERSIONS = {ord("s"): "str", ord("r"): "repr", ord("a"): "_ascii"}


class Rewriter(ast.NodeTransformer):
    def __init__(self, tree: ast.Module, prefix: str) -> None:
        self.prefix = prefix
        # What the result needs of the prelude.
        self.used: set[str] = set()
        self.scopes = Scopes(tree)
        self.decorated = {
            member.name
            for node in self.scopes.nodes
            if isinstance(node, ast.ClassDef)
            for member in node.body
            if isinstance(member, Function) and member.decorator_list
        }

    def visit(self, node: ast.AST) -> Any:
        method = getattr(self, f"visit_{type(node).__name__}", self.generic_visit)
        result = method(node)
        for each in result if isinstance(result, list) else [result]:
            if not hasattr(each, "lineno"):
                ast.copy_location(each, node)
        return result

    def _name(self, name: str) -> ast.Name:
        return ast.Name(self.prefix + name, ast.Load())

    def _call(self, helper: str, *args: ast.expr) -> ast.Call:
        self.used.add(helper)
        return ast.Call(self._name(helper), list(args), [])

    # Classes

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        self.generic_visit(node)
        node.body = [each for member in node.body for each in _undecorated(member)]
        return node

    def _inherited(self, node: ast.Attribute) -> ast.expr | None:
        """`super().name`, in a method of a class with at most one base."""
        match enclosing_method(node, self.scopes):
            case (owner, instance):
                self.used.add("object")
                base = _unplaced(owner.bases[0]) if owner.bases else self._name("object")
                return self._call("_inherited", base, ast.Constant(node.attr), ast.Name(instance, ast.Load()))
        return None

    # Statements

    def visit_Delete(self, node: ast.Delete) -> list[ast.stmt]:
        return [statement for target in node.targets for statement in self._deletions(target)]

    def _deletions(self, target: ast.expr) -> list[ast.stmt]:
        if isinstance(target, ast.Tuple | ast.List):
            return [statement for each in target.elts for statement in self._deletions(each)]
        if not isinstance(target, ast.Subscript):
            return [ast.Delete([target])]
        key = self._slice_call(target.slice) if isinstance(target.slice, ast.Slice) else target.slice
        return [ast.Expr(self._call("_delete", self.visit(target.value), self.visit(key)))]

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        # Monty's own adds the condition to the message.
        self.generic_visit(node)
        self.used.add("AssertionError")
        error = self._call("_exception", self._name("AssertionError"), *filter(None, [node.msg]))
        return ast.If(ast.UnaryOp(ast.Not(), node.test), [ast.Raise(error, None)], [])

    def visit_match_case(self, node: ast.match_case) -> ast.AST:
        node.guard = node.guard and self.visit(node.guard)
        node.body = self._statements(node.body)
        return node

    def _statements(self, body: list[ast.stmt]) -> list[ast.stmt]:
        block = ast.Module(body, [])
        self.generic_visit(block)
        return block.body

    # Expressions

    def visit_Slice(self, node: ast.Slice) -> ast.AST:
        # Monty overlooks the names that a lambda captures inside `[a:b]`, and then crashes.
        has_lambda = any(isinstance(each, ast.Lambda) for each in ast.walk(node))
        return self.generic_visit(self._slice_call(node) if has_lambda else node)

    def _slice_call(self, node: ast.Slice) -> ast.Call:
        bounds = (node.lower, node.upper, node.step)
        return self._call("slice", *(each or ast.Constant(None) for each in bounds))

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        # Python 3.11 cannot print every f-string that has rewritten code inside.
        parts = [self.visit(part) for part in node.values]
        return (
            parts[0]
            if len(parts) == 1
            else _method_call(ast.Constant(""), "join", ast.List(parts, ast.Load()))
        )

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.expr:
        value = self.visit(node.value)
        if node.conversion in _CONVERSIONS:
            value = self._call(_CONVERSIONS[node.conversion], value)
        if node.format_spec:
            return self._call("_format", value, self.visit(node.format_spec))
        return self._call("format", value)

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.expr:
        # Monty's is a list, which `next` refuses and which a second loop would go through again.
        self.generic_visit(node)
        return self._call("iter", ast.ListComp(node.elt, node.generators))

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        name = node.attr
        read = name in METHODS or name in SUPPLIED or name in self.decorated
        return self._attribute(node, indirect=read and isinstance(node.ctx, ast.Load))

    def _attribute(self, node: ast.Attribute, *, indirect: bool) -> ast.expr:
        match node.value:
            case ast.Call(func=func) if self.scopes.builtin(func) == "super" and (
                found := self._inherited(node)
            ):
                return found
            case ast.Attribute(value=ast.Name(id="json") as module, attr="decoder"):
                node.value = module
        owner = node.value = self.visit(node.value)
        return self._call("_getattr", owner, ast.Constant(node.attr)) if indirect else node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        name = self.scopes.builtin(node.func)
        if name in SEARCHES and (search := self._search(name, node)):
            return search
        if name == "object" and not node.args:
            return self._call("_Object")
        if isinstance(node.func, ast.Attribute):
            node.func = self._attribute(node.func, indirect=self._is_indirect_call(node.func, node.keywords))
        else:
            node.func = self.visit(node.func)
        node.args = [self.visit(each) for each in node.args]
        node.keywords = [self.visit(each) for each in node.keywords]
        if name in EXCEPTIONS and not node.keywords:
            # Monty's exceptions take one string at most.
            return self._call("_exception", node.func, *node.args)
        return node

    def _is_indirect_call(self, method: ast.Attribute, keywords: list[ast.keyword]) -> bool:
        return (
            method.attr in SUPPLIED
            or method.attr in self.decorated
            or (method.attr == "sort" and bool(keywords))
            or self.scopes.builtin(method.value) in TYPES
        )

    # Stopping early. The result is still a comprehension, so `:=` and calls of `air` work inside it.

    def _search(self, name: str, call: ast.Call) -> ast.expr | None:
        if call.keywords or not 0 < len(call.args) <= (2 if name == "next" else 1):
            return None
        source, *default = call.args
        if any(isinstance(node, ast.NamedExpr) for each in default for node in ast.walk(each)):
            return None  # Not allowed where the default is about to go.
        if not (generator := self._as_generator(source)):
            return None
        self.generic_visit(generator)
        gate, loops = self._name("gate"), generator.generators
        opened = self._call("_Gate", loops[0].iter, *map(self.visit, default))
        opening = ast.comprehension(gate, ast.List([opened], ast.Load()), [], 0)
        loops[0].iter = gate
        for inner in loops[1:]:
            inner.iter = _method_call(gate, "over", inner.iter)
        if name == "next":
            found = _method_call(
                gate, "first", ast.ListComp(_method_call(gate, "stop", generator.elt), loops)
            )
            return ast.Subscript(ast.ListComp(found, [opening]), ast.Constant(0), ast.Load())
        loops[-1].ifs.append(generator.elt if name == "any" else ast.UnaryOp(ast.Not(), generator.elt))
        hits = ast.ListComp(_method_call(gate, "stop", ast.Constant(True)), [opening, *loops])
        return self._call("bool", hits) if name == "any" else ast.UnaryOp(ast.Not(), hits)

    def _as_generator(self, source: ast.expr) -> ast.GeneratorExp | None:
        match source:
            case ast.GeneratorExp():
                return source
            case ast.Call(func=func, args=[_, _], keywords=[]) if self.scopes.builtin(func) in (
                "map",
                "filter",
            ):
                unpacks = any(isinstance(each, ast.Starred) for each in source.args)
                if unpacks or any(isinstance(node, ast.NamedExpr) for node in ast.walk(source)):
                    return None
                function, item = self._name("function"), self._name("item")
                result = ast.Call(function, [item], [])
                pair = ast.Tuple([function, item], ast.Store())
                loop = ast.comprehension(pair, self._call("_paired", *source.args), [], 0)
                if self.scopes.builtin(func) == "map":
                    return ast.GeneratorExp(result, [loop])
                loop.ifs.append(result)
                return ast.GeneratorExp(item, [loop])
        return None


def _method_call(owner: ast.expr, name: str, argument: ast.expr) -> ast.Call:
    return ast.Call(ast.Attribute(owner, name, ast.Load()), [argument], [])


def enclosing_method(node: ast.AST, scopes: Scopes) -> tuple[ast.ClassDef, str] | None:
    """The class, and the name of `self`, if the node stands directly in a method."""
    scope = scopes.scope_of[node]
    if not (isinstance(scope.node, Function) and scope.outer and isinstance(scope.outer.node, ast.ClassDef)):
        return None
    parameters = [*scope.node.args.posonlyargs, *scope.node.args.args]
    return (scope.outer.node, parameters[0].arg) if parameters else None


def _unplaced(original: ast.expr) -> ast.expr:
    """A copy for use on another line."""
    copy = parse_expression(ast.unparse(original))
    for node in ast.walk(copy):
        vars(node).pop("lineno", None)
    return copy


def _undecorated(member: ast.stmt) -> list[ast.stmt]:
    """Monty refuses `@decorator` in a class, but takes `method = decorator(method)`."""
    if not isinstance(member, Function) or not member.decorator_list:
        return [member]
    value: ast.expr = ast.Name(member.name, ast.Load())
    for decorator in reversed(member.decorator_list):
        value = ast.Call(decorator, [value], [])
    member.decorator_list = []
    return [member, ast.Assign([ast.Name(member.name, ast.Store())], value, lineno=member.lineno)]
