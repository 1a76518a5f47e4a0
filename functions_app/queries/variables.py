"""The state of variables, for people: who reads each, where its value comes from, and who lacks one."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import QuerySet

from functions_app.airscript.credentials import starts_as_secret
from functions_app.models import Agent, Service, Variable
from functions_app.models.variables import Source
from functions_app.queries.catalogue import variable_readers
from functions_app.queries.libraries import linked_functions
from functions_app.queries.readers import Reader
from functions_app.queries.variable_values import variables_in_reach, winning
from functions_app.queries.wiring import read_wiring


class Reading(NamedTuple):
    """A function that reads a variable. One from a functions.yaml has the agent and step of that file."""

    function: str
    agent: Agent | None = None
    step: str = ""


@dataclass
class VariableState:
    """A name as an agent, a service or the platform has it."""

    # Their own row, or else one that is not saved.
    variable: Variable
    # The nearest row above that has a value.
    inherited: Variable | None = None
    readers: list[Reading] = field(default_factory=list)
    required: bool = False
    # Code that is about to be saved will read it.
    awaited: bool = False
    # The empty rows of this name with a lock: for an agent the service's, and for a service its agents'.
    locked_elsewhere: Sequence[Variable] = ()

    def add_readers(self, readers: Sequence[Reading], *, required: bool) -> None:
        self.readers += [reader for reader in readers if reader not in self.readers]
        self.required |= required

    @property
    def would_get_a_lock(self) -> bool:
        """Whether a first value would take over the lock of an empty row elsewhere."""
        return bool(self.locked_elsewhere) and not self.variable.has_value and not self.variable.lock

    @property
    def read_by(self) -> list[str]:
        return list(dict.fromkeys(reader.function for reader in self.readers))

    @property
    def effective(self) -> Variable:
        """The row whose value, kind and lock count."""
        if self.inherited is None or self.variable.has_value:
            return self.variable
        return self.inherited

    @property
    def source(self) -> Source | None:
        if not self.effective.has_value:
            return None
        return self.effective.source

    @property
    def inherits(self) -> bool:
        return self.effective is not self.variable

    @property
    def unused(self) -> bool:
        return not self.readers

    @property
    def missing(self) -> bool:
        return self.required and not self.effective.is_set


@dataclass
class SharedState(VariableState):
    """A name as a service or the platform has it. Only a service's lists agents."""

    overridden_by: list[Agent] = field(default_factory=list)
    # The agents that require it, and get no value from anywhere.
    lacking: list[Agent] = field(default_factory=list)

    def add_agent(self, agent: Agent, own: VariableState) -> None:
        self.add_readers(own.readers, required=own.required)
        if own.variable.has_value:
            self.overridden_by.append(agent)
        if own.missing:
            self.lacking.append(agent)

    @property
    def missing(self) -> bool:
        return bool(self.lacking)


def variables_at(scope: Service | None, agent: Agent | None = None) -> QuerySet[Variable]:
    """Gives an agent's own rows or, without an agent, those of the service or the platform."""
    if agent:
        return agent.variables.all()
    return Variable.objects.filter(agent=None, service=scope)


def variables_throughout(scope: Service | None) -> QuerySet[Variable]:
    """Gives every row that any of a service's agents could read: their own, the service's, the platform's."""
    if scope is None:
        return variables_at(None)
    return variables_in_reach(scope) | Variable.objects.filter(agent__service=scope)


def inherited_by(scope: Service | None, agent: Agent | None = None) -> dict[str, Variable]:
    """Gives, by name, the rows with a value that an agent or a service would inherit."""
    if scope is None:
        return {}
    if agent is None:
        return _with_values(None)
    return _with_values(scope)


def empty_locked_rows(scope: Service | None, agent: Agent | None = None) -> dict[str, list[Variable]]:
    """Gives, by name, the locks that await a value: for an agent the service's, for a service its agents'."""
    if scope is None:
        return {}
    if agent:
        rows = variables_at(scope)
    else:
        rows = Variable.objects.filter(agent__service=scope).prefetch_related("agent").order_by("agent__name")
    by_name: dict[str, list[Variable]] = {}
    for row in rows.filter(secret=None, sign_in=None).exclude(hosts=[], place=""):
        by_name.setdefault(row.name, []).append(row)
    return by_name


def _with_values(scope: Service | None) -> dict[str, Variable]:
    return _winning_values(variables_in_reach(scope).select_related("secret", "sign_in"))


def _winning_values(rows: Iterable[Variable]) -> dict[str, Variable]:
    return {name: row for name, row in winning(rows).items() if row.has_value}


def states_at(
    scope: Service | None, agent: Agent | None = None, *, awaited: Sequence[str] = ()
) -> list[VariableState]:
    """Gives the states of an agent's variables or, without an agent, of the service's or the platform's.

    The `awaited` names are among them, and come first.
    """
    found: Sequence[VariableState]
    if agent:
        found = variable_states(agent)
    else:
        found = shared_states(scope)
    states = {state.variable.name: state for state in found}
    for name in awaited:
        if name not in states:
            states[name] = VariableState(_unsaved(scope, agent, name), inherited_by(scope, agent).get(name))
        states[name].awaited = True
    for name, rows in empty_locked_rows(scope, agent).items():
        if name in states:
            states[name].locked_elsewhere = rows
    return sorted(states.values(), key=lambda state: not state.awaited)


def variable_states(agent: Agent) -> list[VariableState]:
    """Gives the state of each of the agent's variables: missing ones first, unused ones last."""
    rows = agent.variables.select_related("secret", "sign_in")
    states = _agent_states(agent, rows, variable_readers(agent), inherited_by(agent.service, agent))
    return sorted(states, key=_urgency)


def states_by_agent(service: Service) -> dict[Agent, list[VariableState]]:
    """Gives the states of every agent's variables, in no order. What the agents share is read once."""
    values = StoredValues(service)
    readers = read_wiring(service).readers()
    return {agent: values.states(agent, its_readers) for agent, its_readers in readers.items()}


class StoredValues:
    """The rows that one service's agents could read, or else all rows. One query, and no secret."""

    def __init__(self, service: Service | None = None) -> None:
        rows = Variable.objects.all()
        if service:
            rows = variables_throughout(service)
        self._rows: defaultdict[tuple[int | None, int | None], list[Variable]] = defaultdict(list)
        for row in rows.select_related("sign_in"):
            self._rows[row.service_id, row.agent_id].append(row)

    def of_service(self, service_id: int) -> list[Variable]:
        return self._rows[service_id, None]

    def states(self, agent: Agent, readers: list[Reader]) -> list[VariableState]:
        inherited = _winning_values([*self._rows[None, None], *self.of_service(agent.service_id)])
        return _agent_states(agent, self._rows[None, agent.pk], readers, inherited)

    def lacked_by(self, agent: Agent, readers: list[Reader]) -> list[str]:
        """Names what these functions require and the agent lacks. They need not be its functions yet."""
        rows = [*self._rows[None, None], *self.of_service(agent.service_id), *self._rows[None, agent.pk]]
        usable = {name for name, row in winning(rows).items() if row.is_set}
        required = {use.name for reader in readers for use in reader.uses if use.required}
        return sorted(required - usable)


def _agent_states(
    agent: Agent, rows: Iterable[Variable], readers: list[Reader], inherited: dict[str, Variable]
) -> list[VariableState]:
    states = {row.name: VariableState(row, inherited.get(row.name)) for row in rows}
    for reader in readers:
        reading = Reading(reader.name)
        if reader.step is not None:
            reading = Reading(reader.name, agent, reader.step)
        for use in reader.uses:
            if use.name in states:
                states[use.name].add_readers([reading], required=use.required)
    return list(states.values())


def shared_states(scope: Service | None) -> list[SharedState]:
    """Gives the state of a service's own variables, and of every name that its agents read.

    For the platform, those are the names that the global functions read.
    """
    rows = variables_at(scope).select_related("secret", "sign_in")
    states = {row.name: SharedState(row) for row in rows}
    if scope is None:
        _add_what_globals_read(states)
    else:
        _add_what_agents_read(states, scope)
    inherited = inherited_by(scope)
    for name, state in states.items():
        state.inherited = inherited.get(name)
    return sorted(states.values(), key=_urgency)


def starts_secret(scope: Service | None, name: str) -> bool:
    """Says whether a service's or the platform's new variable is a secret: as the agents have it."""
    kinds = set()
    if scope:
        kinds = set(
            Variable.objects.filter(agent__service=scope, name=name).values_list("is_secret", flat=True)
        )
    if kinds:
        return True in kinds
    return starts_as_secret(name)


def _add_what_globals_read(states: dict[str, SharedState]) -> None:
    for linked in linked_functions(None):
        for use in linked.uses:
            if use.name not in states:
                states[use.name] = SharedState(_unsaved(None, None, use.name))
            states[use.name].add_readers([Reading(linked.function.name)], required=use.required)


def _add_what_agents_read(states: dict[str, SharedState], service: Service) -> None:
    by_name: dict[str, dict[Agent, VariableState]] = defaultdict(dict)
    for agent, own_states in states_by_agent(service).items():
        for own in own_states:
            by_name[own.variable.name][agent] = own
    for name, by_agent in by_name.items():
        if name not in states:
            if all(own.unused for own in by_agent.values()):
                continue
            is_secret = any(own.variable.is_secret for own in by_agent.values())
            states[name] = SharedState(Variable(service=service, name=name, is_secret=is_secret))
        for agent, own in by_agent.items():
            states[name].add_agent(agent, own)


def _unsaved(scope: Service | None, agent: Agent | None, name: str) -> Variable:
    if agent:
        return Variable(agent=agent, name=name, is_secret=starts_as_secret(name))
    return Variable(service=scope, name=name, is_secret=starts_secret(scope, name))


def _urgency(state: VariableState) -> tuple[bool, bool, bool, str]:
    return not state.missing, state.unused, state.effective.is_set, state.variable.name
