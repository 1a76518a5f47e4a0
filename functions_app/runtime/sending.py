"""A call's requests: each try is counted, has its locked secrets filled in, and is written into the trace."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from http import HTTPStatus
from typing import Any

from functions_app.failures import CallFailure
from functions_app.json_types import JsonObject
from functions_app.limits import KB, limits, size_text
from functions_app.outbound.charsets import is_charset
from functions_app.outbound.http import HttpFailure, HttpRequest, HttpResponse
from functions_app.outbound.requests import build_request
from functions_app.outbound.retries import MOST_RETRIES, Outcome, is_safe_to_repeat, may_pass, seconds_to_wait
from functions_app.outbound.urls import forget_urls
from functions_app.runtime.bodies import readable_request, response_fields
from functions_app.runtime.call import UNFINISHED, Call
from functions_app.runtime.echoes import without_echoes
from functions_app.runtime.heavy_work import SMALL, is_small, make_way
from functions_app.runtime.sign_ins import KnownToken, TokenNeed
from functions_app.runtime.trace import Entry

LONGEST_URL = 64 * KB
# A retry is not waited for unless the call would then have this long left.
SECONDS_FOR_A_TRY = 1
NO_TIME_TO_RETRY = "The request was not tried again: the call has too little time left to wait {:g} s."
NOT_REPEATABLE = (
    "The {} request was not tried again, since the server may have acted on it. "
    "If the API takes an Idempotency-Key header, send one."
)
# A request's trace entry starts with these, which stay if the call ends before the response comes.
_NO_EXCHANGE: JsonObject = {
    "request_headers": {},
    "request_body": None,
    "status": None,
    "response_headers": {},
    "response_body": None,
    "error": UNFINISHED,
}


async def send_request(
    call: Call,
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
    with _request_entry(call, method.upper(), url) as entry:
        _check_keywords(retries, binary, encoding)
        request = await call.off_loop(lambda: _build(method, url, options), small=is_small(url, options))
        request = replace(
            request,
            follow_redirects=follow_redirects,
            https_only=https_only,
            binary=binary,
            encoding=encoding,
        )
        outcome = await _try(call, entry, request)
    if retries:
        outcome = await _retry(call, request, outcome, retries)
    if isinstance(outcome, HttpFailure):
        # A copy, or this frame and the traceback would hold each other, and the request with them.
        raise HttpFailure(outcome.code, str(outcome), may_have_arrived=outcome.may_have_arrived)
    return outcome


@contextmanager
def _request_entry(call: Call, method: str, url: str, **fields: object) -> Iterator[Entry]:
    """Counts one try at a request, and gives its entry in the trace."""
    call.spend_one("requests", limits().requests)
    with call.trace.timed("request", method=method, url=url, **_NO_EXCHANGE, **fields) as entry:
        try:
            yield entry
        except (CallFailure, HttpFailure, TypeError, ValueError) as failure:
            call.trace.update(entry, error=str(failure))
            raise
        finally:
            forget_urls()


async def _retry(call: Call, request: HttpRequest, outcome: Outcome, retries: int) -> Outcome:
    """Sends a request again while that may help, is safe and fits into the call's time."""
    seconds_left = _seconds_left(call)
    for tries in range(1, retries + 1):
        if not may_pass(outcome):
            break
        if not is_safe_to_repeat(request, outcome):
            call.trace.add("warning", text=NOT_REPEATABLE.format(request.method))
            break
        wait = seconds_to_wait(outcome, tries, call.now)
        # Counted down as well as measured, since the waits of a saved test take no time.
        seconds_left = min(seconds_left, _seconds_left(call)) - wait
        if seconds_left < SECONDS_FOR_A_TRY:
            call.trace.add("warning", text=NO_TIME_TO_RETRY.format(wait))
            break
        await call.sleep(wait)
        with _request_entry(call, request.method, request.url, retry=tries, waited_seconds=wait) as entry:
            outcome = await _try(call, entry, request)
    return outcome


def _seconds_left(call: Call) -> float:
    return call.seconds - call.trace.elapsed_ms / 1000


async def _try(call: Call, entry: Entry, request: HttpRequest) -> Outcome:
    """Sends the request once, and writes it and what came of it into the trace's entry."""
    sent = request.body or b""
    shown = None
    if request.body is not None:
        shown = await call.off_loop(lambda: readable_request(sent), small=len(sent) <= SMALL)
    call.trace.update(entry, url=request.url, request_headers=request.headers, request_body=shown)
    try:
        response = await _send(call, request)
    except HttpFailure as failure:
        call.trace.update(entry, error=str(failure), may_have_arrived=failure.may_have_arrived)
        return failure
    response = await _read(call, entry, request, response)
    # The loop has sent the one and received the other, and has yet to hand that to the function.
    await make_way(call.input.tenant, len(sent) + len(response.body))
    return response


async def _read(call: Call, entry: Entry, request: HttpRequest, response: HttpResponse) -> HttpResponse:
    """Gives the response with its body as the function wants it, and writes it into the entry."""

    def read() -> tuple[str | bytes, JsonObject]:
        body = response.read_for(request)
        return body, response_fields(body, call.outputs)

    error = status_error(response)
    call.trace.update(entry, status=response.status, response_headers=response.headers, error=error)
    body, fields = await call.off_loop(read, small=len(response.body) <= SMALL)
    call.trace.update(entry, **fields)
    return replace(response, body=body)


async def _send(call: Call, request: HttpRequest) -> HttpResponse:
    """Sends the request with the locked secrets filled in, and hides them in whatever comes back."""
    locked = call.placeholders
    if not locked.by_name:
        return await call.effects.request(request)
    small = is_small(request.url, request.headers, request.body)
    needs = await call.off_loop(lambda: locked.token_needs(request), small=small)
    tokens = {need.name: await call.effects.access_token(need) for need in needs}
    response = await _send_filled(call, request, tokens)
    if needs and response.status == HTTPStatus.UNAUTHORIZED:
        return await _send_again(call, request, needs, tokens) or response
    return response


async def _send_again(
    call: Call, request: HttpRequest, needs: list[TokenNeed], rejected: Mapping[str, KnownToken]
) -> HttpResponse | None:
    """Sends a request that got a 401 once more, with new tokens. None if there are none to be had."""
    needs = [replace(need, rejected=rejected[need.name].token.value) for need in needs]
    try:
        tokens = {need.name: await call.effects.access_token(need) for need in needs}
    except CallFailure:
        # Its entry gets only the failure, and would look as if the request had never left.
        call.trace.add("warning", text="The request got a 401, and no new token came to send it again.")
        raise
    renewed = [need for need in needs if tokens[need.name].token.value != need.rejected]
    response = None
    if renewed:
        names = " and ".join(need.name for need in renewed)
        call.trace.add("warning", text=f"The request got a 401, and was sent again with a new {names}.")
        response = await _send_filled(call, request, tokens)
    if response is None or response.status == HTTPStatus.UNAUTHORIZED:
        for need in needs:
            if tokens[need.name].fetched_here:
                need.slot.note_useless_renewal(tokens[need.name])
    return response


async def _send_filled(call: Call, request: HttpRequest, tokens: Mapping[str, KnownToken]) -> HttpResponse:
    locked = call.placeholders
    small = is_small(request.url, request.headers, request.body)
    filled = await call.off_loop(lambda: locked.fill(request, tokens), small=small)
    try:
        response = await call.effects.request(filled)
    except HttpFailure as failure:
        message = locked.hide_text(str(failure))
        raise HttpFailure(failure.code, message, may_have_arrived=failure.may_have_arrived) from None
    if tokens and response.status == HTTPStatus.UNAUTHORIZED:
        call.acts.note_turned_away(filled, response)
    small = is_small(response.headers, response.body)
    return await call.off_loop(lambda: without_echoes(request, response, locked), small=small)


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
