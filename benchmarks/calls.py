"""A one-line function: throughput and latency beside the bare MCP SDK's."""

import asyncio
import sys
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from statistics import median
from typing import Any

from benchmarks.harness import Figure, Server, console, seconds_of, serving

CODE = 'async def run(air):\n    air.reply_to_llm("Hello " + air.args["who"])\n'
CALL = {"name": "greet", "arguments": {"who": "you"}}
CURRENT, LEGACY = "2026-07-28", "2025-11-25"
ROUNDS, CONNECTIONS, CALLS_EACH = 5, 16, 60

Call = Callable[[], Awaitable[None]]


async def measure(database: str) -> AsyncIterator[Figure]:
    async with console(database) as ours, serving(sys.executable, "-m", "benchmarks.bare_server") as bare:
        await ours.add_agent("greet", CODE, who="string")
        calls: dict[str, Call] = {"API": partial(_post, ours, "/api/v1/agents/greet/calls", CALL, {})}
        for version in (CURRENT, LEGACY):
            calls[f"MCP {version}"] = _mcp(ours, "/mcp/greet", version)
            calls[f"bare {version}"] = _mcp(bare, "/mcp", version)
        rates, delays = await _rounds(calls)
    # The API has no twin, so it is held to the quicker of the two bare figures.
    fastest = max((f"bare {CURRENT}", f"bare {LEGACY}"), key=rates.__getitem__)
    pairs = [("API", fastest), *((f"MCP {each}", f"bare {each}") for each in (CURRENT, LEGACY))]
    for door, yardstick in pairs:
        share = rates[door] / rates[yardstick]
        measured = f"{rates[door]:.0f} calls/s, {share:.2f} of the bare SDK's {rates[yardstick]:.0f}"
        yield Figure(f"{door}, {CONNECTIONS} connections", measured, "At least 0.35", share >= 0.35)
    for door, yardstick in pairs:
        times = delays[door] / delays[yardstick]
        measured = f"Median {delays[door]:.2f} ms, {times:.1f} times the bare SDK's {delays[yardstick]:.2f}"
        yield Figure(f"{door}, one connection", measured, "At most 3.5 times", times <= 3.5)


async def _rounds(calls: dict[str, Call]) -> tuple[dict[str, float], dict[str, float]]:
    """In turns, so that a slow spell of the machine meets them all. The first round only warms up."""
    rates, delays = defaultdict(list), defaultdict(list)
    for _ in range(1 + ROUNDS):
        for name, call in calls.items():
            started = time.perf_counter()
            await asyncio.gather(*(seconds_of(call, times=CALLS_EACH) for _ in range(CONNECTIONS)))
            rates[name].append(CONNECTIONS * CALLS_EACH / (time.perf_counter() - started))
            delays[name].append(1000 * median(await seconds_of(call, times=200)))
    return {name: median(rates[name][1:]) for name in calls}, {
        name: median(delays[name][1:]) for name in calls
    }


def _mcp(server: Server, path: str, version: str) -> Call:
    meta = {
        "io.modelcontextprotocol/protocolVersion": version,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    params = {**CALL, "_meta": meta} if version == CURRENT else CALL
    headers = {
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": version,
        "Mcp-Method": "tools/call",
        "Mcp-Name": "greet",
    }
    return partial(
        _post, server, path, {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}, headers
    )


async def _post(server: Server, path: str, body: dict[str, Any], headers: dict[str, str]) -> None:
    async with server.http.post(path, json=body, headers=headers) as response:
        assert b"Hello you" in (answer := await response.read()), answer
