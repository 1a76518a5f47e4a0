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


class _TooLarge(Exception):
    pass


def limit_bodies(application: Application) -> Application:
    async def limited(scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope.get("headers", ()))
        is_upload = headers.get(b"content-type", b"").startswith(b"multipart/")
        limit = limits().upload_bytes if is_upload else limits().request_bytes
        try:
            if int(headers.get(b"content-length", 0)) > limit:
                raise _TooLarge
            await application(scope, _counting(receive, limit), send)
        except _TooLarge:
            await _refuse(send, f"This request is larger than the limit of {size_text(limit)}.")

    return limited


def _counting(receive: Receive, limit: int) -> Receive:
    async def counted() -> Event:
        nonlocal limit
        event = await receive()
        limit -= len(event.get("body", b""))
        if limit < 0:
            raise _TooLarge
        return event

    return counted


async def _refuse(send: Send, message: str) -> None:
    body = json.dumps({"error": {"code": "too_large", "message": message}, "problems": []}).encode()
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": 413, "headers": headers})
    await send({"type": "http.response.body", "body": body})
