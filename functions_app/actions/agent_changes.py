"""Saying what a save changed in an agent, for the audit log."""

from typing import Any

from functions_app.formats.service.agent import AgentSpec
from functions_app.queries.agents import yaml_files


def changes_between(before: AgentSpec, after: AgentSpec) -> dict[str, Any]:
    """Gives an entry's details. Prompts and files are named but not quoted, since they may hold anything."""
    detail: dict[str, Any] = {}
    old, new = _quotable(before), _quotable(after)
    for part, value in new.items():
        if value != old[part]:
            detail |= {f"old_{part}": old[part], part: value}
    old_functions, new_functions = _attached(before), _attached(after)
    lists = {
        "functions_added": [each for each in new_functions if each not in old_functions],
        "functions_removed": [each for each in old_functions if each not in new_functions],
        "changed": _changed_texts(before, after),
    }
    return detail | {name: items for name, items in lists.items() if items}


def _quotable(spec: AgentSpec) -> dict[str, Any]:
    return {"name": spec.name, "time_zone": spec.time_zone, "steps": [step.slug for step in spec.steps]}


def _attached(spec: AgentSpec) -> list[str]:
    in_steps = [f"{name} in {step.slug}" for step in spec.steps for name in step.functions]
    return [*spec.functions, *in_steps]


def _changed_texts(before: AgentSpec, after: AgentSpec) -> list[str]:
    old = _texts(before)
    return [name for name, text in _texts(after).items() if text != old.get(name, "")]


def _texts(spec: AgentSpec) -> dict[str, Any]:
    prompts = {f"prompt of {step.slug}": step.prompt for step in spec.steps}
    return {"prompt": spec.prompt, **prompts, **yaml_files(spec), "transfers": spec.transfer}
