"""The process's sandbox workers, shared by all its threads and event loops.

A few warm workers serve call after call. A call that finds them all taken gets a process of its own,
which ends with it, so the memory of a burst is given back.
"""

import asyncio
import atexit
import os
import resource
import signal
import sys
import threading
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from weakref import WeakValueDictionary

from pydantic_monty import AsyncMonty, AsyncMontySession, MontyError

from functions_app.limits import MB, limits

HOST_CALLS = 50_000
WARM_WORKERS = 20
# Calls start this many at a time, so a burst of quick ones flows through the warm workers instead of
# starting a process each. One that waits on the host, or outlasts its turn, makes room for the next.
STARTING_AT_ONCE = 16
TURN_SECONDS = 0.1
# A worker keeps its heap, so a warm one that has grown past this is replaced.
WARM_WORKER_BYTES = 32 * MB
# Four for the worker, one for a request's socket and one for the caller's.
DESCRIPTORS_PER_CALL = 6
SPARE_DESCRIPTORS = 128
MOST_DESCRIPTORS = 65_536

# By whether its workers are warm, and by the time limit that it was made with.
_pools: dict[tuple[bool, float], AsyncMonty] = {}
_free_warm_workers = threading.Semaphore(WARM_WORKERS)
# By the id of the event loop. A gate lives only while calls hold it or wait at it.
_gates: WeakValueDictionary[int, asyncio.Semaphore] = WeakValueDictionary()


@dataclass(frozen=True)
class Lease:
    session: AsyncMontySession
    # Lets the next call start, since this one is about to wait.
    step_aside: Callable[[], None]


@asynccontextmanager
async def lease_worker() -> AsyncIterator[Lease]:
    """Waits for the call's turn to start, then lends it a warm worker if one is free, or else a new one."""
    async with _turn() as step_aside, AsyncExitStack() as held:
        warm = _free_warm_workers.acquire(blocking=False)
        if warm:
            held.callback(_free_warm_workers.release)
        pool = await _pool(warm=warm)
        session = await held.enter_async_context(_checkout(pool))
        if warm:
            held.push_async_callback(_retire_if_large, session)
        yield Lease(session, step_aside)


@cache
def worker_capacity() -> int:
    """Raises the process's limit on file descriptors as far as it may, and says how many calls fit in it."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = MOST_DESCRIPTORS
    if hard != resource.RLIM_INFINITY:
        wanted = min(hard, MOST_DESCRIPTORS)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    allowed, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return max(2, (allowed - SPARE_DESCRIPTORS) // DESCRIPTORS_PER_CALL)


@asynccontextmanager
async def _turn() -> AsyncIterator[Callable[[], None]]:
    """Waits until the call may start, and yields the function that ends its turn early."""
    loop = asyncio.get_running_loop()
    gate = _gates.setdefault(id(loop), asyncio.Semaphore(STARTING_AT_ONCE))

    def step_aside() -> None:
        if not timer.cancelled():
            timer.cancel()
            gate.release()

    await gate.acquire()
    timer: asyncio.TimerHandle = loop.call_later(TURN_SECONDS, step_aside)
    try:
        yield step_aside
    finally:
        step_aside()


async def _pool(*, warm: bool) -> AsyncMonty:
    key = (warm, limits().call_seconds)
    if key not in _pools:
        pool = _new_pool(warm=warm)
        # A pool starts without processes, so the loser of a race here costs nothing.
        _pools.setdefault(key, await pool.__aenter__())
        _pause_at_exit()
    return _pools[key]


def _new_pool(*, warm: bool) -> AsyncMonty:
    if warm:
        most_workers = WARM_WORKERS
        calls_per_worker = 1000
    else:
        most_workers = worker_capacity()
        calls_per_worker = 1
    return AsyncMonty(
        min_processes=0,
        max_processes=most_workers,
        max_checkouts_per_worker=calls_per_worker,
        # The wall clock would stop honest code on a busy machine.
        execution_clock="cpu" if sys.platform == "linux" else "wall",
        request_timeout=limits().call_seconds + 5,
    )


def _checkout(pool: AsyncMonty) -> AsyncMontySession:
    return pool.checkout(
        limits={
            "max_feed_duration_secs": limits().compute_seconds,
            "max_memory": limits().memory_bytes,
            "max_suspensions": HOST_CALLS,
        },
        assert_message_annotations=False,
    )


async def _retire_if_large(session: AsyncMontySession) -> None:
    pid = session.worker_pid
    if pid is not None and _resident_bytes(pid) > WARM_WORKER_BYTES:
        # The feed fails, which is how the pool learns not to hand this worker to the next call.
        with suppress(ProcessLookupError, MontyError, RuntimeError):
            os.kill(pid, signal.SIGKILL)
            await session.feed_run("")


def _resident_bytes(pid: int) -> int:
    try:
        # Unbuffered, which halves the system calls. Each lets another thread take the interpreter's lock.
        with Path(f"/proc/{pid}/statm").open("rb", buffering=0) as figures:
            return int(figures.read(200).split()[1]) * resource.getpagesize()
    except OSError:  # Only Linux has /proc; elsewhere a worker is replaced after its thousand calls.
        return 0


@cache
def _pause_at_exit() -> None:
    # Monty's threads abort the process if they touch Python while it shuts down.
    atexit.register(time.sleep, 0.05)
