"""What the model is told when its host will not act on a result's events by itself.

An application on the plain API transfers or hangs up when it sees the event. A voice platform or an MCP
client knows nothing of events, so that is either done for it, or left to the model's own tools.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from functions_app.integrations.phones import number_to_dial
from functions_app.json_types import Json, JsonObject
from functions_app.operations.end_call import ENDED
from functions_app.operations.human_transfer import TRANSFERRING
from functions_app.runtime.found_credentials import logged_result
from functions_app.runtime.values import CallResult

TRANSFERRED = f"{TRANSFERRING} Do not end the call while that is under way."
NOT_TRANSFERRED = (
    "No transfer has been made yet. Transfer the call to {} now, with your own transfer tool, "
    "which is not this function. If you have none, give the caller that number."
)
NOT_HUNG_UP = (
    "The conversation has ended, but nobody has hung up. If a transfer is under way or still to be made, "
    "do not end the call. Otherwise end it now with your own tool for that, or else say goodbye."
)


@dataclass(frozen=True)
class HandOver:
    """What was done about a result's events."""

    transferred: bool = False
    hung_up: bool = False
    # For the model, after the function's reply.
    advice: str = ""
    # Warnings for the run's timeline. They are not redacted.
    notes: Sequence[str] = ()

    def applied_to(self, result: CallResult) -> CallResult:
        """Gives the result with a reply that is true of what was done."""
        reply = "\n\n".join(part for part in self._reply(result) if part)
        result = replace(result, trace=[*result.trace, *self.warnings(result)])
        if reply == result.reply:
            return result
        # Replays and saved tests go by the function's own reply. It is for the log, so it is masked.
        own_text = logged_result(result)["reply"]
        own_reply = {"kind": "own_reply", "at_ms": result.duration_ms, "text": own_text}
        return replace(result, reply=reply, trace=[*result.trace, own_reply])

    def warnings(self, result: CallResult) -> list[JsonObject]:
        return [{"kind": "warning", "at_ms": result.duration_ms, "text": note} for note in self.notes]

    def _reply(self, result: CallResult) -> list[str]:
        """Gives the reply's parts. The transfer or the end is last, since nothing can be said after it."""
        number = transfer_number(result.events)
        if number and self.transferred:
            stock, truth = TRANSFERRING, TRANSFERRED
        elif number:
            stock, truth = TRANSFERRING, NOT_TRANSFERRED.format(number)
        elif ends_call(result) and not self.hung_up:
            stock, truth = ENDED, NOT_HUNG_UP
        else:
            return [result.reply, self.advice]
        if result.reply == stock:
            return [self.advice, truth]
        return [result.reply, self.advice, truth]


def transfer_number(events: Sequence[Mapping[str, Json]]) -> str | None:
    """Gives the destination of the transfer among these events, as a phone system dials it."""
    for event in events:
        if event["type"] == "transfer":
            return number_to_dial(event["to"])
    return None


def ends_call(result: CallResult) -> bool:
    return any(event["type"] == "end_call" for event in result.events)


# Acts on a result's events. It is awaited once, before the run is recorded, and never for a retry.
HandingOver = Callable[[CallResult], Awaitable[HandOver]]


async def no_hand_over(result: CallResult) -> HandOver:
    """Does nothing, for a host that we cannot ask to do anything."""
    return HandOver()
