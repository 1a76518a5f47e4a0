"""Works out what the names that code imports from libraries stand for."""

import ast
from collections.abc import Mapping, Sequence

from functions_app.airscript.libraries import PACKAGE, library_named
from functions_app.airscript.scopes import Scope, Scopes, Symbol

# How many libraries a name may be handed on through. A cycle would hand it on for ever.
_MOST_HOPS = 32


class Linked(Scopes):
    """The scopes of one file and of the libraries that it reaches. `nodes` holds only the file's own."""

    def __init__(self, tree: ast.Module, libraries: Mapping[str, ast.Module]) -> None:
        super().__init__(tree)
        self.libraries: dict[str, Scope] = {name: self.add(each) for name, each in libraries.items()}
        self.all_nodes = list(self.scope_of)

    def is_own(self, node: ast.AST) -> bool:
        """Says whether the node is in the file itself, and not in a library."""
        return self.scope_of[node].file is self.module

    def library_of(self, node: ast.AST) -> str | None:
        """Gives `crm` for an expression that is that library as a whole, as `lib.crm` is."""
        if isinstance(node, ast.Attribute) and self._module_of(node.value) == PACKAGE:
            return node.attr
        return library_named(self._module_of(node))

    def imported(self, node: ast.AST) -> Sequence[ast.AST]:
        """Gives what defines the library's name that the node takes, as an import's or as `crm.find`.

        It gives nothing for any other node, and for a name that the library lacks.
        """
        bindings: Sequence[ast.AST] = ()
        for _ in range(_MOST_HOPS):
            variable = self.library_variable(node)
            if variable is None:
                break
            bindings = variable.bindings
            if len(bindings) > 1:
                break
            node = bindings[0]
        return bindings

    def taken(self, node: ast.AST) -> tuple[str, str] | None:
        """Gives the library and the name, if the node takes a name from a library."""
        statement = self.parent.get(node)
        if isinstance(node, ast.Attribute):
            library, name = self.library_of(node.value), node.attr
        elif isinstance(node, ast.alias) and isinstance(statement, ast.ImportFrom) and not statement.level:
            library, name = library_named(statement.module), node.name
        else:
            return None
        if library not in self.libraries:
            return None
        return library, name

    def library_variable(self, node: ast.AST) -> Symbol | None:
        """Gives the library's variable that the node takes, if there is one."""
        taken = self.taken(node)
        if taken is None:
            return None
        library, name = taken
        return self.libraries[library].variables.get(name)

    def definitions(self, node: ast.AST) -> Sequence[ast.AST]:
        """Gives the bindings of a name or of `crm.name`, following an import into its library."""
        if not isinstance(node, ast.Name):
            return self.imported(node)
        variable = self.variable(node)
        if variable is None:
            return ()
        if len(variable.bindings) > 1:
            return variable.bindings
        return self.imported(variable.bindings[0]) or variable.bindings

    def _module_of(self, node: ast.AST) -> str | None:
        """Gives the full name of what a variable was imported as, if nothing else gives it a value."""
        if not isinstance(node, ast.Name):
            return None
        variable = self.variable(node)
        if variable is None or not isinstance(variable.bindings[0], ast.alias):
            return None
        modules = {self._bound_module(binding) for binding in variable.bindings[:_MOST_HOPS]}
        if len(modules) > 1:
            return None
        return modules.pop()

    def _bound_module(self, binding: ast.AST) -> str | None:
        if not isinstance(binding, ast.alias):
            return None
        statement = self.parent[binding]
        if isinstance(statement, ast.Import):
            if binding.asname:
                return binding.name
            return binding.name.partition(".")[0]
        if isinstance(statement, ast.ImportFrom) and statement.module == PACKAGE:
            return f"{PACKAGE}.{binding.name}"
        return None
