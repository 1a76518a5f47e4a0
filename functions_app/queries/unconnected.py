"""What an agent's declared functions lack besides values, and which of its connections they rely on."""

from dataclasses import dataclass, replace
from datetime import datetime

from functions_app.formats.functions_yaml.reading import read_functions_yaml
from functions_app.formats.service.agent import AgentSpec
from functions_app.integrations import PROVIDERS, Account
from functions_app.models import Agent
from functions_app.operations import Execution, Setup
from functions_app.problems import Problem
from functions_app.queries.agents import agent_problems, yaml_heads
from functions_app.queries.connections import REJECTED, accounts_of, rejections, serves, works_with


@dataclass(frozen=True)
class Need:
    """Why a function cannot be used: it lacks a connection, an SMS sender or transfers."""

    function: str
    # Blank for the agent's own functions.yaml.
    step: str
    sentence: str


@dataclass(frozen=True)
class Standing:
    """How one of an agent's connections stands."""

    account: Account
    rejected_at: datetime | None
    facts: list[tuple[str, str]]
    warnings: list[str]
    # The functions that would stop working without it.
    used_by: list[str]
    # Of the functions that it could serve.
    unmet: list[Need]


@dataclass(frozen=True)
class _Declared:
    name: str
    step: str
    execution: Execution


def unmet_needs(agent: Agent) -> list[str]:
    """Gives a sentence for each thing that is left to do on the agent's Integrations tab."""
    setup = Setup(accounts_of(agent), can_transfer=bool(agent.transfer.get("enabled")))
    return list(dict.fromkeys(need.sentence for need in _needs(_declared(agent), setup)))


def unmet_by_function(agent: Agent) -> list[Need]:
    """Lists the functions that the agent's connections cannot serve."""
    return _needs(_declared(agent), Setup(accounts_of(agent), can_transfer=True))


def connection_warnings(agent: Agent, spec: AgentSpec) -> list[Problem]:
    """Gives the problems that the editor shows for the connections of a stored agent's functions."""
    return [problem for problem in agent_problems(spec, agent) if problem.code == "connection"]


def standings(agent: Agent) -> list[Standing]:
    accounts = accounts_of(agent)
    functions = _declared(agent)
    rejected = rejections(agent)
    found = []
    for account in accounts:
        provider = PROVIDERS[account.provider]
        others = [other for other in accounts if other.id != account.id]
        served = [function for function in functions if serves(account, function.execution)]
        unmet = _needs(served, Setup(accounts, can_transfer=True))
        if account.id in rejected:
            using = [function for function in served if works_with(accounts, function.execution)]
            unmet += [Need(function.name, function.step, REJECTED) for function in using]
        standing = Standing(
            account,
            rejected_at=rejected.get(account.id),
            facts=provider.facts(account.settings),
            warnings=provider.warnings(account.settings, time_zone=agent.time_zone),
            used_by=_broken(functions, before=accounts, after=others),
            unmet=unmet,
        )
        found.append(standing)
    return found


def broken_by_connecting(agent: Agent, provider: str, account: Account | None) -> list[str]:
    """Names the functions that would stop working if this account, or else a new one, were connected."""
    accounts = accounts_of(agent)
    account = account or Account("new", provider, {}, None, connected=False)
    others = [other for other in accounts if other.id != account.id]
    return _broken(_declared(agent), before=accounts, after=[*others, replace(account, connected=True)])


def _declared(agent: Agent) -> list[_Declared]:
    found = []
    for step, head in yaml_heads(agent).items():
        functions, _problems = read_functions_yaml(head.text, file="functions.yaml")
        found += [_Declared(function.definition.name, step, function.execution) for function in functions]
    return found


def _needs(functions: list[_Declared], setup: Setup) -> list[Need]:
    needs = []
    for function in functions:
        problem = function.execution.connection_problem(setup.accounts)
        if problem:
            needs.append(Need(function.name, function.step, problem))
        advice = function.execution.withheld_until(setup)
        if advice:
            sentence = f"{function.name} is not offered until you {advice}."
            needs.append(Need(function.name, function.step, sentence))
    return needs


def _broken(functions: list[_Declared], *, before: list[Account], after: list[Account]) -> list[str]:
    """Names the functions that work with the accounts `before`, and not with those `after`."""
    working = [function for function in functions if works_with(before, function.execution)]
    names = [function.name for function in working if not works_with(after, function.execution)]
    return list(dict.fromkeys(names))
