"""Reading the run log. No query's work grows with the number of runs."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from functions_app.limits import limits
from functions_app.models import Run, RunTotal, Service

# A conversation has no totals, so it is filtered and counted from this many of its newest runs.
CONVERSATION_RUNS = 2000

# A run's place in the log: its start and its id.
Cursor = tuple[datetime, int]


@dataclass(frozen=True)
class RunFilter:
    """From `start` up to but not including `end`, both whole hours. A blank field matches every run."""

    start: datetime
    end: datetime
    agent: str = ""
    function: str = ""
    outcome: str = ""
    conversation: str = ""

    @property
    def exact(self) -> dict[str, str]:
        fields = {"agent": self.agent, "function": self.function, "outcome": self.outcome}
        return {name: value for name, value in fields.items() if value}


@dataclass
class Tally:
    start: datetime
    calls: int = 0
    failures: int = 0
    total_ms: int = 0
    slowest_ms: int = 0

    def add(self, outcome: str, calls: int, total_ms: int, slowest_ms: int) -> None:
        self.calls += calls
        self.failures += calls * (outcome == Run.Outcome.FAILED)
        self.total_ms += total_ms
        self.slowest_ms = max(self.slowest_ms, slowest_ms)

    @property
    def average_ms(self) -> int:
        return round(self.total_ms / self.calls) if self.calls else 0


def oldest_kept_run() -> datetime:
    return timezone.now() - timedelta(days=limits().run_days)


def kept_runs(service: Service) -> QuerySet[Run]:
    """Without those that have expired but are not deleted yet."""
    return service.runs.filter(started_at__gte=oldest_kept_run())


def find_runs(service: Service, wanted: RunFilter, *, before: Cursor | None, limit: int) -> list[Run]:
    """The newest runs that match, without their large columns."""
    runs = _in_period(service, wanted)
    if before:
        # Not an OR, so that the index is entered at the cursor.
        runs = runs.filter(started_at__lte=before[0]).exclude(started_at=before[0], id__gte=before[1])
    if wanted.conversation:
        return _of_conversation(runs, wanted)[:limit]
    # Every mix of filters has an index that ends in outcome and time. Any outcome is both, merged.
    outcomes = [wanted.outcome] if wanted.outcome else Run.Outcome.values
    found = [run for each in outcomes for run in runs.filter(**wanted.exact | {"outcome": each})[:limit]]
    return sorted(found, key=lambda run: (run.started_at, run.pk), reverse=True)[:limit]


def tally_runs(service: Service, wanted: RunFilter, step: timedelta) -> tuple[Tally, list[Tally]]:
    """The whole period's tally, and one for each step of it."""
    whole = Tally(wanted.start)
    steps = [Tally(wanted.start + at * step) for at in range((wanted.end - wanted.start) // step)]
    for moment, *figures in _figures(service, wanted):
        for tally in (whole, steps[(moment - wanted.start) // step]):
            tally.add(*figures)  # type: ignore[arg-type]
    return whole, steps


def _figures(service: Service, wanted: RunFilter) -> Iterable[tuple[datetime, str, int, int, int]]:
    if wanted.conversation:
        runs = _of_conversation(_in_period(service, wanted), wanted)
        return [(run.started_at, run.outcome, 1, run.duration_ms, run.duration_ms) for run in runs]
    totals = RunTotal.objects.filter(
        service=service,
        hour__gte=wanted.start,
        hour__lt=wanted.end,
        **{"agent": "", "function": ""} | wanted.exact,
    )
    return totals.values_list("hour", "outcome", "calls", "total_ms", "slowest_ms")


def _in_period(service: Service, wanted: RunFilter) -> QuerySet[Run]:
    runs = kept_runs(service).filter(started_at__gte=wanted.start, started_at__lt=wanted.end)
    return runs.defer("arguments", "result", "trace")


def _of_conversation(runs: QuerySet[Run], wanted: RunFilter) -> list[Run]:
    # The other filters stay out of the query, where they would tempt it away from the conversation's index.
    newest = runs.filter(conversation=wanted.conversation)[:CONVERSATION_RUNS]
    return [run for run in newest if all(getattr(run, name) == value for name, value in wanted.exact.items())]
