"""What every `execution` of a functions.yaml can be asked, and what it is given to work with."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from functions_app.airscript.scanner import VariableUse
from functions_app.integrations import Account, Context
from functions_app.json_types import Json, JsonObject
from functions_app.outbound.http import HttpResponse


class Changes(Protocol):
    """The changes that a call can make to its conversation. They take effect if the call succeeds."""

    def save(self, values: Mapping[str, Json]) -> None: ...

    def proceed(self, step: str | None) -> str:
        """Moves to that step, or else the next one, and returns its name."""

    def transfer(self) -> bool:
        """Hands the caller to a person, and says whether one can take the call."""

    def end(self) -> None: ...

    def require_conversation(self, act: str) -> None:
        """Fails a call that names no conversation. `act` starts the sentence that says so."""


@dataclass(frozen=True)
class OperationCall:
    """The part of a call under way that an execution may use. The runtime builds it."""

    # Already validated.
    arguments: JsonObject
    # The conversation's id. A call that names no conversation is a conversation of its own.
    call_sid: str
    caller: str | None
    accounts: Sequence[Account]
    changes: Changes
    # Takes a method, a URL, the keywords of `build_request`, `follow_redirects` and `https_only`.
    request: Callable[..., Awaitable[HttpResponse]]
    # Like `request`, but returns the body of a 2xx response, and fails the call on any other outcome.
    fetch_text: Callable[..., Awaitable[str]]
    # Gives a variable's value, or a locked secret's placeholder. Fails the call if it is empty.
    require_variable: Callable[[str], str]
    # Hides the secrets in a text that is to leave the console.
    redact: Callable[[str], str]
    # Adds an entry to the call's timeline. Takes its kind, and its fields as keywords.
    add_to_trace: Callable[..., object]
    # Adds to the conversation's count of text messages, unless that would pass its cap; says whether it did.
    # None when texts are only to be shown in the timeline.
    count_text: Callable[[int], Awaitable[bool]] | None
    # Says whether a request of this call may have changed something so far.
    may_have_acted: Callable[[], bool]

    def provider_context(self, account: Account) -> Context:
        return Context(account, self.caller, self.request)


@dataclass(frozen=True)
class Setup:
    """What an agent has, as far as that decides which functions it offers."""

    accounts: Sequence[Account]
    can_transfer: bool


@dataclass(frozen=True)
class Move:
    """A move to another step, which is checked against the agent's steps."""

    # The key of `execution` that can name the step.
    key: str
    # None for the next one.
    step: str | None


class Execution(ABC):
    """What one function of a functions.yaml does: a `Custom` request or a built-in `Operation`."""

    @abstractmethod
    async def run(self, call: OperationCall) -> str:
        """Does the work and returns the reply for the model. Fails by raising CallFailure."""

    @abstractmethod
    def credentials(self, accounts: Sequence[Account]) -> dict[str, str]:
        """Returns the secrets that it may handle, each by a name to redact it under."""

    def variables(self) -> list[VariableUse]:
        """Lists the variables that it reads."""
        return []

    def allowance(self, accounts: Sequence[Account]) -> str:
        """Says what the agent's connection allows. The model reads it below the function's description."""
        return ""

    def withheld_until(self, setup: Setup) -> str | None:
        """Says what an admin must do before the model is offered the function, or None if it is offered.

        The text ends a sentence that starts "The model is not offered this function until you".
        """
        return None

    def connection_problem(self, accounts: Sequence[Account]) -> str | None:
        """Says why the agent's connections cannot serve the function, which keeps it from being saved."""
        return None

    def move(self) -> Move | None:
        """Says which step it moves the conversation to, if any."""
        return None
