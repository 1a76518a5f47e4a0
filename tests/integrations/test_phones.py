"""The one comparison of phone numbers."""

from itertools import combinations

import phonenumbers
import pytest

from functions_app.integrations.phones import (
    callers_number,
    compact_number,
    international_number,
    number_to_dial,
    same_number,
)
from functions_app.models import Conversation
from tests.support.connected_desk import action_entry, entry


@pytest.mark.parametrize(
    ("written", "number"),
    [
        ("+1 (415) 555-0177", "+14155550177"),
        ("(+1) 415.555.0177", "+14155550177"),
        ("tel:+1-415-555-0177", "+14155550177"),
        ("\u202a+1\N{NO-BREAK SPACE}415\N{EN DASH}5550177\u202c", "+14155550177"),
        ("+44 (0)20 7946 0000", "+442079460000"),
        ("+44 07700 900123", "+447700900123"),
        ("0044 20 7946 0000", "+442079460000"),
        ("+49 30/23125000", "+493023125000"),
        ("+48 (0)511 333 909", "+48511333909"),
        # In Italy the 0 is part of the number.
        ("+39 (0)6 1234567", "+39061234567"),
        # In no numbering plan.
        ("+1 555 0100", "+15550100"),
        ("+1 (555) 123-4567", "+15551234567"),
        ("+999 (0)123 4567", "+9991234567"),
    ],
)
def test_a_number_is_the_same_however_it_is_written(written, number):
    assert international_number(written) == number_to_dial(written) == number
    assert same_number(written, number) and same_number(number, written)


def test_numbers_that_may_be_two_peoples_never_match():
    numbers = [
        *("+14155550177", "+14155550178", "+444155550177", "4155550177", "5550177", "+15550177"),
        # In Singapore, and in Alabama.
        *("+6592345678", "(659) 234-5678"),
        *("+14155550177 x12", "+14155550177 x13", "sip:+14155550177;ext=12@example.com"),
        # A display name is whatever the caller likes.
        '"<sip:+14155550177@example.com>" <sip:pat@example.com>',
        # Extensions at two hosts.
        *("sip:14155550177@example.com", "sip:14155550177@example.org"),
        *("+1415555CALL", "+14155552255", "+39061234567", "+3961234567"),
    ]
    assert [pair for pair in combinations(numbers, 2) if same_number(*pair)] == []
    assert all(same_number(number, number) for number in numbers)


def test_every_countrys_numbers_keep_their_digits():
    for region in phonenumbers.SUPPORTED_REGIONS:
        for kind in phonenumbers.supported_types_for_region(region):
            example = phonenumbers.example_number_for_type(region, kind)
            written = phonenumbers.format_number(example, phonenumbers.PhoneNumberFormat.INTERNATIONAL)
            digits = phonenumbers.national_significant_number(example)
            assert compact_number(written) == f"+{example.country_code}{digits}"


@pytest.mark.parametrize(
    "withheld", [None, "", "Anonymous", "sip:anonymous@192.0.2.1", "+266696687", "+7378742833", "0000000000"]
)
def test_a_withheld_number_does_not_even_equal_itself(withheld):
    assert not same_number(withheld, withheld) and callers_number(withheld) is None


def test_a_number_in_an_anonymous_address_is_withheld():
    assert not same_number("+14155550177", "sip:+14155550177@anonymous.invalid")


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [
        ("anonymous", "anonymous", 200),
        ("+14155550177", "4155550177", 409),
        ("ann-1@example.com", "ann1@example.com", 409),
        ("192.0.2.11", "192.0.21.1", 409),
    ],
)
def test_a_conversation_keeps_its_caller_but_takes_another_spelling(desk, first, second, status):
    address = "/agents/desk/conversations/c"
    desk.api("PUT", address, json={"caller": first})
    assert desk.api("PUT", address, json={"caller": second}).status_code == status
    assert (
        desk.api("GET", "/agents/desk/tools", params={"conversation": "c", "caller": second}).status_code
        == status
    )
    assert Conversation.objects.get().caller == first


def test_a_caller_is_one_for_bookings_texts_and_conversations_however_the_host_sends_them(
    calendar, calcom, twilio
):
    number = "+14155550177"
    calendar.connect(twilio)
    text = entry("text", ["to", "message"], operation="send_sms")
    calendar.declare(action_entry("calcom.create_booking"), action_entry("calcom.list_bookings"), text)
    callers = [
        *("14155550177", "+1 (415) 555-0177", "tel:+1-415-555-0177", "0014155550177"),
        *("sip:+14155550177@example.com", '"Pat" <sips:+14155550177@example.com;user=phone>'),
    ]
    booking = {"event_type_id": "11", "attendee_name": "Pat Doe", "attendee_email": "pat@example.com"}
    for count, caller in enumerate(callers, 1):
        calendar.reply("create_booking", caller=caller, start=f"2030-01-07T{9 + count}:00", **booking)
        assert calendar.reply("list_bookings", caller=caller).count("uid") == count
        calendar.reply("text", caller=caller, to=number, message="Hi")
        calendar.api("PUT", "/agents/desk/conversations/one", json={"caller": caller}).raise_for_status()
    assert {each["attendees"][0]["phoneNumber"] for each in calcom.bookings.values()} == {number}
    assert {message["To"] for message in twilio.messages} == {number}
    national = calendar.reply("list_bookings", caller="(415) 555-0177")
    assert "uid" not in national and "without a country code" in national


@pytest.mark.parametrize("national", ["6592345678", "020 7946 0000", "11 98765-4321"])
def test_a_national_number_is_given_no_plus(national):
    assert callers_number(national) is None


@pytest.mark.parametrize(
    "destination", ["sip:+14155550177@example.com", "(415) 555-0177", "14155550177", "+14155550177 x12"]
)
def test_what_is_no_international_number_is_refused_or_dialled_as_typed(destination):
    with pytest.raises(ValueError, match="country code"):
        international_number(destination)
    assert number_to_dial(destination) == destination
