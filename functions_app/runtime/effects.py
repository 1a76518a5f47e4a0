"""What differs between a live, a rehearsed and a mocked call."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from functions_app.outbound.http import HttpRequest, HttpResponse, send
from functions_app.outbound.mail import Mail, send_mail
from functions_app.runtime.values import Message


async def _no_results(query: str, limit: int) -> list[dict[str, Any]]:
    return []


@dataclass(frozen=True)
class Effects:
    request: Callable[[HttpRequest], Awaitable[HttpResponse]] = send
    # None shows each mail in the trace without sending it.
    mail: Callable[[Mail], Awaitable[None]] | None = send_mail
    search: Callable[[str, int], Awaitable[list[dict[str, Any]]]] = _no_results
    # Adds to the conversation's count of text messages, unless that would pass its cap; says whether it did.
    # None shows each text in the trace without sending it.
    count_text: Callable[[int], Awaitable[bool]] | None = None
    now: Callable[[], datetime] = lambda: datetime.now(UTC)
    # Called at once, on the call's event loop, with each redacted and sanitised message.
    deliver: Callable[[Message], None] = lambda message: None
