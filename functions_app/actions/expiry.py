"""Deleting what is past its time, a batch at a time as calls come in, so that there is no job to set up."""

import time
from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet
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
    global _next_sweep
    if time.monotonic() >= _next_sweep:
        _next_sweep = time.monotonic() + PAUSE_SECONDS
        if not sweep():
            _next_sweep = 0


def sweep() -> bool:
    """Says whether that was all."""
    idle = oldest_kept_conversation()
    expired: list[QuerySet[Any]] = [
        # Naming the services lets the database use the index that starts with them.
        Run.objects.filter(service__in=Service.objects.all(), started_at__lt=oldest_kept_run()),
        RunTotal.objects.filter(hour__lt=oldest_kept_run() - timedelta(hours=1)),
        Conversation.objects.filter(used_at__lt=idle),
        Retry.objects.filter(created_at__lt=idle),
        Chat.objects.filter(used_at__lt=idle),
    ]
    return max(map(_delete_batch, expired)) < BATCH


def _delete_batch(rows: QuerySet[Any]) -> int:
    ids = list(rows.order_by().values_list("pk", flat=True)[:BATCH])
    return rows.filter(pk__in=ids).delete()[0] if ids else 0
