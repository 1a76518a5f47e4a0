"""Lends the process's workers to calls, on any thread and event loop, so that no service crowds out another.

A call runs in a turn. Each service has several at a time, and its first never waits for another service's.
A turn ends when the call does, when it waits for the host, or when it has computed for a while: then its
worker's priority is lowered. One thread watches the workers for that, and charges calls for their memory.
"""

import asyncio
import heapq
import os
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto

from functions_app.airscript.sandbox.descriptors import most_workers
from functions_app.airscript.sandbox.workers import Usage, Worker
from functions_app.memory import Account

# Each pair is for all services together, and for one. Four turns each would cost quick calls a tenth.
TURNS, TURNS_EACH = 32, 16
LINGERING, LINGERING_EACH = 32, 16
# For a service that has a lowered worker. It leaves half the cores to the others.
SLOW_TURNS_EACH = (os.cpu_count() or 1) // 2
# A service with this many lowered workers starts nothing more.
LOWERED_EACH = 32
# How long a turn may compute.
TURN_SECONDS = 0.01
# A service's first lowered worker goes down by this much, its second by twice as much, and so on. A lone
# slow function would starve on a busy machine at the lowest priority.
NICENESS_STEP = 5
MOST_IDLE = 32
IDLE_SECONDS = 60
WATCH_SECONDS = 0.01
WATCHES_PER_SWEEP = 100


class State(Enum):
    NEW = auto()
    QUEUED = auto()
    IN_TURN = auto()
    LOWERED = auto()
    # Waiting for the host, with its worker.
    RESTING = auto()
    ENDED = auto()


HOLDING = (State.IN_TURN, State.LOWERED, State.RESTING)


class Lease:
    """One call's claim to one worker."""

    # Set when its turn comes.
    worker: Worker

    def __init__(self, account: Account) -> None:
        self.account = account
        self.tenant = account.tenant
        self.state = State.NEW
        self.lowered = False
        self.granted: asyncio.Future[None] | None = None
        # The worker's clock when the watcher first saw it.
        self.first_seen = 0.0

    def __lt__(self, other: "Lease") -> bool:
        """Puts older calls first, so that one that was parked goes on before a new one starts."""
        return self.account.number < other.account.number


class Pool:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holding: set[Lease] = set()
        # How many leases each tenant has in each of the states that hold a worker.
        self._counts: dict[State, Counter[str]] = {state: Counter() for state in HOLDING}
        # A heap for each tenant. The one that was served last comes last.
        self._queues: dict[str, list[Lease]] = {}
        # With the time of each one's return, the latest last.
        self._idle: list[tuple[Worker, float]] = []
        self._in_use = threading.Event()
        self._watcher: threading.Thread | None = None

    async def take(self, lease: Lease) -> None:
        """Waits for the lease's turn and worker. Give the lease back even if this is cancelled."""
        with self._lock:
            if lease.tenant not in self._queues and self._has_turn(lease.tenant):
                self._grant(lease)
                return
            lease.state = State.QUEUED
            lease.granted = asyncio.get_running_loop().create_future()
            heapq.heappush(self._queues.setdefault(lease.tenant, []), lease)
        await lease.granted

    async def give_back(self, lease: Lease) -> None:
        """Ends a lease, in whatever state it is."""
        with self._lock:
            if lease.state not in HOLDING:
                # If it is in a queue, it will be skipped there.
                lease.state = State.ENDED
                return
            if len(self._idle) >= MOST_IDLE:
                lease.worker.spent = True
        try:
            await lease.worker.close()
        except BaseException:
            lease.worker.spent = True
            raise
        finally:
            self._end(lease)

    def may_linger(self, lease: Lease) -> bool:
        """Says whether there are workers enough for this one to stay with a call that waits."""
        with self._lock:
            resting = self._counts[State.RESTING]
            return resting[lease.tenant] < LINGERING_EACH and resting.total() < LINGERING

    @contextmanager
    def resting(self, lease: Lease) -> Iterator[None]:
        """Passes the lease's turn on, while its call waits with its worker."""
        with self._lock:
            self._move(lease, State.RESTING)
            self._serve_queues()
        try:
            yield
        finally:
            with self._lock:
                self._move(lease, State.LOWERED if lease.lowered else State.IN_TURN)

    def measure(self, lease: Lease) -> Usage:
        """Charges a call for its worker as that is now."""
        usage = lease.worker.measure()
        with self._lock:
            if lease.state in HOLDING:
                lease.account.hold("worker", usage.size)
        return usage

    # The methods from here to `_wake_watcher` need the lock.

    def _has_turn(self, tenant: str) -> bool:
        # Processes are shared as memory is: a service holds fewer than are still free.
        if self._held_by(tenant) >= most_workers() - len(self._holding):
            return False
        turns = self._counts[State.IN_TURN]
        lowered = self._counts[State.LOWERED][tenant]
        if not turns[tenant]:
            return lowered < LOWERED_EACH
        # Its next call is likely to be slow too, and has full priority until that shows.
        if lowered and turns[tenant] >= SLOW_TURNS_EACH:
            return False
        return turns[tenant] < TURNS_EACH and turns.total() < TURNS

    def _held_by(self, tenant: str) -> int:
        return sum(counts[tenant] for counts in self._counts.values())

    def _grant(self, lease: Lease) -> None:
        # The last warm worker is kept for a service that has none.
        kept = 1 if self._held_by(lease.tenant) else 0
        if len(self._idle) > kept:
            lease.worker, _since = self._idle.pop()
        else:
            lease.worker = Worker()
        self._holding.add(lease)
        self._move(lease, State.IN_TURN)
        if not self._in_use.is_set():
            self._wake_watcher()

    def _move(self, lease: Lease, state: State) -> None:
        if lease.state in HOLDING:
            counts = self._counts[lease.state]
            counts[lease.tenant] -= 1
            if not counts[lease.tenant]:
                del counts[lease.tenant]
        lease.state = state
        if state in HOLDING:
            self._counts[state][lease.tenant] += 1

    def _serve_queues(self) -> None:
        while self._queues:
            tenant = next(filter(self._has_turn, self._queues), None)
            if tenant is None:
                return
            queue = self._queues.pop(tenant)
            lease = heapq.heappop(queue)
            if queue:
                self._queues[tenant] = queue
            if lease.state is State.QUEUED:
                self._grant(lease)
                _wake(lease)

    def _wake_watcher(self) -> None:
        self._in_use.set()
        if self._watcher is None:
            self._watcher = threading.Thread(target=self._watch, name="sandboxes", daemon=True)
            self._watcher.start()

    def _end(self, lease: Lease) -> None:
        with self._lock:
            self._holding.remove(lease)
            self._move(lease, State.ENDED)
            lease.account.release("worker")
            if not lease.worker.spent:
                self._idle.append((lease.worker, time.monotonic()))
            self._serve_queues()

    def _watch(self) -> None:
        while True:
            if self._in_use.wait(timeout=IDLE_SECONDS):
                for _ in range(WATCHES_PER_SWEEP):
                    time.sleep(WATCH_SECONDS)
                    self._look_at_all()
            self._sweep()

    def _look_at_all(self) -> None:
        with self._lock:
            leases = list(self._holding)
        for lease in leases:
            self._look_at(lease)

    def _look_at(self, lease: Lease) -> None:
        computed = lease.worker.computed_seconds()
        if not lease.first_seen:
            lease.first_seen = computed
            return
        if computed - lease.first_seen > TURN_SECONDS and lease.state is State.IN_TURN:
            self._lower(lease)
        if lease.worker.may_have_grown():
            self.measure(lease)
        if lease.account.evicted:
            # At once, since it goes on growing until the call's event loop gets round to it.
            with self._lock:
                if lease.state in HOLDING:
                    lease.worker.kill()

    def _lower(self, lease: Lease) -> None:
        with self._lock:
            if lease.state is not State.IN_TURN:
                return
            lease.lowered = lease.worker.spent = True
            self._move(lease, State.LOWERED)
            steps = NICENESS_STEP * self._counts[State.LOWERED][lease.tenant]
            self._serve_queues()
        lease.worker.lower(steps)

    def _sweep(self) -> None:
        """Ends the workers that have long been idle."""
        with self._lock:
            if not self._holding:
                self._in_use.clear()
            while self._idle and time.monotonic() - self._idle[0][1] >= IDLE_SECONDS:
                worker, _since = self._idle.pop(0)
                worker.kill()


def _wake(lease: Lease) -> None:
    granted = lease.granted
    assert granted is not None

    def wake() -> None:
        if not granted.done():
            granted.set_result(None)

    granted.get_loop().call_soon_threadsafe(wake)


POOL = Pool()
