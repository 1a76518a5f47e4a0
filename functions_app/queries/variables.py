"""Reading an agent's variables: their state for people, their values for calls."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from functions_app.airscript.hosts import UNKNOWN, hosts_in_code, hosts_in_text
from functions_app.models import Agent, Function, Variable
from functions_app.queries.catalogue import functions_of
from functions_app.runtime.values import VariableValue
from vault.store import VaultError, reveal


@dataclass
class VariableState:
    variable: Variable
    read_by: list[str] = field(default_factory=list)
    required: bool = False

    @property
    def unused(self) -> bool:
        return not self.read_by

    @property
    def missing(self) -> bool:
        return self.required and not self.variable.is_set


def variable_states(agent: Agent, functions: Iterable[Function] | None = None) -> list[VariableState]:
    """Missing ones first, unused ones last. `functions` spares the look-up of the agent's own."""
    states = {variable.name: VariableState(variable) for variable in agent.variables.all()}
    for function in functions_of(agent) if functions is None else functions:
        for use in function.current.variable_uses:
            if state := states.get(use.name):
                state.read_by.append(function.name)
                state.required |= use.required
    return sorted(states.values(), key=lambda state: (not state.missing, state.unused, state.variable.is_set))


def suggested_hosts(variable: Variable) -> list[str]:
    """Those that the code which reads it names, itself or through its other variables."""
    agent, hosts = variable.agent, set()
    values = dict(agent.variables.values_list("name", "value"))
    for function in functions_of(agent):
        if variable.name in (names := [use.name for use in function.current.variable_uses]):
            hosts |= hosts_in_code(function.current.code)
            hosts.update(*(hosts_in_text(values.get(name, "")) for name in names))
    return sorted(host for host in hosts if UNKNOWN not in host)


def variable_values(agent: Agent) -> dict[str, VariableValue]:
    return {variable.name: _value(variable) for variable in agent.variables.select_related("secret")}


def _value(variable: Variable) -> VariableValue:
    if variable.secret is None:
        return VariableValue(variable.value, variable.is_secret)
    try:
        return VariableValue(reveal(variable.vault_owner, variable.secret), secret=True, lock=variable.lock)
    except VaultError:
        return VariableValue("", secret=True, unreadable=True)
