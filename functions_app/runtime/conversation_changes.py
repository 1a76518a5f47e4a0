"""How a call changes its conversation. Nothing here takes effect unless the call succeeds."""

from collections.abc import Mapping
from dataclasses import replace

from functions_app.failures import CallFailure, over_limit
from functions_app.json_types import Json, JsonObject
from functions_app.limits import limits, size_text
from functions_app.runtime.outputs import plain_json
from functions_app.runtime.values import CallInput, is_name, saved_values_fit


class ConversationChanges:
    """The values that one call saves, and its events: a move to a step, a transfer, the end, an approval."""

    def __init__(self, call_input: CallInput) -> None:
        self._input = call_input
        # As it will be if the call succeeds.
        self.conversation = call_input.conversation
        self.saved: JsonObject = {}
        # By type: a call that proceeds twice ends up in one step.
        self._events: dict[str, JsonObject] = {}

    @property
    def events(self) -> list[JsonObject]:
        return list(self._events.values())

    def save(self, values: Mapping[str, Json]) -> None:
        self.require_conversation("Saving a value")
        if not all(map(is_name, values)):
            raise ValueError("A saved value's name needs 1 to 200 printable characters.")
        self.saved |= plain_json(values)
        variables = {**self.conversation.variables, **self.saved}
        if not saved_values_fit(variables, before=self.conversation.variables):
            most = size_text(limits().file_bytes)
            raise over_limit(f"The saved values would pass {most}, the limit for a conversation.")
        self.conversation = replace(self.conversation, variables=variables)

    def proceed(self, step: str | None) -> str:
        """Moves to the named step, or else to the next one, and gives its name."""
        self.require_conversation("Moving to another step")
        step = self._next_step() if step is None else self._known_step(step)
        self.conversation = replace(self.conversation, step=step)
        self._emit("step", step=step)
        return step

    def transfer(self) -> bool:
        """Hands the caller over to a person, and says whether one is available."""
        if not self._input.transfer_to:
            return False
        self._emit("transfer", to=self._input.transfer_to)
        return True

    def end(self) -> None:
        self.conversation = replace(self.conversation, ended=True)
        self._emit("end_call")

    def await_approval(self) -> None:
        """Notes that a person is asked. Only a live call's approval is stored, and then gets its id."""
        self._emit("approval", id=None)

    def require_conversation(self, act: str) -> None:
        if self.conversation.id is None:
            raise CallFailure("refused", f"{act} needs a named conversation, and this call has none.")

    def _next_step(self) -> str:
        steps = self._input.steps
        here = self.conversation.step
        if steps is None:
            # There is no agent to say what the next step is called.
            return "next"
        if here not in steps[:-1]:
            raise CallFailure("refused", "There is no next step to move to.")
        return steps[steps.index(here) + 1]

    def _known_step(self, step: str) -> str:
        steps = self._input.steps
        is_known = steps is None or step in steps
        if is_known and is_name(step):
            return step
        choices = f"Its steps are {', '.join(steps)}." if steps else "It has no steps."
        raise CallFailure("refused", f"The agent has no step named {step!r}. {choices}")

    def _emit(self, kind: str, **fields: str | None) -> None:
        self._events[kind] = {"type": kind, **fields}
