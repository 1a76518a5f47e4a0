"""The routes that list, read, save and delete a service's agents."""

from dataclasses import asdict, replace

from ninja import Router
from pydantic import BaseModel, Field

from console.api.bodies import BaseRevision, Body
from console.api.bundle import Notice
from console.api.keys import KeyedRequest
from console.api.paging import PAGE_SIZE, Limit, Page, page
from functions_app.actions import agents
from functions_app.actions.actors import Actor
from functions_app.actions.errors import Invalid
from functions_app.formats.service.agent import StepSpec
from functions_app.formats.service.transfer import Transfer, read_transfer
from functions_app.json_types import JsonObject
from functions_app.models import Agent
from functions_app.queries.agents import spec_of
from functions_app.queries.dead_ends import dead_end_warnings
from functions_app.queries.own_prompts import prompt_warnings
from functions_app.queries.unconnected import connection_warnings

router = Router(tags=["Agents"])


class AgentSummary(BaseModel):
    slug: str
    name: str
    revision: int


class StepSettings(BaseModel):
    slug: str
    prompt: str
    functions: list[str]
    functions_yaml: str


class TransferSettings(Body):
    enabled: bool
    to: str = ""
    hours: dict[str, list[str]] | None = Field(None, description='Such as {"mon": ["09:00-17:00"]}.')
    closed: list[str] | None = Field(None, description="Dates, such as 2030-12-25.")


class AgentSettings(AgentSummary):
    prompt: str
    time_zone: str
    functions: list[str]
    functions_yaml: str
    steps: list[StepSettings]
    transfer: JsonObject | None
    problems: list[Notice] = Field(
        [], description="Warnings about its prompts' includes, its connections and its steps."
    )


class StepChange(Body):
    slug: str
    prompt: str | None = None
    functions: list[str] | None = None
    functions_yaml: str


class AgentChange(Body):
    name: str | None = None
    prompt: str | None = None
    time_zone: str | None = Field(None, description="Such as Europe/London.")
    functions: list[str] | None = Field(None, description="The names of all its functions.")
    functions_yaml: str | None = None
    steps: list[StepChange] | None = Field(None, description="All its steps, in order.")
    transfer: TransferSettings | None = None
    base_revision: BaseRevision = None
    # An answer gains it when a connection fails, which must not break a program that sends answers back.
    problems: list[JsonObject] | None = Field(None, description="Ignored.")


@router.get("/agents", response=Page[AgentSummary])
def list_agents(request: KeyedRequest, after: str = "", limit: Limit = PAGE_SIZE) -> Page[AgentSummary]:
    """The service's agents, by slug."""
    rows = request.auth.service.agents.filter(slug__gt=after).order_by("slug").defer("prompt")
    return page(request, rows, limit, present=_summary, cursor="slug")


@router.get("/agents/{agent}", response=AgentSettings, exclude_unset=True)
def get_agent(request: KeyedRequest, agent: str) -> AgentSettings:
    """An agent's prompt, functions, steps and transfers."""
    return _settings(agents.get_agent(request.auth, agent))


@router.put("/agents/{agent}", response=AgentSettings, exclude_unset=True)
def save_agent(request: KeyedRequest, agent: str, body: AgentChange) -> AgentSettings:
    """Creates the agent if it is absent. Omitted fields stay as they are."""
    parts = {
        **dict(body),
        "steps": _steps(request.auth, agent, body.steps),
        "transfer": _transfer(body.transfer),
    }
    del parts["problems"]
    return _settings(agents.save_agent(request.auth, slug=agent, **parts))


@router.delete("/agents/{agent}", response={204: None})
def delete_agent(request: KeyedRequest, agent: str) -> None:
    """Deletes the agent with its variables, locks, connections and conversations. Its runs stay."""
    agents.delete_agent(request.auth, slug=agent)


def _summary(agent: Agent) -> AgentSummary:
    return AgentSummary(slug=agent.slug, name=agent.name, revision=agent.revision)


def _settings(agent: Agent) -> AgentSettings:
    spec = spec_of(agent)
    fields = asdict(spec)
    fields["revision"] = agent.revision
    fields["transfer"] = agent.transfer or None
    warnings = [*prompt_warnings(agent.service, spec), *connection_warnings(agent, spec)]
    warnings += dead_end_warnings(agent, spec)
    if warnings:
        fields["problems"] = [warning.as_json() for warning in warnings]
    return AgentSettings(**fields)


def _steps(actor: Actor, slug: str, changes: list[StepChange] | None) -> list[StepSpec] | None:
    """Builds the agent's new steps. A step that is there already keeps the fields that are omitted."""
    if changes is None:
        return None
    stored = {}
    agent = actor.service.agents.filter(slug=slug).first()
    if agent:
        stored = {step.slug: step for step in spec_of(agent).steps}
    steps = []
    for change in changes:
        before = stored.get(change.slug, StepSpec(change.slug))
        steps.append(replace(before, **change.model_dump(exclude_none=True)))
    return steps


def _transfer(settings: TransferSettings | None) -> Transfer | None:
    if settings is None:
        return None
    try:
        return read_transfer(settings.model_dump(exclude_none=True))
    except ValueError as error:
        raise Invalid(str(error)) from None
