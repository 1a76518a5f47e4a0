"""What saving a function would do to the agents that use it."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from functions_app.airscript.hosts import hosts_in_code, hosts_in_text
from functions_app.airscript.scanner import VariableUse
from functions_app.formats.function.definition import Definition, name_problem, read_definition
from functions_app.formats.function.pair import Pair, PairReport, check_pair
from functions_app.formats.function.starter import STARTER_CODE
from functions_app.formats.schema.arguments import InvalidArguments, check_arguments
from functions_app.models import Agent, Function, Run, Service
from functions_app.outbound.locks import Lock
from functions_app.problems import has_errors
from functions_app.queries.catalogue import agents_using, find_function
from functions_app.queries.runs import kept_runs

# For each service: enough to meet most shapes of call, and few enough to replay while someone waits.
RECENT_CALLS = 200
REAL_SOURCES = (Run.Source.API, Run.Source.MCP)


@dataclass(frozen=True)
class Impact:
    # Each agent with the required variables that it has no value for.
    unfilled: list[tuple[Agent, list[str]]]
    new_hosts: list[str]
    # The locked secrets that may not go to one of those.
    locked_out: list[str]
    new_secrets: list[str]
    replayed: int
    # Why the new schema would reject recent calls, with how many for each reason.
    rejections: list[tuple[str, int]]

    @property
    def rejected(self) -> int:
        return sum(count for _, count in self.rejections)

    def __bool__(self) -> bool:
        return bool(self.unfilled or self.new_hosts or self.new_secrets or self.rejections)


def impacts_of(scope: Service | None, pairs: Iterable[Pair]) -> dict[str, Impact]:
    return {pair.name: impact for pair in pairs if (impact := impact_of(scope, pair))}


def impact_of(scope: Service | None, pair: Pair, report: PairReport | None = None) -> Impact | None:
    """Only what the save itself brings about; for a global, across services."""
    if name_problem(pair.name) or (function := find_function(scope, pair.name)) is None:
        return None
    report = report or check_pair(pair)
    if report.definition is None or has_errors(report.problems):
        return None
    agents = list(_users(scope, function).prefetch_related("variables"))
    if not agents and function.pair.code == STARTER_CODE:
        # Everything is new in a function's first real text, and nobody depends on it yet.
        return None
    before = {use.name: use for use in function.current.variable_uses}
    added = [use for use in report.variables if use.name not in before]
    required = [use.name for use in report.variables if use.required and not _requires(before, use.name)]
    verdicts = list(
        _replay(function, report.definition, {scope} if scope else {agent.service for agent in agents})
    )
    new_hosts = sorted(
        _hosts(pair, report.variables, agents) - _hosts(function.pair, [*before.values()], agents)
    )
    impact = Impact(
        unfilled=[(agent, names) for agent in agents if (names := _unfilled(agent, required))],
        new_hosts=new_hosts,
        locked_out=sorted(_locked_out(report.variables, agents, new_hosts)),
        new_secrets=[use.name for use in added if _is_secret(use, agents)],
        replayed=len(verdicts),
        rejections=Counter(filter(None, verdicts)).most_common(),
    )
    return impact or None


def _users(scope: Service | None, function: Function) -> QuerySet[Agent]:
    # A service that saves a global changes it for its own agents alone.
    return agents_using(function).filter(service=scope) if scope else agents_using(function)


def _requires(uses: dict[str, VariableUse], name: str) -> bool:
    return name in uses and uses[name].required


def _unfilled(agent: Agent, names: list[str]) -> list[str]:
    filled = {variable.name for variable in agent.variables.all() if variable.is_set}
    return [name for name in names if name not in filled]


def _hosts(pair: Pair, uses: list[VariableUse], agents: list[Agent]) -> set[str]:
    names = {use.name for use in uses}
    values = (
        variable.value for agent in agents for variable in agent.variables.all() if variable.name in names
    )
    return hosts_in_code(pair.code).union(*map(hosts_in_text, values))


def _locked_out(uses: list[VariableUse], agents: list[Agent], hosts: list[str]) -> set[str]:
    names = {use.name for use in uses}
    read = (each for agent in agents for each in agent.variables.all() if each.name in names)
    return {each.name for each in read if each.hosts and not all(map(Lock(each.hosts).lists, hosts))}


def _is_secret(use: VariableUse, agents: list[Agent]) -> bool:
    flagged = (each.is_secret for agent in agents for each in agent.variables.all() if each.name == use.name)
    return use.secret or any(flagged)


def _replay(function: Function, new: Definition, services: set[Service]) -> Iterator[str | None]:
    """For each recent real call that the saved schema takes, why the new one would not."""
    saved = read_definition(function.pair.definition, name=function.name)[0]
    if saved is None or saved.parameters == new.parameters:
        return
    for arguments in (each for service in services for each in _recent_arguments(service, function)):
        if _rejection(saved, arguments) is None:
            yield _rejection(new, arguments)


def _recent_arguments(service: Service, function: Function) -> Iterator[object]:
    its_own = Q(function=function.name)
    definitions = function.revisions.order_by().values_list("definition", flat=True).distinct()
    if old_names := {json.loads(text)["name"] for text in definitions} - {function.name}:
        its_own |= Q(function__in=old_names, revision__function=function)
    for outcome in Run.Outcome.values:
        runs = kept_runs(service).filter(its_own, outcome=outcome, source__in=REAL_SOURCES)
        yield from runs.values_list("arguments", flat=True)[:RECENT_CALLS]


def _rejection(definition: Definition, arguments: object) -> str | None:
    try:
        check_arguments(definition.parameters, arguments)
    except InvalidArguments as error:
        return str(error)
    return None
