"""Connect: snippets that call an agent's functions from outside."""

import json
import secrets
import shlex
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import path

from console.pages.agents.overview import agent_context
from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_agent, get_toolbox
from functions_app.formats.functions_yaml.function import Builtin
from functions_app.formats.schema.samples import fits, sample_arguments
from functions_app.models import Role
from functions_app.queries.toolbox import Offered
from functions_app.runtime.values import Conversation

_SNIPPETS = ("tools.sh", "call.sh", "openai.py", "mcp.py", "mcp.json")


@dataclass(frozen=True)
class Sample:
    name: str
    arguments: dict[str, Any]
    fits: bool
    is_builtin: bool


def connect(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    agent = get_agent(actor, slug)
    toolbox = get_toolbox(actor, slug)
    samples = list(map(_sample, toolbox.on_offer(toolbox.placed(Conversation())).values()))
    context = {**agent_context(agent), "samples": samples, "can_make_keys": actor.role >= Role.ADMIN}
    if samples:
        wanted = request.GET.get("function")
        sample = max(samples, key=lambda each: (each.name == wanted, each.fits))
        origin = settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")
        steers = bool(toolbox.steps) or sample.is_builtin
        context |= {"sample": sample, "snippets": _snippets(origin, agent.slug, sample, steers)}
    return render(request, "agents/connect.html", context)


def _sample(offered: Offered) -> Sample:
    definition = offered.definition
    arguments = sample_arguments(definition.parameters)
    is_builtin = isinstance(offered.execution, Builtin)
    return Sample(definition.name, arguments, fits(definition.parameters, arguments), is_builtin)


def _snippets(origin: str, slug: str, sample: Sample, steers: bool) -> dict[str, str]:
    """Each value is quoted here for the language that it goes into. The page then escapes it as HTML."""
    api, mcp = f"{origin}/api/v1/agents/{slug}", f"{origin}/mcp/{slug}"
    # Saving a value or changing step needs a named conversation. A new one starts in the first step.
    named = {"conversation": f"try-{secrets.token_hex(3)}"} if steers else {}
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
    # Double quotes, like the rest of the snippet, where that changes nothing.
    return text if '"' in text or "\\" in text else text.replace("'", '"')


routes = [path("<slug:slug>/connect/", connect, name="connect")]
