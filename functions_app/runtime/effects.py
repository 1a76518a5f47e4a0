"""How a call reaches the world. This is all that differs between a live call, an editor's and a test's."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from functions_app.failures import CallFailure
from functions_app.json_types import JsonObject
from functions_app.outbound.http import HttpRequest, HttpResponse, send
from functions_app.outbound.mail import Mail, send_mail
from functions_app.runtime.sign_ins import KnownToken, TokenNeed
from functions_app.runtime.stores import MemoryStore, Store
from functions_app.runtime.values import Message


async def _no_results(query: str, limit: int) -> list[JsonObject]:
    return []


async def _no_token(need: TokenNeed) -> KnownToken:
    raise CallFailure("missing_variable", f"The sign-in {need.name} gives no tokens in this kind of run.")


def ignore_message(message: Message) -> None:
    """Delivers nothing, for a caller who reads the messages in the result."""


@dataclass(frozen=True)
class Effects:
    """The functions through which a call acts on the world.

    By default, requests and mail are really sent, texts are only shown, a search finds nothing,
    the store is empty and forgets all, and nothing has been approved.
    """

    request: Callable[[HttpRequest], Awaitable[HttpResponse]] = send
    # None shows each mail in the trace without sending it.
    mail: Callable[[Mail], Awaitable[None]] | None = send_mail
    search: Callable[[str, int], Awaitable[list[JsonObject]]] = _no_results
    # Adds to the conversation's count of text messages, unless that would pass its cap; says whether it did.
    # None shows each text in the trace without sending it.
    count_text: Callable[[int], Awaitable[bool]] | None = None
    now: Callable[[], datetime] = lambda: datetime.now(UTC)
    # Called at once, on the call's event loop, with each redacted and sanitised message.
    deliver: Callable[[Message], None] = ignore_message
    # Gives a sign-in's valid token, or raises CallFailure. Getting one is no act of the call's.
    access_token: Callable[[TokenNeed], Awaitable[KnownToken]] = _no_token
    sleep: Callable[[float], Awaitable[None]] = asyncio.sleep
    # Makes `random` and `uuid` repeat. None draws on the system's entropy.
    seed: int | None = None
    store: Store = field(default_factory=MemoryStore)
    # Says whether `air.require_approval` gets past this text.
    is_approved: Callable[[str], bool] = lambda text: False
