"""How services take turns at the threads for slow work."""

import asyncio
from functools import partial
from types import SimpleNamespace

import pytest

from functions_app.shared_threads import SharedThreads


async def order_of(threads, *jobs, cancel=()):
    """Queues the jobs while `busy` has its turn, and gives the order in which they ran."""
    ran = []
    with threads.turn("busy"):
        tasks = {
            name: asyncio.create_task(threads.run(tenant, partial(ran.append, name), urgent=name == "urgent"))
            for tenant, name in jobs
        }
        await asyncio.sleep(0)
        for name in cancel:
            tasks[name].cancel()
            await asyncio.wait([tasks[name]])
    await asyncio.wait(tasks.values())
    return ran


def test_a_service_with_many_jobs_goes_behind_one_with_few():
    jobs = [("busy", "first"), ("busy", "second"), ("quiet", "theirs")]
    assert asyncio.run(order_of(SharedThreads("test", threads=1), *jobs)) == ["theirs", "first", "second"]


def test_urgent_work_goes_first_and_abandoned_work_is_dropped():
    jobs = [("busy", "first"), ("busy", "abandoned"), ("busy", "urgent")]
    ran = asyncio.run(order_of(SharedThreads("test", threads=4), *jobs, cancel=["abandoned"]))
    assert ran == ["urgent", "first"]


def test_a_service_takes_one_thread_however_many_jobs_it_has():
    threads = SharedThreads("test", threads=2)

    async def scene():
        with threads.turn("busy"):
            waiting = [asyncio.create_task(threads.run("busy", int)) for _ in range(5)]
            await asyncio.sleep(0)
            assert await asyncio.wait_for(threads.run("quiet", lambda: "done"), 20) == "done"
            assert not any(task.done() for task in waiting)
        assert await asyncio.gather(*waiting) == [0] * 5

    asyncio.run(scene())


def test_a_job_that_fails_tells_its_caller_and_frees_the_turn():
    threads = SharedThreads("test", threads=1)
    with pytest.raises(ValueError, match="seven"):
        asyncio.run(threads.run("busy", partial(int, "seven")))
    assert asyncio.run(threads.run("busy", partial(int, "7"))) == 7


def test_a_service_rests_after_computing_and_when_it_is_spaced_out(monkeypatch):
    threads = SharedThreads("test", threads=1, rest_ratio=2)
    rests = []
    clock = SimpleNamespace(now=0, thread_time=lambda: clock.now, sleep=rests.append)
    monkeypatch.setattr("functions_app.shared_threads.time", clock)

    def compute(seconds):
        clock.now += seconds

    async def scene():
        for seconds in (0.125, 0, 8):
            await threads.run("busy", partial(compute, seconds))
        await threads.space_out("busy", 0.375)
        await threads.run("busy", int)

    asyncio.run(scene())
    assert rests == [0.25, 0.5, 0.375]
