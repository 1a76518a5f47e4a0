"""The one way out for HTTP: guarded, limited in time and size, and keeping nothing between calls."""

import asyncio
from collections.abc import AsyncGenerator, Mapping
from dataclasses import dataclass, replace
from typing import Literal
from urllib.parse import urljoin

import aiohttp
from yarl import URL

from functions_app.limits import KB, SettingError, limits, size_text
from functions_app.memory import COPIES, charge_task
from functions_app.outbound.addresses import allowed_private
from functions_app.outbound.charsets import decode
from functions_app.outbound.guard import Guard, GuardedConnector, current_guard
from functions_app.outbound.urls import BadUrl, wire_url

MAX_REDIRECTS = 5
LONGEST_HEADER = 64 * KB
MOST_HEADERS = 128
# The values of Content-Encoding that aiohttp undoes, a piece at a time.
UNPACKED_ENCODINGS = ("gzip", "deflate", "br")

FailureCode = Literal["http_error", "timeout", "refused", "limit_exceeded"]

_REDIRECTS = (301, 302, 303, 307, 308)
# Our own words, because aiohttp's quote the whole URL. The first that fits is used.
_CAUSES = (
    (aiohttp.ClientConnectorDNSError, "The host {} was not found. Check its spelling."),
    (aiohttp.ClientConnectorCertificateError, "The certificate of {} is expired, untrusted or not its own."),
    (aiohttp.ClientSSLError, "No secure connection to {} could be made. Check that it serves HTTPS."),
    (aiohttp.ClientConnectorError, "Could not connect to {}. Check the URL, and that the server is up."),
    (aiohttp.ClientConnectionError, "The server at {} closed the connection before it had answered."),
    (Exception, "The answer from {} was cut short or could not be read as HTTP."),
)
# Whole answers that aiohttp will not read. Only the start of its message tells them from broken ones.
_UNREAD_HEADS: tuple[tuple[str, FailureCode, str], ...] = (
    ("Got more than", "limit_exceeded", f"has a header of more than {size_text(LONGEST_HEADER)}."),
    ("Too many headers", "limit_exceeded", f"has more than {MOST_HEADERS} headers."),
    (
        "Can not decode content-encoding: zstandard",
        "refused",
        "is in zstd. Take that out of Accept-Encoding.",
    ),
)


@dataclass(frozen=True)
class HttpRequest:
    method: str
    url: str
    headers: Mapping[str, str]
    body: bytes | None
    timeout: float
    follow_redirects: bool = True
    # When set, plain HTTP goes only to an address in AIRSCRIPT_ALLOW_PRIVATE.
    https_only: bool = False
    # How the response is to be read: as bytes, or in this character set whatever the server says.
    binary: bool = False
    encoding: str | None = None


@dataclass(frozen=True)
class HttpResponse:
    status: int
    # The names are in lower case. The values of a repeated one are joined by commas.
    headers: Mapping[str, str]
    # Bytes as they came, or text once they have been read.
    body: str | bytes
    # aiohttp sends a PUT or a DELETE once more if its connection breaks. The first may have arrived too.
    answers_second_try: bool = False
    # A redirect turned the request into a GET, so the status says nothing of what the request did.
    answers_later_get: bool = False
    # Each Set-Cookie header. Their dates hold commas, so `headers` does not tell them apart.
    set_cookies: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        """The body as text, in the character set that the server gives. Bytes are read anew each time."""
        if isinstance(self.body, str):
            return self.body
        return decode(self.body, self.headers.get("content-type", ""))

    def read_for(self, request: HttpRequest) -> str | bytes:
        """Gives the body as bytes or as text, whichever the request asks for."""
        if request.binary and isinstance(self.body, str):
            return self.body.encode(errors="replace")
        if request.binary or isinstance(self.body, str):
            return self.body
        return decode(self.body, self.headers.get("content-type", ""), request.encoding)


class HttpFailure(Exception):
    """A request that got no usable answer. Its text is a sentence for an admin."""

    def __init__(self, code: FailureCode, message: str, *, may_have_arrived: bool = False) -> None:
        super().__init__(message)
        self.code = code
        # Whether a server may have got the request all the same.
        self.may_have_arrived = may_have_arrived


def only_reads(method: str) -> bool:
    """Says whether a request with this method is taken to change nothing."""
    return method.upper() in ("GET", "HEAD")


async def send(request: HttpRequest) -> HttpResponse:
    """Sends a request and gives its response, whatever the status. Raises HttpFailure.

    The timeout covers every hop and the whole body.
    """
    try:
        return await _follow(request)
    except (BadUrl, SettingError) as problem:
        raise HttpFailure("refused", str(problem)) from None


async def _follow(request: HttpRequest) -> HttpResponse:
    """Makes the request's hops within its time. A failure says whether any of them may have arrived."""
    guards: list[Guard] = []
    try:
        async with asyncio.timeout(request.timeout):
            return await _hops(request, guards)
    except TimeoutError:
        code: FailureCode = "timeout"
        host = _host(wire_url(request.url))
        message = f"The server at {host} did not answer in full within {request.timeout:g} s."
    except HttpFailure as failure:
        code = failure.code
        message = str(failure)
    # The last error cannot tell: it may be that of a redirect, or of aiohttp's second try at a PUT.
    raise HttpFailure(code, message, may_have_arrived=any(guard.connections for guard in guards))


async def _hops(request: HttpRequest, guards: list[Guard]) -> HttpResponse:
    first_url = wire_url(request.url)
    first_method = request.method
    for _ in range(MAX_REDIRECTS + 1):
        response = await _exchange(request, guards)
        if not _is_followed(request, response.status, response.headers):
            return replace(response, answers_later_get=request.method != first_method)
        request = _redirected(request, response)
    raise HttpFailure(
        "http_error", f"The request to {_host(first_url)} was redirected more than {MAX_REDIRECTS} times."
    )


def _is_followed(request: HttpRequest, status: int, headers: Mapping[str, str]) -> bool:
    return request.follow_redirects and status in _REDIRECTS and "location" in headers


def _redirected(request: HttpRequest, response: HttpResponse) -> HttpRequest:
    source = wire_url(request.url)
    target = _redirect_target(source, response.headers["location"])
    if _becomes_get(request.method, response.status):
        headers = {name: value for name, value in request.headers.items() if name.lower() != "content-type"}
        request = replace(request, method="GET", headers=headers, body=None)
    if _origin(source) != _origin(target):
        request = replace(request, headers=_headers_for_another_origin(request))
    return replace(request, url=str(target))


def _becomes_get(method: str, status: int) -> bool:
    if status == 303:
        return method != "HEAD"
    return status in (301, 302) and method == "POST"


def _origin(url: URL) -> tuple[str, str | None, int | None]:
    return url.scheme, url.raw_host, url.port


def _headers_for_another_origin(request: HttpRequest) -> dict[str, str]:
    """Drops the headers, as any may hold a secret. A body keeps its type, without which it is unreadable."""
    if not request.body:
        return {}
    return {name: value for name, value in request.headers.items() if name.lower() == "content-type"}


def _redirect_target(source: URL, location: str) -> URL:
    try:
        return wire_url(urljoin(str(source), location)).with_user(None)
    except (BadUrl, ValueError):
        raise HttpFailure(
            "refused", f"The server at {_host(source)} redirected to something that is no HTTP or HTTPS URL."
        ) from None


async def _exchange(request: HttpRequest, guards: list[Guard]) -> HttpResponse:
    """Makes one hop, under a guard of its own, which it adds to `guards`."""
    url = wire_url(request.url)
    guard = Guard(allowed_private(), allowed_only=request.https_only and url.scheme == "http")
    guards.append(guard)
    session = await _session()
    token = current_guard.set(guard)
    try:
        async with session.request(
            request.method, url, headers=request.headers, data=request.body, allow_redirects=False
        ) as response:
            headers = _headers(response)
            if _is_followed(request, response.status, response.headers):
                return HttpResponse(response.status, headers, b"")
            return HttpResponse(
                response.status,
                headers,
                await _body(response),
                answers_second_try=guard.connections > 1,
                set_cookies=_set_cookies(response),
            )
    except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError) as error:
        raise _failure(error, guard, _host(url)) from None
    finally:
        current_guard.reset(token)


def _failure(error: Exception, guard: Guard, host: str) -> HttpFailure:
    if guard.refused and not guard.admitted:
        return HttpFailure("refused", guard.refusal(host))
    if isinstance(error, aiohttp.ClientResponseError):
        for words, code, sentence in _UNREAD_HEADS:
            if error.message.startswith(words):
                return HttpFailure(code, f"The answer from {host} {sentence}")
    cause = next(sentence for kind, sentence in _CAUSES if isinstance(error, kind))
    return HttpFailure("http_error", cause.format(host))


def _host(url: URL) -> str:
    return url.host_port_subcomponent or ""


def _headers(response: aiohttp.ClientResponse) -> dict[str, str]:
    headers: dict[str, str] = {}
    for raw_name, raw_value in response.raw_headers:
        name = raw_name.decode(errors="replace").lower()
        value = raw_value.decode(errors="replace")
        if name in headers:
            headers[name] += f", {value}"
        else:
            headers[name] = value
    return headers


def _set_cookies(response: aiohttp.ClientResponse) -> tuple[str, ...]:
    values = [value for name, value in response.raw_headers if name.lower() == b"set-cookie"]
    return tuple(value.decode(errors="replace") for value in values)


async def _body(response: aiohttp.ClientResponse) -> bytes:
    charge_task(COPIES * sum(len(name) + len(value) for name, value in response.raw_headers))
    body = bytearray()
    try:
        await _read_into(body, response)
        return bytes(body)
    finally:
        # A failure's traceback would keep it until the next garbage collection, charged to no call.
        body.clear()


async def _read_into(body: bytearray, response: aiohttp.ClientResponse) -> None:
    limit = limits().response_bytes
    async for chunk in response.content.iter_any():
        body += chunk
        charge_task(COPIES * len(chunk))
        if len(body) > limit:
            raise HttpFailure(
                "limit_exceeded",
                f"The answer from {_host(response.url)} is larger than the limit of {size_text(limit)}. "
                "Ask the server for less at a time.",
            )


@dataclass(frozen=True)
class _Client:
    """One event loop's session, and the suspended generator whose end closes it."""

    session: aiohttp.ClientSession
    closer: AsyncGenerator[None, None]


_clients: dict[asyncio.AbstractEventLoop, _Client] = {}


async def close_client() -> None:
    """Closes this event loop's connections. A later request opens new ones."""
    if client := _clients.get(asyncio.get_running_loop()):
        await client.closer.aclose()


async def _session() -> aiohttp.ClientSession:
    loop = asyncio.get_running_loop()
    if loop not in _clients:
        session = aiohttp.ClientSession(
            connector=GuardedConnector(),
            cookie_jar=aiohttp.DummyCookieJar(),
            # Brotli only for those who ask: unpacking it can take 16 MB beside the answer.
            headers={"User-Agent": "AirScript-Console", "Accept-Encoding": "gzip, deflate"},
            max_field_size=LONGEST_HEADER,
            max_headers=MOST_HEADERS,
            skip_auto_headers=["Content-Type"],
            timeout=aiohttp.ClientTimeout(),
            trust_env=False,
        )
        closer = _close_with_loop(loop, session)
        _clients[loop] = _Client(session, closer)
        await anext(closer)
    return _clients[loop].session


async def _close_with_loop(
    loop: asyncio.AbstractEventLoop, session: aiohttp.ClientSession
) -> AsyncGenerator[None, None]:
    """Closes the session when its loop ends.

    A loop that ends finalises its suspended generators, which is the only shutdown hook asyncio has.
    """
    try:
        yield
    finally:
        del _clients[loop]
        await session.close()
