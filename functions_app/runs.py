"""Reading the run log."""

from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from functions_app.limits import limits
from functions_app.models import Run, Service


def oldest_kept_run() -> datetime:
    return timezone.now() - timedelta(days=limits().run_days)


def kept_runs(service: Service) -> QuerySet[Run]:
    """Without those that have expired but are not deleted yet."""
    return service.runs.filter(started_at__gte=oldest_kept_run())
