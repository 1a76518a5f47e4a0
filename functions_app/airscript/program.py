"""Follows values through a function's code, above all `air`, without running it."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

from functions_app.airscript.libraries import NO_LIBRARIES, Libraries, reached_libraries
from functions_app.airscript.linking import Linked
from functions_app.airscript.scopes import Definition, Function, Symbol
from functions_app.airscript.stars import spell_out_stars
from functions_app.airscript.surface import MEMBERS, PARTS
from functions_app.airscript.trees import UNPARSABLE, parse_module

# A value that takes more steps to follow counts as unknown, which keeps every check linear.
_MOST_STEPS = 300
_MOST_HOPS = 24
# Likewise for a string that has more spellings, or a longer one.
_MOST_TEXTS = 16
_LONGEST_TEXT = 1000


class Program(Linked):
    """A file's syntax tree, with what the checks and the scanner ask about its values.

    Values are followed into the libraries that it reaches, so an origin may be no node of its own.
    """

    def __init__(self, tree: ast.Module, libraries: Mapping[str, ast.Module], *, is_library: bool) -> None:
        spell_out_stars([tree, *libraries.values()], libraries)
        super().__init__(tree, libraries)
        self.tree = tree
        self.is_library = is_library
        self.calls = [node for node in self.nodes if isinstance(node, ast.Call)]
        self.all_calls = [node for node in self.all_nodes if isinstance(node, ast.Call)]
        self.run = _find_run(tree)
        # The parameter in which `run` receives `air`, whatever its name.
        self.air_parameter = _first_parameter(self.run)
        self._origins: dict[Symbol | ast.AST, list[ast.AST]] = {}
        self._air_calls: dict[ast.Call, str] | None = None
        self._names_a_part = any(getattr(node, "attr", None) in PARTS for node in self.all_nodes)
        # What the code's own classes define, by name: `self.x = …` and methods.
        self.attributes: dict[str, list[ast.AST]] = defaultdict(list)
        # What the code's calls pass for each parameter of its own functions.
        self._passed: dict[ast.AST, list[ast.AST]] = defaultdict(list)
        for node in self.all_nodes:
            self._note_attribute(node)
        for call in self.all_calls:
            self._note_arguments(call)

    def origins(self, node: ast.AST) -> list[ast.AST]:
        """Gives every node that the value may come from, through assignments, parameters and choices."""
        key: Symbol | ast.AST = node
        if isinstance(node, ast.Name):
            # All the uses of a variable share one answer, which must not depend on which is asked first.
            key = self.variable(node) or node
        if key not in self._origins:
            self._origins[key] = self._trace(key)
        return self._origins[key]

    def is_air(self, node: ast.AST) -> bool:
        """Says whether the value can only be `air`, leaving None aside."""
        origins = [origin for origin in self.origins(node) if not is_none(origin)]
        return bool(origins) and all(map(self._receives_air, origins))

    def is_json(self, node: ast.AST) -> bool:
        """Says whether the node is the name `json`, and nothing but an import has given that a value."""
        if not isinstance(node, ast.Name) or node.id != "json" or self.library_of(node):
            return False
        variable = self.variable(node)
        return variable is None or all(isinstance(binding, ast.alias) for binding in variable.bindings)

    def member(self, node: ast.AST) -> str | None:
        """Gives the name of the member of `air` that `node` is, also through an alias: "store.get"."""
        match self.origins(node):
            case [ast.Attribute(value=owner, attr=name)] if name in MEMBERS and self.is_air(owner):
                return name
            case [ast.Attribute(value=owner, attr=name)] if part := self.part(owner):
                if f"{part}.{name}" in MEMBERS:
                    return f"{part}.{name}"
        return None

    def part(self, node: ast.AST) -> str | None:
        """Gives the name of the part of `air` that the value can only be, leaving None aside: "store"."""
        if not self._names_a_part:
            return None
        names = {self._part_named(origin) for origin in self.origins(node) if not is_none(origin)}
        if len(names) == 1:
            return names.pop()
        return None

    def _part_named(self, node: ast.AST) -> str | None:
        if isinstance(node, ast.Attribute) and node.attr in PARTS and self.is_air(node.value):
            return node.attr
        return None

    @property
    def air_calls(self) -> dict[ast.Call, str]:
        """Each call of a member of `air`, with that member's name."""
        if self._air_calls is None:
            self._air_calls = self._find_air_calls()
        return self._air_calls

    def _find_air_calls(self) -> dict[ast.Call, str]:
        names = {}
        for call in self.calls:
            if name := self.member(call.func):
                names[call] = name
        return names

    def texts(self, node: ast.AST, depth: int = 3) -> list[str] | None:
        """Gives every string that `node` can be, or None when that cannot be worked out.

        What a library leaves to its importers adds none, so the list may be empty.
        """
        origins = self.origins(node)
        if not origins:
            return None
        found: list[str] = []
        for origin in origins:
            texts = self._spelled_out(origin, depth)
            if texts is None:
                return None
            found += texts
        return list(dict.fromkeys(found))

    def callee(self, call: ast.Call) -> Function | None:
        """Gives the code's own function, method or constructor that `call` runs, when there is just one."""
        found = self._definitions_of(call.func)
        if len(found) == 1 and isinstance(found[0], ast.ClassDef):
            found = [member for member in found[0].body if getattr(member, "name", "") == "__init__"]
        if len(found) == 1 and isinstance(found[0], Function):
            return found[0]
        return None

    def _definitions_of(self, called: ast.expr) -> Sequence[ast.AST]:
        """Gives what the code has defined under the name that is called. Methods go by their name alone."""
        if isinstance(called, ast.Attribute):
            return self.imported(called) or self.attributes.get(called.attr, ())
        if isinstance(called, ast.Name):
            variable = self.variable(called)
            if variable and len(variable.bindings) == 1:
                return self._sources(variable.bindings[0])
        return ()

    def _receives_air(self, node: ast.AST) -> bool:
        return isinstance(node, ast.arg) and (node is self.air_parameter or node.arg == "air")

    def _spelled_out(self, node: ast.AST, depth: int) -> list[str] | None:
        match node:
            case ast.Constant(value=str(text)):
                return [text]
            case ast.BinOp(op=ast.Add()) if depth > 0:
                return self._joined([node.left, node.right], depth - 1)
            case ast.JoinedStr() if depth > 0:
                return self._joined(node.values, depth - 1)
            case ast.FormattedValue(conversion=-1, format_spec=None):
                return self.texts(node.value, depth)
            case ast.arg() if self.is_library or not self.is_own(node):
                return []
        return None

    def _joined(self, parts: list[ast.expr], depth: int) -> list[str] | None:
        """Gives every string that the parts can make when put end to end."""
        texts = [""]
        for part in parts:
            endings = self.texts(part, depth)
            if not endings:
                return endings
            if len(texts) * len(endings) > _MOST_TEXTS or len(texts[0]) > _LONGEST_TEXT:
                return None
            texts = [text + ending for text in texts for ending in endings]
        return texts

    def _note_attribute(self, node: ast.AST) -> None:
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) and _is_on_self(node):
            self.attributes[node.attr].append(node)
        elif isinstance(node, Definition) and isinstance(self.parent[node], ast.ClassDef):
            self.attributes[node.name].append(node)

    def _note_arguments(self, call: ast.Call) -> None:
        """Notes what the call passes for each parameter. Where that is unknown, the call stands for it."""
        function = self.callee(call)
        if function is None:
            return
        by_position = self._without_self(function)
        defaults = _defaults(function)
        for index, parameter in enumerate(by_position + function.args.kwonlyargs):
            position = index if index < len(by_position) else None
            value = argument(call, position, parameter.arg)
            if value is None and not is_spread(call):
                value = defaults.get(parameter)
            self._passed[parameter].append(value or call)

    def _without_self(self, function: Function) -> list[ast.arg]:
        """Gives the positional parameters that a call fills."""
        parameters = positional(function)
        is_method = isinstance(self.parent[function], ast.ClassDef)
        if is_method and parameters and parameters[0].arg in ("self", "cls"):
            return parameters[1:]
        return parameters

    def _trace(self, start: Symbol | ast.AST) -> list[ast.AST]:
        """Follows a value back to its origins. The whole tree stands for one that is too far to follow."""
        origins = []
        hops_to = {start: 0}
        pending = [start]
        for node in pending:
            sources = self._sources(node)
            if len(hops_to) + len(sources) > _MOST_STEPS or hops_to[node] > _MOST_HOPS:
                return [self.tree]
            if isinstance(node, ast.AST) and node in sources:
                origins.append(node)
            for source in sources:
                if source not in hops_to:
                    hops_to[source] = hops_to[node] + 1
                    pending.append(source)
        return origins

    def _sources(self, node: Symbol | ast.AST) -> Sequence[ast.AST]:
        """Follows a value one step back. A node that is its own source is an origin."""
        match node:
            case Symbol():
                return node.bindings
            case ast.Name(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
                return list(self._assigned(node)) or [node]
            case ast.Name():
                if variable := self.variable(node):
                    return variable.bindings
            case ast.Attribute() if _is_on_self(node):
                return self.attributes.get(node.attr) or [node]
            case ast.alias() | ast.Attribute():
                return self.imported(node) or [node]
            case ast.arg() if self.is_library:
                # Its importers may pass anything.
                return [*self._passed.get(node, ()), node]
            case ast.arg() if node is not self.air_parameter:
                return self._passed.get(node) or [node]
            case ast.IfExp():
                return [node.body, node.orelse]
            case ast.BoolOp():
                return node.values
            case ast.NamedExpr():
                return [node.value]
        return [node]

    def _assigned(self, target: ast.AST) -> Iterator[ast.AST]:
        """Gives the values that an assignment or a loop puts into this target, where they can be told."""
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
        """Gives the items of a literal collection, written in place or held in a constant."""
        if isinstance(source, ast.Name):
            source = self._constant_value(source) or source
        if isinstance(source, ast.Tuple | ast.List | ast.Set):
            return source.elts[:_MOST_STEPS]
        return ()

    def _constant_value(self, name: ast.Name) -> ast.expr | None:
        """Gives a variable's value, if it is assigned once and no method such as `append` may add to it."""
        variable = self.variable(name)
        if variable is None or len(variable.bindings) != 1:
            return None
        assignment = self.parent[variable.bindings[0]]
        if not isinstance(assignment, ast.Assign):
            return None
        if any(isinstance(self.parent[read], ast.Attribute) for read in variable.reads[:_MOST_STEPS]):
            return None
        return assignment.value


def read_program(code: str, libraries: Libraries = NO_LIBRARIES, *, is_library: bool = False) -> Program:
    """Parses the code with the libraries that it reaches, or raises one of UNPARSABLE."""
    return _read_program(code, tuple(reached_libraries(code, libraries).items()), is_library)


# Cached because the checker and the scanner read the same code in turn.
@lru_cache(maxsize=1)
def _read_program(code: str, libraries: tuple[tuple[str, str], ...], is_library: bool) -> Program:
    trees = {}
    for name, text in libraries:
        # The checker reports a library that cannot be read, where it is imported.
        with suppress(*UNPARSABLE):
            trees[name] = parse_module(text)
    return Program(parse_module(code), trees, is_library=is_library)


def positional(function: Function) -> list[ast.arg]:
    """Gives the parameters that can be passed by position."""
    return function.args.posonlyargs + function.args.args


def argument(call: ast.Call, index: int | None, name: str) -> ast.expr | None:
    """Gives what the call passes at that position or under that name. A keyword-only one has no index."""
    if index is not None and index < len(call.args):
        return call.args[index]
    for keyword in call.keywords:
        if keyword.arg == name:
            return keyword.value
    return None


def is_spread(call: ast.Call) -> bool:
    """Says whether the call has a `*` or `**` argument, which hides what it passes."""
    if any(isinstance(given, ast.Starred) for given in call.args):
        return True
    return any(keyword.arg is None for keyword in call.keywords)


def is_none(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def _find_run(tree: ast.Module) -> Definition | None:
    """Finds the last `run`, which is the one that a call would start."""
    for node in reversed(tree.body):
        if isinstance(node, Definition) and node.name == "run":
            return node
    return None


def _first_parameter(function: Function | None) -> ast.arg | None:
    if function is None or not positional(function):
        return None
    return positional(function)[0]


def _defaults(function: Function) -> dict[ast.arg, ast.expr | None]:
    """Gives the default values by parameter. The positional ones belong to the last parameters."""
    signature = function.args
    by_position = zip(reversed(positional(function)), reversed(signature.defaults), strict=False)
    by_keyword = zip(signature.kwonlyargs, signature.kw_defaults, strict=True)
    return dict([*by_position, *by_keyword])


def _is_on_self(node: ast.Attribute) -> bool:
    return isinstance(node.value, ast.Name) and node.value.id == "self"
