"""Writes a rewritten syntax tree as source, keeping track of the user's line for each of its lines."""

import ast
import re

# Expressions that can fail, and that may stand in brackets wherever they occur outside a pattern.
_FALLIBLE = (ast.Call, ast.Subscript, ast.Attribute, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Await, ast.Name)


def print_tree(tree: ast.Module, mark: str) -> list[tuple[str, int]]:
    """Gives each line of source, with the user's line. `mark` is a name that occurs nowhere in the tree."""
    _mark_children(tree, 0, mark)
    # `mark13(part)` becomes `(part)`, with the mark on a line of its own just inside the bracket.
    text = re.sub(rf"{mark}(\d+)\(", rf"(\n{mark}\1\n", ast.unparse(tree))
    lines = []
    user_line = 1
    for line in text.split("\n"):
        if found := re.fullmatch(rf" *{mark}(\d+)", line):
            user_line = int(found[1])
        elif line:
            lines.append((line, user_line))
    return lines


def _mark_children(node: ast.AST, line: int, mark: str) -> None:
    """Puts `mark12` before a statement of line 12, and `mark13(...)` around a part of it on line 13."""
    for field, value in ast.iter_fields(node):
        if isinstance(node, ast.Call) and field == "func" and isinstance(value, ast.Attribute):
            _mark_children(value, line, mark)  # In brackets it would be a method as a value.
        elif isinstance(value, ast.AST):
            setattr(node, field, _marked(value, line, mark))
        elif _is_elif(node, field):
            _mark_children(value[0], line, mark)  # A mark before it would turn `elif` into a nested `if`.
        elif isinstance(value, list):
            items = [marked for item in value for marked in _marked_item(item, line, mark)]
            setattr(node, field, items)


def _is_elif(node: ast.AST, field: str) -> bool:
    if not isinstance(node, ast.If) or field != "orelse":
        return False
    return len(node.orelse) == 1 and isinstance(node.orelse[0], ast.If)


def _marked_item(item: object, line: int, mark: str) -> list[object]:
    """Gives what takes the place of one item in a node's list: for a statement, its mark and itself."""
    if isinstance(item, ast.stmt):
        line = getattr(item, "lineno", line)
        _mark_children(item, line, mark)
        return [ast.Expr(ast.Name(f"{mark}{line}", ast.Load())), item]
    if isinstance(item, ast.AST):
        return [_marked(item, line, mark)]
    return [item]


def _marked(node: ast.AST, line: int, mark: str) -> ast.AST:
    """Wraps the node in a mark, if it can fail and starts on another line than what is around it."""
    if isinstance(node, ast.pattern):
        return node
    own_line = getattr(node, "lineno", line)
    if own_line == line or not isinstance(node, _FALLIBLE) or _is_assigned_to(node):
        _mark_children(node, line, mark)
        return node
    _mark_children(node, own_line, mark)
    return ast.Call(ast.Name(f"{mark}{own_line}", ast.Load()), [node], [])


def _is_assigned_to(node: ast.expr) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Store)
