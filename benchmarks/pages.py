"""Functions, Runs and a knowledge search, at the usual size and at ten times that."""

import json
import sys
from collections.abc import AsyncIterator
from functools import partial
from statistics import median

from benchmarks.harness import Figure, console, output_of, seconds_of

PAGES = {
    "Functions": "/s/bench/functions/",
    "Runs": "/s/bench/runs/?period=month",
    "Runs, one function's failures": "/s/bench/runs/?period=month&function=function_7&outcome=failed",
    "Knowledge search": "/s/bench/knowledge/?q=w40+w300+w2000",
}


async def measure(database: str) -> AsyncIterator[Figure]:
    # The service is filled by SQL that only SQLite reads.
    if database != "sqlite":
        return
    async with console(database) as usual, console(database) as large:
        queries = []
        for server, scale in ((usual, 1), (large, 10)):
            command = (sys.executable, "-m", "benchmarks.filling", str(scale), *PAGES.values())
            queries.append(json.loads(await output_of(*command, env=server.env)))
            await server.sign_in()
        for name, path in PAGES.items():
            rounds = [
                [median(await seconds_of(partial(server.page, path), times=7)) for server in (usual, large)]
                for _ in range(5)
            ]
            small, big = (1000 * median(times) for times in zip(*rounds, strict=True))
            before, after = (each[path] for each in queries)
            measured = (
                f"{small:.0f} then {big:.0f} ms, {big / small:.1f} times; {before} then {after} queries"
            )
            most = 10 if name == "Knowledge search" else 2
            target = f"Under {most} times, the same queries"
            yield Figure(
                f"{name} at ten times the size", measured, target, big < most * small and before == after
            )
