"""Cal.com on loopback, refusing what the real one would. See also provider_servers.py."""

import json
import re
from datetime import UTC, datetime, timedelta
from uuid import uuid4
from zoneinfo import ZoneInfo, available_timezones

import pytest

from tests.support.provider_servers import PHONE, Provider, require
from tests.support.servers import Reply


class Calcom(Provider):
    id = "calcom"
    ERRORS = {400: "BadRequestException", 401: "UnauthorizedException", 404: "NotFoundException"}

    def __init__(self, server):
        super().__init__(server)
        self.base_url = f"{self.url}/v2"
        self.api_key = "cal_live_5f1c0a77d2e94b6b8e03a9c4"
        self.event_types = {11: ("Consultation", 30), 12: ("Check-up", 60), 13: ("Staff meeting", 45)}
        self.bookings = {}

    def values(self, **changes):
        return {"api_key": self.api_key, "base_url": self.base_url, "event_type_ids": [11, 12], **changes}

    def add_booking(self, start, *, phone=None, event_type=11, name="Pat Doe", zone="UTC", **more):
        title, minutes = self.event_types[event_type]
        begins = datetime.fromisoformat(start)
        attendee = {"name": name, "email": "pat@example.com", "timeZone": zone, "absent": False}
        booking = {
            "id": len(self.bookings) + 1,
            "uid": uuid4().hex[:22],
            "title": f"{title} between Front Desk and {name}",
            "status": "accepted",
            "start": _stamp(begins),
            "end": _stamp(begins + timedelta(minutes=minutes)),
            "duration": minutes,
            "eventTypeId": event_type,
            "eventType": {"id": event_type, "slug": title.lower()},
            "attendees": [attendee | ({"phoneNumber": phone} if phone else {})],
            **more,
        }
        self.bookings[booking["uid"]] = booking
        return booking

    def error(self, status, message, code=None):
        error = {"code": self.ERRORS.get(status, "HttpException"), "message": message}
        return Reply({"status": "error", "error": error}, status)

    def answer(self, request):
        require(request.headers["Authorization"] == f"Bearer {self.api_key}", "Invalid API Key", 401)
        for pattern, version, status, handle in (
            ("GET /v2/me", None, 200, self._me),
            ("GET /v2/event-types", "2024-06-14", 200, self._event_types),
            ("GET /v2/slots", "2024-09-04", 200, self._slots),
            ("GET /v2/bookings", "2024-08-13", 200, self._list),
            ("POST /v2/bookings", "2024-08-13", 201, self._book),
            ("GET /v2/bookings/([^/]+)", "2024-08-13", 200, self._find),
            ("POST /v2/bookings/([^/]+)/cancel", "2024-08-13", 200, self._cancel),
            ("POST /v2/bookings/([^/]+)/reschedule", "2024-08-13", 201, self._reschedule),
        ):
            match = re.fullmatch(pattern, f"{request.method} {request.path}")
            if match and version in (None, request.headers["cal-api-version"]):
                return Reply({"status": "success", "data": handle(request, *match.groups())}, status)
        return self.error(404, f"Cannot {request.method} {request.path}")

    def _me(self, request):
        return {"id": 1, "username": "desk", "email": "desk@example.com", "timeZone": "Europe/London"}

    def _event_types(self, request):
        return [
            {"id": id, "title": title, "slug": title.lower(), "lengthInMinutes": minutes}
            for id, (title, minutes) in self.event_types.items()
        ]

    def _slots(self, request):
        query = _fields(request.query, "eventTypeId start end", "timeZone format")
        require(query["eventTypeId"] in map(str, self.event_types), "Event Type not found", 404)
        length = timedelta(minutes=self.event_types[int(query["eventTypeId"])][1])
        start, end, zone = _utc(query["start"]), _utc(query["end"]), _zone(query.get("timeZone", "UTC"))
        hour, days = start.replace(minute=0, second=0), {}
        while hour <= end:
            if hour >= start and self._is_free(hour):
                slot = {"start": _stamp(hour, zone)}
                if query.get("format") == "range":
                    slot["end"] = _stamp(hour + length, zone)
                days.setdefault(slot["start"][:10], []).append(slot)
            hour += timedelta(hours=1)
        return days

    def _is_free(self, hour):
        taken = any(b["start"] == _stamp(hour) and b["status"] != "cancelled" for b in self.bookings.values())
        return hour.weekday() < 5 and 9 <= hour.hour <= 16 and not (hour.minute or hour.second or taken)

    def _require_free(self, start):
        require(
            self._is_free(_utc(start)), "User either already has booking at this time or is not available"
        )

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
        return found[skip : skip + take]

    def _book(self, request):
        body = _fields(_json(request), "eventTypeId start attendee")
        who = _fields(body["attendee"], "name timeZone", "email phoneNumber language")
        require(type(body["eventTypeId"]) is int, "eventTypeId must be an integer number")
        require(body["eventTypeId"] in self.event_types, "Event type not found", 404)
        require("email" in who or "phoneNumber" in who, "Attendee must have at least one contact method")
        require("@" in who.get("email", "@"), "email must be an email")
        require("phoneNumber" not in who or PHONE.fullmatch(who["phoneNumber"]), "invalid_number")
        _zone(who["timeZone"])
        self._require_free(body["start"])
        return self.add_booking(body["start"], event_type=body["eventTypeId"], attendees=[who])

    def _find(self, request, uid):
        require(uid in self.bookings, f"Booking with uid={uid} was not found in the database", 404)
        return self.bookings[uid]

    def _cancel(self, request, uid):
        body = _fields(_json(request), "", "cancellationReason seatUid")
        return self._release(self._find(request, uid), body)

    def _reschedule(self, request, uid):
        body, old = _fields(_json(request), "start", "reschedulingReason seatUid"), self._find(request, uid)
        self._require_free(body["start"])
        movers = [who for who in old["attendees"] if body.get("seatUid") in (None, who.get("seatUid"))]
        start = body.pop("start")
        self._release(old, body)
        return self.add_booking(start, event_type=old["eventTypeId"], attendees=movers)

    def _release(self, booking, body):
        require(booking["status"] != "cancelled", "This booking has already been cancelled.")
        if "seatUid" in body:
            booking["attendees"] = [who for who in booking["attendees"] if who["seatUid"] != body["seatUid"]]
        else:
            booking.update(body, status="cancelled")
        return booking


def _json(request):
    require(request.headers.get_content_type() == "application/json", "The body must be JSON")
    return json.loads(request.body)


def _fields(given, required, optional=""):
    for name in required.split():
        require(given.get(name), f"{name} should not be empty")
    for name in given:
        require(name in f"{required} {optional}".split(), f"property {name} should not exist")
    return given


def _utc(text):
    require(re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z", text), "Must be ISO 8601 in UTC")
    return datetime.fromisoformat(text)


def _zone(name):
    require(name in available_timezones(), "timeZone must be a valid IANA time-zone")
    return ZoneInfo(name)


def _stamp(moment, zone=UTC):
    return moment.astimezone(zone).isoformat(timespec="milliseconds").replace("+00:00", "Z")


@pytest.fixture
def calcom(web_server):
    return Calcom(web_server())
