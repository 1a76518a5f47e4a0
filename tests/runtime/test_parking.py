"""A call that waits gives up its process, and goes on in another as if nothing had happened."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from functions_app.airscript import sandbox
from functions_app.airscript.sandbox import errors, pool
from functions_app.limits import MB
from functions_app.outbound.http import HttpResponse
from functions_app.runtime.effects import Effects
from tests.support.calling import call, entries, until
from tests.support.sandboxes import FINE, GET, POST, WAITING, HeldRequests, needs_proc

pytestmark = needs_proc


async def echo(request):
    await asyncio.sleep(0.02)
    return HttpResponse(200, {}, request.url.rpartition("/")[2])


def call_echo(body):
    return call(body, effects=Effects(request=echo))


def test_a_quick_request_keeps_its_worker(sessions):
    assert call_echo(f"{GET}\n{GET}").ok
    assert len(sessions.pids) == 1


def test_hundreds_of_calls_wait_without_a_process(sessions):
    async def scenario():
        held = HeldRequests()
        tasks = [held.start(f"n = {n % 3}\n{GET}\nair.reply_to_llm(n)") for n in range(200)]
        await until(lambda: held.count == len(tasks) and not sessions.open)
        held.released.set()
        return await asyncio.gather(*tasks)

    assert [result.reply for result in asyncio.run(scenario())] == [str(n % 3) for n in range(200)]
    assert len(set(sessions.pids)) < 100


def test_a_parked_call_keeps_its_values_replies_prints_and_lines(parking_at_once, sessions):
    start = f"seen = {{'a': [1]}}\nair.reply_to_llm('before')\nprint('one')\n{GET}\nprint('two')\n"
    result = call_echo(start + "air.reply_to_llm(seen)")
    assert result.reply == 'before\n{"a": [1]}'
    assert [entry["text"] for entry in entries(result, "print")] == ["one", "two"]
    assert len(sessions.pids) == 2
    assert call_echo(start + "1 / 0").error.line == 7


def test_requests_that_are_gathered_come_back_in_order_across_parks(parking_at_once, sessions):
    body = """
        async def twice(name):
            first = await air.http_get('http://127.0.0.1/' + name)
            return await air.http_get('http://127.0.0.1/' + first + '2')
        air.reply_to_llm(await air.gather(twice('a'), twice('b'), twice('c')))
    """
    assert call_echo(body).reply == '["a2", "b2", "c2"]'
    assert len(sessions.pids) > 1


def test_computing_time_adds_up_across_parks(parking_at_once, sessions, set_limits):
    set_limits(compute_seconds=0.2)
    result = call_echo(f"while True:\n    for _ in range(500_000): pass\n    {GET}")
    assert "computed for more than 0.2 s" in result.error.message
    assert len(sessions.pids) > 1


def test_the_limit_on_memory_holds_after_a_park(parking_at_once, sessions, set_limits):
    set_limits(memory_bytes=32 * MB)
    result = call_echo(f"{GET}\nheld = 'a' * 40_000_000")
    assert "more than 32 MB of memory" in result.error.message
    assert len(sessions.pids) == 2


@pytest.mark.parametrize("lingering", [0, pool.LINGERING])
def test_uses_of_air_add_up_the_same_whether_or_not_the_call_parks(lingering, monkeypatch):
    monkeypatch.setattr(pool, "LINGERING", lingering)
    monkeypatch.setattr(sandbox, "HOST_CALLS", 5)
    monkeypatch.setattr(errors, "HOST_CALLS", 5)
    result = call_echo(f"while True: {GET}")
    assert "used `air` more than 5 times" in result.error.message
    assert len(entries(result, "request")) == 5


def test_a_call_with_a_large_heap_waits_in_its_worker(parking_at_once, sessions):
    assert call_echo(f"held = 'a' * 100_000_000\n{GET}\nair.reply_to_llm(len(held))").reply == "100000000"
    assert len(sessions.pids) == 1


def test_a_parked_call_ends_at_its_deadline(parking_at_once, sessions, set_limits):
    set_limits(call_seconds=1)

    async def scenario():
        held = HeldRequests()
        task = held.start(POST)
        await until(lambda: held.count and not sessions.open)
        assert not task.done()
        return await task

    error = asyncio.run(scenario()).error
    assert (error.code, error.may_have_acted) == ("timeout", True)


def test_cancelling_a_parked_call_stops_its_request(parking_at_once, sessions):
    async def scenario():
        held = HeldRequests()
        task = held.start(WAITING)
        await until(lambda: held.count and not sessions.open)
        task.cancel()
        await asyncio.wait([task])
        assert task.cancelled()
        assert asyncio.all_tasks() == {asyncio.current_task()}

    asyncio.run(scenario())
    assert call(FINE).ok


def test_calls_park_on_several_event_loops_at_once(parking_at_once, sessions):
    bodies = [f"air.reply_to_llm(await air.http_get('http://127.0.0.1/{n}'))" for n in range(40)]
    with ThreadPoolExecutor(8) as threads:
        assert [result.reply for result in threads.map(call_echo, bodies)] == [str(n) for n in range(40)]
    assert len(sessions.pids) > 40
