"""How well each model provider takes a function, or an agent's whole set of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from functions_app.formats.function.definition import Definition
from functions_app.formats.providers.rules import PROVIDERS
from functions_app.formats.providers.tool_lists import Finding, budgets, check_tools, export_tools
from functions_app.queries.toolbox import Toolbox

# The first effect that a provider's findings have decides its badge.
BADGES = {
    "left_out": ("danger", "Left out"),
    "not_strict": ("warning", "Not strict"),
    "changed": ("warning", "Adjusted"),
    "warning": ("warning", "May not fit"),
}
SHOWN = ("openai", "anthropic", "gemini", "mcp")


@dataclass(frozen=True)
class Fit:
    format: str
    definitions: Sequence[Definition]
    findings: list[Finding]

    @property
    def label(self) -> str:
        return PROVIDERS[self.format].label

    @property
    def badge(self) -> tuple[str, str]:
        effects = {finding.effect for finding in self.findings}
        return next((badge for effect, badge in BADGES.items() if effect in effects), ("success", "Fits"))

    def exported(self) -> list[dict[str, Any]]:
        return export_tools(self.definitions, self.format)

    def budgets(self) -> list[tuple[str, int, int]]:
        return budgets(self.definitions, self.format)


def fits(definitions: Sequence[Definition]) -> list[Fit]:
    return [Fit(format, definitions, check_tools(definitions, format)) for format in SHOWN]


def step_fits(toolbox: Toolbox) -> list[tuple[str, Fit]]:
    """For each provider, the step whose tools fit it worst. The step is blank if the agent has none."""
    sets = {step: [*toolbox.functions[""], *toolbox.functions[step]] for step in toolbox.steps}
    sets = sets or {"": [*toolbox.functions[""]]}
    rows = [
        [(step, fit) for fit in fits([each.definition for each in tools])]
        for step, tools in sets.items()
        if tools
    ]
    return [
        max(each, key=lambda row: (len(row[1].findings), len(row[1].definitions)))
        for each in zip(*rows, strict=True)
    ]
