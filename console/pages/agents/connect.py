"""Connect: snippets that call an agent's functions from outside."""

import json
import secrets
import shlex
from dataclasses import dataclass

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import path

from console.pages.agents.overview import agent_context
from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_agent, get_toolbox
from functions_app.formats.schema.samples import fits, sample_arguments
from functions_app.json_types import JsonObject
from functions_app.models import Role
from functions_app.queries.offered import Offered
from functions_app.runtime.values import Conversation

_SNIPPETS = ("tools.sh", "call.sh", "openai.py", "mcp.py", "mcp.json")


@dataclass(frozen=True)
class Sample:
    """A call of one function, with made-up arguments."""

    name: str
    arguments: JsonObject
    # Whether the made-up arguments pass the function's schema.
    fits: bool
    may_need_conversation: bool


def connect(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    agent = get_agent(actor, slug)
    toolbox = get_toolbox(actor, slug)
    on_offer = toolbox.on_offer(toolbox.placed(Conversation()))
    samples = [_sample(offered) for offered in on_offer.values()]
    context = {**agent_context(agent), "samples": samples, "can_make_keys": actor.role >= Role.ADMIN}
    if samples:
        wanted = request.GET.get("function")
        # The one that was asked for, or else the first whose arguments fit, or else the first.
        sample = max(samples, key=lambda sample: (sample.name == wanted, sample.fits))
        origin = settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")
        # Saving a value or changing step needs a named conversation. A new one starts in the first step.
        names_conversation = bool(toolbox.steps) or sample.may_need_conversation
        context["sample"] = sample
        context["snippets"] = _snippets(origin, agent.slug, sample, names_conversation)
    return render(request, "agents/connect.html", context)


def _sample(offered: Offered) -> Sample:
    definition = offered.definition
    arguments = sample_arguments(definition.parameters)
    may_need_conversation = offered.execution is not None and offered.execution.may_need_conversation
    return Sample(definition.name, arguments, fits(definition.parameters, arguments), may_need_conversation)


def _snippets(origin: str, slug: str, sample: Sample, names_conversation: bool) -> dict[str, str]:
    """Renders the snippets, quoting each value for its language. The page then escapes them as HTML."""
    api = f"{origin}/api/v1/agents/{slug}"
    mcp = f"{origin}/mcp/{slug}"
    named = {}
    if names_conversation:
        named["conversation"] = f"try-{secrets.token_hex(3)}"
    call = json.dumps({"name": sample.name, "arguments": sample.arguments, **named}, ensure_ascii=False)
    question = f"Use {sample.name} with {json.dumps(sample.arguments, ensure_ascii=False)}."
    shell = {"tools": f"{api}/tools?format=openai", "calls": f"{api}/calls", "call": call}
    python = {"api": api, "mcp": mcp, "name": sample.name, "arguments": sample.arguments, "ask": question}
    values = {
        **named,
        "shell": {key: shlex.quote(value) for key, value in shell.items()},
        "python": {key: _python_literal(value) for key, value in python.items()},
        "json": {"slug": json.dumps(slug), "mcp": json.dumps(mcp)},
    }
    return {
        name.replace(".", "_"): str.strip(render_to_string(f"agents/snippets/{name}.txt", values))
        for name in _SNIPPETS
    }


def _python_literal(value: object) -> str:
    text = repr(value)
    if '"' in text or "\\" in text:
        return text
    # Double quotes, like the rest of the snippet, where that changes nothing.
    return text.replace("'", '"')


routes = [path("<slug:slug>/connect/", connect, name="connect")]
