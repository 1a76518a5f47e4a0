"""Creating, changing and deleting agents."""

from collections.abc import Sequence

from functions_app.actions.actors import Actor
from functions_app.actions.errors import Conflict, Invalid, NotFound
from functions_app.actions.inputs import SLUG, free_slug, one_line, require_slug, storable_text
from functions_app.actions.variables import create_missing_variables
from functions_app.catalogue import resolve
from functions_app.formats.text import clean_text
from functions_app.formats.time_zones import zone_problem
from functions_app.models import Agent, Attachment
from vault.store import discard


def get_agent(actor: Actor, slug: str) -> Agent:
    agent = actor.service.agents.filter(slug=slug).first() if SLUG.fullmatch(slug) else None
    if agent is None:
        raise NotFound("There is no such agent.")
    return agent


def create_agent(actor: Actor, *, name: str, prompt: str = "", functions: Sequence[str] = ()) -> Agent:
    with actor.writing():
        slug = free_slug(name, actor.service.agents.all(), fallback="agent")
        return save_agent(actor, slug=slug, name=name, prompt=prompt, functions=functions)


def save_agent(
    actor: Actor,
    *,
    slug: str,
    name: str | None = None,
    prompt: str | None = None,
    time_zone: str | None = None,
    functions: Sequence[str] | None = None,
    base_revision: int | None = None,
) -> Agent:
    """Creates the agent if it is absent, and leaves alone whatever is None."""
    with actor.writing():
        require_slug(slug)
        agent, _ = actor.service.agents.get_or_create(slug=slug, defaults={"name": slug})
        if base_revision not in (None, agent.revision):
            raise Conflict("This agent has changed since you opened it.")
        if name is not None:
            agent.name = one_line(name, what="The agent's name", max_length=100)
        if prompt is not None:
            agent.prompt = storable_text(clean_text(prompt), what="The prompt")
        if time_zone is not None:
            agent.time_zone = _known_zone(time_zone)
        if functions is not None:
            _attach(agent, functions)
        agent.revision += 1
        agent.save()
        create_missing_variables([agent])
        actor.audit("agent.save", slug, revision=agent.revision)
        return agent


def delete_agent(actor: Actor, *, slug: str) -> None:
    with actor.writing():
        agent = get_agent(actor, slug)
        discard(agent.vault_owner)
        agent.delete()
        actor.audit("agent.delete", slug)


def _known_zone(name: str) -> str:
    if problem := zone_problem(name):
        raise Invalid(problem)
    return name


def _attach(agent: Agent, names: Sequence[str]) -> None:
    known = resolve(agent.service)
    if unknown := [name for name in names if name.lower() not in known]:
        raise Invalid(f"There is no function named {', '.join(map(repr, unknown))}.")
    agent.attachments.all().delete()
    keys = dict.fromkeys(name.lower() for name in names)
    Attachment.objects.bulk_create(Attachment(agent=agent, key=key) for key in keys)
