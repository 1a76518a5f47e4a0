"""The platform's overview and a global's page during a trial, with 40 services and with 400."""

import json
import sys
from collections.abc import AsyncIterator
from functools import partial
from statistics import median

from benchmarks.harness import Figure, console, output_of, seconds_of

PAGES = {"Overview": "/platform/", "A global's page": "/platform/functions/greet/services/"}


async def measure(database: str) -> AsyncIterator[Figure]:
    queries_with_fewest: dict[str, int] = {}
    for count in (40, 400):
        async with console(database) as server:
            command = (sys.executable, "-m", "benchmarks.filling_services", str(count), *PAGES.values())
            queries = json.loads(await output_of(*command, env=server.env))
            queries_with_fewest = queries_with_fewest or queries
            await server.sign_in()
            for name, path in PAGES.items():
                first, *later = await seconds_of(partial(server.page, path), times=6)
                times = f"{1000 * median(later):.0f} ms, and {1000 * first:.0f} ms the first time"
                measured = f"{times}; {queries[path]} queries"
                holds = queries[path] == queries_with_fewest[path]
                yield Figure(f"{name}, {count} services", measured, "The same queries", holds)
