"""What saving a function or a library would do to the agents that use it."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from django.db.models import Q

from functions_app.airscript.hosts import hosts_in_code, hosts_in_text
from functions_app.airscript.scanner import VariableUse
from functions_app.formats.function.definition import Definition, read_definition
from functions_app.formats.function.kinds import FUNCTION, LIBRARY, PROMPT
from functions_app.formats.function.pair import Pair, PairReport, check_pair
from functions_app.formats.function.starter import is_starter
from functions_app.formats.functions_yaml.reading import read_functions_yaml
from functions_app.formats.schema.arguments import InvalidArguments, check_arguments
from functions_app.json_types import Json
from functions_app.models import Agent, Function, Revision, Run, Service, Variable
from functions_app.outbound.locks import Lock
from functions_app.problems import has_errors
from functions_app.queries.catalogue import agents_using, find_function
from functions_app.queries.dependants import Change, Shift, Source, agents_calling, label_of, shifts_of
from functions_app.queries.heads import variables_in
from functions_app.queries.libraries import libraries_with
from functions_app.queries.runs import kept_runs
from functions_app.queries.variable_values import winning
from functions_app.queries.variables import starts_secret, variables_at
from functions_app.runtime.records import MARKER

# For each service: enough to meet most shapes of call, and few enough to replay while someone waits.
RECENT_CALLS = 200
REAL_SOURCES = (Run.Source.API, Run.Source.MCP)


# Each affected agent, with the rows that count for it by name.
Values = dict[Agent, dict[str, Variable]]


@dataclass(frozen=True)
class Needed:
    """A variable that the new code requires, and the agents that have no value for it."""

    name: str
    secret: bool
    agents: list[Agent]


@dataclass(frozen=True)
class Impact:
    """What a user should know before a save. It is false if there is nothing to tell."""

    needed: list[Needed]
    new_hosts: Sequence[str] = ()
    # The locked secrets that may not go to one of those.
    locked_out: Sequence[str] = ()
    new_secrets: Sequence[str] = ()
    # How many recent calls were tried against the new schema.
    replayed: int = 0
    # Why the new schema would reject recent calls, with how many for each reason.
    rejections: Sequence[tuple[str, int]] = ()
    # All that are newly read, required or not.
    new_variables: Sequence[str] = ()
    # For a library: the functions that reach it, as `label_of` names them, and the agents that call those.
    functions: Sequence[str] = ()
    agents: Sequence[Agent] = ()

    @property
    def unfilled(self) -> list[tuple[Agent, list[str]]]:
        """Each agent with the required variables that it has no value for."""
        names = defaultdict(list)
        for needed in self.needed:
            for agent in needed.agents:
                names[agent].append(needed.name)
        return list(names.items())

    @property
    def rejected(self) -> int:
        return sum(count for _, count in self.rejections)

    def __bool__(self) -> bool:
        return bool(self.needed or self.new_hosts or self.new_secrets or self.rejections or self.agents)


@dataclass(frozen=True)
class _Reach:
    """A function or a library before a save and after it, with the agents that call it."""

    before: Source
    after: Source
    old_uses: list[VariableUse]
    new_uses: list[VariableUse]
    agents: list[Agent]
    # Empty in the scope of the save itself.
    services: Sequence[Service] = ()


def impacts_of(scope: Service | None, pairs: Iterable[Pair]) -> dict[str, Impact]:
    """Gives the impacts of pairs that are saved together, by name, leaving out those that have none."""
    pairs = list(pairs)
    libraries = libraries_with(scope, pairs)
    impacts = {}
    for pair in pairs:
        function = _function_named(scope, pair)
        if function is None:
            continue
        impact = impact_on(scope, function, pair, check_pair(pair, libraries), beside=pairs)
        if impact:
            impacts[pair.name] = impact
    return impacts


def impact_of(scope: Service | None, pair: Pair) -> Impact | None:
    """Looks the pair's function up, checks the pair, and gives its `impact_on` that function."""
    return impacts_of(scope, [pair]).get(pair.name)


def _function_named(scope: Service | None, pair: Pair) -> Function | None:
    if pair.kind.name_problem(pair.name):
        return None
    return find_function(scope, pair.name)


def impact_on(
    scope: Service | None,
    function: Function,
    pair: Pair,
    report: PairReport,
    *,
    beside: Sequence[Pair] = (),
    trial: Sequence[Service] | None = None,
) -> Impact | None:
    """Works out what saving the pair over this function would bring about, and not what is so already.

    For a global that is saved on the platform, it looks across services: with `trial`, across those that
    are to try it and those that would leave its trial. `beside` is saved with it.
    """
    if has_errors(report.problems) or pair.kind is PROMPT:
        return None
    differs_by_service = trial is not None or function.trial is not None
    if differs_by_service or pair.kind is LIBRARY or pair.imports or function.current.imports:
        reaches = _reaches_by_service(scope, pair, beside, trial)
    else:
        reaches = [_plain_reach(scope, function, pair, report)]
    agents = list(dict.fromkeys(agent for reach in reaches for agent in reach.agents))
    if not agents and is_starter(function.pair):
        # Everything is new in a function's first real text, and nobody depends on it yet.
        return None
    impact = _impact_of_code(scope, reaches, agents)
    if pair.kind is LIBRARY:
        importers = [reach for reach in reaches if reach.after.pair.kind is FUNCTION]
        labels = [label_of(reach.after.pair.name, reach.services) for reach in importers]
        impact = replace(impact, functions=labels, agents=agents)
    if report.definition:
        services = _affected_services(scope, agents)
        if trial is not None:
            services &= set(trial)
        verdicts = list(_replay(function, report.definition, services))
        rejections = Counter(reason for reason in verdicts if reason).most_common()
        impact = replace(impact, replayed=len(verdicts), rejections=rejections)
    return impact or None


def _plain_reach(scope: Service | None, function: Function, pair: Pair, report: PairReport) -> _Reach:
    agents = _affected_agents(scope, function)
    old_uses = function.current.variable_uses
    return _Reach(Source(function.pair), Source(pair), old_uses, report.variables, agents)


def _reaches_by_service(
    scope: Service | None, pair: Pair, beside: Sequence[Pair], trial: Sequence[Service] | None
) -> list[_Reach]:
    """Gives the pair and what imports it, once for each way in which libraries and trials make it read."""
    others = [other for other in beside if other.name != pair.name]
    told_apart = {other.name for other in others}
    shifts = shifts_of(scope, Change([*others, pair], trial=trial))
    at_home = set(shifts[scope])
    callers = agents_calling({each: [shift.key for shift in found] for each, found in shifts.items()})
    agents: dict[Shift, list[Agent]] = defaultdict(list)
    services: dict[Shift, list[Service]] = defaultdict(list)
    for each, found in shifts.items():
        for shift in found:
            if not shift.after.involves(pair.name) or shift.after.pair.name in told_apart:
                continue
            agents[shift] += callers.get((each, shift.key), [])
            if each and shift not in at_home:
                services[shift].append(each)
    return [
        _Reach(
            shift.before, shift.after, _uses(shift.before), _uses(shift.after), its_agents, services[shift]
        )
        for shift, its_agents in agents.items()
        if shift.before
    ]


def _uses(source: Source) -> list[VariableUse]:
    return list(variables_in(source.pair.code, source.libraries))


def _impact_of_code(scope: Service | None, reaches: list[_Reach], agents: list[Agent]) -> Impact:
    """Works out which variables and hosts are new, to each function and for its own agents."""
    names = {use.name for reach in reaches for use in [*reach.old_uses, *reach.new_uses]}
    all_values = _values_for(agents, names)
    requiring: dict[str, Values] = defaultdict(dict)
    hosts: set[str] = set()
    locked_out: set[str] = set()
    secrets = []
    added = []
    for reach in reaches:
        values = {agent: all_values[agent] for agent in reach.agents}
        for name in _newly_required(reach.old_uses, reach.new_uses):
            requiring[name] |= values
        new_hosts = _hosts(reach.after, reach.new_uses, values) - _hosts(reach.before, reach.old_uses, values)
        hosts |= new_hosts
        locked_out |= _locked_out(reach.new_uses, values, new_hosts)
        new_uses = _newly_read(reach.old_uses, reach.new_uses)
        added += [use.name for use in new_uses]
        secrets += _secrets_among(new_uses, values)
    return Impact(
        needed=[needed for name, values in requiring.items() for needed in _needed(scope, values, [name])],
        new_hosts=sorted(hosts),
        locked_out=sorted(locked_out),
        new_secrets=list(dict.fromkeys(secrets)),
        new_variables=list(dict.fromkeys(added)),
    )


def yaml_impact(agent: Agent, *, before: str, after: str) -> Impact | None:
    """Works out which keys the live functions of a functions.yaml would newly need, and lack."""
    live, _ = read_functions_yaml(before, file="functions.yaml")
    changed, problems = read_functions_yaml(after, file="functions.yaml")
    if has_errors(problems):
        return None
    old_uses = {function.definition.name: function.execution.variables() for function in live}
    names = set()
    for function in changed:
        if function.definition.name in old_uses:
            names.update(_newly_required(old_uses[function.definition.name], function.execution.variables()))
    needed = _needed(agent.service, _values_for([agent], names), sorted(names))
    return Impact([replace(each, secret=True) for each in needed]) or None


def _affected_agents(scope: Service | None, function: Function) -> list[Agent]:
    agents = agents_using(function)
    if scope:
        # A service that saves a global changes it for its own agents alone.
        agents = agents.filter(service=scope)
    return list(agents)


def _affected_services(scope: Service | None, agents: list[Agent]) -> set[Service]:
    if scope:
        return {scope}
    return {agent.service for agent in agents}


def _newly_required(old_uses: list[VariableUse], new_uses: list[VariableUse]) -> list[str]:
    already = {use.name for use in old_uses if use.required}
    return [use.name for use in new_uses if use.required and use.name not in already]


def _values_for(agents: list[Agent], names: set[str]) -> Values:
    """Finds the rows of these names that count for each agent, in one query however many those are."""
    if not agents or not names:
        return {agent: {} for agent in agents}
    rows = defaultdict(list)
    services = {agent.service_id for agent in agents}
    owners = Q(agent__service__in=services) | Q(service__in=services) | Q(agent=None, service=None)
    for row in Variable.objects.filter(owners, name__in=names):
        rows[row.agent_id, row.service_id].append(row)
    return {
        agent: winning([*rows[None, None], *rows[None, agent.service_id], *rows[agent.pk, None]])
        for agent in agents
    }


def _needed(scope: Service | None, values: Values, names: list[str]) -> list[Needed]:
    needed = []
    for name in names:
        lacking = [agent for agent, rows in values.items() if name not in rows or not rows[name].has_value]
        if not lacking:
            continue
        empty_rows = [values[agent][name] for agent in lacking if name in values[agent]]
        empty_rows += variables_at(scope).filter(name=name)
        secret = starts_secret(scope, name) or any(row.is_secret for row in empty_rows)
        needed.append(Needed(name, secret, lacking))
    return needed


def _variables_read(uses: list[VariableUse], values: Values) -> list[Variable]:
    """Lists the agents' variables that these uses name."""
    return [rows[use.name] for rows in values.values() for use in uses if use.name in rows]


def _hosts(source: Source, uses: list[VariableUse], values: Values) -> set[str]:
    """Gives the hosts that the code names: itself, in its libraries, or through its variables' values."""
    in_values = [hosts_in_text(variable.value) for variable in _variables_read(uses, values)]
    return hosts_in_code(source.pair.code, source.libraries).union(*in_values)


def _locked_out(uses: list[VariableUse], values: Values, hosts: set[str]) -> set[str]:
    names = set()
    for variable in _variables_read(uses, values):
        if variable.hosts and not all(Lock(variable.hosts).lists(host) for host in hosts):
            names.add(variable.name)
    return names


def _newly_read(old_uses: list[VariableUse], new_uses: list[VariableUse]) -> list[VariableUse]:
    old_names = {use.name for use in old_uses}
    return [use for use in new_uses if use.name not in old_names]


def _secrets_among(uses: list[VariableUse], values: Values) -> list[str]:
    """Names the variables that the code or an agent treats as secret."""
    marked_secret = {variable.name for variable in _variables_read(uses, values) if variable.is_secret}
    return [use.name for use in uses if use.secret or use.name in marked_secret]


def _replay(function: Function, new: Definition, services: set[Service]) -> Iterator[str | None]:
    """Gives a verdict on each recent real call that the saved schema takes: why the new one would not."""
    trying = services & set(function.trial_services)
    yield from _replay_since(function.current, function, new, services - trying)
    yield from _replay_since(function.newest, function, new, trying)


def _replay_since(
    running: Revision, function: Function, new: Definition, services: set[Service]
) -> Iterator[str | None]:
    if not services:
        return
    saved, _ = read_definition(running.definition, name=function.name)
    if saved is None or saved.parameters == new.parameters:
        return
    for service in services:
        for arguments in _recent_arguments(service, function):
            # The new schema must not be blamed for what stands in a masked value's place.
            if not MARKER.search(str(arguments)) and _rejection(saved, arguments) is None:
                yield _rejection(new, arguments)


def _recent_arguments(service: Service, function: Function) -> Iterator[Json]:
    """Gives the arguments of the function's latest real calls, under its earlier names too."""
    definitions = function.revisions.order_by().values_list("definition", flat=True).distinct()
    old_names = {json.loads(text)["name"] for text in definitions} - {function.name}
    its_own = Q(function=function.name)
    if old_names:
        its_own |= Q(function__in=old_names, revision__function=function)
    for outcome in Run.Outcome.values:
        runs = kept_runs(service).filter(its_own, outcome=outcome, source__in=REAL_SOURCES)
        yield from runs.values_list("arguments", flat=True)[:RECENT_CALLS]


def _rejection(definition: Definition, arguments: Json) -> str | None:
    try:
        check_arguments(definition.parameters, arguments)
    except InvalidArguments as error:
        return str(error)
    return None
