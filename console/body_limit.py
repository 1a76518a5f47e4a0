"""Refuses oversized requests as they arrive. Django would first spool any body to disk."""

import json
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

from functions_app.limits import limits, size_text

Scope = MutableMapping[str, Any]
Event = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Event]]
Send = Callable[[Event], Awaitable[None]]
Application = Callable[[Any, Any, Any], Awaitable[None]]

# A service's pages and the platform's. Nothing else takes files.
UPLOAD_PAGES = ("/s/", "/platform/")
PUSHES = ("/api/v1/bundle", "/api/v1/platform/bundle")


def limit_bodies(application: Application) -> Application:
    async def limited(scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope.get("headers", ()))
        limit = _limit(scope.get("path", ""), headers.get(b"content-type", b""))
        # The server holds a body to its declared length. One without has to be read to be measured.
        size = int(headers.get(b"content-length", 0))
        if b"transfer-encoding" in headers:
            size, receive = await _read_ahead(receive, limit)
        if size > limit:
            await _refuse(send, f"This request is larger than the limit of {size_text(limit)}.")
        else:
            await application(scope, receive, send)

    return limited


def _limit(path: str, content_type: bytes) -> int:
    is_upload = path.startswith(UPLOAD_PAGES) and content_type.startswith(b"multipart/")
    if is_upload or path in PUSHES:
        return limits().upload_bytes
    return limits().request_bytes


async def _read_ahead(receive: Receive, limit: int) -> tuple[int, Receive]:
    """Reads the body until it ends or passes the limit. Gives its size, and a `receive` that replays it."""
    event = await receive()
    body = bytearray(event.get("body", b""))
    while event.get("more_body") and len(body) <= limit:
        event = await receive()
        body += event.get("body", b"")
    unread: list[Event] = [{**event, "body": bytes(body)}]

    async def replay() -> Event:
        if unread:
            return unread.pop()
        return await receive()

    return len(body), replay


async def _refuse(send: Send, message: str) -> None:
    body = json.dumps({"error": {"code": "too_large", "message": message}, "problems": []}).encode()
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": 413, "headers": headers})
    await send({"type": "http.response.body", "body": body})
