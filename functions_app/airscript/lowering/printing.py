"""Writes a rewritten syntax tree as source, keeping track of the user's line for each of its lines."""

import ast
import re

# Expressions that can fail, and that may stand in brackets wherever they occur outside a pattern.
_FALLIBLE = (ast.Call, ast.Subscript, ast.Attribute, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Await, ast.Name)


def print_tree(tree: ast.Module, mark: str) -> list[tuple[str, int]]:
    """Each line of source with the user's line. `mark` is a name that occurs nowhere in the tree."""
    _mark_children(tree, 0, mark)
    text = re.sub(rf"{mark}(\d+)\(", rf"(\n{mark}\1\n", ast.unparse(tree))
    lines, current = [], 1
    for line in text.split("\n"):
        if found := re.fullmatch(rf" *{mark}(\d+)", line):
            current = int(found[1])
        elif line:
            lines.append((line, current))
    return lines


def _mark_children(node: ast.AST, line: int, mark: str) -> None:
    """Puts `mark12` before a statement of line 12, and `mark13(...)` around a part of it on line 13."""
    for field, value in ast.iter_fields(node):
        if isinstance(node, ast.Call) and field == "func" and isinstance(value, ast.Attribute):
            _mark_children(value, line, mark)  # In brackets it would be a method as a value.
        elif isinstance(value, ast.AST):
            setattr(node, field, _marked(value, line, mark))
        elif _is_elif(node, field):
            _mark_children(value[0], line, mark)
        elif isinstance(value, list):
            setattr(node, field, [each for item in value for each in _marked_item(item, line, mark)])


def _is_elif(node: ast.AST, field: str) -> bool:
    return isinstance(node, ast.If) and field == "orelse" and [type(each) for each in node.orelse] == [ast.If]


def _marked_item(item: object, line: int, mark: str) -> list[object]:
    if isinstance(item, ast.stmt):
        line = getattr(item, "lineno", line)
        _mark_children(item, line, mark)
        return [ast.Expr(ast.Name(f"{mark}{line}", ast.Load())), item]
    return [_marked(item, line, mark) if isinstance(item, ast.AST) else item]


def _marked(node: ast.AST, line: int, mark: str) -> ast.AST:
    if isinstance(node, ast.pattern):
        return node
    own = getattr(node, "lineno", line)
    if own == line or not isinstance(node, _FALLIBLE) or isinstance(getattr(node, "ctx", None), ast.Store):
        _mark_children(node, line, mark)
        return node
    _mark_children(node, own, mark)
    return ast.Call(ast.Name(f"{mark}{own}", ast.Load()), [node], [])
