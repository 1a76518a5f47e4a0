"""An agent's functions.yaml files checked together: names, steps and connections."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from functions_app.formats.functions_yaml.function import Builtin
from functions_app.formats.functions_yaml.reading import Entry, read_entries
from functions_app.formats.service.agent import AgentSpec, yaml_path
from functions_app.formats.yaml.source import YamlSource, nearest, shown
from functions_app.problems import Problem

ConnectionProblem = Callable[[str, Builtin], str | None]
SLUG = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


@dataclass(frozen=True)
class _File:
    source: YamlSource
    entries: list[Entry]
    # Its step's place among the agent's; None for the agent's own file.
    position: int | None


def check_agent(
    spec: AgentSpec,
    *,
    connection_problem: ConnectionProblem | None = None,
    withheld: Mapping[str, str] | None = None,
) -> list[Problem]:
    """`withheld` names the operations that the agent is not set up for, each with what to do about it."""
    own = _read(spec.functions_yaml, yaml_path(spec.slug), None)
    steps = [
        _read(step.functions_yaml, yaml_path(spec.slug, step.slug), position)
        for position, step in enumerate(spec.steps)
    ]
    _check_names(spec, own, steps)
    for file in (own, *steps):
        for entry in file.entries:
            _check_target(file, entry, [step.slug for step in spec.steps])
            _check_connection(file.source, entry, connection_problem)
            _warn_if_withheld(file.source, entry, withheld or {})
    return [*_step_problems(spec), *(problem for file in (own, *steps) for problem in file.source.problems)]


def slug_problem(slug: str, what: str) -> str | None:
    if SLUG.fullmatch(slug):
        return None
    return (
        f"{shown(slug)} cannot name {what}. Use up to 64 lower-case letters, digits, - and _, "
        "starting with a letter or digit."
    )


def _read(text: str, path: str, position: int | None) -> _File:
    source = YamlSource(text, file=path)
    return _File(source, read_entries(source), position)


def _step_problems(spec: AgentSpec) -> Iterator[Problem]:
    """What is wrong with a step as a whole goes on the first line of its file."""
    everywhere = {name.lower() for name in spec.functions}
    seen = set()
    for step in spec.steps:
        path = yaml_path(spec.slug, step.slug)
        if message := slug_problem(step.slug, "a step"):
            yield Problem(path, 1, 1, "error", "bad_slug", message)
        elif step.slug in seen:
            message = f"There are two steps named {step.slug}. Rename one of them."
            yield Problem(path, 1, 1, "error", "duplicate_step", message)
        seen.add(step.slug)
        for name in step.functions:
            if name.lower() in everywhere:
                message = (
                    f"{name} is attached to the agent, so every step has it. Detach it from {step.slug}."
                )
                yield Problem(path, 1, 1, "error", "name_collision", message)


def _check_names(spec: AgentSpec, own: _File, steps: list[_File]) -> None:
    of_agent = _attached(spec.functions, "the agent")
    _report_taken(own, of_agent)
    for entry in own.entries:
        place = f"on line {own.source.line_of(entry.node)} of the agent's own functions.yaml"
        of_agent.setdefault(entry.name or "", f"a function {place}")
    for step, file in zip(spec.steps, steps, strict=True):
        of_step = _attached(step.functions, f"the step {step.slug}")
        _report_taken(own, of_step)
        _report_taken(file, {**of_step, **of_agent})


def _attached(names: tuple[str, ...], owner: str) -> dict[str, str]:
    return {name.lower(): f"an AirScript function attached to {owner}" for name in names}


def _report_taken(file: _File, taken: Mapping[str, str]) -> None:
    for entry in file.entries:
        if entry.name and entry.name in taken:
            message = f"{entry.name} is already the name of {taken[entry.name]}. Rename one of them."
            file.source.report(entry.fields["name"], "name_collision", message)


def _check_target(file: _File, entry: Entry, slugs: list[str]) -> None:
    if not isinstance(entry.execution, Builtin) or entry.execution.operation != "proceed":
        return
    target, fields = entry.execution.step, entry.fields["execution"].value
    assert isinstance(fields, dict)
    known = f"The steps are {', '.join(slugs)}." if slugs else "This agent has no steps: add some first."
    # The agent's own functions are offered in every step, so from the first at least there must be a next.
    if target is None and (file.position or 0) + 1 >= len(slugs):
        message = f"There is no next step to proceed to. Add one, or name a step with step:. {known}"
        file.source.report(fields["operation"], "unknown_step", message)
    elif target is not None and target not in slugs:
        near = nearest(target, slugs)
        fix = file.source.replacement(fields["step"], near) if near else None
        file.source.report(fields["step"], "unknown_step", f"There is no step {shown(target)}. {known}", fix)


def _check_connection(source: YamlSource, entry: Entry, ask: ConnectionProblem | None) -> None:
    execution = entry.execution
    if not (ask and isinstance(execution, Builtin) and execution.action_id):
        return
    if message := ask(source.file, execution):
        source.report(entry.node, "connection", message)


def _warn_if_withheld(source: YamlSource, entry: Entry, withheld: Mapping[str, str]) -> None:
    if isinstance(entry.execution, Builtin) and (advice := withheld.get(entry.execution.operation)):
        message = f"The model is not offered this function until you {advice} on the Integrations tab."
        source.report(entry.node, "not_offered", message, severity="warning")
