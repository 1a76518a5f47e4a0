"""Idempotency keys: the first call with one runs, and every retry gets its result."""

import json
from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone

from functions_app.actions.errors import Conflict
from functions_app.actions.expiry import oldest_kept_conversation
from functions_app.actions.keys import digest
from functions_app.json_types import Json, JsonObject
from functions_app.limits import limits
from functions_app.models import Agent, Retry

# How long past the limit for one call a result may still be on its way to the database.
GRACE_SECONDS = 30


@dataclass(frozen=True)
class Earlier:
    """The first call that was made with a key."""

    # None while that call is still under way, in this process or another.
    result: JsonObject | None


def claim(agent: Agent, key: str, request: Json) -> Earlier | None:
    """Gives the earlier call with this key. None means that it is new: run the call, then `settle` it."""
    fingerprint = digest(json.dumps(request, sort_keys=True, default=str))
    row, is_new = Retry.objects.get_or_create(agent=agent, key=digest(key), defaults={"request": fingerprint})
    if is_new:
        return None
    if row.created_at < oldest_kept_conversation():
        Retry.objects.filter(pk=row.pk).delete()
        return claim(agent, key, request)
    if row.request != fingerprint:
        raise Conflict("This Idempotency-Key was used for a different call. Use a new key for each call.")
    patience = timedelta(seconds=limits().call_seconds + GRACE_SECONDS)
    if row.result is None and timezone.now() - row.created_at > patience:
        raise Conflict("The first call with this Idempotency-Key was cut off, and may or may not have run.")
    return Earlier(row.result)


def settle(agent: Agent, key: str, result: JsonObject) -> None:
    """Keeps a call's result for the retries that come with its key."""
    Retry.objects.filter(agent=agent, key=digest(key)).update(result=result)
