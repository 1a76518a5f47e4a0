"""What the agents of many services call and read, in a number of queries that does not grow with them."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

from django.db.models import Q, QuerySet

from functions_app.airscript.scanner import VariableUse
from functions_app.formats.function.kinds import LIBRARY
from functions_app.json_types import JsonObject
from functions_app.models import Agent, Attachment, Function, Revision, Service
from functions_app.models.names import labelled
from functions_app.queries.catalogue import of_kind
from functions_app.queries.heads import Head, HeadRow, linked_heads, variables_in
from functions_app.queries.memo import Memo
from functions_app.queries.readers import Reader, yaml_readers_by_agent

_REMEMBERED_SCANS = 8192


class _Stored(NamedTuple):
    row: HeadRow
    # `Revision.variables`
    uses: list[JsonObject]


# Functions and libraries by key.
_Layer = dict[str, _Stored]


@dataclass(frozen=True)
class Wiring:
    """Some agents, and the revision that each name means in their services."""

    # Service by service, each with its attachments.
    agents: dict[int, list[Agent]]
    _globals: _Layer
    # By service: the revisions of globals that it has in place of the released ones.
    _tried: dict[int, _Layer]
    _own: dict[int, _Layer]
    _yaml_readers: defaultdict[int, list[Reader]]

    def supposing(self, function: Function, revision: Revision, service_ids: Collection[int]) -> "Wiring":
        """Gives the wiring as it would be if a global were at this revision for these services."""
        row = (function.key, function.name, revision.pk, revision.created_at, revision.imports)
        tried = dict(self._tried)
        for id in service_ids:
            tried[id] = {**tried.get(id, {}), function.key: _Stored(row, revision.variables)}
        return replace(self, _tried=tried)

    def heads(self) -> dict[Agent, list[Head]]:
        """Lists each agent's AirScript functions in their order, with its steps', each once."""
        attached = {}
        for service_id, agents in self.agents.items():
            heads = linked_heads(stored.row for stored in self._winners(service_id).values())
            for agent in agents:
                keys = dict.fromkeys(attachment.key for attachment in agent.attachments.all())
                attached[agent] = [heads[key] for key in keys if key in heads]
        return attached

    def readers(self) -> dict[Agent, list[Reader]]:
        """Gives the `variable_readers` of each agent."""
        scripts = self.script_readers(self.heads())
        return {agent: readers + self._yaml_readers[agent.pk] for agent, readers in scripts.items()}

    def script_readers(self, heads: dict[Agent, list[Head]]) -> dict[Agent, list[Reader]]:
        """Picks, from some of its `heads`, those that read a variable."""
        scanned = _scanned(head for listed in heads.values() for head in listed if head.libraries)
        readers: dict[Agent, list[Reader]] = {}
        for agent, listed in heads.items():
            winners = self._winners(agent.service_id)
            readers[agent] = []
            for head in listed:
                stored_uses = [VariableUse(**use) for use in winners[head.name.lower()].uses]
                uses = list(scanned.get(head, stored_uses))
                if uses:
                    readers[agent].append(Reader(head.name, None, uses))
        return readers

    def _winners(self, service_id: int) -> _Layer:
        return {**self._globals, **self._tried.get(service_id, {}), **self._own.get(service_id, {})}


def read_wiring(service: Service | None = None) -> Wiring:
    """Reads the wiring of one service's agents or, without a service, of all agents."""
    agents = Agent.objects.all()
    functions = Function.objects.filter(deleted_at=None)
    if service:
        agents = service.agents.all()
        functions = functions.filter(Q(service=None) | Q(service=service))
    is_attached = Q(key__in=Attachment.objects.filter(agent__in=agents).values("key"))
    rows = functions.filter(is_attached | of_kind(LIBRARY)).values_list(
        "service_id", "head__variables", "key", "name", "head_id", "head__created_at", "head__imports"
    )
    globals_: _Layer = {}
    own: dict[int, _Layer] = defaultdict(dict)
    for service_id, uses, *row in rows:
        layer = own[service_id] if service_id else globals_
        layer[row[0]] = _Stored(tuple(row), uses)
    return Wiring(_by_service(agents), globals_, {}, own, yaml_readers_by_agent(agents))


def _by_service(agents: QuerySet[Agent]) -> dict[int, list[Agent]]:
    by_service = defaultdict(list)
    for agent in agents.prefetch_related("attachments"):
        by_service[agent.service_id].append(agent)
    return {service_id: labelled(peers) for service_id, peers in by_service.items()}


def _scan(heads: list[Head]) -> dict[Head, tuple[VariableUse, ...]]:
    ids = {id for head in heads for id in head.revision_ids}
    revisions = {revision.pk: revision for revision in Revision.objects.filter(pk__in=ids).only("code")}
    return {
        head: variables_in(revisions[head.revision_id].code, head.libraries_in(revisions))
        for head in heads
        # A service that has just been deleted takes its revisions with it.
        if all(id in revisions for id in head.revision_ids)
    }


_scanned = Memo(_scan, size=_REMEMBERED_SCANS)
