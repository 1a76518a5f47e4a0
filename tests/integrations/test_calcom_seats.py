"""Cal.com's seated and recurring bookings: each caller reaches their own place, and touches no other."""

import pytest

from tests.support.acting import assert_has_not_acted
from tests.support.connected_desk import CALLER

NINE, TEN = "2030-01-07T09:00:00Z", "2030-01-07T10:00:00Z"
OTHER, STAFF = "+14155550111", "+14155550122"
BOOKING = {"event_type_id": "11", "start": NINE, "attendee_name": "Pat Doe", "attendee_phone": CALLER}
SOMEONE_ELSES = BOOKING | {"attendee_name": "Other Guest", "attendee_phone": OTHER}


def uids(reply):
    return [part.split()[0].rstrip(";") for part in reply.split(", uid ")[1:]]


def names(booking):
    return [who["name"] for who in booking["attendees"]]


def standing(calcom):
    """Gives who is booked, by the day and hour."""
    bookings = [booking for booking in calcom.bookings.values() if booking["status"] != "cancelled"]
    return {booking["start"][8:13]: names(booking) for booking in bookings}


@pytest.fixture
def yoga(calendar, calcom):
    """A class of three seats at nine, in which someone else has one."""
    calcom.add_event_type(11, "Yoga", seats=3)
    return calcom.add_booking(NINE, name="Other Guest", phone=OTHER)


@pytest.mark.parametrize(
    ("seats", "dates", "all_bookings"), [(0, 2, False), (3, 1, False), (3, 1, True), (3, 2, False)]
)
def test_a_caller_moves_and_cancels_one_date_of_any_kind_and_nobody_elses(
    calendar, calcom, seats, dates, all_bookings
):
    calcom.add_event_type(11, "Yoga", seats=seats, dates=dates)
    calendar.connect(calcom, id=calendar.account.id, all_bookings=all_bookings)
    calendar.reply("create_booking", caller=OTHER, **SOMEONE_ELSES | {"start": NINE if seats else TEN})
    others = standing(calcom)
    first, *later = uids(calendar.reply("create_booking", **BOOKING))
    listed = calendar.reply("list_bookings", caller="+1 (415) 555-0100")
    assert {first, *later} <= set(uids(listed))
    assert ("Other Guest" in listed) == all_bookings

    move = {"start": "2030-01-08T11:00", "rescheduling_reason": "Work"}
    [moved] = uids(calendar.reply("reschedule_booking", booking_uid=first, **move))
    assert standing(calcom)["08T11"] == ["Pat Doe"]
    assert standing(calcom).get("07T09") == others.get("07T09")
    for uid in (moved, *later):
        calendar.reply("cancel_booking", booking_uid=uid)
        # A repeat must not take the only seat that is left.
        assert calendar.failure("cancel_booking", booking_uid=uid).startswith("refused")
    assert standing(calcom) == others


def test_a_seat_that_the_callers_number_does_not_tell_must_be_named(calendar, calcom, yoga):
    calendar.connect(calcom, id=calendar.account.id, all_bookings=True)
    calcom.add_booking(NINE)
    for caller in (STAFF, None):
        for name, more in (("cancel_booking", {}), ("reschedule_booking", {"start": TEN})):
            failure = calendar.failure(name, caller=caller, booking_uid=yoga["uid"], **more)
            assert "Ask whose seat it is, list the bookings again" in failure
    assert standing(calcom) == {"07T09": ["Other Guest", "Pat Doe"]}

    _other, pat = uids(calendar.reply("list_bookings", caller=None))
    [moved] = uids(calendar.reply("reschedule_booking", caller=None, booking_uid=pat, start=TEN))
    assert standing(calcom) == {"07T09": ["Other Guest"], "07T10": ["Pat Doe"]}
    assert "no longer" in calendar.failure("cancel_booking", caller=None, booking_uid=pat)
    assert "the seat of Pat Doe" in calendar.reply("cancel_booking", caller=None, booking_uid=moved)
    assert standing(calcom) == {"07T09": ["Other Guest"]}


def test_of_two_seats_with_one_number_only_the_named_one_goes(calendar, calcom, yoga):
    for name in ("First Child", "Second Child"):
        calcom.add_booking(NINE, name=name, phone=CALLER)
    assert "Ask whose seat" in calendar.failure("cancel_booking", booking_uid=yoga["uid"])
    someone_elses = f"{yoga['uid']}:{yoga['attendees'][0]['seatUid']}"
    assert calendar.failure("cancel_booking", booking_uid=someone_elses).startswith("refused")
    _first, second = uids(calendar.reply("list_bookings"))
    calendar.reply("cancel_booking", booking_uid=second)
    assert names(yoga) == ["Other Guest", "First Child"]


def test_a_class_whose_seats_calcom_does_not_give_is_left_alone(calendar, calcom, yoga):
    calendar.connect(calcom, id=calendar.account.id, all_bookings=True)
    calcom.add_booking(NINE, phone=CALLER)
    for who in yoga["attendees"]:
        del who["seatUid"]
    assert "Staff must change it" in calendar.failure("cancel_booking", booking_uid=yoga["uid"])
    yoga["attendees"] = []
    assert "Staff must change it" in calendar.failure("cancel_booking", booking_uid=yoga["uid"])
    assert yoga["status"] == "accepted"


def test_a_class_whose_seats_were_turned_off_is_left_alone_but_a_guest_is_no_obstacle(calendar, calcom, yoga):
    calcom.add_booking(NINE, phone=CALLER)
    calcom.add_event_type(11, "Yoga")
    for who in yoga["attendees"]:
        del who["seatUid"]
    for caller in (CALLER, OTHER):
        for name, more in (("cancel_booking", {}), ("reschedule_booking", {"start": TEN})):
            assert "Staff must" in calendar.failure(name, caller=caller, booking_uid=yoga["uid"], **more)
    assert standing(calcom) == {"07T09": ["Other Guest", "Pat Doe"]}
    yoga["responses"]["guests"] = ["pat-doe@example.com"]
    assert calendar.reply("cancel_booking", caller=OTHER, booking_uid=yoga["uid"]).startswith("Cancelled")


def test_a_new_seat_that_calcom_leaves_blank_is_not_taken_for_the_first(calendar, calcom, yoga, monkeypatch):
    calendar.connect(calcom, id=calendar.account.id, all_bookings=True)
    monkeypatch.setattr(calcom, "_placed", lambda booking: calcom.output(booking) | {"seatUid": ""})
    [uid] = uids(calendar.reply("create_booking", **BOOKING))
    calendar.reply("cancel_booking", booking_uid=uid)
    assert names(yoga) == ["Other Guest"]


def test_an_older_calcom_cancels_a_seat_without_a_reason(calendar, calcom, yoga):
    calcom.is_old = True
    calcom.add_booking(NINE, phone=CALLER)
    calendar.reply("cancel_booking", booking_uid=yoga["uid"], cancellation_reason="Ill")
    assert names(yoga) == ["Other Guest"]


@pytest.mark.parametrize("dates", [1, 2])
def test_a_full_class_is_not_offered_booked_or_moved_into(calendar, calcom, dates):
    calcom.add_event_type(11, "Yoga", seats=1, dates=dates)
    calcom.add_booking(NINE, name="Other Guest", phone=OTHER)
    own = calcom.add_booking(TEN, phone=CALLER)
    slots = calendar.reply("list_slots", event_type_id="11", start="2030-01-07", end="2030-01-07")
    assert slots.splitlines()[1].startswith("- Monday 2030-01-07T11:00")
    booked = calendar.call("create_booking", **BOOKING)
    moved = calendar.call("reschedule_booking", booking_uid=own["uid"], start=NINE)
    for result in (booked, moved):
        assert_has_not_acted(result)
        assert result["reply"].endswith("no seats are left. List the slots again and offer another.")
    assert standing(calcom) == {"07T09": ["Other Guest"], "07T10": ["Pat Doe"]}


def test_a_series_that_is_full_on_a_later_date_is_said_to_be_partly_booked(calendar, calcom):
    calcom.add_event_type(11, "Course", seats=1, dates=2)
    calendar.connect(calcom, id=calendar.account.id)
    calcom.add_booking("2030-01-14T09:00:00Z", name="Other Guest")
    assert "Any before it were, so check" in calendar.failure("create_booking", **BOOKING)
    assert standing(calcom)["07T09"] == ["Pat Doe"]


def test_booking_a_seat_twice_says_that_the_caller_has_it(calendar, yoga):
    calendar.reply("create_booking", **BOOKING)
    assert "already has a seat" in calendar.failure("create_booking", **BOOKING)


@pytest.mark.parametrize("seats", [0, 3])
def test_the_uid_of_a_series_cancels_it_only_if_it_has_no_seats(calendar, calcom, seats):
    calcom.add_event_type(11, "Course", dates=2, seats=seats)
    [first, _second] = uids(calendar.reply("create_booking", **BOOKING))
    series = calcom.bookings[first]["recurringBookingUid"]
    assert "uid of one date" in calendar.failure("reschedule_booking", booking_uid=series, start=TEN)
    reply = calendar.call("cancel_booking", booking_uid=series)["reply"]
    expected = (2, "uid of one date") if seats else (0, "all the remaining dates")
    assert len(standing(calcom)) == expected[0] and expected[1] in reply


def test_a_series_is_not_said_to_be_cancelled_because_its_first_date_is(calendar, calcom):
    calcom.add_event_type(11, "Course", dates=2)
    [first, _second] = uids(calendar.reply("create_booking", **BOOKING))
    calendar.reply("cancel_booking", booking_uid=first)
    failure = calendar.failure("cancel_booking", booking_uid=calcom.bookings[first]["recurringBookingUid"])
    assert "remaining dates still stand" in failure and standing(calcom) == {"14T09": ["Pat Doe"]}
