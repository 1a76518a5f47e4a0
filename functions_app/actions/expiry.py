"""Deleting what is past its time, in pieces so short that no call waits long for SQLite's write lock."""

from datetime import datetime, timedelta
from time import monotonic

from django.contrib.sessions.models import Session
from django.db.models import Model, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from functions_app.limits import limits
from functions_app.models import Approval, Chat, Conversation, Retry, Run, RunTotal, Service, SharedText
from functions_app.queries.runs import oldest_kept_run

# One piece deletes at most so many rows of a table, and stops sooner when its time is up.
PIECE_ROWS = 1000
PIECE_SECONDS = 0.05
# Few, since a run can hold megabytes.
TRANSACTION_ROWS = 25
# A folder that is further behind loses nothing either: a pull takes its old texts for unpushed changes.
KEEP_REPLACED_TEXT = timedelta(days=180)


def oldest_kept_conversation() -> datetime:
    return timezone.now() - timedelta(hours=limits().conversation_hours)


def expire_runs() -> bool:
    """Also expires their totals and the approvals that have ended, each by its own service's limit."""
    tables: list[QuerySet[Model]] = []
    for days in set(Service.objects.values_list("run_days", flat=True)):
        # Naming the services lets the database use the index that starts with them.
        services = Service.objects.filter(run_days=days)
        oldest = oldest_kept_run(Service(run_days=days))
        tables += [
            Run.objects.filter(service__in=services, started_at__lt=oldest),
            RunTotal.objects.filter(service__in=services, hour__lt=oldest - timedelta(hours=1)),
            approvals_ended_before(oldest).filter(service__in=services),
        ]
    return _delete_piece(*tables)


def approvals_ended_before(moment: datetime) -> QuerySet[Approval]:
    ended = Approval.objects.exclude(status=Approval.Status.WAITING).exclude(outcome=Approval.Outcome.RUNNING)
    return ended.alias(ended_at=Coalesce("decided_at", "expires_at")).filter(ended_at__lt=moment)


def expire_conversations() -> bool:
    """Also expires idempotency keys and the playground's chats, which are kept for as long."""
    idle = oldest_kept_conversation()
    return _delete_piece(
        Conversation.objects.filter(used_at__lt=idle),
        Retry.objects.filter(created_at__lt=idle),
        Chat.objects.filter(used_at__lt=idle),
    )


def expire_sessions() -> bool:
    return _delete_piece(Session.objects.filter(expire_date__lt=timezone.now()))


def expire_shared_texts() -> bool:
    return _delete_piece(SharedText.objects.filter(replaced_at__lt=timezone.now() - KEEP_REPLACED_TEXT))


def _delete_piece(*tables: QuerySet[Model]) -> bool:
    """Deletes some of the rows, from the first table on, and says whether it had to stop before the end."""
    seconds_left = PIECE_SECONDS
    for rows in tables:
        ids = list(rows.order_by().values_list("pk", flat=True)[:PIECE_ROWS])
        for start in range(0, len(ids), TRANSACTION_ROWS):
            if seconds_left <= 0:
                return True
            started = monotonic()
            # Through `rows`, which spares one that has been used again meanwhile.
            rows.filter(pk__in=ids[start : start + TRANSACTION_ROWS]).delete()
            seconds_left -= monotonic() - started
        if len(ids) == PIECE_ROWS:
            return True
    return False
