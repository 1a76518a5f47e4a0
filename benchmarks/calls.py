"""Calls a second: a one-line function beside the bare MCP SDK, and the calls that real agents make."""

import asyncio
import sys
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from itertools import count
from statistics import median
from typing import Any

from benchmarks.harness import Figure, Server, console, seconds_of, serving

GREET = 'async def run(air):\n    air.reply_to_llm("Hello " + air.args["who"])\n'
ORDER = """\
async def run(air):
    headers = {{"Authorization": "Bearer " + air.get_config("shop_api_key")}}
    order = await air.http_post("http://127.0.0.1:{port}/orders", json=air.args, headers=headers)
    air.reply_to_llm(order)
"""
ARGUMENTS = {"who": "you"}
CURRENT, LEGACY = "2026-07-28", "2025-11-25"
ROUNDS, CONNECTIONS, CALLS_EACH, CALLS_ALONE = 5, 16, 60, 100
CALLS_IN_A_CONVERSATION = 5

Call = Callable[[], Awaitable[None]]
Measures = dict[str, float]

_numbers = count()


async def measure(database: str) -> AsyncIterator[Figure]:
    async with AsyncExitStack() as servers:
        shop = await servers.enter_async_context(serving(sys.executable, "-m", "benchmarks.upstream"))
        bare = await servers.enter_async_context(serving(sys.executable, "-m", "benchmarks.bare_server"))
        ours = await servers.enter_async_context(_console(database, shop))
        calls: dict[str, Call] = {
            "API": partial(bare_call, ours, "greet"),
            "keyed": partial(keyed_call, ours, "greet"),
            "request": partial(bare_call, ours, "order"),
            "real": partial(keyed_call, ours, "order"),
        }
        for version in (CURRENT, LEGACY):
            calls[f"MCP {version}"] = mcp_call(ours, "/mcp/greet", version)
            calls[f"bare {version}"] = mcp_call(bare, "/mcp", version)
        if database != "sqlite":
            other = await servers.enter_async_context(_console("sqlite", shop))
            calls["API on SQLite"] = partial(bare_call, other, "greet")
            calls["real on SQLite"] = partial(keyed_call, other, "order")
        rates, delays = await _rounds(calls)
    for figure in [*_beside_the_sdk(rates, delays), *_beside_each_other(rates)]:
        yield figure


@asynccontextmanager
async def _console(database: str, shop: Server) -> AsyncIterator[Server]:
    async with console(database, AIRSCRIPT_ALLOW_PRIVATE=f"127.0.0.1:{shop.port}") as server:
        await server.add_agent("greet", GREET, who="string")
        await server.add_agent("order", ORDER.format(port=shop.port), who="string")
        await server.put("/agents/order/variables/shop_api_key", value="sk-bench-4f9a71c2d8")
        yield server


def _beside_the_sdk(rates: Measures, delays: Measures) -> Iterator[Figure]:
    # The API has no twin, so it is held to the quicker of the two bare figures.
    fastest = max((f"bare {CURRENT}", f"bare {LEGACY}"), key=rates.__getitem__)
    pairs = [("API", fastest), *((f"MCP {each}", f"bare {each}") for each in (CURRENT, LEGACY))]
    for door, yardstick in pairs:
        yield _share(
            f"{door}, {CONNECTIONS} connections", rates[door], "the bare SDK's", rates[yardstick], 0.35
        )
    for door, yardstick in pairs:
        times = delays[door] / delays[yardstick]
        measured = f"Median {delays[door]:.2f} ms, {times:.1f} times the bare SDK's {delays[yardstick]:.2f}"
        yield Figure(f"{door}, one connection", measured, "At most 3.5 times", times <= 3.5)


def _beside_each_other(rates: Measures) -> Iterator[Figure]:
    without = "the same call without them,"
    yield _share("With a conversation, a caller and a key", rates["keyed"], without, rates["API"], 0.7)
    yield _share("The same, with a secret and a request", rates["real"], without, rates["request"], 0.7)
    if "API on SQLite" in rates:
        yield _share("The one-line call", rates["API"], "SQLite's", rates["API on SQLite"], 0.7)
        yield _share("The real call", rates["real"], "SQLite's", rates["real on SQLite"], 0.7)


def _share(work: str, rate: float, yardstick: str, its_rate: float, least: float) -> Figure:
    measured = f"{rate:.0f} calls/s, {rate / its_rate:.2f} of {yardstick} {its_rate:.0f}"
    return Figure(work, measured, f"At least {least}", rate / its_rate >= least)


async def _rounds(calls: dict[str, Call]) -> tuple[Measures, Measures]:
    """Measures in turns, so that a slow spell of the machine meets them all. The first round warms up."""
    rates, delays = defaultdict(list), defaultdict(list)
    for _ in range(1 + ROUNDS):
        for name, call in calls.items():
            rates[name].append(await calls_a_second(call))
            delays[name].append(1000 * median(await seconds_of(call, times=CALLS_ALONE)))
    median_rates = {name: median(rates[name][1:]) for name in calls}
    median_delays = {name: median(delays[name][1:]) for name in calls}
    return median_rates, median_delays


async def calls_a_second(call: Call) -> float:
    started = time.perf_counter()
    await asyncio.gather(*(seconds_of(call, times=CALLS_EACH) for _ in range(CONNECTIONS)))
    return CONNECTIONS * CALLS_EACH / (time.perf_counter() - started)


async def bare_call(server: Server, name: str) -> None:
    await _post(server, f"/api/v1/agents/{name}/calls", {"name": name, "arguments": ARGUMENTS}, {})


async def keyed_call(server: Server, name: str) -> None:
    """Calls as a voice platform does: with a conversation, its caller and a new idempotency key."""
    number = next(_numbers)
    conversation = f"call-{number // CALLS_IN_A_CONVERSATION}"
    body = {"name": name, "arguments": ARGUMENTS, "conversation": conversation, "caller": "+15550100"}
    await _post(server, f"/api/v1/agents/{name}/calls", body, {"Idempotency-Key": f"key-{number}"})


def mcp_call(server: Server, path: str, version: str) -> Call:
    params: dict[str, Any] = {"name": "greet", "arguments": ARGUMENTS}
    if version == CURRENT:
        params["_meta"] = {
            "io.modelcontextprotocol/protocolVersion": version,
            "io.modelcontextprotocol/clientCapabilities": {},
        }
    headers = {
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": version,
        "Mcp-Method": "tools/call",
        "Mcp-Name": "greet",
    }
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    return partial(_post, server, path, body, headers)


async def _post(server: Server, path: str, body: dict[str, Any], headers: dict[str, str]) -> None:
    async with server.http.post(path, json=body, headers=headers) as response:
        answer = await response.read()
    assert b"Hello you" in answer, answer
