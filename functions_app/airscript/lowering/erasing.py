"""Takes out what is there only for type checkers, so that no annotation can fail a function."""

import ast
from collections.abc import Mapping

from functions_app.airscript.linking import Linked
from functions_app.airscript.modules.annotations import MARKER_BASES, without_arguments
from functions_app.airscript.scopes import Definition, Scopes


class TypeEraser(ast.NodeTransformer):
    """Changes any of the files that `scopes` holds. `full_names` says which nodes are a module's member."""

    def __init__(self, scopes: Linked, full_names: Mapping[ast.AST, str | None]) -> None:
        self.scopes = scopes
        self.full_names = full_names
        self.generic_classes = {node for node in scopes.all_nodes if _has_type_parameters(node)}

    def visit_arg(self, node: ast.arg) -> ast.AST:
        node.annotation = None
        return node

    def visit_FunctionDef(self, node: Definition) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    def visit_AsyncFunctionDef(self, node: Definition) -> ast.AST:
        return self.visit_FunctionDef(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        # Kept as text, from which a dataclass learns its fields.
        if not isinstance(node.annotation, ast.Constant) or not isinstance(node.annotation.value, str):
            node.annotation = ast.Constant(ast.unparse(node.annotation))
        return self.generic_visit(node)

    def visit_If(self, node: ast.If) -> ast.AST:
        # Monty refuses some syntax even where it never runs, and the checks do not look here.
        if self.full_names.get(node.test) == "typing.TYPE_CHECKING":
            node.body = [ast.Pass()]
        return self.generic_visit(node)

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        self._drop_typing_bases(node)
        return self.generic_visit(node)

    def _drop_typing_bases(self, node: ast.ClassDef) -> None:
        """Leaves only the bases that are classes. `NamedTuple` becomes a decorator."""
        written, node.bases = node.bases, []
        node.keywords = [keyword for keyword in node.keywords if keyword.arg != "total"]
        for base in written:
            base = _generic_class(base, self.scopes) or base
            if self.full_names.get(base) == "typing.NamedTuple":
                node.decorator_list.append(base)
            elif self.full_names.get(without_arguments(base)) not in MARKER_BASES:
                node.bases.append(base)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        # Monty's classes take no type arguments, as in `Page[int](rows)`.
        if isinstance(node.ctx, ast.Load) and self._is_generic(node.value):
            return self.generic_visit(node.value)
        return self.generic_visit(node)

    def _is_generic(self, node: ast.expr) -> bool:
        if self.full_names.get(node) in ("re.Pattern", "re.Match"):
            return True
        if node not in self.scopes.scope_of:
            return False
        definitions = self.scopes.definitions(node)
        return bool(definitions) and self.generic_classes.issuperset(definitions)


def _has_type_parameters(node: ast.AST) -> bool:
    return isinstance(node, ast.ClassDef) and any(isinstance(base, ast.Subscript) for base in node.bases)


def _generic_class(base: ast.expr, scopes: Scopes) -> ast.expr | None:
    """Gives `Page` for the base `Page[int]`, if `Page` is a class or an import, and so no list of classes."""
    if not isinstance(base, ast.Subscript) or not isinstance(base.value, ast.Name):
        return None
    variable = scopes.variable(base.value)
    if variable and all(isinstance(binding, ast.ClassDef | ast.alias) for binding in variable.bindings):
        return base.value
    return None
