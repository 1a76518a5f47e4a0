"""Reads what a model gives as text: event types, times, zones and attendees."""

import re
from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from functions_app.failures import CallFailure
from functions_app.integrations.calcom.event_types import describe_types, enabled_types
from functions_app.integrations.calcom.zones import home_zone
from functions_app.integrations.phones import international_number
from functions_app.integrations.provider import Account
from functions_app.time_zones import zone_problem

LONGEST_RANGE = timedelta(days=31)


def invalid(message: str) -> CallFailure:
    return CallFailure("invalid_arguments", message)


def event_type(account: Account, text: str) -> int:
    """Reads the id of an enabled event type. It may be left out where there is only one."""
    enabled = {str(number): number for number in enabled_types(account)}
    if not text and len(enabled) == 1:
        return next(iter(enabled.values()))
    if not text and enabled:
        raise invalid(f"event_type_id is needed. {describe_types(account)}")
    if text not in enabled:
        raise CallFailure("refused", f"That event type is not enabled here. {describe_types(account)}")
    return enabled[text]


def zone(account: Account, name: str) -> ZoneInfo:
    """Reads a time zone. A blank one stands for the agent's."""
    if not name:
        return home_zone(account)
    if problem := zone_problem(name):
        raise invalid(f"time_zone: {problem}")
    return ZoneInfo(name)


def moment(name: str, text: str, where: ZoneInfo) -> datetime:
    """Reads the argument `name` as a time. One without an offset is on the clocks of `where`."""
    try:
        given = datetime.fromisoformat(text.upper())
    except ValueError:
        given = None
    if given is None or not 1970 < given.year < 9000:
        raise invalid(f"{name} must be an ISO 8601 time, such as 2030-01-31T09:00:00+01:00.")
    if given.tzinfo is None:
        return given.replace(tzinfo=where)
    return given


def booking_start(text: str, where: ZoneInfo) -> datetime:
    if _day(text):
        raise invalid("start needs a time of day. Give the start of a free slot.")
    return moment("start", text, where)


def search_range(start: str, end: str, where: ZoneInfo) -> tuple[datetime, datetime]:
    """Reads the range in which to look for slots. An end that is only a date includes that day."""
    first = moment("start", start, where)
    last = moment("end", end, where)
    if last - first > LONGEST_RANGE:
        raise invalid(f"end can be at most {LONGEST_RANGE.days} days after start.")
    if day := _day(end):
        last = min(datetime.combine(day, time(23, 59, 59), where), first + LONGEST_RANGE)
    if last <= first:
        raise invalid("end must be after start.")
    return first, last


def in_utc(when: datetime) -> str:
    """Writes a time as Cal.com takes it."""
    return f"{when.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def attendee(given: Mapping[str, str], where: ZoneInfo) -> dict[str, str]:
    """Reads who a booking is for, in the shape that Cal.com takes."""
    name = given["attendee_name"]
    email = given["attendee_email"]
    phone = given["attendee_phone"]
    if not name:
        raise invalid("attendee_name is needed. Ask for the name.")
    if not (email or phone):
        raise invalid("attendee_email or attendee_phone is needed.")
    if email and not re.fullmatch(r"[^@\s]{1,64}@[^@\s]{1,255}\.\w{2,63}", email):
        raise invalid("attendee_email is not an email address.")
    if phone:
        try:
            phone = international_number(phone)
        except ValueError as problem:
            raise invalid(f"attendee_phone {problem}") from None
    fields = {"name": name, "timeZone": where.key, "email": email, "phoneNumber": phone}
    return {key: value for key, value in fields.items() if value}


def booking_uid(text: str) -> tuple[str, str | None]:
    """Reads a uid as it was listed, and returns the booking's and any seat's."""
    match = re.fullmatch(r"([\w-]{1,128})(?::([\w-]{1,128}))?", text, re.ASCII)
    if match is None:
        raise invalid("booking_uid must be a booking's uid, exactly as it was listed.")
    return match[1], match[2]


def _day(text: str) -> date | None:
    """Reads a text that is only a date. Gives None for any other."""
    try:
        return date.fromisoformat(text)
    except ValueError:
        return None
