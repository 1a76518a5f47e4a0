"""Tool lists for model providers. One bad tool would fail a whole request, so each is made to fit."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from functions_app.formats.function.definition import Definition
from functions_app.formats.providers.common_form import in_common_form
from functions_app.formats.providers.hooks import Hooks
from functions_app.formats.providers.plain_patterns import with_plain_patterns
from functions_app.formats.providers.rules import PROVIDERS, ROOT_RULES, Provider
from functions_app.formats.providers.strict_fit import (
    excesses,
    measure,
    strict_doubts,
    strict_faults,
    with_split_enums,
)
from functions_app.formats.providers.subsets import in_subset
from functions_app.formats.providers.voice import VOICE_SHAPES
from functions_app.formats.schema.references import with_inlined_references, with_plain_references
from functions_app.formats.schema.structure import Schema, shorten, without
from functions_app.json_types import Json, JsonObject

FORMATS = tuple(PROVIDERS)

Effect = Literal["left_out", "not_strict", "changed", "warning"]
_MOST_FAULTS = 5


@dataclass(frozen=True)
class Finding:
    """One thing that an export does to a tool, or that the provider may dislike in it."""

    # None when it is about the whole list.
    tool: str | None
    effect: Effect
    reason: str


@dataclass(frozen=True)
class _Fitted:
    """One tool as a provider can take it, before the limits on a whole request are applied."""

    # None when the provider cannot take the tool at all.
    definition: Definition | None
    findings: tuple[Finding, ...]


def export_tools(
    definitions: Sequence[Definition], format: str, hooks: Hooks | None = None
) -> list[JsonObject]:
    """Gives the list of tools for a request to a provider. `format` is one of FORMATS.

    A voice platform's tools point at `hooks`, or else at a placeholder.
    The schemas in the result are shared: copy one before changing it.
    """
    tools, _ = _fit_all(definitions, format)
    if format in VOICE_SHAPES:
        return [VOICE_SHAPES[format](tool, hooks or Hooks()) for tool in tools]
    return [_SHAPES[format](tool) for tool in tools]


def check_tools(definitions: Sequence[Definition], format: str) -> list[Finding]:
    """Says what `export_tools` does to these tools and why, and what the provider may still dislike."""
    _, findings = _fit_all(definitions, format)
    return findings


def budgets(definitions: Sequence[Definition], format: str) -> list[tuple[str, int, int]]:
    """Lists what the provider counts over a whole request, with how many these tools need and may have."""
    provider = PROVIDERS[format]
    tools = _usable(_fit_each(definitions, format))
    needed = Counter(tools=len(tools))
    for tool in tools:
        if tool.strict:
            needed += measure(tool.parameters)
    most = {"tools": provider.most_tools, **_strict_budget(provider)}
    return [(what, needed[what], limit) for what, limit in most.items() if limit]


def _fit_each(definitions: Sequence[Definition], format: str) -> list[_Fitted]:
    return [
        _fit(
            tool.name, tool.description, json.dumps([tool.parameters, tool.annotations]), tool.strict, format
        )
        for tool in definitions
    ]


def _usable(fitted: list[_Fitted]) -> list[Definition]:
    return [tool.definition for tool in fitted if tool.definition]


def _fit_all(definitions: Sequence[Definition], format: str) -> tuple[list[Definition], list[Finding]]:
    provider = PROVIDERS[format]
    fitted = _fit_each(definitions, format)
    findings = [finding for tool in fitted for finding in tool.findings]
    tools = _within_count(_usable(fitted), provider, findings)
    tools = _within_budget(tools, provider, findings)
    return tools, findings


def _within_count(tools: list[Definition], provider: Provider, findings: list[Finding]) -> list[Definition]:
    if provider.most_tools is None or len(tools) <= provider.most_tools:
        return tools
    excess = f"more than {provider.most_tools} tools in one request, and there are {len(tools)}"
    if not provider.most_tools_confirmed:
        findings.append(Finding(None, "warning", f"{provider.label} may refuse {excess}."))
        return tools
    reason = f"{provider.label} refuses {excess}, so the last ones are left out."
    # Once for the whole list, and once for each tool.
    findings.append(Finding(None, "left_out", reason))
    for tool in tools[provider.most_tools :]:
        findings.append(Finding(tool.name, "left_out", reason))
    return tools[: provider.most_tools]


def _strict_budget(provider: Provider) -> Mapping[str, int]:
    if provider.strict is None:
        return {}
    return provider.strict.most_per_request


def _within_budget(tools: list[Definition], provider: Provider, findings: list[Finding]) -> list[Definition]:
    """Leaves strict mode to the first tools that fit the request's budget, and takes it from the others."""
    budget = _strict_budget(provider)
    if not budget:
        return tools
    spent: Counter[str] = Counter()
    sent = []
    for tool in tools:
        if tool.strict:
            total = spent + measure(tool.parameters)
            over = excesses(total, budget)
            if over:
                findings.append(_not_strict(tool, provider, f"{over[0]} in one request"))
                tool = replace(tool, strict=False)
            else:
                spent = total
        sent.append(tool)
    return sent


@lru_cache(maxsize=1024)
def _fit(name: str, description: str, objects: str, strict: bool, format: str) -> _Fitted:
    """Fits one tool to a provider. `objects` is its schema and annotations as JSON, to be a cache's key."""
    provider = PROVIDERS[format]
    written, annotations = json.loads(objects)
    if provider.inlines_references:
        schema = with_inlined_references(written)
    else:
        schema = with_plain_references(written)
    tool = Definition(name, description, in_common_form(schema), strict, annotations)
    findings = list(_check_names(tool, provider))
    if any(finding.effect == "left_out" for finding in findings):
        return _Fitted(None, tuple(findings))
    tool = _without_arguments(tool, _refused_arguments(tool, provider))
    if provider.needs_plain_patterns:
        tool = _with_plain_patterns(tool, provider, findings)
    root_rule = _first_root_rule(written)
    if root_rule:
        reason = f'"{root_rule}" at the top of "parameters" is often refused, so it is sent as a description.'
        findings.append(Finding(name, "changed", reason))
    findings.extend(_check_strict(tool, provider, root_rule))
    if any(finding.effect == "not_strict" for finding in findings):
        tool = replace(tool, strict=False)
    if tool.strict and provider.strict and not provider.strict.allows_enum_of_types:
        tool = replace(tool, parameters=with_split_enums(tool.parameters))
    if provider.subset:
        tool = in_subset(tool, provider.subset)
    return _Fitted(tool, tuple(findings))


def _with_plain_patterns(tool: Definition, provider: Provider, findings: list[Finding]) -> Definition:
    plain = with_plain_patterns(tool.parameters)
    if plain != tool.parameters:
        reason = rf"{provider.label} refuses \p{{…}} and the like in a pattern, so it is sent as text."
        findings.append(Finding(tool.name, "changed", reason))
    return replace(tool, parameters=plain)


def _first_root_rule(schema: Schema) -> str | None:
    for keyword in ROOT_RULES:
        if keyword in schema:
            return keyword
    return None


def _check_names(tool: Definition, provider: Provider) -> Iterator[Finding]:
    if not re.fullmatch(provider.tool_name, tool.name):
        yield Finding(tool.name, "left_out", f"{provider.label} refuses this name. Rename the function.")
    if provider.safe_name_length and len(tool.name) > provider.safe_name_length:
        reason = f"{provider.label} clients add a prefix to names, which may make this one too long."
        yield Finding(tool.name, "warning", reason)
    for name in _refused_arguments(tool, provider):
        refusal = f'{provider.label} refuses the argument name "{shorten(name)}"'
        advice = "Use up to 64 letters, digits and _, starting with a letter."
        if name in tool.parameters.get("required", ()):
            yield Finding(tool.name, "left_out", f"{refusal}, so the function is left out. {advice}")
        else:
            yield Finding(tool.name, "changed", f"{refusal}, so the argument is left out. {advice}")


def _refused_arguments(tool: Definition, provider: Provider) -> list[str]:
    pattern = provider.argument_name
    if not pattern:
        return []
    return [name for name in tool.parameters["properties"] if not re.fullmatch(pattern, name)]


def _without_arguments(tool: Definition, names: list[str]) -> Definition:
    properties = without(tool.parameters["properties"], *names)
    return replace(tool, parameters={**tool.parameters, "properties": properties})


def _check_strict(tool: Definition, provider: Provider, root_rule: str | None) -> list[Finding]:
    if not tool.strict or provider.strict is None:
        return []
    if root_rule:
        return [_not_strict(tool, provider, f'"{root_rule}" at the top of "parameters"')]
    if faults := list(strict_faults(tool.parameters, provider.strict)):
        return [_not_strict(tool, provider, fault) for fault in faults[:_MOST_FAULTS]]
    doubts = list(strict_doubts(tool.parameters, provider.strict))
    return [
        Finding(tool.name, "warning", f"{provider.label}'s strict mode may not take {doubt}.")
        for doubt in doubts[:_MOST_FAULTS]
    ]


def _not_strict(tool: Definition, provider: Provider, fault: str) -> Finding:
    reason = f"{provider.label}'s strict mode does not take {fault}, so this function is sent without it."
    return Finding(tool.name, "not_strict", reason)


def _named(tool: Definition, **fields: Json) -> JsonObject:
    return {"name": tool.name, "description": tool.description, **fields}


def _strict_flag(tool: Definition) -> dict[str, bool]:
    if tool.strict:
        return {"strict": True}
    return {}


def _openai(tool: Definition) -> JsonObject:
    # The Responses API requires the key "strict", and takes its absence for true.
    return {"type": "function", **_named(tool, parameters=tool.parameters, strict=tool.strict)}


def _openai_chat(tool: Definition) -> JsonObject:
    return {"type": "function", "function": _named(tool, parameters=tool.parameters, **_strict_flag(tool))}


def _openai_realtime(tool: Definition) -> JsonObject:
    return {"type": "function", **_named(tool, parameters=tool.parameters)}


def _anthropic(tool: Definition) -> JsonObject:
    return _named(tool, input_schema=tool.parameters, **_strict_flag(tool))


def _gemini(tool: Definition) -> JsonObject:
    if _takes_arguments(tool.parameters):
        return _named(tool, parametersJsonSchema=tool.parameters)
    return _named(tool)


def _takes_arguments(schema: Schema) -> bool:
    return any(schema.get(key) for key in ("properties", "additionalProperties", "patternProperties"))


def _mcp(tool: Definition) -> JsonObject:
    if tool.annotations:
        return _named(tool, inputSchema=tool.parameters, annotations=tool.annotations)
    return _named(tool, inputSchema=tool.parameters)


_SHAPES: dict[str, Callable[[Definition], JsonObject]] = {
    "openai": _openai,
    "openai-chat": _openai_chat,
    "openai-realtime": _openai_realtime,
    "anthropic": _anthropic,
    "gemini": _gemini,
    "mcp": _mcp,
}
