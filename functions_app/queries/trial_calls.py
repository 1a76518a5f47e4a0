"""The calls that ran a global's trial, beside those that ran its released revision in the same period."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count, Max, QuerySet, Sum
from django.utils import timezone

from functions_app.formats.function.kinds import LIBRARY, PROMPT
from functions_app.models import Function, Run, Service
from functions_app.queries.runs import Figures, Tally, all_services_totals, oldest_kept_run

# The totals do not know revisions, so the runs themselves are read. The period is cut to the latest whole
# hours that hold this many.
MOST_RUNS = 50_000
# With fewer calls than this, a difference may well be chance.
FEW_CALLS = 30
# A call that is still running has neither an outcome nor a duration to compare.
ENDED = (Run.Outcome.SUCCEEDED, Run.Outcome.TROUBLE, Run.Outcome.FAILED)


@dataclass(frozen=True)
class TrialCalls:
    start: datetime
    # The period starts later than the trial did.
    is_cut: bool
    trial: Tally
    released: Tally
    # The trial's, by the service's id.
    by_service: defaultdict[int, Tally]

    @property
    def are_few(self) -> bool:
        return self.trial.calls < FEW_CALLS

    @property
    def released_are_few(self) -> bool:
        return self.released.calls < FEW_CALLS


def trial_calls(function: Function) -> TrialCalls | None:
    """Adds up the agents' calls since the trial began. For a library, those whose function reached it.

    A prompt gets None, since a run does not record which revision its model had.
    """
    if function.kind is PROMPT:
        return None
    trial = function.newest
    runs = Run.objects.filter(service__in=Service.objects.all(), outcome__in=ENDED)
    if function.kind is LIBRARY:
        start = _start(trial.created_at, "")
        runs, column = runs.filter(library_revisions__isnull=False), "library_revisions"
    else:
        start = _start(trial.created_at, function.name)
        runs, column = runs.filter(function=function.name), "revision_id"
    runs = runs.filter(started_at__gte=start).exclude(source=Run.Source.EDITOR).order_by()
    sums = (
        _without_expired(runs)
        .values_list(column, "service_id", "outcome")
        .annotate(Count("pk"), Sum("duration_ms"), Max("duration_ms"))
    )
    by_service: defaultdict[int, Tally] = defaultdict(lambda: Tally(start))
    calls = TrialCalls(start, start > trial.created_at, Tally(start), Tally(start), by_service)
    for ran, service_id, *sum_of_runs in sums:
        figures = Figures(start, *sum_of_runs)
        revision_id = _revision_id(function, ran)
        if revision_id == trial.pk:
            calls.trial.add(figures)
            by_service[service_id].add(figures)
        elif revision_id == function.head_id:
            calls.released.add(figures)
    return calls


def _without_expired(runs: QuerySet[Run]) -> QuerySet[Run]:
    """Leaves out the runs that have expired early, since their service keeps them for fewer days."""
    for days in set(Service.objects.values_list("run_days", flat=True)):
        if days is not None:
            oldest = timezone.now() - timedelta(days=days)
            runs = runs.exclude(service__in=Service.objects.filter(run_days=days), started_at__lt=oldest)
    return runs


def _revision_id(function: Function, ran: dict[str, int] | int | None) -> int | None:
    """Picks the global's revision from a run's own, or from those of its libraries."""
    if isinstance(ran, dict):
        return ran.get(function.bare_name)
    return ran


def _start(began: datetime, function_name: str) -> datetime:
    """Gives the start of a period whose runs are still kept, and not too many to read."""
    start = max(began, oldest_kept_run())
    hours = all_services_totals(function_name).filter(hour__gt=start).order_by("-hour")
    count = 0
    for hour, calls in hours.values_list("hour").annotate(Sum("calls")):
        count += calls
        if count >= MOST_RUNS:
            start = hour
            break
    return start
