"""A function of any kind, ready to be called."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field

from functions_app.airscript.scanner import VariableUse
from functions_app.formats.function.definition import Definition
from functions_app.runtime.call import Call


@dataclass(frozen=True)
class Tool:
    definition: Definition
    variables: tuple[VariableUse, ...]
    # Acts only through the call, and fails by raising CallFailure.
    execute: Callable[[Call], Awaitable[None]]
    # Credentials that it carries itself, by a name to redact them under.
    credentials: Mapping[str, str] = field(default_factory=dict, repr=False)
