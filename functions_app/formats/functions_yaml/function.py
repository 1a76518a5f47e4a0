"""A function that a functions.yaml declares."""

from dataclasses import dataclass

from functions_app.formats.function.definition import Definition
from functions_app.operations import Execution


@dataclass(frozen=True)
class YamlFunction:
    definition: Definition
    execution: Execution
    # Where its entry starts.
    line: int
