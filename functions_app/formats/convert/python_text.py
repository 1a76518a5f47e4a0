"""Writes Python. A document's text enters generated code only through `literal`."""

from collections.abc import Sequence

from functions_app.formats.schema.json_source import SURROGATE
from functions_app.json_types import Json

_WIDTH = 96


def literal(value: Json) -> str:
    """Writes a value as Python source, with double quotes around text."""
    if isinstance(value, list):
        return "[" + ", ".join(map(literal, value)) + "]"
    if isinstance(value, dict):
        entries = [f"{literal(key)}: {literal(member)}" for key, member in value.items()]
        return "{" + ", ".join(entries) + "}"
    if isinstance(value, str):
        return '"' + "".join(map(_escaped, whole(value))) + '"'
    return repr(value)


def _escaped(character: str) -> str:
    if character == '"':
        return '\\"'
    return repr(character)[1:-1]


def whole(text: str) -> str:
    """Replaces each lone surrogate, since half of a character can be neither saved nor printed."""
    return SURROGATE.sub("\ufffd", text)


def bracketed(opening: str, items: Sequence[str], closing: str) -> list[str]:
    """Writes items between brackets: on one line if that fits, and otherwise one item a line."""
    line = opening + ", ".join(items) + closing
    if len(line) <= _WIDTH:
        return [line]
    indented = [f"    {item}," for item in items]
    return [opening, *indented, closing]


def run_function(*paragraphs: Sequence[str]) -> str:
    """Writes `run` with these groups of lines as its body, and a blank line between groups."""
    blocks = [_indented(lines) for lines in paragraphs if lines]
    return "async def run(air):\n" + "\n".join(blocks)


def _indented(lines: Sequence[str]) -> str:
    return "".join(f"    {line}\n" for line in lines)
