"""Reading a stored agent as plain values, and checking one against what only the database knows."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from functions_app.airscript.step_targets import steps_named
from functions_app.formats.service.agent import AgentSpec, StepSpec, yaml_path
from functions_app.formats.service.agent_checks import check_agent
from functions_app.formats.service.transfer import read_transfer
from functions_app.models import Agent, YamlRevision
from functions_app.operations import Execution, Setup
from functions_app.problems import Problem
from functions_app.queries.catalogue import attached_heads, functions_of
from functions_app.queries.connections import REJECTED, accounts_of, rejections, serves
from functions_app.queries.heads import Head
from functions_app.queries.libraries import libraries_with


def yaml_heads(agent: Agent) -> dict[str, YamlRevision]:
    """Returns the current revision of each functions.yaml, by step. The agent's own is under ""."""
    heads = {"": agent.yaml, **{step.slug: step.yaml for step in agent.steps.select_related("yaml")}}
    return {step: head for step, head in heads.items() if head}


def spec_of(agent: Agent, attached: defaultdict[str, list[Head]] | None = None) -> AgentSpec:
    """Reads a stored agent, with its steps and files, as plain values.

    A caller that has its `attached_heads` already can pass them, and spare their look-up.
    """
    if attached is None:
        attached = attached_heads(agent)
    steps = tuple(
        StepSpec(step.slug, step.prompt, _names_of(attached[step.slug]), _text_of(step.yaml))
        for step in agent.steps.select_related("yaml")
    )
    transfer = read_transfer(agent.transfer) if agent.transfer else None
    return AgentSpec(
        slug=agent.slug,
        name=agent.name,
        prompt=agent.prompt,
        time_zone=agent.time_zone,
        functions=_names_of(attached[""]),
        functions_yaml=_text_of(agent.yaml),
        steps=steps,
        transfer=transfer,
    )


def _names_of(heads: Iterable[Head]) -> tuple[str, ...]:
    return tuple(head.name for head in heads)


def _text_of(revision: YamlRevision | None) -> str:
    if revision is None:
        return ""
    return revision.text


def agent_problems(spec: AgentSpec, agent: Agent | None) -> list[Problem]:
    """Checks `spec` as the next state of `agent`, which is None if it is not stored yet.

    A lost connection is an error only in files that change, so that it blocks no other edit. In the
    others it is a warning, as rejected credentials always are.
    """
    accounts = []
    rejected = []
    stored = {}
    if agent:
        accounts = accounts_of(agent)
        rejected_ids = rejections(agent)
        rejected = [account for account in accounts if account.id in rejected_ids]
        stored = {yaml_path(agent.slug, step): head.text for step, head in yaml_heads(agent).items()}
    unchanged = {file for file, text in yaml_files(spec).items() if stored.get(file) == text}

    def connection_problem(file: str, execution: Execution) -> str | None:
        problem = execution.connection_problem(accounts)
        if problem is None and any(serves(account, execution) for account in rejected):
            return REJECTED
        if problem is None:
            return None
        if agent and agent.revision:
            return problem
        return f"{problem} If the agent is new, create it in the console for that."

    # Working hours do not count here: they withhold a transfer only for a while.
    setup = Setup(accounts, can_transfer=spec.transfer is not None and spec.transfer.enabled)
    problems = check_agent(spec, connection_problem=connection_problem, setup=setup)
    return [_softened(problem, unchanged) for problem in problems]


def _softened(problem: Problem, unchanged_files: set[str]) -> Problem:
    """Makes a warning of a connection's problem that must not keep the agent from being saved."""
    if problem.code == "connection" and (problem.file in unchanged_files or problem.message == REJECTED):
        return replace(problem, severity="warning")
    return problem


def yaml_files(spec: AgentSpec) -> dict[str, str]:
    """Returns the text of each of the agent's functions.yaml files, by its path in a service's folder."""
    steps = {yaml_path(spec.slug, step.slug): step.functions_yaml for step in spec.steps}
    return {yaml_path(spec.slug): spec.functions_yaml, **steps}


def own_prompts(spec: AgentSpec) -> dict[str, str]:
    """Returns the prompts of an agent and its steps, by step. The agent's is under ""."""
    return {"": spec.prompt, **{step.slug: step.prompt for step in spec.steps}}


def with_prompt(spec: AgentSpec, step: str, text: str) -> AgentSpec:
    """Gives a copy with another prompt for that step or, if `step` is blank, for the agent."""
    prompts = {**own_prompts(spec), step: text}
    steps = tuple(replace(each, prompt=prompts[each.slug]) for each in spec.steps)
    return replace(spec, prompt=prompts[""], steps=steps)


def functions_proceeding_to(agent: Agent) -> dict[str, list[str]]:
    """Returns, by step, the AirScript functions that name it in `air.proceed`."""
    moves = defaultdict(list)
    functions = functions_of(agent)
    libraries = libraries_with(agent.service, [function.pair for function in functions])
    for function in functions:
        code = function.current.code
        for step in steps_named(code, libraries):
            moves[step].append(function.name)
    return dict(moves)
