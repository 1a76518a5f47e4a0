"""The real server in a process of its own, and Chromium to visit it with."""

import asyncio
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack
from hashlib import sha256
from pathlib import Path

import httpx2
import pytest
import uvicorn

from functions_app.actions import ledger
from tests.support import postgres, templates
from tests.support.cast import PASSWORD
from tests.support.forking import Forked, run_forked

EMAIL = "owner@example.com"
AIRSCRIPT = (sys.executable, "-m", "console")
# The headless shell is the same engine without the browser around it, and takes far less work.
CHROMIUMS = ["chromium-headless-shell", "chromium", "chromium-browser"]
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


def require(available, what):
    """Skips the test on a machine that lacks something, unless CI has promised everything."""
    if not available:
        (pytest.fail if os.environ.get("TESTS_NEED_EVERYTHING") else pytest.skip)(f"needs {what}")
    return available


def database_for(folder, migrated=False):
    name = f"console_{sha256(str(folder).encode()).hexdigest()[:16]}"
    options = f"TEMPLATE {templates.postgresql_template()}" if migrated else ""
    return postgres.shared_postgres().database(name, options)


@pytest.fixture
def postgresql(tmp_path):
    """The setting for a console on a PostgreSQL database of its own, whatever the suite runs on."""
    require(postgres.programs(), "PostgreSQL")
    return {"AIRSCRIPT_DATABASE_URL": database_for(tmp_path, migrated=True)}


@pytest.fixture
def sqlite():
    """The same for SQLite."""
    return {"AIRSCRIPT_DATABASE_URL": ""}


class Console:
    """`airscript serve`. It sees the AIRSCRIPT_* variables of the moment, so start other servers first."""

    def __init__(self, folder, command=None, migrated=False, **settings):
        """With `migrated`, a database that is not there yet starts with its tables, which saves seconds.

        Without a `command`, such as AIRSCRIPT, its processes are forks: see forking.py.
        """
        folder.mkdir(exist_ok=True)
        self.folder, self.command, self.port = folder, command, 0
        self.data = folder / "data"
        self.env = {**os.environ, "AIRSCRIPT_DATA_DIR": str(self.data), **settings}
        if postgres.EVERYWHERE and "AIRSCRIPT_DATABASE_URL" not in settings:
            self.env["AIRSCRIPT_DATABASE_URL"] = database_for(self.env["AIRSCRIPT_DATA_DIR"], migrated)
        if migrated and not self.env.get("AIRSCRIPT_DATABASE_URL"):
            templates.add_sqlite_tables(Path(self.env["AIRSCRIPT_DATA_DIR"]))

    def start(self, *options):
        self._launch(options)
        found = next(
            filter(None, (re.search(r"(http://[^/]+:(\d+))/\S*", line) for line in self.process.stdout)), None
        )
        assert found, self.log
        self.link, self.url, self.port = found[0], found[1], int(found[2])
        return self

    def start_behind_proxy(self):
        """Its link has the public address, so its own is read from the line before."""
        self._launch(())
        found = re.search(r"listens on (\S+):(\d+)", self.process.stdout.readline())
        assert found, self.log
        self.url, self.port = f"http://{found[1]}:{found[2]}", int(found[2])
        return self

    def _launch(self, options):
        arguments = ["serve", "--port", str(self.port), *options]
        with (self.folder / "log").open("a") as log:
            where = {"env": self.env, "cwd": self.folder, "stderr": log}
            if self.command:
                command = [*self.command, *arguments]
                self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **where)
            else:
                self.process = Forked(arguments, **where)

    def stop(self):
        self.process.terminate()
        self.process.communicate(timeout=60)

    def run(self, *arguments, **settings):
        """Another `airscript` command on the same data."""
        env = {**self.env, **settings}
        if not self.command:
            return run_forked(arguments, env=env, cwd=self.folder)
        return subprocess.run(
            [*self.command, *arguments], env=env, cwd=self.folder, capture_output=True, text=True
        )

    @property
    def log(self):
        return (self.folder / "log").read_text()


@pytest.fixture
def start_console(tmp_path):
    consoles = []

    def start(*options, migrated=True, **settings):
        folder = tmp_path / f"console{len(consoles)}"
        consoles.append(Console(folder, migrated=migrated, **settings).start(*options))
        return consoles[-1]

    yield start
    for console in consoles:
        if console.process.returncode is None:
            console.stop()
        assert "Traceback" not in console.log, console.log


class PromptServer(uvicorn.Server):
    """Stops at once when it is idle. uvicorn's own takes up to a fifth of a second, for every test."""

    def __init__(self, config):
        super().__init__(config)
        self.stopping = threading.Event()

    async def main_loop(self):
        await self.on_tick(0)
        await asyncio.to_thread(self.stopping.wait)

    async def shutdown(self, sockets=None):
        if self.server_state.tasks:
            await super().shutdown(sockets)
            return
        for server in self.servers:
            server.close()
        for connection in list(self.server_state.connections):
            connection.shutdown()
        await self.lifespan.shutdown()


class Served:
    """The real application on uvicorn, in a thread of this process and on the test database."""

    def __init__(self, key, lifespan="off", platform_key=None):
        """With `lifespan="on"` it keeps house, which changes the database behind a test's back."""
        from console.asgi import application

        self.platform_key = platform_key
        self.key, listener = key, socket.create_server(("127.0.0.1", 0))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        # There is no TLS to verify, and loading the system's certificates is slow.
        self.client = httpx2.Client(base_url=f"{self.url}/api/v1", timeout=60, trust_env=False, verify=False)
        # Not uvloop, whose sockets would get past the loopback_only fixture.
        options = {"loop": "asyncio", "lifespan": lifespan, "ws": "none", "timeout_graceful_shutdown": 1}
        self.server = PromptServer(uvicorn.Config(application, log_config=None, **options))
        self.thread = threading.Thread(target=self.server.run, args=([listener],), daemon=True)
        self.thread.start()

    def api(self, method, path, key=..., headers=None, **options):
        """With the manage key unless another, or None, is given."""
        key = self.key if key is ... else key
        bearer = {"Authorization": f"Bearer {key}"} if key else {}
        return self.client.request(method, path, headers={**bearer, **(headers or {})}, **options)

    def platform(self, method, path, **options):
        """Asks a route under /platform, with the platform key."""
        return self.api(method, f"/platform{path}", self.platform_key, **options)

    def in_service(self, slug, method, path, headers=None, **options):
        """Asks a route of any service, with the platform key."""
        return self.api(method, path, self.platform_key, {"X-Service": slug, **(headers or {})}, **options)

    def stop(self):
        self.client.close()
        self.server.stopping.set()
        self.thread.join()
        # Else a run that is still being written would meet the emptying of the tables.
        ledger.drain(seconds=10)


@pytest.fixture
def served(cast):
    server = Served(cast.manage_key, platform_key=cast.platform_key)
    yield server
    server.stop()


@pytest.fixture(scope="session")
def playwright_and_loop():
    """Playwright takes most of a second to start, so tests share it.

    Its event loop counts as running in this thread, which keeps `asyncio.run` and Django's queries from
    working. So it is marked as running only while a test has its `page`.
    """
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        loop = asyncio.get_running_loop()
        asyncio._set_running_loop(None)
        yield playwright, loop
        asyncio._set_running_loop(loop)


@pytest.fixture
def page(playwright_and_loop):
    """Fails the test on a script error or anything that the content policy had to block."""
    playwright, loop = playwright_and_loop
    path = require(next(filter(None, map(shutil.which, CHROMIUMS)), None), "Chromium on the PATH")
    complaints = []
    with ExitStack() as stack:
        asyncio._set_running_loop(loop)
        stack.callback(asyncio._set_running_loop, None)
        browser = playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)
        stack.callback(browser.close)
        context = browser.new_context(viewport={"width": 1440, "height": 900})
        context.on("weberror", lambda error: complaints.append(str(error.error)))
        context.on("console", lambda message: is_complaint(message) and complaints.append(message.text))
        yield context.new_page()
    assert complaints == []


def is_complaint(message):
    """Tests refuse and cut requests on purpose, but a missing asset is never meant."""
    if message.type != "error":
        return False
    if message.text.startswith("Failed to load resource"):
        return "/static/" in message.location["url"] and "status of 404" in message.text
    return not message.text.startswith(("Response Status Error", "htmx:"))


def set_up(page, console, sample=False):
    """Follows the printed link and creates the admin and the service Acme."""
    page.goto(console.link)
    page.get_by_label("Your email").fill(EMAIL)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_label("Service name").fill("Acme")
    page.get_by_label("Add a sample agent").set_checked(sample)
    page.get_by_role("button", name="Create account").click()
    page.wait_for_url("**/s/acme/functions/")


def sign_in(page):
    page.get_by_label("Email").fill(EMAIL)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("navigation", name="Main").wait_for()


def visit(page, served, path):
    """Signs in to the cast's console as the owner, on the way to one of Acme's pages."""
    page.goto(f"{served.url}/s/acme{path}")
    sign_in(page)
    page.wait_for_load_state()


class Questions:
    """Answers the browser's own dialogs with `agree`, and lists the kind of each in `asked`."""

    def __init__(self, page):
        self.asked, self.agree = [], False
        page.on("dialog", self._answer)

    def _answer(self, dialog):
        self.asked.append(dialog.type)
        if self.agree:
            dialog.accept()
        else:
            dialog.dismiss()


class Editor:
    """One file's Ace editor on the open page."""

    def __init__(self, page, field="code"):
        page.locator("#workbench[data-ready]").wait_for()
        self.page, self.element = page, page.locator(f"textarea[name={field}] + .ace_editor")

    @property
    def text(self):
        return self.element.evaluate("element => element.env.editor.getValue()")

    def replace(self, old, new):
        """Selects the first `old` and enters `new` over it, as a paste does."""
        find = "({ env: { editor } }, old) => (editor.focus(), editor.gotoLine(1), !!editor.find(old))"
        assert self.element.evaluate(find, old), f"{old!r} is not in the editor"
        self._enter(new)

    def fill(self, text):
        self.element.evaluate("element => { element.env.editor.focus(); element.env.editor.selectAll() }")
        self._enter(text)

    def _enter(self, text):
        self.element.evaluate("(element, text) => element.env.editor.execCommand('paste', text)", text)
