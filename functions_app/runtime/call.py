"""One call under way: all that a function of any kind can do, counted, traced and redacted."""

import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from http import HTTPStatus
from typing import Any, Literal, TypeVar

from functions_app.airscript.scanner import VariableUse
from functions_app.failures import CallFailure, over_limit
from functions_app.json_types import Json, JsonObject
from functions_app.limits import KB, limits, size_text
from functions_app.memory import COPIES, charge_task
from functions_app.outbound.charsets import is_charset
from functions_app.outbound.http import HttpFailure, HttpRequest, HttpResponse
from functions_app.outbound.mail import Mail, MailFailure, build_mail
from functions_app.outbound.requests import build_request
from functions_app.outbound.retries import MOST_RETRIES, Outcome, is_safe_to_repeat, may_pass, seconds_to_wait
from functions_app.outbound.urls import forget_urls
from functions_app.runtime.acts import Acts
from functions_app.runtime.bodies import readable_request, response_fields
from functions_app.runtime.conversation_changes import ConversationChanges
from functions_app.runtime.echoes import without_echoes
from functions_app.runtime.effects import Effects
from functions_app.runtime.heavy_work import SMALL, SMALL_TEXT, is_small, make_way, off_loop
from functions_app.runtime.mail_extras import shown_extras, with_redacted_extras
from functions_app.runtime.messages import render_message
from functions_app.runtime.outputs import Outputs, Variables, byte_size, well_formed
from functions_app.runtime.placeholders import Placeholders
from functions_app.runtime.sign_ins import KnownToken, TokenNeed
from functions_app.runtime.trace import Entry, Trace
from functions_app.runtime.values import CallInput, Message, VariableValue

T = TypeVar("T")

MOST_MESSAGES = 200
MOST_PASSAGES = 50
MOST_EMPTY_VARIABLES = 200
LONGEST_NAME = 200
LONGEST_QUERY = 2 * KB
LONGEST_URL = 64 * KB
UNFINISHED = "The call ended before this was done."
# A retry is not waited for unless the call would then have this long left.
SECONDS_FOR_A_TRY = 1
NO_TIME_TO_RETRY = "The request was not tried again: the call has too little time left to wait {:g} s."
NOT_REPEATABLE = (
    "The {} request was not tried again, since the server may have acted on it. "
    "If the API takes an Idempotency-Key header, send one."
)


class Call:
    """What a running function acts through. The pipeline makes its result from what is gathered here."""

    def __init__(
        self,
        call_input: CallInput,
        effects: Effects,
        uses: Iterable[VariableUse] = (),
        credentials: Mapping[str, str] | None = None,
    ) -> None:
        self.run_id = str(uuid.uuid4())
        self.input = call_input
        self.acts = Acts(effects)
        self.effects = self.acts.watched
        variables = Variables.of(call_input.variables)
        self.placeholders = Placeholders(variables)
        self.outputs = Outputs(variables, credentials, self.placeholders.issued)
        self.trace = Trace(self.outputs)
        # The pipeline puts the validated arguments here before the function starts.
        self.arguments: Json = call_input.arguments
        self.is_validated = False
        self.changes = ConversationChanges(call_input)
        self.replies: list[str] = []
        self.messages: list[Message] = []
        self.loop_back = False
        # The variables that the function read, and needed, while they were empty.
        self.missing_variables: list[str] = []
        # What it read of its surroundings, under the names that a saved test gives them.
        self.inputs: JsonObject = {}
        self._uses = {use.name: use for use in uses}
        self._empty_variables: set[str] = set()
        self._spent: Counter[str] = Counter()

    async def off_loop(self, work: Callable[[], T], *, small: bool = False) -> T:
        """Does slow work in a thread, so that other calls go on. `small` work is done at once."""
        return await off_loop(self.input.tenant, work, small=small)

    def read_variable(self, name: str, *, optional: bool = False) -> str:
        """Gives a variable's value, or for a locked secret its placeholder. An unset one is empty."""
        variable = self.input.variables.get(name, VariableValue(""))
        use = self._uses.get(name)
        if variable.secret and use is None:
            raise CallFailure(
                "refused",
                f"The function asked for the secret {name} by a computed name. "
                f'Write the name out, as in air.get_config("{name}").',
            )
        if variable.unreadable:
            raise CallFailure(
                "missing_variable",
                f"The secret {name} cannot be decrypted with this server's vault key. "
                "An admin must bring the key back or enter the value again.",
            )
        if variable.sign_in and variable.sign_in.unusable:
            raise CallFailure("missing_variable", variable.sign_in.unusable)
        if variable.has_value:
            values_read = self.inputs.setdefault("variables", {})
            values_read[name] = None if variable.secret else variable.value
        else:
            is_required = use is None or use.required
            self._note_empty(name, needed=is_required and not optional)
        if name in self.placeholders.by_name:
            return self.placeholders.issue(name)
        return well_formed(variable.value)

    def reply(self, text: str) -> None:
        """Adds a line to what the model is told."""
        size = byte_size(text)
        if self.replies:
            size += len("\n")
        self._spend_bytes("reply", size, limits().reply_bytes)
        self.replies.append(text)

    def print(self, text: str) -> None:
        self._spend_bytes("printed text", byte_size(text), limits().log_bytes)
        self.trace.print(text)

    async def send_message(self, kind: Literal["interim", "message"], source: str, **flags: bool) -> None:
        """Delivers a message to the user at once, made safe from the HTML in `source`."""
        self._spend_one("messages", MOST_MESSAGES)
        self._spend_bytes("message text", byte_size(source), limits().reply_bytes)
        small = len(source) <= SMALL_TEXT
        text, html = await self.off_loop(lambda: render_message(source, self.outputs), small=small)
        message = Message(kind, text, html, flags)
        self.messages.append(message)
        self.trace.add("message")["text"] = text
        self.effects.deliver(message)

    async def sleep(self, seconds: float) -> None:
        """Waits. A wait that no call could outlast ends the call at once, in a saved test too."""
        most = limits().call_seconds
        if not seconds >= 0:
            raise ValueError("A wait is a number of seconds, from 0 up.")
        if seconds >= most:
            raise CallFailure(
                "timeout", f"The function would wait {seconds:g} s, and one call has {most:g} s."
            )
        await self.effects.sleep(seconds)

    async def request(
        self,
        method: str,
        url: str,
        *,
        follow_redirects: bool = True,
        https_only: bool = False,
        retries: int = 0,
        binary: bool = False,
        encoding: str | None = None,
        **options: Any,
    ) -> HttpResponse:
        """Sends a request, with the keywords of `build_request`. Raises HttpFailure if it has no answer.

        The response's body is text, or with `binary` bytes.
        """
        with self._request_entry(method.upper(), url) as entry:
            _check_keywords(retries, binary, encoding)
            request = await self.off_loop(lambda: _build(method, url, options), small=is_small(url, options))
            request = replace(
                request,
                follow_redirects=follow_redirects,
                https_only=https_only,
                binary=binary,
                encoding=encoding,
            )
            outcome = await self._try(entry, request)
        if retries:
            outcome = await self._retry(request, outcome, retries)
        if isinstance(outcome, HttpFailure):
            raise outcome
        return outcome

    async def send_mail(self, to: Any, subject: str, body: str, *, html: bool, **options: Any) -> bool:
        """Sends a mail with its secrets redacted, and says whether that worked. The trace says why not.

        It takes the keywords of `build_mail`.
        """
        self._spend_one("mails", limits().mails)
        parts = [to, subject, body, options]
        small = is_small(parts)
        await self.off_loop(lambda: self.placeholders.forbid(parts, "go into a mail"), small=small)

        def build() -> Mail:
            redact = self.outputs.text
            mail = build_mail(to, redact(subject), redact(body), html=html, **options)
            return with_redacted_extras(mail, self.outputs, self.input.variables)

        recipients = to if isinstance(to, list) else [str(to or "")]
        shown = {"to": recipients, "subject": subject, "body": body, "html": html}
        with self.trace.timed("mail", **shown, sent=False, error=UNFINISHED) as entry:
            try:
                mail = await self.off_loop(build, small=small)
                self.trace.update(entry, **shown_extras(mail))
                await self._post(entry, mail)
            except MailFailure as failure:
                self.trace.update(entry, error=str(failure), may_have_arrived=failure.may_have_arrived)
                return False
        return True

    async def search(self, query: str, limit: int) -> list[JsonObject]:
        """Gives the best passages of the service's documents."""
        self._spend_one("searches", limits().requests)
        with self.trace.timed("search", query=query, results=[]) as entry:
            words, _cut = self.outputs.start_of(query, LONGEST_QUERY)
            results = []
            if limit > 0:
                results = await self.effects.search(words, min(limit, MOST_PASSAGES))
            self.trace.update(entry, results=results)
        return results

    @contextmanager
    def _request_entry(self, method: str, url: str, **fields: object) -> Iterator[Entry]:
        """Counts one try at a request, and gives its entry in the trace."""
        self._spend_one("requests", limits().requests)
        with self.trace.timed("request", method=method, url=url, **_NO_EXCHANGE, **fields) as entry:
            try:
                yield entry
            except (CallFailure, HttpFailure, TypeError, ValueError) as failure:
                self.trace.update(entry, error=str(failure))
                raise
            finally:
                forget_urls()

    async def _retry(self, request: HttpRequest, outcome: Outcome, retries: int) -> Outcome:
        """Sends a request again while that may help, is safe and fits into the call's time."""
        seconds_left = self._seconds_left()
        for tries in range(1, retries + 1):
            if not may_pass(outcome):
                break
            if not is_safe_to_repeat(request, outcome):
                self.trace.add("warning", text=NOT_REPEATABLE.format(request.method))
                break
            wait = seconds_to_wait(outcome, tries, self._noted_now)
            # Counted down as well as measured, since the waits of a saved test take no time.
            seconds_left = min(seconds_left, self._seconds_left()) - wait
            if seconds_left < SECONDS_FOR_A_TRY:
                self.trace.add("warning", text=NO_TIME_TO_RETRY.format(wait))
                break
            await self.sleep(wait)
            with self._request_entry(request.method, request.url, retry=tries, waited_seconds=wait) as entry:
                outcome = await self._try(entry, request)
        return outcome

    def _seconds_left(self) -> float:
        return limits().call_seconds - self.trace.elapsed_ms / 1000

    def _noted_now(self) -> datetime:
        """Reads the clock, and notes the first reading for a test that is made from this run."""
        now = self.effects.now()
        self.inputs.setdefault("now", now.isoformat())
        return now

    async def _try(self, entry: Entry, request: HttpRequest) -> Outcome:
        """Sends the request once, and writes it and what came of it into the trace's entry."""
        sent = request.body or b""
        shown = None
        if request.body is not None:
            shown = await self.off_loop(lambda: readable_request(sent), small=len(sent) <= SMALL)
        self.trace.update(entry, url=request.url, request_headers=request.headers, request_body=shown)
        try:
            response = await self._send(request)
        except HttpFailure as failure:
            self.trace.update(entry, error=str(failure), may_have_arrived=failure.may_have_arrived)
            return failure
        response = await self._read(entry, request, response)
        # The loop has sent the one and received the other, and has yet to hand that to the function.
        await make_way(self.input.tenant, len(sent) + len(response.body))
        return response

    async def _read(self, entry: Entry, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        """Gives the response with its body as the function wants it, and writes it into the entry."""

        def read() -> tuple[str | bytes, JsonObject]:
            body = response.read_for(request)
            return body, response_fields(body, self.outputs)

        error = status_error(response)
        self.trace.update(entry, status=response.status, response_headers=response.headers, error=error)
        body, fields = await self.off_loop(read, small=len(response.body) <= SMALL)
        self.trace.update(entry, **fields)
        return replace(response, body=body)

    async def _send(self, request: HttpRequest) -> HttpResponse:
        """Sends the request with the locked secrets filled in, and hides them in whatever comes back."""
        locked = self.placeholders
        if not locked.by_name:
            return await self.effects.request(request)
        small = is_small(request.url, request.headers, request.body)
        needs = await self.off_loop(lambda: locked.token_needs(request), small=small)
        tokens = {need.name: await self.effects.access_token(need) for need in needs}
        response = await self._send_filled(request, tokens)
        if needs and response.status == HTTPStatus.UNAUTHORIZED:
            return await self._send_again(request, needs, tokens) or response
        return response

    async def _send_again(
        self, request: HttpRequest, needs: list[TokenNeed], rejected: Mapping[str, KnownToken]
    ) -> HttpResponse | None:
        """Sends a request that got a 401 once more, with new tokens. None if there are none to be had."""
        needs = [replace(need, rejected=rejected[need.name].token.value) for need in needs]
        try:
            tokens = {need.name: await self.effects.access_token(need) for need in needs}
        except CallFailure:
            # Its entry gets only the failure, and would look as if the request had never left.
            self.trace.add("warning", text="The request got a 401, and no new token came to send it again.")
            raise
        renewed = [need for need in needs if tokens[need.name].token.value != need.rejected]
        response = None
        if renewed:
            names = " and ".join(need.name for need in renewed)
            self.trace.add("warning", text=f"The request got a 401, and was sent again with a new {names}.")
            response = await self._send_filled(request, tokens)
        if response is None or response.status == HTTPStatus.UNAUTHORIZED:
            for need in needs:
                if tokens[need.name].fetched_here:
                    need.slot.note_useless_renewal(tokens[need.name])
        return response

    async def _send_filled(self, request: HttpRequest, tokens: Mapping[str, KnownToken]) -> HttpResponse:
        locked = self.placeholders
        small = is_small(request.url, request.headers, request.body)
        filled = await self.off_loop(lambda: locked.fill(request, tokens), small=small)
        try:
            response = await self.effects.request(filled)
        except HttpFailure as failure:
            message = locked.hide_text(str(failure))
            raise HttpFailure(failure.code, message, may_have_arrived=failure.may_have_arrived) from None
        if tokens and response.status == HTTPStatus.UNAUTHORIZED:
            self.acts.note_turned_away(filled, response)
        small = is_small(response.headers, response.body)
        return await self.off_loop(lambda: without_echoes(request, response, locked), small=small)

    async def _post(self, entry: Entry, mail: Mail) -> None:
        if self.effects.mail is not None:
            # Encoding it keeps the interpreter's lock from the loop, though that happens in a thread.
            attached = sum(len(attachment.content) for attachment in mail.attachments)
            charge_task(COPIES * attached)
            await make_way(self.input.tenant, len(mail.body) + attached)
            await self.effects.mail(mail)
        self.trace.update(entry, to=mail.to, sent=self.effects.mail is not None, error=None)

    def _note_empty(self, name: str, *, needed: bool) -> None:
        name, _cut = self.outputs.start_of(name, LONGEST_NAME)
        if name not in self._empty_variables:
            self._spend_one("empty variables", MOST_EMPTY_VARIABLES)
            self._empty_variables.add(name)
            self.trace.add("variable", name=name)
        if needed and name not in self.missing_variables:
            self.missing_variables.append(name)

    def _spend_one(self, what: str, most: int) -> None:
        self._spend(what, 1, most, f"{most:,} {what}")

    def _spend_bytes(self, what: str, size: int, most: int) -> None:
        self._spend(what, size, most, f"{size_text(most)} of {what}")

    def _spend(self, what: str, amount: int, most: int, limit_text: str) -> None:
        self._spent[what] += amount
        if self._spent[what] > most:
            raise over_limit(f"The function went over {limit_text}, the limit for one call.")


# A request's trace entry starts with these, which stay if the call ends before the response comes.
_NO_EXCHANGE: JsonObject = {
    "request_headers": {},
    "request_body": None,
    "status": None,
    "response_headers": {},
    "response_body": None,
    "error": UNFINISHED,
}


def _check_keywords(retries: int, binary: bool, encoding: object) -> None:
    if not 0 <= retries <= MOST_RETRIES:
        raise ValueError(f"retries must be a whole number from 0 to {MOST_RETRIES}.")
    if encoding is None:
        return
    if binary:
        raise TypeError("Bytes have no encoding: give binary or encoding, not both.")
    if not isinstance(encoding, str) or not is_charset(encoding):
        raise ValueError('encoding must name a character set, such as "shift_jis" or "iso-8859-1".')


def _build(method: str, url: str, options: dict[str, Any]) -> HttpRequest:
    # Checked first, because parsing a huge address would hold up every other call.
    if len(url) + len(str(options.get("params") or "")) > LONGEST_URL:
        raise HttpFailure(
            "refused", f"The URL is longer than {size_text(LONGEST_URL)}. Send the data as a body."
        )
    return build_request(method, url, **options)


def status_error(response: HttpResponse) -> str | None:
    """Says what went wrong, if the response's status is not one of success."""
    if 200 <= response.status < 300:
        return None
    return f"The server answered with status {response.status}."
