"""Agents: the list, and each one's name, prompt and functions."""

from collections import defaultdict
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils import timezone

from console.links import link
from console.pages.agents.prompt_field import agent_field
from console.pages.forms import posted, refusals_on
from console.pages.functions.provider_fit import step_fits
from console.pages.merging import AgentPartForm
from functions_app.actions.actors import Actor
from functions_app.actions.agents import (
    create_agent,
    delete_agent,
    deletion_refusal,
    get_agent,
    get_toolbox,
    save_agent,
)
from functions_app.actions.errors import Conflict
from functions_app.formats.function.kinds import FUNCTION, PROMPT
from functions_app.models import Agent, Approval, Role, StoredValue
from functions_app.queries.approvals import open_approvals
from functions_app.queries.catalogue import formerly_named, resolve, visible_functions
from functions_app.queries.connections import connected_providers
from functions_app.queries.prompts import include_problems
from functions_app.queries.variables import states_by_agent, variable_states
from functions_app.time_zones import zone_names


class PromptForm(AgentPartForm):
    """The fields that an agent and a step both have."""

    prompt_help = "The model's instructions: who it is, and when to use its functions."

    prompt = forms.CharField(required=False, strip=False, widget=forms.Textarea({"rows": 8}))
    functions = forms.MultipleChoiceField(
        required=False, error_messages={"invalid_choice": "%(value)s was deleted while this page was open."}
    )

    def __init__(self, request: HttpRequest, actor: Actor, initial: dict[str, Any]) -> None:
        super().__init__(posted(request), initial=initial)
        self.service = actor.service
        self.available = resolve(actor.service)
        self.fields["functions"].choices = [(key, key) for key in self.available]  # type: ignore[attr-defined]
        self.fields["prompt"].help_text = self.prompt_help
        if actor.can_edit and visible_functions(actor.service, kind=PROMPT).exists():
            self.fields["prompt"].help_text += " Type {{ to include a named prompt."

    def present_key(self, key: str) -> str:
        """Follows a function that was renamed while the page was open."""
        if key in self.available or FUNCTION.name_problem(key):
            return key
        renamed = formerly_named(self.service, key)
        if renamed is None:
            return key
        return renamed.key

    def function_choices(self) -> list[dict[str, Any]]:
        """Lists the functions to tick, the attached ones in their order, which a save keeps.

        The service's own come next, and the globals last.
        """
        chosen = [key for key in self["functions"].value() or [] if key in self.available]
        others = sorted(self.available.keys() - chosen, key=lambda key: (self.available[key].is_global, key))
        steps = self.initial.get("steps", {})
        return [
            {"function": self.available[key], "chosen": key in chosen, "steps": steps.get(key)}
            for key in chosen + others
        ]


class AgentForm(PromptForm):
    name = forms.CharField(max_length=100)
    time_zone = forms.ChoiceField(
        required=False,
        choices=lambda: [(name, name) for name in zone_names()],
        help_text="For the time that the model is told, and for working hours.",
    )

    def clean_time_zone(self) -> str | None:
        return self.cleaned_data["time_zone"] or None


def initial_of(agent: Agent, step: str = "") -> dict[str, Any]:
    """Gives what a PromptForm starts with, for the agent itself or for one of its steps."""
    keys = []
    other_steps = defaultdict(list)
    for attachment in agent.attachments.all():
        if attachment.step == step:
            keys.append(attachment.key)
        else:
            other_steps[attachment.key].append(attachment.step)
    return {"functions": keys, "steps": other_steps, "base_revision": agent.revision}


def agent_context(agent: Agent) -> dict[str, Any]:
    """Gives what agents/base.html needs, on every tab."""
    return {"agent": agent, "missing_count": sum(state.missing for state in variable_states(agent))}


def agent_list(request: HttpRequest, actor: Actor) -> HttpResponse:
    known = resolve(actor.service)
    rows = []
    for agent, states in states_by_agent(actor.service).items():
        keys = dict.fromkeys(attachment.key for attachment in agent.attachments.all())
        functions = [known[key] for key in keys if key in known]
        lacking = [state for state in states if state.missing]
        to_connect = sum(state.effective.sign_in_id is not None for state in lacking)
        counts = {"missing": len(lacking) - to_connect, "to_connect": to_connect}
        rows.append({"agent": agent, "functions": functions, **counts})
    return render(request, "agents/list.html", {"rows": rows})


def _viewers_zone() -> str:
    name = timezone.get_current_timezone_name()
    if name not in zone_names():
        return "UTC"
    return name


def new(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.require(Role.EDITOR)
    form = AgentForm(request, actor, {"time_zone": _viewers_zone()})
    if form.is_valid():
        with refusals_on(form):
            fields = {name: form.cleaned_data[name] for name in ("name", "prompt", "time_zone", "functions")}
            agent = create_agent(actor, **fields)
            return saved_response(request, actor, agent, form)
    return render(request, "agents/new.html", {"form": form, **agent_field(actor, form, None)})


def edit(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    agent = get_agent(actor, slug)
    own = {"name": agent.name, "prompt": agent.prompt, "time_zone": agent.time_zone}
    form = AgentForm(request, actor, {**initial_of(agent), **own})
    form.merge(agent.pk)
    if form.is_valid():
        with form.saving():
            saved = save_agent(actor, slug=slug, **form.cleaned_data)
            return saved_response(request, actor, saved, form)
    toolbox = get_toolbox(actor, slug)
    declared = [each.definition.name for each in toolbox.functions[""] if each.execution]
    fits = step_fits(toolbox)
    context = {
        **agent_context(agent),
        "form": form,
        "declared": declared,
        "step_fits": fits,
        "all_fit": not any(fit.findings for _step, fit in fits),
    }
    return render(request, "agents/edit.html", context | agent_field(actor, form, agent))


def saved_response(
    request: HttpRequest, actor: Actor, agent: Agent, form: PromptForm, *, then: str = "agent"
) -> HttpResponse:
    """Says that the agent was saved, and leads to the page `then`, or to its variables if any is missing."""
    messages.success(request, f"Saved {agent.label}.")
    # The next page may not be the one that lists them.
    warnings = include_problems(actor.service, form.cleaned_data["prompt"], file="the prompt")
    if warnings:
        messages.warning(request, warnings[0].message)
    if any(state.missing for state in variable_states(agent)):
        return redirect(link(actor, "variables", agent.slug))
    return redirect(link(actor, then, agent.slug))


def delete(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    actor.require(Role.EDITOR)
    agent = get_agent(actor, slug)
    if request.method == "POST":
        if request.POST.get("agent", str(agent.pk)) != str(agent.pk):
            raise Conflict(f"That agent was deleted already. {slug} is now another one, which stays.")
        label = agent.label
        delete_agent(actor, slug=slug)
        messages.success(request, f"Deleted {label}.")
        return redirect(link(actor, "agents"))
    context = {
        "agent": agent,
        "refusal": deletion_refusal(actor, agent),
        "secrets": agent.variables.exclude(secret=None, sign_in=None),
        "providers": connected_providers(agent),
        "stored": StoredValue.objects.filter(agent=agent).count(),
        "approvals": Approval.objects.filter(agent=agent).count(),
        "waiting": open_approvals(actor.service).filter(agent=agent).count(),
    }
    return render(request, "agents/delete.html", context)


routes = [
    path("", agent_list, name="agents"),
    path("-/new/", new, name="new_agent"),
    path("<slug:slug>/", edit, name="agent"),
    path("<slug:slug>/delete/", delete, name="delete_agent"),
]
