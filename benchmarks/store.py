"""Operations of `air.store`: one at a time, in a flood, and another service's beside that flood."""

import asyncio
import time
from collections.abc import AsyncIterator
from statistics import median

from benchmarks.harness import Figure, Server, console, seconds_of

OPERATIONS = 100
CALLS_AT_ONCE = 20
ONE = """\
async def run(air):
    air.reply_to_llm(await air.store.increment("count"))
"""
IN_A_ROW = f"""\
async def run(air):
    for _ in range({OPERATIONS}):
        await air.store.increment("count")
"""
MIXED = f"""\
async def run(air):
    for _ in range({OPERATIONS // 4}):
        key = air.uuid()
        await air.store.set(key, {{"text": "x" * 200}}, ttl=600, if_absent=True)
        await air.store.increment("count")
        await air.store.get(key)
        await air.store.get("absent")
"""


async def measure(database: str) -> AsyncIterator[Figure]:
    async with console(database) as server, server.service("quiet") as quiet:
        await server.add_agent("in_a_row", IN_A_ROW)
        await server.add_agent("mixed", MIXED)
        await quiet.add_agent("one", ONE)
        await _flood(server, rounds=1)
        yield await _in_a_row(server)
        yield await _throughput(server)
        yield await _beside_a_flood(server, quiet)


async def _in_a_row(server: Server) -> Figure:
    taken = await seconds_of(lambda: _succeed(server, "in_a_row"), times=5)
    each_ms = median(taken) / OPERATIONS * 1000
    return Figure("An increment in the store", f"{each_ms:.1f} ms", "Under 10 ms", each_ms < 10)


async def _throughput(server: Server) -> Figure:
    started = time.perf_counter()
    operations = await _flood(server, rounds=3)
    rate = operations / (time.perf_counter() - started)
    work = f"Store operations of {CALLS_AT_ONCE} calls at once, half of them writes"
    return Figure(work, f"{rate:,.0f} a second", "500 a second", rate >= 500)


async def _beside_a_flood(server: Server, quiet: Server) -> Figure:
    await _succeed(quiet, "one")
    flood = asyncio.create_task(_flood(server, rounds=3))
    taken = []
    while not flood.done():
        taken += await seconds_of(lambda: _succeed(quiet, "one"), times=1)
    await flood
    measured = f"{median(taken) * 1000:.0f} ms, at worst {max(taken) * 1000:.0f} ms"
    work = "Another service's call with one increment meanwhile"
    return Figure(work, measured, "At worst 1 s", max(taken) < 1)


async def _flood(server: Server, *, rounds: int) -> int:
    """Makes rounds of calls at once, and says how many operations they did."""
    for _ in range(rounds):
        await asyncio.gather(*(_succeed(server, "mixed") for _ in range(CALLS_AT_ONCE)))
    return rounds * CALLS_AT_ONCE * OPERATIONS


async def _succeed(server: Server, name: str) -> None:
    result = await server.call(name)
    assert result["ok"], result
