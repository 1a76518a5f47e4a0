"""Usable names for functions, arguments, variables and locals."""

import builtins
import keyword
import re
import unicodedata
from collections.abc import Iterable

LONGEST = 64
_PYTHONS_OWN = {*keyword.kwlist, *dir(builtins), "air", "json", "run"}


def _ascii(text: str) -> str:
    """Drops accents, and keeps whatever else is foreign apart with a space."""
    letters = (each for each in unicodedata.normalize("NFKD", text[:500]) if not unicodedata.combining(each))
    return "".join(each if each.isascii() else " " for each in letters)


def snake_case(text: str) -> str:
    apart = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", _ascii(text))
    return "_".join(re.findall(r"[a-z0-9]+", apart.lower()))


def function_name(text: str) -> str:
    name = "_".join(re.findall(r"[A-Za-z0-9_-]+", _ascii(text))) or "tool"
    return (name if re.match("[A-Za-z_]", name) else f"_{name}")[:LONGEST]


def argument_name(text: str) -> str:
    """One that every provider takes."""
    return "_".join(re.findall(r"[A-Za-z0-9_.-]+", _ascii(text)))[:LONGEST] or "value"


def local_name(text: str) -> str:
    name = snake_case(text)[:LONGEST] or "value"
    return f"value_{name}" if name[0].isdigit() else f"{name}_" if name in _PYTHONS_OWN else name


def sentence_from(name: str) -> str:
    return (snake_case(name).replace("_", " ").capitalize() or name) + "."


class Names:
    """Hands out each name once, whatever its letter case."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {name.lower() for name in taken}
        self._last_number: dict[str, int] = {}

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._taken

    def claim(self, wanted: str) -> str:
        name, number = wanted, self._last_number.get(wanted, 1)
        while name in self:
            number += 1
            name = f"{wanted[: LONGEST - len(str(number)) - 1]}_{number}"
        self._taken.add(name.lower())
        self._last_number[wanted] = number
        return name
