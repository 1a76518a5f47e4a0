"""Tool lists for model providers. One bad tool would fail a whole request, so each is made to fit."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal

from functions_app.formats.function.definition import Definition
from functions_app.formats.providers.common_form import in_common_form
from functions_app.formats.providers.rules import PROVIDERS, ROOT_RULES, Provider
from functions_app.formats.providers.strict_fit import excesses, measure, strict_doubts, strict_faults
from functions_app.formats.schema.references import with_inlined_references, with_plain_references
from functions_app.formats.schema.structure import Schema, shorten

FORMATS = tuple(PROVIDERS)

Effect = Literal["left_out", "not_strict", "changed", "warning"]
_MOST_FAULTS = 5


@dataclass(frozen=True)
class Finding:
    # None when it is about the whole list.
    tool: str | None
    effect: Effect
    reason: str


@dataclass(frozen=True)
class _Fitted:
    # None when the provider cannot take the tool at all.
    definition: Definition | None
    findings: tuple[Finding, ...]


def export_tools(definitions: Sequence[Definition], format: str) -> list[dict[str, Any]]:
    """`format` is one of FORMATS. The schemas in the result are shared: copy one before changing it."""
    return [_SHAPES[format](definition) for definition in _fit_all(definitions, format)[0]]


def check_tools(definitions: Sequence[Definition], format: str) -> list[Finding]:
    """What `export_tools` does to these tools and why, and what the provider may still dislike."""
    return _fit_all(definitions, format)[1]


def budgets(definitions: Sequence[Definition], format: str) -> list[tuple[str, int, int]]:
    """Each thing that the provider counts over a whole request: how many these tools need, and may have."""
    provider = PROVIDERS[format]
    tools = [tool for each in _fit_each(definitions, format) if (tool := each.definition)]
    needed = sum((measure(tool.parameters) for tool in tools if tool.strict), Counter(tools=len(tools)))
    most = {"tools": provider.most_tools, **(provider.strict.most_per_request if provider.strict else {})}
    return [(what, needed[what], limit) for what, limit in most.items() if limit]


def _fit_each(definitions: Sequence[Definition], format: str) -> list[_Fitted]:
    return [
        _fit(each.name, each.description, json.dumps(each.parameters), each.strict, format)
        for each in definitions
    ]


def _fit_all(definitions: Sequence[Definition], format: str) -> tuple[list[Definition], list[Finding]]:
    provider, fitted = PROVIDERS[format], _fit_each(definitions, format)
    findings = [finding for each in fitted for finding in each.findings]
    kept = _within_count([each.definition for each in fitted if each.definition], provider, findings)
    return list(_within_budget(kept, provider, findings)), findings


def _within_count(tools: list[Definition], provider: Provider, findings: list[Finding]) -> list[Definition]:
    if provider.most_tools is None or len(tools) <= provider.most_tools:
        return tools
    excess = f"more than {provider.most_tools} tools in one request, and there are {len(tools)}"
    if not provider.most_tools_confirmed:
        findings.append(Finding(None, "warning", f"{provider.label} may refuse {excess}."))
        return tools
    reason = f"{provider.label} refuses {excess}, so the last ones are left out."
    findings.extend(Finding(name, "left_out", reason) for name in _names(tools[provider.most_tools :]))
    return tools[: provider.most_tools]


def _names(tools: list[Definition]) -> list[str | None]:
    return [None, *(tool.name for tool in tools)]


def _within_budget(
    tools: list[Definition], provider: Provider, findings: list[Finding]
) -> Iterator[Definition]:
    """Strict mode goes to the first tools that fit the request's budget."""
    budget = provider.strict.most_per_request if provider.strict else {}
    spent: Counter[str] = Counter()
    for tool in tools:
        total = spent + measure(tool.parameters) if budget and tool.strict else spent
        if over := excesses(total, budget):
            findings.append(_not_strict(tool, provider, f"{over[0]} in one request"))
            yield replace(tool, strict=False)
        else:
            spent = total
            yield tool


@lru_cache(maxsize=1024)
def _fit(name: str, description: str, parameters: str, strict: bool, format: str) -> _Fitted:
    provider, written = PROVIDERS[format], json.loads(parameters)
    rewrite = with_inlined_references if provider.inlines_references else with_plain_references
    tool = Definition(name, description, in_common_form(rewrite(written)), strict)
    findings = list(_check_names(tool, provider))
    if any(finding.effect == "left_out" for finding in findings):
        return _Fitted(None, tuple(findings))
    tool = _without_arguments(tool, _refused_arguments(tool, provider))
    if root_rule := next((keyword for keyword in ROOT_RULES if keyword in written), None):
        reason = f'"{root_rule}" at the top of "parameters" is often refused, so it is sent as a description.'
        findings.append(Finding(name, "changed", reason))
    findings.extend(_check_strict(tool, provider, root_rule))
    fits = not any(finding.effect == "not_strict" for finding in findings)
    return _Fitted(replace(tool, strict=strict and fits), tuple(findings))


def _check_names(tool: Definition, provider: Provider) -> Iterator[Finding]:
    if not re.fullmatch(provider.tool_name, tool.name):
        yield Finding(tool.name, "left_out", f"{provider.label} refuses this name. Rename the function.")
    if provider.safe_name_length and len(tool.name) > provider.safe_name_length:
        reason = f"{provider.label} clients add a prefix to names, which may make this one too long."
        yield Finding(tool.name, "warning", reason)
    for name in _refused_arguments(tool, provider):
        required = name in tool.parameters.get("required", ())
        reason = (
            f'{provider.label} refuses the argument name "{shorten(name)}", so the '
            f"{'function' if required else 'argument'} is left out. "
            "Use up to 64 letters, digits and _, starting with a letter."
        )
        yield Finding(tool.name, "left_out" if required else "changed", reason)


def _refused_arguments(tool: Definition, provider: Provider) -> list[str]:
    pattern = provider.argument_name
    return [name for name in tool.parameters["properties"] if pattern and not re.fullmatch(pattern, name)]


def _without_arguments(tool: Definition, names: list[str]) -> Definition:
    kept = {name: schema for name, schema in tool.parameters["properties"].items() if name not in names}
    return replace(tool, parameters={**tool.parameters, "properties": kept})


def _check_strict(tool: Definition, provider: Provider, root_rule: str | None) -> list[Finding]:
    if not tool.strict or provider.strict is None:
        return []
    if root_rule:
        return [_not_strict(tool, provider, f'"{root_rule}" at the top of "parameters"')]
    if faults := list(strict_faults(tool.parameters, provider.strict)):
        return [_not_strict(tool, provider, fault) for fault in faults[:_MOST_FAULTS]]
    return [
        Finding(tool.name, "warning", f"{provider.label}'s strict mode may not take {doubt}.")
        for doubt in list(strict_doubts(tool.parameters, provider.strict))[:_MOST_FAULTS]
    ]


def _not_strict(tool: Definition, provider: Provider, fault: str) -> Finding:
    reason = f"{provider.label}'s strict mode does not take {fault}, so this function is sent without it."
    return Finding(tool.name, "not_strict", reason)


def _named(tool: Definition, **fields: Any) -> dict[str, Any]:
    return {"name": tool.name, "description": tool.description, **fields}


def _strict_flag(tool: Definition) -> dict[str, bool]:
    return {"strict": True} if tool.strict else {}


def _openai(tool: Definition) -> dict[str, Any]:
    # The Responses API requires the key, and takes its absence for true.
    return {"type": "function", **_named(tool, parameters=tool.parameters, strict=tool.strict)}


def _openai_chat(tool: Definition) -> dict[str, Any]:
    return {"type": "function", "function": _named(tool, parameters=tool.parameters, **_strict_flag(tool))}


def _anthropic(tool: Definition) -> dict[str, Any]:
    return _named(tool, input_schema=tool.parameters, **_strict_flag(tool))


def _gemini(tool: Definition) -> dict[str, Any]:
    if _takes_arguments(tool.parameters):
        return _named(tool, parametersJsonSchema=tool.parameters)
    return _named(tool)


def _takes_arguments(schema: Schema) -> bool:
    return any(schema.get(key) for key in ("properties", "additionalProperties", "patternProperties"))


def _mcp(tool: Definition) -> dict[str, Any]:
    return _named(tool, inputSchema=tool.parameters)


_SHAPES: dict[str, Callable[[Definition], dict[str, Any]]] = {
    "openai": _openai,
    "openai-chat": _openai_chat,
    "anthropic": _anthropic,
    "gemini": _gemini,
    "mcp": _mcp,
}
