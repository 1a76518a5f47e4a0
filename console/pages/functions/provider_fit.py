"""How well each model provider takes a function, or an agent's whole set of them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from functions_app.formats.function.definition import Definition
from functions_app.formats.providers.rules import PROVIDERS
from functions_app.formats.providers.tool_lists import Finding, budgets, check_tools, export_tools
from functions_app.json_types import JsonObject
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
    """How one provider takes some definitions."""

    format: str
    definitions: Sequence[Definition]
    findings: list[Finding]

    @property
    def label(self) -> str:
        return PROVIDERS[self.format].label

    @property
    def badge(self) -> tuple[str, str]:
        """The badge's style and its text."""
        effects = {finding.effect for finding in self.findings}
        for effect, badge in BADGES.items():
            if effect in effects:
                return badge
        return "success", "Fits"

    def exported(self) -> list[JsonObject]:
        return export_tools(self.definitions, self.format)

    def budgets(self) -> list[tuple[str, int, int]]:
        return budgets(self.definitions, self.format)


def fits(definitions: Sequence[Definition]) -> list[Fit]:
    """Checks the definitions against each provider that the pages show."""
    return [Fit(format, definitions, check_tools(definitions, format)) for format in SHOWN]


def step_fits(toolbox: Toolbox) -> list[tuple[str, Fit]]:
    """Gives each provider's worst fit among the steps, with that step: blank if the agent has none."""
    by_provider: dict[str, list[tuple[str, Fit]]] = defaultdict(list)
    for step, definitions in _definitions_by_step(toolbox).items():
        if definitions:
            for fit in fits(definitions):
                by_provider[fit.format].append((step, fit))
    return [max(steps, key=_badness) for steps in by_provider.values()]


def _definitions_by_step(toolbox: Toolbox) -> dict[str, list[Definition]]:
    """Gives what the model is offered in each step: the agent's own functions, then the step's."""
    shared = [function.definition for function in toolbox.functions[""]]
    if not toolbox.steps:
        return {"": shared}
    return {
        step: shared + [function.definition for function in toolbox.functions[step]] for step in toolbox.steps
    }


def _badness(step_fit: tuple[str, Fit]) -> tuple[int, int]:
    _, fit = step_fit
    return len(fit.findings), len(fit.definitions)
