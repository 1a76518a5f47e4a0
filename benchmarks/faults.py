"""How long clients wait for their answers while the database fails."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import outages
from benchmarks.harness import Figure, Server, console, postgres, serving

WAIT_SECONDS = 1
ORDER = """\
async def run(air):
    air.reply_to_llm(await air.http_post("http://127.0.0.1:{port}/orders?wait={seconds}", json={{}}))
"""

Outage = Callable[[], AbstractContextManager[None]]


async def measure(database: str) -> AsyncIterator[Figure]:
    async with (
        serving(sys.executable, "-m", "benchmarks.upstream") as shop,
        console(database, AIRSCRIPT_ALLOW_PRIVATE=f"127.0.0.1:{shop.port}") as server,
    ):
        await server.add_agent("order", ORDER.format(port=shop.port, seconds=WAIT_SECONDS))
        for name, outage in _outages(database, server).items():
            await _until_healthy(server)
            yield await _waits_during(name, outage, server)
        await _until_healthy(server)


def _outages(database: str, server: Server) -> dict[str, Outage]:
    if database == "sqlite":
        return {
            "locked": partial(outages.sqlite_locked, Path(server.env["AIRSCRIPT_DATA_DIR"])),
            "not writable": partial(outages.writes_refused, server.pid),
        }
    return {
        "stopped": partial(outages.postgresql_stopped, postgres()),
        "frozen": partial(outages.postgresql_frozen, postgres()),
    }


async def _waits_during(name: str, outage: Outage, server: Server) -> Figure:
    """Begins the outage while an order waits for its shop, and then asks for health and for another order."""
    await server.call("order")
    ordering = asyncio.create_task(_order(server))
    await asyncio.sleep(WAIT_SECONDS / 2)
    with outage():
        health_status, health_seconds = await _health(server)
        result, result_seconds = await ordering
        refusal, refusal_seconds = await _order(server)
    log_seconds = result_seconds - WAIT_SECONDS
    measured = (
        f"The result after {log_seconds:.1f} s of waiting for the log, the next call "
        f"refused in {refusal_seconds:.1f} s, `/healthz` {health_status} in {health_seconds:.1f} s"
    )
    truthful = result["ok"] and not result["recorded"] and refusal["error"]["code"] == "unavailable"
    quick = max(log_seconds, refusal_seconds) <= 5 and health_seconds <= 3
    holds = truthful and health_status == 503 and quick
    return Figure(f"The database is {name}", measured, "5 s, 5 s, and 503 in 3 s", holds)


async def _order(server: Server) -> tuple[Any, float]:
    started = time.perf_counter()
    answer = await server.call("order")
    return answer, time.perf_counter() - started


async def _health(server: Server) -> tuple[int, float]:
    started = time.perf_counter()
    async with server.http.get("/healthz") as response:
        return response.status, time.perf_counter() - started


async def _until_healthy(server: Server) -> None:
    async with asyncio.timeout(60):
        while True:
            status, _ = await _health(server)
            if status == 200:
                return
            await asyncio.sleep(0.1)
