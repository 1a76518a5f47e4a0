"""Makes exception classes of the author's own work, though Monty cannot extend its exceptions.

Such a class becomes a plain one. Its instances are raised inside a carrier, a built-in exception whose
message says where the instance is kept, and each `except` looks through the carrier. See prelude.monty.
"""

import ast
import builtins
import re

from functions_app.airscript.scopes import Scopes

EXCEPTIONS = frozenset(
    name
    for name, kind in vars(builtins).items()
    if isinstance(kind, type) and issubclass(kind, BaseException)
)
_CARRIED = re.compile(r"KeyboardInterrupt: carrying \d+ from line ([\w.]*):(\d+): (.*)", re.DOTALL)
_TYPE_TESTS = {"isinstance": "_is_instance", "issubclass": "_is_subclass"}


def uncarried(message: str) -> tuple[str, str, int] | None:
    """Gives the message, module and line of the author's own exception, if that is what ended the program."""
    found = _CARRIED.fullmatch(message)
    if found is None:
        return None
    module, line, own_message = found.groups()
    return own_message.removesuffix(": "), module, int(line)


def has_exception_class(tree: ast.Module) -> bool:
    bases = [base for node in ast.walk(tree) if isinstance(node, ast.ClassDef) for base in node.bases]
    return any(getattr(base, "id", None) in EXCEPTIONS for base in bases)


def lower_exceptions(tree: ast.Module, prefix: str, module: str) -> set[str]:
    """Changes `tree`, one file of a program that has such a class, and gives what it needs of the prelude."""
    rewriter = _Rewriter(Scopes(tree), prefix, module)
    rewriter.visit(tree)
    return rewriter.used


class _Rewriter(ast.NodeTransformer):
    def __init__(self, scopes: Scopes, prefix: str, module: str) -> None:
        self.scopes = scopes
        self.prefix = prefix
        self.module = module
        self.used: set[str] = set()

    def _helper(self, name: str) -> ast.Name:
        self.used.add(name)
        return ast.Name(self.prefix + name, ast.Load())

    def _call(self, helper: str, *args: ast.expr) -> ast.Call:
        return ast.Call(self._helper(helper), list(args), [])

    def _extendable(self, node: ast.expr) -> ast.expr:
        """Swaps a built-in exception for a plain class that stands in for it. Anything else stays."""
        if self.scopes.builtin(node) in EXCEPTIONS:
            return self._call("_error_class", node)
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        self.generic_visit(node)
        node.bases = [self._extendable(base) for base in node.bases]
        for member in node.body:
            if isinstance(member, ast.FunctionDef) and member.name == "__init__" and node.bases:
                member.decorator_list.insert(0, self._helper("_keeping_args"))
            elif isinstance(member, ast.FunctionDef) and member.name == "__exit__":
                member.decorator_list.insert(0, self._helper("_seeing_errors"))
        return node

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id in _TYPE_TESTS and self.scopes.builtin(node):
            return self._helper(_TYPE_TESTS[node.id])
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        self.generic_visit(node)
        if node.attr in ("__cause__", "__context__") and isinstance(node.ctx, ast.Load):
            return self._call("_linked_error", node.value, ast.Constant(node.attr))
        if node.attr in ("__init__", "__str__", "__repr__"):
            node.value = self._extendable(node.value)
        return node

    def visit_Raise(self, node: ast.Raise) -> ast.stmt:
        self.generic_visit(node)
        line = ast.Constant(f"{self.module}:{node.lineno}")
        if node.exc:
            node.exc = self._call("_carrier", node.exc, line)
        if node.cause:
            node.cause = self._call("_cause", node.cause, line)
        return node

    def visit_Try(self, node: ast.Try) -> ast.stmt:
        """Adds an inner `try` that notes what was raised and raises it again: `except` cannot see it."""
        self.generic_visit(node)
        if node.handlers:
            name = f"{self.prefix}carried"
            note = ast.Expr(self._call("_note_raised", ast.Name(name, ast.Load())))
            noting = ast.ExceptHandler(self._helper("_Carrier"), name, [note, ast.Raise(None, None)])
            node.body = [ast.Try(node.body, [noting], [], [])]
        return node

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        self.generic_visit(node)
        if node.type:
            node.type = self._call("_catching", node.type)
        if node.name:
            error = self._call("_unloaded", ast.Name(node.name, ast.Load()))
            node.body.insert(0, ast.Assign([ast.Name(node.name, ast.Store())], error, lineno=node.lineno))
        return node
