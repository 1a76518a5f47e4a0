"""Reading an agent's variables: their state for people, their values for calls."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from functions_app.airscript.hosts import UNKNOWN, hosts_in_code, hosts_in_text
from functions_app.models import Agent, Function, Variable
from functions_app.queries.catalogue import functions_of
from functions_app.runtime.outputs import Variables
from functions_app.runtime.values import VariableValue
from vault.store import VaultError, reveal


@dataclass
class VariableState:
    """A variable, with the functions that read it and whether any of them needs a value."""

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
    """Gives the state of each of the agent's variables: missing ones first, unused ones last.

    A caller that has the agent's `functions` already can pass them, and spare their look-up.
    """
    states = {variable.name: VariableState(variable) for variable in agent.variables.all()}
    if functions is None:
        functions = functions_of(agent)
    for function in functions:
        for use in function.current.variable_uses:
            if state := states.get(use.name):
                state.read_by.append(function.name)
                state.required |= use.required
    return sorted(states.values(), key=lambda state: (not state.missing, state.unused, state.variable.is_set))


def suggested_hosts(variable: Variable) -> list[str]:
    """Gives the hosts that a secret could be locked to.

    They are those that the functions which read it name, in their code or through their other variables.
    """
    values = dict(variable.agent.variables.values_list("name", "value"))
    hosts: set[str] = set()
    for function in functions_of(variable.agent):
        names = [use.name for use in function.current.variable_uses]
        if variable.name not in names:
            continue
        hosts.update(hosts_in_code(function.current.code))
        for name in names:
            hosts.update(hosts_in_text(values.get(name, "")))
    return sorted(host for host in hosts if UNKNOWN not in host)


def variable_values(agent: Agent) -> Variables:
    """Gives the agent's values as calls need them: ready for redacting, which takes a while to prepare."""
    return Variables(revealed_values(agent))


def revealed_values(agent: Agent) -> dict[str, VariableValue]:
    """Gives the agent's values by name, with its secrets decrypted."""
    return {variable.name: _value(variable) for variable in agent.variables.select_related("secret")}


def _value(variable: Variable) -> VariableValue:
    if variable.secret is None:
        return VariableValue(variable.value, variable.is_secret)
    try:
        return VariableValue(reveal(variable.vault_owner, variable.secret), secret=True, lock=variable.lock)
    except VaultError:
        return VariableValue("", secret=True, unreadable=True)
