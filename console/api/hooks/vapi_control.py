"""Has Vapi speak, transfer and hang up, through a live call's control URL.

Whoever knows that URL controls the phone call, so nothing here puts more than its host into words.
"""

import asyncio
import json
import re
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from console.api.hooks.answering import advice_for
from functions_app.actions.hand_overs import HandOver, ends_call, transfer_number
from functions_app.integrations.phones import international_number
from functions_app.json_types import JsonObject
from functions_app.outbound.http import HttpFailure
from functions_app.outbound.webhooks import post_json
from functions_app.runtime.values import CallResult, Message

# For each request, and for all the messages that still wait when the function ends. The caller waits too.
TIMEOUT_SECONDS = 3
# Vapi takes a message at once and does not say when it has been spoken, so that is worked out.
SECONDS_TO_START_SPEAKING = 1
CHARACTERS_A_SECOND = 14
# With two timeouts, this is within the time that an exported tool has to spare.
LONGEST_PAUSE_SECONDS = 8
_EXTENSION = re.compile(r"[\s,;]*(?:ext(?:ension)?[.=]?|x|#|,)\s*([0-9]{1,10})$", re.IGNORECASE)


@dataclass
class Line:
    """The phone call, for all the tool calls of one message."""

    control_url: str | None
    # When Vapi should have spoken all that it was given, by `time.monotonic`.
    quiet_at: float = 0
    has_transfer: bool = False

    def note_speech(self, text: str) -> None:
        start = max(self.quiet_at, time.monotonic() + SECONDS_TO_START_SPEAKING)
        self.quiet_at = start + len(text) / CHARACTERS_A_SECOND

    async def until_quiet(self) -> None:
        """Waits for the speech that a transfer or the end of the call would cut off."""
        await asyncio.sleep(min(self.quiet_at - time.monotonic(), LONGEST_PAUSE_SECONDS))


class Control:
    """The control URL for the length of one tool call. What it does not take is left to the model."""

    def __init__(self, line: Line) -> None:
        self._line = line
        self._unsaid: deque[Message] = deque()
        # True for each message, and False once the function has ended.
        self._has_more: asyncio.Queue[bool] = asyncio.Queue()
        self._warnings: list[str] = []
        self._speaking = asyncio.create_task(self._speak())

    def say(self, message: Message) -> None:
        if message.text:
            self._unsaid.append(message)
            self._has_more.put_nowait(True)

    async def hand_over(self, result: CallResult) -> HandOver:
        """Sends the last messages, and then the result's transfer or end."""
        await self._finish_speaking()
        transferred = hung_up = False
        if number := transfer_number(result.events):
            transferred = await self._transfer(number)
        elif ends_call(result):
            hung_up = await self._hang_up()
        advice = advice_for(self._unsaid)
        return HandOver(transferred=transferred, hung_up=hung_up, advice=advice, notes=self._warnings)

    async def stop(self) -> None:
        self._speaking.cancel()
        await asyncio.wait([self._speaking])

    async def _transfer(self, number: str) -> bool:
        self._line.has_transfer = True
        await self._line.until_quiet()
        return await self._send("the transfer", {"type": "transfer", "destination": _destination(number)})

    async def _hang_up(self) -> bool:
        # A model that asks for both at once would drop the caller on the way. A later end is obeyed,
        # since the transfer may have failed, and the line would then stay open.
        if self._line.has_transfer:
            self._warnings.append("Vapi was not told to hang up, since a transfer may be under way.")
            return False
        await self._line.until_quiet()
        return await self._send("the end of the call", {"type": "end-call"})

    async def _speak(self) -> None:
        """Sends the messages as they come. It stops at a failure, so that none is heard out of order."""
        while await self._has_more.get():
            if not await self._send("a message", {"type": "say", "content": self._unsaid[0].text}):
                return
            self._line.note_speech(self._unsaid.popleft().text)

    async def _finish_speaking(self) -> None:
        self._has_more.put_nowait(False)
        # Not `wait_for`: a `stop`, when Vapi leaves, would then cancel a call that goes on in the background.
        await asyncio.wait([self._speaking], timeout=TIMEOUT_SECONDS)
        await self.stop()
        if self._speaking.cancelled():
            self._note_failure("a message", f"Vapi left, or they took more than {TIMEOUT_SECONDS} s.")

    async def _send(self, subject: str, order: JsonObject) -> bool:
        """Says whether Vapi took the order."""
        url = self._line.control_url
        if not url:
            self._note_failure(subject, "It sent no control URL, as for a chat or with live control off.")
            return False
        body = json.dumps(order).encode()
        try:
            await post_json(url, body, receiver="Its control URL", timeout=TIMEOUT_SECONDS)
        except HttpFailure as failure:
            self._note_failure(subject, str(failure))
            return False
        return True

    def _note_failure(self, subject: str, cause: str) -> None:
        self._warnings.append(f"Vapi did not take {subject}, so that was left to the model. {cause}")


@asynccontextmanager
async def controlling(line: Line) -> AsyncIterator[Control]:
    control = Control(line)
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
