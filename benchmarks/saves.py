"""What saves cost while an agent with many functions is being called: a quiet service, and its own calls."""

import asyncio
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from statistics import median
from uuid import uuid4

from benchmarks.harness import Figure, Server, console, definition
from benchmarks.quiet import CODE, LONGEST_STALL, Quiet, quiet_service, repeating

SIZES = (200, 2000)
CLIENTS = 8
# Between each client's calls. Without one, they keep the server full whether or not anything is saved.
CALL_PAUSES = {"ten times a second": 0.1, "without a pause": 0.0}
SAVE_PAUSE_SECONDS = 0.5


@dataclass
class Busy:
    """A service whose agent `desk` is called and saved."""

    server: Server
    pause: float = 0
    call_times: list[float] = field(default_factory=list)

    async def fill(self, size: int) -> None:
        names = [f"function_{number}" for number in range(size)]
        files = {"agents/desk/config.yaml": f"name: Desk\nfunctions: [{', '.join(names)}]\n"}
        for name in names:
            files[f"functions/{name}.py"] = CODE
            files[f"functions/{name}.function"] = definition(name, order="string")
        await self.server.put("/bundle?force=true", files=files)

    async def call(self) -> None:
        started = time.perf_counter()
        body = {"name": "function_0", "arguments": {"order": "A1"}}
        async with self.server.http.post("/api/v1/agents/desk/calls", json=body) as response:
            result = await response.json()
        assert result.get("ok"), result
        self.call_times.append(time.perf_counter() - started)
        await asyncio.sleep(self.pause)

    async def save(self) -> None:
        """Saves in turn the function that is being called, a variable and the agent itself."""
        text = f"Save {uuid4()}"
        described = definition("function_0", order="string")
        await self.server.put("/functions/function_0", code=f"# {text}\n{CODE}", definition=described)
        await asyncio.sleep(SAVE_PAUSE_SECONDS)
        await self.server.put("/agents/desk/variables/greeting", value=text)
        await asyncio.sleep(SAVE_PAUSE_SECONDS)
        await self.server.put("/agents/desk", prompt=text)
        await asyncio.sleep(SAVE_PAUSE_SECONDS)

    async def save_among_calls(self) -> None:
        async with repeating(self.call, clients=CLIENTS):
            await self.save()


async def measure(database: str) -> AsyncIterator[Figure]:
    async with console(database) as server, quiet_service(server) as quiet:
        busy = Busy(server)
        for size in SIZES:
            await busy.fill(size)
            # The first call parses every definition, which no later save repeats.
            await busy.call()
            for pace, pause in CALL_PAUSES.items():
                work = f"{CLIENTS} clients call an agent with {size:,} functions {pace}"
                for figure in await _with_saves(work, Busy(server, pause), quiet):
                    yield figure
        yield await quiet.beside("those calls, and no saves", busy.call, clients=CLIENTS)


async def _with_saves(work: str, busy: Busy, quiet: Quiet) -> list[Figure]:
    beside = await quiet.beside(f"saves, while {work}", busy.save_among_calls, clients=1)
    slowest = max(busy.call_times)
    measured = f"Median {1000 * median(busy.call_times):.1f} ms, the slowest {1000 * slowest:.0f} ms"
    return [
        beside,
        Figure("That agent's own calls", measured, "No call over 250 ms", slowest <= LONGEST_STALL),
    ]
