"""How every service is doing, in a number of queries that does not grow with them. Nothing is decrypted."""

from collections import defaultdict
from dataclasses import dataclass, field

from functions_app.models import Agent, Service, SignIn, Variable
from functions_app.models.names import labelled
from functions_app.queries.catalogue import visible_functions
from functions_app.queries.overrides import Override, overrides_of
from functions_app.queries.runs import Tally, last_day_by_service
from functions_app.queries.variables import StoredValues, VariableState
from functions_app.queries.wiring import read_wiring

# The share of failed or troubled calls from which a service needs attention. Any busy one has a few.
FAILING = 0.05


@dataclass
class Needs:
    """What somebody must see to in one service."""

    agents: list[Agent] = field(default_factory=list)
    # The names that its Variables page counts: any agent requires each, and cannot use a value.
    missing: set[str] = field(default_factory=set)
    # Those that their provider has refused: its own, its agents', and the platform's that an agent reads.
    sign_ins: set[Variable] = field(default_factory=set)
    # Its copies whose global has an update that it has not dismissed.
    behind: list[Override] = field(default_factory=list)

    def add_agent(self, agent: Agent, states: list[VariableState]) -> None:
        self.agents.append(agent)
        self.missing.update(state.variable.name for state in states if state.missing)
        self.add_sign_ins([state.effective for state in states if not (state.inherits and state.unused)])

    def add_sign_ins(self, variables: list[Variable]) -> None:
        for variable in variables:
            if variable.sign_in and variable.sign_in.status == SignIn.Status.NEEDS_RECONNECT:
                self.sign_ins.add(variable)


@dataclass(frozen=True)
class Standing:
    """A service's row in the overview."""

    service: Service
    last_day: Tally
    needs: Needs

    @property
    def trouble_rate(self) -> float:
        """The share of its calls that failed or had upstream trouble. A caller fares no better in either."""
        if not self.last_day.calls:
            return 0
        return (self.last_day.failures + self.last_day.troubles) / self.last_day.calls

    @property
    def is_failing(self) -> bool:
        return self.trouble_rate >= FAILING

    @property
    def blockers(self) -> int:
        """Counts what stops a function from working."""
        return len(self.needs.missing) + len(self.needs.sign_ins)

    @property
    def needs_attention(self) -> bool:
        return self.is_failing or bool(self.blockers or self.needs.behind)

    @property
    def urgency(self) -> tuple[bool, int, bool, float]:
        return self.is_failing, self.blockers, bool(self.needs.behind), self.trouble_rate


def standings() -> list[Standing]:
    """Gives every service's standing: the most urgent first, and equals by name."""
    services = labelled(Service.objects.all())
    tallies = last_day_by_service()
    needs = _needs_of(services, only=None)
    found = [Standing(service, tallies[service.pk], needs[service.pk]) for service in services]
    return sorted(found, key=lambda standing: standing.urgency, reverse=True)


def needs_of(service: Service) -> Needs:
    return _needs_of([service], only=service)[service.pk]


def _needs_of(services: list[Service], *, only: Service | None) -> dict[int, Needs]:
    # A service that is made meanwhile is in later queries, but not in `services`.
    needs: defaultdict[int, Needs] = defaultdict(Needs)
    values = StoredValues(only)
    for service in services:
        needs[service.pk].add_sign_ins(values.of_service(service.pk))
    for agent, readers in read_wiring(only).readers().items():
        needs[agent.service_id].add_agent(agent, values.states(agent, readers))
    for override in overrides_of(list(visible_functions(None, kind=None, with_unreleased=True)), scope=only):
        if override.has_update:
            assert override.copy.service_id is not None
            needs[override.copy.service_id].behind.append(override)
    return needs
