"""Searching a long log, by the Runs page with its charts and by the API, and a large knowledge base."""

import sys
from collections.abc import AsyncIterator
from functools import partial
from statistics import median
from urllib.parse import urlencode

from benchmarks import meaning
from benchmarks.harness import Figure, console, output_of, seconds_of

RUNS = 100_000
SEARCHES = {
    "a text that none holds": {"q": "no such thing"},
    "the oldest one's order": {"q": "a-000000"},
    "a word that all hold": {"q": "warehouse"},
    "a Cyrillic name that none holds": {"q": "Марта"},
    "an accented name that none holds": {"q": "Müßiggänger"},
    "a key of every result": {"q": "error"},
    "the name of an argument of all": {"q": "order_id"},
    "a caller": {"caller": "1555-0100-123"},
    "a caller's last digits": {"caller": "0123"},
    "a part of a function's name": {"function": "ORDER"},
    "a part that no name has": {"function": "nothing"},
}


async def measure(database: str) -> AsyncIterator[Figure]:
    for part in (_runs, meaning.measure):
        async for figure in part(database):
            yield figure


async def _runs(database: str) -> AsyncIterator[Figure]:
    async with console(database) as server:
        await output_of(sys.executable, "-m", "benchmarks.filling_runs", str(RUNS), env=server.env)
        await server.sign_in()
        for name, filters in SEARCHES.items():
            query = urlencode(filters)
            paths = (f"/s/bench/runs/?period=month&{query}", f"/api/v1/runs?{query}")
            page, api = [median(await seconds_of(partial(server.page, path), times=5)) for path in paths]
            measured = f"{1000 * page:.0f} ms for the page, {1000 * api:.0f} ms for the API"
            yield Figure(f"Searching {RUNS:,} runs for {name}", measured, "Under 1 s", max(page, api) < 1)
