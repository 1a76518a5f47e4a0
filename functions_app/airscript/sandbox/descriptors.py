"""Shares out the process's file descriptors: a quarter for its workers, and the rest for its calls."""

import resource
from contextlib import suppress
from functools import cache

PER_WORKER = 4
# One for a request's socket and one for the caller's.
PER_CALL = 2
SPARE = 128
MOST = 65_536


def most_workers() -> int:
    return max(2, _descriptors() // 4 // PER_WORKER)


def most_calls() -> int:
    return max(2, _descriptors() * 3 // 4 // PER_CALL)


@cache
def _descriptors() -> int:
    """Raises the process's limit as far as it may, and says how many there are to share."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = MOST
    if hard != resource.RLIM_INFINITY:
        wanted = min(hard, MOST)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    allowed, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return allowed - SPARE
