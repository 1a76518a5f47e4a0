"""Whose place in a booking a caller may see or change.

Everyone with a seat at one time shares one booking, and Cal.com takes a cancellation that names no seat
as the host's, for all of them. So a seat is never guessed, not even when only one is left: a request that is
sent twice would then take someone else's.
"""

from dataclasses import dataclass

from functions_app.failures import CallFailure
from functions_app.integrations.calcom.event_types import enabled_types
from functions_app.integrations.calcom.shapes import Attendee, Booking
from functions_app.integrations.phones import is_known_number, same_number
from functions_app.integrations.provider import Context


@dataclass(frozen=True)
class Place:
    """One seat of a booking, or the whole of a booking that has no seats."""

    booking: Booking
    attendee: Attendee


def reaches_all(context: Context) -> bool:
    return bool(context.account.settings["all_bookings"])


def require_caller(context: Context) -> None:
    if not (reaches_all(context) or is_known_number(context.caller)):
        raise _refused("Only the caller's own bookings can be reached, and the caller's number is not known.")


def is_visible(context: Context, booking: Booking) -> bool:
    if booking.event_type_id not in enabled_types(context.account):
        return False
    return reaches_all(context) or bool(_callers(context, booking))


def within_reach(context: Context, booking: Booking) -> list[Place]:
    """Lists the places in a booking that the caller may see."""
    if not is_visible(context, booking):
        return []
    attendees = _callers(context, booking)
    if not booking.has_seats:
        return [Place(booking, next(iter(attendees), booking.booker))]
    if reaches_all(context):
        # Someone without a seat has no uid of their own, and the booking's could name the caller's seat.
        attendees = [attendee for attendee in booking.attendees if attendee.seat_uid]
    return [Place(booking, attendee) for attendee in attendees]


def just_booked(booking: Booking) -> Place:
    """Gives the place that a request has just booked or moved, from Cal.com's answer to it."""
    if not booking.seat_uid:
        # Cal.com may leave the seat blank, and the first attendee of a class can be anyone.
        return Place(booking, Attendee())
    for attendee in booking.attendees:
        if attendee.seat_uid == booking.seat_uid:
            return Place(booking, attendee)
    return Place(booking, Attendee.model_validate({"seatUid": booking.seat_uid}))


def uid_of(context: Context, place: Place) -> str:
    """Gives the model's name for a place. It includes the seat, unless the caller's number tells that."""
    booking, seat = place.booking, place.attendee.seat_uid
    if not seat or _callers(context, booking) == [place.attendee]:
        return booking.uid
    return f"{booking.uid}:{seat}"


def to_change(context: Context, booking: Booking, seat: str | None) -> Place:
    """Picks the one place that a cancellation or a move is for, or refuses. The booking must be visible."""
    places = within_reach(context, booking)
    if seat:
        places = [place for place in places if place.attendee.seat_uid == seat]
        if not places:
            raise _refused("That seat is not, or no longer, in this booking. List the bookings again.")
        return places[0]
    if booking.has_seats or not booking.attendees:
        return _callers_seat(context, booking)
    if booking.is_shared:
        raise _refused(
            "Several people have booked this time together, and a change would be for all of them, "
            "so nothing was changed. Staff must change it in Cal.com."
        )
    return places[0]


def _callers_seat(context: Context, booking: Booking) -> Place:
    if not any(attendee.seat_uid for attendee in booking.attendees):
        raise _refused(
            "Cal.com does not say whose seats this booking has, so nothing was changed. "
            "Staff must change it in Cal.com."
        )
    own = _callers(context, booking)
    if len(own) != 1 or not own[0].seat_uid:
        raise _refused(
            "That booking has seats, and the caller's number does not tell which one is meant, so nothing "
            "was changed. Ask whose seat it is, list the bookings again, and use the uid beside that name."
        )
    return Place(booking, own[0])


def _callers(context: Context, booking: Booking) -> list[Attendee]:
    """Lists the attendees who have the caller's number. A parent may have booked several."""
    return [each for each in booking.attendees if same_number(booking.number_of(each), context.caller)]


def _refused(message: str) -> CallFailure:
    return CallFailure("refused", message)
