"""`make bench`: runs each part on each database, and prints its figures beside their targets."""

import argparse
import asyncio
import os
import platform
from importlib import import_module

from benchmarks.harness import DATABASES
from benchmarks.question_sets import FOLDER_VARIABLE, REPOSITORIES

# Each is a module whose `measure(database)` yields figures.
PARTS = (
    "calls",
    "imports",
    "faults",
    "sandboxes",
    "heavy_work",
    "saves",
    "waiting",
    "store",
    "memory",
    "editor",
    "pages",
    "searching",
    "questions",
    "masking",
    "erasing",
    "replay",
    "services",
)


async def main(parts: list[str], databases: list[str]) -> None:
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print("| Database | Work | Measured | Target | Holds |\n|---|---|---|---|---|")
    for part in parts:
        for database in databases:
            async for figure in import_module(f"benchmarks.{part}").measure(database):
                holds = "yes" if figure.holds else "NO"
                cells = [database, figure.work, figure.measured, figure.target, holds]
                print(f"| {' | '.join(cells)} |", flush=True)


parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("--only", choices=PARTS, action="append")
parser.add_argument("--database", choices=DATABASES, action="append")
parser.add_argument("--questions", metavar="FOLDER", help=f"holds clones of {', '.join(REPOSITORIES)}")
options = parser.parse_args()
if options.questions:
    os.environ[FOLDER_VARIABLE] = options.questions
asyncio.run(main(options.only or list(PARTS), options.database or list(DATABASES)))
