"""What the model is told when its host will not act on a result's events by itself.

An application on the plain API carries out a transfer when it sees the event. A voice platform or an MCP
client knows nothing of events, so the transfer is either made for it, or left to the model's own tools.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from functions_app.integrations.phones import number_to_dial
from functions_app.json_types import JsonObject
from functions_app.operations.human_transfer import TRANSFERRING
from functions_app.runtime.values import CallResult


@dataclass(frozen=True)
class HandOver:
    """What was done about a result's events."""

    transferred: bool = False
    # For the model, after the reply.
    advice: str = ""
    # Warnings for the run's timeline. They are not redacted.
    notes: Sequence[str] = ()

    def applied_to(self, result: CallResult) -> CallResult:
        """Gives the result with a reply that is true of what was done."""
        parts = [self._reply(result), self.advice]
        reply = "\n\n".join(part for part in parts if part)
        result = replace(result, trace=[*result.trace, *self.warnings(result)])
        if reply == result.reply:
            return result
        # Replays and saved tests go by the function's own reply.
        own_reply = {"kind": "own_reply", "at_ms": result.duration_ms, "text": result.reply}
        return replace(result, reply=reply, trace=[*result.trace, own_reply])

    def warnings(self, result: CallResult) -> list[JsonObject]:
        return [{"kind": "warning", "at_ms": result.duration_ms, "text": note} for note in self.notes]

    def _reply(self, result: CallResult) -> str:
        numbers = [number_to_dial(event["to"]) for event in result.events if event["type"] == "transfer"]
        if self.transferred or not numbers:
            return result.reply
        advice = (
            f"No transfer has been made yet. Transfer the call to {numbers[0]} now, with your own transfer "
            "tool. If you have none, give the caller that number."
        )
        if result.reply in (TRANSFERRING, ""):
            return advice
        return f"{result.reply}\n\n{advice}"


# Acts on a result's events. It is awaited once, before the run is recorded, and never for a retry.
HandingOver = Callable[[CallResult], Awaitable[HandOver]]


async def no_hand_over(result: CallResult) -> HandOver:
    """Does nothing, for a host that we cannot ask to do anything."""
    return HandOver()
