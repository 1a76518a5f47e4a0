"""How a provider describes itself, and what it is given to work with."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from functions_app.json_types import Json
from functions_app.outbound.http import HttpResponse

Settings = Mapping[str, Json]


@dataclass(frozen=True)
class Account:
    """One of an agent's connections to a provider, as plain values."""

    id: str
    provider: str
    settings: Settings
    # None when disconnected, or when the vault cannot open them.
    credentials: Mapping[str, str] | None = field(repr=False)
    connected: bool
    # The time zone of the agent that it belongs to.
    agent_zone: str = field(default="UTC", compare=False)


@dataclass(frozen=True)
class Context:
    """What a provider's code is given to work with."""

    account: Account
    caller: str | None
    # Takes a method, a URL, the keywords of `build_request`, `follow_redirects` and `https_only`.
    request: Callable[..., Awaitable[HttpResponse]]


@dataclass(frozen=True)
class Choice:
    id: int | str
    label: str


@dataclass(frozen=True)
class Field:
    """Something that an admin enters for a connection. Secrets go to the vault, the rest to its settings."""

    name: str
    label: str
    kind: Literal["text", "secret", "flag", "choices"] = "text"
    help: str = ""
    required: bool = True
    # Gives text its normal form, or raises ValueError with the end of a sentence that starts with the label.
    clean: Callable[[str], str] = str
    # It says where the secrets are sent, so changing it takes them again.
    is_address: bool = False
    # What there is to choose from, given the settings of a verified account.
    choices: Callable[[Settings], Sequence[Choice]] = lambda settings: ()


@dataclass(frozen=True)
class Action:
    """Something that a function can do at the provider, with `operation: integration`."""

    # provider.name
    id: str
    label: str
    description: str
    argument_help: Mapping[str, str]
    run: Callable[[Context, Mapping[str, Json]], Awaitable[str]]
    # What the connection allows, for the model.
    describe: Callable[[Account], str] = lambda account: ""
    # The arguments that are not strings.
    types: Mapping[str, str] = field(default_factory=dict)

    @property
    def provider(self) -> str:
        return self.id.partition(".")[0]

    @property
    def arguments(self) -> dict[str, str]:
        """The type of each argument, by name."""
        return {name: self.types.get(name, "string") for name in self.argument_help}


class Warnings(Protocol):
    def __call__(self, settings: Settings, *, time_zone: str) -> list[str]:
        """Gives what an admin should know about a connection, in sentences. `time_zone` is the agent's."""


@dataclass(frozen=True)
class Provider:
    id: str
    label: str
    summary: str
    fields: Sequence[Field]
    # Tries the credentials. What it returns joins the settings, and `account` there is shown as its name.
    verify: Callable[[Context], Awaitable[Settings]]
    actions: Sequence[Action] = ()
    # Makes its connections SMS senders.
    # Takes the number and the text, and gives the message's id, if it has one.
    send_sms: Callable[[Context, str, str], Awaitable[str | None]] | None = None
    # What to show about a verified account, as labels and values.
    facts: Callable[[Settings], list[tuple[str, str]]] = lambda settings: []
    warnings: Warnings = lambda settings, *, time_zone: []
