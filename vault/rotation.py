"""Moving every value to the newest key. Old keys stay in the ring, so stopping anywhere loses nothing."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.conf import settings
from django.db.models import QuerySet

from vault.holders import key_file_id, running_holders
from vault.keyfiles import prepend_key
from vault.keyring import key_ring
from vault.models import DISPOSABLE, KeyHolder, Secret
from vault.store import VaultError, reveal, seal

BATCH = 200


@dataclass(frozen=True)
class Rotation:
    key_id: str
    moved: int
    unreadable: int


def add_key() -> None:
    """Makes a new newest key in the key file, unless a running server would not get it."""
    if settings.VAULT_KEYS:
        raise VaultError("The keys come from AIRSCRIPT_VAULT_KEYS, so a new one has to be added there.")
    left_out = [holder.name for holder in running_holders() if holder.key_file != key_file_id()]
    if left_out:
        raise VaultError(
            f"No key was made, because {', '.join(left_out)} would not get it: that server does not read "
            f"{settings.VAULT_KEY_FILE}. Give every server the same AIRSCRIPT_VAULT_KEYS instead."
        )
    try:
        prepend_key(settings.VAULT_KEY_FILE)
    except OSError as error:
        raise VaultError(f"Cannot write {settings.VAULT_KEY_FILE}: {error.strerror}.") from None


def move_to_newest_key() -> Rotation:
    """Encrypts again each value that is under an older key. One that cannot be read is counted and left."""
    newest = key_ring()[0]
    _require_everywhere(newest.id)
    moved = 0
    unreadable = 0
    for secret in in_batches(Secret.objects.exclude(key_id=newest.id)):
        try:
            sealed = seal(newest, secret.owner, reveal(secret.owner, secret))
        except VaultError:
            if DISPOSABLE not in secret.owner:
                unreadable += 1
            continue
        # A value that someone has saved since it was read is left as they saved it.
        unchanged = Secret.objects.filter(pk=secret.pk, ciphertext=secret.ciphertext)
        moved += unchanged.update(key_id=newest.id, ciphertext=sealed)
    return Rotation(newest.id, moved, unreadable)


def _require_everywhere(key_id: str) -> None:
    lacking = [holder.name for holder in running_holders() if not _has_key(holder, key_id)]
    if lacking:
        raise VaultError(
            f"Nothing was changed, because {', '.join(lacking)} lacks the newest key and could no longer "
            "read any value. Restart that server with the same AIRSCRIPT_VAULT_KEYS first."
        )


def _has_key(holder: KeyHolder, key_id: str) -> bool:
    if key_id in holder.key_ids:
        return True
    # One that reads the same file has the key, though it may not have said so yet.
    return not settings.VAULT_KEYS and holder.key_file == key_file_id()


def in_batches(secrets: QuerySet[Secret]) -> Iterator[Secret]:
    """Yields the secrets, fetching a few at a time and holding no cursor open in between."""
    last_pk = 0
    while batch := list(secrets.filter(pk__gt=last_pk).order_by("pk")[:BATCH]):
        yield from batch
        last_pk = batch[-1].pk
