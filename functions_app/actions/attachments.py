"""Keeping agents in step with a function that is renamed, deleted or brought back."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TypedDict

from django.db.models import F

from functions_app.actions.actors import Actor
from functions_app.actions.agents import replace_agent
from functions_app.actions.errors import Invalid
from functions_app.formats.service.agent import AgentSpec
from functions_app.models import Agent, Attachment, Function
from functions_app.queries.agents import spec_of
from functions_app.queries.catalogue import find_function


class Place(TypedDict):
    """Where an agent had a function."""

    agent: int
    # Blank for the agent as a whole.
    step: str
    # Among the functions attached there, which is the order that the model sees.
    position: int


def follow_rename(agents: Sequence[Agent], *, old_key: str, new_key: str) -> None:
    """Moves these agents' attachments to the new name, and drops those that this makes redundant."""
    attached = Attachment.objects.filter(agent__in=agents)
    # A copy and its global become one name again, and an agent may have had both.
    for twin in attached.filter(key=new_key).exclude(key=old_key):
        attached.filter(agent=twin.agent_id, step=twin.step, key=old_key).delete()
    attached.filter(key=old_key).update(key=new_key)
    # An agent that has it as a whole needs it in no step.
    in_every_step = attached.filter(key=new_key, step="").values("agent")
    attached.filter(key=new_key, agent__in=in_every_step).exclude(step="").delete()
    _outdate_forms(agents)


def detach(function: Function, agents: Sequence[Agent]) -> list[Place]:
    """Takes the function from these agents, and says where they had it."""
    attached = Attachment.objects.filter(agent__in=agents)
    keys_by_step: dict[tuple[int, str], list[str]] = defaultdict(list)
    for attachment in attached:
        keys_by_step[attachment.agent_id, attachment.step].append(attachment.key)
    attached.filter(key=function.key).delete()
    _outdate_forms(agents)
    return [
        Place(agent=agent, step=step, position=keys.index(function.key))
        for (agent, step), keys in keys_by_step.items()
        if function.key in keys
    ]


def reattach(actor: Actor, function: Function) -> tuple[list[Agent], list[str]]:
    """Puts a function back where it was. Gives the agents that took it, and a sentence for each miss."""
    places: dict[int, list[Place]] = defaultdict(list)
    for place in function.detached:
        places[place["agent"]].append(place)
    regained = []
    misses = []
    for agent in Agent.objects.filter(pk__in=places).select_related("service"):
        label = agent.label
        if function.is_global:
            label += f" of {agent.service.label}"
        steps = {"", *agent.steps.values_list("slug", flat=True)}
        gone = [place["step"] for place in places[agent.pk] if place["step"] not in steps]
        misses += [f"{label} no longer has the step {step}." for step in gone]
        if len(gone) == len(places[agent.pk]):
            continue
        refusal = _put_back(replace(actor, scope=agent.service), function, agent, places[agent.pk])
        if refusal:
            misses.append(f"{label} did not get it: {refusal}")
        else:
            regained.append(agent)
    return regained, misses


def audit_in_services(actor: Actor, action: str, function: Function, agents: Sequence[Agent]) -> None:
    """Tells each service's log what happened to a global that its agents use."""
    if not function.is_global:
        return
    for service in dict.fromkeys(agent.service for agent in agents):
        slugs = [agent.slug for agent in agents if agent.service == service]
        replace(actor, scope=service).audit(action, function.name, agents=slugs, is_global=True)


def _put_back(actor: Actor, function: Function, agent: Agent, places: Sequence[Place]) -> str | None:
    """Attaches the function, or says why the agent cannot take it."""
    holder = find_function(agent.service, function.name)
    if holder and holder != function and not holder.is_copy_of(function):
        return "its service has a function of that name now."
    try:
        replace_agent(actor, spec=_with_function(spec_of(agent), function.name, places))
    except Invalid as refusal:
        errors = (problem.message for problem in refusal.problems if problem.severity == "error")
        return next(errors, str(refusal))
    return None


def _with_function(spec: AgentSpec, name: str, places: Sequence[Place]) -> AgentSpec:
    """Gives the agent's spec with the function in each of these places that lacks it."""
    positions = {place["step"]: place["position"] for place in places}

    def inserted(names: tuple[str, ...], step: str) -> tuple[str, ...]:
        if step not in positions or name in names:
            return names
        position = positions[step]
        return (*names[:position], name, *names[position:])

    steps = tuple(replace(step, functions=inserted(step.functions, step.slug)) for step in spec.steps)
    return replace(spec, functions=inserted(spec.functions, ""), steps=steps)


def _outdate_forms(agents: Sequence[Agent]) -> None:
    """Makes these agents' open forms stale, since one would put the old list of functions back."""
    Agent.objects.filter(pk__in=[agent.pk for agent in agents]).update(revision=F("revision") + 1)
