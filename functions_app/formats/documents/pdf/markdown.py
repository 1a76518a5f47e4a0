"""Writes a PDF's lines as Markdown: headings, and paragraphs that run on over lines, columns and pages."""

import re
from dataclasses import dataclass
from itertools import pairwise

from functions_app.formats.documents.pdf.headings import Heading, Outline, mark_headings
from functions_app.formats.documents.pdf.lines import Line, usual_size
from functions_app.formats.documents.pdf.margins import find_margins
from functions_app.formats.documents.pdf.wrapping import (
    NEW_LINE,
    NEW_PARAGRAPH,
    SPACE,
    Layout,
    Spelling,
)

# How many footnotes and captions a sentence may be interrupted by.
MOST_NOTES = 30
# What would pass for a heading, a code block or front matter.
_MARKUP = re.compile(r"^(?=#+ |```|~~~|---$|\+\+\+$)", re.MULTILINE)


@dataclass
class Paragraph:
    lines: list[Line]


def as_markdown(pages: list[list[Line]], outline: Outline) -> str:
    """Takes the pages that have text."""
    everything = [line for page in pages for line in page]
    body_size = usual_size(everything)
    margins = find_margins(pages, body_size)
    lines = [line for line in everything if line not in margins.lines]
    if not lines:
        return _escaped(NEW_LINE.join(line.text for line in everything))
    layout = Layout(lines)
    spelling = Spelling(lines)
    blocks = _blocks(list(mark_headings(lines, outline, body_size)), layout)
    levels = _levels(blocks)
    texts = [_escaped(line.text) for line in margins.worth_keeping]
    for block in blocks:
        if isinstance(block, Heading):
            texts.append("#" * levels[block.rank] + " " + _text(block, layout, spelling))
        else:
            texts.append(_escaped(_text(block, layout, spelling)))
    return NEW_PARAGRAPH.join(texts).replace("\N{SOFT HYPHEN}", "")


def _blocks(parts: list[Line | Heading], layout: Layout) -> list[Paragraph | Heading]:
    blocks: list[Paragraph | Heading] = []
    for part in parts:
        if isinstance(part, Heading):
            blocks.append(part)
            continue
        paragraph = _continued_by(part, blocks, layout)
        if paragraph is None:
            blocks.append(Paragraph([part]))
        else:
            paragraph.lines.append(part)
    return blocks


def _continued_by(line: Line, blocks: list[Paragraph | Heading], layout: Layout) -> Paragraph | None:
    """Gives the paragraph that a line belongs to. Small print may lie between them."""
    for block in reversed(blocks[-MOST_NOTES - 1 :]):
        if isinstance(block, Heading):
            return None
        last = block.lines[-1]
        if layout.gap(last, line) != NEW_PARAGRAPH:
            return block
        if max(block.lines[0].size, last.size) >= 0.95 * line.size:
            return None
    return None


def _levels(blocks: list[Paragraph | Heading]) -> dict[tuple[float, int], int]:
    """Gives each rank its level. Markdown has six, so the largest types share the first if need be."""
    ranks = sorted({block.rank for block in blocks if isinstance(block, Heading)})
    spare = max(0, len(ranks) - 6)
    return {rank: max(1, level - spare) for level, rank in enumerate(ranks, 1)}


def _text(block: Paragraph | Heading, layout: Layout, spelling: Spelling) -> str:
    parts = []
    for line, following in pairwise(block.lines):
        if isinstance(block, Heading) or layout.gap(line, following) == SPACE:
            parts.append(spelling.joined(line.text, following.text))
        else:
            parts.append(line.text + NEW_LINE)
    return "".join(parts) + block.lines[-1].text


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\", text)
