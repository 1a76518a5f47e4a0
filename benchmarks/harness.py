"""Servers to measure, each in its own process on loopback."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any
from uuid import uuid4

import aiohttp

from benchmarks.postgres import Postgres

EMAIL, PASSWORD = "bench@example.com", "a long benchmark password"
AIRSCRIPT = (sys.executable, "-m", "console")
DATABASES = ("sqlite", "postgresql")


@dataclass(frozen=True)
class Figure:
    work: str
    measured: str
    target: str
    holds: bool


@dataclass(frozen=True)
class Server:
    port: int
    pid: int
    env: dict[str, str]
    http: aiohttp.ClientSession

    async def put(self, path: str, **body: Any) -> None:
        async with self.http.put(f"/api/v1{path}", json=body) as response:
            assert response.ok, await response.text()

    async def add_agent(self, name: str, code: str, **properties: str) -> None:
        """An agent and its one function, both named `name`."""
        await self.put(f"/functions/{name}", code=code, definition=definition(name, **properties))
        await self.put(f"/agents/{name}", functions=[name])

    async def call(self, name: str, **arguments: Any) -> Any:
        """Calls the function of an agent made by `add_agent`, and gives the result."""
        body = {"name": name, "arguments": arguments}
        async with self.http.post(f"/api/v1/agents/{name}/calls", json=body) as response:
            return await response.json()

    @asynccontextmanager
    async def service(self, slug: str) -> AsyncIterator["Server"]:
        """Creates another service, and gives this server as a client of that service sees it."""
        async with _client(self.port, await _bootstrap(slug, self.env)) as http:
            yield replace(self, http=http)

    async def sign_in(self) -> None:
        await self.page("/accounts/login/")
        await self.page("/accounts/login/", login=EMAIL, password=PASSWORD)

    async def page(self, path: str, **form: str) -> str:
        token = {cookie.key: cookie.value for cookie in self.http.cookie_jar}.get("airscript_csrf", "")
        data = {**form, "csrfmiddlewaretoken": token} if form else None
        async with self.http.request("POST" if form else "GET", path, data=data) as response:
            assert response.ok, response.status
            return await response.text()


def definition(name: str, **properties: str) -> str:
    schemas = {key: {"type": kind, "description": key} for key, kind in properties.items()}
    parameters = {"type": "object", "properties": schemas, "required": list(properties)}
    return json.dumps({"name": name, "description": f"About {name}.", "parameters": parameters}, indent=2)


@asynccontextmanager
async def console(database: str, **settings: str) -> AsyncIterator[Server]:
    """`airscript serve` on a new data folder and a new database, with the service `bench`."""
    with tempfile.TemporaryDirectory() as folder:
        env = {name: value for name, value in os.environ.items() if not name.startswith("AIRSCRIPT_")}
        env |= {"AIRSCRIPT_DATA_DIR": folder, "AIRSCRIPT_ADMIN_PASSWORD": PASSWORD, **settings}
        if database == "postgresql":
            env["AIRSCRIPT_DATABASE_URL"] = postgres().database(f"bench_{uuid4().hex}")
        key = await _bootstrap("bench", env)
        async with serving(*AIRSCRIPT, "serve", "--port", env=env, key=key) as server:
            yield server


@cache
def postgres() -> Postgres:
    """Gives the run's PostgreSQL, which has the default settings and so syncs every commit to disk."""
    return Postgres()


async def _bootstrap(service: str, env: dict[str, str]) -> str:
    printed = await output_of(*AIRSCRIPT, "bootstrap", "--email", EMAIL, "--service", service, env=env)
    return printed.split()[-1]


def _client(port: int, key: str) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        f"http://127.0.0.1:{port}",
        headers={"Authorization": f"Bearer {key}"},
        # The bare SDK drops a connection that has idled for 5 s, and a request may cross with that.
        connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=3),
        cookie_jar=aiohttp.CookieJar(unsafe=True),
    )


@asynccontextmanager
async def serving(
    *command: str, env: dict[str, str] | None = None, key: str = "none"
) -> AsyncIterator[Server]:
    """Runs `command` with a free port as its last argument."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    process = await asyncio.create_subprocess_exec(*command, str(port), env=env, stdout=subprocess.DEVNULL)
    try:
        async with _client(port, key) as http:
            await _until_up(http)
            yield Server(port, process.pid, env or {}, http)
    finally:
        process.terminate()
        await process.wait()


async def output_of(*command: str, env: dict[str, str]) -> str:
    return await asyncio.to_thread(subprocess.check_output, command, env=env, text=True)


async def seconds_of(work: Callable[[], Awaitable[object]], *, times: int) -> list[float]:
    """One after another."""
    taken = []
    for _ in range(times):
        started = time.perf_counter()
        await work()
        taken.append(time.perf_counter() - started)
    return taken


async def _until_up(http: aiohttp.ClientSession) -> None:
    for _ in range(300):
        with suppress(aiohttp.ClientConnectionError):
            async with http.get("/healthz"):
                return
        await asyncio.sleep(0.1)
    raise TimeoutError("The server did not start.")
