"""The five Cal.com actions, held to what the connection allows."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from functions_app.failures import CallFailure
from functions_app.integrations.calcom import arguments as read
from functions_app.integrations.calcom import places
from functions_app.integrations.calcom.api import FULL, Missing, Refused, Unavailable, ask, ask_bookings
from functions_app.integrations.calcom.event_types import enabled_types, recurs
from functions_app.integrations.calcom.places import Place
from functions_app.integrations.calcom.shapes import Booking, Slot
from functions_app.integrations.calcom.zones import home_zone
from functions_app.integrations.phones import callers_number
from functions_app.integrations.provider import Account, Context
from functions_app.json_types import JsonObject

Arguments = Mapping[str, str]

MOST_LISTED = 20
# Cal.com cannot filter by phone number, so the caller's bookings are picked from pages of everyone's.
PAGE_SIZE = 100
MOST_PAGES = 10
# The key's owner cancels as the host, of whom Cal.com requires a reason.
NO_REASON = "Cancelled at the caller's request."
# Cal.com books a series date by date, and takes nothing back when one fails.
_PART_OF_SERIES = (
    "A date of the series could not be booked. Any before it were, so check the caller's bookings."
)
_NO_COUNTRY_CODE = "That number came without a country code, so they may have some that cannot be found."
_BAD_NUMBER = "invalid_number|Invalid phone number"
# Cal.com's refusals of a new booking that the caller can put right.
_QUESTIONS = {
    r"\{email\}error_required_field|responses[.,]email\W+Required": (
        "This event type needs an email address. Ask the caller for it, and give it as attendee_email."
    ),
    r"\{email\}|Invalid email": "Cal.com does not accept this attendee_email. Check it with the caller.",
    r"\{attendeePhoneNumber\}error_required_field|Missing attendee phone number": (
        "This event type needs a phone number. Ask the caller for it, and give it as attendee_phone."
    ),
    _BAD_NUMBER: "Cal.com does not accept this attendee_phone. Check it with the caller.",
}
_UNANSWERED = "Missing required booking field|error_required_field"


async def list_slots(context: Context, arguments: Arguments) -> str:
    given = _trimmed(arguments)
    kind = read.event_type(context.account, given["event_type_id"])
    zone = read.zone(context.account, given["time_zone"])
    start, end = read.search_range(given["start"], given["end"], zone)
    slots = [slot for slot in await _slots(context, kind, start, end, zone) if not slot.is_full]
    if not slots:
        return "There are no free slots in that range. Try other dates."
    lines = [f"{_when(slot.start, zone)} to {slot.end.astimezone(zone):%H:%M}" for slot in slots]
    return _listing(f"Free slots, in {zone.key} time. Nothing is booked yet.", lines)


async def create_booking(context: Context, arguments: Arguments) -> str:
    given = _trimmed(arguments)
    zone = read.zone(context.account, given["time_zone"])
    kind = read.event_type(context.account, given["event_type_id"])
    body = {
        "eventTypeId": kind,
        "start": read.in_utc(read.booking_start(given["start"], zone)),
        "attendee": read.attendee(given, zone),
    }
    try:
        made = await _book(context, body)
    except Refused as refused:
        raise _explained(refused) from None
    except Unavailable as unavailable:
        if not recurs(context.account, kind):
            raise
        raise CallFailure("http_error", f"{_PART_OF_SERIES} {unavailable}") from None
    heading = "Requested" if made[0].status == "pending" else "Booked"
    return _listing(f"{heading}:", [_summary(context, [places.just_booked(each)], zone) for each in made])


async def list_bookings(context: Context, arguments: Arguments) -> str:
    places.require_caller(context)
    kinds = _types_to_list(context.account, arguments["event_type_id"].strip())
    found, complete = await _upcoming(context, kinds)
    zone = home_zone(context.account)
    lines = [_summary(context, reached, zone, named=True) for reached in found]
    whose = "" if places.reaches_all(context) else " with the caller's phone number"
    if lines:
        reply = _listing(f"Upcoming bookings{whose}:", lines)
    elif places.reaches_all(context) or callers_number(context.caller):
        reply = f"No upcoming bookings{whose}."
    else:
        reply = f"No upcoming bookings{whose}. {_NO_COUNTRY_CODE}"
    if not complete:
        reply += f"\nOnly the calendar's next {PAGE_SIZE * MOST_PAGES:,} bookings were searched."
    return reply


async def cancel_booking(context: Context, arguments: Arguments) -> str:
    given = _trimmed(arguments)
    uid, seat = read.booking_uid(given["booking_uid"])
    dates = await _standing(context, uid)
    if any(booking.has_seats for booking in dates):
        _require_one_date(dates, uid)
    place = places.to_change(context, dates[0], seat)
    reason = given["cancellation_reason"] or NO_REASON
    if place.booking.uid != uid:
        await _cancel_series(context, uid, reason)
        return "Cancelled: all the remaining dates of that series."
    await _cancel(context, place, reason)
    zone = home_zone(context.account)
    if place.attendee.seat_uid:
        return f"Cancelled the seat of {_name(place)}: {_occasion(context, place.booking, zone)}."
    return f"Cancelled: {_occasion(context, place.booking, zone)}."


async def reschedule_booking(context: Context, arguments: Arguments) -> str:
    given = _trimmed(arguments)
    zone = home_zone(context.account)
    uid, seat = read.booking_uid(given["booking_uid"])
    start = read.booking_start(given["start"], zone)
    dates = await _standing(context, uid)
    _require_one_date(dates, uid)
    place = places.to_change(context, dates[0], seat)
    body = {"start": read.in_utc(start)}
    if place.attendee.seat_uid:
        await _require_room(context, place.booking, start, zone)
        # Cal.com refuses a reason beside a seat.
        body["seatUid"] = place.attendee.seat_uid
    elif given["rescheduling_reason"]:
        body["reschedulingReason"] = given["rescheduling_reason"]
    moved = await ask_bookings(context, "POST", f"bookings/{uid}/reschedule", json=body)
    return f"Rescheduled. Use this uid from now on: {_summary(context, [places.just_booked(moved[0])], zone)}"


async def _slots(context: Context, kind: int, start: datetime, end: datetime, zone: ZoneInfo) -> list[Slot]:
    """Fetches an event type's slots, soonest first. Those whose seats are all taken are among them."""
    span = {"start": read.in_utc(start), "end": read.in_utc(end)}
    query = {"eventTypeId": kind, **span, "timeZone": zone.key, "format": "range"}
    days = await ask(context, "GET", "slots", dict[str, list[Slot]], params=query)
    slots = sorted((slot for day in days.values() for slot in day), key=lambda slot: slot.start)
    if time.min in (end.astimezone(UTC).time(), end.astimezone(zone).time()):
        # Cal.com stretches an end at midnight over the whole day that begins then.
        return [slot for slot in slots if slot.start <= end]
    return slots


async def _require_room(context: Context, booking: Booking, start: datetime, zone: ZoneInfo) -> None:
    """Refuses to move a seat to a time that is full. Cal.com counts the seats only for a new booking."""
    assert booking.event_type_id is not None
    if start == booking.start:
        raise read.invalid("The seat is already at that time.")
    slots = await _slots(context, booking.event_type_id, start, start + timedelta(days=1), zone)
    if any(slot.start == start and slot.is_full for slot in slots):
        raise CallFailure("http_error", FULL)


async def _book(context: Context, body: JsonObject) -> list[Booking]:
    """Makes a booking. One without a number gets the caller's, by which they can reach it later."""
    number = callers_number(context.caller)
    if number and "phoneNumber" not in body["attendee"]:
        attendee = body["attendee"] | {"phoneNumber": number}
        try:
            return await ask_bookings(context, "POST", "bookings", json=body | {"attendee": attendee})
        except Refused as refused:
            # A number that nobody asked us to add must not cost the caller the booking.
            if not re.search(_BAD_NUMBER, refused.reason):
                raise
    return await ask_bookings(context, "POST", "bookings", json=body)


def _explained(refused: Refused) -> CallFailure:
    """Turns the refusal of a new booking into what the model can do about it."""
    for pattern, question in _QUESTIONS.items():
        if re.search(pattern, refused.reason):
            return read.invalid(question)
    if re.search(_UNANSWERED, refused.reason):
        return CallFailure(
            "http_error",
            "This event type requires answers to its own questions, which this function cannot send. "
            f"An admin must make them optional. {refused}",
        )
    return refused


async def _cancel_series(context: Context, uid: str, reason: str) -> None:
    try:
        await ask(context, "POST", f"bookings/{uid}/cancel", object, json={"cancellationReason": reason})
    except Refused as refused:
        # Cal.com goes by the first date, and its words for that one would pass for the whole series.
        if not re.search("cancelled already|already been cancelled|already ended", refused.reason):
            raise
        raise CallFailure(
            "refused", "The remaining dates still stand. List the bookings, and cancel each by its own uid."
        ) from None


async def _cancel(context: Context, place: Place, reason: str) -> None:
    path = f"bookings/{place.booking.uid}/cancel"
    seat = {"seatUid": place.attendee.seat_uid} if place.attendee.seat_uid else {}
    try:
        await ask(context, "POST", path, object, json={**seat, "cancellationReason": reason})
    except Refused as refused:
        # Older self-hosted versions take no reason beside a seat.
        if not seat or "cancellationReason should not exist" not in refused.reason:
            raise
        await ask(context, "POST", path, object, json=seat)


def _types_to_list(account: Account, asked: str) -> list[int]:
    """Returns the event type that was asked for, or else all the enabled ones."""
    enabled = list(enabled_types(account))
    if enabled and not asked:
        return enabled
    return [read.event_type(account, asked)]


async def _upcoming(context: Context, kinds: list[int]) -> tuple[list[list[Place]], bool]:
    """Finds the places within reach in each upcoming booking, and says whether it looked far enough."""
    found: dict[str, list[Place]] = {}
    query = {**_type_filter(kinds), "status": "upcoming", "sortStart": "asc", "take": PAGE_SIZE}
    for skip in range(0, PAGE_SIZE * MOST_PAGES, PAGE_SIZE):
        page = await ask(context, "GET", "bookings", list[Booking], params={**query, "skip": skip})
        for booking in page:
            reached = places.within_reach(context, booking)
            if reached and booking.stands and booking.event_type_id in kinds:
                found[booking.uid] = reached
        complete = len(page) < PAGE_SIZE or len(found) > MOST_LISTED
        if complete:
            break
    return sorted(found.values(), key=lambda reached: reached[0].booking.start), complete


def _type_filter(kinds: list[int]) -> dict[str, int | str]:
    if len(kinds) == 1:
        return {"eventTypeId": kinds[0]}
    return {"eventTypeIds": ",".join(map(str, kinds))}


async def _standing(context: Context, uid: str) -> list[Booking]:
    """Fetches a booking that the caller may change or, for the uid of a series, its dates that stand."""
    places.require_caller(context)
    try:
        dates = await ask_bookings(context, "GET", f"bookings/{uid}")
    except Missing:
        dates = []
    if not dates or not all(places.is_visible(context, booking) for booking in dates):
        # One answer for all three causes, so that a caller learns nothing about others' bookings.
        whose = "" if places.reaches_all(context) else " and the caller's phone number"
        raise CallFailure(
            "refused", f"No booking of an enabled event type has that uid{whose}. List the bookings first."
        )
    standing = [booking for booking in dates if booking.stands]
    if not standing:
        raise CallFailure("refused", "That booking has already been cancelled or moved.")
    return standing


def _require_one_date(dates: list[Booking], uid: str) -> None:
    if dates[0].uid != uid:
        raise CallFailure(
            "refused", "That uid names a whole series. List the bookings again, and use the uid of one date."
        )


def _summary(context: Context, reached: list[Place], zone: ZoneInfo, *, named: bool = False) -> str:
    """Describes a booking on one line, with the uid of each of these places, and whose it is if `named`."""
    booking = reached[0].booking
    parts = [_occasion(context, booking, zone)]
    if booking.status == "pending":
        parts.append("awaiting the host's confirmation")
    uids = []
    for place in reached:
        whose = f"for {_name(place)}, " if named else ""
        uids.append(f"{whose}uid {places.uid_of(context, place)}")
    return ", ".join([*parts, "; ".join(uids)])


def _name(place: Place) -> str:
    return " ".join(place.attendee.name.split()) or "an unnamed attendee"


def _occasion(context: Context, booking: Booking, zone: ZoneInfo) -> str:
    # Not the booking's own title, which names an attendee who may be someone else.
    kind = enabled_types(context.account).get(booking.event_type_id or 0, "Appointment")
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
