"""The host's side of `air`: one method or property for each member that `airscript/surface.py` describes.

Importing this module fails if the two disagree. `air_bridge.py` has the rules, and says how the annotations
here validate a function's arguments.
"""

import html
import json
import time
import uuid
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from hashlib import sha256
from typing import Any, NoReturn, TypeVar

from functions_app.airscript.sandbox.driver import longest_text
from functions_app.airscript.sandbox.errors import too_much_computing
from functions_app.airscript.surface import Air
from functions_app.failures import over_limit
from functions_app.json_types import JsonObject
from functions_app.limits import limits
from functions_app.memory import current_account
from functions_app.outbound.http import HttpFailure, HttpResponse
from functions_app.runtime import helpers, markup, patterns
from functions_app.runtime.air_bridge import Bridge, Unchecked
from functions_app.runtime.call import Call
from functions_app.runtime.heavy_work import SMALL, is_small, make_way, make_way_for_json, size_of
from functions_app.runtime.outputs import plain_json
from functions_app.runtime.sending import send_request, status_error
from functions_app.runtime.store import HostStore

T = TypeVar("T")

HOLDING_PHRASE = "One moment, please."


class HostAir:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._helper_seconds = 0.0
        self._uuids = 0
        self._patterns = patterns.Compiled()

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
        self._call.reply(await self._as_reply(message))

    async def fail(self, reply: Unchecked) -> NoReturn:
        self._call.fail(await self._as_reply(reply))

    async def require_approval(self, text: str) -> None:
        self._call.require_approval(text)

    async def continue_in_background(self, reply: Unchecked) -> None:
        await self._call.continue_in_background(await self._as_reply(reply))

    async def send_interim_message_to_user(self, message: Unchecked) -> None:
        if message in (None, ""):
            message = HOLDING_PHRASE
        await self._call.send_message("interim", await self._as_text(message))

    async def send_message_to_user(
        self, text: Unchecked, show_rating: Unchecked, continue_message: Unchecked, no_typewriter: Unchecked
    ) -> None:
        await self._call.send_message(
            "message",
            await self._as_text(text),
            show_rating=bool(show_rating),
            continue_message=bool(continue_message),
            no_typewriter=bool(no_typewriter),
        )

    async def http_get(
        self,
        url: str,
        headers: Unchecked,
        params: Unchecked,
        auth: Unchecked,
        timeout: Unchecked,
        retries: int,
        encoding: Unchecked,
    ) -> str | None:
        outcome = await self._request(
            "GET",
            url,
            auth,
            headers=headers,
            params=params,
            timeout=timeout,
            retries=retries,
            encoding=encoding,
        )
        return _body(outcome)

    async def http_post(
        self,
        url: str,
        json: Unchecked,
        headers: Unchecked,
        data: Unchecked,
        files: Unchecked,
        params: Unchecked,
        auth: Unchecked,
        timeout: Unchecked,
        retries: int,
        encoding: Unchecked,
    ) -> str | None:
        given = (json, headers, data, files, params, auth, timeout, retries, encoding)
        return _body(await self.http_request("POST", url, *given, binary=False, follow_redirects=True))

    async def http_request(
        self,
        method: str,
        url: str,
        json: Unchecked,
        headers: Unchecked,
        data: Unchecked,
        files: Unchecked,
        params: Unchecked,
        auth: Unchecked,
        timeout: Unchecked,
        retries: int,
        encoding: Unchecked,
        binary: Unchecked,
        follow_redirects: Unchecked,
    ) -> JsonObject:
        return await self._request(
            method,
            url,
            auth,
            json=json,
            headers=headers,
            data=data,
            files=files,
            params=params,
            timeout=timeout,
            retries=retries,
            encoding=encoding,
            binary=bool(binary),
            follow_redirects=bool(follow_redirects),
        )

    async def sleep(self, seconds: float) -> None:
        await self._call.sleep(seconds)

    async def search(self, query: str, limit: int) -> list[JsonObject]:
        passages: list[JsonObject] = plain_json(await self._call.search(query, limit))
        return passages

    async def send_email(
        self,
        to: Unchecked,
        subject: str,
        body: str,
        html: Unchecked,
        reply_to: Unchecked,
        cc: Unchecked,
        attachments: Unchecked,
        sender_name: Unchecked,
    ) -> bool:
        extras = {"cc": cc, "attachments": attachments, "sender_name": sender_name}
        return await self._call.send_mail(to, subject, body, html=bool(html), reply_to=reply_to, **extras)

    async def save_variable(self, name: str, value: Unchecked) -> None:
        changes = self._call.changes

        def save() -> None:
            self._call.placeholders.forbid([name, value], "be saved")
            changes.save({name: value})

        # Saving measures all of the conversation's values.
        await self._call.off_loop(save, small=is_small(name, value, changes.conversation.variables))

    @property
    def store(self) -> HostStore:
        return HostStore(self._call)

    async def proceed(self, step: Unchecked) -> None:
        if step is not None:
            step = await self._as_text(step)
        self._call.changes.proceed(step)

    async def transfer(self) -> bool:
        # Once the model has its answer, nobody would hear of the transfer.
        return self._call.early_reply is None and self._call.changes.transfer()

    async def time(self, value: Unchecked, time_zone: str, days: float, minutes: float) -> datetime:
        if value is None:
            start = self._call.now()
        else:
            start = helpers.read_time(value)
        return helpers.shifted(start, time_zone, days=days, minutes=minutes)

    async def find_all(self, pattern: str, text: Unchecked) -> list[Any]:
        return await self._compute(lambda: patterns.find_all(pattern, text, self._patterns))

    async def replace(self, pattern: str, replacement: str, text: Unchecked) -> str:
        return await self._compute(lambda: patterns.replace(pattern, replacement, text, self._patterns))

    async def parse_xml(self, text: Unchecked, force_list: Unchecked) -> JsonObject:
        source, values = await self._compute(partial(markup.xml_text, text), small=is_small(text))
        parse = partial(markup.parse_xml, source, force_list, current_account.get())
        data = await self._compute(lambda: parse(seconds=self._seconds_left()))
        # It is the event loop that hands the result to the sandbox.
        await make_way(self._call.input.tenant, len(source), 2 * values)
        return data

    async def html_to_text(self, html: Unchecked, links: Unchecked) -> str:
        page = await self._compute(partial(markup.html_text, html), small=is_small(html))
        if markup.is_fragment(page):
            return await self._compute(partial(markup.read_fragment, page, links=bool(links)))
        read = partial(markup.read_page, page, current_account.get(), links=bool(links))
        text, seconds = await self._compute(lambda: read(seconds=self._seconds_left()))
        self._helper_seconds += seconds
        return text

    async def url_quote(self, text: Unchecked) -> str:
        return await self._compute(lambda: helpers.url_quote(text), small=is_small(text))

    async def escape_html(self, text: Unchecked) -> str:
        return await self._compute(lambda: html.escape(str(text)), small=is_small(text))

    async def base64_encode(self, text: Unchecked) -> str:
        def encode() -> str:
            self._call.placeholders.forbid_encoding(text)
            return helpers.base64_encode(text)

        return await self._compute(encode, small=is_small(text))

    async def hmac_sha256(self, key: Unchecked, message: Unchecked, encoding: str) -> str:
        def sign() -> str:
            real_key = self._call.placeholders.hmac_key(key, message)
            return helpers.hmac_sha256(real_key, message, encoding)

        return await self._compute(sign, small=is_small(key, message))

    async def uuid(self) -> str:
        if self._call.effects.seed is None:
            return str(uuid.uuid4())
        self._uuids += 1
        digest = sha256(f"{self._call.effects.seed} {self._uuids}".encode()).digest()
        return str(uuid.UUID(bytes=digest[:16], version=4))

    async def _request(
        self,
        method: str,
        url: str,
        auth: Unchecked,
        *,
        binary: bool = False,
        follow_redirects: bool = True,
        **options: Unchecked,
    ) -> JsonObject:
        """Sends a request, whose options `send_request` judges, and describes its outcome."""
        if isinstance(auth, list):
            # A tuple leaves the sandbox as a list.
            auth = tuple(auth)
        try:
            response = await send_request(
                self._call,
                method,
                url,
                auth=auth,
                binary=binary,
                follow_redirects=follow_redirects,
                **options,
            )
            error = status_error(response)
        except HttpFailure as failure:
            response = HttpResponse(0, {}, b"" if binary else "")
            error = str(failure)
        # Only text beyond ASCII needs mending, however long the body is.
        small = binary or response.body.isascii() or len(response.body) <= SMALL
        outcome = await self._call.off_loop(partial(_outcome, response, error), small=small)
        if not follow_redirects:
            outcome["set_cookies"] = plain_json(response.set_cookies)
        return outcome

    async def _as_reply(self, value: object) -> str:
        if isinstance(value, str):
            return value
        return await self._compute(partial(_as_json, value), small=is_small(value))

    async def _as_text(self, value: object) -> str:
        if isinstance(value, str):
            return value
        return await self._compute(partial(str, value), small=is_small(value))

    def _seconds_left(self) -> float:
        return limits().compute_seconds - self._helper_seconds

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
        return await self._call.off_loop(timed, small=small)


class _PacedBridge(Bridge):
    """Keeps the large values that pass between `air` and a function from holding up the event loop."""

    async def read(self, air: HostAir, names: Sequence[str]) -> JsonObject:
        """Gives the attributes that a program starts with, from a thread if they are large."""
        call = air._call
        given = [call.arguments, call.input.conversation.variables]
        if "history" in names or "chat_history_html" in names:
            given.append(call.input.history)
        return await call.off_loop(partial(self.attributes, air, names), small=is_small(*given))

    async def answer(self, air: object, name: str, *packed: object) -> Any:
        """Waits for the service's turn before the loop unpacks a large argument."""
        assert isinstance(air, HostAir)
        tenant = air._call.input.tenant
        for value in packed:
            match value:
                case str() | bytes():
                    await make_way(tenant, len(value))
                case [str(), list(parts)]:
                    await make_way(tenant, size_of(parts, most=longest_text()), len(parts))
                case [str(text)] if SMALL < len(text) <= limits().request_bytes:
                    await make_way_for_json(tenant, text.encode(errors="replace"))
        return await super().answer(air, name, *packed)


BRIDGE = _PacedBridge(Air, HostAir)


def _as_json(value: object) -> str:
    return json.dumps(plain_json(value), ensure_ascii=False)


def _outcome(response: HttpResponse, error: str | None) -> JsonObject:
    """Builds what `http_request` gives. A status of 0 stands for no answer."""
    headers = {name.lower(): value for name, value in response.headers.items()}
    outcome: JsonObject = {
        "ok": error is None,
        "status": response.status or None,
        "headers": plain_json(headers),
    }
    if isinstance(response.body, bytes):
        outcome["bytes"] = response.body
    else:
        outcome["text"] = plain_json(response.body)
    outcome["error"] = plain_json(error)
    return outcome


def _body(outcome: JsonObject) -> str | None:
    return outcome["text"] if outcome["ok"] else None
