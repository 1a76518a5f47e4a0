"""What a server does by the clock: the jobs, and the one loop that runs them."""

import logging
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from time import monotonic

from django.db import Error, connection

from functions_app.actions import (
    approvals,
    deliveries,
    embedding,
    expiry,
    incidents,
    late_runs,
    live_calls,
    passages,
    past_runs,
    stored_values,
)
from functions_app.actions.leases import return_lease, take_lease
from functions_app.queries.toolbox import drop_stale_toolboxes

# A piece of work must end within this time, after which another process may take the job.
LEASE_SECONDS = 60
STOP_SECONDS = 3

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    name: str
    # Does a short piece of work, since the other jobs wait for it. It returns True if more is waiting.
    work: Callable[[], bool | None]
    every_seconds: float
    # Whether one process does it for all. If not, each does it for itself.
    leased: bool = True


JOBS = (
    Job("expire runs", expiry.expire_runs, every_seconds=60),
    Job("expire conversations", expiry.expire_conversations, every_seconds=60),
    Job("expire sessions", expiry.expire_sessions, every_seconds=60 * 60),
    Job("expire shared texts", expiry.expire_shared_texts, every_seconds=60 * 60),
    Job("expire approvals", approvals.expire_approvals, every_seconds=10),
    Job("expire stored values", stored_values.expire_values, every_seconds=60),
    Job("clear unfinished documents", passages.clear_unfinished, every_seconds=60),
    Job("mask past runs", past_runs.go_on_masking, every_seconds=10),
    Job("interrupt lost runs", late_runs.interrupt_lost_runs, every_seconds=late_runs.LOOK_SECONDS),
    Job("watch functions", incidents.watch, every_seconds=5),
    Job("send alerts", deliveries.send_due, every_seconds=2, leased=False),
    Job("expire alerts", deliveries.give_up_on_old, every_seconds=60),
    Job("expire incidents", incidents.forget_old, every_seconds=60),
    Job("drop toolboxes", drop_stale_toolboxes, every_seconds=5, leased=False),
)
# In a thread of its own: if another job held it up, this process's runs would be taken for lost.
HEARTBEAT = Job("renew runs", live_calls.renew_detached, every_seconds=late_runs.RENEW_SECONDS, leased=False)
# In a thread of its own too, since a model can take minutes to download.
EMBEDDING = Job("embed passages", embedding.keep_up, every_seconds=1, leased=False)


class Housekeeping:
    """A thread that runs the jobs, one at a time, from `start` until `stop`."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        self._next_turns = dict.fromkeys(jobs, monotonic())
        self._failing: set[Job] = set()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._loop, name="housekeeping", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Lets the piece under way end. One that hangs is left behind, and its lease runs out."""
        self._stopped.set()
        self._thread.join(STOP_SECONDS)

    def _loop(self) -> None:
        while True:
            job = min(self._next_turns, key=self._next_turns.__getitem__)
            if self._stopped.wait(self._next_turns[job] - monotonic()):
                return
            started = monotonic()
            if self._take_turn(job):
                # It rests as long as it worked: SQLite's writers do not queue, they try again now and then.
                pause = monotonic() - started
            else:
                # Not a whole period, since the job may be due sooner, or its holder may have died.
                pause = min(job.every_seconds, LEASE_SECONDS)
            self._next_turns[job] = monotonic() + pause

    def _take_turn(self, job: Job) -> bool:
        try:
            more = run_if_due(job)
        except Exception as error:
            if job not in self._failing:
                logger.warning("The job %r failed, and will be tried again: %s", job.name, _reason(error))
            self._failing.add(job)
            return False
        self._failing.discard(job)
        return more


def run_if_due(job: Job) -> bool:
    """Does one piece of the job if it is this process's to do, and says whether more is waiting."""
    with closing(connection):
        if not job.leased:
            return bool(job.work())
        holder = take_lease(job.name, seconds=LEASE_SECONDS)
        if holder is None:
            return False
        # If the work fails, the job is due again when the lease runs out.
        if job.work():
            return_lease(job.name, holder, due_in=0)
            return True
        return_lease(job.name, holder, due_in=job.every_seconds)
        return False


def _reason(error: Exception) -> str:
    if isinstance(error, Error):
        return str(error).partition("\n")[0]
    # Without its message, which may quote a secret.
    return "".join([f"{type(error).__name__}\n", *traceback.format_tb(error.__traceback__)])
