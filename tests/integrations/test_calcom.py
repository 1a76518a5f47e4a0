"""The Cal.com actions, called through the API."""

from datetime import UTC, datetime, timedelta

from functions_app.actions.connections import disconnect
from functions_app.integrations import exchange
from tests.support.acting import assert_has_not_acted, assert_may_have_acted
from tests.support.connected_desk import CALLER
from tests.support.servers import Reply
from vault.models import Secret

MONDAY = {"event_type_id": "11", "start": "2030-01-07", "end": "2030-01-07", "time_zone": "Europe/Paris"}
BOOKING = {
    "event_type_id": "11",
    "start": "2030-01-07T10:00:00+01:00",
    "attendee_name": "Pat Doe",
    "attendee_phone": "+1 415-555-0100",
    "time_zone": "Europe/Paris",
}
NINE, TEN = "2030-01-07T09:00:00Z", "2030-01-07T10:00:00Z"
SOMEONE_ELSE = "+14155550111"


def posts(calcom):
    return [request for request in calcom.requests if request.method == "POST"]


def test_slots_are_listed_in_the_asked_zone_and_book_nothing(calendar, calcom):
    lines = calendar.reply("list_slots", **MONDAY).splitlines()
    assert lines[1] == "- Monday 2030-01-07T10:00:00+01:00 to 10:30"
    assert len(lines) == 9
    query = calcom.requests[0].query
    assert (query["start"], query["end"]) == ("2030-01-06T23:00:00Z", "2030-01-07T22:59:59Z")
    assert not calcom.bookings


def test_only_the_first_twenty_slots_are_listed_whatever_their_order(calendar, calcom):
    starts = [f"2030-01-{day:02}T09:00:00Z" for day in range(25, 0, -1)]
    calcom.fault = Reply({"status": "success", "data": {s[:10]: [{"start": s, "end": s}] for s in starts}})
    _, *slots, more = calendar.reply("list_slots", **MONDAY).splitlines()
    assert [slot.split()[2][:10] for slot in slots] == [f"2030-01-{day:02}" for day in range(1, 21)]
    assert "first 20" in more


def test_no_slots_is_an_answer_not_a_failure(calendar):
    weekend = MONDAY | {"start": "2030-01-05", "end": "2030-01-06"}
    assert (
        calendar.reply("list_slots", **weekend) == "There are no free slots in that range. Try other dates."
    )


def test_a_range_that_ends_at_midnight_leaves_out_the_next_day(calendar):
    reply = calendar.reply("list_slots", **MONDAY | {"end": "2030-01-08T00:00"})
    assert "Monday" in reply and "Tuesday" not in reply


def test_a_range_may_span_31_days_and_no_more(calendar):
    start = {"start": "2030-01-01T00:00:00Z"}
    assert "Free slots" in calendar.reply("list_slots", **MONDAY | start | {"end": "2030-02-01T00:00:00Z"})
    assert "31 days" in calendar.failure("list_slots", **MONDAY | start | {"end": "2030-02-01T00:00:01Z"})


def test_an_empty_zone_is_the_accounts_and_a_sole_event_type_needs_no_naming(calendar, calcom):
    calendar.connect(calcom, id=calendar.account.id, event_type_ids=[12])
    reply = calendar.reply("list_slots", start="2030-07-01T09:30", end="2030-07-01T10:30")
    assert reply.splitlines()[1:] == ["- Monday 2030-07-01T10:00:00+01:00 to 11:00"]


def test_wrong_arguments_are_explained_before_any_request(calendar, calcom):
    for name, arguments, expected in [
        ("list_slots", MONDAY | {"start": "tomorrow"}, "start must be an ISO 8601 time"),
        ("list_slots", MONDAY | {"start": "0001-01-01T00:00:00+14:00"}, "start must be an ISO 8601 time"),
        ("list_slots", MONDAY | {"start": NINE, "end": NINE}, "end must be after start"),
        ("list_slots", MONDAY | {"time_zone": "../Paris"}, "is not a time zone"),
        ("list_slots", MONDAY | {"event_type_id": ""}, "11 (Consultation, 30 min)"),
        ("create_booking", BOOKING | {"start": "2030-01-07"}, "needs a time of day"),
        ("create_booking", BOOKING | {"attendee_name": " "}, "attendee_name is needed"),
        ("create_booking", BOOKING | {"attendee_phone": ""}, "attendee_email or attendee_phone"),
        ("create_booking", BOOKING | {"attendee_phone": "555 0100"}, "country code"),
        ("create_booking", BOOKING | {"attendee_email": "pat at example"}, "not an email address"),
        *[("cancel_booking", {"booking_uid": uid}, "booking_uid") for uid in ("", "..", "a/b", "a?b", "%2e")],
    ]:
        failure = calendar.failure(name, **arguments)
        assert failure.startswith("invalid_arguments") and expected in failure
    assert not calcom.requests


def test_a_booking_is_sent_in_utc_and_takes_its_slot(calendar, calcom):
    reply = calendar.reply("create_booking", **BOOKING)
    attendee = {"name": "Pat Doe", "timeZone": "Europe/Paris", "phoneNumber": CALLER}
    assert calcom.requests[0].json() == {"eventTypeId": 11, "start": NINE, "attendee": attendee}
    assert f"Monday 2030-01-07T10:00:00+01:00 (Europe/Paris), uid {next(iter(calcom.bookings))}" in reply
    assert "taken or not available. List the slots again" in calendar.failure("create_booking", **BOOKING)


def test_a_recurring_booking_that_awaits_confirmation_is_not_called_booked(calendar, calcom):
    calcom.add_event_type(11, "Consultation", dates=2, needs_confirmation=True)
    heading, *dates = calendar.reply("create_booking", **BOOKING).splitlines()
    assert heading == "Requested:" and "awaiting the host's confirmation" in dates[0]
    assert [line.split()[-1] for line in dates] == list(calcom.bookings)


def test_an_event_type_that_is_not_enabled_is_out_of_reach_even_by_uid(calendar, calcom):
    uid = calcom.add_booking(NINE, phone=CALLER, event_type=13)["uid"]
    for name, arguments in [
        ("list_slots", MONDAY | {"event_type_id": "13"}),
        ("create_booking", BOOKING | {"event_type_id": "13"}),
        ("list_bookings", {"event_type_id": "13"}),
        ("cancel_booking", {"booking_uid": uid}),
        ("reschedule_booking", {"booking_uid": uid, "start": TEN}),
    ]:
        assert calendar.failure(name, **arguments).startswith("refused")
    assert uid not in calendar.reply("list_bookings")
    assert not posts(calcom)


def test_the_model_is_told_which_event_types_are_enabled(calendar):
    tools = calendar.api("GET", "/agents/desk/tools").json()["tools"]
    assert len(tools) == 5
    for tool in tools:
        assert "11 (Consultation, 30 min); 12 (Check-up, 60 min)." in tool["description"]


def test_a_caller_moves_and_cancels_their_own_booking(calendar, calcom):
    old = calcom.add_booking(NINE, phone=CALLER, zone="America/New_York")
    listed = calendar.reply("list_bookings")
    assert f"T09:00:00+00:00 (Europe/London), for Pat Doe, uid {old['uid']}" in listed
    reply = calendar.reply("reschedule_booking", booking_uid=old["uid"], start="2030-01-07T10:00")
    new = calcom.bookings[reply.split()[-1]]
    assert (old["status"], new["start"]) == ("cancelled", "2030-01-07T10:00:00.000Z")
    assert "Cancelled" in calendar.reply("cancel_booking", booking_uid=new["uid"], cancellation_reason="Ill")
    assert (new["status"], new["cancellationReason"]) == ("cancelled", "Ill")
    assert "already been cancelled" in calendar.failure("cancel_booking", booking_uid=new["uid"])


def test_someone_elses_booking_looks_like_none_at_all(calendar, calcom):
    uid = calcom.add_booking(NINE, phone=SOMEONE_ELSE)["uid"]
    assert calendar.reply("list_bookings").startswith("No upcoming bookings")
    unknown = calendar.failure("cancel_booking", booking_uid="unknown")
    assert calendar.failure("cancel_booking", booking_uid=uid) == unknown
    assert calendar.failure("reschedule_booking", booking_uid=uid, start=TEN) == unknown
    assert not posts(calcom)


def test_without_a_callers_number_no_booking_is_reached(calendar, calcom):
    uid = calcom.add_booking(NINE)["uid"]
    for caller in (None, "anonymous"):
        assert "number is not known" in calendar.failure("list_bookings", caller=caller)
        assert "number is not known" in calendar.failure("cancel_booking", caller=caller, booking_uid=uid)
    assert not calcom.requests


def test_the_connection_can_open_everyones_bookings(calendar, calcom):
    calendar.connect(calcom, id=calendar.account.id, all_bookings=True)
    booking = calcom.add_booking(NINE, phone=SOMEONE_ELSE)
    assert booking["uid"] in calendar.reply("list_bookings", caller=None)
    calendar.reply("cancel_booking", caller=None, booking_uid=booking["uid"])
    assert booking["status"] == "cancelled"


def test_a_callers_booking_is_found_behind_pages_of_others(calendar, calcom):
    def add_others(count):
        for hour in range(count):
            calcom.add_booking(
                f"{datetime(2029, 1, 1, tzinfo=UTC) + timedelta(hours=hour)}", phone=SOMEONE_ELSE
            )

    uid = calcom.add_booking(NINE, phone=CALLER)["uid"]
    add_others(250)
    assert calendar.reply("list_bookings", event_type_id="11").endswith(uid)
    add_others(750)
    assert "next 1,000 bookings were searched" in calendar.reply("list_bookings")


def test_each_fault_becomes_a_sentence_and_is_not_retried(calendar, calcom):
    faults = [
        (calcom.error(401, "Invalid API Key"), "did not accept the credentials"),
        (calcom.error(429, "Too many requests"), "Wait a minute"),
        (calcom.error(400, "A notes field is required"), "refused the request (status 400): A notes field"),
        (calcom.error(404, "Not found"), "check the connection"),
        (Reply("<h1>Bad gateway</h1>", 502), "Try again later"),
        (Reply("", 302, {"Location": f"{calcom.base_url}/me"}), "redirect"),
        (Reply("<h1>Sign in</h1>"), "could not be understood"),
        (Reply("[" * 5000), "could not be understood"),
        (Reply({"status": "error", "data": {}}), "could not be understood"),
        (Reply({"status": "success", "data": {"x": [{"start": "soon"}]}}), "could not be understood"),
        (
            Reply({"status": "success", "data": {"x": [{"start": "9999-12-31T23:59:59Z", "end": NINE}]}}),
            "could not be understood",
        ),
    ]
    for calcom.fault, expected in faults:
        failure = calendar.failure("list_slots", **MONDAY)
        assert failure.startswith("http_error") and expected in failure
    assert len(calcom.requests) == len(faults)


def test_a_timeout_says_whether_trying_again_is_safe(calendar, calcom, monkeypatch):
    monkeypatch.setattr(exchange, "TIMEOUT_SECONDS", 0.2)
    calcom.fault = Reply(delay=3600)
    reading, writing = calendar.failure("list_slots", **MONDAY), calendar.failure("create_booking", **BOOKING)
    assert reading.startswith("timeout") and "Try again in a moment" in reading
    assert writing.startswith("timeout") and "may or may not have done it" in writing


def test_a_booking_may_have_been_made_unless_it_was_refused(calendar, calcom):
    refusals = [calcom.error(status, "No") for status in (400, 401, 404, 429)]
    for calcom.fault in refusals:
        assert_has_not_acted(calendar.call("create_booking", **BOOKING))
    doubts = [Reply("", 502), calcom.error(501, "Not available"), Reply("<h1>Booked</h1>", 201)]
    for calcom.fault in doubts:
        assert_may_have_acted(calendar.call("create_booking", **BOOKING))
        assert_has_not_acted(calendar.call("list_slots", **MONDAY))


def test_after_a_taken_slot_the_model_is_only_told_to_offer_another(calendar, calcom):
    calcom.add_booking(NINE)
    result = calendar.call("create_booking", **BOOKING)
    assert_has_not_acted(result)
    assert result["reply"].endswith("List the slots again and offer another.")
    past = calendar.failure("create_booking", **BOOKING | {"start": "2019-01-07T10:00"})
    assert past.endswith("too soon or too far ahead. List the slots again and offer another.")


def test_the_key_reaches_neither_the_model_nor_the_run_log(calendar, calcom):
    calcom.fault = calcom.error(400, f"Bad key {calcom.api_key}")
    result = calendar.call("list_slots", **MONDAY)
    run = calendar.api("GET", f"/runs/{result['run_id']}").text
    assert "Bad key" in result["reply"] and "cal-api-version" in run
    assert calcom.api_key not in str(result) + run


def test_calls_are_refused_while_disconnected(calendar, calcom):
    disconnect(calendar.actor, agent="desk", id=calendar.account.id)
    assert "disconnected" in calendar.failure("list_slots", **MONDAY)
    calendar.connect(calcom, id=calendar.account.id)
    assert "Free slots" in calendar.reply("list_slots", **MONDAY)


def test_a_key_that_the_vault_cannot_open_is_asked_for_again(calendar, calcom):
    Secret.objects.update(key_id="lost")
    assert "enter them again" in calendar.failure("list_slots", **MONDAY)
    assert not calcom.requests
