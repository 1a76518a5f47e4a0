"""Search by meaning in a large knowledge base: a search's time, and how quickly passages are embedded."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator
from functools import partial
from statistics import median, quantiles

from benchmarks.harness import AIRSCRIPT, Figure, Server, console, output_of, seconds_of

PASSAGES = 10_000
CODE = """async def run(air):
    air.reply_to_llm(str(len(await air.search(air.args["query"]))))
"""
# filling_passages.py makes the subjects of the first two common, and those of the others rare.
QUESTIONS = (
    "How long does the delivery of an order take?",
    "Can I change the address on my account?",
    "Is there a warranty on a kettle?",
    "What happened to my parcel ZX-4471?",
)
NEW_PASSAGES = 100
PARAGRAPH = "We send every order within two working days, and write to you once it is on its way. " * 6
UNDER_WAY = "can be found by meaning so far", "Getting the model"


async def turn_on(server: Server) -> None:
    """Turns search by meaning on, which downloads the default model, and waits until all is embedded."""
    await output_of(*AIRSCRIPT, "manage", "search_by_meaning", "on", env=server.env)
    await server.sign_in()
    await _until_embedded(server)


async def _until_embedded(server: Server) -> None:
    while "Every passage is embedded" not in (page := await server.page("/platform/search/")):
        assert any(text in page for text in UNDER_WAY), "The model has failed."
        await asyncio.sleep(0.5)


async def measure(database: str) -> AsyncIterator[Figure]:
    async with console(database) as server:
        await output_of(sys.executable, "-m", "benchmarks.filling_passages", str(PASSAGES), env=server.env)
        await server.add_agent("find", CODE, query="string")
        await _add_document(server, "".join(f"# {question}\nAsk at the desk.\n" for question in QUESTIONS))
        yield await _searches(server, "words alone")
        await turn_on(server)
        [first] = await seconds_of(partial(_search, server, QUESTIONS[0]), times=1)
        yield Figure("A process's first search by meaning", f"{1000 * first:.0f} ms", "Under 1 s", first < 1)
        yield await _searches(server, "words and meaning")
        yield await _embedding(server)


async def _add_document(server: Server, text: str) -> None:
    async with server.http.post("/api/v1/knowledge", json={"title": "Answers", "text": text}) as response:
        assert response.ok, await response.text()


async def _search(server: Server, query: str) -> None:
    result = await server.call("find", query=query)
    assert result["ok"] and result["reply"] != "0", result


async def _searches(server: Server, method: str) -> Figure:
    taken = []
    for question in QUESTIONS:
        taken += await seconds_of(partial(_search, server, question), times=25)
    slow = quantiles(taken, n=20)[-1]
    measured = f"median {1000 * median(taken):.0f} ms, 95th percentile {1000 * slow:.0f} ms"
    return Figure(
        f"A call that searches {PASSAGES:,} passages by {method}", measured, "Under 100 ms", slow < 0.1
    )


async def _embedding(server: Server) -> Figure:
    text = "".join(f"# Delivery {number}\n{PARAGRAPH}\n" for number in range(NEW_PASSAGES))
    started = time.perf_counter()
    await _add_document(server, text)
    await _until_embedded(server)
    rate = NEW_PASSAGES / (time.perf_counter() - started)
    return Figure(f"Embedding passages of {len(PARAGRAPH)} characters", f"{rate:.1f} a second", "None", True)
