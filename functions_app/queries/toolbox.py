"""All that an agent's calls need, kept in each process until a write reaches the agent's service."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from uuid import UUID

from django.utils.functional import cached_property
from django.utils.timezone import now

from functions_app.formats.prompts.expansions import Expansions
from functions_app.formats.service.agent import AgentSpec
from functions_app.formats.service.agent_checks import SLUG
from functions_app.integrations import Account
from functions_app.json_types import Json
from functions_app.models import Agent, Service
from functions_app.operations import Setup
from functions_app.queries.agents import spec_of, yaml_heads
from functions_app.queries.catalogue import attached_heads
from functions_app.queries.connections import accounts_of
from functions_app.queries.offered import Offered, Parsed, parse_functions
from functions_app.queries.prompts import expansions_for
from functions_app.queries.shelf import Shelf, Slot
from functions_app.queries.turns import in_turn
from functions_app.queries.variable_values import variable_values
from functions_app.runtime.instructions import joined, write_instructions
from functions_app.runtime.values import CallInput, Conversation, VariableValue
from vault.keyring import key_ring_version

# About how much memory a toolbox takes without any function or text.
AGENT_BYTES = 10_000


@dataclass(frozen=True)
class Toolbox:
    """An agent with its functions, variables and connections, read once for many calls."""

    agent: Agent
    spec: AgentSpec
    # By step; the agent's own are under "".
    functions: Mapping[str, Sequence[Offered]]
    expansions: Expansions
    variables: Mapping[str, VariableValue]
    accounts: Sequence[Account]

    @cached_property
    def steps(self) -> tuple[str, ...]:
        return tuple(step.slug for step in self.spec.steps)

    def placed(self, conversation: Conversation) -> Conversation:
        """Puts a conversation that is new, or whose step has been deleted, in the first step."""
        steps = self.steps
        if conversation.step in steps:
            return conversation
        first_step = steps[0] if steps else None
        return replace(conversation, step=first_step)

    def on_offer(self, conversation: Conversation, *, at_any_hour: bool = False) -> dict[str, Offered]:
        """Returns the functions that the conversation can call now, by name. It must have been `placed`.

        `at_any_hour` adds those that are withheld only until transfers open.
        """
        setup = self._setup()
        if at_any_hour and self.spec.transfer is not None:
            setup = replace(setup, can_transfer=self.spec.transfer.enabled)
        return {
            name: offered
            for functions in self._within_reach(conversation)
            for name, offered in functions.items()
            if not offered.is_withheld(setup)
        }

    def offered(self, conversation: Conversation, name: str) -> Offered | None:
        """Finds one of the functions `on_offer`, without going through the others."""
        for functions in reversed(self._within_reach(conversation)):
            offered = functions.get(name)
            if offered is not None and not offered.is_withheld(self._setup()):
                return offered
        return None

    def instructions(self, conversation: Conversation) -> str:
        """Writes the model's instructions, from the prompts of the agent and the conversation's step."""
        return write_instructions(self.prompt(conversation), conversation, self.spec.time_zone, now())

    def prompt(self, conversation: Conversation) -> str:
        """Gives the part of the instructions that admins wrote."""
        step_prompts = [step.prompt for step in self.spec.steps if step.slug == conversation.step]
        return joined(self.expansions.of(text) for text in (self.spec.prompt, *step_prompts))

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

    def _within_reach(self, conversation: Conversation) -> list[dict[str, Offered]]:
        """Gives the agent's own functions by name, and then those of the conversation's step."""
        if conversation.ended:
            return []
        if not conversation.step:
            return [self._by_name[""]]
        return [self._by_name[""], self._by_name[conversation.step]]

    @cached_property
    def _by_name(self) -> dict[str, dict[str, Offered]]:
        return {
            step: {offered.definition.name: offered for offered in functions}
            for step, functions in self.functions.items()
        }

    def _setup(self) -> Setup:
        return Setup(self.accounts, can_transfer=self._transfer_to() is not None)

    def _transfer_to(self) -> str | None:
        """Returns the number that a transfer would go to now, or None while transfers are closed."""
        transfer = self.spec.transfer
        if transfer is None or not transfer.is_open(now(), self.spec.time_zone):
            return None
        return transfer.to


_shelf = Shelf[Toolbox]()


def kept_toolbox(service: Service, slug: str) -> Toolbox | None:
    """Returns the agent's toolbox if this process has it. With no query, it is only as fresh as `service`."""
    return _shelf.take((service.pk, slug), _version(service.stamp))


async def load_toolbox(service: Service, slug: str) -> Toolbox | None:
    """Loads the agent's toolbox, at least as fresh as `service`. None if there is no such agent."""
    # Only calls that saw the same version share a load, which therefore began after that was committed.
    load = (slug, _version(service.stamp))
    return await in_turn(service.pk, load, partial(find_toolbox, service, slug))


def find_toolbox(service: Service, slug: str) -> Toolbox | None:
    """Returns the agent's current toolbox, loading it if need be, or None if there is no such agent."""
    if not SLUG.fullmatch(slug):
        return None
    key = (service.pk, slug)
    # The agent and the stamp come from one query, so that nothing in the toolbox is older than its version.
    agent = Agent.objects.select_related("service").filter(service=service.pk, slug=slug).first()
    if agent is None:
        return None
    version = _version(agent.service.stamp)
    with _shelf.filling(key) as slot:
        return _shelf.take(key, version) or _load(agent, version, slot)


def drop_stale_toolboxes() -> None:
    """Lets go of the toolboxes that are out of date or whose agent is gone, and so of their secrets."""
    # Noted before the query, so that a toolbox that is loaded meanwhile is not taken for an old one.
    kept = _shelf.versions()
    if not kept:
        return
    agents = Agent.objects.filter(service__in={service_id for service_id, _slug in kept})
    rows = agents.order_by().values_list("service", "slug", "service__stamp")
    stamps = {(service_id, slug): stamp for service_id, slug, stamp in rows}
    for key, version in kept.items():
        if key not in stamps:
            _shelf.drop(key)
        elif version != _version(stamps[key]):
            _shelf.empty(key, version)


def _version(stamp: UUID) -> object:
    return stamp, key_ring_version()


def _load(agent: Agent, version: object, slot: Slot[Toolbox]) -> Toolbox:
    attached = attached_heads(agent)
    spec = spec_of(agent, attached)
    files = yaml_heads(agent)
    accounts = accounts_of(agent)
    variables = variable_values(agent)
    slot.parsed = parse_functions(agent.service_id, attached, files, earlier=slot.parsed)
    steps = ["", *(step.slug for step in spec.steps)]
    functions = {
        step: slot.parsed.offered(attached[step], files.get(step), accounts, variables) for step in steps
    }
    toolbox = Toolbox(agent, spec, functions, expansions_for(agent.service, spec), variables, accounts)
    slot.weight = _weight(toolbox, slot.parsed)
    slot.loaded = (version, toolbox)
    return toolbox


def _weight(toolbox: Toolbox, parsed: Parsed) -> int:
    texts = [toolbox.spec.prompt]
    texts += [step.prompt for step in toolbox.spec.steps]
    texts += [variable.value for variable in toolbox.variables.values()]
    return AGENT_BYTES + parsed.weight + toolbox.expansions.weight + sum(len(text) for text in texts)
