"""What the agents of many services call and read, in a number of queries that does not grow with them."""

from collections import defaultdict
from dataclasses import dataclass, replace

from django.db.models import Q, QuerySet

from functions_app.formats.function.kinds import LIBRARY
from functions_app.models import Agent, Attachment, Function, Service
from functions_app.models.names import labelled
from functions_app.queries.catalogue import TEXT_COLUMNS, of_kind
from functions_app.queries.heads import Head, scanned_uses_of
from functions_app.queries.layers import Layers, heads_of, read_layers
from functions_app.queries.readers import Reader, yaml_readers_by_agent


@dataclass(frozen=True)
class Wiring:
    """Some agents, and what each name means in their services."""

    # By the service's id, each with its attachments.
    agents: dict[int, list[Agent]]
    # The libraries, and the functions that are attached to any of the agents.
    layers: Layers
    yaml_readers: defaultdict[int, list[Reader]]

    def after_trial(self, function: Function, *, is_released: bool) -> "Wiring":
        return replace(self, layers=self.layers.after_trial(function, is_released=is_released))

    def heads(self) -> dict[Agent, list[Head]]:
        """Lists each agent's AirScript functions in their order, with its steps', each once."""
        attached = {}
        for service_id, agents in self.agents.items():
            heads = heads_of(self.layers.winners(service_id))
            for agent in agents:
                keys = dict.fromkeys(attachment.key for attachment in agent.attachments.all())
                attached[agent] = [heads[key] for key in keys if key in heads]
        return attached

    def readers(self) -> dict[Agent, list[Reader]]:
        """Gives the `variable_readers` of each agent."""
        scripts = self.script_readers(self.heads())
        return {agent: readers + self.yaml_readers[agent.pk] for agent, readers in scripts.items()}

    def script_readers(self, heads: dict[Agent, list[Head]]) -> dict[Agent, list[Reader]]:
        """Picks, from some of its `heads`, those that read a variable."""
        scanned = scanned_uses_of(head for listed in heads.values() for head in listed if head.libraries)
        readers: dict[Agent, list[Reader]] = {}
        for agent, listed in heads.items():
            winners = self.layers.winners(agent.service_id)
            readers[agent] = []
            for head in listed:
                stored_uses = winners[head.name.lower()].current.variable_uses
                uses = list(scanned.get(head, stored_uses))
                if uses:
                    readers[agent].append(Reader(head.name, None, uses))
        return readers


def read_wiring(service: Service | None = None) -> Wiring:
    """Reads the wiring of one service's agents or, without a service, of all agents."""
    agents = Agent.objects.all()
    functions = Function.objects.defer(*TEXT_COLUMNS)
    if service:
        agents = service.agents.all()
        functions = functions.filter(Q(service=None) | Q(service=service))
    is_attached = Q(key__in=Attachment.objects.filter(agent__in=agents).values("key"))
    layers = read_layers(functions.filter(is_attached | of_kind(LIBRARY)))
    return Wiring(_by_service(agents), layers, yaml_readers_by_agent(agents))


def _by_service(agents: QuerySet[Agent]) -> dict[int, list[Agent]]:
    by_service = defaultdict(list)
    for agent in agents.prefetch_related("attachments"):
        by_service[agent.service_id].append(agent)
    return {service_id: labelled(peers) for service_id, peers in by_service.items()}
