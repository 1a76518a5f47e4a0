import asyncio
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress

import pytest

from functions_app.airscript import sandbox
from functions_app.airscript.sandbox import workers
from functions_app.outbound.http import HttpResponse
from functions_app.runtime.effects import Effects
from functions_app.runtime.pipeline import run_call
from functions_app.runtime.values import CallInput
from tests.support.calling import call, tool, until

FINE = "air.reply_to_llm('fine')"
WAITING = "air.reply_to_llm(await air.http_get('http://127.0.0.1/'))"


class HeldRequests:
    def __init__(self):
        self.count = 0
        self.released = asyncio.Event()

    async def answer(self, request):
        self.count += 1
        await self.released.wait()
        return HttpResponse(200, {}, "fine")

    def start(self, body, tenant=""):
        call_input = CallInput({}, tenant=tenant)
        return asyncio.create_task(run_call(tool(body), call_input, Effects(request=self.answer)))


@pytest.fixture
def worker_ids(monkeypatch):
    """The process id of each worker that this test's calls lease."""
    ids = []

    @asynccontextmanager
    async def watched():
        async with workers.lease_worker() as lease:
            ids.append(lease.session.worker_pid)
            yield lease

    monkeypatch.setattr(sandbox, "lease_worker", watched)
    return ids


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("while True: pass", "0.5 s"),
        ("x = 'a' * 10**10", "16 MB of memory"),
        ("air.reply_to_llm(['a' * 10**6] * 30)", "limit for one"),
        ("air.reply_to_llm([[]] * 10**5)", "50,000 lists and dicts"),
        ("air.reply_to_llm('é' * 140_000)", "256 KB of reply"),
        ("while True: print('flood')", "256 KB of printed text"),
        ("while True: air.send_interim_message_to_user()", "200 messages"),
        ("await air.send_message_to_user('<div>' * 40_000)", "HTML tags"),
        ("while True: await air.http_get('no address')", "50 requests"),
        ("await air.gather(*[air.http_get('no address') for _ in range(51)])", "50 requests"),
        ("while True: await air.send_email('a@example.com', 's', 'b')", "10 mails"),
        ("while True: await air.search('x')", "50 searches"),
        ("while True: air.get_config(air.uuid())", "200 empty variables"),
        ("air.replace('a', 'b' * 10**5, 'a' * 10**5)", "10 MB of results"),
        ("air.find_all('(' * 200 + '.*' + ')' * 200, 'a' * 10**5)", "limit for one"),
    ],
)
def test_a_breach_fails_the_call_even_when_caught_and_the_next_call_works(statement, named, set_limits):
    set_limits(memory_bytes=16 * 1024 * 1024, **({"compute_seconds": 0.5} if named == "0.5 s" else {}))
    error = call(f"try:\n    {statement}\nexcept BaseException:\n    pass", effects=Effects(mail=None)).error
    assert error.code == "limit_exceeded"
    assert named in error.message
    assert call(FINE).reply == "fine"


def test_a_reply_may_fill_its_limit():
    assert len(call("air.reply_to_llm('a' * 256 * 1024)").reply) == 256 * 1024


def test_endless_recursion_fails_on_its_line():
    error = call(tool("deeper()", top="def deeper():\n    return deeper()")).error
    assert (error.code, error.line) == ("limit_exceeded", 4)
    assert call(FINE).ok


def test_files_are_out_of_reach_even_without_the_checker():
    assert "PermissionError" in call(f"open({__file__!r}).read()").error.message


@pytest.mark.parametrize("rest", ["while True: pass", WAITING])
def test_a_killed_worker_fails_its_call_and_the_next_works(rest, worker_ids):
    async def scenario():
        held = HeldRequests()
        task = held.start(rest)
        await until(lambda: held.count if rest == WAITING else worker_ids)
        os.kill(worker_ids[0], signal.SIGKILL)
        held.released.set()
        return await task

    assert asyncio.run(scenario()).error.code == "sandbox_error"
    assert call(FINE).reply == "fine"


@pytest.mark.skipif(not hasattr(os, "waitid"), reason="needs os.waitid")
def test_a_worker_killed_between_calls_fails_none(worker_ids):
    call(FINE)
    os.kill(worker_ids[0], signal.SIGKILL)
    with suppress(ChildProcessError):  # The pool may have collected it already.
        os.waitid(os.P_PID, worker_ids[0], os.WEXITED | os.WNOWAIT)
    assert [call(FINE).error for _ in range(30)] == [None] * 30


@pytest.mark.skipif(not os.access("/proc/self/statm", os.R_OK), reason="needs /proc")
def test_a_worker_that_grew_large_is_not_kept(worker_ids):
    assert call("kept = ['a' * 1000 + str(n) for n in range(50_000)]").ok
    assert all(call(FINE).ok for _ in range(30))
    assert worker_ids[0] not in worker_ids[1:]


def test_other_calls_finish_while_one_spins(set_limits):
    set_limits(compute_seconds=25)

    async def scenario():
        held = HeldRequests()
        spinning = held.start("while True: pass")
        replies = [(await held.start(FINE)).reply for _ in range(20)]
        assert (replies, spinning.done()) == (["fine"] * 20, False)

    asyncio.run(scenario())


def test_thousands_of_calls_at_once_all_succeed_on_the_warm_workers(set_limits, worker_ids):
    set_limits(calls_under_way=2000)
    if workers.worker_capacity() < 2000:
        pytest.skip("this machine allows too few open files")

    async def scenario():
        echo = tool("air.reply_to_llm(air.args['n'])", n={})
        inputs = [CallInput({"n": n}, tenant=str(n % 2)) for n in range(2000)]
        return await asyncio.gather(*(run_call(echo, each, Effects()) for each in inputs))

    assert [result.reply for result in asyncio.run(scenario())] == [str(n) for n in range(2000)]
    assert len(set(worker_ids)) < 1000


def test_more_calls_can_wait_than_there_are_warm_workers():
    async def scenario():
        held = HeldRequests()
        tasks = [held.start(WAITING) for _ in range(3 * workers.WARM_WORKERS)]
        await until(lambda: held.count == len(tasks))
        held.released.set()
        return await asyncio.gather(*tasks)

    assert {result.reply for result in asyncio.run(scenario())} == {"fine"}


def test_threads_with_their_own_event_loops_share_the_workers():
    with ThreadPoolExecutor(8) as threads:
        assert {result.reply for result in threads.map(call, [FINE] * 100)} == {"fine"}


def test_one_service_gets_half_of_the_calls_under_way(set_limits):
    set_limits(calls_under_way=4)

    async def scenario():
        held = HeldRequests()
        tasks = [held.start(WAITING, tenant) for tenant in "aaabbc"]
        await until(lambda: held.count == 4)
        held.released.set()
        return [*await asyncio.gather(*tasks), await held.start(FINE, "a")]

    results = asyncio.run(scenario())
    assert [result.ok for result in results] == [True, True, False, True, True, False, True]
    assert "This service has 2 calls" in results[2].error.message
    assert "The server has 4 calls" in results[5].error.message
