"""An account's event types: which are enabled, and what booking each one takes."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from functions_app.integrations.calcom.shapes import BookingField, EventType
from functions_app.integrations.provider import Account, Settings
from functions_app.json_types import JsonObject

_PHONE_FIELDS = ("attendeePhoneNumber", "smsReminderNumber")
# The fields that a booking's arguments fill in, or that Cal.com does not hold a new booking to.
_NO_QUESTIONS = ("name", "splitName", "email", *_PHONE_FIELDS, "location", "rescheduleReason")
# Cal.com lets a required field go unanswered if it is hidden, but only if it is one of its own.
_BUILT_IN = (*_NO_QUESTIONS, "title", "notes", "guests")


@dataclass(frozen=True)
class Rules:
    """What booking an event type takes, beyond a name and some way to reach the attendee."""

    needs_email: bool = False
    needs_phone: bool = False
    needs_email_code: bool = False
    # The labels of its required questions, for which the actions have no arguments.
    questions: Sequence[str] = ()
    # More than one if it recurs.
    dates: int = 1


def as_settings(kinds: Sequence[EventType]) -> JsonObject:
    """Gives what a connection keeps of the account's event types."""
    named = {"id", "title", "length_in_minutes"}
    return {
        "event_types": [kind.model_dump(by_alias=True, include=named) for kind in kinds],
        "booking_rules": {str(kind.id): asdict(_rules_of(kind)) for kind in kinds},
    }


def enabled_types(account: Account) -> dict[int, str]:
    """Returns the title and length of each event type that the connection allows, by id."""
    return {kind["id"]: type_label(kind) for kind, _rules in _enabled(account.settings)}


def recurs(account: Account, number: int) -> bool:
    return any(kind["id"] == number and rules.dates > 1 for kind, rules in _enabled(account.settings))


def type_label(kind: Mapping[str, object]) -> str:
    return f"{kind['title']}, {kind['lengthInMinutes']} min"


def describe_types(account: Account) -> str:
    """Tells the model which event types it may use."""
    kinds = "; ".join(f"{number} ({label})" for number, label in enabled_types(account).items())
    if not kinds:
        return "No event types are enabled."
    return f"Enabled event types, by id: {kinds}."


def advice(settings: Settings) -> list[str]:
    """Tells the model what to ask or say before it books."""
    sentences = []
    for kind, rules in _enabled(settings):
        if rules.needs_email:
            sentences.append(f"For {kind['id']}, ask for the caller's email address first.")
        if rules.needs_phone:
            sentences.append(f"For {kind['id']}, a phone number is needed.")
        if rules.dates > 1:
            sentences.append(f"Booking {kind['id']} books a series of {rules.dates} dates.")
    return sentences


def warnings(settings: Settings) -> list[str]:
    """Tells the admin which enabled event types the agent cannot book, or not for every caller."""
    enabled = _enabled(settings)
    found = []
    for kind, rules in enabled:
        unbookable = f"The agent cannot book {_quoted([kind['title']])}"
        if rules.questions:
            found.append(
                f"{unbookable}, which requires an answer to {_quoted(rules.questions)}. "
                "Make its questions optional in Cal.com, then verify again."
            )
        if rules.needs_email_code:
            found.append(
                f"{unbookable}, which requires the booker to verify their email address. "
                "Turn that off in Cal.com, then verify again."
            )
    needing_email = [kind["title"] for kind, rules in enabled if rules.needs_email]
    if needing_email:
        found.append(
            f"An email address is required to book {_quoted(needing_email)}, so the model is told to ask "
            "for one. To book by phone number alone, make the email optional in Cal.com, then verify again."
        )
    return found


def _enabled(settings: Settings) -> list[tuple[JsonObject, Rules]]:
    # A connection has no rules until it is verified by a version that reads them.
    rules = settings.get("booking_rules", {})
    return [
        (kind, Rules(**rules.get(str(kind["id"]), {})))
        for kind in settings["event_types"]
        if kind["id"] in settings["event_type_ids"]
    ]


def _rules_of(kind: EventType) -> Rules:
    fields = [field.booking_field or field for field in kind.booking_fields or ()]
    required = [field for field in fields if _must_be_answered(field)]
    return Rules(
        needs_email=any(field.slug == "email" for field in required),
        needs_phone=any(field.slug in _PHONE_FIELDS for field in required),
        needs_email_code=bool(kind.requires_booker_email_verification),
        questions=[field.label or field.slug for field in required if field.slug not in _NO_QUESTIONS],
        dates=kind.occurrences or 1,
    )


def _must_be_answered(field: BookingField) -> bool:
    if field.hidden and field.slug in _BUILT_IN:
        return False
    return bool(field.required)


def _quoted(names: Sequence[str]) -> str:
    return ", ".join(f"“{name}”" for name in names)
