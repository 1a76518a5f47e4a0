"""What a tool definition and an API operation both become, before they are named and checked."""

from collections.abc import Callable
from dataclasses import dataclass, field

from functions_app.formats.schema.structure import Schema
from functions_app.json_types import Json, JsonObject


class Unconvertible(Exception):
    """One definition or operation has to be skipped. The text says why."""


class Unreadable(Unconvertible):
    """A part of the file is damaged."""


@dataclass(frozen=True)
class Draft:
    """A function that has neither a name nor a check yet."""

    description: str
    parameters: Schema
    code: str
    strict: bool = False
    notes: list[str] = field(default_factory=list)
    annotations: JsonObject = field(default_factory=dict)


@dataclass(frozen=True)
class Candidate:
    """Something in the file that may become a function."""

    # How the file knows it: "math.sqrt", "GET /pets" or "line 3".
    source: str
    # The name that it asks for, which may be unusable or taken.
    name: str
    # Does the work, or raises Unconvertible.
    draft: Callable[[], Draft]


def refused(source: str, reason: Unconvertible) -> Candidate:
    """Makes a candidate that is sure to be skipped, so that it has its place in the report."""

    def draft() -> Draft:
        raise reason

    return Candidate(source, "", draft)


# A file may hold anything anywhere. These read a value of the wrong kind as an empty one.


def as_dict(value: Json) -> JsonObject:
    return value if isinstance(value, dict) else {}


def as_list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []


def as_text(value: Json) -> str:
    return value.strip() if isinstance(value, str) else ""
