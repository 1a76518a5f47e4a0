"""Making, revoking and recognising API keys."""

import secrets
from datetime import timedelta
from hashlib import sha256

from django.utils import timezone

from functions_app.actions.actors import Actor
from functions_app.actions.errors import Invalid, NotFound
from functions_app.actions.inputs import one_line
from functions_app.models import ApiKey, Role

# Lets people and secret scanners recognise a key that has leaked.
PREFIX = "air_"
ROLES: dict[str, Role] = {ApiKey.Scope.CALL: Role.CALLER, ApiKey.Scope.MANAGE: Role.ADMIN}


def create_key(actor: Actor, *, name: str, scope: str) -> str:
    """Gives the key itself, which is not kept."""
    with actor.writing(Role.ADMIN):
        if scope not in ROLES:
            raise Invalid("A key's scope is call or manage.")
        name, key = one_line(name, what="The key's name", max_length=100), PREFIX + secrets.token_hex(24)
        actor.service.keys.create(
            name=name, scope=scope, digest=digest(key), ending=key[-4:], created_by=actor.label
        )
        actor.audit("key.create", name, scope=scope)
        return key


def revoke_key(actor: Actor, *, id: int) -> None:
    with actor.writing(Role.ADMIN):
        key = actor.service.keys.filter(pk=id).first()
        if key is None:
            raise NotFound("There is no such key.")
        key.delete()
        actor.audit("key.revoke", key.name)


def key_actor(key: str) -> Actor | None:
    """Looked up for every request, so that a revoked key stops at once."""
    try:
        found = ApiKey.objects.select_related("service").get(digest=digest(key))
    except ApiKey.DoesNotExist:
        return None
    now = timezone.now()
    if found.last_used_at is None or now - found.last_used_at > timedelta(minutes=1):
        ApiKey.objects.filter(pk=found.pk).update(last_used_at=now)
    return Actor(f"key: {found.name}", ROLES[found.scope], found.service)


def digest(text: str) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()
