"""Cal.com's API v2: its requests, and the parts of its answers that we read."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import AliasChoices, AliasPath, AwareDatetime, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from functions_app.failures import CallFailure
from functions_app.integrations.exchange import credential, exchange, parsed, refusal
from functions_app.integrations.provider import Context
from functions_app.outbound.http import HttpResponse

T = TypeVar("T")

LABEL = "Cal.com"
DEFAULT_URL = "https://api.cal.com/v2"
VERSIONS = {"slots": "2024-09-04", "bookings": "2024-08-13", "event-types": "2024-06-14"}
_TAKEN = re.compile("already has booking|not available|no_available_users|seats_full", re.IGNORECASE)
# Within what any time zone can show.
_Time = Annotated[
    AwareDatetime, Field(gt=datetime(1970, 1, 1, tzinfo=UTC), lt=datetime(9000, 1, 1, tzinfo=UTC))
]


class _Shape(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class Me(_Shape):
    username: str | None = None
    email: str | None = None
    time_zone: str | None = None


class EventType(_Shape):
    id: int
    title: str
    length_in_minutes: int


class Slot(_Shape):
    start: _Time
    end: _Time


class Attendee(_Shape):
    name: str = ""
    time_zone: str | None = None
    phone_number: str | None = None
    # Only where several people book seats at one time.
    seat_uid: str | None = None


class Booking(_Shape):
    uid: str
    start: _Time
    status: str = "accepted"
    event_type_id: int | None = Field(
        None, validation_alias=AliasChoices(AliasPath("eventType", "id"), "eventTypeId")
    )
    attendees: list[Attendee] = []


class _Success(BaseModel, Generic[T]):
    status: Literal["success"]
    data: T


class _Failure(BaseModel):
    message: str = Field(validation_alias=AliasChoices(AliasPath("error", "message"), "message"))


class Missing(CallFailure):
    """The failure of a request that Cal.com answered with 404, or without the booking that it was for."""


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
    if _TAKEN.search(reason):
        return CallFailure(
            "http_error", "That time is taken or not available. List the slots again and offer another."
        )
    return refusal(LABEL, response.status, reason)
