"""The runs that a filter picks: as a list, and added up over time. The two always agree."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Case, Count, Max, Q, QuerySet, Sum, When
from django.utils.functional import cached_property

from functions_app.formats.functions_yaml.reading import read_functions_yaml
from functions_app.models import Run, RunTotal, Service, Step, YamlRevision
from functions_app.queries.callers import callers_meant
from functions_app.queries.catalogue import find_function
from functions_app.queries.run_search import ids_holding
from functions_app.queries.runs import EPOCH, HOUR, Figures, Tally, oldest_kept_run, round_down, round_up
from functions_app.runtime.callers import trimmed
from functions_app.runtime.outputs import storable

# A search reads each run that it finds, so no more than these are counted.
MOST_COUNTED = 5000

# A run's place in the log: its start and its id.
Cursor = tuple[datetime, int]
CURSOR_PATTERN = r"^[0-9]{1,17}-[0-9]{1,18}$"


def write_cursor(run: Run) -> str:
    microseconds = (run.started_at - EPOCH) // timedelta(microseconds=1)
    return f"{microseconds}-{run.pk}"


def read_cursor(text: str) -> Cursor:
    """Reads a text that matches CURSOR_PATTERN."""
    microseconds, id = map(int, text.split("-"))
    return EPOCH + timedelta(microseconds=microseconds), id


@dataclass(frozen=True)
class RunFilter:
    """The runs from `start` up to but not including `end`. A blank field matches all."""

    start: datetime | None = None
    end: datetime | None = None
    agent: str = ""
    # A function's exact name means that function. Any other text is a part of a name, in any case.
    function: str = ""
    outcome: str = ""
    conversation: str = ""
    caller: str = ""
    # To be found in the arguments or the reply.
    text: str = ""


class RunLog:
    """A service's runs, seen through a filter."""

    def __init__(self, service: Service, wanted: RunFilter) -> None:
        self._service = service
        self._wanted = wanted
        self._text = storable(trimmed(wanted.text))
        oldest = oldest_kept_run(service)
        self._start = max(wanted.start or oldest, oldest)
        # The ids of the runs that `tally` found by their text, newest first.
        self._counted: list[int] | None = None
        # Whether more hold the text than it counted.
        self.is_cut = False

    def newest(self, *, before: Cursor | None, limit: int) -> list[Run]:
        """Gives the newest runs, without their large columns."""
        runs = self._runs
        if before:
            started_at, id = before
            # Not an OR, so that the index is entered at the cursor.
            runs = runs.filter(started_at__lte=started_at).exclude(started_at=started_at, id__gte=id)
        if self._text:
            runs = Run.objects.filter(pk__in=self._ids_found(runs, is_first_page=not before, limit=limit))
        runs = runs.defer("arguments", "result", "trace", "inputs")
        if self._wanted.outcome or not self._has_totals:
            return list(runs[:limit])
        # Every mix of agent and function has an index that ends in outcome and time. To use it even when
        # any outcome will do, each outcome gets a query of its own, and the answers are merged.
        found = [run for outcome in Run.Outcome.values for run in runs.filter(outcome=outcome)[:limit]]
        found.sort(key=lambda run: (run.started_at, run.pk), reverse=True)
        return found[:limit]

    def tally(self, starts: Sequence[datetime]) -> tuple[Tally, list[Tally]]:
        """Gives the whole period's tally, and one for each step of it.

        The steps start at whole hours of UTC, and the first where the filter does.
        """
        whole = Tally(starts[0])
        steps = [Tally(start) for start in starts]
        for figures in self._figures(starts):
            whole.add(figures)
            steps[bisect_right(starts, figures.moment) - 1].add(figures)
        return whole, steps

    def _ids_found(self, runs: QuerySet[Run], *, is_first_page: bool, limit: int) -> list[int]:
        """Searches the runs for the text, without going again through those that `tally` has."""
        if self._counted is not None and is_first_page:
            return self._counted[:limit]
        if self._counted is not None and not self.is_cut:
            runs = runs.filter(pk__in=self._counted)
        return ids_holding(runs, self._text, limit=limit)

    def _figures(self, starts: Sequence[datetime]) -> list[Figures]:
        if self._text:
            ids = ids_holding(self._runs, self._text, limit=MOST_COUNTED + 1)
            self.is_cut = len(ids) > MOST_COUNTED
            self._counted = ids[:MOST_COUNTED]
            return _added_up(Run.objects.filter(pk__in=self._counted), starts)
        if not self._has_totals:
            return _added_up(self._runs, starts)
        return self._from_totals(starts)

    def _from_totals(self, starts: Sequence[datetime]) -> list[Figures]:
        """Reads the totals of whole hours, and the runs themselves only where no total will do."""
        assert self._wanted.end is not None
        first_hour = round_up(self._start, HOUR)
        last_hour = max(first_hour, round_down(self._wanted.end, HOUR))
        totals = self._totals.filter(hour__gte=first_hour, hour__lt=last_hour, calls__gt=0)
        rows = totals.values_list("hour", "outcome", "calls", "total_ms", "slowest_ms")
        figures = [Figures(*row) for row in rows]
        in_no_total = (
            self._between(self._start, first_hour),
            self._between(first_hour, last_hour).filter(outcome=Run.Outcome.RUNNING),
            self._between(last_hour, self._wanted.end),
        )
        for runs in in_no_total:
            figures += _added_up(runs, starts)
        return figures

    @property
    def _has_totals(self) -> bool:
        return not (self._text or self._wanted.conversation or self._wanted.caller)

    @property
    def _totals(self) -> QuerySet[RunTotal]:
        # The totals with a blank agent or function count all of them.
        of_function = self._of_function or Q(function="")
        totals = RunTotal.objects.filter(of_function, service=self._service, agent=self._wanted.agent)
        if self._wanted.outcome:
            return totals.filter(outcome=self._wanted.outcome)
        return totals

    @property
    def _runs(self) -> QuerySet[Run]:
        """The runs that match all but the text."""
        return self._between(self._start, self._wanted.end)

    def _between(self, start: datetime, end: datetime | None) -> QuerySet[Run]:
        # One bound at each end, since SQLite enters an index at whichever of two it meets first.
        runs = self._at_any_time.filter(started_at__gte=start)
        ends = [moment for moment in (end, self._wanted.end) if moment]
        if ends:
            return runs.filter(started_at__lt=min(ends))
        return runs

    @cached_property
    def _at_any_time(self) -> QuerySet[Run]:
        wanted = self._wanted
        columns = {"agent": wanted.agent, "outcome": wanted.outcome, "conversation": wanted.conversation}
        given = {name: value for name, value in columns.items() if value}
        runs = self._service.runs.filter(self._of_function, **given)
        if wanted.caller:
            return runs.filter(caller__in=callers_meant(self._service.runs.all(), wanted.caller))
        return runs

    @cached_property
    def _of_function(self) -> Q:
        text = storable(self._wanted.function)
        if not text:
            return Q()
        for name in dict.fromkeys([text, text.strip()]):
            if _is_function(self._service, name):
                return Q(function=name)
        if not text.strip():
            return Q(function=text)
        return Q(function__icontains=text.strip())


def _added_up(runs: QuerySet[Run], starts: Sequence[datetime]) -> list[Figures]:
    """Has the database add up the runs of each step and outcome."""
    ends = [When(started_at__lt=end, then=index) for index, end in enumerate(starts[1:])]
    steps = runs.annotate(step=Case(*ends, default=len(ends))).order_by().values_list("step", "outcome")
    sums = steps.annotate(Count("pk"), Sum("duration_ms"), Max("duration_ms"))
    return [Figures(starts[step], *figures) for step, *figures in sums]


def _is_function(service: Service, name: str) -> bool:
    """Says whether this is exactly the name of a function that has runs, or exists."""
    if not name:
        return False
    if service.runs.filter(function=name).exists():
        return True
    function = find_function(service, name)
    if function is not None and function.name == name:
        return True
    return name in _declared_names(service, holding=name)


def _declared_names(service: Service, *, holding: str) -> set[str]:
    """Gives the names in those of the agents' functions.yaml files that hold this text as a word."""
    of_agents = Q(pk__in=service.agents.values("yaml"))
    of_steps = Q(pk__in=Step.objects.filter(agent__service=service).values("yaml"))
    files = YamlRevision.objects.filter(of_agents | of_steps, text__contains=holding)
    as_word = re.compile(rf"(?<!\w){re.escape(holding)}(?!\w)")
    names = set()
    for text in filter(as_word.search, files.values_list("text", flat=True)):
        functions, _problems = read_functions_yaml(text, file="functions.yaml")
        names |= {function.definition.name for function in functions}
    return names
