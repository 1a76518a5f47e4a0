"""Recognising an API key, and finding the service that its request is for."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import lru_cache

from django.utils import timezone

from functions_app.actions import ledger
from functions_app.actions.actors import Actor, PresentedKey
from functions_app.actions.batches import Batches
from functions_app.actions.digests import digest
from functions_app.actions.errors import Forbidden, Invalid, NotFound, Unavailable
from functions_app.database import execute_for_rows, read_time
from functions_app.models import ApiKey, Role, Service

SERVICE_HEADER = "X-Service"
# In a service, a platform key may do what that service's own manage key may, and no more.
ROLES_IN_A_SERVICE: dict[str, Role] = {
    ApiKey.Scope.CALL: Role.CALLER,
    ApiKey.Scope.MANAGE: Role.ADMIN,
    ApiKey.Scope.PLATFORM: Role.ADMIN,
}
# Every call makes this query, and the ORM takes ten times as long to write it as the database to answer.
FIND_KEYS = """
    SELECT wanted.column1, wanted.column2, k.name, k.scope, k.agent_ids, k.last_used_at, s.id, s.stamp
    FROM (VALUES {rows}) AS wanted CROSS JOIN functions_app_apikey k
    LEFT JOIN functions_app_service s
        ON s.id = COALESCE(k.service_id, (SELECT id FROM functions_app_service WHERE slug = wanted.column2))
    WHERE k.digest = wanted.column1
"""
# How exactly a key's last use is kept, so that calls seldom write it.
USE_PRECISION = timedelta(minutes=1)


@dataclass(frozen=True)
class _Found:
    """A stored key, as one request has presented it."""

    presented: PresentedKey
    name: str
    scope: str
    agent_ids: frozenset[int] | None
    used_lately: bool
    # A service's key has its own. A platform key has the one that the request names, if that exists.
    service: Service | None

    @property
    def is_platform_key(self) -> bool:
        return self.scope == ApiKey.Scope.PLATFORM

    @property
    def label(self) -> str:
        if self.is_platform_key:
            return f"platform key: {self.name}"
        return f"key: {self.name}"


def key_actor(key: str, *, service: str) -> Actor | None:
    """Gives the actor that an API key stands for in a service, or None if there is no such key.

    `service` is the slug that the request names, or blank. The database is asked for every request, so
    that a revoked key stops at once.
    """
    found = _use(PresentedKey(digest(key), service))
    if found is None:
        return None
    return _in_its_service(found)


def platform_key_actor(key: str) -> Actor | None:
    """Gives the actor that a platform key stands for on the platform, or None if there is no such key."""
    found = _use(PresentedKey(digest(key)))
    if found is None:
        return None
    if not found.is_platform_key:
        raise Forbidden("This needs a platform key, and yours belongs to a service.")
    return Actor(found.label, Role.PLATFORM_ADMIN, scope=None, key=found.presented)


async def calling_actor(key: str, *, service: str) -> Actor | None:
    """Does what `key_actor` does, for async code and with one query for all who ask at once.

    Raises Unavailable if the database does not answer, unless results that this key is owed wait here.
    """
    presented = PresentedKey(digest(key), service)
    try:
        found: _Found | None = await _lookups.ask(presented)
    except Unavailable:
        earlier = ledger.actor_awaiting_record(presented)
        if earlier is None:
            raise
        return replace(earlier, confirmed=False)
    if found is None:
        return None
    if not found.used_lately:
        ledger.note_key_use(presented.digest)
    return _in_its_service(found)


async def probe(*, seconds: float) -> None:
    """Raises Unavailable unless a key can be looked up within that time."""
    await _lookups.ask(PresentedKey(""), seconds=seconds)


def _in_its_service(found: _Found) -> Actor:
    """Makes the key's actor, unless the request leaves the service open or names one that it cannot use."""
    named = found.presented.service
    if found.is_platform_key and not named:
        raise Invalid(f"A platform key needs the header `{SERVICE_HEADER}: SLUG` here, to name the service.")
    if found.service is None:
        raise NotFound(f"There is no service with the slug in the header `{SERVICE_HEADER}`.")
    if named and named != found.service.slug:
        raise Forbidden(
            f"This key belongs to the service {found.service.slug}, and `{SERVICE_HEADER}` names another. "
            "Use that service's key or a platform key."
        )
    role = ROLES_IN_A_SERVICE[found.scope]
    return Actor(found.label, role, found.service, key=found.presented, agent_ids=found.agent_ids)


def _use(presented: PresentedKey) -> _Found | None:
    """Looks one key up, and notes that it is in use."""
    [found] = _find([presented])
    if found is not None and not found.used_lately:
        ApiKey.objects.filter(digest=presented.digest).update(last_used_at=timezone.now())
    return found


def _find(keys: Sequence[PresentedKey]) -> list[_Found | None]:
    lately = timezone.now() - USE_PRECISION
    found = {}
    rows = execute_for_rows(FIND_KEYS, list(set(keys)))
    for key_digest, slug, name, scope, agent_ids, last_used_at, service_id, stamp in rows:
        presented = PresentedKey(key_digest, slug)
        used_lately = last_used_at is not None and read_time(last_used_at) > lately
        service = _service(service_id, stamp)
        found[presented] = _Found(presented, name, scope, _read_ids(agent_ids), used_lately, service)
    return [found.get(each) for each in keys]


_lookups = Batches[PresentedKey]("api-keys", _find)


def _read_ids(stored: str | None) -> frozenset[int] | None:
    if stored is None:
        return None
    return frozenset(json.loads(stored))


@lru_cache(maxsize=512)
def _service(id: int | None, stamp: object) -> Service | None:
    """Loads a service once for each stamp. Every write replaces the stamp, and so misses the cache."""
    if id is None:
        return None
    return Service.objects.filter(pk=id).first()
