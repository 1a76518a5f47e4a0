"""A PDF's lines of text, each with its place and type."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from pypdf import PageObject, mult

LETTERS = re.compile(r"[^\W\d_]{2}")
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
    # Whether it is in the page's bottom quarter.
    is_low: bool
    # Whether its words stand far apart, as the cells of a table's row do.
    has_cells: bool = False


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
    left, bottom, right, top = _edges(page)

    def visit(text: str, page_matrix: Any, text_matrix: Any, font: Any, font_size: float) -> None:
        a, b, c, d, x, y = mult(text_matrix, page_matrix)
        angle = math.atan2(b, a)
        cos, sin = math.cos(angle), math.sin(angle)
        along = x * cos + y * sin
        up = y * cos - x * sin
        middle = ((bottom + top) * cos - (left + right) * sin) / 2
        height = abs((top - bottom) * cos) + abs((right - left) * sin)
        is_low = up < middle - height / 4
        size = round(abs(font_size) * math.hypot(c, d), 1)
        is_bold = bool(font and _BOLD_FONT.search(str(font.get("/BaseFont"))))
        for place, part in enumerate(text.split("\n")):
            if place:
                rows.append([])
            rows[-1].append(Line(part, number, along, up, size, is_bold, is_low))

    page.extract_text(visitor_text=visit, visitor_operand_before=_SoftHyphens().drop)
    return list(filter(None, map(_joined, rows)))


def _edges(page: PageObject) -> list[float]:
    try:
        return [float(edge) for edge in page.cropbox]
    except Exception:  # pypdf meets damage with errors of any type. The text can do without the page's size.
        return [0, 0, 0, 0]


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
    usual = next(piece for piece in inked if piece.size == size)
    is_bold = all(piece.is_bold for piece in inked)
    return replace(usual, text=text, x=inked[0].x, is_bold=is_bold, has_cells=_has_cells(inked))


def _has_cells(pieces: list[Line]) -> bool:
    for piece, following in pairwise(pieces):
        # pypdf gives no widths, but few letters are wider than their size.
        is_apart = following.x - piece.x > (len(piece.text) + 1) * piece.size
        # A heading's number may stand apart too, but is no word.
        if is_apart and LETTERS.search(piece.text):
            return True
    return False


def _cleaned(text: str) -> str:
    # A font's own table may map a glyph to what is no character.
    text = text.replace("\0", "").encode(errors="replace").decode()
    text = _LIGATURE.sub(lambda ligature: unicodedata.normalize("NFKC", ligature[0]), text)
    text = _PRIVATE_BULLET.sub("•", " ".join(text.split()))
    # Chromium draws the hyphen that it adds apart from its word.
    return _ADDED_HYPHEN.sub("\N{SOFT HYPHEN}", text)
