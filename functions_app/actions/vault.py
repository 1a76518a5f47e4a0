"""Renewing the vault's key."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings

from functions_app.actions.actors import Actor
from functions_app.actions.errors import Conflict
from functions_app.models import Role
from vault.keyring import key_ring
from vault.rotation import Rotation, add_key, move_to_newest_key
from vault.status import secrets_without_key
from vault.store import VaultError


def rotate_key(actor: Actor) -> Rotation:
    """Makes a new key, and moves every value to it. It takes no long transaction, so calls go on.

    Keys from the environment are the operator's to add, so with those it only moves the values.
    """
    actor.require(Role.PLATFORM_ADMIN)
    with _as_conflict():
        if not settings.VAULT_KEYS:
            _add_key(actor)
        rotation = move_to_newest_key()
    if rotation.moved:
        actor.audit("vault.rotate", rotation.key_id, moved=rotation.moved, unreadable=rotation.unreadable)
    return rotation


def replace_lost_key(actor: Actor) -> None:
    """Makes a new key, so that values can be entered again. The old ones stay, in case their key turns up."""
    with actor.writing(Role.PLATFORM_ADMIN), _as_conflict():
        if not secrets_without_key().exists():
            raise Conflict("No key is missing any more, so none was made.")
        _add_key(actor)


def _add_key(actor: Actor) -> None:
    add_key()
    actor.audit("vault.add_key", key_ring()[0].id)


@contextmanager
def _as_conflict() -> Iterator[None]:
    try:
        yield
    except VaultError as error:
        raise Conflict(str(error)) from None
