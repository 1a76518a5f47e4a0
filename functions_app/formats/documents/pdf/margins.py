"""Finds running headers, footers and page numbers: lines at a page's edge that recur on other pages."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from functions_app.formats.documents.pdf.lines import Line

MOST_LINES = 4
_NUMBER = re.compile(r"(?<!\d)\d{1,5}(?!\d)")
_PAGE_NUMBER = re.compile(r"\W*(?:[Pp]age )?(\d{1,5})(?: ?(?:/|of) ?\d+)?\W*")
_ROMAN_NUMBER = re.compile(r"[ivx]{1,6}")
_WORD = re.compile(r"[^\W\d]{2,}")


class Margins(NamedTuple):
    lines: set[Line]
    # One of each that says what the rest does not, such as a telephone number.
    worth_keeping: list[Line]


def find_margins(pages: list[list[Line]], body_size: float) -> Margins:
    lines = set()
    alike: dict[tuple[int, str], list[Line]] = defaultdict(list)
    for page in pages:
        for line, may_be_heading in _at_the_edges(page, body_size):
            if _is_page_number(line):
                lines.add(line)
            for shape in _shapes(line, may_be_heading=may_be_heading):
                alike[round(line.y), shape].append(line)
    firsts = []
    for first, *others in alike.values():
        later = [line for line in others if line.page != first.page]
        if not later:
            continue
        lines.update(later)
        # A few slides in a row may have the same heading, which then stays on the first.
        is_heading = _stands_out(first, body_size) and later[0].page == first.page + 1
        if not is_heading or len(later) + 1 > len(pages) / 2:
            lines.add(first)
            firsts.append(first)
    said = {_wording(line) for page in pages for line in page if line not in lines}
    return Margins(lines, _saying_more(firsts, said))


def _saying_more(lines: list[Line], said: set[str]) -> list[Line]:
    kept = []
    for line in lines:
        wording = _wording(line)
        if wording not in said and not _is_bare_number(line):
            said.add(wording)
            kept.append(line)
    return kept


def _wording(line: Line) -> str:
    """Gives a line's words, without the numbers of its chapter and page."""
    return " ".join(_WORD.findall(line.text.casefold())).removeprefix("chapter ")


def _is_bare_number(line: Line) -> bool:
    return bool(_PAGE_NUMBER.fullmatch(line.text))


def _at_the_edges(page: list[Line], body_size: float) -> Iterator[tuple[Line, bool]]:
    """Gives the lines that stand apart at the top and the bottom, and whether each looks like a heading."""
    upwards = sorted(page, key=lambda line: line.y)
    for line in _before_a_gap(upwards):
        # The last line of a page that is half empty is no footer, however often it recurs.
        if line.is_low:
            yield line, False
    for line in _before_a_gap(upwards[::-1]):
        yield line, _stands_out(line, body_size)


def _before_a_gap(lines: list[Line]) -> list[Line]:
    for count, (line, following) in enumerate(pairwise(lines[: MOST_LINES + 1]), 1):
        if abs(line.y - following.y) > 1.7 * min(line.size, following.size):
            return lines[:count]
    return []


def _shapes(line: Line, *, may_be_heading: bool) -> Iterator[str]:
    """Gives what a line would have in common with its like on other pages."""
    yield line.text
    # "Step 1" and "Step 2" may well head one page each.
    if may_be_heading and len(line.text) < 30:
        return
    for number in _NUMBER.finditer(line.text):
        first_page = int(number[0]) - line.page
        yield f"{line.text[: number.start()]}<{first_page}>{line.text[number.end() :]}"
        # The number beside a chapter's name, which changes.
        if number.end() == len(line.text) and first_page <= 1 and not may_be_heading:
            yield f"<{first_page}>"


def _is_page_number(line: Line) -> bool:
    number = _PAGE_NUMBER.fullmatch(line.text)
    if number:
        return int(number[1]) == line.page + 1
    return bool(_ROMAN_NUMBER.fullmatch(line.text))


def _stands_out(line: Line, body_size: float) -> bool:
    return line.is_bold or line.size > 1.12 * body_size
