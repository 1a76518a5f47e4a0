"""All that an agent's calls need, kept in each process until a write reaches the agent's service."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from uuid import UUID

from django.utils.timezone import now

from functions_app.database import in_database
from functions_app.formats.function.definition import Definition, read_definition
from functions_app.formats.functions_yaml.reading import read_functions_yaml
from functions_app.formats.service.agent import AgentSpec
from functions_app.integrations import Account
from functions_app.json_types import Json
from functions_app.models import Agent, Function, Revision, Service, YamlRevision
from functions_app.operations import Execution, Setup
from functions_app.queries.agents import spec_of, yaml_heads
from functions_app.queries.catalogue import functions_of
from functions_app.queries.connections import accounts_of
from functions_app.queries.variables import variable_values
from functions_app.runtime.instructions import write_instructions
from functions_app.runtime.script import script_tool
from functions_app.runtime.tool import Tool
from functions_app.runtime.values import CallInput, Conversation, VariableValue
from functions_app.runtime.yaml_tool import yaml_tool
from vault.keyring import key_ring_version


@dataclass
class Offered:
    """One of an agent's functions, of either kind."""

    definition: Definition
    revision: Revision | YamlRevision
    make_tool: Callable[[], Tool]
    # None for AirScript.
    execution: Execution | None = None
    _tool: Tool | None = field(default=None, init=False)

    async def tool(self) -> Tool:
        """Compiles the function at its first call, since listing the tools does not need that."""
        if self._tool is None:
            # Not `off_loop`: other functions can keep its threads busy, and no time limit covers this wait.
            self._tool = await in_database(self.make_tool)
        return self._tool

    def is_withheld(self, setup: Setup) -> bool:
        """Says whether the agent lacks something that the function needs, such as an SMS sender."""
        return self.execution is not None and self.execution.withheld_until(setup) is not None


@dataclass(frozen=True)
class Toolbox:
    """An agent with its functions, variables and connections, read once for many calls."""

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
        """Puts a conversation that is new, or whose step has been deleted, in the first step."""
        steps = self.steps
        if conversation.step in steps:
            return conversation
        first_step = steps[0] if steps else None
        return replace(conversation, step=first_step)

    def on_offer(self, conversation: Conversation) -> dict[str, Offered]:
        """Returns the functions that the conversation can call now, by name. It must have been `placed`."""
        if conversation.ended:
            return {}
        candidates = list(self.functions[""])
        if conversation.step:
            candidates += self.functions[conversation.step]
        setup = Setup(self.accounts, can_transfer=self._transfer_to() is not None)
        return {offered.definition.name: offered for offered in candidates if not offered.is_withheld(setup)}

    def instructions(self, conversation: Conversation) -> str:
        """Writes the model's instructions, from the prompts of the agent and the conversation's step."""
        step_prompts = [step.prompt for step in self.spec.steps if step.slug == conversation.step]
        return write_instructions([self.spec.prompt, *step_prompts], conversation, self.spec.time_zone, now())

    def call_input(
        self, arguments: Json, conversation: Conversation, history: Sequence[Mapping[str, str]] = ()
    ) -> CallInput:
        return CallInput(
            arguments=arguments,
            variables=self.variables,
            conversation=conversation,
            history=history,
            tenant=self.agent.service.slug,
            steps=self.steps,
            transfer_to=self._transfer_to(),
        )

    def _transfer_to(self) -> str | None:
        """Returns the number that a transfer would go to now, or None while transfers are closed."""
        transfer = self.spec.transfer
        if transfer is None or not transfer.is_open(now(), self.spec.time_zone):
            return None
        return transfer.to


# By service and agent, each with the service's stamp and the vault's keys as they were before it was loaded.
_toolboxes: dict[tuple[int, str], tuple[object, Toolbox]] = {}


def kept_toolbox(service: Service, slug: str) -> Toolbox | None:
    """Returns the agent's toolbox if this process has it. With no query, it is only as fresh as `service`."""
    return _from_memory((service.pk, slug), _version(service.stamp))


async def current_toolbox(service: Service, slug: str) -> Toolbox | None:
    """Returns the agent's toolbox, at least as fresh as `service`, or None if there is no such agent."""
    return kept_toolbox(service, slug) or await in_database(find_toolbox, service, slug)


def find_toolbox(service: Service, slug: str) -> Toolbox | None:
    """Returns the agent's current toolbox, loading it if need be, or None if there is no such agent."""
    stamp = Service.objects.filter(pk=service.pk).values_list("stamp", flat=True).first()
    version = _version(stamp)
    key = (service.pk, slug)
    toolbox = _from_memory(key, version)
    if toolbox:
        return toolbox
    _toolboxes.pop(key, None)
    toolbox = _load(service.pk, slug)
    if toolbox is not None:
        _toolboxes[key] = (version, toolbox)
    return toolbox


def _from_memory(key: tuple[int, str], version: object) -> Toolbox | None:
    loaded_version, toolbox = _toolboxes.get(key, (None, None))
    if loaded_version != version:
        return None
    return toolbox


def _version(stamp: UUID | None) -> object:
    return stamp, key_ring_version()


def _load(service_id: int, slug: str) -> Toolbox | None:
    agent = Agent.objects.select_related("service").filter(service=service_id, slug=slug).first()
    if agent is None:
        return None
    spec = spec_of(agent)
    accounts = accounts_of(agent)
    heads = yaml_heads(agent)
    scripts = {function.name: function for function in functions_of(agent)}
    attached_names = {"": spec.functions} | {step.slug: step.functions for step in spec.steps}
    functions = {}
    for step, names in attached_names.items():
        attached = [scripts[name] for name in names if name in scripts]
        functions[step] = [*_offered_scripts(attached), *_offered_yaml(heads.get(step), accounts)]
    return Toolbox(agent, spec, functions, variable_values(agent), accounts)


def _offered_scripts(functions: Sequence[Function]) -> Iterator[Offered]:
    """Offers each function, unless its saved definition no longer passes, as after a limit was lowered."""
    for function in functions:
        definition, _problems = read_definition(function.pair.definition, name=function.name)
        if definition is not None:
            yield Offered(definition, function.current, partial(script_tool, function.pair))


def _offered_yaml(head: YamlRevision | None, accounts: Sequence[Account]) -> Iterator[Offered]:
    if head is None:
        return
    functions, _problems = read_functions_yaml(head.text, file="functions.yaml")
    for declared in functions:
        make_tool = partial(yaml_tool, declared, accounts)
        # The tool's own definition, which also says what the connection allows.
        yield Offered(make_tool().definition, head, make_tool, declared.execution)
