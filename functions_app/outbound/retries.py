"""Says whether a request that went wrong may be sent again, and how long to wait first."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus

from functions_app.outbound.http import HttpFailure, HttpRequest, HttpResponse

MOST_RETRIES = 10
FIRST_WAIT = 0.5
LONGEST_OWN_WAIT = 8.0

# By these a server says that it has not taken the request on.
_COME_BACK_LATER = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)
# HTTP has it that sending one of these twice does no more than sending it once.
IDEMPOTENT_METHODS = ("GET", "HEAD", "OPTIONS", "TRACE", "PUT", "DELETE")
IDEMPOTENCY_HEADERS = ("idempotency-key", "x-idempotency-key")
_SECONDS = re.compile(r"[0-9]+(?:\.[0-9]+)?")

Outcome = HttpResponse | HttpFailure


def may_pass(outcome: Outcome) -> bool:
    """Says whether the outcome is a trouble that another try could get past."""
    if isinstance(outcome, HttpFailure):
        return outcome.code in ("http_error", "timeout")
    return outcome.status in _COME_BACK_LATER or outcome.status >= HTTPStatus.INTERNAL_SERVER_ERROR


def is_safe_to_repeat(request: HttpRequest, outcome: Outcome) -> bool:
    """Says whether another try cannot make the server do the same thing twice."""
    if request.method in IDEMPOTENT_METHODS:
        return True
    if any(name.lower() in IDEMPOTENCY_HEADERS and value for name, value in request.headers.items()):
        return True
    if isinstance(outcome, HttpFailure):
        return not outcome.may_have_arrived
    return outcome.status in _COME_BACK_LATER and not outcome.answers_later_get


def seconds_to_wait(outcome: Outcome, tries: int, now: Callable[[], datetime]) -> float:
    """Gives the wait that the server asks for, or else one that doubles with the tries made."""
    if isinstance(outcome, HttpResponse):
        asked = _retry_after(outcome, now)
        if asked is not None:
            return asked
    return min(FIRST_WAIT * 2.0 ** (tries - 1), LONGEST_OWN_WAIT)


def _retry_after(response: HttpResponse, now: Callable[[], datetime]) -> float | None:
    text = response.headers.get("retry-after", "").strip()
    if _SECONDS.fullmatch(text):
        return float(text)
    moment = _moment(text)
    if moment is None:
        return None
    # By the server's own clock if it tells the time, since ours may differ.
    answered = _moment(response.headers.get("date", "")) or now()
    return max(0.0, (moment - answered).total_seconds())


def _moment(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC)
