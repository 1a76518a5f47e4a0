"""The host's side of `air`. Each public method of HostAir is the member of that name in the surface."""

import html
import json
import time
import uuid
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial
from typing import Any

from functions_app.airscript.sandbox import too_much_computing
from functions_app.airscript.sandbox.driver import unpack
from functions_app.airscript.surface import MEMBERS
from functions_app.failures import over_limit
from functions_app.limits import limits
from functions_app.outbound.http import HttpFailure
from functions_app.runtime import helpers, patterns
from functions_app.runtime.call import SMALL_TEXT, Call, off_loop, status_error
from functions_app.runtime.outputs import plain_json

HOLDING_PHRASE = "One moment, please."

# The arguments that must have a certain type, by name. Requests and mail check the rest of theirs.
_TEXT = ((str,), "text")
_NUMBER = ((int, float), "a number")
_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    **dict.fromkeys(("name", "method", "url", "query", "subject", "body", "time_zone"), _TEXT),
    **dict.fromkeys(("pattern", "replacement", "encoding"), _TEXT),
    **dict.fromkeys(("days", "minutes"), _NUMBER),
    "limit": ((int,), "a whole number"),
}


class HostAir:
    loop_back = False

    def __init__(self, call: Call) -> None:
        self._call = call
        self._helper_seconds = 0.0

    def attributes(self, names: Iterable[str]) -> dict[str, Any]:
        return {name: plain_json(getattr(self, name)) for name in names}

    async def answer(self, name: str, *packed: Any) -> Any:
        """Carries out one use of a member in the sandbox."""
        member = MEMBERS.get(name)
        if member is None or member.signature is None or not hasattr(self, name):
            raise TypeError("`air` has no such method.")
        arguments = dict(zip(member.signature.parameters, map(unpack, packed), strict=True))
        _check_types(name, arguments)
        return await getattr(self, name)(**arguments)

    @property
    def args(self) -> Any:
        return self._call.arguments

    @property
    def history(self) -> list[dict[str, str]]:
        turns = [{"role": turn["role"], "content": turn["content"]} for turn in self._call.input.history]
        self._call.inputs["history"] = turns
        return turns

    @property
    def chat_history_html(self) -> str:
        return helpers.history_html(self.history)

    @property
    def context(self) -> dict[str, Any]:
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

    async def get_config(self, name: str, default: bool) -> str:
        """The default itself stays in the sandbox: `default` says whether there is one."""
        return self._call.read_variable(name, optional=default)

    async def reply_to_llm(self, message: Any) -> None:
        if not isinstance(message, str):
            small = len(str(message)) <= SMALL_TEXT
            message = await self._compute(partial(_as_json, message), small=small)
        self._call.reply(message)

    async def send_interim_message_to_user(self, message: Any) -> None:
        await self._call.send_message("interim", HOLDING_PHRASE if message in (None, "") else str(message))

    async def send_message_to_user(self, text: Any, **flags: Any) -> None:
        await self._call.send_message("message", str(text), **{name: bool(on) for name, on in flags.items()})

    async def http_get(self, url: str, **options: Any) -> str | None:
        return _body(await self.http_request("GET", url, **options))

    async def http_post(self, url: str, **options: Any) -> str | None:
        return _body(await self.http_request("POST", url, **options))

    async def http_request(self, method: str, url: str, auth: Any, **options: Any) -> Any:
        auth = tuple(auth) if isinstance(auth, list) else auth
        try:
            response = await self._call.request(method, url, auth=auth, **options)
        except HttpFailure as failure:
            return _outcome(None, {}, "", str(failure))
        headers = {name.lower(): value for name, value in response.headers.items()}
        return _outcome(response.status, headers, response.text, status_error(response))

    async def search(self, query: str, limit: int) -> Any:
        return plain_json(await self._call.search(query, limit))

    async def send_email(self, to: Any, subject: str, body: str, html: Any, reply_to: str | None) -> bool:
        return await self._call.send_mail(to, subject, body, html=bool(html), reply_to=reply_to)

    async def save_variable(self, name: str, value: Any) -> None:
        self._call.placeholders.forbid([name, value], "be saved")
        self._call.changes.save({name: value})

    async def proceed(self, step: Any) -> None:
        self._call.changes.proceed(None if step is None else str(step))

    async def transfer(self) -> bool:
        return self._call.changes.transfer()

    async def time(self, value: Any, time_zone: str, days: float, minutes: float) -> datetime:
        start = self._call.effects.now() if value is None else helpers.read_time(value)
        if value is None:
            self._call.inputs.setdefault("now", start.isoformat())
        return helpers.shifted(start, time_zone, days=days, minutes=minutes)

    async def find_all(self, pattern: str, text: Any) -> Any:
        return await self._compute(lambda: patterns.find_all(pattern, text))

    async def replace(self, pattern: str, replacement: str, text: Any) -> Any:
        return await self._compute(lambda: patterns.replace(pattern, replacement, text))

    async def url_quote(self, text: Any) -> Any:
        return await self._compute(lambda: helpers.url_quote(text), small=_is_small(text))

    async def escape_html(self, text: Any) -> Any:
        return await self._compute(lambda: html.escape(str(text)), small=_is_small(text))

    async def base64_encode(self, text: Any) -> Any:
        self._call.placeholders.forbid_encoding(text)
        return await self._compute(lambda: helpers.base64_encode(text), small=_is_small(text))

    async def hmac_sha256(self, key: Any, message: Any, encoding: str) -> Any:
        key = self._call.placeholders.hmac_key(key, message)
        small = _is_small(key) and _is_small(message)
        return await self._compute(lambda: helpers.hmac_sha256(key, message, encoding), small=small)

    async def uuid(self) -> str:
        return str(uuid.uuid4())

    async def _compute(self, work: Callable[[], Any], *, small: bool = False) -> Any:
        """The sandbox's clock stands still while the host works for it, so that work is timed here."""

        def timed() -> Any:
            started = time.thread_time()
            try:
                return work()
            finally:
                self._helper_seconds += time.thread_time() - started

        if self._helper_seconds > limits().compute_seconds:
            raise over_limit(too_much_computing())
        return await off_loop(timed, small=small)


def _check_types(member: str, arguments: dict[str, Any]) -> None:
    for name in arguments.keys() & _TYPES.keys():
        kinds, wanted = _TYPES[name]
        if not isinstance(arguments[name], kinds):
            raise TypeError(
                f"`{name}` of air.{member} must be {wanted}, not {helpers.kind_of(arguments[name])}."
            )


def _as_json(value: Any) -> str:
    return json.dumps(plain_json(value), ensure_ascii=False)


def _is_small(value: Any) -> bool:
    return isinstance(value, int | float) or (isinstance(value, str | bytes) and len(value) <= SMALL_TEXT)


def _outcome(status: int | None, headers: dict[str, str], text: str, error: str | None) -> Any:
    return plain_json(
        {"ok": error is None, "status": status, "headers": headers, "text": text, "error": error}
    )


def _body(outcome: dict[str, Any]) -> str | None:
    return outcome["text"] if outcome["ok"] else None
