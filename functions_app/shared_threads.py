"""Threads for slow work, shared so that no service's work holds up another's."""

import asyncio
import heapq
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import Any, TypeVar

T = TypeVar("T")

# A shorter job holds nobody up, and the longest rest bounds what one job costs the service's next.
SHORTEST_REST, LONGEST_REST = 0.002, 0.5


@dataclass(order=True)
class _Job:
    can_wait: bool
    number: int
    work: Callable[[], Any] = field(compare=False)
    # The least that its tenant rests afterwards.
    rest: float = field(compare=False)
    outcome: Future[Any] = field(compare=False, default_factory=Future)

    def run(self) -> None:
        try:
            self.outcome.set_result(self.work())
        except BaseException as error:
            self.outcome.set_exception(error)


class SharedThreads:
    """Runs one job at a time for each tenant, which is a service. Tenants take turns at the threads.

    A thread that computes in Python holds the interpreter's lock, which the event loop needs too. So after
    each job, its tenant rests for `rest_ratio` times as long as the job computed.
    """

    def __init__(self, name: str, *, threads: int, rest_ratio: float = 0) -> None:
        self._threads = ThreadPoolExecutor(max_workers=threads, thread_name_prefix=name)
        self._rest_ratio = rest_ratio
        self._numbers = count()
        self._lock = threading.Lock()
        # A heap of waiting jobs for each tenant that is having its turn or waiting for one.
        self._waiting: dict[str, list[_Job]] = {}

    async def run(self, tenant: str, work: Callable[[], T], *, urgent: bool = False) -> T:
        """Does `work` in the tenant's turn. Urgent work goes before the tenant's other jobs.

        If the caller is cancelled, work that has not started is dropped.
        """
        result: T = await asyncio.wrap_future(self.submit(tenant, work, urgent=urgent))
        return result

    async def space_out(self, tenant: str, seconds: float) -> None:
        """Waits for the tenant's turn, and puts off its next one for that long."""
        await asyncio.wrap_future(self.submit(tenant, lambda: None, rest=seconds))

    @contextmanager
    def turn(self, tenant: str) -> Iterator[None]:
        """Waits for the tenant's turn and holds it for the block, for code that has a thread of its own."""
        started, finished = threading.Event(), threading.Event()

        def hold() -> None:
            started.set()
            finished.wait()

        try:
            self.submit(tenant, hold)
            started.wait()
            yield
        finally:
            finished.set()

    def submit(
        self, tenant: str, work: Callable[[], T], *, urgent: bool = False, rest: float = 0
    ) -> Future[T]:
        """Queues `work` for the tenant's turn. The tenant rests for at least `rest` seconds afterwards."""
        job = _Job(not urgent, next(self._numbers), work, rest)
        with self._lock:
            if tenant not in self._waiting:
                self._threads.submit(self._take_turn, tenant)
                self._waiting[tenant] = []
            heapq.heappush(self._waiting[tenant], job)
        return job.outcome

    def _take_turn(self, tenant: str) -> None:
        rest = self._run_next(tenant)
        if rest >= SHORTEST_REST:
            time.sleep(min(rest, LONGEST_REST))
        with self._lock:
            if self._waiting[tenant]:
                # Behind any other tenants that wait for a thread.
                self._threads.submit(self._take_turn, tenant)
            else:
                del self._waiting[tenant]

    def _run_next(self, tenant: str) -> float:
        """Runs the tenant's next job unless its caller has left, and says how long to rest."""
        with self._lock:
            job = heapq.heappop(self._waiting[tenant])
        if not job.outcome.set_running_or_notify_cancel():
            return 0
        started = time.thread_time()
        job.run()
        computed = time.thread_time() - started
        return max(job.rest, self._rest_ratio * computed)
