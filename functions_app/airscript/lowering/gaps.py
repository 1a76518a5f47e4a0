"""Finds what the sandbox lacks or would get wrong, even after lowering, and says what to write instead."""

import ast
import builtins
import codecs
from collections.abc import Container, Iterator
from contextlib import suppress

from functions_app.airscript.linking import Linked
from functions_app.airscript.lowering.exceptions import EXCEPTIONS
from functions_app.airscript.lowering.methods import MISSING
from functions_app.airscript.lowering.rewriting import SEARCHES, enclosing_method
from functions_app.airscript.scopes import Scopes
from functions_app.limits import limits

# Each node at fault, with the message for it.
Gaps = Iterator[tuple[ast.AST, str]]

# What to write instead of each of the builtins that a value lists.
_NO_BUILTIN = {
    "Use `OSError`. A request that fails does not raise: `air.http_get` gives None.": (
        "BlockingIOError BrokenPipeError ChildProcessError ConnectionAbortedError ConnectionError "
        "ConnectionRefusedError ConnectionResetError InterruptedError ProcessLookupError"
    ),
    "Use `ValueError`.": "UnicodeError UnicodeTranslateError",
    "Use `Exception` or `RuntimeError`.": (
        "BaseExceptionGroup BufferError EOFError ExceptionGroup FloatingPointError GeneratorExit "
        "IndentationError PythonFinalizationError ReferenceError StopAsyncIteration SystemError TabError"
    ),
    "Use `print`, which writes to the run's log.": (
        "BytesWarning DeprecationWarning EncodingWarning FutureWarning ImportWarning RuntimeWarning Warning "
        "PendingDeprecationWarning ResourceWarning SyntaxWarning UnicodeWarning UserWarning "
        "breakpoint dir help"
    ),
    "Use `bytes`, or a list of numbers.": "bytearray memoryview",
    "Keep the values in a dict of your own.": "delattr globals locals vars",
    "Use `return`.": "exit quit",
    "Read the model's arguments from `air.args`.": "input",
    "Loop over a list, and `await` each item.": "aiter anext",
    "Remove it.": "compile copyright credits license",
}
MISSING_BUILTINS = {name: rewrite for rewrite, names in _NO_BUILTIN.items() for name in names.split()}
# The builtins that work. What Python's `site` module adds, such as `exit`, is listed above, so this does not
# depend on how the host was started.
BUILTINS = frozenset(
    {name for name in vars(builtins) if not name.startswith("_")}
    - {*MISSING_BUILTINS, "open", "eval", "exec"}
    | {"__name__"}
)
_NOT_EXTENDABLE = BUILTINS - EXCEPTIONS - {"object"}

_YIELD = "`yield` is not available. Append the values to a list and return it."
_CONSTRUCTS = {
    "Yield": _YIELD,
    "YieldFrom": _YIELD,
    "AsyncFor": "`async for` is not available. Use `for`, and `await` each item.",
    "AsyncWith": "`async with` is not available. Use `try` and `finally`.",
    "TryStar": "`except*` is not available. Use a plain `except`.",
    "TypeAlias": "The `type` statement is not available. Write `Name = ...`.",
}
_OPERATORS = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor"]
_PROTOCOLS = (
    "init str repr eq hash call getitem setitem contains iter next enter exit neg abs int float post_init"
)
# The special methods that a class can define.
SPECIAL_METHODS = frozenset(
    f"__{name}__" for name in [*_PROTOCOLS.split(), *_OPERATORS, *(f"r{name}" for name in _OPERATORS)]
)
_ORDERING = ("__lt__", "__le__", "__gt__", "__ge__")
# The special attributes that code can read.
_READABLE = {"__init__", "__name__", "__class__", "__doc__", "__cause__", "__context__"}
_ENCODINGS = {"ascii", "utf-8", *(f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be"))}
_MAX_ARGUMENTS = 250
_MAX_ITEMS = 30_000
_DECORATORS = ("property", "staticmethod", "classmethod")
_WATCHED_NAMES = {*MISSING_BUILTINS, *_DECORATORS, "super"}


def find_gaps(scopes: Scopes, settled: Container[ast.AST] = ()) -> Gaps:
    """Gives the gaps at all but the `settled` nodes. Those still count for how deep the code is nested."""
    finder = _Finder(scopes)
    yield from _too_deep(scopes)
    for node in scopes.nodes:
        if node in settled:
            continue
        kind = type(node).__name__
        if kind in _CONSTRUCTS:
            yield node, _CONSTRUCTS[kind]
        elif check := _CHECKS.get(kind):
            yield from getattr(finder, check)(node)


def _too_deep(scopes: Scopes) -> Gaps:
    """Gives the first node that is nested too deeply. Monty reads about 200 levels; lowering adds some."""
    limit = limits().nesting
    depths: dict[ast.AST, float] = {}
    for node in scopes.nodes:
        parent = scopes.parent.get(node, node)
        depths[node] = depths.get(parent, 0) + _levels(node, parent)
        if depths[node] > limit:
            yield node, f"This is nested more than {limit} levels deep. Split it into several steps."
            return


def _levels(node: ast.AST, parent: ast.AST) -> float:
    """Gives the number of levels that the node counts for once it is lowered."""
    if isinstance(node, ast.Call) and getattr(node.func, "id", None) in SEARCHES:
        return 3
    if not isinstance(node, ast.expr | ast.stmt | ast.pattern):
        return 0
    # A run of `elif` or of `+` is nested only in the tree.
    if isinstance(node, ast.If | ast.BinOp) and type(parent) is type(node):
        return 0.5
    return 1


# The method of `_Finder` that checks each kind of node.
_CHECKS = {
    "Name": "name",
    "Attribute": "attribute",
    "Call": "call",
    "ClassDef": "class_",
    "Constant": "constant",
    **dict.fromkeys(("List", "Tuple", "Set", "Dict"), "literal"),
    "GeneratorExp": "generator",
    "NamedExpr": "assignment",
    "comprehension": "loop",
}


class _Finder:
    """Checks one node at a time.

    Types are unknown here, so an attribute that the code defines anywhere is taken to be its own.
    """

    def __init__(self, scopes: Scopes) -> None:
        self.scopes = scopes
        self.attributes = set(own_attributes(scopes))
        self.has_mixins = any(isinstance(node, ast.ClassDef) and len(node.bases) > 1 for node in scopes.nodes)

    def _is_called(self, node: ast.AST) -> bool:
        return self.scopes.call_of(node) is not None

    def _is_of_library(self, node: ast.Attribute) -> bool:
        if not isinstance(self.scopes, Linked):
            return False
        return bool(self.scopes.taken(node) or self.scopes.library_of(node))

    def _is_function(self, node: ast.expr) -> bool:
        """Says whether the node names a `def`, or a parameter that gets called, as in a decorator."""
        if not isinstance(node, ast.Name):
            return False
        variable = self.scopes.variable(node)
        if variable is None:
            return False
        match variable.bindings:
            case [ast.FunctionDef(decorator_list=[]) | ast.AsyncFunctionDef(decorator_list=[])]:
                return True
            case [ast.arg(arg=name)]:
                return name not in ("cls", "self") and any(map(self._is_called, variable.reads))
        return False

    def _is_plain_super(self, node: ast.Name) -> bool:
        """Says whether this is `super().name` or `super(Class, self).name`, which lowering makes work."""
        call = self.scopes.parent[node]
        method = enclosing_method(node, self.scopes)
        if self.has_mixins or method is None or not isinstance(call, ast.Call):
            return False
        owner, instance = method
        arguments = [ast.unparse(given) for given in call.args]
        if arguments and arguments != [owner.name, instance]:
            return False
        return isinstance(self.scopes.parent[call], ast.Attribute)

    def name(self, node: ast.Name) -> Gaps:
        if isinstance(node.ctx, ast.Del):
            yield node, f"`del {node.id}` is not available. Write `{node.id} = None`, or remove it."
        elif node.id not in _WATCHED_NAMES or self.scopes.variable(node):
            return
        elif node.id in MISSING_BUILTINS:
            yield node, f"`{node.id}` is not available. {MISSING_BUILTINS[node.id]}"
        elif node.id == "super" and not self._is_plain_super(node):
            yield node, "`super` is not available here. Name the class: `Base.method(self, ...)`."
        elif node.id in _DECORATORS and self._is_called(node):
            yield node, f"`{node.id}(...)` is not available. Write `@{node.id}` above the method."

    def attribute(self, node: ast.Attribute) -> Gaps:
        name = node.attr
        is_of_air = isinstance(node.value, ast.Name) and node.value.id == "air"
        fails_on_functions = name in ("__name__", "__doc__") or isinstance(node.ctx, ast.Store)
        if isinstance(node.ctx, ast.Del):
            yield node, f"`del` of an attribute is not available. Set `.{name} = None`."
        elif fails_on_functions and self._is_function(node.value):
            yield node, f"A function has no `.{name}` here. Keep the value in a variable or a dict."
        elif name in self.attributes or is_of_air or self._is_of_library(node):
            return
        elif name == "__setattr__" and self.scopes.builtin(node.value) == "object" and self._is_called(node):
            return  # How a frozen dataclass sets a field.
        elif name in MISSING:
            yield node, f"`.{name}` is not available. {MISSING[name]}"
        elif _is_special(name) and name not in _READABLE:
            yield node, f"`.{name}` is not available. Use the operator or builtin, in a `lambda` if need be."

    def call(self, node: ast.Call) -> Gaps:
        if max(len(node.args), len(node.keywords)) > _MAX_ARGUMENTS:
            yield node, f"A call takes at most {_MAX_ARGUMENTS} arguments. Pass a list or a dict."
        match node.func:
            case ast.Attribute(attr="JSONDecodeError"):
                yield node, "A `JSONDecodeError` cannot be made here. Raise `ValueError`."
            case ast.Name(id="print") if self.scopes.builtin(node.func):
                yield from _print_to_file(node)
            case ast.Attribute(attr=name) if name in self.attributes:
                pass
            case ast.Attribute(attr="encode" | "decode"):
                yield from _encoding(node, node.args[:1])
            case ast.Name(id="str" | "bytes"):
                yield from _encoding(node, node.args[1:2])

    def class_(self, node: ast.ClassDef) -> Gaps:
        for keyword in node.keywords:
            # `total=` is for a `TypedDict`, and lowering drops it.
            if keyword.arg != "total" or not node.bases:
                yield keyword, "A class takes no keywords here, such as `metaclass=`. Remove it."
        for base in node.bases:
            name = self.scopes.builtin(base)
            if isinstance(base, ast.Attribute) and base.attr == "JSONDecodeError":
                yield base, "A class cannot extend `JSONDecodeError`. Extend `ValueError`."
            elif name in _NOT_EXTENDABLE:
                yield base, f"A class cannot extend `{name}`. Keep the `{name}` in an attribute."
        for member in node.body:
            yield from _class_member(member)

    def constant(self, node: ast.Constant) -> Gaps:
        if isinstance(node.value, str) and _has_surrogate(node.value):
            message = (
                "Half of a surrogate pair is not text. Type the character, or write it as `\\U0001F600`."
            )
            yield node, message

    def literal(self, node: ast.List | ast.Tuple | ast.Set | ast.Dict) -> Gaps:
        items = node.values if isinstance(node, ast.Dict) else node.elts
        if len(items) > _MAX_ITEMS:
            yield node, f"This lists more than {_MAX_ITEMS:,} items. Keep them as text for `json.loads`."

    def generator(self, node: ast.GeneratorExp) -> Gaps:
        first, *rest = node.generators
        for part in (node.elt, *first.ifs, *rest):
            if any(isinstance(each, ast.Await) for each in ast.walk(part)):
                yield node, "`await` does not work in `(... for ...)`. Use square brackets: `[... for ...]`."
                return

    def loop(self, node: ast.comprehension) -> Gaps:
        if node.is_async:
            yield node.target, _CONSTRUCTS["AsyncFor"]
        if any(isinstance(each, ast.Attribute | ast.Subscript) for each in ast.walk(node.target)):
            yield node.target, "This `for` can assign only to names. Use a `for` statement."

    def assignment(self, node: ast.NamedExpr) -> Gaps:
        if isinstance(self.scopes.scope_of[node].node, ast.ClassDef):
            yield node, "`:=` is not available directly in a class. Write `name = value` on its own line."


def _has_surrogate(text: str) -> bool:
    return not text.isascii() and any("\ud800" <= character <= "\udfff" for character in text)


def _is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def own_attributes(scopes: Scopes) -> Iterator[str]:
    """Gives the name of each attribute that the code defines in a class or assigns anywhere."""
    for scope in set(scopes.scope_of.values()):
        if isinstance(scope.node, ast.ClassDef):
            yield from scope.variables
    for node in scopes.scope_of:
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            yield node.attr
        elif isinstance(node, ast.Call) and _last_name(node.func) in ("namedtuple", "NamedTuple"):
            yield from _words_in(node)


def _last_name(node: ast.expr) -> str | None:
    return getattr(node, "id", None) or getattr(node, "attr", None)


def _words_in(node: ast.AST) -> Iterator[str]:
    for part in ast.walk(node):
        if isinstance(part, ast.Constant) and isinstance(part.value, str):
            yield from part.value.replace(",", " ").split()


def _class_member(member: ast.stmt) -> Gaps:
    match member:
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
            if name in _ORDERING:
                yield member, f"`{name}` is not available. Compare a field, or sort with `key=`."
            elif _is_special(name) and name not in SPECIAL_METHODS:
                yield member, f"`{name}` is not available. Give the method a plain name and call it."
            for decorator in member.decorator_list:
                match decorator:
                    case ast.Attribute(attr="setter" | "getter" | "deleter" as kind):
                        yield decorator, f"`.{kind}` is not available. Write a method such as `set_{name}`."
        case ast.Assign(targets=[ast.Name()]) | ast.AnnAssign(target=ast.Name()) | ast.Pass():
            pass
        case ast.Expr(value=ast.Constant()):
            pass
        case _:
            yield member, "A class holds only methods and `name = value` lines. Move this out of it."


def _print_to_file(call: ast.Call) -> Gaps:
    for keyword in call.keywords:
        if keyword.arg == "file" and ast.unparse(keyword.value) != "None":
            yield (
                keyword,
                '`print` writes only to the run\'s log. For a `StringIO`, use `.write(text + "\\n")`.',
            )


def _encoding(call: ast.Call, positional: list[ast.expr]) -> Gaps:
    by_keyword = [keyword.value for keyword in call.keywords if keyword.arg == "encoding"]
    for given in positional + by_keyword:
        if isinstance(given, ast.Constant) and isinstance(given.value, str) and not _is_known(given.value):
            yield given, f"The encoding {given.value!r} is not available. {_instead_of_encoding(given.value)}"


def _instead_of_encoding(encoding: str) -> str:
    if encoding.lower().endswith("sig"):
        return 'Use `utf-8`. The byte order mark is "\\ufeff": add it, or drop it with `removeprefix`.'
    return "Use `utf-8`, `ascii` or `utf-16`. For a response in another, pass `encoding=` to the request."


def _is_known(encoding: str) -> bool:
    with suppress(LookupError, ValueError):
        return codecs.lookup(encoding).name in _ENCODINGS
    return False
