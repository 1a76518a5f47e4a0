"""The parts of Cal.com's answers that we read."""

from datetime import UTC, datetime
from typing import Annotated

from pydantic import AliasChoices, AliasPath, AwareDatetime, BaseModel, ConfigDict, Field, Json
from pydantic.alias_generators import to_camel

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


class BookingField(_Shape):
    """Something that an event type asks of whoever books it."""

    slug: str = Field("", validation_alias=AliasChoices("slug", "name"))
    label: str | None = None
    required: bool | None = None
    hidden: bool | None = None
    # A field that the API has no type for comes as JSON text, inside one whose slug is "unknown".
    booking_field: Json["BookingField"] | None = None


class EventType(_Shape):
    id: int
    title: str
    length_in_minutes: int
    booking_fields: list[BookingField] | None = None
    requires_booker_email_verification: bool | None = None
    occurrences: int | None = Field(None, validation_alias=AliasPath("recurrence", "occurrences"))


class Slot(_Shape):
    start: _Time
    end: _Time
    # Only for an event type with seats, whose full slots are listed too.
    seats_remaining: int | None = None

    @property
    def is_full(self) -> bool:
        return self.seats_remaining is not None and self.seats_remaining <= 0


class Answers(_Shape):
    """What was entered for a booking, or for one seat."""

    email: str | None = None
    attendee_phone_number: str | None = None
    # The email addresses of those whom the booker has invited.
    guests: list[str] | None = None


class Attendee(_Shape):
    name: str = ""
    email: str | None = None
    # Only in a booking that neither has seats nor recurs.
    phone_number: str | None = None
    # These two only in a booking with seats. Someone who was added without a seat has no seat_uid.
    seat_uid: str | None = None
    booking_fields_responses: Answers | None = None


class Booking(_Shape):
    """One date. With seats it is shared, under one uid, by everyone who has booked that date."""

    uid: str
    start: _Time
    status: str = "accepted"
    event_type_id: int | None = Field(
        None, validation_alias=AliasChoices(AliasPath("eventType", "id"), "eventTypeId")
    )
    attendees: list[Attendee] = []
    booking_fields_responses: Answers | None = None
    # The seat that this request has just booked or moved.
    seat_uid: str | None = None

    @property
    def stands(self) -> bool:
        return self.status not in ("cancelled", "rejected")

    @property
    def has_seats(self) -> bool:
        return any(attendee.seat_uid or attendee.booking_fields_responses for attendee in self.attendees)

    @property
    def booker(self) -> Attendee:
        """The attendee who made a booking without seats. Any others are guests."""
        answers = self.booking_fields_responses or Answers()
        for attendee in self.attendees:
            if answers.email and attendee.email == answers.email:
                return attendee
        return next(iter(self.attendees), Attendee())

    @property
    def is_shared(self) -> bool:
        """Says whether someone has joined with a number of their own, and not as the booker's guest.

        So looks a class once seats are turned off for its event type: Cal.com then names no seats.
        """
        guests = (self.booking_fields_responses or Answers()).guests or ()
        others = [attendee for attendee in self.attendees if attendee is not self.booker]
        return any(other.phone_number and other.email not in guests for other in others)

    def number_of(self, attendee: Attendee) -> str | None:
        """Finds an attendee's phone number, which each kind of booking keeps in another place."""
        answers = attendee.booking_fields_responses
        if not self.has_seats and attendee is self.booker:
            answers = self.booking_fields_responses
        return attendee.phone_number or (answers or Answers()).attendee_phone_number
