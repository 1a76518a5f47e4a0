"""Counts the memory that this process's calls hold, and keeps their sum within its limit.

A call is charged for what it is seen to hold, since setting aside the most that each may take would leave
room for only a few. So the sum can pass the limit for a moment, and then a call is evicted.
"""

import asyncio
import itertools
import sys
import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, ValuesView
from contextlib import contextmanager
from contextvars import ContextVar

from functions_app.failures import too_busy
from functions_app.limits import limits, size_text

# A text on its way between the network and a sandbox is held as bytes, as text and as a message.
COPIES = 3
SAMPLED_ITEMS = 16
UNSEEN_ITEM_BYTES = 200
# How long a call waits for memory before it is refused, and how often it looks.
WAIT_SECONDS = 2.0
POLL_SECONDS = 0.1

_lock = threading.Lock()
_numbers = itertools.count()
_accounts: set["Account"] = set()
# Bytes by tenant. An evicted call's are under None until it has ended.
_held: Counter[str | None] = Counter()
# The part of that which is held by calls that wait to start.
_queued: Counter[str] = Counter()

current_account: ContextVar["Account"] = ContextVar("current_account")


class Account:
    """What one call holds, in parts such as its worker and each response. Any thread may use it."""

    def __init__(self, tenant: str, stop: Callable[[], None]) -> None:
        self.tenant = tenant
        # An older call has a lower one.
        self.number = next(_numbers)
        self.size = 0
        self.evicted = False
        # Whether it held more than half of the limit by itself when it was evicted.
        self.was_too_large = False
        self._stop = stop
        self._parts: Counter[Hashable] = Counter()

    def has_room(self) -> bool:
        """Says whether the call may start: its service's started calls must hold no more than is free.

        So one service stops at half of the limit, the next at a quarter, and a quiet one finds room.
        """
        with _lock:
            started = _held[self.tenant] - _queued[self.tenant]
            return started <= limits().total_memory_bytes - _held.total()

    async def wait_for_room(self) -> None:
        """Waits briefly until the call may start. Raises CallFailure if it still may not."""
        for _ in range(round(WAIT_SECONDS / POLL_SECONDS)):
            await asyncio.sleep(POLL_SECONDS)
            if self.has_room():
                return
        total = size_text(limits().total_memory_bytes)
        raise too_busy(f"The calls under way hold too much of the server's {total} of memory for another.")

    @contextmanager
    def queued(self) -> Iterator[None]:
        """Marks the call as waiting to start, so that a queue of large calls cannot keep itself out."""
        with _lock:
            size = self.size
            _queued[self.tenant] += size
        try:
            yield
        finally:
            with _lock:
                _queued[self.tenant] -= size
                if not _queued[self.tenant]:
                    del _queued[self.tenant]

    def hold(self, part: Hashable, size: int) -> None:
        """Sets the size of one part. That may evict a call, even this one."""
        with _lock:
            self._grow(size - self._parts[part])
            self._parts[part] = size
            _evict_while_over()

    def release(self, part: Hashable) -> None:
        with _lock:
            self._grow(-self._parts.pop(part, 0))

    def _grow(self, size: int) -> None:
        if not size or self not in _accounts:
            return
        owner = None if self.evicted else self.tenant
        self.size += size
        _held[owner] += size
        if not _held[owner]:
            del _held[owner]

    def _evict(self) -> None:
        size = self.size
        self._grow(-size)
        self.was_too_large = size > limits().total_memory_bytes // 2
        self.evicted = True
        self._grow(size)
        self._stop()


@contextmanager
def accounted(tenant: str, stop: Callable[[], None]) -> Iterator[Account]:
    """Opens a call's account for the block. If the call is evicted, some thread calls `stop`."""
    account = Account(tenant, stop)
    with _lock:
        _accounts.add(account)
    token = current_account.set(account)
    try:
        yield account
    finally:
        with _lock:
            account._grow(-account.size)
            _accounts.remove(account)
        current_account.reset(token)


def charge_task(size: int) -> None:
    """Adds to the part that stands for the running task, if that task works for a call."""
    account = current_account.get(None)
    if account is not None:
        task = asyncio.current_task()
        account.hold(task, account._parts[task] + size)


def estimated_size(value: object, depth: int = 3) -> int:
    """Estimates a value's memory from the first items near its top, so that a huge one takes no longer."""
    own = sys.getsizeof(value)
    if isinstance(value, dict):
        value = value.values()
    if not depth or not isinstance(value, list | tuple | ValuesView) or not value:
        return own
    sample = [estimated_size(item, depth - 1) for item in itertools.islice(value, SAMPLED_ITEMS)]
    return own + sum(sample) + (len(value) - len(sample)) * UNSEEN_ITEM_BYTES


def _evict_while_over() -> None:
    while _held.total() - _held[None] > limits().total_memory_bytes:
        _next_to_go()._evict()


def _next_to_go() -> Account:
    """Picks a large call of the service that holds most: the newest, as it is least likely to have acted."""
    tenant = next(tenant for tenant, _size in _held.most_common() if tenant is not None)
    holders = [each for each in _accounts if each.tenant == tenant and each.size and not each.evicted]
    average = _held[tenant] // len(holders)
    large = [each for each in holders if each.size >= average]
    return max(large, key=lambda each: each.number)
