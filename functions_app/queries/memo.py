"""Remembering what never changes, where all that is not known yet can be read in one query."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import lru_cache
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Memo(Generic[K, V]):
    """Works as `lru_cache` does, for a function that answers many keys at once.

    A key that the function leaves out of its answer is left out here too, and is asked for again next time.
    """

    def __init__(self, work_out: Callable[[list[K]], Mapping[K, V]], *, size: int) -> None:
        self._work_out = work_out
        # A key's box is empty until its answer is known.
        self._box = lru_cache(maxsize=size)(self._empty_box)

    def _empty_box(self, key: K) -> list[V]:
        return []

    def __call__(self, keys: Iterable[K]) -> dict[K, V]:
        boxes = {key: self._box(key) for key in keys}
        unknown = [key for key, box in boxes.items() if not box]
        if unknown:
            for key, answer in self._work_out(unknown).items():
                boxes[key].append(answer)
        return {key: box[0] for key, box in boxes.items() if box}

    def cache_clear(self) -> None:
        self._box.cache_clear()
