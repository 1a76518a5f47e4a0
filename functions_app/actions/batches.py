"""A thread that does together what many calls ask of the database, and that nobody waits long for."""

import asyncio
import logging
import math
import threading
import time
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any, Generic, TypeVar

from django.db import DataError, Error, IntegrityError

from functions_app.actions.errors import Unavailable
from functions_app.database import keeping_connection
from functions_app.limits import limits

Item = TypeVar("Item")
T = TypeVar("T")

MOST_IN_A_BATCH = 50
# Under 5 s, so that the client has its answer within that.
PATIENCE_SECONDS = 4.5
LEAST_PATIENCE_SECONDS = 1.0
# No turn takes this long on a database that works.
STUCK_SECONDS = 0.9
RETRY_SECONDS = 0.2
# Once this many items wait for a database that is failing, nobody else joins them.
MOST_WAITING = 1000

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class _Job(Generic[Item]):
    item: Item
    # Already done if nobody waits for it any longer.
    answer: asyncio.Future[Any]
    # Whether it is tried until it succeeds, even if nobody waits.
    insistent: bool
    added_at: float = field(default_factory=time.monotonic)


class Batches(Generic[Item]):
    """Hands `work` the items that arrived during its last turn, in their order.

    `work` gives an outcome for each item. One that is an exception is raised to whoever waits for it.
    With `tenant_of`, a batch holds the items of one tenant, and the tenants take turns.
    """

    def __init__(
        self,
        name: str,
        work: Callable[[list[Item]], list[Any]],
        *,
        tenant_of: Callable[[Item], Hashable] | None = None,
    ) -> None:
        self._name = name
        self._work = work
        self._tenant_of = tenant_of
        # When each tenant's last turn began.
        self._last_turns: defaultdict[Hashable, float] = defaultdict(float)
        # A job stays here until it is finished.
        self._jobs: deque[_Job[Item]] = deque()
        self._arrived = threading.Event()
        self._started = threading.Lock()
        # Whether the database has failed, or kept someone waiting too long, since it last worked.
        self.in_doubt = False
        # Infinite between turns.
        self._turn_began = math.inf

    @property
    def keeps_up(self) -> bool:
        """Says whether the database works, and no item has been waiting for it unusually long."""
        with suppress(IndexError):  # The thread may take the last job at any moment.
            if time.monotonic() - self._jobs[0].added_at > LEAST_PATIENCE_SECONDS:
                return False
        return not self.in_doubt

    async def ask(self, item: Item, *, seconds: float | None = None) -> Any:
        """Gives the item's outcome, or raises Unavailable. The item may have been done all the same."""
        if len(self._jobs) >= MOST_WAITING and self._is_stuck():
            raise Unavailable
        if seconds is None:
            seconds = LEAST_PATIENCE_SECONDS if self.in_doubt else limits().call_seconds
        return await self._wait_for(self._add(item, insistent=False), seconds)

    async def insist(self, item: Item, *, seconds: float) -> Any:
        """Like `ask`, but the item is tried until the database takes it, even after Unavailable."""
        return await self._wait_for(self._add(item, insistent=True), seconds)

    def leave(self, item: Item) -> None:
        """Like `insist`, without waiting for the outcome."""
        self._add(item, insistent=True).cancel()

    def waiting(self) -> list[Item]:
        """Lists the items that are not finished, the oldest first."""
        return [job.item for job in self._jobs.copy()]

    async def _wait_for(self, answer: asyncio.Future[Any], seconds: float) -> Any:
        """Waits for up to that long behind a crowd of other calls, but only briefly for a stuck database."""
        deadline = time.monotonic() + seconds
        patience = min(PATIENCE_SECONDS, max(LEAST_PATIENCE_SECONDS, seconds))
        try:
            await asyncio.wait([answer], timeout=patience)
            while not answer.done() and not self._is_stuck() and time.monotonic() < deadline:
                await asyncio.wait([answer], timeout=RETRY_SECONDS)
        finally:
            answer.cancel()
        if not answer.cancelled():
            return answer.result()
        if self._is_stuck():
            self._doubt(f"no answer within {patience:.1f} s")
        raise Unavailable

    def _is_stuck(self) -> bool:
        return self.in_doubt or time.monotonic() - self._turn_began > STUCK_SECONDS

    def _add(self, item: Item, *, insistent: bool) -> asyncio.Future[Any]:
        loop = asyncio.get_running_loop()
        job = _Job(item, loop.create_future(), insistent)
        self._jobs.append(job)
        if self._started.acquire(blocking=False):
            threading.Thread(target=self._serve, name=self._name, daemon=True).start()
        if len(self._jobs) >= MOST_IN_A_BATCH:
            self._arrived.set()
        else:
            # After the loop's other ready calls have had their turn, so that they join this batch.
            loop.call_soon(self._arrived.set)
        return job.answer

    def _serve(self) -> None:
        while True:
            self._arrived.wait()
            self._arrived.clear()
            while self._jobs:
                # One is enough to find out whether the database is back.
                most = 1 if self.in_doubt else MOST_IN_A_BATCH
                self._turn_began = time.monotonic()
                self._take_turn(list(islice(self._next_in_line(), most)))
            self._turn_began = math.inf

    def _next_in_line(self) -> Iterable[_Job[Item]]:
        """Gives the jobs of the tenant whose last turn is longest ago, or all if there are no tenants."""
        jobs = self._jobs.copy()
        if self._tenant_of is None:
            return jobs
        by_tenant = defaultdict(list)
        for job in jobs:
            by_tenant[self._tenant_of(job.item)].append(job)
        tenant = min(by_tenant, key=self._last_turns.__getitem__)
        self._last_turns[tenant] = self._turn_began
        return by_tenant[tenant]

    def _take_turn(self, jobs: list[_Job[Item]]) -> None:
        self._remove([job for job in jobs if job.answer.done() and not job.insistent])
        wanted = [job for job in jobs if job.insistent or not job.answer.done()]
        if not wanted:
            return
        try:
            self._do(wanted)
        except Error as error:
            self._doubt(str(error))
            hopeless = [job for job in wanted if not job.insistent]
            self._finish(hopeless, [Unavailable() for _ in hopeless])
            time.sleep(RETRY_SECONDS)

    def _do(self, jobs: list[_Job[Item]]) -> None:
        """Finishes the jobs, or raises the database's error if the fault is not in one of them."""
        try:
            outcomes = keeping_connection(partial(self._work, [job.item for job in jobs]))
        except Exception as error:
            if _is_outage(error):
                raise
            if len(jobs) == 1:
                self._finish(jobs, [error])
                return
            # One item has spoiled its batch. Tried alone, only its own caller hears of it.
            for job in jobs:
                self._do([job])
        else:
            self._trust()
            self._finish(jobs, outcomes)

    def _finish(self, jobs: list[_Job[Item]], outcomes: list[Any]) -> None:
        self._remove(jobs)
        by_loop = defaultdict(list)
        for job, outcome in zip(jobs, outcomes, strict=True):
            by_loop[job.answer.get_loop()].append((job.answer, outcome))
        for loop, answers in by_loop.items():
            with suppress(RuntimeError):  # The loop has ended.
                loop.call_soon_threadsafe(_deliver, answers)

    def _remove(self, jobs: list[_Job[Item]]) -> None:
        for job in jobs:
            with suppress(ValueError):
                self._jobs.remove(job)

    def _doubt(self, reason: str) -> None:
        if not self.in_doubt:
            logger.warning("The database is failing the %s thread: %s", self._name, reason)
        self.in_doubt = True

    def _trust(self) -> None:
        if self.in_doubt:
            logger.warning("The database works again for the %s thread.", self._name)
        self.in_doubt = False


async def within(seconds: float, work: Awaitable[T]) -> T:
    """Awaits other work on the database. Raises Unavailable if the database fails it or takes too long."""
    try:
        async with asyncio.timeout(seconds):
            return await work
    except (TimeoutError, Error) as error:
        if isinstance(error, TimeoutError) or _is_outage(error):
            raise Unavailable from None
        raise


def _is_outage(error: Exception) -> bool:
    """Says whether the error is the database's own, such as a full disk, and not that of some row."""
    return isinstance(error, Error) and not isinstance(error, IntegrityError | DataError)


def _deliver(answers: list[tuple[asyncio.Future[Any], Any]]) -> None:
    for answer, outcome in answers:
        if answer.done():
            continue
        if isinstance(outcome, Exception):
            answer.set_exception(outcome)
        else:
            answer.set_result(outcome)
