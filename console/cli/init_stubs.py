"""The type stubs that `airscript init` writes, made from the source of `air`'s surface."""

import ast
import inspect
from collections.abc import Iterator

from functions_app.airscript import surface

# Pyright adds the names in a stub of this name to Python's built-in ones.
BUILTINS_STUB = "import json as json\n"
_INDENT = "    "


def air_stub() -> str:
    """Writes the module `air`, which holds only the class `Air`."""
    source = inspect.getsource(surface)
    module = ast.parse(source)
    air = next(node for node in module.body if isinstance(node, ast.ClassDef) and node.name == "Air")
    members = [
        _member(node, source) for node in air.body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    ]
    heading = f'class Air(Protocol):\n{_INDENT}"""The one parameter of a function\'s `run`."""'
    imports = "\n".join(_imports(module, air))
    return "\n\n".join([imports, heading, *members]) + "\n"


def _member(node: ast.FunctionDef | ast.AsyncFunctionDef, source: str) -> str:
    member = surface.MEMBERS[node.name]
    if member.signature is not None:
        return ast.get_source_segment(source, node, padded=True) or ""
    # Not a property, since a function may set it.
    assert node.returns is not None
    return f'{_INDENT}{node.name}: {ast.unparse(node.returns)}\n{_INDENT}"""{member.summary}"""'


def _imports(module: ast.Module, air: ast.ClassDef) -> Iterator[str]:
    """Gives the surface's imports of the names that the class uses."""
    used = {node.id for node in ast.walk(air) if isinstance(node, ast.Name)}
    for statement in module.body:
        if not isinstance(statement, ast.ImportFrom):
            continue
        names = [alias.name for alias in statement.names if alias.name in used]
        if names:
            yield f"from {statement.module} import {', '.join(names)}"
