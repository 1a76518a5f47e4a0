"""What an import adds to a call. The sandbox starts afresh each time, and so parses each module anew."""

from collections import defaultdict
from collections.abc import AsyncIterator
from functools import partial
from statistics import median

from benchmarks.calls import GREET, bare_call
from benchmarks.harness import Figure, console, seconds_of

ROUNDS, CALLS_EACH = 7, 30
MOST_TIMES_AS_LONG = 2
# A hundred lines.
LIBRARY = "".join(
    f'async def fetch_{number}(air, path):\n    url = air.get_config("url") + path\n'
    "    return json.loads(await air.http_get(url))\n\n\n"
    for number in range(20)
)
IMPORTS = {
    "math": "import math",
    "datetime": "import datetime",
    "re": "import re",
    "library": "import lib.shop",
    "signing": "import datetime, hashlib, hmac, typing, urllib.parse, lib.shop",
}


async def measure(database: str) -> AsyncIterator[Figure]:
    async with console(database) as server:
        await server.put("/libraries/shop", code=LIBRARY)
        await server.add_agent("none", GREET, who="string")
        for name, line in IMPORTS.items():
            await server.add_agent(name, f"{line}\n{GREET}", who="string")
        seconds: dict[str, list[float]] = defaultdict(list)
        for _ in range(ROUNDS):
            for name in ("none", *IMPORTS):
                seconds[name] += await seconds_of(partial(bare_call, server, name), times=CALLS_EACH)
    without = median(seconds["none"])
    for name, line in IMPORTS.items():
        taken = median(seconds[name])
        measured = f"{taken * 1000:.1f} ms, against {without * 1000:.1f} ms without"
        target = f"at most {MOST_TIMES_AS_LONG} times as long"
        yield Figure(f"A call with `{line}`", measured, target, taken <= MOST_TIMES_AS_LONG * without)
