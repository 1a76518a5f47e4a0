"""The spellings of a prompt's path. Its letter case and the form of its accents do not count."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import TypeVar

from functions_app.formats.function.kinds import PROMPT
from functions_app.formats.prompts.names import tidy_name
from functions_app.formats.service.folder_paths import owner_of, path_of

T = TypeVar("T")


def path_key(path: str) -> str:
    """Gives what all spellings of a prompt's path share. Any other path has only one spelling."""
    if _is_prompt(path):
        return _tidy(path).lower()
    return path


def respelled(by_path: Mapping[str, T], like: Collection[str] = ()) -> dict[str, T]:
    """Spells each prompt's path as in `like`, or else tidily: macOS may part an accent from its letter.

    Two spellings of one name stay as they are, so that neither is lost.
    """
    spellings = {path_key(path): path for path in like}
    counts = Counter(map(path_key, by_path))
    result = {}
    for path, value in by_path.items():
        if _is_prompt(path) and counts[path_key(path)] == 1:
            path = spellings.get(path_key(path), _tidy(path))
        result[path] = value
    return result


def _is_prompt(path: str) -> bool:
    owner = owner_of(path)
    return owner is not None and owner[0] is PROMPT


def _tidy(path: str) -> str:
    name = path.removeprefix(PROMPT.folder).removesuffix(PROMPT.parts["code"])
    return path_of(PROMPT.qualified(tidy_name(name)))
