"""The names of the variables that an API's functions read. A name decides whether one starts as a secret."""

import re

from functions_app.airscript.credentials import is_secret_name
from functions_app.formats.convert.names import Names, snake_case

# Words of a title that do not tell one API from another.
_FILLER = {"api", "apis", "openapi", "swagger", "rest", "the", "specification", "documentation", "reference"}


class Variables:
    """The variables that all operations of a document share. `notes` says what to put in each."""

    def __init__(self, title: str, prefix: str) -> None:
        self.prefix = snake_case(prefix)[:40] or _prefix_from(title)
        self.notes: dict[str, str] = {}
        self._endings = Names()
        self._by_purpose: dict[tuple[str, ...], str] = {}

    def name(self, purpose: tuple[str, ...], ending: str, meaning: str) -> str:
        """Gives the name of the variable for a purpose, and writes its note. The first use names it."""
        if purpose not in self._by_purpose:
            self._by_purpose[purpose] = f"{self.prefix}_{self._endings.claim(ending)}"
        name = self._by_purpose[purpose]
        self.notes.setdefault(name, f"The variable {name} is {meaning}")
        return name

    def key_ending(self, field: str) -> str:
        """Makes an ending for a key's field, with which its variable starts as a secret."""
        ending = snake_case(field).removeprefix("x_").removeprefix(f"{self.prefix}_")[:40]
        # Documents declare a version header as a key, to have it sent with every request.
        if is_secret_name(ending) or ending.endswith("version"):
            return ending
        return f"{ending}_key".lstrip("_")


def _prefix_from(title: str) -> str:
    words = snake_case(title.lower()).split("_")
    telling = [word for word in words if _is_telling(word)]
    prefix = "_".join(telling[:3])
    return prefix[:40] or "api"


def _is_telling(word: str) -> bool:
    is_version = re.fullmatch(r"v?\d+", word)
    return word != "" and word not in _FILLER and not is_version
