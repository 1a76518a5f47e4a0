"""A function that a functions.yaml declares."""

from collections.abc import Mapping
from dataclasses import dataclass

from functions_app.formats.function.definition import Definition


@dataclass(frozen=True)
class Custom:
    url: str
    method: str
    headers: Mapping[str, str]
    timeout_ms: int


@dataclass(frozen=True)
class Builtin:
    operation: str
    # For proceed.
    step: str | None = None
    # For integration.
    action_id: str | None = None
    binding_id: str | None = None


@dataclass(frozen=True)
class YamlFunction:
    definition: Definition
    execution: Custom | Builtin
    # Where its entry starts.
    line: int
