"""The five Cal.com actions, held to what the connection allows."""

from collections.abc import Mapping
from datetime import datetime
from zoneinfo import ZoneInfo

from functions_app.failures import CallFailure
from functions_app.integrations.calcom import arguments as read
from functions_app.integrations.calcom.api import Attendee, Booking, Missing, Slot, ask, ask_bookings
from functions_app.integrations.phones import same_number
from functions_app.integrations.provider import Account, Context

Arguments = Mapping[str, str]

MOST_LISTED = 20
# Cal.com cannot filter by phone number, so the caller's bookings are picked from pages of everyone's.
PAGE_SIZE = 100
MOST_PAGES = 10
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
    asked = arguments["event_type_id"].strip()
    enabled = list(read.enabled_types(context.account))
    kinds = enabled if enabled and not asked else [read.event_type(context.account, asked)]
    bookings, complete = await _upcoming(context, kinds)
    lines = [_summary(context, booking, _zone_of(context, booking), named=True) for booking in bookings]
    whose = "" if _reaches_all(context.account) else " with the caller's phone number"
    reply = _listing(f"Upcoming bookings{whose}:", lines) if lines else f"No upcoming bookings{whose}."
    searched = f"\nOnly the calendar's next {PAGE_SIZE * MOST_PAGES:,} bookings were searched."
    return reply if complete else reply + searched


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
    own = "" if _reaches_all(account) else " Reaches only bookings with the caller's phone number."
    return read.describe_types(account) + own


async def _upcoming(context: Context, kinds: list[int]) -> tuple[list[Booking], bool]:
    """Those within reach, soonest first, and whether the search went far enough."""
    found: dict[str, Booking] = {}
    only = {"eventTypeId": kinds[0]} if len(kinds) == 1 else {"eventTypeIds": ",".join(map(str, kinds))}
    query = {**only, "status": "upcoming", "sortStart": "asc", "take": PAGE_SIZE}
    for skip in range(0, PAGE_SIZE * MOST_PAGES, PAGE_SIZE):
        page = await ask(context, "GET", "bookings", list[Booking], params={**query, "skip": skip})
        found |= {
            booking.uid: booking
            for booking in page
            if booking.event_type_id in kinds and booking.status not in _OVER and _is_theirs(context, booking)
        }
        if complete := len(page) < PAGE_SIZE or len(found) > MOST_LISTED:
            break
    return sorted(found.values(), key=lambda booking: booking.start), complete


async def _changeable(context: Context, path: str) -> Booking:
    _require_caller(context)
    try:
        series = await ask_bookings(context, "GET", path)
    except Missing:
        series = []
    enabled = read.enabled_types(context.account)
    # One answer for all three causes, so that a caller learns nothing about others' bookings.
    if not series or not all(each.event_type_id in enabled and _is_theirs(context, each) for each in series):
        whose = "" if _reaches_all(context.account) else " and the caller's phone number"
        raise CallFailure(
            "refused", f"No booking of an enabled event type has that uid{whose}. List the bookings first."
        )
    standing = [booking for booking in series if booking.status not in _OVER]
    if not standing:
        raise CallFailure("refused", "That booking has already been cancelled or moved.")
    return standing[0]


def _change(context: Context, booking: Booking, **reason: str) -> dict[str, str]:
    """Names the caller's seat, if it is one: without that, the change would hit every attendee."""
    own = _own_attendee(context, booking)
    if own and own.seat_uid:
        return {"seatUid": own.seat_uid}
    return {name: text for name, text in reason.items() if text}


def _reaches_all(account: Account) -> bool:
    return bool(account.settings["all_bookings"])


def _require_caller(context: Context) -> None:
    if not (_reaches_all(context.account) or same_number(context.caller, context.caller)):
        raise CallFailure(
            "refused", "Only the caller's own bookings can be reached, and the caller's number is not known."
        )


def _is_theirs(context: Context, booking: Booking) -> bool:
    return _reaches_all(context.account) or _own_attendee(context, booking) is not None


def _own_attendee(context: Context, booking: Booking) -> Attendee | None:
    return next((each for each in booking.attendees if same_number(each.phone_number, context.caller)), None)


def _attendee(context: Context, booking: Booking) -> Attendee:
    return _own_attendee(context, booking) or next(iter(booking.attendees), Attendee())


def _zone_of(context: Context, booking: Booking) -> ZoneInfo:
    return read.known_zone(context.account, _attendee(context, booking).time_zone)


def _summary(context: Context, booking: Booking, zone: ZoneInfo, *, named: bool = False) -> str:
    name = " ".join(_attendee(context, booking).name.split()) if named else ""
    waiting = ", awaiting the host's confirmation" if booking.status == "pending" else ""
    return f"{_occasion(context, booking, zone)}{name and f', for {name}'}{waiting}, uid {booking.uid}"


def _occasion(context: Context, booking: Booking, zone: ZoneInfo) -> str:
    # Not the booking's own title, which names an attendee who may be someone else.
    kind = read.enabled_types(context.account).get(booking.event_type_id or 0, "Appointment")
    return f"{kind}, {_when(booking.start, zone)} ({zone.key})"


def _when(moment: datetime, zone: ZoneInfo) -> str:
    """With its weekday, which models work out badly."""
    local = moment.astimezone(zone)
    return f"{local:%A} {local.isoformat(timespec='seconds')}"


def _listing(heading: str, lines: list[str]) -> str:
    more = [f"These are the first {MOST_LISTED}; there are later ones."] if len(lines) > MOST_LISTED else []
    return "\n".join([heading, *(f"- {line}" for line in lines[:MOST_LISTED]), *more])


def _trimmed(arguments: Arguments) -> Arguments:
    return {name: text.strip() for name, text in arguments.items()}
