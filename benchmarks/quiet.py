"""What a busy service costs a quiet one: the time of its calls and pages, alone and beside the other."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from statistics import median

from benchmarks.harness import Figure, Server

CODE = 'async def run(air):\n    air.reply_to_llm("Hello")\n'
PAGE = "/s/quiet/functions/"
CALL_SECONDS, PAGE_SECONDS = 4, 2
# Alone and beside the load alike, so that the server is not kept warm in one and not in the other.
PAUSE_SECONDS = 0.01
MOST_TIMES, LONGEST_STALL = 3, 0.25

Work = Callable[[], Awaitable[object]]


@dataclass(frozen=True)
class Quiet:
    server: Server

    async def beside(self, name: str, work: Work, *, clients: int) -> Figure:
        """Measures the quiet service while each of `clients` repeats `work` without a pause."""
        calls_alone, pages_alone = await self._times()
        async with repeating(work, clients=clients):
            calls, pages = await self._times()
        call_times = median(calls) / median(calls_alone)
        page_times = median(pages) / median(pages_alone)
        measured = (
            f"Calls {call_times:.1f} times their own {1000 * median(calls_alone):.1f} ms, "
            f"the slowest {1000 * max(calls):.0f} ms; a page {page_times:.1f} times"
        )
        holds = max(call_times, page_times) <= MOST_TIMES and max(calls) <= LONGEST_STALL
        return Figure(f"Beside {name}", measured, "Within 3 times, no call over 250 ms", holds)

    async def _times(self) -> tuple[list[float], list[float]]:
        calls = await _times_during(CALL_SECONDS, self._call)
        pages = await _times_during(PAGE_SECONDS, lambda: self.server.page(PAGE))
        return calls, pages

    async def _call(self) -> None:
        result = await self.server.call("greet")
        assert result["ok"], result


@asynccontextmanager
async def quiet_service(server: Server) -> AsyncIterator[Quiet]:
    """Gives the server a second service, with a one-line function and a signed-in admin."""
    async with server.service("quiet") as quiet:
        await quiet.add_agent("greet", CODE)
        await quiet.sign_in()
        await quiet.call("greet")
        await quiet.page(PAGE)
        yield Quiet(quiet)


@asynccontextmanager
async def repeating(work: Work, *, clients: int) -> AsyncIterator[None]:
    """Has each client repeat `work` for as long as the block lasts, and then finish its last one."""
    stopped = asyncio.Event()

    async def repeat() -> None:
        while not stopped.is_set():
            await work()

    async with asyncio.TaskGroup() as group:
        for _ in range(clients):
            group.create_task(repeat())
        yield
        stopped.set()


async def _times_during(seconds: float, work: Work) -> list[float]:
    taken = []
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        started = time.perf_counter()
        await work()
        taken.append(time.perf_counter() - started)
        await asyncio.sleep(PAUSE_SECONDS)
    return taken
