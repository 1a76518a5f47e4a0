"""What talking to any provider has in common: the request's guards, and the failures that all share."""

from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from functions_app.failures import CallFailure
from functions_app.integrations.provider import Context
from functions_app.outbound.http import HttpFailure, HttpResponse, only_reads
from functions_app.outbound.urls import BadUrl, wire_url

T = TypeVar("T")

# Two requests fit into one call's 30 s.
TIMEOUT_SECONDS = 10
LONGEST_REASON = 2000
MAY_BE_DONE = "and may or may not have done it."

_adapter = cache(TypeAdapter)


def credential(context: Context, name: str) -> str:
    """Returns one of the account's secret fields, or fails the call if the vault cannot open them."""
    if context.account.credentials is None:
        raise CallFailure(
            "refused",
            "The connection's credentials cannot be decrypted with this server's vault key. "
            "An admin must enter them again on the agent's Integrations tab.",
        )
    return context.account.credentials[name]


async def exchange(context: Context, label: str, method: str, url: str, **options: Any) -> HttpResponse:
    """Sends a request to the provider that `label` names, and returns its response.

    Fails the call if none came, or if its status is one that means the same everywhere, such as 401.
    """
    try:
        response = await context.request(
            method, url, timeout=TIMEOUT_SECONDS, follow_redirects=False, https_only=True, **options
        )
    except HttpFailure as failure:
        raise CallFailure(failure.code, _unanswered(label, method, failure)) from None
    if trouble := _trouble(method, response.status):
        raise CallFailure("http_error", f"{label} {trouble}")
    return response


def parsed(response: HttpResponse, shape: type[T], label: str) -> T:
    """Reads a response's JSON as `shape`, or fails the call."""
    try:
        answer: T = _adapter(shape).validate_json(response.text)  # type: ignore[arg-type]
    except ValidationError:
        raise CallFailure(
            "http_error", f"{label} sent an answer that could not be understood (status {response.status})."
        ) from None
    return answer


def refusal(label: str, status: int, reason: str) -> CallFailure:
    """Builds the failure for a request that the provider refused, with the reason that it gave."""
    if len(reason) > LONGEST_REASON:
        # Left out rather than cut, because half of a quoted credential would not be recognised and hidden.
        reason = "its reason is too long to show."
    return CallFailure("http_error", f"{label} refused the request (status {status}): {reason}")


def web_address(text: str) -> str:
    """Gives a base URL its normal form. It serves as a `Field`'s `clean`."""
    try:
        url = wire_url(text)
    except BadUrl:
        raise ValueError("must be a web address that starts with https://.") from None
    if url.raw_user or url.raw_password or url.raw_query_string:
        raise ValueError("cannot hold a user name, a password or a question mark.")
    return str(url).rstrip("/")


def _unanswered(label: str, method: str, failure: HttpFailure) -> str:
    timed_out = failure.code == "timeout"
    may_be_done = failure.may_have_arrived and not only_reads(method)
    if may_be_done and timed_out:
        return f"{label} did not answer in time, {MAY_BE_DONE}"
    if may_be_done:
        return f"{label} gave no usable answer, {MAY_BE_DONE} {failure}"
    if timed_out:
        return f"{label} did not answer in time. Try again in a moment."
    return f"{label} could not be reached. {failure}"


def _trouble(method: str, status: int) -> str | None:
    """Explains a status that means the same everywhere, in the end of a sentence about the provider."""
    if status == 401:
        return "did not accept the credentials (status 401). An admin must enter valid ones."
    if status == 429:
        return "is getting too many requests (status 429). Wait a minute before trying again."
    if 300 <= status < 400:
        return f"answered with a redirect (status {status}). An admin must correct its address."
    if status >= 500 and not only_reads(method):
        return f"has a fault of its own (status {status}), {MAY_BE_DONE}"
    if status >= 500 and status != 501:
        return f"has a fault of its own (status {status}). Try again later."
    return None
