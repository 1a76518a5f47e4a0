"""Turns a file into pairs that pass the check, and says what was changed or skipped on the way."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from functions_app.formats.convert.drafts import Candidate, Draft, Unconvertible, Unreadable, as_dict
from functions_app.formats.convert.names import Names, function_name
from functions_app.formats.convert.openapi.access import Access
from functions_app.formats.convert.openapi.operations import operation_candidates
from functions_app.formats.convert.python_text import whole
from functions_app.formats.convert.reading import Document
from functions_app.formats.convert.tools import tool_candidates
from functions_app.formats.function.pair import Pair, check_pair
from functions_app.formats.yaml.source import shown
from functions_app.json_types import JsonObject
from functions_app.problems import Problem

MOST_FUNCTIONS = 5000


@dataclass(frozen=True)
class Converted:
    """One function that was made."""

    # How the file knows it: "math.sqrt" or "GET /pets".
    source: str
    pair: Pair
    description: str
    # Each change that was made, and what is left to do.
    notes: list[str]


@dataclass(frozen=True)
class Skipped:
    """One definition or operation that did not become a function."""

    source: str
    reason: str
    # Whether that part of the file could not even be read.
    is_damaged: bool = False


@dataclass
class Conversion:
    """All that came of one file."""

    converted: list[Converted] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    # About the file as a whole.
    notes: list[str] = field(default_factory=list)


def convert(
    data: bytes,
    *,
    file: str,
    prefix: str = "",
    checks: bool = True,
    track: Callable[[Sequence[Candidate]], Iterable[Candidate]] = iter,
) -> Conversion:
    """Makes a function of each tool definition or OpenAPI operation in a file.

    `prefix` starts the names of an API's variables. Raises FileError when there is nothing to convert.
    The checks take most of the time: a caller that runs them anyway can leave them out, and gets the same
    pairs. The work goes through `track`, which can count it.
    """
    document = Document(data, file=file)
    access = _api_of(document, prefix)
    candidates = _candidates(document, access)
    conversion = Conversion()
    for candidate, name in zip(track(candidates), _names(candidates), strict=True):
        try:
            conversion.converted.append(_finish(candidate, name, checks=checks))
        except RecursionError:
            conversion.skipped.append(Skipped(whole(candidate.source), "It is nested too deeply."))
        except Unconvertible as reason:
            is_damaged = isinstance(reason, Unreadable)
            conversion.skipped.append(Skipped(whole(candidate.source), whole(str(reason)), is_damaged))
    notes = list(document.notes)
    if access:
        notes += access.variables.notes.values()
    conversion.notes = _tidy(notes)
    return conversion


def _api_of(document: Document, prefix: str) -> Access | None:
    """Gives the API that an OpenAPI document describes, or None for any other file."""
    values = [as_dict(value) for _, value in document.values if value is not None]
    apis = [value for value in values if value.keys() & {"openapi", "swagger"}]
    if not apis:
        return None
    if len(values) > 1:
        raise document.error("not_convertible", "This file holds several documents. Convert one at a time.")
    api = apis[0]
    version = str(api.get("openapi", api.get("swagger")))
    if not version.startswith("3"):
        message = 'Only OpenAPI 3 can be converted, which has a line such as "openapi: 3.1.0".'
        raise document.error("not_convertible", message)
    return Access(api, prefix)


def _candidates(document: Document, access: Access | None) -> list[Candidate]:
    if access:
        candidates = operation_candidates(access)
        if_none = 'This document has no operations under "paths".'
    else:
        candidates = _tools_in(document)
        if_none = 'This file holds neither tool definitions, each with a "name", nor an OpenAPI 3 document.'
    try:
        found = list(islice(candidates, MOST_FUNCTIONS + 1))
    except RecursionError:
        raise document.too_deep() from None
    if len(found) > MOST_FUNCTIONS:
        raise document.error("too_big", f"This file holds more than {MOST_FUNCTIONS} functions. Split it.")
    if not found:
        raise document.error("not_convertible", if_none)
    return found


def _tools_in(document: Document) -> Iterator[Candidate]:
    has_several_values = len(document.values) > 1
    for line, value in document.values:
        place = f"line {line}" if has_several_values else ""
        yield from tool_candidates(value, place)


def _names(candidates: list[Candidate]) -> list[str]:
    """Gives each candidate a usable name of its own. A refused one asks for none, and gets an empty one."""
    taken = Names()
    names = [""] * len(candidates)
    # Names that need no change are handed out first, so that a mended one never displaces them.
    for index, candidate in enumerate(candidates):
        if candidate.name == function_name(candidate.name) and candidate.name not in taken:
            names[index] = taken.claim(candidate.name)
    for index, candidate in enumerate(candidates):
        if candidate.name and not names[index]:
            names[index] = taken.claim(function_name(candidate.name))
    return names


def _finish(candidate: Candidate, name: str, *, checks: bool) -> Converted:
    """Drafts a candidate and checks the result. Raises Unconvertible if it would not pass."""
    draft = candidate.draft()
    notes = list(draft.notes)
    if name != candidate.name:
        notes.insert(0, _renaming_note(candidate.name, name))
    pair = _pair(name, draft)
    problems = []
    # Only the check can tell whether "strict" may stay.
    if checks or draft.strict:
        problems = check_pair(pair).problems
    if any(problem.code == "strict" for problem in problems):
        notes.append('Turned "strict" off: it needs closed objects, required properties and typed lists.')
        pair = _pair(name, replace(draft, strict=False))
        problems = check_pair(pair).problems
    for problem in problems:
        if problem.severity == "error":
            raise Unconvertible(f"It would not pass the check: {problem.message}")
    notes += _warning_notes(problems)
    return Converted(whole(candidate.source), pair, whole(draft.description), _tidy(notes))


def _renaming_note(wanted: str, name: str) -> str:
    if name == function_name(wanted):
        reason = "a name is up to 64 letters, digits, _ and -"
    else:
        reason = "another in this file has that name"
    return f"Renamed from {shown(wanted)}: {reason}."


def _warning_notes(warnings: list[Problem]) -> list[str]:
    """Turns the check's warnings into notes, with a single one for all missing descriptions."""
    notes = [warning.message for warning in warnings if warning.code != "undescribed"]
    undescribed = len(warnings) - len(notes)
    if undescribed:
        verb = "has" if undescribed == 1 else "have"
        notes.insert(0, f"{undescribed} of its arguments {verb} no description yet.")
    return notes


def _pair(name: str, draft: Draft) -> Pair:
    definition: JsonObject = {
        "type": "function",
        "name": name,
        "description": draft.description,
        "parameters": draft.parameters,
        "strict": draft.strict,
    }
    if draft.annotations:
        definition["annotations"] = draft.annotations
    text = json.dumps(definition, indent=2, ensure_ascii=False)
    return Pair(name, draft.code, whole(text) + "\n")


def _tidy(notes: list[str]) -> list[str]:
    """Makes the notes printable, and drops the repeats."""
    return list(dict.fromkeys(map(whole, notes)))
