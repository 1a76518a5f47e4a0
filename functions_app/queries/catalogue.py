"""Which function a name means: a service's own wins over the global of the same name."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

from django.db.models import F, Q, QuerySet

from functions_app.airscript.scanner import VariableUse
from functions_app.formats.function.kinds import FUNCTION, LIBRARY, Kind, kind_of
from functions_app.formats.functions_yaml.function import combined_uses
from functions_app.json_types import JsonObject
from functions_app.models import Agent, Function, Revision, Service
from functions_app.queries.heads import HEAD_COLUMNS, Head, linked_heads, scanned_uses
from functions_app.queries.readers import Reader, yaml_readers

Origin = Literal["global", "service", "override"]


def of_kind(kind: Kind | None) -> Q:
    """Matches the `Function` rows of one kind, or with None, of every kind."""
    if kind is None:
        return Q()
    if kind is FUNCTION:
        return ~Q(key__contains=".")
    return Q(key__startswith=kind.prefix)


def visible_functions(scope: Service | None, *, kind: Kind | None = FUNCTION) -> QuerySet[Function]:
    """Lists the globals, then the service's own functions."""
    return (
        Function.objects.filter(Q(service=None) | Q(service=scope), of_kind(kind), deleted_at=None)
        .select_related("head")
        .order_by(F("service_id").asc(nulls_first=True), "key")
    )


def resolve(
    scope: Service | None, keys: Iterable[str] | None = None, *, kind: Kind | None = FUNCTION
) -> dict[str, Function]:
    """Gives the winning functions by key: all of them, or those of `keys` that exist."""
    functions = visible_functions(scope, kind=kind)
    if keys is not None:
        functions = functions.filter(key__in=list(keys))
    return {function.key: function for function in functions}


def find_function(scope: Service | None, name: str) -> Function | None:
    """Finds the function or library that a name means, in any letter case."""
    return (
        visible_functions(scope, kind=kind_of(name)).filter(key=name.lower()).select_related("service").last()
    )


def visible_revisions(scope: Service | None) -> QuerySet[Revision]:
    """Lists the revisions of the globals and of the service's own functions, deleted ones too."""
    return Revision.objects.filter(Q(function__service=None) | Q(function__service=scope))


def formerly_named(scope: Service | None, name: str) -> Function | None:
    """Finds the function that had this name last, if it is still there under another."""
    revision = visible_revisions(scope).filter(key=name.lower()).order_by("pk").last()
    if revision is None:
        return None
    holder = find_function(scope, revision.function.name)
    if holder != revision.function:
        return None
    return holder


def hidden_global(function: Function) -> Function | None:
    """Finds the global that a service's function wins over, whether or not it was copied from it."""
    if function.is_global:
        return None
    return find_function(None, function.name)


def origin_of(function: Function) -> Origin:
    """Says whether the function is a global, a service's copy of one, or the service's own work."""
    return origin_given_global(function, hidden_global(function))


def origin_given_global(function: Function, hidden: Function | None) -> Origin:
    """Gives `origin_of` the function, for a caller that has its `hidden_global` already."""
    if function.is_global:
        return "global"
    if hidden and function.is_copy_of(hidden):
        return "override"
    return "service"


def functions_of(agent: Agent) -> list[Function]:
    """Lists the functions attached to the agent or any of its steps, each once."""
    keys = dict.fromkeys(agent.attachments.values_list("key", flat=True))
    found = resolve(agent.service, keys)
    return [found[key] for key in keys if key in found]


def attached_heads(agent: Agent) -> defaultdict[str, list[Head]]:
    """Lists the agent's AirScript functions in their order, by step. The agent's own are under "".

    It costs a fraction of `functions_of`, since it reads no text and builds no model.
    """
    heads = linked_heads(_attached_to(agent).values_list(*HEAD_COLUMNS))
    attached = defaultdict(list)
    for step, key in agent.attachments.values_list("step", "key"):
        if key in heads:
            attached[step].append(heads[key])
    return attached


def variable_readers(agent: Agent) -> list[Reader]:
    """Lists the agent's functions that read a variable: AirScript ones in their order, then YAML ones."""
    return _readers_of(agent, _scripts(_attached_to(agent)))


def readers_by_agent(service: Service, agents: Iterable[Agent]) -> dict[Agent, list[Reader]]:
    """Gives the `variable_readers` of many agents, and reads the service's functions only once."""
    scripts = _scripts(visible_functions(service, kind=None))
    return {agent: _readers_of(agent, scripts) for agent in agents}


class _Script(NamedTuple):
    head: Head
    # `Revision.variables`
    stored_uses: list[JsonObject]

    def reader(self) -> Reader:
        if self.head.libraries:
            return Reader(self.head.name, None, list(scanned_uses(self.head)))
        return Reader(self.head.name, None, [VariableUse(**use) for use in self.stored_uses])


def _scripts(functions: QuerySet[Function]) -> dict[str, _Script]:
    rows = list(functions.values_list(*HEAD_COLUMNS, "head__variables"))
    stored_uses = {row[0]: row[-1] for row in rows}
    heads = linked_heads(row[:-1] for row in rows)
    return {key: _Script(head, stored_uses[key]) for key, head in heads.items()}


def _readers_of(agent: Agent, scripts: dict[str, _Script]) -> list[Reader]:
    keys = dict.fromkeys(attachment.key for attachment in agent.attachments.all())
    readers = [scripts[key].reader() for key in keys if key in scripts]
    return [reader for reader in readers if reader.uses] + yaml_readers(agent)


def variables_read_by(agent: Agent) -> list[VariableUse]:
    """Lists the variables that the agent's functions read, in the functions' order and without repeats.

    A name that any function needs is required, and one that any `auth` sends is a secret.
    """
    return combined_uses(use for reader in variable_readers(agent) for use in reader.uses)


def _attached_to(agent: Agent) -> QuerySet[Function]:
    """Lists the agent's functions and all libraries: in one query, no save can come between the two."""
    is_attached = Q(key__in=agent.attachments.values("key"))
    return visible_functions(agent.service, kind=None).filter(is_attached | of_kind(LIBRARY))


def agents_using(function: Function) -> QuerySet[Agent]:
    """Lists the agents that call it. For a global, those are in every service that does not hide it."""
    agents = Agent.objects.filter(attachments__key=function.key).select_related("service").distinct()
    if not function.is_global:
        return agents.filter(service=function.service)
    overrides = Function.objects.filter(key=function.key, service__isnull=False, deleted_at=None)
    return agents.exclude(service__in=overrides.values("service"))
