"""Making, revoking and recognising API keys."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import lru_cache

from django.utils import timezone

from functions_app.actions import ledger
from functions_app.actions.actors import Actor
from functions_app.actions.batches import Batches
from functions_app.actions.digests import digest
from functions_app.actions.errors import Invalid, NotFound, Unavailable
from functions_app.actions.inputs import one_line
from functions_app.database import execute_for_rows, read_time
from functions_app.models import ApiKey, Role, Service

# Lets people and secret scanners recognise a key that has leaked.
PREFIX = "air_"
ROLES: dict[str, Role] = {ApiKey.Scope.CALL: Role.CALLER, ApiKey.Scope.MANAGE: Role.ADMIN}
# Every call makes this query, and the ORM takes ten times as long to write it as the database to answer.
FIND_KEYS = """
    SELECT k.digest, k.name, k.scope, k.last_used_at, s.id, s.stamp
    FROM functions_app_apikey k JOIN functions_app_service s ON s.id = k.service_id WHERE k.digest IN ({rows})
"""
# How exactly a key's last use is kept, so that calls seldom write it.
USE_PRECISION = timedelta(minutes=1)


@dataclass(frozen=True)
class _Found:
    actor: Actor
    used_lately: bool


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
    [found] = _find([digest(key)])
    if found is None:
        return None
    if not found.used_lately:
        ApiKey.objects.filter(digest=found.actor.key_digest).update(last_used_at=timezone.now())
    return found.actor


async def calling_actor(key: str) -> Actor | None:
    """Does what `key_actor` does, for async code and with one query for all who ask at once.

    Raises Unavailable if the database does not answer, unless results that this key is owed wait here.
    """
    key_digest = digest(key)
    try:
        found: _Found | None = await _lookups.ask(key_digest)
    except Unavailable:
        earlier = ledger.actor_awaiting_record(key_digest)
        if earlier is None:
            raise
        return replace(earlier, confirmed=False)
    if found is None:
        return None
    if not found.used_lately:
        ledger.note_key_use(key_digest)
    return found.actor


async def probe(*, seconds: float) -> None:
    """Raises Unavailable unless a key can be looked up within that time."""
    await _lookups.ask("", seconds=seconds)


def _find(digests: Sequence[str]) -> list[_Found | None]:
    lately = timezone.now() - USE_PRECISION
    found = {}
    rows = execute_for_rows(FIND_KEYS, [[each] for each in set(digests)])
    for key_digest, name, scope, last_used_at, service_id, stamp in rows:
        service = _service(service_id, stamp)
        if service is not None:
            actor = Actor(f"key: {name}", ROLES[scope], service, key_digest=key_digest)
            found[key_digest] = _Found(actor, last_used_at is not None and read_time(last_used_at) > lately)
    return [found.get(each) for each in digests]


_lookups = Batches[str]("api-keys", _find)


@lru_cache(maxsize=512)
def _service(id: int, stamp: object) -> Service | None:
    """Loads a service once for each stamp. Every write replaces the stamp, and so misses the cache."""
    return Service.objects.filter(pk=id).first()
