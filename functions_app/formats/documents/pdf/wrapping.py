"""Undoes a PDF's line breaks and hyphenation, and keeps the breaks that mean something."""

import re
from collections import Counter, defaultdict
from itertools import pairwise

from functions_app.formats.documents.pdf.lines import Line

SPACE, NEW_LINE, NEW_PARAGRAPH = " ", "\n", "\n\n"
_ENDS_SENTENCE = re.compile(r"""[.!?:…。！？।؟]["'”’»)」]*$""")  # noqa: RUF001
_STARTS_ITEM = re.compile(r"[•◦▪■●○‣]|(?:[-–*]|\(?(?:\d{1,3}|[a-z]|[ivx]+)[.)]) ")  # noqa: RUF001
_HYPHENS = "-\N{HYPHEN}\N{SOFT HYPHEN}\N{EN DASH}"
_WORD = re.compile(r"\w+(?:[-\N{HYPHEN}]\w+)*")
# Chinese, Japanese and Thai, whose lines break without a space.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3000-\u30ff\u3400-\u9fff\uff00-\uff60]")


def _ends_sentence(line: Line) -> bool:
    return bool(_ENDS_SENTENCE.search(line.text[-10:]))


class Layout:
    """How a document sets its lines, by which each break between two of them is judged."""

    def __init__(self, lines: list[Line]) -> None:
        steps = Counter(round(_step(a, b), 1) for a, b in pairwise(lines) if 0.9 < _step(a, b) < 2.6)
        self._usual_step = max(steps, key=steps.__getitem__, default=1.2)
        lengths = defaultdict(list)
        for line in lines:
            lengths[line.page, line.size].append(len(line.text))
        # In characters, since pypdf gives no widths. Not the longest, which may span two columns.
        self._full_lengths = {key: sorted(each)[len(each) * 4 // 5] for key, each in lengths.items()}

    def gap(self, line: Line, following: Line) -> str:
        """Gives what the break between two lines stands for."""
        step = _step(line, following)
        # To the next page or column.
        jumps = following.page != line.page or step < -3
        is_apart = not jumps and step > 1.2 * self._usual_step
        # Within a paragraph too, where a line is mostly code or starts with a footnote's mark.
        changes_size = abs(line.size - following.size) > 0.15 * line.size
        if changes_size and (jumps or is_apart):
            return NEW_PARAGRAPH
        is_indented = following.x > line.x + line.size
        if _ends_sentence(line) and (jumps or is_apart or is_indented or changes_size):
            return NEW_PARAGRAPH
        if self._runs_on(line, following, is_apart=is_apart):
            return SPACE
        if is_apart:
            return NEW_PARAGRAPH
        return NEW_LINE

    def _runs_on(self, line: Line, following: Line, *, is_apart: bool) -> bool:
        if _STARTS_ITEM.match(following.text):
            return False
        fullness = len(line.text) / self._full_lengths[line.page, line.size]
        if following.text[0].islower():
            if is_apart and _step(line, following) > 2.2:
                return False
            return _is_broken(line.text) or (fullness > 0.6 and " " in line.text)
        if is_apart:
            return False
        return _is_broken(line.text) or (fullness > 0.8 and _is_prose(line.text))


def _step(line: Line, following: Line) -> float:
    """Gives how far down the following line is, in type sizes."""
    return (line.y - following.y) / (max(line.size, following.size) or 1)


def _is_prose(text: str) -> bool:
    """Tells running text from the row of a table or a price list, which is as long."""
    if _UNSPACED.match(text[-1]):
        return len(text) > 15
    if text.endswith(","):
        return True
    words = text.split()
    if len(words) < 5 or any(character.isdigit() for character in words[-1]):
        return False
    plain = [word for word in words if word[0].isalpha() and not word[0].isupper()]
    return len(plain) >= 0.4 * len(words)


def _is_broken(text: str) -> bool:
    return text[-1] in _HYPHENS and text[-2:-1].isalnum()


class Spelling:
    """A document's words, which tell "exam-ple" from "e-mail" at the end of a line."""

    def __init__(self, lines: list[Line]) -> None:
        self._words: set[str] = set()
        breaks = []
        start = ""
        for line in lines:
            words = _words(line.text)
            if start and words:
                breaks.append(start + words.pop(0))
            start = ""
            if _is_broken(line.text) and words:
                start = words.pop()
            self._words.update(words)
        # Word processors and browsers mostly break a line only at a hyphen that is there anyway.
        self._hyphenates = any(word in self._words for word in breaks)

    def joined(self, text: str, following: str) -> str:
        """Gives a line's text as it must end for the following line to be added to it."""
        if _UNSPACED.match(text[-1]) and _UNSPACED.match(following[0]):
            return text
        if not _is_broken(text):
            return text + " "
        if text.endswith("\N{SOFT HYPHEN}") or self._is_one_word(text, following):
            return text[:-1]
        return text

    def _is_one_word(self, text: str, following: str) -> bool:
        if text.endswith("\N{EN DASH}") or not following[0].isalpha():
            return False
        start = "".join(_words(text)[-1:])
        end = "".join(_words(following)[:1])
        if f"{start}-{end}" in self._words:
            return False
        if start + end in self._words:
            return True
        if len(start) == 1 or not start.isalpha() or following[0].isupper() != text[-2].isupper():
            return False
        if self._hyphenates:
            return not (start in self._words and end in self._words)
        return not (start in self._words or end in self._words)


def _words(text: str) -> list[str]:
    return _WORD.findall(text.replace("\N{HYPHEN}", "-").casefold())
