"""The type stubs that `airscript init` writes, made from the source of `air`'s surface."""

import ast
import inspect
from collections.abc import Iterator

from functions_app.airscript import surface

# Pyright adds the names in a stub of this name to Python's built-in ones.
BUILTINS_STUB = "import json as json\n"
_INDENT = "    "


def air_stub() -> str:
    """Writes the module `air`, which holds the class `Air` and those of its parts."""
    source = inspect.getsource(surface)
    module = ast.parse(source)
    classes = {node.name: node for node in module.body if isinstance(node, ast.ClassDef)}
    air = classes["Air"]
    parts = [classes[part.__name__] for part in surface.PARTS.values()]
    members = [
        _member(node, source) for node in air.body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    ]
    heading = f'class Air(Protocol):\n{_INDENT}"""The one parameter of a function\'s `run`."""'
    imports = "\n".join(_imports(module, [air, *parts]))
    return "\n\n".join([imports, *(_text(part, source) for part in parts), heading, *members]) + "\n"


def _text(node: ast.AST, source: str) -> str:
    return ast.get_source_segment(source, node, padded=True) or ""


def _member(node: ast.FunctionDef | ast.AsyncFunctionDef, source: str) -> str:
    if node.name in surface.PARTS:
        return f"{_INDENT}@property\n{_text(node, source)}"
    member = surface.MEMBERS[node.name]
    if member.signature is not None:
        return _text(node, source)
    # Not a property, since a function may set it.
    assert node.returns is not None
    return f'{_INDENT}{node.name}: {ast.unparse(node.returns)}\n{_INDENT}"""{member.summary}"""'


def _imports(module: ast.Module, classes: list[ast.ClassDef]) -> Iterator[str]:
    """Gives the surface's imports of the names that the classes use."""
    used = {node.id for each in classes for node in ast.walk(each) if isinstance(node, ast.Name)}
    for statement in module.body:
        if not isinstance(statement, ast.ImportFrom):
            continue
        names = [alias.name for alias in statement.names if alias.name in used]
        if names:
            yield f"from {statement.module} import {', '.join(names)}"
