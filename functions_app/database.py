"""How async code reaches the database without holding a connection while it waits."""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Generic, ParamSpec, TypeVar

from django.db import Error, connection

P = ParamSpec("P")
T = TypeVar("T")

# Django would give each call a thread and a connection of its own. These few serve them all.
_threads = ThreadPoolExecutor(max_workers=4, thread_name_prefix="database")


async def in_database(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Runs `work`, which may use the ORM, on one of the shared database threads."""
    loop = asyncio.get_running_loop()
    return await loop.run_in_executor(_threads, keeping_connection, partial(work, *args, **kwargs))


@dataclass(eq=False)
class _Waiting(Generic[T]):
    item: T
    written: bool = False


class Batches(Generic[T]):
    """Writes together whatever arrived during the last write, so that busy calls share a transaction."""

    def __init__(self, write: Callable[[list[T]], None], *, most: int) -> None:
        self._write = write
        self._most = most
        self._waiting: deque[_Waiting[T]] = deque()
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="batches")

    async def add(self, item: T) -> None:
        """Queues the item, and returns once it is committed."""
        waiting = _Waiting(item)
        self._waiting.append(waiting)
        await asyncio.get_running_loop().run_in_executor(self._thread, self._ensure_written, waiting)

    def _ensure_written(self, own: _Waiting[T]) -> None:
        """Writes this item with the others that wait, unless an earlier batch has taken it along."""
        if own.written:
            return
        count = min(self._most, len(self._waiting))
        taken = [self._waiting.popleft() for _ in range(count)]
        others = [waiting for waiting in taken if waiting is not own and not waiting.written]
        # If one item spoils its batch, each is tried alone below, and only that one's caller hears of it.
        if others:
            with suppress(Error):
                self._commit([own, *others])
        if not own.written:
            self._commit([own])

    def _commit(self, batch: list[_Waiting[T]]) -> None:
        keeping_connection(partial(self._write, [waiting.item for waiting in batch]))
        for waiting in batch:
            waiting.written = True


def keeping_connection(work: Callable[[], T]) -> T:
    """Runs `work` on a thread that keeps its connection for as long as that works."""
    try:
        return work()
    except Error:
        # The connection may be what failed, and no request's end will replace it.
        connection.close()
        raise


def lock_platform() -> None:
    """Makes the platform's other writers wait until the transaction ends, which SQLite does by itself."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(hashtext('airscript platform'))")
