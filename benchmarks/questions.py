"""How often a knowledge search gives the right entry first, on public question sets."""

import json
import os
import sys
from collections.abc import AsyncIterator
from pathlib import Path

from benchmarks import meaning
from benchmarks.harness import Figure, Server, console, output_of
from benchmarks.question_sets import FOLDER_VARIABLE, REPOSITORIES, question_sets

ASKING = (sys.executable, "-m", "benchmarks.asking")
# Three subjects that have nothing to do with each other.
ENGLISH = ("covid-en", "stackfaq", "xquad-en")
# One more shows what becomes of a language that the default model does not know.
BY_MEANING = (*ENGLISH, "covid-de")


async def measure(database: str) -> AsyncIterator[Figure]:
    folder = os.environ.get(FOLDER_VARIABLE)
    if not folder or not any(question_sets(Path(folder))):
        clones = ", ".join(REPOSITORIES)
        print(f"`questions` is left out. It needs --questions, a folder with {clones}", file=sys.stderr)
        return
    async with console(database) as server:
        await output_of(*ASKING, "add", folder, env=server.env)
        async for figure in _figures(server, folder, "words alone"):
            yield figure
    # A console of its own, since embedding every set would take long.
    async with console(database) as server:
        await output_of(*ASKING, "add", folder, *BY_MEANING, env=server.env)
        await meaning.turn_on(server)
        async for figure in _figures(server, folder, "words and meaning", *BY_MEANING):
            yield figure


async def _figures(server: Server, folder: str, method: str, *names: str) -> AsyncIterator[Figure]:
    printed = await output_of(*ASKING, "ask", folder, *names, env=server.env)
    for line in printed.splitlines():
        name, count, first, in_five = json.loads(line)
        measured = f"{first / count:.1%} first, {in_five / count:.1%} in the first five"
        yield Figure(f"{count:,} questions of {name}, by {method}", measured, "None", holds=True)
    printed = await output_of(*ASKING, "stray", folder, *ENGLISH, env=server.env)
    for line in printed.splitlines():
        name, other, count, finding = json.loads(line)
        work = f"{count} questions of {other} put to {name}, by {method}"
        yield Figure(work, f"{finding / count:.1%} find something", "None", holds=True)
