"""Erasing a person from a long log: how long it takes, and what calls notice of it."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator
from functools import partial
from statistics import quantiles
from typing import Any

from benchmarks.harness import Figure, Server, console, output_of, seconds_of

RUNS = 100_000
THEIR_RUNS = 1000
CALLER = "+44 20 7946 0000"
# Its run holds about 2 KB, with escapes for the search to read.
GREET = """async def run(air):
    print("word " * 300, "Grüße, 100%25")
    air.reply_to_llm("Hello " + air.args["who"])
"""


async def measure(database: str) -> AsyncIterator[Figure]:
    async with console(database) as server:
        await server.add_agent("greet", GREET, who="string")
        await _add_runs(server, THEIR_RUNS, arguments={"who": "Ann"}, caller=CALLER)
        await _add_runs(server, THEIR_RUNS, arguments={"who": "Zoë Quist"})
        await _add_runs(server, RUNS - 2 * THEIR_RUNS, arguments={"who": "Bob"}, caller="+44 20 7946 0001")
        greet = partial(server.call, "greet", who="Bob")
        before = await seconds_of(greet, times=300)
        for by, sought in (("caller", CALLER), ("text", "ZOË QUIST")):
            counted = await _seconds_to_erase(server, {by: sought, "dry_run": True})
            erasing = asyncio.create_task(_seconds_to_erase(server, {by: sought}))
            during = []
            while not erasing.done():
                during += await seconds_of(greet, times=1)
                await asyncio.sleep(0.02)
            measured = (
                f"Counted in {counted:.1f} s, erased in {erasing.result():.1f} s. "
                f"A call's p99 goes from {_p99_ms(before):.0f} to {_p99_ms(during):.0f} ms"
            )
            work = f"Erasing {THEIR_RUNS:,} of {RUNS:,} runs by {by}"
            yield Figure(work, measured, "Under 30 s", erasing.result() < 30)


async def _add_runs(server: Server, count: int, **call: Any) -> None:
    async with server.http.post("/api/v1/agents/greet/calls", json={"name": "greet", **call}) as response:
        assert (await response.json())["ok"]
    await output_of(sys.executable, "-m", "benchmarks.copying_runs", str(count - 1), env=server.env)


async def _seconds_to_erase(server: Server, body: dict[str, Any]) -> float:
    started = time.perf_counter()
    async with server.http.post("/api/v1/erasures", json=body) as response:
        assert (await response.json())["runs"] == THEIR_RUNS
    return time.perf_counter() - started


def _p99_ms(seconds: list[float]) -> float:
    return 1000 * quantiles(seconds, n=100, method="inclusive")[-1]
