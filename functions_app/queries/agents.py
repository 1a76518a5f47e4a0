"""Reading a stored agent as plain values, and checking one against what only the database knows."""

from collections import defaultdict

from functions_app.airscript.step_targets import steps_named
from functions_app.failures import CallFailure
from functions_app.formats.functions_yaml.function import Builtin
from functions_app.formats.service.agent import AgentSpec, StepSpec, yaml_path
from functions_app.formats.service.agent_checks import check_agent
from functions_app.formats.service.transfer import read_transfer
from functions_app.integrations import choose_account, sms_sender
from functions_app.models import Agent, YamlRevision
from functions_app.problems import Problem
from functions_app.queries.catalogue import functions_of
from functions_app.queries.connections import accounts_of


def yaml_heads(agent: Agent) -> dict[str, YamlRevision]:
    """The current revision of each functions.yaml, by step; the agent's own is under ""."""
    heads = {"": agent.yaml, **{step.slug: step.yaml for step in agent.steps.select_related("yaml")}}
    return {step: head for step, head in heads.items() if head}


def spec_of(agent: Agent) -> AgentSpec:
    names = {function.key: function.name for function in functions_of(agent)}
    attached: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for attachment in agent.attachments.filter(key__in=names):
        attached[attachment.step] += (names[attachment.key],)
    steps = tuple(
        StepSpec(step.slug, step.prompt, attached[step.slug], step.yaml.text if step.yaml else "")
        for step in agent.steps.select_related("yaml")
    )
    return AgentSpec(
        slug=agent.slug,
        name=agent.name,
        prompt=agent.prompt,
        time_zone=agent.time_zone,
        functions=attached[""],
        functions_yaml=agent.yaml.text if agent.yaml else "",
        steps=steps,
        transfer=read_transfer(agent.transfer) if agent.transfer else None,
    )


def agent_problems(spec: AgentSpec, agent: Agent | None) -> list[Problem]:
    """A lost connection is held only against files that change, so that it blocks no other edit."""
    accounts = accounts_of(agent) if agent else []
    stored = yaml_files(spec_of(agent)) if agent else {}
    unchanged = {file for file, text in yaml_files(spec).items() if stored.get(file) == text}
    advice = "" if agent and agent.revision else " If the agent is new, create it in the console for that."

    def connection_problem(file: str, execution: Builtin) -> str | None:
        try:
            choose_account(accounts, execution.action_id or "", execution.binding_id)
        except CallFailure as failure:
            return None if file in unchanged else f"{failure}{advice}"
        return None

    withheld = {} if sms_sender(accounts) else {"send_sms": "connect an SMS sender"}
    if not (spec.transfer and spec.transfer.enabled):
        withheld["human_transfer"] = "turn on transfers"
    return check_agent(spec, connection_problem=connection_problem, withheld=withheld)


def yaml_files(spec: AgentSpec) -> dict[str, str]:
    steps = {yaml_path(spec.slug, step.slug): step.functions_yaml for step in spec.steps}
    return {yaml_path(spec.slug): spec.functions_yaml, **steps}


def functions_proceeding_to(agent: Agent) -> dict[str, list[str]]:
    """By step, the AirScript functions that name it in `air.proceed`."""
    moves = defaultdict(list)
    for function in functions_of(agent):
        for step in steps_named(function.current.code):
            moves[step].append(function.name)
    return dict(moves)
