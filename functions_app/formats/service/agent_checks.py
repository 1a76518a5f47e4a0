"""An agent's functions.yaml files checked together: names, steps and connections."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from functions_app.formats.functions_yaml.reading import Entry, read_entries
from functions_app.formats.service.agent import AgentSpec, yaml_path
from functions_app.formats.yaml.source import YamlSource, nearest, shown
from functions_app.operations import Execution, Setup
from functions_app.problems import Problem

# Takes a file's path and an execution in it, and says why the agent's connections cannot serve that.
ConnectionProblem = Callable[[str, Execution], str | None]
SLUG = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


@dataclass(frozen=True)
class _File:
    source: YamlSource
    entries: list[Entry]
    # Its step's place among the agent's. The agent's own functions are offered in every step, so its own
    # file counts as the first: from there at least, there must be a next.
    position: int


def check_agent(
    spec: AgentSpec, *, connection_problem: ConnectionProblem | None = None, setup: Setup | None = None
) -> list[Problem]:
    """Returns the problems of each of the agent's files, and those between them.

    The keywords bring what only the database knows. Without them, those checks are left out.
    """
    own = _read(spec.functions_yaml, yaml_path(spec.slug), position=0)
    steps = [
        _read(step.functions_yaml, yaml_path(spec.slug, step.slug), position)
        for position, step in enumerate(spec.steps)
    ]
    _check_names(spec, own, steps)
    slugs = [step.slug for step in spec.steps]
    problems = list(_step_problems(spec))
    for file in (own, *steps):
        for entry in file.entries:
            _check_move(file, entry, slugs)
            _check_connection(file.source, entry, connection_problem)
            _warn_if_withheld(file.source, entry, setup)
        problems += file.source.problems
    return problems


def slug_problem(slug: str, what: str) -> str | None:
    """Says why `slug` cannot name `what`, such as "a step", or gives None if it can."""
    if SLUG.fullmatch(slug):
        return None
    return (
        f"{shown(slug)} cannot name {what}. Use up to 64 lower-case letters, digits, - and _, "
        "starting with a letter or digit."
    )


def _read(text: str, path: str, position: int) -> _File:
    source = YamlSource(text, file=path)
    return _File(source, read_entries(source), position)


def _step_problems(spec: AgentSpec) -> Iterator[Problem]:
    """Finds what is wrong with each step as a whole, and puts it on the first line of the step's file."""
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
    """Reports each entry whose name another function has that would be on offer beside it."""
    agent_names = _attached_names(spec.functions, "the agent")
    _report_taken(own, agent_names)
    for entry in own.entries:
        place = f"on line {own.source.line_of(entry.node)} of the agent's own functions.yaml"
        agent_names.setdefault(entry.name or "", f"a function {place}")
    for step, file in zip(spec.steps, steps, strict=True):
        step_names = _attached_names(step.functions, f"the step {step.slug}")
        _report_taken(own, step_names)
        _report_taken(file, {**step_names, **agent_names})


def _attached_names(names: tuple[str, ...], owner: str) -> dict[str, str]:
    """Maps each name, in lower case, to the words in which a problem describes its function."""
    return {name.lower(): f"an AirScript function attached to {owner}" for name in names}


def _report_taken(file: _File, taken: Mapping[str, str]) -> None:
    for entry in file.entries:
        if entry.name and entry.name in taken:
            message = f"{entry.name} is already the name of {taken[entry.name]}. Rename one of them."
            file.source.report(entry.fields["name"], "name_collision", message)


def _check_move(file: _File, entry: Entry, slugs: list[str]) -> None:
    """Reports an entry that moves to a step which the agent does not have."""
    if entry.execution is None:
        return
    move = entry.execution.move()
    if move is None:
        return
    fields = entry.fields["execution"].value
    assert isinstance(fields, dict)
    if move.step is None and file.position + 1 >= len(slugs):
        message = f"There is no next step to proceed to. Add one, or name a step with {move.key}:."
        file.source.report(fields["operation"], "unknown_step", f"{message} {_known_steps(slugs)}")
    elif move.step is not None and move.step not in slugs:
        fix = None
        meant = nearest(move.step, slugs)
        if meant:
            fix = file.source.replacement(fields[move.key], meant)
        message = f"There is no step {shown(move.step)}."
        file.source.report(fields[move.key], "unknown_step", f"{message} {_known_steps(slugs)}", fix)


def _known_steps(slugs: list[str]) -> str:
    if not slugs:
        return "This agent has no steps: add some first."
    return f"The steps are {', '.join(slugs)}."


def _check_connection(source: YamlSource, entry: Entry, connection_problem: ConnectionProblem | None) -> None:
    if connection_problem is None or entry.execution is None:
        return
    if message := connection_problem(source.file, entry.execution):
        source.report(entry.node, "connection", message)


def _warn_if_withheld(source: YamlSource, entry: Entry, setup: Setup | None) -> None:
    if setup is None or entry.execution is None:
        return
    advice = entry.execution.withheld_until(setup)
    if advice:
        message = f"The model is not offered this function until you {advice}."
        source.report(entry.node, "not_offered", message, severity="warning")
