"""Cal.com's API v2: its requests, and what its refusals mean."""

import re
from typing import Any, Generic, Literal, TypeVar

from pydantic import AliasChoices, AliasPath, BaseModel, Field

from functions_app.failures import CallFailure
from functions_app.integrations.calcom.shapes import Booking
from functions_app.integrations.exchange import credential, exchange, parsed, refusal
from functions_app.integrations.provider import Context
from functions_app.outbound.http import HttpResponse

T = TypeVar("T")

LABEL = "Cal.com"
DEFAULT_URL = "https://api.cal.com/v2"
VERSIONS = {"slots": "2024-09-04", "bookings": "2024-08-13", "event-types": "2024-06-14"}
FULL = "That time is full: no seats are left. List the slots again and offer another."
# What the model is told in place of Cal.com's reason, which is sometimes a sentence and sometimes a code.
_ADVICE = {
    "no more seats|seats_full|not_enough_available_seats": FULL,
    "already has booking|not available|no_available_users|hosts_unavailable|booking_conflict|limit_reached": (
        "That time is taken or not available. List the slots again and offer another."
    ),
    "can't be booked at|time_out_of_bounds|meeting in the past": (
        "That time is past, too soon or too far ahead. List the slots again and offer another."
    ),
    "already_signed_up": (
        "This attendee already has a seat at that time. If they want another, list the slots again."
    ),
}


class _Success(BaseModel, Generic[T]):
    status: Literal["success"]
    data: T


class _Failure(BaseModel):
    message: str = Field(validation_alias=AliasChoices(AliasPath("error", "message"), "message"))


class Missing(CallFailure):
    """The failure of a request that Cal.com answered with 404, or without the booking that it was for."""


class Unavailable(CallFailure):
    """The failure of a request for a time that cannot be had."""


class Refused(CallFailure):
    """The failure of a request that Cal.com refused for a reason that only its sender can interpret."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__("http_error", str(refusal(LABEL, status, reason)))
        self.reason = reason


async def ask(context: Context, method: str, path: str, shape: type[T], **options: Any) -> T:
    """Sends a request, and returns the `data` of its answer as `shape`. A refusal fails the call."""
    headers = {
        "Authorization": f"Bearer {credential(context, 'api_key')}",
        "cal-api-version": VERSIONS.get(path.partition("/")[0]),
    }
    url = f"{context.account.settings['base_url'] or DEFAULT_URL}/{path}"
    response = await exchange(context, LABEL, method, url, headers=headers, **options)
    if response.status >= 400:
        raise _failure(response)
    return parsed(response, _Success[shape], LABEL).data  # type: ignore[valid-type]


async def ask_bookings(context: Context, method: str, path: str, **options: Any) -> list[Booking]:
    """Sends a request whose answer is a booking. Returns it, or all of a recurring one, soonest first."""
    data: Any = await ask(context, method, path, Booking | list[Booking], **options)  # type: ignore[arg-type]
    if not data:
        raise Missing("http_error", f"{LABEL} answered without a booking.")
    if isinstance(data, list):
        return sorted(data, key=lambda booking: booking.start)
    return [data]


def _failure(response: HttpResponse) -> CallFailure:
    if response.status == 404:
        return Missing(
            "http_error",
            f"{LABEL} did not find what was asked for (status 404). An admin should check the connection.",
        )
    reason = parsed(response, _Failure, LABEL).message
    for pattern, advice in _ADVICE.items():
        if re.search(pattern, reason, re.IGNORECASE):
            return Unavailable("http_error", advice)
    return Refused(response.status, reason)
