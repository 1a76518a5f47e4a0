"""Has Vapi speak, transfer and hang up, through a live call's control URL.

Whoever knows that URL controls the phone call, so nothing here puts more than its host into words.
"""

import asyncio
import json
import re
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from console.api.hooks.answering import advice_for, ends_call
from functions_app.actions.hand_overs import HandOver
from functions_app.integrations.phones import international_number
from functions_app.json_types import JsonObject
from functions_app.outbound.http import HttpFailure
from functions_app.outbound.webhooks import post_json
from functions_app.runtime.values import CallResult, Message

# For each request, and for all the messages that still wait when the function ends. The caller waits too.
TIMEOUT_SECONDS = 3
_EXTENSION = re.compile(r"[\s,;]*(?:ext(?:ension)?[.=]?|x|#|,)\s*([0-9]{1,10})$", re.IGNORECASE)


class Control:
    """The control URL for the length of one tool call. What it does not take is left to the model."""

    def __init__(self, url: str | None) -> None:
        self._url = url
        self._unsaid: deque[Message] = deque()
        # True for each message, and False once the function has ended.
        self._has_more: asyncio.Queue[bool] = asyncio.Queue()
        self._failures: list[str] = []
        self._speaking = asyncio.create_task(self._speak())

    def say(self, message: Message) -> None:
        if message.text:
            self._unsaid.append(message)
            self._has_more.put_nowait(True)

    async def hand_over(self, result: CallResult) -> HandOver:
        """Sends the last messages, and then the result's transfer or end."""
        await self._finish_speaking()
        transferred = False
        numbers = [event["to"] for event in result.events if event["type"] == "transfer"]
        if numbers:
            order = {"type": "transfer", "destination": _destination(numbers[0])}
            transferred = await self._send("the transfer", order)
        must_hang_up = False
        if ends_call(result):
            must_hang_up = not await self._send("the end of the call", {"type": "end-call"})
        advice = advice_for(self._unsaid, must_hang_up=must_hang_up)
        return HandOver(transferred=transferred, advice=advice, notes=self._failures)

    async def stop(self) -> None:
        self._speaking.cancel()
        await asyncio.wait([self._speaking])

    async def _speak(self) -> None:
        """Sends the messages as they come. It stops at a failure, so that none is heard out of order."""
        while await self._has_more.get():
            if not await self._send("a message", {"type": "say", "content": self._unsaid[0].text}):
                return
            self._unsaid.popleft()

    async def _finish_speaking(self) -> None:
        self._has_more.put_nowait(False)
        try:
            await asyncio.wait_for(self._speaking, TIMEOUT_SECONDS)
        except TimeoutError:
            self._note_failure("a message", f"Its control URL took more than {TIMEOUT_SECONDS} s over them.")

    async def _send(self, subject: str, order: JsonObject) -> bool:
        """Says whether Vapi took the order."""
        if not self._url:
            self._note_failure(subject, "It sent no control URL, as for a chat or with live control off.")
            return False
        body = json.dumps(order).encode()
        try:
            await post_json(self._url, body, receiver="Its control URL", timeout=TIMEOUT_SECONDS)
        except HttpFailure as failure:
            self._note_failure(subject, str(failure))
            return False
        return True

    def _note_failure(self, subject: str, cause: str) -> None:
        self._failures.append(f"Vapi did not take {subject}, so that was left to the model. {cause}")


@asynccontextmanager
async def controlling(url: str | None) -> AsyncIterator[Control]:
    control = Control(url)
    try:
        yield control
    finally:
        await control.stop()


def _destination(typed: str) -> JsonObject:
    """Puts a transfer's destination, which an admin types freely, into Vapi's terms."""
    if typed.lower().startswith(("sip:", "sips:")):
        return {"type": "sip", "sipUri": typed}
    number, *extension = _EXTENSION.split(typed)
    try:
        destination = {"type": "number", "number": international_number(number)}
    except ValueError:
        # Such as 204, which only a SIP trunk can dial.
        return {"type": "number", "number": typed, "numberE164CheckEnabled": False}
    if extension:
        destination["extension"] = extension[0]
    return destination
