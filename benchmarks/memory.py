"""Calls that together would hold many times the server's limit on memory."""

import asyncio
import re
import resource
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from aiohttp import web

from benchmarks.harness import Figure, Server, console
from benchmarks.quiet import CODE

LIMIT_MB, CALLS = 1024, 200
WAIT_SECONDS = 4
ALMOST_A_RESPONSE = b"a" * 4_900_000

# What each call does, given the address of `_hold`.
LOADS = {
    "hold 100 MB while they wait": 'held = "a" * 100_000_000\n    await air.http_get("{url}")',
    "hold 3 MB while parked": 'held = "a" * 3_000_000\n    await air.http_get("{url}")',
    "receive ten 5 MB responses": 'await air.gather(*[air.http_get("{url}large") for _ in range(10)])',
}


async def measure(database: str) -> AsyncIterator[Figure]:
    for name, body in LOADS.items():
        limit = str(LIMIT_MB * 1024 * 1024)
        async with console_beside(_hold, database, AIRSCRIPT_LIMIT_TOTAL_MEMORY_BYTES=limit) as (server, url):
            await server.add_agent("hold", f"async def run(air):\n    {body.format(url=url)}\n")
            yield await _under_load(name, server)


async def _under_load(name: str, server: Server) -> Figure:
    async with server.service("quiet") as quiet:
        await quiet.add_agent("greet", CODE)
        await quiet.call("greet")
        before = megabytes(server.pid)
        burst = asyncio.gather(*(server.call("hold") for _ in range(CALLS)))
        peak, small_calls = await asyncio.gather(peak_during(burst, server.pid), _calls_during(burst, quiet))
    outcomes = Counter(map(_outcome, burst.result()))
    measured = (
        f"{peak - before:.0f} MB over the idle {before:.0f}; "
        f"{outcomes['ok']} succeed, {outcomes['refused']} are refused, {outcomes['stopped']} are stopped; "
        f"{sum(small_calls)} of another service's {len(small_calls)} succeed"
    )
    holds = peak - before <= 1.25 * LIMIT_MB and all(small_calls) and not outcomes["failed"]
    work = f"{CALLS} calls that each {name}, with a limit of 1 GB"
    return Figure(work, measured, "At most a quarter over; no other failure", holds)


def _outcome(result: Any) -> str:
    if result["ok"]:
        return "ok"
    if result["error"]["code"] != "limit_exceeded":
        return "failed"
    if "was stopped" in result["error"]["message"]:
        return "stopped"
    return "refused"


async def _calls_during(burst: asyncio.Future[Any], quiet: Server) -> list[bool]:
    succeeded = []
    while not burst.done():
        succeeded.append((await quiet.call("greet"))["ok"])
        await asyncio.sleep(0.1)
    return succeeded


async def _hold(request: web.BaseRequest) -> web.StreamResponse:
    """Sends all of a response but its end, which follows after a while."""
    response = web.StreamResponse()
    with suppress(ConnectionError):
        await response.prepare(request)
        if request.path == "/large":
            await response.write(ALMOST_A_RESPONSE)
        await asyncio.sleep(WAIT_SECONDS)
    return response


@asynccontextmanager
async def console_beside(
    handler: Callable[[web.BaseRequest], Awaitable[web.StreamResponse]], database: str, **settings: str
) -> AsyncIterator[tuple[Server, str]]:
    """Gives a console, and the address of a server that its functions may reach and `handler` answers for."""
    _soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    runner = web.ServerRunner(web.Server(handler, access_log=None), shutdown_timeout=0.1)
    await runner.setup()
    try:
        # With the usual backlog of 128, most of a burst would have to connect again a second later.
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=4096).start()
        address = f"127.0.0.1:{runner.addresses[0][1]}"
        async with console(database, AIRSCRIPT_ALLOW_PRIVATE=address, **settings) as server:
            yield server, f"http://{address}/"
    finally:
        await runner.cleanup()


async def peak_during(work: asyncio.Future[Any], pid: int, *, pause: float = 0.02) -> float:
    """Gives the most `megabytes` that the process has until `work` is done."""

    def watch() -> float:
        peak = 0.0
        while not work.done():
            peak = max(peak, megabytes(pid))
            time.sleep(pause)
        return peak

    return await asyncio.to_thread(watch)


def megabytes(pid: int) -> float:
    """Gives the memory of a process and its children. The code that the children share counts once."""
    own, code = _resident(pid)
    children = [_resident(child) for child in _children(pid)]
    children_own = sum(each for each, _code in children)
    children_code = max((each for _own, each in children), default=0)
    return (own + code + children_own + children_code) / 1024


def _resident(pid: int) -> tuple[int, int]:
    """Gives the kilobytes of a process's own memory, and of the files that it has mapped."""
    with suppress(OSError, ValueError):
        own, files = re.findall(r"^Rss(?:Anon|File):\s+(\d+)", Path(f"/proc/{pid}/status").read_text(), re.M)
        return int(own), int(files)
    return 0, 0


def _children(pid: int) -> list[int]:
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError, IndexError):
            parent = stat.read_text().rpartition(")")[2].split()[1]
            if parent == str(pid):
                found.append(int(stat.parent.name))
    return found
