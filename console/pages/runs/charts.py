"""The Runs charts, laid out in percentages so that their text keeps its size at any width."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from functions_app.queries.runs import Tally


@dataclass(frozen=True)
class Column:
    tally: Tally
    x: str
    width: str
    # The whole bar, and the part drawn over its foot.
    height: str
    part: str


@dataclass(frozen=True)
class Chart:
    top: int
    columns: list[Column]

    @property
    def middle(self) -> int:
        return self.top // 2


def chart(tallies: Sequence[Tally], *, whole: str, part: str | None = None) -> Chart:
    """`whole` and `part` name the figures of a tally to draw."""
    top, slot = _round_top(max(getattr(tally, whole) for tally in tallies)), 100 / len(tallies)
    columns = [
        Column(
            tally,
            x=f"{(at + 0.12) * slot:.2f}%",
            width=f"{0.76 * slot:.2f}%",
            height=_height(getattr(tally, whole), top),
            part=_height(getattr(tally, part) if part else 0, top),
        )
        for at, tally in enumerate(tallies)
    ]
    return Chart(top, columns)


def _round_top(highest: int) -> int:
    tops = (digit * 10**power for power in count() for digit in (2, 4, 6, 8, 10))
    return int(next(top for top in tops if top >= highest))


def _height(value: int, top: int) -> str:
    # One failure among thousands of calls still shows.
    return f"{max(100 * value / top, 1.5) if value else 0:.2f}%"
