"""Writes Python. A document's text enters generated code only through `literal`."""

from collections.abc import Sequence
from typing import Any

from functions_app.formats.schema.json_source import SURROGATE

_WIDTH = 96


def literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(key)}: {literal(each)}" for key, each in value.items()) + "}"
    if not isinstance(value, str):
        return repr(value)
    return '"' + "".join('\\"' if each == '"' else repr(each)[1:-1] for each in whole(value)) + '"'


def whole(text: str) -> str:
    """Half of a character can be neither saved nor printed."""
    return SURROGATE.sub("\ufffd", text)


def bracketed(opening: str, items: Sequence[str], closing: str) -> list[str]:
    """On one line if it fits, and otherwise one item a line."""
    line = opening + ", ".join(items) + closing
    return [line] if len(line) <= _WIDTH else [opening, *(f"    {item}," for item in items), closing]


def run_function(*paragraphs: Sequence[str]) -> str:
    body = "\n".join("".join(f"    {line}\n" for line in lines) for lines in paragraphs if lines)
    return f"async def run(air):\n{body}"
