"""What the vault holds, and what of it cannot be read."""

from dataclasses import dataclass

from django.db.models import Count, QuerySet

from vault.keyring import key_ring
from vault.models import DISPOSABLE, Secret
from vault.rotation import in_batches
from vault.store import VaultError, reveal


@dataclass(frozen=True)
class KeyUse:
    """A key, and how many values are encrypted with it."""

    id: str
    values: int
    newest: bool
    lost: bool


def key_uses() -> list[KeyUse]:
    """Lists the ring's keys, newest first, then those that values need and the ring lacks."""
    ring = [key.id for key in key_ring()]
    secrets = Secret.objects.filter(key_id__in=ring) | secrets_without_key()
    counts = dict(secrets.values_list("key_id").annotate(Count("pk")).order_by("key_id"))
    return [
        KeyUse(id, counts.get(id, 0), newest=id in ring[:1], lost=id not in ring)
        for id in dict.fromkeys([*ring, *counts])
    ]


def secrets_without_key() -> QuerySet[Secret]:
    return _worth_reporting().exclude(key_id__in=[key.id for key in key_ring()])


def unreadable_secret_ids() -> list[int]:
    """Finds the secrets that do not open. It tries each, so that altered ones are found too."""
    return [secret.pk for secret in in_batches(_worth_reporting()) if not _opens(secret)]


def _worth_reporting() -> QuerySet[Secret]:
    """Leaves out the disposable secrets, unless the vault has no key with which to make them again."""
    if not key_ring():
        return Secret.objects.all()
    return Secret.objects.exclude(owner__contains=DISPOSABLE)


def _opens(secret: Secret) -> bool:
    try:
        reveal(secret.owner, secret)
    except VaultError:
        return False
    return True
