"""The providers that this package holds, and their actions."""

from collections.abc import Iterable
from importlib import import_module
from pkgutil import iter_modules

from functions_app.integrations.provider import Action, Provider

PROVIDERS: dict[str, Provider] = {}
ACTIONS: dict[str, Action] = {}


def discover(folders: Iterable[str]) -> None:
    """Adds the `PROVIDER` of every module that has one to PROVIDERS, and its actions to ACTIONS."""
    for module in iter_modules(folders, f"{__package__}."):
        provider = getattr(import_module(module.name), "PROVIDER", None)
        if provider:
            PROVIDERS[provider.id] = provider
            ACTIONS.update({action.id: action for action in provider.actions})
