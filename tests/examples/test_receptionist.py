"""A whole phone call to examples/receptionist, over the API."""

from datetime import UTC, datetime

import pytest

from functions_app.formats.service.disk import load_files
from functions_app.queries import toolbox
from tests.support.api_desk import Desk
from tests.support.paths import EXAMPLES

EXAMPLE = EXAMPLES / "receptionist"
CALLER = "+447700900123"
WHERE = {"event_type_id": "11", "time_zone": "Europe/London"}


@pytest.fixture
def set_clock(monkeypatch):
    return lambda *moment: monkeypatch.setattr(toolbox, "now", lambda: datetime(*moment, tzinfo=UTC))


def test_a_caller_books_a_repair(served, calcom, twilio, set_clock):
    phone, files = Desk(served, "receptionist"), load_files(EXAMPLE)[0]
    assert served.api("PUT", "/bundle", json={"files": files}).status_code == 422
    phone.put(name="Receptionist")
    phone.connect(calcom)
    phone.connect(twilio)
    assert served.api("PUT", "/bundle?force=true", json={"files": files}).status_code == 200

    set_clock(2030, 1, 7, 8, 59)
    assert phone.names(caller=CALLER) == ["hang_up", "save_name", "start_booking"]
    assert phone.call("transfer_to_staff")["error"]["code"] == "not_available"
    phone.call("save_name", {"caller_name": "A caller"})
    assert phone.call("start_booking", {"repair": "brakes"})["conversation"]["step"] == "collect"
    assert phone.call("confirm_email", {"email": "mumble"})["conversation"]["step"] == "collect"
    assert (
        phone.call("confirm_email", {"email": "Caller at example dot com"})["conversation"]["step"] == "book"
    )
    instructions = phone.tools()["instructions"]
    assert all(
        fact in instructions for fact in (CALLER, "A caller", "caller@example.com", "Monday 2030-01-07 08:59")
    )

    slots = phone.call(
        "list_slots", {**WHERE, "start": "2030-01-08T00:00:00Z", "end": "2030-01-09T00:00:00Z"}
    )
    assert "2030-01-08T10:00" in slots["reply"]
    attendee = {"attendee_name": "A caller", "attendee_email": "caller@example.com", "attendee_phone": CALLER}
    assert phone.call("book_slot", {**WHERE, **attendee, "start": "2030-01-08T10:00:00+00:00"})["ok"]
    [booking] = calcom.bookings.values()
    assert booking["attendees"][0]["phoneNumber"] == CALLER

    def text(to):
        return (phone.call("text_caller", {"to": to, "message": "See you."})["error"] or {}).get("code")

    assert text("+447700900999") == "refused"
    assert [text("+44 7700-900123") for _ in range(4)] == [None, None, None, "refused"]
    assert [message["To"] for message in twilio.messages] == [CALLER] * 3

    set_clock(2030, 1, 7, 9, 0)
    assert "transfer_to_staff" in phone.names()
    assert phone.call("transfer_to_staff")["events"] == [{"type": "transfer", "to": "+442079460000"}]

    other = phone.tools("c2")
    assert other["step"] == "greet"
    assert not any(fact in other["instructions"] for fact in (CALLER, "A caller", "caller@example.com"))
    assert (
        phone.call("text_caller", {"to": CALLER, "message": "Hi"}, "c2")["error"]["code"] == "not_available"
    )
