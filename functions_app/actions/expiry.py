"""Deleting what is past its time, a batch at a time as calls come in, so that there is no job to set up."""

import time
from datetime import datetime, timedelta

from django.db.models import Model, QuerySet
from django.utils import timezone

from functions_app.limits import limits
from functions_app.models import Chat, Conversation, Retry, Run, RunTotal, Service
from functions_app.queries.runs import oldest_kept_run

BATCH = 500
PAUSE_SECONDS = 60

_next_sweep = 0.0


def oldest_kept_conversation() -> datetime:
    return timezone.now() - timedelta(hours=limits().conversation_hours)


def sweep_if_due() -> None:
    """Sweeps once a minute, and at every call for as long as there is a backlog."""
    global _next_sweep
    if time.monotonic() < _next_sweep:
        return
    _next_sweep = time.monotonic() + PAUSE_SECONDS
    finished = sweep()
    if not finished:
        _next_sweep = 0


def sweep() -> bool:
    """Deletes one batch of each kind of expired row, and says whether none is left."""
    idle = oldest_kept_conversation()
    expired: list[QuerySet[Model]] = [
        # Naming the services lets the database use the index that starts with them.
        Run.objects.filter(service__in=Service.objects.all(), started_at__lt=oldest_kept_run()),
        RunTotal.objects.filter(hour__lt=oldest_kept_run() - timedelta(hours=1)),
        Conversation.objects.filter(used_at__lt=idle),
        Retry.objects.filter(created_at__lt=idle),
        Chat.objects.filter(used_at__lt=idle),
    ]
    counts = [_delete_batch(rows) for rows in expired]
    return max(counts) < BATCH


def _delete_batch(rows: QuerySet[Model]) -> int:
    ids = list(rows.order_by().values_list("pk", flat=True)[:BATCH])
    if not ids:
        return 0
    count, _by_model = rows.filter(pk__in=ids).delete()
    return count
