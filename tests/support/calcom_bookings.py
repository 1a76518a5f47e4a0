"""What the Cal.com stand-in keeps, and how the real API writes it.

After output.service.ts under apps/api/v2/src/platform/bookings/2024-08-13/ of calcom/cal.diy, and the
booking-fields.ts transformer of its event types.
"""

import json
from dataclasses import dataclass
from datetime import UTC


@dataclass
class Rules:
    """An event type's settings. `email` and `phone` are "required", "optional" or "hidden"."""

    seats: int = 0
    # How many weekly dates one booking makes.
    dates: int = 1
    # A new event type at Cal.com requires an email.
    email: str = "optional"
    phone: str = "hidden"
    # The labels of its own required questions.
    questions: tuple = ()
    # A workflow that texts the attendee adds a required field, for which the API has no type.
    sms_reminder: bool = False
    verifies_email: bool = False
    needs_confirmation: bool = False


def event_type_output(id, title, minutes, rules):
    recurrence = {"frequency": "weekly", "interval": 1, "occurrences": rules.dates}
    seats = {"seatsPerTimeSlot": rules.seats, "showAttendeeInfo": False, "showAvailabilityCount": True}
    return {
        "id": id,
        "ownerId": 1,
        "title": title,
        "slug": slug(title),
        "lengthInMinutes": minutes,
        "bookingFields": _booking_fields(rules),
        "recurrence": recurrence if rules.dates > 1 else None,
        "seats": seats if rules.seats else {"disabled": True},
        "requiresBookerEmailVerification": rules.verifies_email,
    }


def _booking_fields(rules):
    def built_in(slug, kind, state):
        flags = {"required": state == "required", "hidden": state == "hidden"}
        return {"isDefault": True, "slug": slug, "type": kind, **flags}

    fields = [
        {"isDefault": True, "slug": "name", "type": "name", "required": True},
        built_in("email", "email", rules.email),
        built_in("attendeePhoneNumber", "phone", rules.phone),
        built_in("location", "radioInput", "optional"),
        built_in("title", "text", "hidden") | {"required": True},
        built_in("notes", "textarea", "optional"),
        built_in("guests", "multiemail", "optional"),
        built_in("rescheduleReason", "textarea", "optional"),
    ]
    for label in rules.questions:
        fields.append(built_in(slug(label), "text", "required") | {"isDefault": False, "label": label})
    if rules.sms_reminder:
        stored = {"name": "smsReminderNumber", "type": "phone", "required": True, "editable": "system"}
        fields.append({"type": "unknown", "slug": "unknown", "bookingField": json.dumps(stored)})
    return fields


def booking_output(booking, rules):
    """Writes a stored booking. Its attendees' numbers end up in another place for each kind."""
    output = {name: value for name, value in booking.items() if name != "responses"}
    if rules.seats:
        return output | {"attendees": [_seated(who) for who in booking["attendees"]]}
    names = ["name", "email", "timeZone"]
    if "recurringBookingUid" not in booking:
        names.append("phoneNumber")
    attendees = [_person(who, names) for who in booking["attendees"]]
    return output | {"attendees": attendees, "bookingFieldsResponses": booking["responses"]}


def responses_of(who):
    responses = {"name": who["name"], "email": who.get("email", "")}
    if "phoneNumber" in who:
        responses["attendeePhoneNumber"] = who["phoneNumber"]
    return responses


def _seated(who):
    responses = responses_of(who) if "seatUid" in who else {"name": "unknown", "email": "unknown"}
    del responses["email"]
    person = _person(who, ["name", "email", "timeZone", "seatUid"])
    return person | {"bookingFieldsResponses": responses, "metadata": {}}


def _person(who, names):
    return {name: who[name] for name in names if name in who} | {"language": "en", "absent": False}


def slug(title):
    return title.lower().replace(" ", "-")


def stamp(moment, zone=UTC):
    return moment.astimezone(zone).isoformat(timespec="milliseconds").replace("+00:00", "Z")
