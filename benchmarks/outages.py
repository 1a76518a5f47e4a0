"""Ways for a server's database to fail for as long as a block lasts, for the benchmarks and the tests."""

import os
import resource
import signal
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from benchmarks.postgres import Postgres

# Less than one of SQLite's pages with its header, and enough for a short log.
LONGEST_FILE_BYTES = 4096


@contextmanager
def sqlite_locked(data_folder: Path) -> Iterator[None]:
    with closing(sqlite3.connect(data_folder / "console.sqlite3", timeout=30)) as other_program:
        other_program.execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def writes_refused(pid: int) -> Iterator[None]:
    """Has the kernel refuse the process's writes, as on a full disk, which only root could set up."""
    before = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (LONGEST_FILE_BYTES, before[1]))
    try:
        yield
    finally:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, before)


@contextmanager
def postgresql_stopped(server: Postgres) -> Iterator[None]:
    server.control("stop", "--mode=fast")
    try:
        yield
    finally:
        server.control("start")


@contextmanager
def postgresql_frozen(server: Postgres) -> Iterator[None]:
    """Suspends its processes, so that connections stay open and nothing answers on them."""
    first = int((server.data / "postmaster.pid").read_text().split()[0])
    backends = server.query("SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()") or []
    pids = [first, *(pid for (pid,) in backends)]
    _signal(pids, signal.SIGSTOP)
    try:
        yield
    finally:
        _signal(pids, signal.SIGCONT)


def _signal(pids: list[int], number: signal.Signals) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)
