"""Which runs are kept, and what they add up to. `run_log.py` filters them."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import Max, QuerySet, Sum
from django.utils import timezone

from functions_app.limits import limits
from functions_app.models import Run, RunTotal, Service

HOUR = timedelta(hours=1)
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Figures(NamedTuple):
    """What one run, or one hour's total, adds to a tally."""

    moment: datetime
    outcome: str
    calls: int
    total_ms: int
    slowest_ms: int


@dataclass
class Tally:
    """The runs of a period that begins at `start`, added up."""

    start: datetime
    calls: int = 0
    failures: int = 0
    total_ms: int = 0
    slowest_ms: int = 0
    troubles: int = 0
    running: int = 0

    def add(self, figures: Figures) -> None:
        self.calls += figures.calls
        if figures.outcome == Run.Outcome.RUNNING:
            # Nobody knows yet how long they will take.
            self.running += figures.calls
            return
        if figures.outcome == Run.Outcome.TROUBLE:
            self.troubles += figures.calls
        if figures.outcome == Run.Outcome.FAILED:
            self.failures += figures.calls
        self.total_ms += figures.total_ms
        self.slowest_ms = max(self.slowest_ms, figures.slowest_ms)

    @property
    def average_ms(self) -> int:
        ended = self.calls - self.running
        if not ended:
            return 0
        return round(self.total_ms / ended)

    @property
    def failure_rate(self) -> float:
        if not self.calls:
            return 0
        return self.failures / self.calls

    @property
    def failed_share(self) -> str:
        return _percentage(self.failure_rate)

    @property
    def troubled_share(self) -> str:
        return _percentage(self.troubles / max(self.calls, 1))


def _percentage(rate: float) -> str:
    """Writes a rate as a percentage, which is never rounded to none or to all."""
    if 0 < rate < 0.001:
        return "under 0.1%"
    if 0.999 < rate < 1:
        return "over 99.9%"
    return f"{rate:.1%}".replace(".0%", "%")


def round_up(moment: datetime, step: timedelta) -> datetime:
    return moment.astimezone(UTC) + (EPOCH - moment) % step


def round_down(moment: datetime, step: timedelta) -> datetime:
    return moment.astimezone(UTC) - (moment - EPOCH) % step


def run_days(service: Service | None) -> float:
    """Gives for how many days a service's runs are kept, or without one the longest that any are."""
    if service is None or service.run_days is None:
        return limits().run_days
    return min(service.run_days, limits().run_days)


def oldest_kept_run(service: Service | None = None) -> datetime:
    """Gives the moment before which the service's runs have expired."""
    return timezone.now() - timedelta(days=run_days(service))


def kept_runs(service: Service) -> QuerySet[Run]:
    """Gives the service's runs, without those that have expired but are not deleted yet."""
    return service.runs.filter(started_at__gte=oldest_kept_run(service))


def conversation_runs(service: Service, agent: str, id: str) -> QuerySet[Run]:
    """Gives the runs of one agent's conversation, newest first."""
    if not id:
        return Run.objects.none()
    return kept_runs(service).filter(conversation=id, agent=agent)


def last_day_by_service() -> defaultdict[int, Tally]:
    return last_day_by("service_id", all_services_totals())


def last_day_by(column: str, totals: QuerySet[RunTotal]) -> defaultdict[Any, Tally]:
    """Tallies the hour that is under way and the 23 before it, for each value of a column of the totals."""
    end = round_up(timezone.now(), HOUR)
    start = end - 24 * HOUR
    groups = totals.filter(hour__gte=start, hour__lt=end).values_list(column, "outcome")
    tallies: defaultdict[Any, Tally] = defaultdict(lambda: Tally(start))
    for value, *figures in groups.annotate(Sum("calls"), Sum("total_ms"), Max("slowest_ms")):
        tallies[value].add(Figures(start, *figures))
    return tallies


def all_services_totals(function: str = "") -> QuerySet[RunTotal]:
    """Gives every service's hourly totals: of one function, or of all."""
    # Naming the services lets the query enter the index that starts with them.
    return RunTotal.objects.filter(service__in=Service.objects.all(), agent="", function=function)
