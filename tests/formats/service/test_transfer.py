from datetime import datetime

import pytest

from functions_app.formats.service.transfer import read_transfer

DESK = {"enabled": True, "to": "+441234567890"}
HOURS = {"mon": ["09:00-12:00", "13:00-24:00"], "fri": ["22:00-06:00"], "sun": ["01:00-02:00"]}


def is_open(utc, **settings):
    return read_transfer({**DESK, **settings}).is_open(datetime.fromisoformat(utc + "Z"), "Europe/London")


@pytest.mark.parametrize(
    ("inside", "outside"),
    [
        ("2030-01-07T09:00", "2030-01-07T08:59:59"),
        ("2030-01-07T11:59:59", "2030-01-07T12:00"),
        ("2030-01-07T23:59:59", "2030-01-08T00:00"),
        ("2030-01-11T22:00", "2030-01-11T05:00"),
        ("2030-01-12T05:59", "2030-01-12T06:00"),
        # Summer time, then the hour that the clocks repeat, then the one that they skip.
        ("2030-07-01T08:00", "2030-07-01T11:00"),
        ("2030-10-27T00:30", "2030-10-27T02:00"),
        ("2030-10-27T01:30", "2030-03-31T01:30"),
    ],
)
def test_hours_go_by_the_agents_clock(inside, outside):
    assert is_open(inside, hours=HOURS)
    assert not is_open(outside, hours=HOURS)


def test_no_hours_means_always_unless_off_or_closed():
    assert is_open("2030-07-01T03:00")
    assert not is_open("2030-07-01T03:00", enabled=False)
    assert not is_open("2030-07-01T03:00", hours={"mon": []})
    assert is_open("2030-06-30T22:59", closed=["2030-07-01"])
    assert not is_open("2030-06-30T23:00", closed=["2030-07-01"])


@pytest.mark.parametrize("closed", ["2030-01-11", "2030-01-12"])
def test_the_small_hours_of_an_overnight_span_need_both_its_dates(closed):
    assert not is_open("2030-01-12T01:00", hours=HOURS, closed=[closed])


def test_settings_come_back_in_normal_form():
    typed = {"hours": {"tue": ["9:00 \u2013 17:00"], "mon": []}, "closed": ["2030-12-26", "2030-12-25"]}
    tidy = {"hours": {"mon": [], "tue": ["09:00-17:00"]}, "closed": ["2030-12-25", "2030-12-26"]}
    assert read_transfer({**DESK, **typed}).as_json() == {**DESK, **tidy}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"enabled": "false"}, "true or false"),
        ({"to": " "}, "give the number"),
        ({"to": 441234567890}, "one line of text"),
        ({"open": True}, "no setting"),
        ({"hours": {"monday": []}}, "not a day"),
        ({"hours": {"mon": "09:00-17:00"}}, "a list"),
        ({"hours": {"mon": ["09:00-24:01"]}}, "24-hour clock"),
        ({"hours": {"mon": ["24:00-09:00"]}}, "24-hour clock"),
        ({"hours": {"mon": ["09:00-09:00"]}}, "00:00-24:00"),
        ({"closed": ["2030-02-29"]}, "not a date"),
    ],
)
def test_bad_settings_are_explained(settings, cause):
    with pytest.raises(ValueError, match=cause):
        read_transfer({**DESK, **settings})
