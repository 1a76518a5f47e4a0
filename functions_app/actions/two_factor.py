"""Two-factor secrets are rows of the vault, so key rotation covers them. allauth keeps only their owners."""

from uuid import uuid4

from allauth.mfa.models import Authenticator

from functions_app.actions.errors import Conflict
from functions_app.models import User
from vault.models import Secret
from vault.store import VaultError, discard, reveal, store

UNREADABLE = (
    "The vault cannot read this account's two-factor secret. "
    "Ask a platform admin to restore the vault's key, or to turn two-factor off for you."
)


def keep_secret(user: User, secret: str, *, name: str | None = None) -> str:
    """Puts a two-factor secret into the vault, and gives the owner under which it is held there."""
    try:
        return store(secret_owner(user, name or uuid4().hex), secret).owner
    except VaultError as error:
        raise Conflict(f"Two-factor cannot be set up now. {error}") from None


def read_secret(owner: str) -> str:
    try:
        return reveal(owner, Secret.objects.get(owner=owner))
    except (VaultError, Secret.DoesNotExist):
        raise Conflict(UNREADABLE) from None


def secret_owner(user: User, name: str) -> str:
    return f"{user.vault_owner}/two-factor/{name}"


def discard_unused_secrets(user: User) -> bool:
    """Deletes the user's two-factor secrets that no authenticator names. Says whether there were any."""
    authenticator_data = Authenticator.objects.filter(user=user).values_list("data", flat=True)
    # An authenticator app has a secret, and a set of recovery codes has a seed.
    used = {data.get("secret") or data.get("seed") for data in authenticator_data}
    held = Secret.objects.filter(owner__startswith=secret_owner(user, "")).values_list("owner", flat=True)
    unused = set(held) - used
    for owner in unused:
        discard(owner)
    return bool(unused)
