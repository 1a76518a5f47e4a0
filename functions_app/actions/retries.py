"""Idempotency keys: the first call with one runs, and every retry gets its result.

The ledger calls the writes here, each for a whole batch of calls and inside its transaction.
"""

import json
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from functions_app.actions.actors import Actor
from functions_app.actions.digests import digest
from functions_app.actions.errors import Conflict
from functions_app.actions.expiry import oldest_kept_conversation
from functions_app.database import execute_for_rows, read_time, stored_time
from functions_app.json_types import Json, JsonObject
from functions_app.limits import limits
from functions_app.models import Retry
from functions_app.runtime.values import CallResult

# How long past the limit for one call a result may still be on its way to the database.
GRACE_SECONDS = 30

CLAIM = """
    INSERT INTO functions_app_retry (agent_id, "key", request, created_at, holder) VALUES {rows}
    ON CONFLICT (agent_id, "key") DO NOTHING
"""
READ = """
    SELECT agent_id, "key", request, result, created_at, holder
    FROM (VALUES {rows}) AS wanted CROSS JOIN functions_app_retry
    WHERE agent_id = wanted.column1 AND "key" = wanted.column2
"""
SETTLE = """
    INSERT INTO functions_app_retry (agent_id, "key", request, created_at, holder, result) VALUES {rows}
    ON CONFLICT (agent_id, "key") DO UPDATE SET result = excluded.result
"""


@dataclass(frozen=True)
class Key:
    """An idempotency key together with its call. Two are equal if one call is a retry of the other."""

    service_id: int
    agent: str
    # Digests, of the key and of the call.
    name: str
    request: str
    # Whether the client may send this key with every call of a session.
    reusable: bool

    @classmethod
    def of(cls, actor: Actor, agent: str, text: str, request: Json, *, reusable: bool) -> "Key":
        fingerprint = digest(json.dumps(request, sort_keys=True, default=str))
        if reusable:
            # No header holds a newline, so this is nobody else's key.
            text = f"{text}\n{fingerprint}"
        return cls(actor.service.pk, agent, digest(text), fingerprint, reusable)

    def is_spent_by(self, result: CallResult) -> bool:
        """Says whether retries get this result, rather than running."""
        if result.error is None or result.error.may_have_acted:
            return True
        # A client with one key for all its calls has no new key with which to try again.
        return not result.error.busy and not self.reusable


@dataclass(frozen=True, eq=False)
class Claim:
    """One try at being the call that runs for a key."""

    key: Key
    actor: Actor
    agent_id: int
    made_at: datetime = field(default_factory=timezone.now)
    # Tells this claim's row from that of another with the same key.
    holder: int = field(default_factory=lambda: secrets.randbits(63))

    @property
    def place(self) -> tuple[int, str]:
        return self.agent_id, self.key.name


@dataclass(frozen=True)
class Earlier:
    """The first call that was made with a key."""

    request: str
    started_at: datetime
    # None while that call is still under way, in this process or another.
    result: JsonObject | None
    holder: int | None

    def require_retried_by(self, key: Key) -> None:
        """Raises Conflict unless a call with this key can have this one's result, now or soon."""
        if self.request != key.request:
            raise Conflict("This Idempotency-Key was used for a different call. Use a new key for each call.")
        patience = timedelta(seconds=limits().call_seconds + GRACE_SECONDS)
        if self.result is None and timezone.now() - self.started_at > patience:
            raise Conflict(
                "The first call with this Idempotency-Key was cut off, and may or may not have run."
            )


def claim(claims: Sequence[Claim]) -> dict[Claim, Earlier | None]:
    """Gives the earlier call with each claim's key. None means that it is new, and is to run."""
    if not claims:
        return {}
    # In one order for every process, so that two cannot each hold a key that the other waits for.
    in_order = sorted(claims, key=lambda each: each.place)
    execute_for_rows(CLAIM, [_row(each) for each in in_order])
    firsts = _read({each.place for each in claims})
    oldest = oldest_kept_conversation()
    earlier: dict[Claim, Earlier | None] = {}
    for each in claims:
        first = firsts.get(each.place)
        if first is not None and first.holder == each.holder:
            earlier[each] = None
        elif first is None or first.started_at < oldest:
            # It has just been released, or has expired and is not swept yet.
            _rows_of(each).filter(created_at__lt=oldest).delete()
            earlier |= claim([each])
        else:
            earlier[each] = first
    return earlier


def settle(results: Mapping[Claim, JsonObject]) -> None:
    """Keeps each call's result for the retries that come with its key."""
    execute_for_rows(SETTLE, [[*_row(each), json.dumps(result)] for each, result in results.items()])


def release(claims: Sequence[Claim]) -> None:
    """Frees the keys that these claims got, so that a retry runs."""
    for each in claims:
        _rows_of(each).filter(holder=each.holder, result__isnull=True).delete()


def _rows_of(each: Claim) -> QuerySet[Retry]:
    return Retry.objects.filter(agent=each.agent_id, key=each.key.name)


def _row(each: Claim) -> list[object]:
    return [*each.place, each.key.request, stored_time(each.made_at), each.holder]


def _read(places: set[tuple[int, str]]) -> dict[tuple[int, str], Earlier]:
    return {
        (agent_id, name): Earlier(request, read_time(created_at), result and json.loads(result), holder)
        for agent_id, name, request, result, created_at, holder in execute_for_rows(READ, list(places))
    }
