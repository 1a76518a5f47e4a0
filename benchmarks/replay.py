"""How long a replay of 200 runs takes, and what replays cost a quiet service."""

import sys
from collections.abc import AsyncIterator
from functools import partial
from statistics import median

from benchmarks.calls import GREET, ORDER
from benchmarks.harness import Figure, Server, console, seconds_of, serving
from benchmarks.quiet import quiet_service

RUNS, ROUNDS = 200, 5
MOST_SECONDS = 3
# As many as a service may have under way.
REPLAYS_AT_ONCE = 4
# A line to add to the code, by what it does to the runs.
CHANGES = {"stay the same": "    pass\n", "all change": '    air.reply_to_llm("More")\n'}


async def measure(database: str) -> AsyncIterator[Figure]:
    async with (
        serving(sys.executable, "-m", "benchmarks.upstream") as shop,
        console(database, AIRSCRIPT_ALLOW_PRIVATE=f"127.0.0.1:{shop.port}") as server,
    ):
        codes = {"greet": GREET, "order": ORDER.format(port=shop.port)}
        for name, code in codes.items():
            await _fill(server, name, code)
            for effect, line in CHANGES.items():
                times = await seconds_of(partial(_replay, server, name, code + line), times=ROUNDS)
                work = f"Replaying {RUNS} runs of {name} that {effect}"
                measured = f"Median {median(times):.1f} s, the slowest {max(times):.1f} s"
                yield Figure(work, measured, f"Under {MOST_SECONDS} s", median(times) < MOST_SECONDS)
        async with quiet_service(server) as quiet:
            replay = partial(_replay, server, "order", codes["order"] + CHANGES["all change"])
            yield await quiet.beside(f"{REPLAYS_AT_ONCE} replays at once", replay, clients=REPLAYS_AT_ONCE)


async def _fill(server: Server, name: str, code: str) -> None:
    await server.add_agent(name, code, who="string")
    await server.put(f"/agents/{name}/variables/shop_api_key", value="a-key-for-the-benchmark")
    for number in range(RUNS):
        result = await server.call(name, who=f"caller {number}")
        assert result["ok"], result


async def _replay(server: Server, name: str, code: str) -> None:
    async with server.http.post(f"/api/v1/functions/{name}/replay", json={"code": code}) as response:
        report = await response.json()
    assert report["same"] + len(report["changed"]) == RUNS, report["summary"]
