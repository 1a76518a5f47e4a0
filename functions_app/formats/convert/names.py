"""Usable names for functions, arguments, variables and locals."""

import builtins
import keyword
import re
import unicodedata
from collections.abc import Iterable

LONGEST = 64
_PYTHONS_OWN = {*keyword.kwlist, *dir(builtins), "air", "json", "run"}
# Before the P of getPet and before the S of HTTPServer, but not inside IDs.
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def _ascii(text: str) -> str:
    """Drops accents, and puts a space in place of any other character outside ASCII."""
    decomposed = unicodedata.normalize("NFKD", text[:500])
    unaccented = "".join(character for character in decomposed if not unicodedata.combining(character))
    return re.sub(r"[^\x00-\x7f]", " ", unaccented)


def snake_case(text: str) -> str:
    apart = _WORD_BREAK.sub(" ", _ascii(text))
    return "_".join(re.findall(r"[a-z0-9]+", apart.lower()))


def function_name(text: str) -> str:
    name = "_".join(re.findall(r"[A-Za-z0-9_-]+", _ascii(text))) or "tool"
    if not re.match("[A-Za-z_]", name):
        name = f"_{name}"
    return name[:LONGEST]


def argument_name(text: str) -> str:
    """Makes an argument's name that Anthropic takes. Gemini's rule is stricter."""
    name = "_".join(re.findall(r"[A-Za-z0-9_.-]+", _ascii(text)))
    return name[:LONGEST] or "value"


def local_name(text: str) -> str:
    """Makes a name for a Python variable that hides no keyword or builtin."""
    name = snake_case(text)[:LONGEST] or "value"
    if name[0].isdigit():
        return f"value_{name}"
    if name in _PYTHONS_OWN:
        return f"{name}_"
    return name


def sentence_from(name: str) -> str:
    """Makes a stand-in description from a name: getWeather becomes "Get weather."."""
    words = snake_case(name).replace("_", " ").capitalize()
    return f"{words or name}."


class Names:
    """Hands out each name once, whatever its letter case."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {name.lower() for name in taken}
        self._last_number: dict[str, int] = {}

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._taken

    def claim(self, wanted: str) -> str:
        """Hands out `wanted` if it is free, and otherwise the next of wanted_2, wanted_3 and so on."""
        name = wanted
        number = self._last_number.get(wanted, 1)
        while name in self:
            number += 1
            suffix = f"_{number}"
            name = wanted[: LONGEST - len(suffix)] + suffix
        self._taken.add(name.lower())
        self._last_number[wanted] = number
        return name
