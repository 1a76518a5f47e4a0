"""The threads that load toolboxes and compile functions, at which services take turns."""

import asyncio
import threading
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import Any, TypeVar

from django.db import connection

T = TypeVar("T")

# Not the `database` threads, which every call needs, nor `off_loop`'s, which functions can keep busy.
_threads = ThreadPoolExecutor(max_workers=4, thread_name_prefix="toolboxes")
# By service, the work that is under way and then the work that waits, each by its name.
_queues: dict[int, dict[Hashable, tuple[Callable[[], Any], Future[Any]]]] = {}
_lock = threading.Lock()


async def in_turn(service_id: int, name: Hashable, work: Callable[[], T]) -> T:
    """Runs `work`, which may use the ORM, after the service's earlier work. So a service takes one thread.

    All who ask under one name before it ends share one run, on whichever event loop they are.
    """
    with _lock:
        queue = _queues.setdefault(service_id, {})
        if not queue:
            _threads.submit(_run_next, service_id)
        if name not in queue:
            queue[name] = (work, _uncancellable())
        outcome: Future[T] = queue[name][1]
    return await asyncio.wrap_future(outcome)


def _uncancellable() -> Future[Any]:
    """Makes a future that a waiter who leaves cannot cancel for the others."""
    outcome: Future[Any] = Future()
    outcome.set_running_or_notify_cancel()
    return outcome


def _run_next(service_id: int) -> None:
    with _lock:
        name, (work, outcome) = next(iter(_queues[service_id].items()))
    try:
        # The turn ends before anyone hears of a failure, so that a retry runs the work again.
        with _ending_turn(service_id, name), closing(connection):
            result = work()
    except BaseException as error:
        outcome.set_exception(error)
    else:
        outcome.set_result(result)


@contextmanager
def _ending_turn(service_id: int, name: Hashable) -> Iterator[None]:
    try:
        yield
    finally:
        with _lock:
            del _queues[service_id][name]
            if _queues[service_id]:
                # Behind the other services that wait.
                _threads.submit(_run_next, service_id)
            else:
                del _queues[service_id]
