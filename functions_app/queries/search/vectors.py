"""Passages' vectors: how they are stored, and keeping those of the services that search in memory.

This needs the extra `meaning`, so it is imported only once a model is loaded.
"""

import threading
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from django.db.models import Count, Max, QuerySet
from numpy.typing import NDArray

from functions_app.embedding.model import Vector
from functions_app.models import PassageVector

# For each process. With the default model, that is 170,000 passages.
MOST_BYTES = 128 * 2**20
BLOCK_ROWS = 2000
# A vector has length 1, so each of its numbers times this fits a byte. Cosines are then off by about 0.002.
SCALE = 127


class Block(NamedTuple):
    """The vectors of some passages."""

    last_row_id: int
    passage_ids: NDArray[np.int64]
    # For each passage, its heading's vector and its whole text's.
    numbers: NDArray[np.int8]

    def cosines(self, query: Vector) -> Vector:
        # Not `@`, which would copy the block as floats, and keep every core spinning.
        cosines: Vector = np.einsum("pvn,n->pv", self.numbers, query / SCALE)
        return cosines


# By service and fingerprint, the longest unused first.
_kept: dict[tuple[int, str], list[Block]] = {}
_lock = threading.Lock()


def packed(heading: Vector, whole: Vector) -> bytes:
    return np.rint(np.stack([heading, whole]) * SCALE).astype(np.int8).tobytes()


def blocks_of(service_id: int, fingerprint: str) -> Iterator[Block]:
    """Gives all of a service's vectors as the database has them now.

    What does not fit in MOST_BYTES is read again for each search.
    """
    key = (service_id, fingerprint)
    rows = PassageVector.objects.filter(service_id=service_id, fingerprint=fingerprint)
    with _lock:
        blocks = _kept.pop(key, [])
    blocks = _still_true(blocks, rows)
    yield from blocks
    room = MOST_BYTES - _size(blocks)
    for block in _read(rows, after=max((block.last_row_id for block in blocks), default=0)):
        yield block
        room -= _size([block])
        if room >= 0:
            _append(blocks, block)
    _keep(key, blocks)


def forget_all() -> None:
    with _lock:
        _kept.clear()


def _still_true(blocks: list[Block], rows: QuerySet[PassageVector]) -> list[Block]:
    """Gives the blocks, or none if a row of theirs is gone. Rows never change, and no id is used twice."""
    if not blocks:
        return []
    last = blocks[-1].last_row_id
    now = rows.filter(pk__lte=last).aggregate(count=Count("*"), last=Max("pk"))
    if now != {"count": sum(len(block.passage_ids) for block in blocks), "last": last}:
        return []
    return blocks


def _read(rows: QuerySet[PassageVector], *, after: int) -> Iterator[Block]:
    columns = rows.order_by("pk").values_list("pk", "passage_id", "numbers")
    while batch := list(columns.filter(pk__gt=after)[:BLOCK_ROWS]):
        row_ids, passage_ids, stored = zip(*batch, strict=True)
        after = row_ids[-1]
        numbers = np.frombuffer(b"".join(stored), np.int8).reshape(len(batch), 2, -1)
        yield Block(after, np.array(passage_ids, np.int64), numbers)


def _append(blocks: list[Block], new: Block) -> None:
    """Joins a block to a small one before it, so that a service that grows slowly keeps few."""
    if blocks and len(blocks[-1].passage_ids) < BLOCK_ROWS:
        old = blocks.pop()
        passage_ids = np.concatenate([old.passage_ids, new.passage_ids])
        new = Block(new.last_row_id, passage_ids, np.concatenate([old.numbers, new.numbers]))
    blocks.append(new)


def _keep(key: tuple[int, str], blocks: list[Block]) -> None:
    with _lock:
        _kept[key] = blocks
        excess = sum(map(_size, _kept.values())) - MOST_BYTES
        while excess > 0:
            excess -= _size(_kept.pop(next(iter(_kept))))


def _size(blocks: Iterable[Block]) -> int:
    return sum(block.numbers.nbytes + block.passage_ids.nbytes for block in blocks)
