"""Real servers on loopback, for tests of anything that sends requests or mail.

server = web_server()                      # or web_server(allowed=False), web_server(tls=an SSLContext)
server.route("/stock", {"count": 4})       # text, bytes or JSON; status=, headers=, delay=, drip=
server.route("/echo", lambda request: Reply(request.body, status=201))
server.hang("/dead")
server.url, server.address, server.requests[0].headers["authorization"]

mail_server.messages[0]["Subject"], mail_server.messages[0].get_content()
"""

import asyncio
import email
import email.policy
import json
import os
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import pytest
from aiosmtpd.smtp import SMTP


@dataclass
class Request:
    method: str
    target: str  # the path and query as sent
    path: str  # still percent-encoded
    query: dict[str, str]
    headers: Message  # names in any letter case
    body: bytes

    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    body: object = ""
    status: int = 200
    headers: dict[str, str | list[str]] = field(default_factory=dict)  # a list repeats its header
    delay: float = 0  # seconds before the answer
    drip: float = 0  # seconds between its bytes


class WebServer(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.address}"
        self.requests = []
        self.routes = {}
        self.stopped = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def route(self, path, body="", **options):
        """`body` may be a function from a Request to a Reply or a body. The path "*" takes all others."""

        def answer(request):
            result = body(request) if callable(body) else body
            return result if isinstance(result, Reply) else Reply(result, **options)

        self.routes[path] = answer

    def answer_in_turn(self, path, *replies):
        """Gives each Reply once, and then the last one again and again."""
        waiting = list(replies)
        self.route(path, lambda request: waiting.pop(0) if len(waiting) > 1 else waiting[0])

    def hang(self, path):
        self.route(path, delay=3600)

    def stop(self):
        self.stopped.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def answer(self):
        path, _, query = self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fields = dict(parse_qsl(query, keep_blank_values=True))
        request = Request(self.command, self.path, path, fields, self.headers, body)
        self.server.requests.append(request)
        route = self.server.routes.get(path) or self.server.routes.get("*")
        reply = route(request) if route else Reply("No such route.", 404)
        self.pause(reply.delay)
        self.write(reply)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = answer

    def pause(self, seconds):
        if self.server.stopped.wait(seconds):
            raise ConnectionAbortedError

    def write(self, reply):
        body, kind = reply.body, "text/plain; charset=utf-8"
        if not isinstance(body, str | bytes):
            body, kind = json.dumps(body, ensure_ascii=False), "application/json"
        body = body.encode() if isinstance(body, str) else body
        self.send_response_only(reply.status)
        usual = {"Server": "test", "Date": self.date_time_string(), "Content-Type": kind}
        for name, value in {**usual, "Content-Length": len(body), **reply.headers}.items():
            for each in value if isinstance(value, list) else [value]:
                self.send_header(name, each)
        self.end_headers()
        if self.command != "HEAD":
            for piece in [bytes([byte]) for byte in body] if reply.drip else [body]:
                self.wfile.write(piece)
                self.pause(reply.drip)

    def log_message(self, *args):
        pass


@pytest.fixture
def web_server(monkeypatch):
    """Each call starts a WebServer, which joins AIRSCRIPT_ALLOW_PRIVATE unless `allowed` is False."""
    servers = []

    def start(allowed=True, tls=None):
        servers.append(server := WebServer(tls))
        if allowed:
            entries = [os.environ.get("AIRSCRIPT_ALLOW_PRIVATE"), server.address]
            monkeypatch.setenv("AIRSCRIPT_ALLOW_PRIVATE", ",".join(filter(None, entries)))
        return server

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def slow(web_server):
    """A server whose /slow answers only once `release` is set. `fetch` and `post` are code that asks it."""
    server = web_server()
    server.release = threading.Event()
    server.route("/slow", lambda request: server.release.wait(25) and "done")
    server.fetch = f'air.reply_to_llm(await air.http_get("{server.url}/slow", timeout=25))'
    server.post = f'air.reply_to_llm(await air.http_post("{server.url}/slow", json={{}}, timeout=25))'
    yield server
    server.release.set()


class MailServer:
    """Keeps each mail in `messages` as an EmailMessage. Refuses the recipients in `unknown`.

    With the SSLContext `tls` it speaks TLS from the first byte. `options` are those of aiosmtpd's SMTP.
    """

    def __init__(self, tls=None, **options):
        self._tls, self._options = tls, options
        self.messages = []
        self.unknown = set()
        started = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=(self._serve(started),), daemon=True)
        self._thread.start()
        started.wait()

    async def _serve(self, started):
        self._loop, self._stopped = asyncio.get_running_loop(), asyncio.Event()
        server = await self._loop.create_server(
            lambda: SMTP(self, hostname="localhost", **self._options), "127.0.0.1", 0, ssl=self._tls
        )
        self.address = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
        self.url = f"smtp://{self.address}"
        started.set()
        await self._stopped.wait()
        server.close()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.unknown:
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        content = envelope.content.replace(b"\r\n", b"\n")
        self.messages.append(email.message_from_bytes(content, policy=email.policy.default))
        return "250 OK"

    def stop(self):
        self._loop.call_soon_threadsafe(self._stopped.set)
        self._thread.join()


@pytest.fixture
def mail_server(monkeypatch):
    server = MailServer()
    monkeypatch.setenv("AIRSCRIPT_EMAIL_URL", server.url)
    yield server
    server.stop()


@pytest.fixture
def proxy_variables(monkeypatch):
    """Gives a function that replaces all of the environment's proxy variables. SOCKS is not installed."""
    monkeypatch.setitem(sys.modules, "socksio", None)

    def replace(**variables):
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        for name, value in variables.items():
            monkeypatch.setenv(name, value)

    return replace
