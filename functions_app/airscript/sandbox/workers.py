"""One sandbox process: its sessions, its priority and what it uses. Only Linux tells the last."""

import atexit
import os
import resource
import signal
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pydantic_monty import AsyncMonty, AsyncMontySession, OSPolicy

from functions_app.limits import MB, limits

# A worker that has grown by more is not dumped, and is replaced after its call, since it keeps its heap.
SMALL_HEAP = 4 * MB
# The worker's copies of a dump count against the call's limit on memory, and a breach would kill it.
DUMP_SHARE = 8
# A call's own deadline comes first, but Monty insists on one.
NEVER_SECONDS = 365 * 24 * 3600
LOWEST_PRIORITY = 19
MOST_SESSIONS = 1000
# A worker that has computed for less since it was measured cannot have grown much.
GROWING_SECONDS = 0.002


@dataclass(frozen=True)
class Usage:
    """A worker's memory: what only it holds, and what it has allocated since its start, touched or not."""

    size: int = 0
    growth: int = 0

    @property
    def is_large(self) -> bool:
        return self.growth > SMALL_HEAP

    @property
    def can_be_dumped(self) -> bool:
        is_known = self.size > 0
        return is_known and not self.is_large and self.growth <= limits().memory_bytes // DUMP_SHARE


class Worker:
    """A process that starts at its first use, and serves one session at a time."""

    def __init__(self) -> None:
        # Known only during a session. Between two, Monty may end the process, and another may get its id.
        self.pid: int | None = None
        # Set once it must serve no other call.
        self.spent = False
        self._last_usage = Usage()
        self._measured_at = 0.0
        self._sessions = 0
        self._allocated_at_start = 0
        # A pool of one, since Monty's own would not let us choose a process, or end one.
        self._monty: AsyncMonty | None = None
        self._session: AsyncMontySession | None = None

    @property
    def session(self) -> AsyncMontySession:
        assert self._session is not None
        return self._session

    async def open(self, host_calls: int, policy: OSPolicy) -> AsyncMontySession:
        """Opens a session that shares nothing with those before it."""
        try:
            return await self._open(host_calls, policy)
        except BaseException:
            # A session that was cut off as it opened may still hold the process.
            self.spent = True
            raise

    async def _open(self, host_calls: int, policy: OSPolicy) -> AsyncMontySession:
        if self._monty is None:
            self._monty = await self._start()
        checkout = self._monty.checkout(
            limits={
                "max_feed_duration_secs": limits().compute_seconds,
                "max_memory": limits().memory_bytes,
                "max_suspensions": host_calls,
            },
            assert_message_annotations=False,
            os_policy=policy,
        )
        self._session = await checkout.__aenter__()
        self._sessions += 1
        self.pid = self._session.worker_pid
        return self._session

    async def close(self) -> None:
        """Ends the session, if there is one, and the process too if that is not to be used again."""
        if self._session is None:
            # One that never started must not pass for a warm one.
            if self._monty is None:
                self.spent = True
            return
        session, self._session = self._session, None
        self.pid = session.worker_pid
        if self.may_have_grown():
            self.measure()
        if self.pid is None or self._last_usage.is_large or self._sessions >= MOST_SESSIONS:
            self.spent = True
        if self.spent:
            self.kill()
        self.pid = None
        await session.__aexit__(None, None, None)

    def kill(self) -> None:
        """Ends the process: at once during a session, or else when Monty sees its pool dropped."""
        self.spent = True
        self._monty = None
        pid, self.pid = self.pid, None
        if pid is not None:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def lower(self, steps: int) -> None:
        """Lowers the process's priority. Only root could raise it again."""
        pid = self.pid
        if pid is None:
            return
        niceness = min(LOWEST_PRIORITY, os.getpriority(os.PRIO_PROCESS, 0) + steps)
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, pid, niceness)
            # On Linux each thread has its own.
            for thread in Path(f"/proc/{pid}/task").iterdir():
                os.setpriority(os.PRIO_PROCESS, int(thread.name), niceness)

    def computed_seconds(self) -> float:
        """Reads a clock that runs while the process computes. Outside Linux it always runs."""
        if sys.platform != "linux":
            return time.monotonic()
        pid = self.pid
        if pid is None:
            return 0
        try:
            # The id that clock_getcpuclockid(3) would give, which Python lacks.
            return time.clock_gettime(~pid << 3 | 2)
        except OSError:
            return 0

    def may_have_grown(self) -> bool:
        """Says whether to measure again, which costs far more than asking this."""
        return abs(self.computed_seconds() - self._measured_at) > GROWING_SECONDS

    def measure(self) -> Usage:
        self._measured_at = self.computed_seconds()
        size, allocated = _memory_of(self.pid)
        usage = Usage(size, max(0, allocated - self._allocated_at_start))
        self._last_usage = usage
        return usage

    async def _start(self) -> AsyncMonty:
        _pause_at_exit()
        monty = AsyncMonty(
            min_processes=0,
            max_processes=1,
            max_checkouts_per_worker=None,
            # The wall clock would stop honest code on a busy machine.
            execution_clock="cpu" if sys.platform == "linux" else "wall",
            request_timeout=NEVER_SECONDS,
        )
        await monty.__aenter__()
        async with monty.checkout() as session:
            await session.feed_run("")
            _size, self._allocated_at_start = _memory_of(session.worker_pid)
        return monty


def _memory_of(pid: int | None) -> tuple[int, int]:
    """Gives the bytes that only this process has in memory, and those it has allocated, touched or not."""
    try:
        # Unbuffered, which halves the system calls. Each lets another thread take the interpreter's lock.
        with Path(f"/proc/{pid}/statm").open("rb", buffering=0) as figures:
            _total, resident, shared, _code, _, allocated, _ = map(int, figures.read(200).split())
    except OSError:
        return 0, 0
    page = resource.getpagesize()
    return (resident - shared) * page, allocated * page


@cache
def _pause_at_exit() -> None:
    # Monty's threads abort the process if they touch Python while it shuts down.
    atexit.register(time.sleep, 0.05)
