"""Finding each {{prompt:Name}} in a text, and putting the named prompt in its place."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from functions_app.formats.prompts.names import is_spelled_as_a_name, key_of, tidy_name
from functions_app.limits import limits

OPENING = "{{prompt:"
_INCLUDE = re.compile(r"\{\{prompt:([^{}\n]{1,200})\}\}")


class Include(NamedTuple):
    """One {{prompt:Name}}, and where it stands in its text."""

    name: str
    key: str
    start: int
    end: int


@dataclass(frozen=True)
class Prompt:
    """A text with its includes. One that is an agent's or a step's own has no name."""

    name: str
    text: str
    includes: tuple[Include, ...]
    # In bytes.
    size: int


def include_of(name: str) -> str:
    """Writes what includes the prompt of this name."""
    return OPENING + name + "}}"


def includes_in(text: str) -> list[Include]:
    found = [match for match in _INCLUDE.finditer(text) if is_spelled_as_a_name(match[1])]
    return [Include(tidy_name(match[1]), key_of(match[1]), *match.span()) for match in found]


def read_prompt(text: str, name: str = "") -> Prompt:
    return Prompt(name, text, tuple(includes_in(text)), len(text.encode(errors="replace")))


class Prompts:
    """The prompts that count in one place. Of names that differ only in letter case, the last wins."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self.by_key = {key_of(name): read_prompt(text, name) for name, text in texts.items()}
        # By name, without `prompt.`.
        self.texts = {prompt.name: prompt.text for prompt in self.by_key.values()}
        # The bytes of each prompt and of all that it includes. One that leads into a cycle has no entry.
        self.sizes = self._measure()

    @property
    def names(self) -> list[str]:
        return [prompt.name for _key, prompt in sorted(self.by_key.items())]

    def with_texts(self, texts: Mapping[str, str]) -> "Prompts":
        """Gives these prompts with others laid over them."""
        return Prompts({**self.texts, **texts})

    def expand(self, text: str) -> str:
        """Puts each included prompt in its place, without the white space at its ends.

        An include stays as typed if its name is unknown, if it stands within the prompt that it names, or if
        the limit leaves no room for it. So this never fails, and the limit bounds its work.
        """
        outermost = read_prompt(text)
        room = limits().file_bytes - outermost.size
        written = []
        # The texts that are under way by key, the innermost last.
        entered = {"": _pieces(outermost)}
        while entered:
            piece = next(entered[next(reversed(entered))], None)
            if piece is None:
                entered.popitem()
                continue
            typed, key = piece
            prompt = self.by_key.get(key)
            if prompt is None or key in entered or prompt.size > room:
                written.append(typed)
            else:
                room -= prompt.size
                entered[key] = _pieces(prompt)
        return "".join(written)

    def reached_from(self, text: str) -> set[str]:
        """Gives the keys that a text includes, directly or not, whether or not a prompt has them."""
        reached = set()
        pending = [include.key for include in includes_in(text)]
        for key in pending:
            if key not in reached:
                reached.add(key)
                pending += self._included_by(key)
        return reached

    def cycle_from(self, key: str) -> list[str]:
        """Names the prompts of a cycle that this one leads into, and the first again. It must have one."""
        path: dict[str, str] = {}
        while key not in path:
            path[key] = self.by_key[key].name
            key = next(each for each in self._included_by(key) if self.leads_into_cycle(each))
        names = list(path.values())
        return [*names[names.index(path[key]) :], path[key]]

    def leads_into_cycle(self, key: str) -> bool:
        return key in self.by_key and key not in self.sizes

    def _included_by(self, key: str) -> list[str]:
        if key not in self.by_key:
            return []
        return [include.key for include in self.by_key[key].includes]

    def _measure(self) -> dict[str, int]:
        """Adds up each prompt once, so that a chain in which each doubles the last costs next to nothing."""
        sorter = TopologicalSorter({key: self._included_by(key) for key in self.by_key})
        # It still hands out all that no cycle blocks.
        with suppress(CycleError):
            sorter.prepare()
        too_big = limits().file_bytes + 1
        sizes: dict[str, int] = {}
        while ready := sorter.get_ready():
            for key in self.by_key.keys() & ready:
                included = sum(sizes.get(each, 0) for each in self._included_by(key))
                sizes[key] = min(self.by_key[key].size + included, too_big)
            sorter.done(*ready)
        return sizes


def _pieces(prompt: Prompt) -> Iterator[tuple[str, str]]:
    """Splits a text into plain parts and includes. Only an include comes with a key."""
    start, end = 0, len(prompt.text)
    if prompt.name:
        start = end - len(prompt.text.lstrip())
        end = len(prompt.text.rstrip())
    for include in prompt.includes:
        yield prompt.text[start : include.start], ""
        yield prompt.text[include.start : include.end], include.key
        start = include.end
    yield prompt.text[start:end], ""
