"""Made-up calls of an agent's functions, for someone who is trying the agent from outside."""

from collections.abc import Sequence
from dataclasses import dataclass

from functions_app.failures import CallFailure
from functions_app.formats.schema.samples import SAMPLE_PHONE, fits, sample_arguments
from functions_app.integrations import Account, choose_account
from functions_app.integrations.calcom.event_types import enabled_types
from functions_app.json_types import JsonObject
from functions_app.models import Revision
from functions_app.operations import Custom, Operation
from functions_app.operations.integration import Integration
from functions_app.queries.offered import Offered
from functions_app.queries.toolbox import Toolbox
from functions_app.runtime.values import Conversation

# The members of `air` that can change something beyond the conversation, or trouble a person.
_ACTING_CODE = r"http_post|http_request|send_email|require_approval|store\.(set|increment|delete)"
# These change nothing but the sample's own conversation, or only read.
_HARMLESS = ("save_variable", "proceed", "end_call", "human_transfer", "list_slots", "list_bookings")
_ENDINGS = ("end_call", "human_transfer")


@dataclass(frozen=True)
class SampleCall:
    """A call of one function, with made-up arguments."""

    name: str
    arguments: JsonObject
    # Whether the arguments pass the function's schema, and none of them has to name something that exists.
    fits: bool
    # Whether it looks as if it could send, book or change something. Without a readOnlyHint, a guess.
    may_act: bool
    ends_call: bool

    @property
    def merit(self) -> tuple[bool, bool, bool]:
        """Sorts the best first call highest: one that does no harm, succeeds, and shows something."""
        return not self.may_act, self.fits, not self.ends_call


def sample_calls(toolbox: Toolbox) -> list[SampleCall]:
    """Makes up a call of each function that a new conversation can call now."""
    functions = list(toolbox.on_offer(toolbox.placed(Conversation())).values())
    acting = _acting_revisions(functions)
    return [_sample_call(toolbox, offered, acting) for offered in functions]


def _sample_call(toolbox: Toolbox, offered: Offered, acting: set[int]) -> SampleCall:
    parameters = offered.definition.parameters
    arguments = sample_arguments(parameters, toolbox.spec.time_zone)
    operation = _operation_of(offered)
    if operation == "send_sms":
        arguments["to"] = SAMPLE_PHONE
    needs_booking = False
    if isinstance(offered.execution, Integration) and offered.execution.action.provider == "calcom":
        arguments |= _calcom_values(offered.execution, toolbox.accounts)
        needs_booking = "booking_uid" in arguments
    return SampleCall(
        name=offered.definition.name,
        arguments=arguments,
        fits=fits(parameters, arguments) and not needs_booking,
        may_act=_may_act(offered, acting),
        ends_call=operation in _ENDINGS,
    )


def _operation_of(offered: Offered) -> str | None:
    """Names the built-in operation that a function runs, or its provider's action."""
    if isinstance(offered.execution, Integration):
        return offered.execution.action.id.partition(".")[2]
    if isinstance(offered.execution, Operation):
        return offered.execution.name
    return None


def _calcom_values(execution: Integration, accounts: Sequence[Account]) -> JsonObject:
    """Gives the values that only the connected account can supply."""
    action = execution.action
    values = {"event_type_id": "", "booking_uid": "UID_OF_A_BOOKING"}
    try:
        account = choose_account(accounts, action.id, execution.options.get("bindingId"))
    except CallFailure:
        # The call fails with its own explanation, whatever its arguments.
        account = None
    if account is not None:
        values["event_type_id"] = str(next(iter(enabled_types(account)), ""))
    return {name: value for name, value in values.items() if name in action.arguments}


def _may_act(offered: Offered, acting: set[int]) -> bool:
    read_only = offered.definition.annotations.get("readOnlyHint")
    if read_only is not None:
        return not read_only
    if offered.head is not None:
        return not acting.isdisjoint(offered.head.revision_ids)
    if isinstance(offered.execution, Custom):
        return offered.execution.method != "GET"
    return _operation_of(offered) not in _HARMLESS


def _acting_revisions(functions: Sequence[Offered]) -> set[int]:
    """Finds the revisions of these functions, and of their libraries, whose code may act."""
    ids = {id for offered in functions if offered.head for id in offered.head.revision_ids}
    return set(Revision.objects.filter(pk__in=ids, code__regex=_ACTING_CODE).values_list("pk", flat=True))
