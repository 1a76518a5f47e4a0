"""What one global is to each service: who uses it, has a copy, tries it, or lacks a value for it.

The number of queries does not grow with the services.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from functions_app.formats.function.kinds import PROMPT
from functions_app.formats.prompts.includes import OPENING, Prompts
from functions_app.models import Agent, Function, Service, Step
from functions_app.models.names import labelled
from functions_app.queries.catalogue import of_kind
from functions_app.queries.heads import Head
from functions_app.queries.layers import read_layers
from functions_app.queries.overrides import Override, namesakes_of, overrides_of
from functions_app.queries.variables import StoredValues
from functions_app.queries.wiring import Wiring, read_wiring

# The names that each agent lacks. An agent that lacks none is left out.
Lacking = dict[Agent, list[str]]


@dataclass(frozen=True)
class Use:
    """One service's part in a global."""

    service: Service
    is_in_trial: bool
    # What it runs in the global's place, and if that is a copy, how it stands to the global.
    own: Function | None
    override: Override | None
    # Those that call, import or include the name, directly or not.
    agents: list[Agent]

    @property
    def runs_it(self) -> bool:
        """Says whether any of its agents gets the global itself, released or on trial."""
        return bool(self.agents) and self.own is None


class Lack(NamedTuple):
    """A value that some agents of one service lack."""

    service: Service
    agents: list[Agent]


class GlobalUses:
    """Reads how the services are set up, once, and answers questions on one global from that."""

    def __init__(self, function: Function) -> None:
        self._function = function
        self._wiring = read_wiring()
        self._values = StoredValues()

        # Every service, by name.
        self.uses = self._read_uses()
        self.in_trial = [use for use in self.uses if use.is_in_trial]
        self.on_released = [use for use in self.uses if use.runs_it and not use.is_in_trial]
        # What the function requires and its agents lack. For a library, what its importers require.
        self.lacking = self._lacking_in(self._wiring)

    def newly_lacking(self, *, if_released: bool) -> Lacking:
        """Finds what agents would lack, and do not now, if the trial were released or else withdrawn."""
        now = self.lacking
        after = self._lacking_in(self._wiring.after_trial(self._function, is_released=if_released))
        newly = {agent: sorted(set(names) - set(now.get(agent, []))) for agent, names in after.items()}
        return {agent: names for agent, names in newly.items() if names}

    def by_value(self, lacking: Lacking, uses: Iterable[Use]) -> dict[str, list[Lack]]:
        """Sorts what the agents of these services lack by the value's name, and then by service."""
        found: dict[str, list[Lack]] = defaultdict(list)
        for use in uses:
            agents_by_name = defaultdict(list)
            for agent in self._wiring.agents.get(use.service.pk, []):
                for name in lacking.get(agent, []):
                    agents_by_name[name].append(agent)
            for name, agents in agents_by_name.items():
                found[name].append(Lack(use.service, agents))
        return dict(sorted(found.items()))

    def _read_uses(self) -> list[Use]:
        function = self._function
        trying = set(function.trial_services)
        overrides = {override.copy.service_id: override for override in overrides_of([function])}
        namesakes = {namesake.service_id: namesake for namesake in namesakes_of([function])}
        users = self._users()
        uses = []
        for service in labelled(Service.objects.all()):
            own = namesakes.get(service.pk)
            agents = [agent for agent in self._wiring.agents.get(service.pk, []) if agent in users]
            uses.append(Use(service, service in trying, own, overrides.get(service.pk), agents))
        return uses

    def _users(self) -> set[Agent]:
        if self._function.kind is PROMPT:
            return _including(self._function, self._wiring)
        return {agent for agent, heads in self._reaching(self._wiring).items() if heads}

    def _reaching(self, wiring: Wiring) -> dict[Agent, list[Head]]:
        """Picks each agent's functions that are this global, or that reach it."""
        key = self._function.key
        return {
            agent: [head for head in heads if key in _keys_in(head)]
            for agent, heads in wiring.heads().items()
        }

    def _lacking_in(self, wiring: Wiring) -> Lacking:
        readers = wiring.script_readers(self._reaching(wiring))
        lacked = {agent: self._values.lacked_by(agent, its) for agent, its in readers.items() if its}
        return {agent: names for agent, names in lacked.items() if names}


def _keys_in(head: Head) -> list[str]:
    return [each.name.lower() for each in (head, *head.libraries)]


def _including(prompt: Function, wiring: Wiring) -> set[Agent]:
    """Finds the agents whose own prompt or whose steps' include this one, directly or not."""
    layers = read_layers(Function.objects.filter(of_kind(PROMPT)))
    step_texts = defaultdict(list)
    for agent_id, text in Step.objects.filter(prompt__contains=OPENING).values_list("agent_id", "prompt"):
        step_texts[agent_id].append(text)
    found = set()
    for service_id, agents in wiring.agents.items():
        prompts = Prompts({each.bare_name: each.current.code for each in layers.winners(service_id).values()})
        for agent in agents:
            texts = [agent.prompt, *step_texts[agent.pk]]
            if any(prompt.key in prompts.reached_from(text) for text in texts):
                found.add(agent)
    return found
