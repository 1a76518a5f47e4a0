"""Replaying recent real calls against text that is not saved. Nothing goes out, and nothing is stored."""

import asyncio
import json
import logging
import threading
import time
from collections import Counter, deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator, Sequence
from contextlib import aclosing, contextmanager
from dataclasses import replace
from functools import partial
from uuid import UUID
from weakref import WeakValueDictionary

from asgiref.sync import async_to_sync, sync_to_async

from functions_app.actions.actors import Actor
from functions_app.actions.errors import Conflict, Invalid, NotFound
from functions_app.actions.functions import renamed
from functions_app.actions.recordings import with_test_of
from functions_app.actions.vetting import cleaned, require_no_errors
from functions_app.database import free_connection, in_database
from functions_app.formats.function.kinds import FUNCTION, LIBRARY
from functions_app.formats.function.pair import Pair, PairReport, check_pair
from functions_app.formats.schema.structure import shorten
from functions_app.limits import MB, limits
from functions_app.models import Role, Run
from functions_app.queries.dependants import Change, Source
from functions_app.queries.libraries import libraries_with, services_trying
from functions_app.queries.replays import Loaded, Pick, RunReader, own_source, pick_runs, targets_of
from functions_app.queries.runs import run_days
from functions_app.runtime.heavy_work import SMALL, off_loop, size_of
from functions_app.runtime.pipeline import INTERNAL_ERROR
from functions_app.runtime.programs import Program, compile_program
from functions_app.runtime.records import Recorded
from functions_app.runtime.replay_outcomes import Replayed, RunLabel, Summary, Verdict
from functions_app.runtime.replaying import NotReplayable, Programs, replay_run

logger = logging.getLogger(__name__)

USUAL_RUNS = 200
MOST_RUNS = 1000
# In each process: the replays of one service or of the platform, and the calls that they make together.
MOST_REPLAYS = 4
CALLS_AT_ONCE = 2
# Few, since a run can hold megabytes.
BATCH_RUNS = 10
# About how much the outcomes of one replay may hold.
MOST_BYTES = 16 * MB

_lock = threading.Lock()
_under_way: Counter[str] = Counter()
_turns: WeakValueDictionary[tuple[asyncio.AbstractEventLoop, str], asyncio.Semaphore] = WeakValueDictionary()

_Load = Callable[[Sequence[Pick]], Awaitable[list[Loaded]]]


def plan_replay(
    actor: Actor,
    change: Change,
    *,
    limit: int = USUAL_RUNS,
    run_id: UUID | None = None,
    is_checked: bool = False,
) -> "Replay":
    """Checks a change, and picks the runs to replay it against: the newest, or only that of `run_id`.

    On the platform, a trial narrows it to its services. Raises Invalid if the text has errors, unless the
    caller says that it `is_checked`.
    """
    actor.require(Role.EDITOR)
    if not 1 <= limit <= MOST_RUNS:
        raise Invalid(f"A replay takes from 1 to {MOST_RUNS:,} runs.")
    # A fault in a tests file does not keep the code from being tried.
    pairs = [cleaned(replace(pair, tests="")) for pair in change.pairs if pair.kind in (FUNCTION, LIBRARY)]
    change = Change(pairs, change.removed, change.trial)
    if not is_checked:
        require_no_errors({pair: _check(actor, change, pair) for pair in pairs})
    targets = targets_of(actor.scope, change)
    return Replay(actor.tenant, pick_runs(targets, limit=limit, run_id=run_id))


def _check(actor: Actor, change: Change, pair: Pair) -> PairReport:
    trial = change.trial or services_trying(actor.scope, pair)
    return check_pair(pair, libraries_with(actor.scope, change.pairs, trial))


class Replay:
    """A change and the runs that were picked for it. It can be run once."""

    def __init__(self, tenant: str, picks: Sequence[Pick]) -> None:
        self._tenant = tenant
        self._picks = picks
        self._reader = RunReader()
        self._programs: dict[Source, Program | None] = {}
        self._done: list[Replayed] = []
        self._size = 0
        self._has_ended = False

    @property
    def total(self) -> int:
        return len(self._picks)

    @property
    def summary(self) -> Summary:
        """Sums up what is done so far."""
        left_out = self.total - len(self._done) if self._has_ended else 0
        return Summary(tuple(self._done), left_out)

    def outcomes(self) -> AsyncGenerator[Replayed, None]:
        """Yields each run's outcome as it is ready. Closing it or cancelling its task stops the work.

        Raises Conflict if the service has too many replays under way.
        """
        return self._outcomes(lambda picks: in_database(self._reader.load, picks))

    def wait(self) -> Summary:
        """Does `outcomes` to its end, with the queries on this thread. Call it outside a transaction."""
        if not self._picks:
            return self.summary
        return async_to_sync(self._sum_up)(self._outcomes(sync_to_async(self._load_and_let_go)))

    def _load_and_let_go(self, picks: Sequence[Pick]) -> list[Loaded]:
        loaded = self._reader.load(picks)
        free_connection()
        return loaded

    async def _sum_up(self, outcomes: AsyncGenerator[Replayed, None]) -> Summary:
        async with aclosing(outcomes):
            async for _outcome in outcomes:
                pass
        return self.summary

    async def _outcomes(self, load: _Load) -> AsyncGenerator[Replayed, None]:
        deadline = time.monotonic() + limits().call_seconds
        unread = deque(self._picks)
        waiting: deque[Loaded] = deque()
        running: set[asyncio.Task[Replayed]] = set()
        with _counted(self._tenant):
            try:
                while (unread or waiting or running) and time.monotonic() < deadline and self._has_room:
                    if unread and not waiting:
                        waiting += await load([unread.popleft() for _ in range(min(BATCH_RUNS, len(unread)))])
                    while waiting and len(running) < CALLS_AT_ONCE:
                        running.add(asyncio.create_task(self._replay(waiting.popleft())))
                    for task in await _first_done(running, deadline):
                        running.remove(task)
                        yield self._keep(task.result())
            finally:
                self._has_ended = True
                await _stop(running)

    @property
    def _has_room(self) -> bool:
        return self._size < MOST_BYTES

    def _keep(self, outcome: Replayed) -> Replayed:
        texts = [(each.expected, each.actual) for each in outcome.differences]
        self._size += size_of([outcome.before, outcome.after, texts], most=MOST_BYTES)
        self._done.append(outcome)
        return outcome

    async def _replay(self, loaded: Loaded) -> Replayed:
        label = _label_of(loaded)
        try:
            async with _turns_of(self._tenant):
                programs = await self._programs_for(loaded)
                return await replay_run(label, _record_of(loaded.run), loaded.setting, programs)
        except NotReplayable as refusal:
            return Replayed(label, Verdict.NOT_REPLAYABLE, str(refusal))
        except Exception:
            # One odd record must not keep a save from hearing of all the others.
            logger.exception("Replaying the run %s failed.", label.run_id)
            return Replayed(label, Verdict.NOT_REPLAYABLE, INTERNAL_ERROR.message)

    async def _programs_for(self, loaded: Loaded) -> Programs:
        own = await self._program(loaded.own) if loaded.own else None
        if own is None:
            raise NotReplayable("The revision that made this run is gone, or can no longer be run.")
        new = await self._program(loaded.target.new)
        if new is None:
            raise NotReplayable("The new text cannot be compiled with this service's libraries.")
        return Programs(own, await self._program(loaded.target.saved), new)

    async def _program(self, source: Source) -> Program | None:
        if source not in self._programs:
            program = await off_loop(self._tenant, partial(_compiled, source))
            # Another run may have compiled it meanwhile, and equal texts must be one object.
            self._programs.setdefault(source, program)
        return self._programs[source]


@contextmanager
def _counted(tenant: str) -> Iterator[None]:
    """Counts a replay as under way for the block, so that replays cannot use up the share of live calls."""
    with _lock:
        if _under_way[tenant] >= MOST_REPLAYS:
            raise Conflict(f"{MOST_REPLAYS} replays are under way already. Try again in a moment.")
        _under_way[tenant] += 1
    try:
        yield
    finally:
        with _lock:
            _under_way[tenant] -= 1


def _turns_of(tenant: str) -> asyncio.Semaphore:
    """Gives the turns that a service's replays share, so that several hold others up no more than one."""
    return _turns.setdefault((asyncio.get_running_loop(), tenant), asyncio.Semaphore(CALLS_AT_ONCE))


async def _first_done(tasks: set[asyncio.Task[Replayed]], deadline: float) -> set[asyncio.Task[Replayed]]:
    if not tasks:
        return set()
    seconds = deadline - time.monotonic()
    done, _pending = await asyncio.wait(tasks, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    return done


async def _stop(tasks: set[asyncio.Task[Replayed]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


def _compiled(source: Source) -> Program | None:
    try:
        return compile_program(source.pair, source.libraries)
    except (SyntaxError, ValueError):
        return None


def _label_of(loaded: Loaded) -> RunLabel:
    run = loaded.run
    arguments = "…"
    if size_of(run.arguments, most=SMALL) <= SMALL:
        arguments = shorten(json.dumps(run.arguments, ensure_ascii=False), 200)
    function = loaded.target.function.name
    return RunLabel(
        str(run.run_id), loaded.target.service.slug, run.agent, function, run.started_at, arguments
    )


def _record_of(run: Run) -> Recorded:
    return Recorded(run.arguments, run.inputs, run.result, run.trace)


def with_replayed_test(actor: Actor, *, pair: Pair, run_id: UUID) -> Pair:
    """Gives the pair with one more test, unsaved, which expects what one of its runs really did."""
    actor.require(Role.EDITOR)
    if pair.kind is not FUNCTION:
        raise Invalid(
            f"A {pair.kind.noun} has no tests. Keep the run as a test of the function that made it."
        )
    picks = pick_runs(targets_of(actor.scope, Change([pair])), limit=1, run_id=run_id)
    run = Run.objects.filter(pk__in=[pick.id for pick in picks]).first()
    own = own_source(run) if run else None
    if run is None or own is None:
        raise NotFound(f"{pair.name} has no such run. Runs are kept for {run_days(actor.scope):g} days.")
    ran = renamed(own.pair, pair.name)
    return with_test_of(actor, pair=pair, run=_record_of(run), ran=ran, libraries=own.libraries)
