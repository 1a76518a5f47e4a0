"""500 calls at once, each waiting a second on a local server."""

import asyncio
import re
import resource
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path

from aiohttp import web
from aiohttp.test_utils import RawTestServer

from benchmarks.harness import Figure, Server, console

CALLS = 500


async def measure(database: str) -> AsyncIterator[Figure]:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    async with (
        RawTestServer(_slow) as slow,
        console(database, AIRSCRIPT_ALLOW_PRIVATE=f"127.0.0.1:{slow.port}") as server,
    ):
        code = f'async def run(air):\n    air.reply_to_llm(await air.http_get("{slow.make_url("/")}"))\n'
        await server.add_agent("wait", code)
        await _burst(server, 20)
        before = _megabytes(server.pid)
        started = time.perf_counter()
        succeeded = await _burst(server, CALLS)
        seconds = time.perf_counter() - started
        # A second burst, because reading the memory of 500 processes would slow the first.
        peak = await _peak_during(asyncio.create_task(_burst(server, CALLS)), server.pid)
        await asyncio.sleep(3)
        after = _megabytes(server.pid)
    work = f"{CALLS} calls that each wait 1 s"
    yield Figure(
        work,
        f"{succeeded} succeed in {seconds:.1f} s",
        "All, within 4 s",
        succeeded == CALLS and seconds <= 4,
    )
    memory = f"{before:.0f} MB before, {peak:.0f} at the peak, {after:.0f} after"
    given_back = after - before < (peak - before) / 5
    yield Figure(
        "Their memory, with the workers", memory, "Under 1 GB, and given back", peak < 1024 and given_back
    )


async def _slow(request: web.BaseRequest) -> web.Response:
    await asyncio.sleep(1)
    return web.Response(text="done")


async def _burst(server: Server, calls: int) -> int:
    async def call() -> bool:
        async with server.http.post("/api/v1/agents/wait/calls", json={"name": "wait"}) as response:
            return bool((await response.json())["reply"] == "done")

    return sum(await asyncio.gather(*(call() for _ in range(calls))))


async def _peak_during(burst: asyncio.Task[int], pid: int) -> float:
    peak = 0.0
    while not burst.done():
        peak = max(peak, await asyncio.to_thread(_megabytes, pid))
        await asyncio.sleep(0.05)
    return peak


def _megabytes(pid: int) -> float:
    """The proportional set size of a process and its children, which counts shared pages once."""
    kilobytes = 0
    for each in [pid, *_children(pid)]:
        with suppress(OSError):
            kilobytes += sum(
                map(int, re.findall(r"^Pss: +(\d+)", Path(f"/proc/{each}/smaps_rollup").read_text(), re.M))
            )
    return kilobytes / 1024


def _children(pid: int) -> list[int]:
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError, IndexError):
            found += [int(stat.parent.name)] * (stat.read_text().rpartition(")")[2].split()[1] == str(pid))
    return found
