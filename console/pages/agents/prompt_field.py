"""The prompt field of an agent or a step, with its preview of the model's instructions."""

from typing import Any
from urllib.parse import urlencode

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_POST

from console.links import link
from console.pages.agents import prompt_history
from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_agent
from functions_app.formats.text import clean_text
from functions_app.models import Agent
from functions_app.queries.own_prompts import preview_of
from functions_app.time_zones import zone_problem

# The place of the text in the field, whose problems need no introduction.
IN_THE_FIELD = ""


def agent_field(actor: Actor, form: forms.Form, agent: Agent | None) -> dict[str, Any]:
    """Gives what agents/prompt_field.html needs on the form of an agent, which is None if it is new."""
    query = {}
    history_url = None
    if agent:
        query = {"agent": agent.slug}
        history_url = _history_url(actor, agent, step="")
    return {
        **_agent_preview(actor, agent, form["prompt"].value() or "", form["time_zone"].value() or ""),
        "preview_url": _preview_url(actor, query),
        "history_url": history_url,
    }


def step_field(actor: Actor, form: forms.Form, agent: Agent, step: str = "") -> dict[str, Any]:
    """Gives the same for the form of a step, which is blank if it is new."""
    history_url = None
    if step:
        history_url = _history_url(actor, agent, step)
    return {
        **_step_preview(actor, agent, form["prompt"].value() or ""),
        "preview_url": _preview_url(actor, {"step_of": agent.slug}),
        "history_url": history_url,
    }


@require_POST
def preview(request: HttpRequest, actor: Actor) -> HttpResponse:
    """Answers with the preview of what has been typed."""
    text = request.POST.get("prompt", "")
    time_zone = request.POST.get("time_zone", "")
    if "step_of" in request.GET:
        context = _step_preview(actor, get_agent(actor, request.GET["step_of"]), text)
    elif "agent" in request.GET:
        context = _agent_preview(actor, get_agent(actor, request.GET["agent"]), text, time_zone)
    else:
        context = _agent_preview(actor, None, text, time_zone)
    return render(request, "agents/prompt_preview.html", context)


def _agent_preview(actor: Actor, agent: Agent | None, text: str, time_zone: str) -> dict[str, Any]:
    """Previews an agent's prompt together with its first step's, since a conversation starts there."""
    texts = {IN_THE_FIELD: clean_text(text)}
    first_step = agent.steps.first() if agent else None
    if first_step:
        texts[f"the step {first_step.slug}"] = first_step.prompt
    if zone_problem(time_zone):
        time_zone = agent.time_zone if agent else "UTC"
    return {"preview": preview_of(actor.service, texts, time_zone), "first_step": first_step}


def _step_preview(actor: Actor, agent: Agent, text: str) -> dict[str, Any]:
    texts = {"the agent's prompt": agent.prompt, IN_THE_FIELD: clean_text(text)}
    return {"preview": preview_of(actor.service, texts, agent.time_zone)}


def _preview_url(actor: Actor, query: dict[str, str]) -> str:
    return f"{link(actor, 'preview_instructions')}?{urlencode(query)}"


def _history_url(actor: Actor, agent: Agent, step: str) -> str | None:
    """Gives the address of a prompt's history, or None while that is empty."""
    if not agent.prompt_revisions.filter(step=step).exists():
        return None
    if step:
        return link(actor, "step_prompt_history", agent.slug, step)
    return link(actor, "own_prompt_history", agent.slug)


routes = [path("-/preview/", preview, name="preview_instructions"), *prompt_history.routes]
