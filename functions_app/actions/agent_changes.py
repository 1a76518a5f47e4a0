"""Saying what a save changed in an agent, for the audit log."""

from collections.abc import Collection

from functions_app.formats.service.agent import AgentSpec
from functions_app.json_types import JsonObject
from functions_app.queries.agents import yaml_files


def changes_between(before: AgentSpec, after: AgentSpec) -> JsonObject:
    """Gives the details of the save's audit entry.

    Prompts and files are named but not quoted, since they may hold anything.
    """
    detail: JsonObject = {}
    old_parts = _quotable_parts(before)
    for part, value in _quotable_parts(after).items():
        if value != old_parts[part]:
            detail[f"old_{part}"] = old_parts[part]
            detail[part] = value
    old_functions = _attached_functions(before)
    new_functions = _attached_functions(after)
    if added := [name for name in new_functions if name not in old_functions]:
        detail["functions_added"] = added
    if removed := [name for name in old_functions if name not in new_functions]:
        detail["functions_removed"] = removed
    if changed := _changed_unquotable_parts(before, after):
        detail["changed"] = changed
    return detail


def _quotable_parts(spec: AgentSpec) -> JsonObject:
    return {"name": spec.name, "time_zone": spec.time_zone, "steps": [step.slug for step in spec.steps]}


def _attached_functions(spec: AgentSpec) -> Collection[str]:
    in_steps = [f"{name} in {step.slug}" for step in spec.steps for name in step.functions]
    return dict.fromkeys([*spec.functions, *in_steps])


def _changed_unquotable_parts(before: AgentSpec, after: AgentSpec) -> list[str]:
    old_parts = _unquotable_parts(before)
    return [part for part, value in _unquotable_parts(after).items() if value != old_parts.get(part, "")]


def _unquotable_parts(spec: AgentSpec) -> dict[str, object]:
    prompts = {f"prompt of {step.slug}": step.prompt for step in spec.steps}
    return {"prompt": spec.prompt, **prompts, **yaml_files(spec), "transfers": spec.transfer}
