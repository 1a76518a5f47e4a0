"""Creating, changing and deleting agents, with their steps and functions.yaml files."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.db.models import Max
from django.utils.text import get_text_list

from functions_app.actions.actors import Actor
from functions_app.actions.agent_changes import changes_between
from functions_app.actions.drafts import set_aside_everyones, yaml_subject
from functions_app.actions.errors import Conflict, Forbidden, Invalid, NotFound
from functions_app.actions.inputs import free_slug, note_text, one_line, require_slug, storable_text
from functions_app.actions.variables import create_missing_variables
from functions_app.formats.service.agent import AgentSpec, StepSpec, with_yaml
from functions_app.formats.service.agent_checks import SLUG
from functions_app.formats.service.transfer import Transfer
from functions_app.formats.text import clean_text
from functions_app.models import Agent, Attachment, YamlRevision
from functions_app.problems import has_errors
from functions_app.queries.agents import agent_problems, spec_of, yaml_heads
from functions_app.queries.catalogue import resolve
from functions_app.queries.connections import connected_providers
from functions_app.queries.toolbox import Toolbox, find_toolbox
from functions_app.time_zones import zone_problem
from vault.store import discard


def get_agent(actor: Actor, slug: str, *, step: str = "") -> Agent:
    """With `step`, only if it has that step."""
    agent = actor.service.agents.filter(slug=slug).first() if SLUG.fullmatch(slug) else None
    if agent is None:
        raise NotFound("There is no such agent.")
    if step and not agent.steps.filter(slug=step).exists():
        raise NotFound("There is no such step.")
    return agent


def get_toolbox(actor: Actor, slug: str) -> Toolbox:
    toolbox = find_toolbox(actor.service, slug) if SLUG.fullmatch(slug) else None
    if toolbox is None:
        raise NotFound("There is no such agent.")
    return toolbox


def create_agent(actor: Actor, *, name: str, **parts: Any) -> Agent:
    """Takes the keywords of `save_agent`, and makes the slug from the name."""
    with actor.writing():
        return save_agent(
            actor, slug=free_slug(name, actor.service.agents.all(), fallback="agent"), name=name, **parts
        )


def save_agent(
    actor: Actor,
    *,
    slug: str,
    name: str | None = None,
    prompt: str | None = None,
    time_zone: str | None = None,
    functions: Sequence[str] | None = None,
    functions_yaml: str | None = None,
    steps: Sequence[StepSpec] | None = None,
    transfer: Transfer | None = None,
    note: str = "",
    base_revision: int | None = None,
) -> Agent:
    """Creates the agent if it is absent, and leaves alone whatever is None."""
    given: dict[str, Any] = {
        "name": name,
        "prompt": prompt,
        "time_zone": time_zone,
        "functions": functions,
        "functions_yaml": functions_yaml,
        "steps": steps,
        "transfer": transfer,
    }
    with actor.writing():
        agent = _stored(actor, slug)
        _require_fresh(agent, base_revision)
        changes = {part: value for part, value in given.items() if value is not None}
        return replace_agent(actor, spec=replace(spec_of(agent), **changes), note=note)


def save_yaml(
    actor: Actor, *, agent: Agent, step: str = "", text: str, note: str = "", base_revision: int | None = None
) -> YamlRevision | None:
    """`base_revision` is the file's own, so that two people can work on two steps. 0 means no file yet."""
    with actor.writing():
        opened, agent = agent, get_agent(actor, agent.slug, step=step)
        # A new agent under the same slug counts its files' revisions from 1 again.
        if agent != opened:
            raise Conflict(f"The agent that you opened was deleted, and {agent.slug} is now another one.")
        spec, head = spec_of(agent), yaml_heads(agent).get(step)
        if base_revision not in (None, head.number if head else 0) and head and head.text != clean_text(text):
            raise Conflict(f"This file has changed since you opened it, and is now at {head}.")
        return yaml_heads(replace_agent(actor, spec=with_yaml(spec, step, text), note=note)).get(step)


def replace_agent(actor: Actor, *, spec: AgentSpec, note: str = "") -> Agent:
    """Makes the agent exactly this. No change writes nothing."""
    with actor.writing():
        agent = _stored(actor, spec.slug)
        spec, before = _cleaned(agent, spec), spec_of(agent)
        is_new = not agent.revision
        if spec == before and not is_new:
            return agent
        if has_errors(problems := agent_problems(spec, agent)):
            raise Invalid(f"{spec.name} has errors to mend first.", problems)
        _write(actor, agent, spec, note_text(note))
        create_missing_variables([agent])
        detail = changes_between(before, spec)
        if is_new:
            detail = {part: value for part, value in detail.items() if not part.startswith("old_")}
            detail["created"] = True
        actor.audit("agent.save", spec.slug, revision=agent.revision, **detail)
        return agent


def delete_agent(actor: Actor, *, slug: str) -> None:
    with actor.writing():
        agent = get_agent(actor, slug)
        if refusal := deletion_refusal(actor, agent):
            raise Forbidden(refusal)
        discard(agent.vault_owner)
        agent.delete()
        actor.service.deleted_agents.update_or_create(slug=slug, defaults={"revision": agent.revision})
        actor.audit("agent.delete", slug, name=agent.name)


def deletion_refusal(actor: Actor, agent: Agent) -> str | None:
    """Says why the actor may not delete it: making it again would lift its locks and drop its connections."""
    if actor.can_administer:
        return None
    guarded = [f"the lock on {variable.name}" for variable in agent.variables.all() if variable.lock]
    guarded += [f"its {label} connection" for label in connected_providers(agent)]
    if not guarded:
        return None
    removed = get_text_list([*guarded], "and")
    return f"Only a service admin can delete {agent.label}, because that removes {removed}."


def _require_fresh(agent: Agent, base_revision: int | None) -> None:
    if base_revision is None or base_revision == agent.revision:
        return
    if not 0 < base_revision <= _deleted_revision(agent):
        raise Conflict("This agent has changed since you opened it.")
    if agent.revision:
        raise Conflict(f"The agent that you opened was deleted, and {agent.slug} is now another one.")
    raise Conflict("This agent was deleted since you opened it.")


def _deleted_revision(agent: Agent) -> int:
    """Gives the last revision of the agent that had this slug before, or 0."""
    deleted = agent.service.deleted_agents.filter(slug=agent.slug).first()
    return deleted.revision if deleted else 0


def _stored(actor: Actor, slug: str) -> Agent:
    require_slug(slug)
    return actor.service.agents.get_or_create(slug=slug, defaults={"name": slug})[0]


def _cleaned(agent: Agent, spec: AgentSpec) -> AgentSpec:
    if problem := zone_problem(spec.time_zone):
        raise Invalid(problem)
    known = {key: function.name for key, function in resolve(agent.service).items()}
    cleaned = replace(
        spec, **_cleaned_parts(spec, known), name=one_line(spec.name, what="The agent's name", max_length=100)
    )
    return replace(cleaned, steps=tuple(replace(step, **_cleaned_parts(step, known)) for step in spec.steps))


def _cleaned_parts(place: AgentSpec | StepSpec, known: dict[str, str]) -> dict[str, Any]:
    if unknown := [name for name in place.functions if name.lower() not in known]:
        raise Invalid(f"There is no function named {', '.join(map(repr, unknown))}.")
    return {
        "prompt": storable_text(clean_text(place.prompt), what="The prompt"),
        "functions": tuple(dict.fromkeys(known[name.lower()] for name in place.functions)),
        "functions_yaml": storable_text(clean_text(place.functions_yaml), what="functions.yaml"),
    }


def _write(actor: Actor, agent: Agent, spec: AgentSpec, note: str) -> None:
    heads = yaml_heads(agent)

    def head_for(step: str, text: str) -> YamlRevision | None:
        head = heads.get(step)
        if text == (head.text if head else ""):
            return head
        last = agent.yaml_revisions.filter(step=step).aggregate(last=Max("number"))["last"] or 0
        return agent.yaml_revisions.create(
            step=step, number=last + 1, text=text, author=actor.label, note=note
        )

    agent.name, agent.prompt, agent.time_zone = spec.name, spec.prompt, spec.time_zone
    agent.transfer = spec.transfer.as_json() if spec.transfer else {}
    agent.yaml = head_for("", spec.functions_yaml)
    agent.revision = (agent.revision or _deleted_revision(agent)) + 1
    agent.save()
    _leave_steps(agent, {step.slug for step in agent.steps.all()} - {step.slug for step in spec.steps})
    agent.steps.all().delete()
    for position, step in enumerate(spec.steps):
        head = head_for(step.slug, step.functions_yaml)
        agent.steps.create(slug=step.slug, position=position, prompt=step.prompt, yaml=head)
    _attach(agent, spec)


def _leave_steps(agent: Agent, deleted: set[str]) -> None:
    """So that a later step of the same name starts with no conversation, and opens on no draft."""
    agent.conversations.filter(step__in=deleted).update(step="")
    set_aside_everyones([yaml_subject(agent.pk, step) for step in deleted])


def _attach(agent: Agent, spec: AgentSpec) -> None:
    agent.attachments.all().delete()
    places = {"": spec.functions, **{step.slug: step.functions for step in spec.steps}}
    Attachment.objects.bulk_create(
        Attachment(agent=agent, step=step, key=name.lower())
        for step, names in places.items()
        for name in names
    )
