"""What a Cal.com account's time zone and event types mean for the admin and for the model."""

from functions_app.actions.agents import save_agent
from functions_app.integrations import PROVIDERS
from functions_app.models import Connection
from tests.support.connected_desk import CALLER

CALCOM = PROVIDERS["calcom"]
BOOKING = {"event_type_id": "11", "start": "2030-01-07T10:00", "attendee_name": "Pat Doe"}
BY_PHONE = BOOKING | {"attendee_phone": CALLER}
BY_EMAIL = BOOKING | {"attendee_email": "pat@example.com"}


def descriptions(desk):
    tools = desk.api("GET", "/agents/desk/tools").json()["tools"]
    return {tool["name"]: tool["description"] for tool in tools}


def test_times_are_read_and_shown_in_the_agents_zone_once_it_has_one(calendar, calcom):
    assert all("shown in Europe/London" in text for text in descriptions(calendar).values())
    save_agent(calendar.actor, slug="desk", time_zone="America/New_York")
    assert all("shown in America/New_York" in text for text in descriptions(calendar).values())

    slots = calendar.reply("list_slots", event_type_id="11", start="2030-01-07T10:00", end="2030-01-07")
    assert slots.splitlines()[1] == "- Monday 2030-01-07T10:00:00-05:00 to 10:30"
    booking = calcom.bookings[calendar.reply("create_booking", **BY_PHONE).split()[-1]]
    assert booking["start"] == "2030-01-07T15:00:00.000Z"

    booking["attendees"][0]["timeZone"] = "Asia/Tokyo"
    assert "T10:00:00-05:00 (America/New_York)" in calendar.reply("list_bookings")
    moved = calendar.reply("reschedule_booking", booking_uid=booking["uid"], start="2030-01-07T11:00")
    assert calcom.bookings[moved.split()[-1]]["start"] == "2030-01-07T16:00:00.000Z"


def test_the_admin_sees_the_accounts_zone_and_is_warned_if_the_agents_clocks_differ(desk, calcom):
    calcom.time_zone = "Asia/Calcutta"
    settings = desk.connect(calcom).settings
    assert CALCOM.facts(settings) == [("Time zone", "Asia/Calcutta")]
    assert CALCOM.warnings(settings, time_zone="Asia/Kolkata") == []
    [chosen] = CALCOM.warnings(settings, time_zone="America/New_York")
    assert "is Asia/Calcutta" in chosen and "shown in America/New_York" in chosen
    [default] = CALCOM.warnings(settings, time_zone="UTC")
    assert "shown in Asia/Calcutta" in default and "Set the agent's time zone" in default


def test_the_admin_is_warned_of_what_the_enabled_event_types_require(desk, calcom):
    calcom.add_event_type(14, "Intake", email="required", questions=["Insurer"], sms_reminder=True)
    calcom.add_event_type(15, "Review", verifies_email=True)
    assert CALCOM.warnings(desk.connect(calcom).settings, time_zone="Europe/London") == []
    settings = desk.connect(calcom, event_type_ids=[11, 14, 15]).settings
    questions, code, email = CALCOM.warnings(settings, time_zone="Europe/London")
    assert "cannot book “Intake”, which requires an answer to “Insurer”." in questions
    assert "cannot book “Review”" in code
    assert "email address is required to book “Intake”," in email


def test_the_model_is_told_what_to_ask_for_beforehand_and_when_it_did_not(calendar, calcom):
    calcom.add_event_type(11, "Course", email="required", sms_reminder=True, dates=4)
    calcom.add_event_type(12, "Intake", questions=["Insurer"])
    calendar.connect(calcom, id=calendar.account.id)
    assert descriptions(calendar)["create_booking"].endswith(
        "For 11, ask for the caller's email address first. For 11, a phone number is needed. "
        "Booking 11 books a series of 4 dates."
    )
    no_email = calendar.failure("create_booking", **BY_PHONE)
    assert no_email.startswith("invalid_arguments: This event type needs an email address. Ask the caller")
    assert "give it as attendee_phone" in calendar.failure("create_booking", caller=None, **BY_EMAIL)
    unanswered = calendar.failure("create_booking", **BY_EMAIL | {"event_type_id": "12"})
    assert "An admin must make them optional" in unanswered and "insurer" in unanswered
    assert not calcom.bookings


def test_a_connection_that_was_stored_without_rules_still_books(calendar, calcom):
    row = Connection.objects.get()
    del row.settings["booking_rules"]
    row.save()
    calcom.add_event_type(11, "Consultation", email="required")
    assert CALCOM.warnings(row.settings, time_zone="Europe/London") == []
    assert "needs an email address" in calendar.failure("create_booking", **BY_PHONE)
    assert calendar.reply("create_booking", **BY_EMAIL).startswith("Booked")


def test_a_booking_by_email_gets_the_callers_number_if_calcom_takes_it(calendar, calcom):
    calcom.add_event_type(11, "Consultation", phone="optional")
    callers = {"+1 (415) 555-0177": "+14155550177", "+266696687": None, "5550177": None, "+11115550177": None}
    for hour, (caller, attached) in enumerate(callers.items(), 10):
        reply = calendar.reply(
            "create_booking", caller=caller, **BY_EMAIL | {"start": f"2030-01-07T{hour}:00"}
        )
        assert calcom.bookings[reply.split()[-1]]["attendees"][0].get("phoneNumber") == attached
    assert "T10:00" in calendar.reply("list_bookings", caller="+14155550177")
    mistyped = calendar.failure("create_booking", **BY_PHONE | {"attendee_phone": "+11115550177"})
    assert "does not accept this attendee_phone" in mistyped
