"""Where the playground's model is, and what asking it gives."""

from dataclasses import dataclass, field

from functions_app.models import PlaygroundModel
from vault.store import VaultError, reveal


class ModelFailure(Exception):
    """Why there is no answer, as a sentence that holds no key."""


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    model: str
    key: str = field(repr=False)


@dataclass(frozen=True)
class Answer:
    """One turn of the model: what it says, and the functions that it calls."""

    text: str
    # Each call's name and its arguments as JSON text, which may be invalid.
    calls: list[tuple[str, str]]


def current_endpoint() -> Endpoint:
    setting = PlaygroundModel.objects.select_related("secret").first()
    if setting is None:
        raise ModelFailure("No model is set. Reload the page to play the model by hand.")
    if setting.secret is None:
        return Endpoint(setting.base_url, setting.model, key="")
    try:
        key = reveal(setting.vault_owner, setting.secret)
    except VaultError as error:
        raise ModelFailure(
            f"The model's key cannot be read. {error} Enter it again under Platform."
        ) from None
    return Endpoint(setting.base_url, setting.model, key)
