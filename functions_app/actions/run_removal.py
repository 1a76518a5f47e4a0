"""Deleting runs before their time, so that the charts' totals still agree with the list."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from itertools import product
from typing import Any

from django.db import connection, transaction
from django.db.models import Max

from functions_app.database import stored_time
from functions_app.models import Run, RunTotal, Service
from functions_app.queries.runs import HOUR

TAKE_FROM_TOTAL = """
    UPDATE functions_app_runtotal SET calls = calls - %s, total_ms = total_ms - %s
    WHERE service_id = %s AND agent = %s AND function = %s AND hour = %s AND outcome = %s
        AND calls >= %s AND total_ms >= %s
"""


def remove_runs(service: Service, ids: list[int]) -> set[datetime]:
    """Deletes a few runs and takes them out of their totals. It gives the hours for `mend_totals`."""
    runs = Run.objects.filter(pk__in=ids).order_by("pk")
    durations = defaultdict(list)
    with transaction.atomic():
        # Locked, so that a run which ends just now is either counted and taken back, or neither.
        locked = runs.select_for_update()
        figures = locked.values_list("agent", "function", "started_at", "outcome", "duration_ms")
        for agent, function, started_at, outcome, duration_ms in figures:
            hour = started_at.replace(minute=0, second=0, microsecond=0)
            for names in _totals_counting(agent, function):
                durations[*names, hour, outcome].append(duration_ms)
        runs.delete()
        changes: list[list[Any]] = []
        # In the order in which calls add to them, so that neither holds a row that the other waits for.
        for (agent, function, hour, outcome), times in sorted(durations.items()):
            taken = [len(times), sum(times)]
            changes.append([*taken, service.pk, agent, function, stored_time(hour), outcome, *taken])
        with connection.cursor() as cursor:
            cursor.executemany(TAKE_FROM_TOTAL, changes)
    return {hour for _agent, _function, hour, _outcome in durations}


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
        for names in _totals_counting(agent, function):
            key = (*names, outcome)
            slowest[key] = max(duration_ms, slowest.get(key, 0))
    return slowest


def _totals_counting(agent: str, function: str) -> Iterable[tuple[str, str]]:
    # A blank agent or function stands for all of them.
    return product({"", agent}, {"", function})
