"""The platform's overview and a global's page during a trial, with 40 services and with 400."""

import json
import sys
from collections.abc import AsyncIterator

from benchmarks.harness import Figure, console, output_of

PAGES = {"Overview": "/platform/", "A global's page": "/platform/functions/greet/services/"}


async def measure(database: str) -> AsyncIterator[Figure]:
    # The runs are added by SQL that only SQLite reads.
    if database != "sqlite":
        return
    costs = {}
    for count in (40, 400):
        async with console(database) as server:
            command = (sys.executable, "-m", "benchmarks.filling_services", str(count), *PAGES.values())
            costs[count] = json.loads(await output_of(*command, env=server.env))
        for name, path in PAGES.items():
            cost = costs[count][path]
            measured = f"{cost['warm']} ms of CPU, {cost['cold']} ms when cold; {cost['queries']} queries"
            holds = cost["queries"] == costs[40][path]["queries"]
            yield Figure(f"{name}, {count} services", measured, "The same queries", holds)
