"""Creating, changing and deleting agents, with their steps and functions.yaml files."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

from django.db.models import Max
from django.utils.text import get_text_list

from functions_app.actions.actors import Actor
from functions_app.actions.agent_changes import changes_between
from functions_app.actions.drafts import set_aside_everyones, yaml_subject
from functions_app.actions.errors import Conflict, Forbidden, Invalid, NotFound
from functions_app.actions.inputs import free_slug, note_text, one_line, require_slug, storable_text
from functions_app.actions.keys import drop_from_keys
from functions_app.actions.prompt_revisions import add_prompt_revisions
from functions_app.actions.sign_in_rows import erase_sign_ins
from functions_app.actions.stored_values import delete_values_of
from functions_app.actions.variables import create_missing_variables
from functions_app.formats.service.agent import AgentSpec, StepSpec, with_yaml
from functions_app.formats.service.agent_checks import SLUG
from functions_app.formats.service.transfer import Transfer
from functions_app.formats.text import clean_text
from functions_app.models import Agent, Attachment, PromptRevision, YamlRevision
from functions_app.problems import has_errors
from functions_app.queries.agents import agent_problems, spec_of, with_prompt, yaml_heads
from functions_app.queries.catalogue import visible_functions
from functions_app.queries.connections import connected_providers
from functions_app.queries.own_prompts import own_prompt_problems
from functions_app.queries.toolbox import Toolbox, find_toolbox
from functions_app.time_zones import zone_problem
from vault.store import discard

NO_SUCH_AGENT = "There is no such agent."

AgentOrStep = TypeVar("AgentOrStep", AgentSpec, StepSpec)


def get_agent(actor: Actor, slug: str, *, step: str = "") -> Agent:
    """Gives an agent of the actor's service. With `step`, the agent must also have that step."""
    if not SLUG.fullmatch(slug):
        raise NotFound(NO_SUCH_AGENT)
    agent = actor.service.agents.filter(slug=slug).first()
    if agent is None:
        raise NotFound(NO_SUCH_AGENT)
    if step and not agent.steps.filter(slug=step).exists():
        raise NotFound("There is no such step.")
    return agent


def get_toolbox(actor: Actor, slug: str) -> Toolbox:
    """Gives all that an agent's calls need: its functions, variables and connections."""
    toolbox = find_toolbox(actor.service, slug)
    if toolbox is None:
        raise NotFound(NO_SUCH_AGENT)
    return toolbox


def create_agent(actor: Actor, *, name: str, **parts: Any) -> Agent:
    """Creates an agent under a free slug made from its name. `parts` are the keywords of `save_agent`."""
    with actor.writing():
        slug = free_slug(name, actor.service.agents.all(), fallback="agent")
        return save_agent(actor, slug=slug, name=name, **parts)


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
    """Changes the given parts of an agent, and leaves alone those that are None. Creates it if absent."""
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
        agent = _get_or_create(actor, slug)
        _require_fresh(agent, base_revision)
        changes = {part: value for part, value in given.items() if value is not None}
        return replace_agent(actor, spec=replace(spec_of(agent), **changes), note=note)


def save_yaml(
    actor: Actor, *, agent: Agent, step: str = "", text: str, note: str = "", base_revision: int | None = None
) -> YamlRevision | None:
    """Saves the functions.yaml of an agent or of its step, and gives the file's current revision.

    `base_revision` is the file's own, so that two people can work on two steps. 0 means no file yet.
    """
    with actor.writing():
        current = get_agent(actor, agent.slug, step=step)
        # A new agent under the same slug counts its files' revisions from 1 again.
        if current != agent:
            raise _replaced_meanwhile(current)
        spec = spec_of(current)
        _require_fresh_yaml(yaml_heads(current).get(step), base_revision, text)
        saved = replace_agent(actor, spec=with_yaml(spec, step, text), note=note)
        return yaml_heads(saved).get(step)


def get_prompt_revision(actor: Actor, *, slug: str, step: str, number: int) -> PromptRevision:
    """Gives a revision of the agent's own prompt, or of its step's."""
    revision = get_agent(actor, slug, step=step).prompt_revisions.filter(step=step, number=number).first()
    if revision is None:
        raise NotFound("There is no such revision.")
    return revision


def restore_prompt(actor: Actor, *, revision: PromptRevision, base_revision: int) -> None:
    """Saves an old revision of an agent's or a step's own prompt as a new one.

    `base_revision` is the prompt's own, so that a change to the rest of the agent is no conflict.
    """
    with actor.writing():
        agent = get_agent(actor, revision.agent.slug, step=revision.step)
        if agent != revision.agent:
            raise _replaced_meanwhile(agent)
        latest = agent.prompt_revisions.filter(step=revision.step)[0]
        # Restoring the very text that someone else saved overwrites nothing.
        if latest.number != base_revision and latest.text != revision.text:
            raise Conflict(f"This prompt has changed since you opened it, and is now at {latest}.")
        spec = with_prompt(spec_of(agent), revision.step, revision.text)
        replace_agent(actor, spec=spec, note=f"Restored {revision}")


def replace_agent(actor: Actor, *, spec: AgentSpec, note: str = "", checked: bool = True) -> Agent:
    """Makes the stored agent exactly `spec`, creating it if absent. If it is so already, writes nothing.

    `checked` is False for a copy of a stored agent, which lacks the connections that its files need.
    """
    with actor.writing():
        agent = _get_or_create(actor, spec.slug)
        spec = _cleaned(agent, spec)
        before = spec_of(agent)
        is_new = not agent.revision
        if spec == before and not is_new:
            return agent
        if checked:
            _require_no_errors(agent, spec, before)
        note = note_text(note)
        _write(actor, agent, spec, note)
        add_prompt_revisions(actor, agent, before=before, after=spec, note=note)
        create_missing_variables([agent])
        detail = changes_between(before, spec)
        if is_new:
            detail = {part: value for part, value in detail.items() if not part.startswith("old_")}
            detail["created"] = True
        actor.audit("agent.save", spec.slug, revision=agent.revision, **detail)
        return agent


def delete_agent(actor: Actor, *, slug: str) -> None:
    """Deletes an agent with its secrets and stored values. DeletedAgent keeps its last revision number."""
    with actor.writing():
        agent = get_agent(actor, slug)
        if refusal := deletion_refusal(actor, agent):
            raise Forbidden(refusal)
        delete_values_of(agent)
        discard(agent.vault_owner)
        erase_sign_ins(agent.variables.all())
        drop_from_keys(agent)
        agent.delete()
        actor.service.deleted_agents.update_or_create(slug=slug, defaults={"revision": agent.revision})
        actor.audit("agent.delete", slug, name=agent.name)


def deletion_refusal(actor: Actor, agent: Agent) -> str | None:
    """Says why the actor may not delete the agent, or gives None if they may.

    Deleting it and making it again would lift its locks and drop its connections, which only admins may.
    """
    if actor.can_administer:
        return None
    guarded = [f"the lock on {variable.name}" for variable in agent.variables.all() if variable.lock]
    guarded += [f"its {label} connection" for label in connected_providers(agent)]
    if not guarded:
        return None
    removed = get_text_list([*guarded], "and")
    return f"Only a service admin can delete {agent.label}, because that removes {removed}."


def _require_no_errors(agent: Agent, spec: AgentSpec, stored: AgentSpec) -> None:
    problems = agent_problems(spec, agent) + own_prompt_problems(agent.service, spec, stored=stored)
    if has_errors(problems):
        raise Invalid(f"{spec.name} has errors to mend first.", problems)


def _require_fresh(agent: Agent, base_revision: int | None) -> None:
    if base_revision is None or base_revision == agent.revision:
        return
    opened_a_deleted_agent = 0 < base_revision <= _deleted_revision(agent)
    if not opened_a_deleted_agent:
        raise Conflict("This agent has changed since you opened it.")
    if agent.revision:
        raise _replaced_meanwhile(agent)
    raise Conflict("This agent was deleted since you opened it.")


def _require_fresh_yaml(head: YamlRevision | None, base_revision: int | None, text: str) -> None:
    if head is None or base_revision in (None, head.number):
        return
    # Saving the very text that someone else saved overwrites nothing.
    if head.text != clean_text(text):
        raise Conflict(f"This file has changed since you opened it, and is now at {head}.")


def _replaced_meanwhile(agent: Agent) -> Conflict:
    return Conflict(f"The agent that you opened was deleted, and {agent.slug} is now another one.")


def _deleted_revision(agent: Agent) -> int:
    """Gives the last revision of the agent that had this slug before, or 0."""
    deleted = agent.service.deleted_agents.filter(slug=agent.slug).first()
    if deleted is None:
        return 0
    return deleted.revision


def _get_or_create(actor: Actor, slug: str) -> Agent:
    require_slug(slug)
    agent, _ = actor.service.agents.get_or_create(slug=slug, defaults={"name": slug})
    return agent


def _cleaned(agent: Agent, spec: AgentSpec) -> AgentSpec:
    """Gives the spec as it would be stored, or raises Invalid."""
    if problem := zone_problem(spec.time_zone):
        raise Invalid(problem)
    names_by_key = dict(visible_functions(agent.service).values_list("key", "name"))
    spec = _with_clean_contents(spec, names_by_key)
    name = one_line(spec.name, what="The agent's name", max_length=100)
    steps = tuple(_with_clean_contents(step, names_by_key) for step in spec.steps)
    return replace(spec, name=name, steps=steps)


def _with_clean_contents(spec: AgentOrStep, names_by_key: dict[str, str]) -> AgentOrStep:
    """Cleans what an agent and a step both have. Each function comes once, spelt as it is stored."""
    if unknown := [name for name in spec.functions if name.lower() not in names_by_key]:
        raise Invalid(f"There is no function named {', '.join(map(repr, unknown))}.")
    names = [names_by_key[name.lower()] for name in spec.functions]
    return replace(
        spec,
        prompt=storable_text(clean_text(spec.prompt), what="The prompt"),
        functions=tuple(dict.fromkeys(names)),
        functions_yaml=storable_text(clean_text(spec.functions_yaml), what="functions.yaml"),
    )


def _write(actor: Actor, agent: Agent, spec: AgentSpec, note: str) -> None:
    heads = yaml_heads(agent)

    def revision_for(step: str, text: str) -> YamlRevision | None:
        """Gives the file's current revision if it has this text, and otherwise adds one."""
        head = heads.get(step)
        stored_text = head.text if head else ""
        if text == stored_text:
            return head
        last = agent.yaml_revisions.filter(step=step).aggregate(last=Max("number"))["last"] or 0
        return agent.yaml_revisions.create(
            step=step, number=last + 1, text=text, author=actor.label, note=note
        )

    agent.name = spec.name
    agent.prompt = spec.prompt
    agent.time_zone = spec.time_zone
    agent.transfer = spec.transfer.as_json() if spec.transfer else {}
    agent.yaml = revision_for("", spec.functions_yaml)
    agent.revision = (agent.revision or _deleted_revision(agent)) + 1
    agent.save()
    _release_deleted_steps(agent, spec)
    agent.steps.all().delete()
    for position, step in enumerate(spec.steps):
        yaml = revision_for(step.slug, step.functions_yaml)
        agent.steps.create(slug=step.slug, position=position, prompt=step.prompt, yaml=yaml)
    _attach(agent, spec)


def _release_deleted_steps(agent: Agent, spec: AgentSpec) -> None:
    """Takes conversations out of the steps that `spec` lacks, and sets those steps' drafts aside.

    A later step of the same name then starts with no conversation, and opens on no draft.
    """
    deleted = {step.slug for step in agent.steps.all()} - {step.slug for step in spec.steps}
    agent.conversations.filter(step__in=deleted).update(step="")
    set_aside_everyones([yaml_subject(agent.pk, step) for step in deleted])


def _attach(agent: Agent, spec: AgentSpec) -> None:
    """Gives the agent and its steps the functions of `spec`. It rewrites only from the first difference."""
    wanted = [("", name.lower()) for name in spec.functions]
    for step in spec.steps:
        wanted += [(step.slug, name.lower()) for name in step.functions]
    stored = agent.attachments.values_list("pk", "step", "key")
    last_kept, kept = 0, 0
    for (pk, slug, key), place in zip(stored, wanted, strict=False):
        if (slug, key) != place:
            break
        last_kept, kept = pk, kept + 1
    agent.attachments.filter(pk__gt=last_kept).delete()
    Attachment.objects.bulk_create(Attachment(agent=agent, step=slug, key=key) for slug, key in wanted[kept:])
