"""Parses YAML into events, or says in an admin's words why it cannot. No message quotes the file."""

import json
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import yaml
from yaml.reader import Reader

from functions_app.limits import limits

_TAB_WIDTHS = (2, 4, 8)
_TABBED_INDENT = re.compile(r"^[ -]*+\t[ \t-]*", re.MULTILINE)
_FIELD = re.compile(r"[ \t]*+(?:-[ \t]++)*+[\w.-]++:[ \t]++(?P<value>\S.*)")
_NO_SPACE = re.compile(r"[ \t]*+(?:-[ \t]++)*+[\w-]++(:)(?=[^\s/])|[ \t]*+(-)(?=\w+:)")
_INDENTATION = (
    "The indentation does not line up here. The fields of one entry start in the same column, "
    "each as name: value, and so do the dashes of one list."
)
_TABS = "It is not clear how far the tabs in this file indent. Replace them with spaces, two a level."


@dataclass
class BadYaml(Exception):
    """Offsets count characters. `mended` is the label and text of a safe replacement for the range."""

    start: int
    end: int
    code: str
    message: str
    mended: tuple[str, str] | None = None


@dataclass(slots=True)
class Placed:
    """A parser's event, with its range in the text as it was typed."""

    event: Any
    start: int
    end: int


def parse_yaml(text: str) -> list[Placed]:
    if match := Reader.NON_PRINTABLE.search(text):
        message = f"There is an invisible character here (U+{ord(match[0]):04X}). Delete it."
        if match[0] == "\0":
            message += " If the file was saved as UTF-16, save it again as UTF-8."
        raise BadYaml(*match.span(), "bad_character", message)
    try:
        return _parse(text, text, lambda offset: offset)
    except BadYaml:
        if not (tab := _TABBED_INDENT.search(text)):
            raise
    return _parse_tabbed(text, BadYaml(*tab.span(), "yaml_tabs", _TABS))


def stream_yaml(text: str) -> Iterator[Placed]:
    """Gives the events one by one, for a large file. Reads no tabs, and raises PyYAML's own errors."""
    event: Any
    for event in yaml.parse(text, Loader=yaml.CSafeLoader):
        yield Placed(event, event.start_mark.index, event.end_mark.index)


def too_deep(start: int) -> BadYaml:
    message = f"This is nested deeper than the limit of {limits().nesting} levels. Make it flatter."
    return BadYaml(start, start + 1, "too_deep", message)


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _parse(typed: str, text: str, place: Callable[[int], int]) -> list[Placed]:
    """`place` turns an offset in `text` into one in `typed`."""
    events, depth = [], 0
    event: Any
    try:
        for event in yaml.parse(text, Loader=yaml.CSafeLoader):
            events.append(Placed(event, place(event.start_mark.index), place(event.end_mark.index)))
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > limits().nesting:
                raise too_deep(events[-1].start)
    except yaml.MarkedYAMLError as error:
        at = place(error.problem_mark.index) if error.problem_mark else 0
        opened = place(error.context_mark.index) if error.context_mark else at
        raise _diagnose(typed, at, opened, f"{error.context} {error.problem}") from None
    return events


def _parse_tabbed(text: str, unclear: BadYaml) -> list[Placed]:
    """YAML forbids indenting with tabs, but the meaning is clear when all widths that parse agree."""
    readings, failures = [], []
    for width in _TAB_WIDTHS:
        try:
            readings.append(_parse(text, *_expand_tabs(text, width)))
        except BadYaml as failure:
            failures.append(failure)
    if not readings:
        furthest = max(failures, key=lambda failure: failure.start)
        raise unclear if furthest.code == "yaml_indentation" else furthest
    # Too narrow a tab turns what is inside a field into its neighbours, and leaves the field empty.
    fewest = min(map(_empty_values, readings))
    readings = [events for events in readings if _empty_values(events) == fewest]
    if len({tuple(repr(each.event) for each in events) for events in readings}) > 1:
        raise unclear
    return readings[0]


def _empty_values(events: list[Placed]) -> int:
    return sum(isinstance(each.event, yaml.ScalarEvent) and not each.event.value for each in events)


def _expand_tabs(text: str, width: int) -> tuple[str, Callable[[int], int]]:
    starts, added = [0], [0]
    for match in _TABBED_INDENT.finditer(text):
        added.append(added[-1] + len(match[0].expandtabs(width)) - len(match[0]))
        starts.append(match.start() + added[-1] + match[0].rindex("\t") + 1)
    expanded = _TABBED_INDENT.sub(lambda match: match[0].expandtabs(width), text)
    return expanded, lambda offset: min(offset - added[bisect_right(starts, offset) - 1], len(text))


def _diagnose(text: str, at: int, opened: int, complaint: str) -> BadYaml:
    """`at` is where the parser gave up, and `opened` where the thing that it was reading began."""
    if "quoted scalar" in complaint:
        return _bad_quoting(at, opened, complaint)
    if "depth" in complaint:
        return too_deep(at)
    if "flow" in complaint:
        message = (
            "This bracket is not closed, or something inside it lacks a comma or quotes. "
            "Between brackets, text that holds any of , : [ ] { } needs straight quotes around it."
        )
        return BadYaml(opened, opened + 1, "yaml_brackets", message)
    if "simple key" in complaint:
        at = opened
    start = text.rfind("\n", 0, at) + 1
    line = text[start:].partition("\n")[0]
    before = text.rfind("\n", 0, max(start - 1, 0)) + 1
    return (
        _stray_text(line, start)
        or _stray_text(text[before:start].rstrip(), before)
        or _unquoted_value(line, start, at)
        or _missing_space(line, start)
        or _missing_space(text[before:start], before)
        or _open_quote(text[:start])
        or BadYaml(
            start + len(line) - len(line.lstrip()), start + len(line), "yaml_indentation", _INDENTATION
        )
    )


def _bad_quoting(at: int, opened: int, complaint: str) -> BadYaml:
    if "unexpected" in complaint:
        message = "This quote is never closed. End the text with the same straight quote."
        return BadYaml(opened, opened + 1, "yaml_quotes", message)
    message = "Inside double quotes a backslash starts an escape. Write it twice, or use single quotes."
    return BadYaml(at, at + 1, "yaml_quotes", message)


def _stray_text(line: str, start: int) -> BadYaml | None:
    if line.startswith(("<<<<<<<", "=======", ">>>>>>>", "```")):
        message = "This line is left over from a merge conflict or from pasting. Remove it."
    elif line.lstrip().startswith("//"):
        message = "A comment in YAML starts with #, not with //."
    elif re.match(r" *+(?:- *+)?(?:[\w-]++:?)?\xa0", line):
        message = "This line has no-break spaces, as text from a web page does. Use plain spaces."
    else:
        return None
    return BadYaml(start, start + len(line), "yaml_syntax", message)


def _unquoted_value(line: str, start: int, at: int) -> BadYaml | None:
    if not (field := _FIELD.match(line)) or at < start + field.start("value"):
        return None
    value = field["value"].rstrip()
    span = start + field.start("value"), start + field.start("value") + len(value)
    if value[0] in "\"'":
        message = "The quotes end before the text does. Put the other kind of quote around the whole text."
        return BadYaml(*span, "yaml_quotes", message)
    if value[0] in "\u201c\u2018\u201e":
        cause, value = "Curly quotes do not count as quotes", value[1:].rstrip("\u201c\u201d\u2019")
    elif value[0] in "@`%*&!|>[]{},-?":
        cause = f"YAML gives a meaning to the {value[0]} that this text starts with"
    else:
        cause = "YAML takes the colon in this text for the start of another field"
    # After a # may come a comment or more of the text: only the author knows.
    mended = None if " #" in value else ("Put it in quotes", quoted(value))
    return BadYaml(*span, "yaml_quotes", f'{cause}. Put straight quotes (") around the text.', mended)


def _missing_space(line: str, start: int) -> BadYaml | None:
    if not (match := _NO_SPACE.match(line)):
        return None
    sign, end = match[1] or match[2], start + match.end()
    message = f"A space is missing after this {'colon' if sign == ':' else 'dash'}."
    return BadYaml(end - 1, end, "yaml_syntax", message, ("Add the space", f"{sign} "))


def _open_quote(before: str) -> BadYaml | None:
    """A quote left open swallows the lines up to the next one, and the parser stumbles only there."""
    match = re.search(r""": (?:"[^"\n]*+\n[^"]*+|'[^'\n]*+\n[^']*+)\Z""", before)
    return _bad_quoting(0, match.start() + 2, "unexpected") if match else None
