"""The periods that Runs offers, and where their steps fall on the viewer's clock."""

from datetime import date, datetime
from typing import NamedTuple

from django.utils import timezone

from functions_app.queries.runs import HOUR, round_up


class Period(NamedTuple):
    label: str
    steps: int
    step_hours: int
    step_label: str

    def edges(self, until: datetime) -> list[datetime]:
        """Gives the start of each step, and then the end of the last, which holds the time before `until`.

        Runs are added up by the hours of UTC, so every edge is one of those. A day has 23 or 25 of them
        when the clocks change, and begins at 00:30 in a zone that is half an hour off.
        """
        hour = round_up(until, HOUR)
        while not self._begins_step(hour):
            hour += HOUR
        edges = [hour]
        while len(edges) <= self.steps:
            hour -= HOUR
            if self._begins_step(hour):
                edges.append(hour)
        return edges[::-1]

    def _begins_step(self, hour: datetime) -> bool:
        return self.step_hours == 1 or self._step_of(hour) != self._step_of(hour - HOUR)

    def _step_of(self, hour: datetime) -> tuple[date, int]:
        local = timezone.localtime(hour)
        return local.date(), local.hour // self.step_hours


PERIODS = {
    "day": Period("24 hours", 24, 1, "hour"),
    "week": Period("7 days", 28, 6, "6 hours"),
    "month": Period("30 days", 30, 24, "day"),
}
