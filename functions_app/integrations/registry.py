"""The providers that this package holds, and their actions."""

from collections.abc import Iterable
from importlib import import_module
from pkgutil import iter_modules

from functions_app.integrations.provider import Action, Provider

PROVIDERS: dict[str, Provider] = {}
ACTIONS: dict[str, Action] = {}


def discover(folders: Iterable[str]) -> None:
    for module in iter_modules(folders, f"{__package__}."):
        if provider := getattr(import_module(module.name), "PROVIDER", None):
            PROVIDERS[provider.id] = provider
            ACTIONS.update({action.id: action for action in provider.actions})
