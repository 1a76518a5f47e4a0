"""What a tool definition and an API operation both become, before they are named and checked."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from functions_app.formats.schema.structure import Schema


class Unconvertible(Exception):
    """Its text is the reason for skipping one definition or operation."""


class Unreadable(Unconvertible):
    """A part of the file is damaged."""


@dataclass(frozen=True)
class Draft:
    description: str
    parameters: Schema
    code: str
    strict: bool = False
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Candidate:
    # How the file knows it: "math.sqrt", "GET /pets" or "line 3".
    source: str
    # The name that it asks for, which may be unusable or taken.
    name: str
    draft: Callable[[], Draft]


def refused(source: str, reason: Unconvertible) -> Candidate:
    def draft() -> Draft:
        raise reason

    return Candidate(source, "", draft)


# A file may hold anything anywhere. These read a value of the wrong kind as an empty one.


def as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: Any) -> str:
    return value.strip() if isinstance(value, str) else ""
