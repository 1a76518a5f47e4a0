"""The Runs charts, laid out in percentages so that their text keeps its size at any width."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count

from functions_app.queries.runs import Tally


@dataclass(frozen=True)
class Bar:
    # The series, as its CSS class.
    kind: str
    height: str


@dataclass(frozen=True)
class Column:
    tally: Tally
    x: str
    width: str
    # Tallest first. Each is drawn over the foot of the one before.
    bars: list[Bar]


@dataclass(frozen=True)
class Chart:
    top: int
    columns: list[Column]

    @property
    def middle(self) -> int:
        return self.top // 2


def calls_chart(tallies: Sequence[Tally]) -> Chart:
    return _chart(tallies, _by_outcome)


def latency_chart(tallies: Sequence[Tally]) -> Chart:
    return _chart(tallies, lambda tally: {"ok": tally.average_ms})


def _by_outcome(tally: Tally) -> dict[str, int]:
    succeeded = tally.calls - tally.failures - tally.troubles - tally.running
    return {"failed": tally.failures, "trouble": tally.troubles, "ok": succeeded, "running": tally.running}


def _chart(tallies: Sequence[Tally], series: Callable[[Tally], dict[str, int]]) -> Chart:
    """Lays out a column for each tally. `series` gives the figures to stack, from the foot up."""
    top = _round_top(max(sum(series(tally).values()) for tally in tallies))
    slot = 100 / len(tallies)
    columns = []
    for index, tally in enumerate(tallies):
        x = f"{(index + 0.12) * slot:.2f}%"
        columns.append(Column(tally, x, f"{0.76 * slot:.2f}%", _stacked(series(tally), top)))
    return Chart(top, columns)


def _stacked(figures: dict[str, int], top: int) -> list[Bar]:
    bars = []
    total = 0
    height = 0.0
    for kind, value in figures.items():
        if value:
            total += value
            # One failure among thousands of calls still shows.
            height = max(100 * total / top, height + 2)
            bars.append(Bar(kind, f"{height:.2f}%"))
    return bars[::-1]


def _round_top(highest: int) -> int:
    """Rounds up to 2, 4, 6, 8 or 10 times a power of ten, so that half of it is a whole number too."""
    tops = (digit * 10**power for power in count() for digit in (2, 4, 6, 8, 10))
    return int(next(top for top in tops if top >= highest))
