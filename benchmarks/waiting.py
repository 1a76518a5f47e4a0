"""Hundreds and thousands of calls at once, each waiting on a local server."""

import asyncio
import time
from collections.abc import AsyncIterator
from statistics import median

from aiohttp import web

from benchmarks.harness import Figure, Server
from benchmarks.memory import console_beside, megabytes, peak_during

CODE = """\
async def run(air):
    air.reply_to_llm(await air.http_get("{url}", params=air.args, timeout=25))
"""
# On two slow cores, starting 5,000 calls takes longer than a call may wait for its start.
RAISED_LIMITS = {"AIRSCRIPT_LIMIT_CALLS_UNDER_WAY": "10000", "AIRSCRIPT_LIMIT_CALL_SECONDS": "120"}


async def measure(database: str) -> AsyncIterator[Figure]:
    async with console_beside(_slow, database, **RAISED_LIMITS) as (server, url):
        await server.add_agent("wait", CODE.format(url=url), seconds="number")
        await _burst(server, calls=20, seconds=0.1)
        yield await _hundreds(server)
        yield await _thousands(server)


async def _hundreds(server: Server) -> Figure:
    taken, succeeded = [], []
    for _ in range(3):
        started = time.perf_counter()
        succeeded.append(await _burst(server, calls=500, seconds=1))
        taken.append(time.perf_counter() - started)
    measured = f"{min(succeeded)} succeed in {median(taken):.1f} s"
    holds = min(succeeded) == 500 and median(taken) <= 2.5
    return Figure("500 calls that each wait 1 s", measured, "All, within 2.5 s", holds)


async def _thousands(server: Server) -> Figure:
    before = megabytes(server.pid)
    started = time.perf_counter()
    burst = asyncio.create_task(_burst(server, calls=5000, seconds=10))
    peak = await peak_during(burst, server.pid, pause=0.2)
    seconds = time.perf_counter() - started
    measured = (
        f"{burst.result():,} succeed in {seconds:.0f} s; {before:.0f} MB before, {peak:.0f} at the peak"
    )
    holds = burst.result() == 5000 and peak < 600
    return Figure("5,000 calls that each wait 10 s", measured, "All, in under 600 MB", holds)


async def _slow(request: web.BaseRequest) -> web.Response:
    await asyncio.sleep(float(request.query["seconds"]))
    return web.Response(text="done")


async def _burst(server: Server, *, calls: int, seconds: float) -> int:
    """Makes the calls at once, and says how many succeeded."""
    results = await asyncio.gather(*(server.call("wait", seconds=seconds) for _ in range(calls)))
    return sum(result.get("reply") == "done" for result in results)
