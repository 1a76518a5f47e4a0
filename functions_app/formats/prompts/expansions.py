"""An agent's prompts as the model gets them, kept for its calls."""

from collections.abc import Iterable

from functions_app.formats.prompts.includes import OPENING, Prompts
from functions_app.limits import limits

# How many texts of the largest size are worth keeping for one agent.
_MOST_KEPT = 16


class Expansions:
    """Expands texts ahead of time, so that a call pays nothing.

    Any number of steps can each include a large prompt. Those for which there is no room wait until asked.
    """

    def __init__(self, prompts: Prompts, texts: Iterable[str]) -> None:
        self._ready: dict[str, str] = {}
        self._for_the_rest = Prompts({})
        # About how much memory it takes.
        self.weight = 0
        for text in dict.fromkeys(texts):
            if self.weight > _MOST_KEPT * limits().file_bytes:
                self._for_the_rest = prompts
                self.weight += sum(prompt.size for prompt in prompts.by_key.values())
                break
            if OPENING in text:
                self._ready[text] = prompts.expand(text)
                self.weight += len(self._ready[text])

    def of(self, text: str) -> str:
        """Gives one of the texts with its includes expanded."""
        if text in self._ready:
            return self._ready[text]
        if not self._for_the_rest.by_key:
            return text
        return self._for_the_rest.expand(text)
