"""Finds a PDF's headings: the lines that its outline names, and those in larger or bold type."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, takewhile
from typing import Any

from pypdf import PdfReader

from functions_app.formats.documents.passages import LONGEST_HEADING
from functions_app.formats.documents.pdf.lines import LETTERS, Line

MOST_LINES = 3
LONGEST = LONGEST_HEADING - len("###### ")
# Further in than any entry of an outline.
UNLISTED = 99
_NUMBERING = re.compile(r"^(?:(?:chapter|appendix|section|part) \w+\b|[a-z](?=[ .]))?[\W\d]*")
_NUMBERED = re.compile(r"\d+[. ]")
# A sentence, a part of one, or a line of a table of contents.
_NO_HEADING = re.compile(r"[.,;]$|[。，]|\. ?\. ?\. ?\.")  # noqa: RUF001
_CONTENTS_ENTRY = re.compile(r"\d[\d.]* .* \d{1,3}")

# By page, how deep in the outline each title is.
Outline = dict[int, dict[str, int]]


@dataclass(frozen=True)
class Heading:
    lines: list[Line]
    depth: int

    @property
    def rank(self) -> tuple[float, int]:
        """Sorts the outer headings first."""
        return -self.lines[0].size, self.depth


def read_outline(reader: PdfReader) -> Outline:
    outline: Outline = defaultdict(dict)
    try:
        for entry, depth in _entries(reader.outline, 0):
            page = reader.get_destination_page_number(entry)
            if page is not None:
                outline[page][_comparable(str(entry.title))] = depth
    except Exception:  # pypdf meets damage with errors of any type. The text can do without an outline.
        return {}
    return outline


def _entries(entries: list[Any], depth: int) -> Iterator[tuple[Any, int]]:
    for entry in entries:
        if isinstance(entry, list):
            yield from _entries(entry, depth + 1)
        else:
            yield entry, depth


def mark_headings(lines: list[Line], outline: Outline, body_size: float) -> Iterator[Line | Heading]:
    """Gives the lines, with a Heading in the place of those that are one."""
    runs = list(_runs(lines))
    repeated = set(_repeated_at_the_top(lines))
    for place, run in enumerate(runs):
        if run[0] in repeated and _comparable(run[0].text) not in outline.get(run[0].page, {}):
            yield from run
            continue
        before = runs[place - 1][-1] if place else None
        after = runs[place + 1][0] if place + 1 < len(runs) else None
        yield from _marked(run, outline.get(run[0].page, {}), body_size, before, after)


def _repeated_at_the_top(lines: list[Line]) -> Iterator[Line]:
    """Gives running headers that are not at the page's edge. A repeated line further down is none."""
    repeats = Counter(map(_spot, lines))
    for _, page in groupby(lines, lambda line: line.page):
        downwards = sorted(page, key=lambda line: -line.y)
        yield from takewhile(lambda line: repeats[_spot(line)] >= 3, downwards)


def _spot(line: Line) -> tuple[str, int]:
    return line.text, round(line.y)


def _runs(lines: list[Line]) -> Iterator[list[Line]]:
    """Groups the lines that follow each other closely in one type."""
    for _, alike in groupby(lines, lambda line: (line.page, line.size, line.is_bold)):
        first, *others = alike
        run = [first]
        for line in others:
            is_close = abs(run[-1].y - line.y) < 1.6 * line.size
            is_next_heading = _NUMBERED.match(run[0].text) and _NUMBERED.match(line.text)
            if is_next_heading or not is_close:
                yield run
                run = []
            run.append(line)
        yield run


def _marked(
    run: list[Line], titles: dict[str, int], body_size: float, before: Line | None, after: Line | None
) -> Iterator[Line | Heading]:
    for count in range(min(len(run), MOST_LINES), 0, -1):
        text = _text(run[:count])
        title = _comparable(text)
        is_whole = count == len(run) or not run[count].text[0].islower()
        if title and title in titles and is_whole and len(text) < LONGEST:
            yield Heading(run[:count], titles[title])
            yield from run[count:]
            return
    if _reads_as_heading(run) and _stands_out(run, body_size, before, after):
        yield Heading(run, UNLISTED)
    else:
        yield from run


def _reads_as_heading(run: list[Line]) -> bool:
    text = _text(run)
    if len(run) > MOST_LINES or len(text) >= LONGEST:
        return False
    return bool(LETTERS.search(text)) and not _NO_HEADING.search(text)


def _stands_out(run: list[Line], body_size: float, before: Line | None, after: Line | None) -> bool:
    first = run[0]
    if first.size > 1.12 * body_size:
        return True
    if not first.is_bold or first.size < 0.95 * body_size or first.text[0].islower():
        return False
    # The bold row of a table, or of a table of contents.
    if any(line.has_cells for line in run) or _CONTENTS_ENTRY.fullmatch(_text(run)):
        return False
    # Bold words in a sentence may happen to fill a line.
    if after is None or (after.text[0].islower() and not run[-1].text.endswith("?")):
        return False
    # Nor is a table of bold rows a series of headings.
    if after.is_bold and after.size == first.size and not _NUMBERED.match(first.text):
        return False
    return before is None or abs(before.y - first.y) > 1.6 * first.size or before.text.endswith(".")


def _text(lines: list[Line]) -> str:
    return " ".join(line.text for line in lines)


def _comparable(title: str) -> str:
    """Leaves out spaces, marks and numbering, in which an outline often differs from the page."""
    return re.sub(r"\W", "", _NUMBERING.sub("", title.casefold()))
