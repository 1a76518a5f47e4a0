"""Where the playground's model is, and what asking it gives."""

from dataclasses import dataclass, field

from functions_app.actions.digests import digest
from functions_app.json_types import JsonObject
from functions_app.models import PlaygroundModel
from vault.store import VaultError, reveal

CHECK = "A platform admin can check {} under Platform, Playground model."
CHECK_URL = CHECK.format("the URL")


class ModelFailure(Exception):
    """Why there is no answer, as a sentence that holds no key."""


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    model: str
    key: str = field(repr=False)
    extra_fields: JsonObject

    @property
    def mark(self) -> str:
        """Tells this model on this server from any other."""
        return digest(f"{self.base_url} {self.model}")[:16]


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
            f"The model's key cannot be read. {error} Enter it again under Platform."
        ) from None
