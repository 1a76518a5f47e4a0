"""The sandbox's processes: how they are shared among services, replaced and ended."""

import asyncio
import gc
import os
import signal
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from unittest.mock import Mock

import pytest

from functions_app.airscript.sandbox import pool
from functions_app.airscript.sandbox.descriptors import most_calls
from functions_app.runtime.effects import Effects
from functions_app.runtime.pipeline import run_call
from functions_app.runtime.values import CallInput
from tests.support.calling import call, tool, until
from tests.support.sandboxes import FINE, GET, POST, SPINNING, WAITING, HeldRequests, is_running, needs_proc

GROWING = "kept = ['a' * 10_000 + str(n) for n in range(3000)]"
OWN_NICENESS = os.getpriority(os.PRIO_PROCESS, 0)


def nicenesses(pid):
    threads = Path(f"/proc/{pid}/task").iterdir()
    return {os.getpriority(os.PRIO_PROCESS, int(thread.name)) for thread in threads}


def killed_during(body, sessions):
    async def scenario():
        held = HeldRequests()
        task = held.start(body)
        await until(lambda: held.count if "http" in body else sessions.pids)
        os.kill(sessions.pids[0], signal.SIGKILL)
        held.released.set()
        return await task

    return asyncio.run(scenario())


@pytest.mark.parametrize("body", [SPINNING, GET])
def test_a_killed_worker_fails_its_call_and_the_next_works(body, sessions):
    error = killed_during(body, sessions).error
    assert (error.code, error.may_have_acted) == ("sandbox_error", False)
    assert call(FINE).reply == "fine"


def test_a_lost_worker_does_not_advise_repeating_a_call_that_may_have_acted(sessions):
    result = killed_during(POST, sessions)
    assert (result.error.code, result.error.may_have_acted) == ("sandbox_error", True)
    assert "again" not in result.error.message + result.reply
    assert "check whether it took effect" in result.reply


@pytest.mark.skipif(not hasattr(os, "waitid"), reason="needs os.waitid")
def test_a_worker_killed_between_calls_fails_none(sessions):
    call(FINE)
    os.kill(sessions.pids[0], signal.SIGKILL)
    with suppress(ChildProcessError):  # The pool may have collected it already.
        os.waitid(os.P_PID, sessions.pids[0], os.WEXITED | os.WNOWAIT)
    assert [call(FINE).error for _ in range(30)] == [None] * 30


@needs_proc
@pytest.mark.parametrize("body", [GROWING, "for _ in range(3_000_000): pass"])
def test_a_worker_that_grew_large_or_was_lowered_is_ended(body, sessions):
    assert call(body).ok
    asyncio.run(until(lambda: not is_running(sessions.pids[0])))


@needs_proc
def test_an_idle_worker_is_ended_after_a_while(sessions, monkeypatch):
    monkeypatch.setattr(pool, "IDLE_SECONDS", 0.1)
    assert call(FINE).ok
    asyncio.run(until(lambda: not is_running(sessions.pids[0])))
    assert call(FINE).ok


@needs_proc
def test_an_idle_worker_is_not_signalled_since_its_id_may_be_another_process_by_then(monkeypatch):
    assert call(FINE).ok
    signalling = Mock()
    monkeypatch.setattr(os, "kill", signalling)
    monkeypatch.setattr(pool, "IDLE_SECONDS", 0.1)
    asyncio.run(until(lambda: not pool.POOL._idle))
    signalling.assert_not_called()


@needs_proc
def test_cancelling_a_call_ends_the_process_that_it_spins_in(sessions, set_limits):
    set_limits(compute_seconds=100, call_seconds=100)

    async def scenario():
        task = HeldRequests().start(SPINNING)
        await until(lambda: sessions.pids and min(nicenesses(sessions.pids[0])) > OWN_NICENESS)
        task.cancel()
        await until(lambda: not is_running(sessions.pids[0]))

    asyncio.run(scenario())


@needs_proc
def test_ended_workers_leave_no_open_files_behind():
    def open_files():
        return len(list(Path("/proc/self/fd").iterdir()))

    call(FINE)
    before = open_files()
    for _ in range(10):
        assert call(GROWING).ok
        assert not call(f"{GROWING}\n1 / 0").ok
    asyncio.run(until(lambda: open_files() < before + 10))


@needs_proc
def test_calls_that_spin_are_lowered_and_another_service_keeps_its_priority(sessions, set_limits):
    set_limits(compute_seconds=25)

    async def scenario():
        held = HeldRequests()
        spinning = [held.start(SPINNING, "busy") for _ in range(6)]
        await until(lambda: len(sessions.pids) == 6)
        await until(lambda: all(min(nicenesses(pid)) > OWN_NICENESS for pid in sessions.pids))
        quiet = held.start(WAITING, "quiet")
        await until(lambda: held.count)
        assert nicenesses(sessions.pids[-1]) == {OWN_NICENESS}
        held.released.set()
        assert (await quiet).reply == "fine"
        assert (await held.start(FINE, "busy")).reply == "fine"
        assert not any(task.done() for task in spinning)

    asyncio.run(scenario())


def test_a_service_that_has_used_up_its_share_is_refused_and_another_is_not(set_limits, monkeypatch):
    set_limits(compute_seconds=25, call_seconds=3)
    monkeypatch.setattr(pool, "LOWERED_EACH", 1)
    monkeypatch.setattr(pool, "TURNS_EACH", 1)

    async def scenario():
        held = HeldRequests()
        held.start(SPINNING, "busy")
        return await asyncio.gather(held.start(POST, "busy"), held.start(FINE, "quiet")), held.count

    (refused, quiet), requests = asyncio.run(scenario())
    assert (refused.error.code, refused.error.busy, requests) == ("limit_exceeded", True, 0)
    assert quiet.ok


def test_calls_cancelled_at_any_moment_give_back_their_turns(sessions):
    async def scenario():
        held = HeldRequests()
        for pause in range(25):
            tasks = [held.start(WAITING) for _ in range(20)]
            await asyncio.sleep(pause / 2000)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        assert sessions.open == 0
        return await asyncio.gather(*(held.start(FINE) for _ in range(50)))

    assert {result.reply for result in asyncio.run(scenario())} == {"fine"}


@pytest.mark.parametrize(
    "ending", ["air.save_variable('', 1)", "air.uuid()\nprint('a' * 1_000_000)", GET, f"{FINE}\nair.uuid()"]
)
def test_a_call_is_freed_whether_it_failed_was_cancelled_or_succeeded(ending):
    async def scenario():
        held = HeldRequests()
        task = held.start(ending)
        await until(lambda: task.done() or held.count)
        task.cancel()
        await asyncio.wait([task])
        return weakref.ref(held)

    # The call holds this through its effects.
    requests = asyncio.run(scenario())

    def is_freed():
        gc.collect()
        return requests() is None

    asyncio.run(until(is_freed))


def test_thousands_of_calls_at_once_all_succeed_on_a_few_workers(set_limits, sessions):
    set_limits(calls_under_way=2000)
    if most_calls() < 2000:
        pytest.skip("this machine allows too few open files")

    async def scenario():
        echo = tool("air.reply_to_llm(air.args['n'])", n={})
        inputs = [CallInput({"n": n}, tenant=str(n % 2)) for n in range(2000)]
        return await asyncio.gather(*(run_call(echo, each, Effects()) for each in inputs))

    assert [result.reply for result in asyncio.run(scenario())] == [str(n) for n in range(2000)]
    assert len(set(sessions.pids)) < 200


def test_threads_with_their_own_event_loops_share_the_workers():
    with ThreadPoolExecutor(8) as threads:
        assert {result.reply for result in threads.map(call, [FINE] * 100)} == {"fine"}
