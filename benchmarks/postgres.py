"""A PostgreSQL of this process's own, on a Unix socket, for the benchmarks and the tests."""

import atexit
import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import psycopg

PASSWORD = "p@ss/w+rd-7c1e"
ENCODED_PASSWORD = "p%40ss%2Fw+rd-7c1e"


def programs() -> Path | None:
    """Finds the folder of PostgreSQL's programs, which Debian keeps off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if found is None:
        return None
    return Path(found).resolve().parent


class Postgres:
    """A server that starts when it is first needed. `settings` are lines for its configuration."""

    def __init__(self, *settings: str) -> None:
        self.settings = settings
        self.folder = Path(tempfile.mkdtemp(prefix="airscript-pg-"))
        self.data = self.folder / "data"
        # PostgreSQL refuses to run as root.
        self.user = "postgres" if os.geteuid() == 0 else None
        atexit.register(self._remove)

    def url(self, name: str) -> str:
        return f"postgresql://airscript:{ENCODED_PASSWORD}@/{name}?host={self.folder}&port=5432"

    def database(self, name: str, options: str = "") -> str:
        """Creates a database if need be, and gives its URL. The role that owns it is no superuser."""
        self.start()
        if not self.query("SELECT 1 FROM pg_database WHERE datname = %s", [name]):
            self.query(f"CREATE DATABASE {name} OWNER airscript {options}")
        return self.url(name)

    def start(self) -> None:
        if self.data.exists():
            return
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "--no-sync", "--username=admin", "--encoding=UTF8", "--locale=C")
        (self.data / "pg_hba.conf").write_text("local all admin trust\nlocal all all scram-sha-256\n")
        address = ["listen_addresses = ''", "port = 5432", f"unix_socket_directories = '{self.folder}'"]
        (self.data / "postgresql.auto.conf").write_text("\n".join([*address, *self.settings, ""]))
        self.control("start")
        self.query(f"CREATE ROLE airscript LOGIN CREATEDB PASSWORD '{PASSWORD}'")

    def control(self, *arguments: str) -> None:
        self._run("pg_ctl", "--wait", "--log", str(self.folder / "log"), *arguments)

    def query(self, sql: str, values: Sequence[Any] | None = None) -> list[tuple[Any, ...]] | None:
        where = f"host={self.folder} port=5432 user=admin dbname=postgres"
        with psycopg.connect(where, autocommit=True) as connection:
            cursor = connection.execute(sql, values)
            return cursor.fetchall() if cursor.description else None

    def _run(self, program: str, *arguments: str) -> None:
        folder = programs()
        assert folder, "PostgreSQL is not installed."
        command: list[str | Path] = [folder / program, "--pgdata", self.data, *arguments]
        done = subprocess.run(command, user=self.user, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done

    def _remove(self) -> None:
        if (self.data / "postmaster.pid").exists():
            self.control("stop", "--mode=immediate")
        shutil.rmtree(self.folder)
