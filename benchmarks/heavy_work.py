"""Work that one service makes the server's own process do, and what that costs a quiet service."""

import json
import random
import sys
from collections.abc import AsyncIterator
from functools import partial
from io import BytesIO
from secrets import token_urlsafe
from statistics import median
from typing import Any

from benchmarks.harness import Figure, Server, console, output_of, seconds_of, serving
from benchmarks.quiet import Quiet, quiet_service

MEGABYTES_OF_DOCUMENTS = 55
# Nearly every passage has both words.
SEARCH = 'air.reply_to_llm(len(await air.search("w1 w2")))'
FETCH = 'air.reply_to_llm(len(await air.http_get("http://127.0.0.1:{port}/")))'
PATTERN = r'air.reply_to_llm(len(air.find_all(r"(\w+)@(\w+)\.com", "write to ann@example.com " * 15_000)))'
# Each shows one secret, in a text of about this many characters.
REDACTED_SIZES = {"a small call": 20, "a 200 KB reply": 200_000}
REPLY = 'air.reply_to_llm("Nothing to report. " * (air.args["size"] // 19) + air.get_config("key_0"))'


async def measure(database: str) -> AsyncIterator[Figure]:
    async with (
        serving(sys.executable, "-m", "benchmarks.big_server") as big,
        console(database, AIRSCRIPT_ALLOW_PRIVATE=f"127.0.0.1:{big.port}") as server,
        quiet_service(server) as quiet,
    ):
        yield await responses(server, quiet, big.port)
        yield await patterns(server, quiet)
        yield await wrong_arguments(server, quiet)
        yield await long_histories(server, quiet)
        yield await searches(server, quiet)
        async for figure in many_secrets(server):
            yield figure


async def responses(server: Server, quiet: Quiet, port: int) -> Figure:
    await _add_agent(server, "fetch", FETCH.format(port=port), secrets=10)
    return await quiet.beside("ten 5 MB responses", partial(_succeed, server, "fetch"), clients=10)


async def patterns(server: Server, quiet: Quiet) -> Figure:
    await _add_agent(server, "match", PATTERN)
    return await quiet.beside("ten heavy patterns", partial(_succeed, server, "match"), clients=10)


async def wrong_arguments(server: Server, quiet: Quiet) -> Figure:
    await _add_agent(server, "refuse", "pass", secrets=10)
    body = _compact({"name": "refuse", "arguments": {"numbers": [7] * 1_000_000}})

    async def send() -> None:
        result = await _post(server, "refuse", body)
        assert result["error"]["code"] == "invalid_arguments", result

    return await quiet.beside("four clients that send 2 MB of wrong arguments", send, clients=4)


async def long_histories(server: Server, quiet: Quiet) -> Figure:
    await _add_agent(server, "recall", "air.reply_to_llm(len(air.history))")
    body = _compact({"name": "recall", "history": [{"role": "user", "content": "Yes"}] * 60_000})

    async def send() -> None:
        result = await _post(server, "recall", body)
        assert result["ok"], result

    return await quiet.beside("four clients that send 2 MB of history", send, clients=4)


async def searches(server: Server, quiet: Quiet) -> Figure:
    document = {"title": "Words", "text": _megabyte_of_words()}
    async with server.http.post("/api/v1/knowledge", json=document) as response:
        assert response.ok, await response.text()
    await output_of(sys.executable, "-m", "benchmarks.copying", str(MEGABYTES_OF_DOCUMENTS), env=server.env)
    await _add_agent(server, "look_up", SEARCH)
    name = f"16 searches over {MEGABYTES_OF_DOCUMENTS} MB"
    return await quiet.beside(name, partial(_succeed, server, "look_up"), clients=16)


async def many_secrets(server: Server) -> AsyncIterator[Figure]:
    await _add_agent(server, "one", REPLY, secrets=1, size="integer")
    await _add_agent(server, "many", REPLY, secrets=500, size="integer")
    for name, size in REDACTED_SIZES.items():
        one, many = [], []
        # In turns, so that a slow spell of the machine meets both.
        for _ in range(5):
            one += await seconds_of(partial(_succeed, server, "one", size=size), times=10)
            many += await seconds_of(partial(_succeed, server, "many", size=size), times=10)
        times = median(many) / median(one)
        measured = f"{times:.1f} times the {1000 * median(one):.1f} ms with one"
        yield Figure(f"Redacting 500 secrets from {name}", measured, "At most 1.5 times", times <= 1.5)


async def _add_agent(server: Server, name: str, line: str, *, secrets: int = 0, **properties: str) -> None:
    await server.add_agent(name, f"async def run(air):\n    {line}\n", **properties)
    for number in range(secrets):
        await server.put(f"/agents/{name}/variables/key_{number}", value=token_urlsafe(24), secret=True)


async def _succeed(server: Server, name: str, **arguments: int) -> None:
    result = await server.call(name, **arguments)
    assert result["ok"], result


async def _post(server: Server, name: str, body: bytes) -> Any:
    """Calls with a body that is ready, so that writing it does not slow the process that measures."""
    async with server.http.post(f"/api/v1/agents/{name}/calls", data=BytesIO(body)) as response:
        return await response.json()


def _compact(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def _megabyte_of_words() -> str:
    """Writes paragraphs in which the word wN is the Nth most common, as by Zipf's law."""
    ranks = range(1, 20_001)
    words = random.Random(1).choices([f"w{rank}" for rank in ranks], [1 / rank for rank in ranks], k=225_000)
    paragraphs = [" ".join(words[start : start + 200]) for start in range(0, len(words), 200)]
    return "\n\n".join(paragraphs)
