"""A PDF's lines of text, each with its place and type."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pypdf import PageObject, mult

_BOLD_FONT = re.compile(r"bold|black|heavy|demi|cmbx|sfbx|-medi", re.IGNORECASE)
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_ADDED_HYPHEN = re.compile(" \N{HYPHEN}$")
# Word's bullets, which are characters of the Symbol and Wingdings fonts.
_PRIVATE_BULLET = re.compile("^[\uf0a7\uf0b7\uf0d8\uf0fc]")


@dataclass(frozen=True, eq=False)
class Line:
    text: str
    # Counted from 0.
    page: int
    # Where it starts, in points, with the page turned so that the text is upright. `y` grows upwards.
    x: float
    y: float
    size: float
    is_bold: bool


class _SoftHyphens:
    """Chromium draws an unused soft hyphen as a space without width, which would split its word."""

    def __init__(self) -> None:
        self._is_next = False

    def drop(self, operator: bytes, operands: list[Any], *matrices: Any) -> None:
        if self._is_next and operator == b"Tj":
            operands[:] = [b""]
        marks = [each.get("/ActualText") for each in operands if isinstance(each, dict)]
        # U+00AD, as UTF-16.
        self._is_next = operator == b"BDC" and b"\xfe\xff\x00\xad" in marks


def lines_of(page: PageObject, number: int) -> list[Line]:
    """Gives the lines in the order in which they are drawn, which is nearly always the order of reading."""
    rows: list[list[Line]] = [[]]

    def visit(text: str, page_matrix: Any, text_matrix: Any, font: Any, font_size: float) -> None:
        a, b, c, d, x, y = mult(text_matrix, page_matrix)
        angle = math.atan2(b, a)
        along = x * math.cos(angle) + y * math.sin(angle)
        up = y * math.cos(angle) - x * math.sin(angle)
        size = round(abs(font_size) * math.hypot(c, d), 1)
        is_bold = bool(font and _BOLD_FONT.search(str(font.get("/BaseFont"))))
        for place, part in enumerate(text.split("\n")):
            if place:
                rows.append([])
            rows[-1].append(Line(part, number, along, up, size, is_bold))

    page.extract_text(visitor_text=visit, visitor_operand_before=_SoftHyphens().drop)
    return list(filter(None, map(_joined, rows)))


def usual_size(lines: Iterable[Line]) -> float:
    """Gives the size that most of the characters have."""
    characters: Counter[float] = Counter()
    for line in lines:
        characters[line.size] += len(line.text)
    return characters.most_common(1)[0][0]


def _joined(pieces: list[Line]) -> Line | None:
    text = _cleaned("".join(piece.text for piece in pieces))
    if not text:
        return None
    # A blank piece comes with the place of some other text.
    inked = [piece for piece in pieces if piece.text.strip()]
    size = usual_size(inked)
    # Not a raised footnote mark's.
    y = next(piece.y for piece in inked if piece.size == size)
    return Line(text, inked[0].page, inked[0].x, y, size, all(piece.is_bold for piece in inked))


def _cleaned(text: str) -> str:
    # A font's own table may map a glyph to what is no character.
    text = text.replace("\0", "").encode(errors="replace").decode()
    text = _LIGATURE.sub(lambda ligature: unicodedata.normalize("NFKC", ligature[0]), text)
    text = _PRIVATE_BULLET.sub("•", " ".join(text.split()))
    # Chromium draws the hyphen that it adds apart from its word.
    return _ADDED_HYPHEN.sub("\N{SOFT HYPHEN}", text)
