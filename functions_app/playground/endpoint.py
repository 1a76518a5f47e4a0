"""Where the playground's model is, and what asking it gives."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from functions_app.actions.digests import digest
from functions_app.airscript.credentials import may_hold_credential
from functions_app.json_types import Json, JsonObject
from functions_app.models import PlaygroundModel
from vault.store import VaultError, reveal

CHECK = "A platform admin can check {} under Platform, Settings, Playground model."
CHECK_URL = CHECK.format("the URL")


class ModelFailure(Exception):
    """Why there is no answer, as a sentence that holds no key."""


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    model: str
    key: str = field(repr=False)
    extra_fields: JsonObject = field(repr=False)

    @property
    def mark(self) -> str:
        """Tells this model on this server from any other."""
        return digest(f"{self.base_url} {self.model}")[:16]

    def secrets(self) -> dict[str, str]:
        """Gives by name what no chat may show: the key, and any extra field that looks like a credential."""
        found = enumerate(_credentials_in("", self.extra_fields), 1)
        return {"model key": self.key, **{f"extra field {number}": value for number, value in found}}


def _credentials_in(name: str, value: Json) -> Iterator[str]:
    if isinstance(value, dict):
        for inner_name, inner in value.items():
            yield from _credentials_in(inner_name, inner)
    elif isinstance(value, list):
        for item in value:
            yield from _credentials_in(name, item)
    elif isinstance(value, str) and may_hold_credential(name, value):
        yield value


@dataclass(frozen=True)
class ToolCall:
    name: str
    # JSON text, which may be invalid.
    arguments: str
    # The server's own id for the call, and any fields beyond OpenAI's.
    extras: JsonObject


@dataclass(frozen=True)
class Answer:
    """One turn of the model: what it says, and the functions that it calls."""

    text: str
    calls: list[ToolCall]
    # The message's fields beyond OpenAI's.
    extras: JsonObject
    # A sentence on why the answer is not whole, or a blank.
    cut_off: str
    # Whether the cut fell inside a call. `calls` is then empty.
    lost_call: bool


def current_endpoint() -> Endpoint:
    setting = PlaygroundModel.objects.select_related("secret").first()
    if setting is None:
        raise ModelFailure("No model is set. Reload the page to play the model by hand.")
    return Endpoint(setting.base_url, setting.model, _key(setting), setting.extra_fields)


def _key(setting: PlaygroundModel) -> str:
    if setting.secret is None:
        return ""
    try:
        return reveal(setting.vault_owner, setting.secret)
    except VaultError as error:
        raise ModelFailure(
            f"The model's key cannot be read. {error} Enter it again under Platform, Settings."
        ) from None
