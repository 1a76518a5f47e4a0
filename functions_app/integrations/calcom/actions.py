"""The five Cal.com actions, held to what the connection allows."""

from collections.abc import Collection, Mapping
from datetime import datetime
from zoneinfo import ZoneInfo

from functions_app.failures import CallFailure
from functions_app.integrations.calcom import arguments as read
from functions_app.integrations.calcom.api import Attendee, Booking, Missing, Slot, ask, ask_bookings
from functions_app.integrations.phones import is_known_number, same_number
from functions_app.integrations.provider import Account, Context

Arguments = Mapping[str, str]

MOST_LISTED = 20
# Cal.com cannot filter by phone number, so the caller's bookings are picked from pages of everyone's.
PAGE_SIZE = 100
MOST_PAGES = 10
# The statuses of a booking that no longer stands.
_OVER = ("cancelled", "rejected")


async def list_slots(context: Context, arguments: Arguments) -> str:
    given = _trimmed(arguments)
    kind = read.event_type(context.account, given["event_type_id"])
    zone = read.zone(context.account, given["time_zone"])
    start, end = map(read.in_utc, read.search_range(given["start"], given["end"], zone))
    query = {"eventTypeId": kind, "start": start, "end": end, "timeZone": zone.key, "format": "range"}
    days = await ask(context, "GET", "slots", dict[str, list[Slot]], params=query)
    slots = sorted((slot for day in days.values() for slot in day), key=lambda slot: slot.start)
    if not slots:
        return "There are no free slots in that range. Try other dates."
    lines = [f"{_when(slot.start, zone)} to {slot.end.astimezone(zone):%H:%M}" for slot in slots]
    return _listing(f"Free slots, in {zone.key} time. Nothing is booked yet.", lines)


async def create_booking(context: Context, arguments: Arguments) -> str:
    given = _trimmed(arguments)
    zone = read.zone(context.account, given["time_zone"])
    body = {
        "eventTypeId": read.event_type(context.account, given["event_type_id"]),
        "start": read.booking_start(given["start"], zone),
        "attendee": read.attendee(given, zone),
    }
    made = await ask_bookings(context, "POST", "bookings", json=body)
    heading = "Requested" if made[0].status == "pending" else "Booked"
    return _listing(f"{heading}:", [_summary(context, booking, zone) for booking in made])


async def list_bookings(context: Context, arguments: Arguments) -> str:
    _require_caller(context)
    kinds = _types_to_list(context.account, arguments["event_type_id"].strip())
    bookings, complete = await _upcoming(context, kinds)
    lines = [_summary(context, booking, _zone_of(context, booking), named=True) for booking in bookings]
    whose = "" if _reaches_all(context.account) else " with the caller's phone number"
    if lines:
        reply = _listing(f"Upcoming bookings{whose}:", lines)
    else:
        reply = f"No upcoming bookings{whose}."
    if not complete:
        reply += f"\nOnly the calendar's next {PAGE_SIZE * MOST_PAGES:,} bookings were searched."
    return reply


async def cancel_booking(context: Context, arguments: Arguments) -> str:
    given = _trimmed(arguments)
    path = read.booking_path(given["booking_uid"])
    booking = await _changeable(context, path)
    body = _change(context, booking, cancellationReason=given["cancellation_reason"])
    await ask(context, "POST", f"{path}/cancel", object, json=body)
    return f"Cancelled: {_occasion(context, booking, _zone_of(context, booking))}."


async def reschedule_booking(context: Context, arguments: Arguments) -> str:
    given = _trimmed(arguments)
    path = read.booking_path(given["booking_uid"])
    booking = await _changeable(context, path)
    zone = _zone_of(context, booking)
    body = _change(context, booking, reschedulingReason=given["rescheduling_reason"])
    body["start"] = read.booking_start(given["start"], zone)
    moved = await ask_bookings(context, "POST", f"{path}/reschedule", json=body)
    return f"Rescheduled. Use this uid from now on: {_summary(context, moved[0], zone)}"


def describe_reach(account: Account) -> str:
    """Tells the model which event types, and whose bookings, it can reach."""
    description = read.describe_types(account)
    if not _reaches_all(account):
        description += " Reaches only bookings with the caller's phone number."
    return description


def _types_to_list(account: Account, asked: str) -> list[int]:
    """Returns the event type that was asked for, or else all the enabled ones."""
    enabled = list(read.enabled_types(account))
    if enabled and not asked:
        return enabled
    return [read.event_type(account, asked)]


async def _upcoming(context: Context, kinds: list[int]) -> tuple[list[Booking], bool]:
    """Finds the upcoming bookings within reach, soonest first, and says whether it looked far enough."""
    found: dict[str, Booking] = {}
    query = {**_type_filter(kinds), "status": "upcoming", "sortStart": "asc", "take": PAGE_SIZE}
    for skip in range(0, PAGE_SIZE * MOST_PAGES, PAGE_SIZE):
        page = await ask(context, "GET", "bookings", list[Booking], params={**query, "skip": skip})
        for booking in page:
            if booking.status not in _OVER and _is_within_reach(context, booking, kinds):
                found[booking.uid] = booking
        complete = len(page) < PAGE_SIZE or len(found) > MOST_LISTED
        if complete:
            break
    return sorted(found.values(), key=lambda booking: booking.start), complete


def _type_filter(kinds: list[int]) -> dict[str, int | str]:
    if len(kinds) == 1:
        return {"eventTypeId": kinds[0]}
    return {"eventTypeIds": ",".join(map(str, kinds))}


async def _changeable(context: Context, path: str) -> Booking:
    """Fetches a booking that the caller may change. Of a recurring one, that is the first that stands."""
    _require_caller(context)
    try:
        series = await ask_bookings(context, "GET", path)
    except Missing:
        series = []
    enabled = read.enabled_types(context.account)
    # One answer for all three causes, so that a caller learns nothing about others' bookings.
    if not series or not all(_is_within_reach(context, booking, enabled) for booking in series):
        whose = "" if _reaches_all(context.account) else " and the caller's phone number"
        raise CallFailure(
            "refused", f"No booking of an enabled event type has that uid{whose}. List the bookings first."
        )
    standing = [booking for booking in series if booking.status not in _OVER]
    if not standing:
        raise CallFailure("refused", "That booking has already been cancelled or moved.")
    return standing[0]


def _change(context: Context, booking: Booking, **reason: str) -> dict[str, str]:
    """Builds the body that cancels or moves a booking.

    It names the caller's seat, if the booking has seats: without that, the change would hit every attendee.
    """
    own = _own_attendee(context, booking)
    if own and own.seat_uid:
        return {"seatUid": own.seat_uid}
    return {name: text for name, text in reason.items() if text}


def _reaches_all(account: Account) -> bool:
    return bool(account.settings["all_bookings"])


def _require_caller(context: Context) -> None:
    if not (_reaches_all(context.account) or is_known_number(context.caller)):
        raise CallFailure(
            "refused", "Only the caller's own bookings can be reached, and the caller's number is not known."
        )


def _is_within_reach(context: Context, booking: Booking, kinds: Collection[int]) -> bool:
    """Says whether the booking is of one of these event types, and one that the caller may see."""
    if booking.event_type_id not in kinds:
        return False
    return _reaches_all(context.account) or _own_attendee(context, booking) is not None


def _own_attendee(context: Context, booking: Booking) -> Attendee | None:
    for attendee in booking.attendees:
        if same_number(attendee.phone_number, context.caller):
            return attendee
    return None


def _attendee(context: Context, booking: Booking) -> Attendee:
    """Returns the caller if they attend, or else the first attendee, or else a blank one."""
    own = _own_attendee(context, booking)
    if own:
        return own
    if booking.attendees:
        return booking.attendees[0]
    return Attendee()


def _zone_of(context: Context, booking: Booking) -> ZoneInfo:
    return read.known_zone(context.account, _attendee(context, booking).time_zone)


def _summary(context: Context, booking: Booking, zone: ZoneInfo, *, named: bool = False) -> str:
    """Describes a booking on one line, with its attendee's name if `named`."""
    parts = [_occasion(context, booking, zone)]
    name = " ".join(_attendee(context, booking).name.split())
    if named and name:
        parts.append(f"for {name}")
    if booking.status == "pending":
        parts.append("awaiting the host's confirmation")
    parts.append(f"uid {booking.uid}")
    return ", ".join(parts)


def _occasion(context: Context, booking: Booking, zone: ZoneInfo) -> str:
    # Not the booking's own title, which names an attendee who may be someone else.
    kind = read.enabled_types(context.account).get(booking.event_type_id or 0, "Appointment")
    return f"{kind}, {_when(booking.start, zone)} ({zone.key})"


def _when(moment: datetime, zone: ZoneInfo) -> str:
    """Writes a time in `zone` with its weekday, which models work out badly."""
    local = moment.astimezone(zone)
    return f"{local:%A} {local.isoformat(timespec='seconds')}"


def _listing(heading: str, lines: list[str]) -> str:
    listed = [f"- {line}" for line in lines[:MOST_LISTED]]
    if len(lines) > MOST_LISTED:
        listed.append(f"These are the first {MOST_LISTED}; there are later ones.")
    return "\n".join([heading, *listed])


def _trimmed(arguments: Arguments) -> Arguments:
    return {name: text.strip() for name, text in arguments.items()}
