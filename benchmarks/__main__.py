import argparse
import asyncio
import os
import platform
from collections.abc import AsyncIterator, Callable

from benchmarks import calls, editor, pages, waiting
from benchmarks.harness import Figure

BENCHMARKS: dict[str, Callable[[], AsyncIterator[Figure]]] = {
    "calls": calls.measure,
    "waiting": waiting.measure,
    "editor": editor.measure,
    "pages": pages.measure,
}


async def main(names: list[str]) -> None:
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, SQLite\n")
    print("| Work | Measured | Target | Holds |\n|---|---|---|---|")
    for name in names:
        async for figure in BENCHMARKS[name]():
            holds = "yes" if figure.holds else "NO"
            print(f"| {figure.work} | {figure.measured} | {figure.target} | {holds} |", flush=True)


parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("--only", choices=BENCHMARKS, action="append")
asyncio.run(main(parser.parse_args().only or list(BENCHMARKS)))
