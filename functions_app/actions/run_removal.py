"""Deleting runs before their time, so that the charts' totals still agree with the list."""

from datetime import datetime

from django.db import transaction
from django.db.models import Max

from functions_app.actions.runs import hour_of, remove_from_totals, totals_counting
from functions_app.models import RunTotal, Service
from functions_app.queries.runs import HOUR


def remove_runs(service: Service, ids: list[int]) -> set[datetime]:
    """Deletes a few runs and takes them out of their totals. It gives the hours for `mend_totals`."""
    runs = service.runs.filter(pk__in=ids).order_by("pk")
    with transaction.atomic():
        # Locked, so that a run which ends just now is either counted and taken back, or neither.
        locked = runs.select_for_update()
        found = list(locked.only("service", "agent", "function", "started_at", "outcome", "duration_ms"))
        runs.delete()
        remove_from_totals(found)
    return set(map(hour_of, found))


def mend_totals(service: Service, hour: datetime) -> None:
    """Drops an hour's totals that count nothing, and finds the slowest run of the others anew."""
    of_hour = RunTotal.objects.filter(service=service, hour=hour)
    of_hour.filter(calls=0).delete()
    totals = list(of_hour)
    slowest = _slowest_runs(service, hour)
    for total in totals:
        slowest_ms = slowest.get((total.agent, total.function, total.outcome), total.slowest_ms)
        if slowest_ms < total.slowest_ms:
            # Unless a call has been added meanwhile, which may be slower.
            RunTotal.objects.filter(pk=total.pk, calls=total.calls).update(slowest_ms=slowest_ms)


def _slowest_runs(service: Service, hour: datetime) -> dict[tuple[str, str, str], int]:
    runs = service.runs.filter(started_at__gte=hour, started_at__lt=hour + HOUR).order_by()
    groups = runs.values_list("agent", "function", "outcome").annotate(Max("duration_ms"))
    slowest: dict[tuple[str, str, str], int] = {}
    for agent, function, outcome, duration_ms in groups:
        for names in totals_counting(agent, function):
            key = (*names, outcome)
            slowest[key] = max(duration_ms, slowest.get(key, 0))
    return slowest
