"""Turns a file into pairs that pass the check, and says what was changed or skipped on the way."""

import json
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
from functions_app.formats.schema.structure import shorten
from functions_app.formats.yaml.source import shown

MOST_FUNCTIONS = 5000


@dataclass(frozen=True)
class Converted:
    source: str
    pair: Pair
    description: str
    # Each change that was made, and what is left to do.
    notes: list[str]


@dataclass(frozen=True)
class Skipped:
    source: str
    reason: str
    is_damaged: bool = False


@dataclass
class Conversion:
    converted: list[Converted] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    # About the file as a whole.
    notes: list[str] = field(default_factory=list)


def convert(data: bytes, *, file: str, prefix: str = "") -> Conversion:
    """`prefix` starts the names of an API's variables. Raises FileError when there is nothing to convert."""
    document = Document(data, file=file)
    access = _api_of(document, prefix)
    candidates = _candidates(document, access)
    conversion, names = Conversion(), _names(candidates)
    for candidate, name in zip(candidates, names, strict=True):
        try:
            conversion.converted.append(_finish(candidate, name))
        except RecursionError:
            conversion.skipped.append(Skipped(whole(candidate.source), "It is nested too deeply."))
        except Unconvertible as reason:
            is_damaged = isinstance(reason, Unreadable)
            conversion.skipped.append(Skipped(whole(candidate.source), whole(str(reason)), is_damaged))
    conversion.notes = _tidy(document.notes + (access.notes if access else []))
    return conversion


def _api_of(document: Document, prefix: str) -> Access | None:
    values = [as_dict(value) for _, value in document.values if value is not None]
    apis = [value for value in values if value.keys() & {"openapi", "swagger"}]
    if not apis:
        return None
    if len(values) > 1:
        raise document.error("not_convertible", "This file holds several documents. Convert one at a time.")
    if not (version := str(apis[0].get("openapi", apis[0].get("swagger")))).startswith("3"):
        message = f"This is version {shorten(version, 20)} of Swagger or OpenAPI. Export it as OpenAPI 3."
        raise document.error("not_convertible", whole(message))
    return Access(apis[0], prefix)


def _candidates(document: Document, access: Access | None) -> list[Candidate]:
    several = len(document.values) > 1
    tools = (each for at, value in document.values for each in tool_candidates(value, f"line {at}" * several))
    try:
        found = list(islice(operation_candidates(access) if access else tools, MOST_FUNCTIONS + 1))
    except RecursionError:
        raise document.too_deep() from None
    if len(found) > MOST_FUNCTIONS:
        raise document.error("too_big", f"This file holds more than {MOST_FUNCTIONS} functions. Split it.")
    if not found:
        message = 'This file holds neither tool definitions, each with a "name", nor an OpenAPI 3 document.'
        raise document.error(
            "not_convertible", 'This document has no operations under "paths".' if access else message
        )
    return found


def _names(candidates: list[Candidate]) -> list[str]:
    """Names that need no change are handed out first, so that a mended one never displaces them."""
    names, wanted = Names(), [each.name for each in candidates]
    kept = [names.claim(name) if name == function_name(name) and name not in names else "" for name in wanted]
    return [
        same or (name and names.claim(function_name(name))) for same, name in zip(kept, wanted, strict=True)
    ]


def _finish(candidate: Candidate, name: str) -> Converted:
    draft = candidate.draft()
    notes = list(draft.notes)
    if name != candidate.name:
        is_taken = name != function_name(candidate.name)
        why = (
            "another in this file has that name"
            if is_taken
            else "a name is up to 64 letters, digits, _ and -"
        )
        notes.insert(0, f"Renamed from {shown(candidate.name)}: {why}.")
    problems = check_pair(pair := _pair(name, draft)).problems
    if any(problem.code == "strict" for problem in problems):
        notes.append('Turned "strict" off: it needs closed objects, required properties and typed lists.')
        problems = check_pair(pair := _pair(name, replace(draft, strict=False))).problems
    if error := next((problem for problem in problems if problem.severity == "error"), None):
        raise Unconvertible(f"It would not pass the check: {error.message}")
    if bare := sum(problem.code == "undescribed" for problem in problems):
        notes.append(f"{bare} of its arguments {'has' if bare == 1 else 'have'} no description yet.")
    notes += [problem.message for problem in problems if problem.code != "undescribed"]
    return Converted(whole(candidate.source), pair, whole(draft.description), _tidy(notes))


def _pair(name: str, draft: Draft) -> Pair:
    definition = {
        "type": "function",
        "name": name,
        "description": draft.description,
        "parameters": draft.parameters,
    }
    text = json.dumps({**definition, "strict": draft.strict}, indent=2, ensure_ascii=False)
    return Pair(name, draft.code, whole(text) + "\n")


def _tidy(notes: list[str]) -> list[str]:
    return list(dict.fromkeys(map(whole, notes)))
