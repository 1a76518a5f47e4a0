"""Rewrites the everyday forms that Monty lacks into ones that it has, with help from the prelude."""

import ast
from typing import Any

from functions_app.airscript.linking import Linked
from functions_app.airscript.lowering.erasing import TypeEraser
from functions_app.airscript.lowering.exceptions import EXCEPTIONS
from functions_app.airscript.lowering.methods import (
    HOLDING_FUNCTIONS,
    METHODS,
    OF_TIMES,
    SUPPLIED,
    TAKING_MANY_SETS,
    TYPES,
)
from functions_app.airscript.modules import MODULES, allowed_modules
from functions_app.airscript.modules.advice import refusal_of
from functions_app.airscript.modules.members import in_cpython, module_members
from functions_app.airscript.modules.references import (
    References,
    as_written,
    imported_module,
    module_named_in,
)
from functions_app.airscript.scopes import Definition, Scopes
from functions_app.airscript.trees import parse_expression

# Builtins that stop at the first item that settles their answer.
SEARCHES = ("any", "all", "next")
_CONVERSIONS = {ord("s"): "str", ord("r"): "repr", ord("a"): "_ascii"}


class Rewriter(ast.NodeTransformer):
    """Rewrites any of the files that `scopes` holds."""

    def __init__(self, scopes: Linked, prefix: str, *, is_authors: bool) -> None:
        self.prefix = prefix
        self.is_authors = is_authors
        # What the file that was last rewritten needs of the prelude.
        self.used: set[str] = set()
        self.scopes = scopes
        references = References(scopes)
        # Worked out now, since rewriting changes the assignments that they are followed through.
        self.full_names = {node: references.name_of(node) for node in scopes.all_nodes}
        self._eraser = TypeEraser(scopes, self.full_names)
        # The names of decorated methods, which the prelude's `_getattr` has to look up.
        self.decorated = {
            member.name
            for node in scopes.all_nodes
            if isinstance(node, ast.ClassDef)
            for member in node.body
            if isinstance(member, Definition) and member.decorator_list
        }

    def visit_Module(self, node: ast.Module) -> ast.AST:
        self.used = set()
        return self.generic_visit(self._eraser.visit(node))

    def visit(self, node: ast.AST) -> Any:
        """Rewrites a node. Whatever takes its place keeps its line."""
        method = getattr(self, f"visit_{type(node).__name__}", self.generic_visit)
        result = method(node)
        replacements = result if isinstance(result, list) else [result]
        for replacement in replacements:
            if not hasattr(replacement, "lineno"):
                ast.copy_location(replacement, node)
        return result

    def _name(self, name: str) -> ast.Name:
        return ast.Name(self.prefix + name, ast.Load())

    def _call(self, helper: str, *args: ast.expr) -> ast.Call:
        self.used.add(helper)
        return ast.Call(self._name(helper), list(args), [])

    # Imports

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> ast.stmt:
        """Makes the import of a module that was turned off after the code was saved fail."""
        for alias in node.names:
            module = as_written(imported_module(node, alias))
            if self.is_authors and module in MODULES and module not in allowed_modules():
                return ast.Raise(self._call("ImportError", ast.Constant(refusal_of(module))), None)
        return node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.stmt:
        module = as_written(module_named_in(node))
        if module == "__future__":
            return ast.Pass()
        if module in MODULES and node.names[0].name == "*":
            # A `*` would also bring the names that lowering adds to a supplied module.
            node.names = [ast.alias(name) for name in module_members(module)]
        return self.visit_Import(node)

    # Classes

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        self.generic_visit(node)
        node.body = [statement for member in node.body for statement in _undecorated(member)]
        return node

    def _inherited(self, node: ast.Attribute) -> ast.expr | None:
        """Rewrites `super().name`, in a method of a class with at most one base."""
        method = enclosing_method(node, self.scopes)
        if method is None:
            return None
        owner, instance = method
        self.used.add("object")
        if owner.bases:
            base = _unplaced(owner.bases[0])
        else:
            base = self._name("object")
        return self._call("_inherited", base, ast.Constant(node.attr), ast.Name(instance, ast.Load()))

    # Statements

    def visit_Delete(self, node: ast.Delete) -> list[ast.stmt]:
        return [statement for target in node.targets for statement in self._deletions(target)]

    def _deletions(self, target: ast.expr) -> list[ast.stmt]:
        if isinstance(target, ast.Tuple | ast.List):
            return [statement for item in target.elts for statement in self._deletions(item)]
        if not isinstance(target, ast.Subscript):
            return [ast.Delete([target])]
        key = target.slice
        if isinstance(key, ast.Slice):
            key = self._slice_call(key)
        return [ast.Expr(self._call("_delete", self.visit(target.value), self.visit(key)))]

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        # Monty's own adds the condition to the message.
        self.generic_visit(node)
        self.used.add("AssertionError")
        error = self._call("_exception", self._name("AssertionError"))
        if node.msg:
            error.args.append(node.msg)
        return ast.If(ast.UnaryOp(ast.Not(), node.test), [ast.Raise(error, None)], [])

    def visit_match_case(self, node: ast.match_case) -> ast.AST:
        # The pattern is left alone, since it can hold no call of a helper.
        if node.guard:
            node.guard = self.visit(node.guard)
        node.body = self._statements(node.body)
        return node

    def _statements(self, body: list[ast.stmt]) -> list[ast.stmt]:
        block = ast.Module(body, [])
        self.generic_visit(block)
        return block.body

    # Expressions

    def visit_Slice(self, node: ast.Slice) -> ast.AST:
        # Monty overlooks the names that a lambda captures inside `[a:b]`, and then crashes.
        if _contains(node, ast.Lambda):
            return self.generic_visit(self._slice_call(node))
        return self.generic_visit(node)

    def _slice_call(self, node: ast.Slice) -> ast.Call:
        bounds = [bound or ast.Constant(None) for bound in (node.lower, node.upper, node.step)]
        return self._call("slice", *bounds)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        # Python 3.11 cannot print every f-string that has rewritten code inside.
        parts: list[ast.expr] = [self.visit(part) for part in node.values]
        if len(parts) == 1:
            return parts[0]
        return _method_call(ast.Constant(""), "join", ast.List(parts, ast.Load()))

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
        needs_help = name in METHODS or name in SUPPLIED or name in self.decorated
        return self._attribute(node, indirect=needs_help and isinstance(node.ctx, ast.Load))

    def _attribute(self, node: ast.Attribute, *, indirect: bool) -> ast.expr:
        """Rewrites `owner.name`. An `indirect` one is read through the prelude's `_getattr`."""
        match node.value:
            case ast.Call(func=func) if self.scopes.builtin(func) == "super":
                if inherited := self._inherited(node):
                    return inherited
            case ast.Attribute(value=ast.Name(id="json") as module, attr="decoder"):
                node.value = module
        node.value = self.visit(node.value)
        if node.attr in OF_TIMES and isinstance(node.ctx, ast.Load):
            return self._call("_time_attribute", node.value, ast.Constant(node.attr))
        if indirect:
            return self._call("_getattr", node.value, ast.Constant(node.attr))
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        name = self.scopes.builtin(node.func)
        if name in SEARCHES:
            search = self._search(name, node)
            if search:
                return search
        if name == "object" and not node.args:
            return self._call("_Object")
        full_name = self.full_names.get(node.func) or ""
        if isinstance(node.func, ast.Attribute):
            node.func = self._attribute(node.func, indirect=self._is_indirect_call(node.func, node))
        else:
            node.func = self.visit(node.func)
        node.args = [self.visit(given) for given in node.args]
        node.keywords = [self.visit(keyword) for keyword in node.keywords]
        if full_name == "datetime.timedelta":
            return ast.Call(self._call("_taking_fractions", node.func), node.args, node.keywords)
        if (name in EXCEPTIONS or _is_exception(full_name)) and not node.keywords:
            # Monty's exceptions take one string at most.
            return self._call("_exception", node.func, *node.args)
        return node

    def _is_indirect_call(self, method: ast.Attribute, call: ast.Call) -> bool:
        return (
            method.attr in SUPPLIED
            or method.attr in HOLDING_FUNCTIONS
            or method.attr in self.decorated
            or (method.attr == "sort" and bool(call.keywords))
            or (method.attr in TAKING_MANY_SETS and _may_pass_several(call))
            or self.scopes.builtin(method.value) in TYPES
            or self._is_class_of_module(method.value)
        )

    def _is_class_of_module(self, node: ast.expr) -> bool:
        module, _, name = (self.full_names.get(node) or "").partition(".")
        return module in ("collections", "datetime") and name in TYPES

    # Stopping early. The result is still a comprehension, so `:=` and calls of `air` work inside it.

    def _search(self, name: str, call: ast.Call) -> ast.expr | None:
        """Rewrites `any`, `all` or `next` over a generator to stop early. None leaves the call as it is.

        The loops run over a `_Gate` of the prelude, which gives no more items once it is told to stop.
        """
        most_arguments = 2 if name == "next" else 1
        if call.keywords or not 1 <= len(call.args) <= most_arguments:
            return None
        source, *default = call.args
        if default and _contains(default[0], ast.NamedExpr):
            return None  # Not allowed where the default is about to go.
        generator = self._as_generator(source)
        if generator is None:
            return None
        self.generic_visit(generator)
        gate = self._name("gate")
        first_loop, *inner_loops = generator.generators
        new_gate = self._call("_Gate", first_loop.iter, *map(self.visit, default))
        # `for gate in [_Gate(items)]` is how a comprehension gives a value a name.
        opening = ast.comprehension(gate, ast.List([new_gate], ast.Load()), [], 0)
        first_loop.iter = gate
        for loop in inner_loops:
            loop.iter = _method_call(gate, "over", loop.iter)
        if name == "next":
            return _first_item(generator, gate, opening)
        if name == "any":
            return self._call("bool", _first_hit(generator.elt, generator, gate, opening))
        is_false = ast.UnaryOp(ast.Not(), generator.elt)
        return ast.UnaryOp(ast.Not(), _first_hit(is_false, generator, gate, opening))

    def _as_generator(self, source: ast.expr) -> ast.GeneratorExp | None:
        """Gives a generator expression as it is, and writes a plain `map` or `filter` as one."""
        if isinstance(source, ast.GeneratorExp):
            return source
        if not isinstance(source, ast.Call) or len(source.args) != 2 or source.keywords:
            return None
        name = self.scopes.builtin(source.func)
        if name not in ("map", "filter"):
            return None
        unpacks = any(isinstance(given, ast.Starred) for given in source.args)
        if unpacks or _contains(source, ast.NamedExpr):
            return None
        function = self._name("function")
        item = self._name("item")
        result = ast.Call(function, [item], [])
        pair = ast.Tuple([function, item], ast.Store())
        loop = ast.comprehension(pair, self._call("_paired", *source.args), [], 0)
        if name == "map":
            return ast.GeneratorExp(result, [loop])
        loop.ifs.append(result)
        return ast.GeneratorExp(item, [loop])


def _may_pass_several(call: ast.Call) -> bool:
    return len(call.args) > 1 or any(isinstance(given, ast.Starred) for given in call.args)


def _is_exception(full_name: str) -> bool:
    original = in_cpython(full_name)
    return isinstance(original, type) and issubclass(original, Exception)


def _first_item(generator: ast.GeneratorExp, gate: ast.Name, opening: ast.comprehension) -> ast.expr:
    """Builds `[gate.first([gate.stop(item) for …]) for gate in …][0]`."""
    items = ast.ListComp(_method_call(gate, "stop", generator.elt), generator.generators)
    first = _method_call(gate, "first", items)
    return ast.Subscript(ast.ListComp(first, [opening]), ast.Constant(0), ast.Load())


def _first_hit(
    test: ast.expr, generator: ast.GeneratorExp, gate: ast.Name, opening: ast.comprehension
) -> ast.expr:
    """Builds `[gate.stop(True) for gate in … for … if test]`, which is empty unless some item passes."""
    loops = generator.generators
    loops[-1].ifs.append(test)
    return ast.ListComp(_method_call(gate, "stop", ast.Constant(True)), [opening, *loops])


def _contains(node: ast.AST, kind: type[ast.AST]) -> bool:
    return any(isinstance(part, kind) for part in ast.walk(node))


def _method_call(owner: ast.expr, name: str, argument: ast.expr) -> ast.Call:
    return ast.Call(ast.Attribute(owner, name, ast.Load()), [argument], [])


def enclosing_method(node: ast.AST, scopes: Scopes) -> tuple[ast.ClassDef, str] | None:
    """Gives the class and the name of `self`, if the node stands directly in a method."""
    scope = scopes.scope_of[node]
    if not isinstance(scope.node, Definition) or scope.outer is None:
        return None
    owner = scope.outer.node
    parameters = [*scope.node.args.posonlyargs, *scope.node.args.args]
    if not isinstance(owner, ast.ClassDef) or not parameters:
        return None
    return owner, parameters[0].arg


def _unplaced(original: ast.expr) -> ast.expr:
    """Copies an expression without its line numbers, for use on another line."""
    copy = parse_expression(ast.unparse(original))
    for node in ast.walk(copy):
        vars(node).pop("lineno", None)
    return copy


def _undecorated(member: ast.stmt) -> list[ast.stmt]:
    """Rewrites `@decorator` in a class, which Monty refuses, as `method = decorator(method)`."""
    if not isinstance(member, Definition) or not member.decorator_list:
        return [member]
    value: ast.expr = ast.Name(member.name, ast.Load())
    for decorator in reversed(member.decorator_list):
        value = ast.Call(decorator, [value], [])
    member.decorator_list = []
    return [member, ast.Assign([ast.Name(member.name, ast.Store())], value, lineno=member.lineno)]
