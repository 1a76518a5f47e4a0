"""Splitting text or Markdown into passages: small enough to hand to a model, whole enough to read."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

PASSAGE_LENGTH = 1000
# A longer line is text, even if it starts as a heading does.
LONGEST_HEADING = 200
HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})")


@dataclass(frozen=True)
class Section:
    # The headings above the text, outermost first.
    headings: tuple[str, ...]
    text: str


def split_passages(text: str) -> list[Section]:
    """Splits text at its headings, and then into passages of at most PASSAGE_LENGTH characters."""
    return [Section(section.headings, part) for section in _sections(text) for part in _pack(section.text)]


def _sections(text: str) -> Iterator[Section]:
    # The headings above the line that is being read, by level.
    trail: dict[int, str] = {}
    lines: list[str] = []
    fence = ""
    for line in text.split("\n"):
        fence = _open_fence(line, fence)
        heading = HEADING.match(line)
        if fence or heading is None or len(line) > LONGEST_HEADING:
            lines.append(line.rstrip())
            continue
        hashes, words = heading.groups()
        level = len(hashes)
        yield _section(trail, lines, has_subsections=level > max(trail, default=0))
        lines = []
        trail = {depth: title for depth, title in trail.items() if depth < level}
        trail[level] = words.rstrip().removesuffix(f" {hashes}")
    yield _section(trail, lines, has_subsections=False)


def _open_fence(line: str, fence: str) -> str:
    """Gives the marker of the code block that is open after this line, if any."""
    marker = FENCE.match(line)
    if marker is None:
        return fence
    if not fence:
        return marker[1]
    if marker[1].startswith(fence):
        return ""
    return fence


def _section(trail: dict[int, str], lines: list[str], *, has_subsections: bool) -> Section:
    headings = tuple(trail.values())
    if headings and not any(lines) and not has_subsections:
        # A heading with nothing under it is still worth finding.
        return Section(headings[:-1], headings[-1])
    return Section(headings, "\n".join(lines))


def _pack(text: str) -> Iterator[str]:
    """Fills each passage with as many whole pieces as fit."""
    passage = ""
    for gap, piece in _pieces(text):
        if not passage:
            passage = piece
        elif len(passage) + len(gap) + len(piece) <= PASSAGE_LENGTH:
            passage += gap + piece
        else:
            yield passage
            passage = piece
    if passage:
        yield passage


def _pieces(text: str) -> Iterator[tuple[str, str]]:
    """Gives paragraphs where they fit, else lines, else runs of words; each with the gap before it."""
    for paragraph in filter(str.strip, re.split(r"\n{2,}", text.strip("\n"))):
        if len(paragraph) <= PASSAGE_LENGTH:
            yield "\n\n", paragraph
            continue
        gap = "\n\n"
        for line in paragraph.split("\n"):
            for part in _wrap(line):
                yield gap, part
                gap = " "
            gap = "\n"


def _wrap(line: str) -> Iterator[str]:
    # In slices, because textwrap is quadratic on a very long word.
    step = 100 * PASSAGE_LENGTH
    for start in range(0, len(line), step):
        yield from textwrap.wrap(line[start : start + step], PASSAGE_LENGTH, break_on_hyphens=False)
