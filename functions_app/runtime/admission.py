"""Lets a call in while the process has room for it, and stops it if its memory is needed."""

import asyncio
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from functions_app.airscript.sandbox.descriptors import most_calls
from functions_app.failures import CallFailure, over_limit, too_busy
from functions_app.limits import limits, size_text
from functions_app.memory import Account, accounted

_lock = threading.Lock()
_under_way: Counter[str] = Counter()


@contextmanager
def admitted(tenant: str) -> Iterator[None]:
    """Counts the running task's call as under way for the block.

    Raises CallFailure if there is no room for it, at the start or at any `await` in the block.
    """
    with _lock:
        _require_room(tenant)
        _under_way[tenant] += 1
    try:
        with _evictable(tenant):
            yield
    finally:
        with _lock:
            _under_way[tenant] -= 1
            if not _under_way[tenant]:
                del _under_way[tenant]


def _require_room(tenant: str) -> None:
    most = min(limits().calls_under_way, most_calls())
    # No service can take the whole process.
    share = max(1, min(limits().calls_under_way // 2, most * 3 // 4))
    if _under_way.total() >= most:
        raise too_busy(f"The server has {most:,} calls under way, its limit. Try again in a moment.")
    if _under_way[tenant] >= share:
        raise too_busy(f"This service has {share:,} calls under way, its limit. Try again in a moment.")


@contextmanager
def _evictable(tenant: str) -> Iterator[None]:
    """Opens the call's memory account. An eviction cancels the task, and leaves the block as a failure."""
    interruption = _Interruption()
    with accounted(tenant, interruption.request) as account:
        try:
            yield
        except (Exception, asyncio.CancelledError):
            caller_left = interruption.end()
            # Whatever an evicted call raises comes of that: its worker may be killed before it is cancelled.
            if account.evicted and not caller_left:
                raise _evicted(account) from None
            raise
        finally:
            interruption.end()


def _evicted(account: Account) -> CallFailure:
    """Makes the failure of an evicted call. Unless the call was itself the cause, a later try may succeed."""
    total = size_text(limits().total_memory_bytes)
    message = f"The calls under way needed more than the server's {total} of memory, so this one was stopped."
    if account.was_too_large:
        return over_limit(message)
    return too_busy(message)


class _Interruption:
    """Lets any thread cancel the running task, until `end`."""

    def __init__(self) -> None:
        task = asyncio.current_task()
        assert task is not None
        self._task = task
        self._ended = False
        self._cancelled = False

    def request(self) -> None:
        self._task.get_loop().call_soon_threadsafe(self._cancel)

    def end(self) -> bool:
        """Takes back its own cancellation, and says whether the task has another."""
        self._ended = True
        if self._cancelled:
            self._cancelled = False
            self._task.uncancel()
        return self._task.cancelling() > 0

    def _cancel(self) -> None:
        if not self._ended:
            self._cancelled = self._task.cancel()
