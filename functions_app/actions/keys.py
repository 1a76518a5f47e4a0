"""Making, revoking and recognising API keys."""

import secrets
from datetime import timedelta
from functools import lru_cache
from hashlib import sha256

from django.db import connection
from django.utils import timezone

from functions_app.actions.actors import Actor
from functions_app.actions.errors import Invalid, NotFound
from functions_app.actions.inputs import one_line
from functions_app.models import ApiKey, Role, Service

# Lets people and secret scanners recognise a key that has leaked.
PREFIX = "air_"
ROLES: dict[str, Role] = {ApiKey.Scope.CALL: Role.CALLER, ApiKey.Scope.MANAGE: Role.ADMIN}
# Every call makes this query, and the ORM takes ten times as long to write it as the database to answer.
FIND_KEY = """
    SELECT k.id, k.name, k.scope, k.last_used_at > %s, s.id, s.stamp
    FROM functions_app_apikey k JOIN functions_app_service s ON s.id = k.service_id WHERE k.digest = %s
"""


def create_key(actor: Actor, *, name: str, scope: str) -> str:
    """Creates an API key and gives its text. Only its digest is kept, so it cannot be shown again."""
    with actor.writing(Role.ADMIN):
        if scope not in ROLES:
            raise Invalid("A key's scope is call or manage.")
        name = one_line(name, what="The key's name", max_length=100)
        key = PREFIX + secrets.token_hex(24)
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
        actor.audit("key.revoke", key.name, scope=key.scope)


def key_actor(key: str) -> Actor | None:
    """Gives the actor that an API key stands for, or None if there is no such key.

    It asks the database for every request, so that a revoked key stops at once.
    """
    now = timezone.now()
    a_minute_ago = connection.ops.adapt_datetimefield_value(now - timedelta(minutes=1))
    with connection.cursor() as cursor:
        cursor.execute(FIND_KEY, [a_minute_ago, digest(key)])
        row = cursor.fetchone()
    if row is None:
        return None
    id, name, scope, used_lately, service_id, stamp = row
    if not used_lately:
        ApiKey.objects.filter(pk=id).update(last_used_at=now)
    service = _service(service_id, stamp)
    if service is None:
        return None
    return Actor(f"key: {name}", ROLES[scope], service)


@lru_cache(maxsize=512)
def _service(id: int, stamp: object) -> Service | None:
    """Loads a service once for each stamp. Every write replaces the stamp, and so misses the cache."""
    return Service.objects.filter(pk=id).first()


def digest(text: str) -> str:
    """Gives the hash under which a key or an invitation's token is stored."""
    return sha256(text.encode(errors="surrogatepass")).hexdigest()
