"""Cal.com's API v2 on loopback, answering and refusing as its source does. See also provider_servers.py.

It has the event types 11 and 12, which `connection()` enables, and 13. Each is free on the hour from 09:00 to
16:00 UTC, Monday to Friday, on any date (2030-01-07 is a Monday), until that hour is booked.

calcom.add_event_type(14, "Yoga", seats=3, dates=2, email="required")    # the fields of Rules
calcom.add_booking("2030-01-07T10:00:00Z", phone="+14155550100")         # or a seat, if the type has seats
calcom.bookings[uid]["attendees"]                                        # as stored, not as answered

It follows calcom/cal.diy and calcom/cal.com: the services and inputs of bookings 2024-08-13 and of slots
2024-09-04, the API's exception filters, and handleCancelBooking, handleSeats and getBookingResponsesSchema
under packages/features/bookings/lib. The key's owner is the host of every event type.
"""

import json
import re
from collections import defaultdict
from datetime import UTC, datetime, time, timedelta
from uuid import uuid4
from zoneinfo import ZoneInfo, available_timezones

import phonenumbers
import pytest

from tests.support.calcom_bookings import Rules, booking_output, event_type_output, responses_of, slug, stamp
from tests.support.provider_servers import Provider, require
from tests.support.servers import Reply

# An error from below the API's own layer has no envelope, and one from a schema has no details.
BARE, SCHEMA = "bare", "schema"
ERRORS = {400: "BadRequest", 401: "Unauthorized", 403: "Forbidden", 404: "NotFound", 409: "Conflict"}


class Calcom(Provider):
    id = "calcom"

    def __init__(self, server):
        super().__init__(server)
        self.base_url = f"{self.url}/v2"
        self.api_key = "cal_live_5f1c0a77d2e94b6b8e03a9c4"
        self.time_zone = "Europe/London"
        self.event_types = {11: ("Consultation", 30), 12: ("Check-up", 60), 13: ("Staff meeting", 45)}
        self.rules = defaultdict(Rules)
        self.bookings = {}
        # Older versions neither need nor take a reason for cancelling a seat.
        self.is_old = False

    def values(self, **changes):
        return {"api_key": self.api_key, "base_url": self.base_url, "event_type_ids": [11, 12], **changes}

    def add_event_type(self, id, title, minutes=60, **rules):
        self.event_types[id] = (title, minutes)
        self.rules[id] = Rules(**rules)

    def add_booking(self, start, *, phone=None, event_type=11, name="Pat Doe", zone="UTC", **more):
        who = {"name": name, "email": f"{slug(name)}@example.com", "timeZone": zone}
        if phone:
            who["phoneNumber"] = phone
        booking = self._place(event_type, datetime.fromisoformat(start), who)
        booking.update(more)
        return booking

    def output(self, booking):
        return booking_output(booking, self.rules[booking["eventTypeId"]])

    def error(self, status, message, code=None):
        if code == BARE:
            return Reply({"statusCode": status, "message": message}, status)
        name = ERRORS.get(status, "Http")
        details = {"message": message, "error": name, "statusCode": status}
        error = {"code": f"{name}Exception", "message": message, "details": details}
        if code == SCHEMA:
            error = {"code": "BAD_REQUEST", "message": message}
        return Reply({"status": "error", "timestamp": stamp(datetime.now(UTC)), "error": error}, status)

    def answer(self, request):
        require(request.headers["Authorization"] == f"Bearer {self.api_key}", "Invalid API Key", 401)
        for pattern, version, status, handle in (
            ("GET /v2/me", None, 200, self._me),
            ("GET /v2/event-types", "2024-06-14", 200, self._event_types),
            ("GET /v2/slots", "2024-09-04", 200, self._slots),
            ("GET /v2/bookings", "2024-08-13", 200, self._list),
            ("POST /v2/bookings", "2024-08-13", 201, self._book),
            ("GET /v2/bookings/([^/]+)", "2024-08-13", 200, self._get),
            ("POST /v2/bookings/([^/]+)/cancel", "2024-08-13", 200, self._cancel),
            ("POST /v2/bookings/([^/]+)/reschedule", "2024-08-13", 201, self._reschedule),
        ):
            match = re.fullmatch(pattern, f"{request.method} {request.path}")
            if match and version in (None, request.headers["cal-api-version"]):
                return Reply({"status": "success", "data": handle(request, *match.groups())}, status)
        return self.error(404, f"Cannot {request.method} {request.path}")

    def _me(self, request):
        return {"id": 1, "username": "desk", "email": "desk@example.com", "timeZone": self.time_zone}

    def _event_types(self, request):
        return [event_type_output(id, *kind, self.rules[id]) for id, kind in self.event_types.items()]

    def _slots(self, request):
        query = _fields(request.query, "eventTypeId start end", "timeZone format")
        require(query["eventTypeId"] in map(str, self.event_types), "Event Type not found", 404)
        kind = int(query["eventTypeId"])
        start, end, zone = _utc(query["start"]), _utc(query["end"]), _zone(query.get("timeZone", "UTC"))
        if end.astimezone(zone).time() == time.min:
            end += timedelta(days=1, seconds=-1)
        hour, days = start.replace(minute=0, second=0), {}
        while hour <= end:
            if hour >= start and self._is_open(kind, hour):
                slot = self._slot(kind, hour, zone, query.get("format"))
                days.setdefault(slot["start"][:10], []).append(slot)
            hour += timedelta(hours=1)
        return days

    def _slot(self, kind, hour, zone, format):
        slot = {"start": stamp(hour, zone)}
        if format == "range":
            slot["end"] = stamp(hour + timedelta(minutes=self.event_types[kind][1]), zone)
        seats = self.rules[kind].seats
        if seats:
            booked = len(self._attendees_at(hour))
            slot |= {"seatsBooked": booked, "seatsRemaining": seats - booked, "seatsTotal": seats}
        return slot

    def _at(self, hour):
        standing = (booking for booking in self.bookings.values() if booking["status"] != "cancelled")
        return next((booking for booking in standing if booking["start"] == stamp(hour)), None)

    def _attendees_at(self, hour):
        return (self._at(hour) or {}).get("attendees", [])

    def _is_open(self, kind, hour):
        """Says whether the host is available. A class, even a full one, leaves them so for its type."""
        booking = self._at(hour)
        if booking and not (self.rules[kind].seats and booking["eventTypeId"] == kind):
            return False
        return hour.weekday() < 5 and 9 <= hour.hour <= 16 and not (hour.minute or hour.second)

    def _require_open(self, kind, start, who):
        require(start.year >= 2020, "Attempting to book a meeting in the past.")
        taken = "User either already has booking at this time or is not available"
        require(self._is_open(kind, start), taken)
        emails = [each["email"] for each in self._attendees_at(start)]
        require(who["email"] not in emails, "already_signed_up_for_this_booking_error", 409, BARE)

    def _list(self, request):
        query = _fields(request.query, "", "status eventTypeId eventTypeIds sortStart take skip")
        take, skip = int(query.get("take", 100)), int(query.get("skip", 0))
        require(1 <= take <= 250, "take must not be greater than 250")
        kinds = query.get("eventTypeId") or query.get("eventTypeIds")
        found = [
            booking
            for booking in self.bookings.values()
            if (not kinds or str(booking["eventTypeId"]) in kinds.split(","))
            and (query.get("status") != "upcoming" or booking["status"] != "cancelled")
        ]
        found.sort(key=lambda booking: booking["start"], reverse=query.get("sortStart") != "asc")
        return [self.output(booking) for booking in found[skip : skip + take]]

    def _book(self, request):
        body = _fields(_json(request), "eventTypeId start attendee", "bookingFieldsResponses metadata")
        kind, start = body["eventTypeId"], _utc(body["start"])
        require(type(kind) is int, "eventTypeId must be an integer number")
        require(kind in self.event_types, f"Event type with id {kind} not found.", 404)
        rules = self.rules[kind]
        who = _attendee(body, rules)
        if rules.dates == 1:
            return self._book_date(kind, start, who)
        series = str(uuid4())
        weeks = [start + timedelta(weeks=week) for week in range(rules.dates)]
        return [self._book_date(kind, week, who, recurringBookingUid=series) for week in weeks]

    def _book_date(self, kind, start, who, **series):
        self._require_open(kind, start, who)
        seats = self.rules[kind].seats
        has_room = not seats or len(self._attendees_at(start)) < seats
        if series:
            require(has_room, "booking_seats_full_error", 409, BARE)
        require(has_room, "No more seats left at this seated booking.", 409)
        return self._placed(self._place(kind, start, who, **series))

    def _place(self, kind, start, who, **more):
        """Stores a booking, or adds a seat to the one that is there."""
        title, minutes = self.event_types[kind]
        rules = self.rules[kind]
        if rules.seats:
            who = {"seatUid": str(uuid4()), **who}
            if booking := self._at(start):
                booking["attendees"].append(who)
                return booking
        booking = {
            "id": len(self.bookings) + 1,
            "uid": uuid4().hex[:22],
            "title": f"{title} between Front Desk and {who['name']}",
            "status": "pending" if rules.needs_confirmation else "accepted",
            "start": stamp(start),
            "end": stamp(start + timedelta(minutes=minutes)),
            "duration": minutes,
            "eventTypeId": kind,
            "eventType": {"id": kind, "slug": slug(title)},
            "attendees": [who],
            "responses": responses_of(who),
            **more,
        }
        self.bookings[booking["uid"]] = booking
        return booking

    def _placed(self, booking):
        """Answers a request that has just added the booking's last attendee."""
        seat = booking["attendees"][-1].get("seatUid")
        return self.output(booking) | ({"seatUid": seat} if seat else {})

    def _find(self, uid):
        require(uid in self.bookings, f"Booking with uid={uid} was not found in the database", 404)
        return self.bookings[uid]

    def _series(self, uid):
        return [booking for booking in self.bookings.values() if booking.get("recurringBookingUid") == uid]

    def _get(self, request, uid):
        return [self.output(booking) for booking in self._series(uid)] or self.output(self._find(uid))

    def _cancel(self, request, uid):
        body = _json(request)
        is_old_seat = self.is_old and "seatUid" in body
        _fields(body, "", "seatUid" if is_old_seat else "seatUid cancellationReason")
        dates = self._series(uid) or [self._find(uid)]
        seat = _seat(dates[0], body, 400)
        require(
            not seat or uid in self.bookings, "Invalid seatUid: this seat does not belong to this booking."
        )
        require(dates[0]["status"] != "cancelled", "This booking has already been cancelled.", code=BARE)
        reason = body.get("cancellationReason", "").strip()
        require(reason or is_old_seat, "Cancellation reason is required", code=BARE)
        for booking in dates:
            self._release(booking, seat)
            if not seat:
                booking["cancellationReason"] = reason
        return self._get(request, uid)

    def _reschedule(self, request, uid):
        body, old = _json(request), self._find(uid)
        _fields(body, "start", "seatUid" if "seatUid" in body else "reschedulingReason")
        kind, start, seat = old["eventTypeId"], _utc(body["start"]), _seat(old, body, 404)
        require(old["status"] != "cancelled", f"Can't reschedule booking with uid={uid}: it is cancelled.")
        unnamed = f"Booking with uid={uid} is a seated booking which means you have to provide seatUid."
        require(seat or not self.rules[kind].seats, unnamed)
        # Nothing counts the seats at the new time.
        first, *others = [seat] if seat else old["attendees"]
        self._require_open(kind, start, first)
        self._release(old, seat)
        series = {name: old[name] for name in ("recurringBookingUid",) if name in old}
        new = self._place(kind, start, first, **series)
        new["attendees"] += others
        return self._placed(new)

    def _release(self, booking, seat):
        """Takes one seat out of a booking or, without one, cancels it for everyone."""
        if seat:
            booking["attendees"].remove(seat)
        elif self.rules[booking["eventTypeId"]].seats:
            booking["attendees"] = []
        if not (seat and booking["attendees"]):
            booking["status"] = "cancelled"


def _seat(booking, body, status):
    if "seatUid" not in body:
        return None
    seats = [who for who in booking["attendees"] if who.get("seatUid") == body["seatUid"]]
    require(seats, "Invalid seatUid: this seat does not exist or has already been cancelled.", status)
    return seats[0]


def _attendee(body, rules):
    """Holds a new booking to the event type's fields, and gives its attendee as stored."""
    who = _fields(body["attendee"], "name timeZone", "email phoneNumber language")
    email, phone = who.get("email"), who.get("phoneNumber")
    _zone(who["timeZone"])
    require(email or phone, "Attendee must have at least one contact method (email or phone number)")
    require(
        phone or not rules.sms_reminder, "Missing attendee phone number - it is required by the event type."
    )
    for name in map(slug, rules.questions):
        missing = f"Missing required booking field response: {name} - it is required by the event type."
        require(name in body.get("bookingFieldsResponses", {}), missing)
    for holds, problem in (
        (email or rules.email != "required", "{email}error_required_field"),
        (not email or "@" in email, "{email}email_validation_error"),
        (phone or rules.phone != "required", "{attendeePhoneNumber}error_required_field"),
        (not phone or rules.phone == "hidden" or _is_real(phone), "{attendeePhoneNumber}invalid_number"),
    ):
        require(holds, f"responses - {problem}, ", code=SCHEMA)
    return who | {"email": email or f"{phone[1:]}@sms.cal.com"}


def _is_real(phone):
    return phone.startswith("+") and phonenumbers.is_valid_number(phonenumbers.parse(phone))


def _json(request):
    require(request.headers.get_content_type() == "application/json", "Body is required")
    return json.loads(request.body)


def _fields(given, required, optional=""):
    for name in required.split():
        require(given.get(name), f"{name} property is wrong,{name} should not be empty")
    for name in given:
        is_known = name in f"{required} {optional}".split()
        require(is_known, f"{name} property is wrong,property {name} should not exist ")
    return given


def _utc(text):
    require(re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z", text), "Must be ISO 8601 in UTC")
    return datetime.fromisoformat(text)


def _zone(name):
    require(name in available_timezones(), "timeZone must be a valid IANA time-zone")
    return ZoneInfo(name)


@pytest.fixture
def calcom(web_server):
    return Calcom(web_server())
