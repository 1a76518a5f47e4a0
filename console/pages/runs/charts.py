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
    """Lays out a bar for each tally. `whole` and `part` name the figures of a tally to draw."""
    top = _round_top(max(getattr(tally, whole) for tally in tallies))
    slot = 100 / len(tallies)
    columns = []
    for index, tally in enumerate(tallies):
        part_value = getattr(tally, part) if part else 0
        column = Column(
            tally,
            x=f"{(index + 0.12) * slot:.2f}%",
            width=f"{0.76 * slot:.2f}%",
            height=_height(getattr(tally, whole), top),
            part=_height(part_value, top),
        )
        columns.append(column)
    return Chart(top, columns)


def _round_top(highest: int) -> int:
    """Rounds up to 2, 4, 6, 8 or 10 times a power of ten, so that half of it is a whole number too."""
    tops = (digit * 10**power for power in count() for digit in (2, 4, 6, 8, 10))
    return int(next(top for top in tops if top >= highest))


def _height(value: int, top: int) -> str:
    if not value:
        return "0.00%"
    # One failure among thousands of calls still shows.
    percent = max(100 * value / top, 1.5)
    return f"{percent:.2f}%"
