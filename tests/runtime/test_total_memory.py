"""The limit on the memory of all of a process's calls together."""

import asyncio

import pytest

from functions_app import limits as limits_module
from functions_app import memory
from functions_app.airscript.sandbox import pool
from functions_app.limits import GB, MB, cgroup_memory_limits, default_total_memory, size_text
from functions_app.runtime.effects import Effects
from functions_app.runtime.pipeline import run_call
from functions_app.runtime.values import CallInput
from tests.support.calling import call, tool, until
from tests.support.sandboxes import FINE, GET, POST, HeldRequests, is_running, needs_proc

HOLDING = f"held = 'a' * 40_000_000\n{GET}"
EVICTED = "so this one was stopped"


def is_charged():
    """Says whether the pool has seen what a call of HOLDING holds."""
    return memory._held.total() > 40_000_000


@needs_proc
def test_a_service_that_holds_its_share_is_refused_before_it_runs_and_another_is_not(set_limits, monkeypatch):
    set_limits(total_memory_bytes=70 * MB)
    monkeypatch.setattr(memory, "WAIT_SECONDS", 0.2)

    async def scenario():
        held = HeldRequests()
        first = held.start(HOLDING, "large")
        await until(lambda: held.count and is_charged())
        refused, quiet = await held.start(POST, "large"), await held.start(FINE, "quiet")
        held.released.set()
        return await first, refused, quiet, held.count

    first, refused, quiet, requests = asyncio.run(scenario())
    assert (first.ok, quiet.ok, requests) == (True, True, 1)
    assert (refused.error.code, refused.error.busy) == ("limit_exceeded", True)
    assert "70 MB of memory" in refused.reply
    assert "Try again" in refused.reply


@needs_proc
def test_a_call_waits_briefly_for_memory_to_come_free(set_limits):
    set_limits(total_memory_bytes=70 * MB)

    async def scenario():
        held = HeldRequests()
        first = held.start(HOLDING)
        await until(lambda: held.count and is_charged())
        second = held.start(FINE)
        await asyncio.sleep(0.2)
        assert not second.done()
        held.released.set()
        return await asyncio.gather(first, second)

    assert [result.error for result in asyncio.run(scenario())] == [None, None]


@needs_proc
def test_the_call_that_grows_past_the_limit_is_stopped_and_not_a_smaller_one(set_limits, sessions):
    set_limits(total_memory_bytes=60 * MB)

    async def scenario():
        early, late = HeldRequests(), HeldRequests()
        growing = early.start(f"{POST}\nheld = 'a' * 100_000_000\nwhile True: pass", "large")
        await until(lambda: early.count)
        others = [late.start(GET, "large"), late.start(f"held = 'a' * 10_000_000\n{GET}", "quiet")]
        await until(lambda: late.count == 2)
        early.released.set()
        stopped = await growing
        await until(lambda: not is_running(sessions.pids[0]))
        late.released.set()
        return stopped.error, await asyncio.gather(*others)

    error, others = asyncio.run(scenario())
    assert EVICTED in error.message
    assert (error.code, error.busy, error.may_have_acted) == ("limit_exceeded", False, True)
    assert [result.error for result in others] == [None, None]


@needs_proc
def test_parked_calls_count(set_limits, monkeypatch, parking_at_once, sessions):
    set_limits(total_memory_bytes=24 * MB)
    monkeypatch.setattr(memory, "WAIT_SECONDS", 0.1)

    async def scenario():
        held = HeldRequests()
        for count in range(1, 40):
            # Dumping it grows the worker by four times as much, which must stay well below SMALL_HEAP.
            task = held.start(f"held = 'a' * 500_000\n{GET}")
            await until(lambda: task.done() or (held.count == count and not sessions.open))  # noqa: B023
            if task.done():
                return count, task.result().error
        return None

    count, error = asyncio.run(scenario())
    assert error.busy
    assert 20 < count < 28


@needs_proc
def test_a_call_that_is_stopped_to_make_room_for_others_may_be_tried_again(set_limits):
    set_limits(total_memory_bytes=100 * MB)

    async def scenario():
        early, late = HeldRequests(), HeldRequests()
        tasks = [early.start(f"{GET}\nheld = 'a' * 35_000_000\n{POST}") for _ in range(2)]
        tasks.append(late.start(f"held = 'a' * 45_000_000\n{GET}"))
        await until(lambda: early.count == 2 and late.count and is_charged())
        early.released.set()
        early.released.clear()
        stopped = await tasks[-1]
        early.released.set()
        return stopped, await asyncio.gather(*tasks[:-1])

    stopped, others = asyncio.run(scenario())
    assert EVICTED in stopped.error.message
    assert stopped.error.busy
    assert stopped.reply.endswith("Try again in a moment.")
    assert [result.error for result in others] == [None, None]


def test_responses_count_while_they_arrive(set_limits, web_server):
    server = web_server()
    server.route("/large", "a" * 4_000_000)
    body = f"await air.http_get('{server.url}/large')"
    set_limits(total_memory_bytes=6 * MB)
    result = call(body)
    assert EVICTED in result.error.message
    assert result.trace[0]["status"] is None


def test_arguments_count(set_limits):
    set_limits(total_memory_bytes=4 * MB)
    measuring = tool("air.reply_to_llm(len(air.args['text']))", text={})
    assert EVICTED in call(measuring, {"text": "a" * 1_500_000}).error.message


@needs_proc
def test_what_a_call_held_is_free_again_however_it_ended(set_limits):
    set_limits(total_memory_bytes=70 * MB)

    async def scenario():
        held = HeldRequests()
        for count in range(1, 4):
            assert (await held.start("held = 'a' * 40_000_000\n1 / 0")).error.code == "script_error"
            task = held.start(HOLDING)
            await until(lambda: held.count == count and is_charged())  # noqa: B023
            task.cancel()
            await asyncio.wait([task])
        return await held.start(FINE)

    assert asyncio.run(scenario()).ok


def test_calls_that_wait_to_start_do_not_keep_each_other_out(set_limits, monkeypatch):
    set_limits(total_memory_bytes=64 * MB)
    monkeypatch.setattr(pool, "TURNS_EACH", 1)
    monkeypatch.setattr(pool, "LOWERED_EACH", 0)

    async def scenario():
        measuring = tool("air.reply_to_llm(len(air.args['text']))", text={})
        call_input = CallInput({"text": "a" * 1_000_000})
        tasks = [asyncio.create_task(run_call(measuring, call_input, Effects())) for _ in range(14)]
        await until(lambda: memory._held.total() > 14 * 3_000_000)
        # Another service's call has the pool look at its queues again.
        monkeypatch.setattr(pool, "LOWERED_EACH", 1)
        await HeldRequests().start(FINE, "other")
        return await asyncio.gather(*tasks)

    assert {result.reply for result in asyncio.run(scenario())} == {"1000000"}


@pytest.mark.parametrize(
    ("membership", "files", "found"),
    [
        ("0::/system.slice/a.service", {"system.slice/a.service/memory.max": "1000\n"}, [1000]),
        ("0::/a/b", {"a/b/memory.max": "max\n", "a/memory.max": "2000\n"}, [2000]),
        ("0::/", {"memory.max": "3000\n"}, [3000]),
        ("5:cpu:/x\n4:memory:/docker/abc", {"memory/memory.limit_in_bytes": "4000\n"}, [4000]),
        ("0::/", {}, []),
        (None, {}, []),
    ],
)
def test_the_limits_of_either_version_of_cgroups_are_found(membership, files, found, tmp_path):
    texts = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    if membership:
        texts["proc/self/cgroup"] = f"{membership}\n"
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(cgroup_memory_limits(tmp_path)) == found


def test_the_default_is_half_of_the_tightest_limit_shared_among_the_processes(monkeypatch):
    monkeypatch.setattr(limits_module, "cgroup_memory_limits", lambda: [2**62, 400 * MB])
    assert (default_total_memory(), default_total_memory(4)) == (200 * MB, 50 * MB)


def test_a_large_limit_is_written_in_gigabytes():
    assert size_text(12 * GB) == "12 GB"
