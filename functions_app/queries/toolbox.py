"""All that an agent's calls need, kept in each process until a write reaches the agent's service."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any
from uuid import UUID

from django.utils.timezone import now

from functions_app.formats.function.definition import Definition, read_definition
from functions_app.formats.functions_yaml.function import Builtin, Custom
from functions_app.formats.functions_yaml.reading import read_functions_yaml
from functions_app.formats.service.agent import AgentSpec
from functions_app.integrations import Account
from functions_app.models import Agent, Function, Revision, Service, YamlRevision
from functions_app.queries.agents import spec_of, yaml_heads
from functions_app.queries.catalogue import functions_of
from functions_app.queries.connections import accounts_of
from functions_app.queries.variables import variable_values
from functions_app.runtime.call import off_loop
from functions_app.runtime.instructions import write_instructions
from functions_app.runtime.operations import is_available
from functions_app.runtime.script import script_tool
from functions_app.runtime.tool import Tool
from functions_app.runtime.values import CallInput, Conversation, VariableValue
from functions_app.runtime.yaml_tool import yaml_tool
from vault.keyring import key_ring_version


@dataclass
class Offered:
    definition: Definition
    revision: Revision | YamlRevision
    make_tool: Callable[[], Tool]
    # None for AirScript.
    execution: Builtin | Custom | None = None
    _tool: Tool | None = field(default=None, init=False)

    async def tool(self) -> Tool:
        """Compiles the function at its first call, since listing the tools does not need that."""
        if self._tool is None:
            self._tool = await off_loop(self.make_tool)
        return self._tool


@dataclass(frozen=True)
class Toolbox:
    agent: Agent
    spec: AgentSpec
    # By step; the agent's own are under "".
    functions: Mapping[str, Sequence[Offered]]
    variables: Mapping[str, VariableValue]
    accounts: Sequence[Account]

    @property
    def steps(self) -> tuple[str, ...]:
        return tuple(step.slug for step in self.spec.steps)

    def placed(self, conversation: Conversation) -> Conversation:
        """A conversation that is new, or whose step has been deleted, is in the first step."""
        if conversation.step in self.steps:
            return conversation
        return replace(conversation, step=next(iter(self.steps), None))

    def on_offer(self, conversation: Conversation) -> dict[str, Offered]:
        if conversation.ended:
            return {}
        transfer_open = self._transfer_to() is not None
        return {
            each.definition.name: each
            for place in dict.fromkeys(["", conversation.step or ""])
            for each in self.functions[place]
            if is_available(each.execution, self.accounts, transfer_open=transfer_open)
        }

    def instructions(self, conversation: Conversation) -> str:
        prompts = [
            self.spec.prompt,
            *(step.prompt for step in self.spec.steps if step.slug == conversation.step),
        ]
        return write_instructions(prompts, conversation, self.spec.time_zone, now())

    def call_input(
        self, arguments: Any, conversation: Conversation, history: Sequence[Mapping[str, str]] = ()
    ) -> CallInput:
        tenant = self.agent.service.slug
        return CallInput(
            arguments, self.variables, conversation, history, tenant, self.steps, self._transfer_to()
        )

    def _transfer_to(self) -> str | None:
        transfer = self.spec.transfer
        return transfer.to if transfer and transfer.is_open(now(), self.spec.time_zone) else None


# By service and agent, each with the service's stamp and the vault's keys as they were before it was loaded.
_kept: dict[tuple[int, str], tuple[object, Toolbox]] = {}


def kept_toolbox(service: Service, slug: str) -> Toolbox | None:
    """Without a query, so it is only as fresh as `service`."""
    version, toolbox = _kept.get((service.pk, slug), (None, None))
    return toolbox if version == _version(service.stamp) else None


def find_toolbox(service: Service, slug: str) -> Toolbox | None:
    version = _version(Service.objects.filter(pk=service.pk).values_list("stamp", flat=True).first())
    kept_version, toolbox = _kept.get((service.pk, slug), (None, None))
    if kept_version != version:
        _kept.pop((service.pk, slug), None)
        if toolbox := _load(service.pk, slug):
            _kept[service.pk, slug] = version, toolbox
    return toolbox


def _version(stamp: UUID | None) -> object:
    return stamp, key_ring_version()


def _load(service_id: int, slug: str) -> Toolbox | None:
    agent = Agent.objects.select_related("service").filter(service=service_id, slug=slug).first()
    if agent is None:
        return None
    spec, accounts, heads = spec_of(agent), accounts_of(agent), yaml_heads(agent)
    scripts = {function.name: function for function in functions_of(agent)}
    functions = {
        step: [
            *_scripts([scripts[name] for name in names if name in scripts]),
            *_declared(heads.get(step), accounts),
        ]
        for step, names in [("", spec.functions), *((step.slug, step.functions) for step in spec.steps)]
    }
    return Toolbox(agent, spec, functions, variable_values(agent), accounts)


def _scripts(functions: Sequence[Function]) -> Iterator[Offered]:
    """Without any whose saved definition no longer passes, as after a limit was lowered."""
    for function in functions:
        if definition := read_definition(function.pair.definition, name=function.name)[0]:
            yield Offered(definition, function.current, partial(script_tool, function.pair))


def _declared(head: YamlRevision | None, accounts: Sequence[Account]) -> Iterator[Offered]:
    if head is None:
        return
    for declared in read_functions_yaml(head.text, file="functions.yaml")[0]:
        make_tool = partial(yaml_tool, declared, accounts)
        yield Offered(make_tool().definition, head, make_tool, declared.execution)
