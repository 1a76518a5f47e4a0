"""How async code reaches the database without holding a connection while it waits."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import ParamSpec, TypeVar

from django.db import Error, connection

P = ParamSpec("P")
T = TypeVar("T")

# Django would give each call a thread and a connection of its own. These few serve them all.
_threads = ThreadPoolExecutor(max_workers=4, thread_name_prefix="database")


async def in_database(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    return await asyncio.get_running_loop().run_in_executor(_threads, _run, partial(work, *args, **kwargs))


def _run(work: Callable[[], T]) -> T:
    try:
        return work()
    except Error:
        # The connection may be what failed, and no request's end will replace it.
        connection.close()
        raise


def lock_platform() -> None:
    """Until the transaction ends. On SQLite, any transaction has the whole database to itself already."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(hashtext('airscript platform'))")
