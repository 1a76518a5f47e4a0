"""Cal.com: free slots and bookings."""

from functions_app.integrations.calcom import actions, event_types, zones
from functions_app.integrations.calcom.api import LABEL, ask
from functions_app.integrations.calcom.shapes import EventType, Me
from functions_app.integrations.exchange import web_address
from functions_app.integrations.provider import Account, Action, Choice, Context, Field, Provider, Settings

_EVENT_TYPE = "The id of an enabled event type."
_START = "The start of a free slot, exactly as it was listed."
_ZONE = "Empty, unless the caller wants times in another zone. Then its IANA name, such as Europe/London."
_UID = "The booking's uid, from the list of bookings."
_REASON = "The caller's reason, or empty."


async def _verify(context: Context) -> Settings:
    me = await ask(context, "GET", "me", Me)
    kinds = await ask(context, "GET", "event-types", list[EventType])
    if not kinds and me.username:
        # Older self-hosted versions list nothing unless told whose.
        kinds = await ask(context, "GET", "event-types", list[EventType], params={"username": me.username})
    return {
        "account": me.email or me.username or "",
        "time_zone": me.time_zone,
        **event_types.as_settings(kinds),
    }


def _event_types(settings: Settings) -> list[Choice]:
    return [Choice(kind["id"], event_types.type_label(kind)) for kind in settings["event_types"]]


def _warnings(settings: Settings, *, time_zone: str) -> list[str]:
    return [*event_types.warnings(settings), *zones.warnings(settings, time_zone)]


def _describe_slots(account: Account) -> str:
    zone = zones.home_zone(account).key
    times = (
        f"Unless time_zone names another, times are shown in {zone}, and read in it if they have no offset."
    )
    return f"{event_types.describe_types(account)} {times}"


def _describe_booking(account: Account) -> str:
    return " ".join([_describe_slots(account), *event_types.advice(account.settings)])


def _describe_reach(account: Account) -> str:
    zone = zones.home_zone(account).key
    sentences = [
        event_types.describe_types(account),
        f"Times are shown in {zone}, and read in it if they have no offset.",
    ]
    if not account.settings["all_bookings"]:
        sentences.append("Reaches only bookings with the caller's phone number.")
    return " ".join(sentences)


PROVIDER = Provider(
    id="calcom",
    label=LABEL,
    summary="Lets the agent find free slots, and make, move and cancel bookings.",
    fields=(
        Field("api_key", "API key", "secret", help="From Settings, Developer, API keys at Cal.com."),
        Field(
            "base_url",
            "API address",
            help="Only if you host Cal.com yourself, such as https://cal.example.com/api/v2.",
            required=False,
            clean=web_address,
            is_address=True,
        ),
        Field(
            "event_type_ids",
            "Event types",
            "choices",
            help="The agent can see and book only these.",
            choices=_event_types,
        ),
        Field(
            "all_bookings",
            "Reach everyone's bookings",
            "flag",
            help="Otherwise callers can list, move and cancel only bookings with their own phone number.",
        ),
    ),
    verify=_verify,
    facts=zones.facts,
    warnings=_warnings,
    actions=(
        Action(
            "calcom.list_slots",
            "List free slots",
            "Find free times for an appointment. This books nothing.",
            {
                "event_type_id": _EVENT_TYPE,
                "start": "The first date or time to look at, in ISO 8601.",
                "end": "The last date or time to look at, at most 31 days later.",
                "time_zone": _ZONE,
            },
            actions.list_slots,
            _describe_slots,
        ),
        Action(
            "calcom.create_booking",
            "Book a slot",
            "Book a free slot once the caller has agreed to it.",
            {
                "event_type_id": _EVENT_TYPE,
                "start": _START,
                "attendee_name": "The caller's full name.",
                "attendee_email": "The caller's email address, or empty.",
                "attendee_phone": "The caller's number with its country code. It finds the booking later.",
                "time_zone": _ZONE,
            },
            actions.create_booking,
            _describe_booking,
        ),
        Action(
            "calcom.list_bookings",
            "List bookings",
            "List the caller's upcoming bookings.",
            {"event_type_id": "The id of an enabled event type, or empty for all of them."},
            actions.list_bookings,
            _describe_reach,
        ),
        Action(
            "calcom.cancel_booking",
            "Cancel a booking",
            "Cancel a booking once the caller has confirmed which.",
            {"booking_uid": _UID, "cancellation_reason": _REASON},
            actions.cancel_booking,
            _describe_reach,
        ),
        Action(
            "calcom.reschedule_booking",
            "Move a booking",
            "Move a booking to a free slot that the caller has agreed to.",
            {"booking_uid": _UID, "start": _START, "rescheduling_reason": _REASON},
            actions.reschedule_booking,
            _describe_reach,
        ),
    ),
)
