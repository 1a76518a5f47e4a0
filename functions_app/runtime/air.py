"""The host's side of `air`: one method or property for each member that `airscript/surface.py` describes.

Importing this module fails if the two disagree. `air_bridge.py` has the rules, and says how the annotations
here validate a function's arguments.
"""

import html
import json
import time
import uuid
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

from functions_app.airscript.sandbox import too_much_computing
from functions_app.airscript.surface import Air
from functions_app.failures import over_limit
from functions_app.json_types import JsonObject
from functions_app.limits import limits
from functions_app.outbound.http import HttpFailure
from functions_app.runtime import helpers, patterns
from functions_app.runtime.air_bridge import Bridge, Unchecked
from functions_app.runtime.call import SMALL_TEXT, Call, off_loop, status_error
from functions_app.runtime.outputs import plain_json

T = TypeVar("T")

HOLDING_PHRASE = "One moment, please."


class HostAir:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._helper_seconds = 0.0

    @property
    def args(self) -> JsonObject:
        arguments: JsonObject = self._call.arguments
        return arguments

    @property
    def loop_back(self) -> bool:
        """The value that it starts with. The function sets it inside the sandbox."""
        return False

    @property
    def history(self) -> list[dict[str, str]]:
        turns = [{"role": turn["role"], "content": turn["content"]} for turn in self._call.input.history]
        self._call.inputs["history"] = turns
        return turns

    @property
    def chat_history_html(self) -> str:
        return helpers.history_html(self.history)

    @property
    def context(self) -> JsonObject:
        conversation = self._call.input.conversation
        self._call.inputs.update(
            caller=conversation.caller, step=conversation.step, saved=conversation.variables
        )
        return {
            "conversation_id": conversation.id,
            "caller": conversation.caller,
            "step": conversation.step,
            "variables": conversation.variables,
        }

    async def get_config(self, name: str, default: Unchecked) -> str:
        """Reads a variable. The default itself stays in the sandbox: `default` says whether there is one."""
        return self._call.read_variable(name, optional=bool(default))

    async def reply_to_llm(self, message: Unchecked) -> None:
        if not isinstance(message, str):
            small = len(str(message)) <= SMALL_TEXT
            message = await self._compute(partial(_as_json, message), small=small)
        self._call.reply(message)

    async def send_interim_message_to_user(self, message: Unchecked) -> None:
        if message in (None, ""):
            message = HOLDING_PHRASE
        await self._call.send_message("interim", str(message))

    async def send_message_to_user(
        self, text: Unchecked, show_rating: Unchecked, continue_message: Unchecked, no_typewriter: Unchecked
    ) -> None:
        await self._call.send_message(
            "message",
            str(text),
            show_rating=bool(show_rating),
            continue_message=bool(continue_message),
            no_typewriter=bool(no_typewriter),
        )

    async def http_get(
        self, url: str, headers: Unchecked, params: Unchecked, auth: Unchecked, timeout: Unchecked
    ) -> str | None:
        outcome = await self._request("GET", url, auth, headers=headers, params=params, timeout=timeout)
        return _body(outcome)

    async def http_post(
        self,
        url: str,
        json: Unchecked,
        headers: Unchecked,
        data: Unchecked,
        params: Unchecked,
        auth: Unchecked,
        timeout: Unchecked,
    ) -> str | None:
        outcome = await self.http_request("POST", url, json, headers, data, params, auth, timeout)
        return _body(outcome)

    async def http_request(
        self,
        method: str,
        url: str,
        json: Unchecked,
        headers: Unchecked,
        data: Unchecked,
        params: Unchecked,
        auth: Unchecked,
        timeout: Unchecked,
    ) -> JsonObject:
        return await self._request(
            method, url, auth, json=json, headers=headers, data=data, params=params, timeout=timeout
        )

    async def search(self, query: str, limit: int) -> list[JsonObject]:
        passages: list[JsonObject] = plain_json(await self._call.search(query, limit))
        return passages

    async def send_email(
        self, to: Unchecked, subject: str, body: str, html: Unchecked, reply_to: Unchecked
    ) -> bool:
        return await self._call.send_mail(to, subject, body, html=bool(html), reply_to=reply_to)

    async def save_variable(self, name: str, value: Unchecked) -> None:
        self._call.placeholders.forbid([name, value], "be saved")
        self._call.changes.save({name: value})

    async def proceed(self, step: Unchecked) -> None:
        if step is not None:
            step = str(step)
        self._call.changes.proceed(step)

    async def transfer(self) -> bool:
        return self._call.changes.transfer()

    async def time(self, value: Unchecked, time_zone: str, days: float, minutes: float) -> datetime:
        if value is None:
            start = self._call.effects.now()
            self._call.inputs.setdefault("now", start.isoformat())
        else:
            start = helpers.read_time(value)
        return helpers.shifted(start, time_zone, days=days, minutes=minutes)

    async def find_all(self, pattern: str, text: Unchecked) -> list[Any]:
        return await self._compute(lambda: patterns.find_all(pattern, text))

    async def replace(self, pattern: str, replacement: str, text: Unchecked) -> str:
        return await self._compute(lambda: patterns.replace(pattern, replacement, text))

    async def url_quote(self, text: Unchecked) -> str:
        return await self._compute(lambda: helpers.url_quote(text), small=_is_small(text))

    async def escape_html(self, text: Unchecked) -> str:
        return await self._compute(lambda: html.escape(str(text)), small=_is_small(text))

    async def base64_encode(self, text: Unchecked) -> str:
        self._call.placeholders.forbid_encoding(text)
        return await self._compute(lambda: helpers.base64_encode(text), small=_is_small(text))

    async def hmac_sha256(self, key: Unchecked, message: Unchecked, encoding: str) -> str:
        key = self._call.placeholders.hmac_key(key, message)
        small = _is_small(key) and _is_small(message)
        return await self._compute(lambda: helpers.hmac_sha256(key, message, encoding), small=small)

    async def uuid(self) -> str:
        return str(uuid.uuid4())

    async def _request(self, method: str, url: str, auth: Unchecked, **options: Unchecked) -> JsonObject:
        """Sends a request, whose options `build_request` judges, and describes its outcome."""
        if isinstance(auth, list):
            # A tuple leaves the sandbox as a list.
            auth = tuple(auth)
        try:
            response = await self._call.request(method, url, auth=auth, **options)
        except HttpFailure as failure:
            return _outcome(None, {}, "", str(failure))
        headers = {name.lower(): value for name, value in response.headers.items()}
        return _outcome(response.status, headers, response.text, status_error(response))

    async def _compute(self, work: Callable[[], T], *, small: bool = False) -> T:
        """Does `work` within the call's computing time, on a thread unless it is small.

        The sandbox's clock stands still while the host works for it, so that work is timed here.
        """

        def timed() -> T:
            started = time.thread_time()
            try:
                return work()
            finally:
                self._helper_seconds += time.thread_time() - started

        if self._helper_seconds > limits().compute_seconds:
            raise over_limit(too_much_computing())
        return await off_loop(timed, small=small)


BRIDGE = Bridge(Air, HostAir)


def _as_json(value: object) -> str:
    return json.dumps(plain_json(value), ensure_ascii=False)


def _is_small(value: object) -> bool:
    if isinstance(value, str | bytes):
        return len(value) <= SMALL_TEXT
    return isinstance(value, int | float)


def _outcome(status: int | None, headers: dict[str, str], text: str, error: str | None) -> JsonObject:
    outcome: JsonObject = plain_json(
        {"ok": error is None, "status": status, "headers": headers, "text": text, "error": error}
    )
    return outcome


def _body(outcome: JsonObject) -> str | None:
    return outcome["text"] if outcome["ok"] else None
