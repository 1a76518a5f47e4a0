"""Putting values into the vault and taking them out."""

import os

from cryptography.exceptions import InvalidTag
from django.conf import settings
from django.db.models import Q

from vault.keyfiles import create_key_file
from vault.keyring import Key, key_ring
from vault.models import Secret

NONCE_BYTES = 12
LOST_KEY = (
    "The vault's key is missing or unreadable. "
    "Put vault.keys back in the data folder, or have a platform admin make a new key under Platform, Vault."
)


class VaultError(Exception):
    """The vault lacks the key for what was asked."""


def ensure_key() -> bool:
    """Makes the first key, but never one in place of a lost key. Says whether there is a key."""
    if not key_ring() and not Secret.objects.exists():
        create_key_file(settings.VAULT_KEY_FILE)
    return bool(key_ring())


def store(owner: str, value: str) -> Secret:
    """Encrypts a value with the newest key, and saves it in place of any that the owner had."""
    if not ensure_key():
        raise VaultError(LOST_KEY)
    key = key_ring()[0]
    sealed = {"key_id": key.id, "ciphertext": seal(key, owner, value)}
    secret, _ = Secret.objects.update_or_create(owner=owner, defaults=sealed)
    return secret


def seal(key: Key, owner: str, value: str) -> bytes:
    """Encrypts a value so that it opens only for this owner."""
    nonce = os.urandom(NONCE_BYTES)
    return nonce + key.cipher.encrypt(nonce, value.encode(), owner.encode())


def reveal(owner: str, secret: Secret) -> str:
    """Decrypts a secret for its owner. Raises VaultError if its key is gone or it was altered."""
    key = next((key for key in key_ring() if key.id == secret.key_id), None)
    if key is None:
        raise VaultError("The vault no longer has the key that this value was encrypted with.")
    sealed = bytes(secret.ciphertext)
    try:
        return key.cipher.decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], owner.encode()).decode()
    except (InvalidTag, ValueError):
        raise VaultError("This value was altered in the database and cannot be decrypted.") from None


def discard(owner: str) -> None:
    """Deletes the owner's secret, and those of everything below it."""
    Secret.objects.filter(Q(owner=owner) | Q(owner__startswith=f"{owner}/")).delete()
