"""How far a post to the Convert page has come. static/js/convert-progress.js asks while it waits.

It is kept in the database's cache, since another process may get the question.
"""

from collections.abc import Iterator, Sequence
from hashlib import sha256
from time import monotonic
from typing import TypeVar

from django.core.cache import cache
from django.http import HttpRequest, JsonResponse

from functions_app.actions.actors import Actor
from functions_app.models import Role

T = TypeVar("T")

# Between two counts, each of which is a write to the database.
PAUSE_SECONDS = 0.4
KEPT_SECONDS = 10 * 60


class Progress:
    """Tells of one post's work. It writes nothing for a post without script, for which nobody asks."""

    def __init__(self, request: HttpRequest, actor: Actor) -> None:
        self._is_watched = "Page-Id" in request.headers
        self._key = _key(request, actor)
        self._counted_at = monotonic()

    def count(self, verb: str, done: int, total: int) -> None:
        """Tells how many have been dealt with, unless the last count was a moment ago."""
        if not self._is_watched or monotonic() - self._counted_at < PAUSE_SECONDS:
            return
        state = {"text": f"{verb} {done + 1} of {total}…", "done": done, "total": total}
        cache.set(self._key, state, KEPT_SECONDS)
        self._counted_at = monotonic()

    def counting(self, verb: str, items: Sequence[T]) -> Iterator[T]:
        for done, item in enumerate(items):
            self.count(verb, done, len(items))
            yield item

    def close(self) -> None:
        if self._is_watched:
            cache.delete(self._key)


def progress_page(request: HttpRequest, actor: Actor) -> JsonResponse:
    """Answers with the last count of this user's post with the same Page-Id, or else with {}."""
    actor.require(Role.EDITOR)
    return JsonResponse(cache.get(_key(request, actor), {}))


def _key(request: HttpRequest, actor: Actor) -> str:
    asker = ascii([actor.label, request.headers.get("Page-Id")])
    return f"convert:{sha256(asker.encode()).hexdigest()}"
