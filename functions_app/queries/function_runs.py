"""The run log as the Functions pages read it. No query is made for each function."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime

from functions_app.models import Run, RunTotal, Service
from functions_app.queries.runs import Tally, kept_runs, last_day_by


def last_day_by_function(service: Service, names: Collection[str]) -> defaultdict[str, Tally]:
    return last_day_by("function", RunTotal.objects.filter(service=service, agent="", function__in=names))


def newest_runs(service: Service, name: str, count: int) -> list[Run]:
    """Gives a function's newest runs, with their arguments but without their other large columns."""
    runs = kept_runs(service).filter(function=name)
    places: list[tuple[datetime, int]] = []
    # The index has the outcome before the time, so each outcome gets a query of its own.
    for outcome in Run.Outcome.values:
        places += runs.filter(outcome=outcome).values_list("started_at", "pk")[:count]
    newest_ids = [id for _started_at, id in sorted(places, reverse=True)[:count]]
    return list(Run.objects.filter(pk__in=newest_ids).defer("result", "trace", "inputs"))
