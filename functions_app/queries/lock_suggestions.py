"""What a secret could be locked to, going by the functions that read it."""

from collections.abc import Iterator

from functions_app.airscript.hosts import UNKNOWN, hosts_in_code, hosts_in_text
from functions_app.models import Agent, Function, Service, Variable
from functions_app.outbound.locks import Lock
from functions_app.queries.libraries import LinkedFunction, linked_functions
from functions_app.queries.readers import Reader
from functions_app.queries.variable_values import winning
from functions_app.queries.variables import variables_throughout
from functions_app.queries.wiring import read_wiring


def suggested_lock(scope: Service | None, variable: Variable) -> Lock:
    """Gives the hosts that those functions name, in their text or through their other variables.

    It has a place if the functions.yaml entries that send the secret agree on one.
    """
    readers = _readers_served(scope, variable)
    senders = [reader for each in readers.values() for reader in each if reader.place is not None]
    hosts = {host for sender in senders for host in sender.hosts}
    for linked in linked_functions(scope):
        if not linked.reads(variable.name):
            continue
        agent_ids: list[int | None] = [None]
        if scope:
            agent_ids = [agent.pk for agent, each in readers.items() if _is_among(linked.function, each)]
        if agent_ids:
            hosts.update(_hosts_in(linked, scope, agent_ids))
    places = {sender.place or "" for sender in senders}
    place = ""
    if len(places) == 1:
        place = places.pop()
    return Lock(tuple(sorted(host for host in hosts if UNKNOWN not in host)), place)


def _readers_served(scope: Service | None, variable: Variable) -> dict[Agent, list[Reader]]:
    """Gives the agents that could get this value, each with its functions that read the name."""
    if scope is None:
        return {}
    served = {}
    for agent, readers in read_wiring(scope).readers().items():
        if variable.agent_id in (None, agent.pk):
            served[agent] = [each for each in readers if any(use.name == variable.name for use in each.uses)]
    return served


def _is_among(function: Function, readers: list[Reader]) -> bool:
    return any(reader.step is None and reader.name == function.name for reader in readers)


def _hosts_in(linked: LinkedFunction, scope: Service | None, agent_ids: list[int | None]) -> Iterator[str]:
    """Gives the hosts in its code and its libraries', and in the values that these agents give it."""
    yield from hosts_in_code(linked.function.current.code, linked.libraries)
    rows = list(variables_throughout(scope).filter(name__in=[use.name for use in linked.uses]))
    for agent_id in agent_ids:
        for row in winning(row for row in rows if row.agent_id in (None, agent_id)).values():
            yield from hosts_in_text(row.value)
