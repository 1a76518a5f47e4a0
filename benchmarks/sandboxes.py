"""A quiet service beside one whose functions compute or allocate all that they may."""

from collections.abc import AsyncIterator
from functools import partial

from benchmarks.harness import Figure, console
from benchmarks.quiet import quiet_service

LOOP = "async def run(air):\n    while True:\n        pass\n"
ALLOCATION = 'async def run(air):\n    air.reply_to_llm(len("a" * 120_000_000))\n'


async def measure(database: str) -> AsyncIterator[Figure]:
    # The last loops would otherwise take half a minute to end.
    async with (
        console(database, AIRSCRIPT_LIMIT_CALL_SECONDS="8") as server,
        quiet_service(server) as quiet,
    ):
        await server.add_agent("loop", LOOP)
        await server.add_agent("allocate", ALLOCATION)
        assert (await server.call("allocate"))["ok"]
        yield await quiet.beside("30 endless loops", partial(server.call, "loop"), clients=30)
        yield await quiet.beside("ten 120 MB allocations", partial(server.call, "allocate"), clients=10)
