"""A PostgreSQL of this test run's own, on a Unix socket. It starts when it is first needed."""

import atexit
import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import psycopg

# Whether the whole suite runs on it, not only the tests that ask for it.
EVERYWHERE = os.environ.get("TESTS_DATABASE") == "postgresql"
PASSWORD = "p@ss/w+rd-7c1e"
ENCODED_PASSWORD = "p%40ss%2Fw+rd-7c1e"


def programs():
    """Debian keeps them off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


class Postgres:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="airscript-pg-"))
        self.data = self.folder / "data"
        # PostgreSQL refuses to run as root.
        self.user = "postgres" if os.geteuid() == 0 else None
        atexit.register(self._remove)

    def url(self, name):
        return f"postgresql://airscript:{ENCODED_PASSWORD}@/{name}?host={self.folder}&port=5432"

    def database(self, name, options=""):
        """Its URL. The role that owns it is no superuser."""
        self.start()
        if not self.query("SELECT 1 FROM pg_database WHERE datname = %s", [name]):
            self.query(f"CREATE DATABASE {name} OWNER airscript {options}")
        return self.url(name)

    def start(self):
        if self.data.exists():
            return
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "--no-sync", "--username=admin", "--encoding=UTF8", "--locale=C")
        (self.data / "pg_hba.conf").write_text("local all admin trust\nlocal all all scram-sha-256\n")
        (self.data / "postgresql.auto.conf").write_text(
            f"listen_addresses = ''\nport = 5432\nunix_socket_directories = '{self.folder}'\n"
            "fsync = off\nfull_page_writes = off\n"
        )
        self.control("start")
        self.query(f"CREATE ROLE airscript LOGIN CREATEDB PASSWORD '{PASSWORD}'")

    def control(self, *arguments):
        self._run("pg_ctl", "--wait", "--log", str(self.folder / "log"), *arguments)

    def query(self, sql, values=None):
        where = {"host": str(self.folder), "port": 5432, "user": "admin", "dbname": "postgres"}
        with psycopg.connect(**where, autocommit=True) as connection:
            cursor = connection.execute(sql, values)
            return cursor.fetchall() if cursor.description else None

    def _run(self, program, *arguments):
        command = [programs() / program, "--pgdata", self.data, *arguments]
        done = subprocess.run(command, user=self.user, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done

    def _remove(self):
        if (self.data / "postmaster.pid").exists():
            self.control("stop", "--mode=immediate")
        shutil.rmtree(self.folder)


@cache
def shared_postgres():
    return Postgres()
