"""How async code reaches the database without holding a connection while it waits."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial
from itertools import chain
from typing import Any, ParamSpec, TypeVar

from django.db import Error, connection

P = ParamSpec("P")
T = TypeVar("T")

# Django would give each call a thread and a connection of its own. These few serve them all.
_threads = ThreadPoolExecutor(max_workers=4, thread_name_prefix="database")


async def in_database(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Runs `work`, which may use the ORM, on one of the shared database threads."""
    loop = asyncio.get_running_loop()
    return await loop.run_in_executor(_threads, keeping_connection, partial(work, *args, **kwargs))


def keeping_connection(work: Callable[[], T]) -> T:
    """Runs `work` on a thread that keeps its connection for as long as that works."""
    try:
        return work()
    except Error:
        # The connection may be what failed, and no request's end will replace it.
        connection.close()
        raise


def execute_for_rows(sql: str, rows: Sequence[Sequence[Any]], *others: Any) -> list[Any]:
    """Runs one statement with all the rows in place of `{rows}`, and gives the rows that it selects.

    `others` are the parameters that follow the rows. Without any row, it does nothing.
    """
    if not rows:
        return []
    marks = ", ".join(["%s"] * len(rows[0]))
    all_marks = ", ".join([f"({marks})"] * len(rows))
    with connection.cursor() as cursor:
        cursor.execute(sql.format(rows=all_marks), [*chain(*rows), *others])
        if cursor.description is None:
            return []
        return list(cursor.fetchall())


def stored_time(time: datetime) -> Any:
    """Gives a time as a parameter for SQL."""
    return connection.ops.adapt_datetimefield_value(time)


def read_time(stored: datetime) -> datetime:
    """Gives a time that SQL has selected its zone, which SQLite does not keep."""
    return stored.replace(tzinfo=UTC)


def lock_platform() -> None:
    """Makes the platform's other writers wait until the transaction ends, which SQLite does by itself."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(hashtext('airscript platform'))")


def free_connection() -> None:
    """Gives up this thread's connection before a long wait, unless it is in a transaction."""
    if not connection.in_atomic_block:
        connection.close()
