"""Splitting text or Markdown into passages: small enough to hand to a model, whole enough to read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from functions_app.formats.documents.front_matter import split_front_matter

PASSAGE_LENGTH = 1000
# A longer line is text, even if it starts as a heading does.
LONGEST_HEADING = 200
HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})")
ONLY_RULES = re.compile(r"[-*_\s]*")
SENTENCE_END = r"""
    (?: [.!?…।؟] ["'”’»)]? (?=\s) | [。！？] [」』）]? )
    # Not an initial, "Dr.", "e.g." or the number of a list's item.
    (?<!\b[A-Z]\.) (?<!\b[DM][rs]\.) (?<!\bMrs\.) (?<!\.[a-z]\.) (?<!^\d\.) (?<!^\d\d\.)
"""  # noqa: RUF001
# Where text that is too long is cut, the best place first. The group is the gap between the two pieces.
CUTS = [
    re.compile(pattern, re.VERBOSE | re.MULTILINE)
    for pattern in (
        r"(\n\n)\n*",
        # A line that ends a sentence, or comes before a list's item or a table's row.
        r"(\n) (?: (?<=[.!?。]\n) | (?=[ ]*(?:[-*+•|]|\d+[.)])[ ]) )",
        rf"{SENTENCE_END} (\s*+) (?![a-z])",
        r"(\n)",
        r"(\s+)",
    )
]


@dataclass(frozen=True)
class Section:
    # The headings above the text, outermost first.
    headings: tuple[str, ...]
    text: str


def split_passages(text: str) -> list[Section]:
    """Splits text at its headings, and then into passages of at most PASSAGE_LENGTH characters."""
    passages = []
    for section in _sections(split_front_matter(text).body):
        if not ONLY_RULES.fullmatch(section.text):
            passages += [Section(section.headings, part) for part in _pack(section.text)]
    return passages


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
    text = "\n".join(lines)
    if headings and ONLY_RULES.fullmatch(text) and not has_subsections:
        # A heading with nothing under it is still worth finding.
        return Section(headings[:-1], headings[-1])
    return Section(headings, text)


def _pack(text: str) -> Iterator[str]:
    """Fills each passage with as many whole pieces as fit."""
    passage = ""
    for gap, piece in _pieces("", text.strip("\n"), CUTS):
        if not passage:
            passage = piece
        elif len(passage) + len(gap) + len(piece) <= PASSAGE_LENGTH:
            passage += gap + piece
        else:
            yield passage
            passage = piece
    if passage:
        yield passage


def _pieces(gap: str, text: str, cuts: list[re.Pattern[str]]) -> Iterator[tuple[str, str]]:
    """Gives pieces that fit into a passage, cut no finer than that needs; each with the gap before it."""
    if len(text) <= PASSAGE_LENGTH:
        yield gap, text
        return
    if not cuts:
        for start in range(0, len(text), PASSAGE_LENGTH):
            yield gap, text[start : start + PASSAGE_LENGTH]
            gap = ""
        return
    finer = cuts[1:]
    start = 0
    for cut in cuts[0].finditer(text):
        yield from _pieces(gap, text[start : cut.start(1)], finer)
        gap = cut[1]
        start = cut.end()
    yield from _pieces(gap, text[start:], finer)
