"""All that an agent's calls need, kept in each process until a write reaches the agent's service."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from uuid import UUID

from functions_app.catalogue import functions_of
from functions_app.formats.definition import Definition, read_definition
from functions_app.models import Agent, Function, Service
from functions_app.runtime.script import script_tool
from functions_app.runtime.tool import Tool
from functions_app.runtime.values import Variable
from functions_app.variables import variable_values
from vault.keyring import key_ring


@dataclass(frozen=True)
class Offered:
    definition: Definition
    revision_id: int
    # Compiling waits for the first call, since listing the tools does not need it.
    make_tool: Callable[[], Tool]


@dataclass(frozen=True)
class Toolbox:
    agent: Agent
    functions: Mapping[str, Offered]
    variables: Mapping[str, Variable]


def find_toolbox(service: Service, slug: str) -> Toolbox | None:
    stamp = Service.objects.values_list("stamp", flat=True).get(pk=service.pk)
    return _load(service.pk, slug, stamp, tuple(key.id for key in key_ring()))


@lru_cache(maxsize=512)
def _load(service_id: int, slug: str, stamp: UUID, vault_keys: tuple[str, ...]) -> Toolbox | None:
    agent = Agent.objects.select_related("service").filter(service=service_id, slug=slug).first()
    if agent is None:
        return None
    offered = filter(None, map(_offered, functions_of(agent)))
    return Toolbox(agent, {each.definition.name: each for each in offered}, variable_values(agent))


def _offered(function: Function) -> Offered | None:
    """None if the saved definition no longer passes, as after a limit was lowered."""
    definition, _ = read_definition(function.pair.definition, name=function.name)
    return Offered(definition, function.current.pk, partial(script_tool, function.pair)) if definition else None
