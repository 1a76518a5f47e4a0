"""Loading toolboxes and compiling functions: services take turns, and waiting calls share the work."""

import asyncio
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from contextlib import closing
from functools import partial
from typing import Any, TypeVar

from django.db import connection

from functions_app.shared_threads import SharedThreads

T = TypeVar("T")

# Not the `database` threads, which every call needs, nor `off_loop`'s, which functions can keep busy.
_threads = SharedThreads("toolboxes", threads=4)
# The outcomes of the work that waits or is under way, by its service and its name.
_outcomes: dict[Hashable, Future[Any]] = {}
_lock = threading.Lock()


async def in_turn(service_id: int, name: Hashable, work: Callable[[], T]) -> T:
    """Runs `work`, which may use the ORM, after the service's earlier work.

    All who ask under one name before it ends share one run, on whichever event loop they are.
    """
    key = (service_id, name)
    with _lock:
        if key not in _outcomes:
            _outcomes[key] = _uncancellable()
            _threads.submit(str(service_id), partial(_run, key, work))
        outcome: Future[T] = _outcomes[key]
    return await asyncio.wrap_future(outcome)


def _uncancellable() -> Future[Any]:
    """Makes a future that a waiter who leaves cannot cancel for the others."""
    outcome: Future[Any] = Future()
    outcome.set_running_or_notify_cancel()
    return outcome


def _run(key: Hashable, work: Callable[[], Any]) -> None:
    try:
        with closing(connection):
            result = work()
    except BaseException as error:
        _take_outcome(key).set_exception(error)
    else:
        _take_outcome(key).set_result(result)


def _take_outcome(key: Hashable) -> Future[Any]:
    """Ends the sharing before anyone hears the outcome, so that a retry runs the work again."""
    with _lock:
        return _outcomes.pop(key)
