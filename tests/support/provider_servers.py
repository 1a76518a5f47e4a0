"""Cal.com and Twilio on loopback, refusing what the real ones would. Both join AIRSCRIPT_ALLOW_PRIVATE.

api.post("/agents/desk/connections", calcom.connection())    # the body; keywords replace its fields
api.post("/agents/desk/connections", twilio.connection())    # `twilio` also sets AIRSCRIPT_TWILIO_URL
save_connection(admin.actor, agent="desk", provider="calcom", values=calcom.values())    # without the API

Cal.com has the event types 11 and 12, which `connection()` enables, and 13. Each is free on the hour from
09:00 to 16:00 UTC, Monday to Friday, on any date (2030-01-07 is a Monday), until that hour is booked.

calcom.bookings[uid]["attendees"]; calcom.add_booking("2030-01-07T10:00:00Z", phone="+14155550100")
twilio.messages == [{"To": …, "From": twilio.number, "Body": …}]
calcom.fault = Reply(…, status=429)    # answers everything from now on; Reply(delay=3600) hangs
calcom.requests, twilio.requests       # as in tests/support/servers.py

A console in another process needs the fixtures set up before it starts, to inherit the two variables.
"""

import json
import re
import threading
from base64 import b64encode
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from urllib.parse import parse_qsl
from uuid import uuid4
from zoneinfo import ZoneInfo, available_timezones

import pytest

from tests.support.servers import Reply

PHONE = re.compile(r"\+[1-9][0-9]{6,14}")


class Refused(Exception):
    """Takes the status, the message and, for Twilio, its error code."""


def require(condition, message, status=400, code=None):
    if not condition:
        raise Refused(status, message, code)


class Provider:
    def __init__(self, server):
        self.url, self.requests = server.url, server.requests
        self.fault = None
        self._lock = threading.Lock()
        server.route("*", self._handle)

    def connection(self, **changes):
        return {"provider": self.id, **self.values(**changes)}

    def _handle(self, request):
        try:
            with self._lock:
                return self.fault or self.answer(request)
        except Refused as refused:
            return self.error(*refused.args)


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


class Twilio(Provider):
    id = "twilio"
    # Those of the real one's form fields that this one knows.
    FIELDS = ("To", "From", "Body")

    def __init__(self, server):
        super().__init__(server)
        self.account_sid = "AC" + "0123456789abcdef" * 2
        self.auth_token = "9d41c7be02f35a68" * 2
        self.number = "+14155550199"
        self.messages = []

    def values(self, **changes):
        sender = {"account_sid": self.account_sid, "auth_token": self.auth_token, "from_number": self.number}
        return sender | changes

    def error(self, status, message, code=None):
        return Reply({"code": code, "message": message, "status": status}, status)

    def answer(self, request):
        login = b64encode(f"{self.account_sid}:{self.auth_token}".encode()).decode()
        require(request.headers["Authorization"] == f"Basic {login}", "Authenticate", 401, 20003)
        account = f"/2010-04-01/Accounts/{self.account_sid}"
        if (request.method, request.path) == ("GET", f"{account}.json"):
            return {"sid": self.account_sid, "friendly_name": "Front desk", "status": "active"}
        found = (request.method, request.path) == ("POST", f"{account}/Messages.json")
        require(found, "The requested resource was not found", 404, 20404)
        return Reply(self._send(request), 201)

    def _send(self, request):
        is_form = request.headers.get_content_type() == "application/x-www-form-urlencoded"
        form = dict(parse_qsl(request.body.decode())) if is_form else {}
        require("To" in form, "A 'To' phone number is required.", code=21604)
        require(form.keys() <= set(self.FIELDS), "Unknown parameter.", code=20001)
        require(PHONE.fullmatch(form["To"]), "Invalid 'To' Phone Number", code=21211)
        require(form.get("From") == self.number, "The 'From' number is not this account's.", code=21606)
        require("Body" in form, "Message body is required.", code=21602)
        require(len(form["Body"]) <= 1600, "The message body exceeds the 1600 character limit.", code=21617)
        self.messages.append(form)
        return {
            "sid": f"SM{uuid4().hex}",
            "account_sid": self.account_sid,
            "status": "queued",
            "direction": "outbound-api",
            "date_created": format_datetime(datetime.now(UTC)),
            "error_code": None,
            **{name.lower(): value for name, value in form.items()},
        }


@pytest.fixture
def calcom(web_server):
    return Calcom(web_server())


@pytest.fixture
def twilio(web_server, monkeypatch):
    provider = Twilio(web_server())
    monkeypatch.setenv("AIRSCRIPT_TWILIO_URL", provider.url)
    return provider
