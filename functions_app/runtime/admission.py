"""The cap on calls under way in this process."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from functions_app.airscript.sandbox.workers import worker_capacity
from functions_app.failures import too_busy
from functions_app.limits import limits

_lock = threading.Lock()
_under_way: Counter[str] = Counter()


@contextmanager
def admitted(tenant: str) -> Iterator[None]:
    """Counts a call as under way for the block. Raises CallFailure if there is no room for it."""
    with _lock:
        _require_room(tenant)
        _under_way[tenant] += 1
    try:
        yield
    finally:
        with _lock:
            _under_way[tenant] -= 1
            if not _under_way[tenant]:
                del _under_way[tenant]


def _require_room(tenant: str) -> None:
    most = min(limits().calls_under_way, worker_capacity())
    # No service can take the whole process.
    share = max(1, most // 2)
    if _under_way.total() >= most:
        raise too_busy(f"The server has {most:,} calls under way, its limit. Try again in a moment.")
    if _under_way[tenant] >= share:
        raise too_busy(f"This service has {share:,} calls under way, its limit. Try again in a moment.")
