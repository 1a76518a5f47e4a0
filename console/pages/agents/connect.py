"""Connect: for one client, framework or voice platform, the snippets that call an agent's functions."""

import json
import secrets
import shlex
from dataclasses import dataclass
from urllib.parse import urlsplit

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import path

from console.accounts import public_link
from console.pages.agents.overview import agent_context
from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_agent, get_toolbox
from functions_app.formats.providers.hooks import KEY_PLACEHOLDER
from functions_app.formats.schema.samples import SAMPLE_PHONE
from functions_app.models import Role
from functions_app.outbound.addresses import is_public, parse_address
from functions_app.queries.dead_ends import dead_ends_of
from functions_app.queries.sample_calls import SampleCall, sample_calls


@dataclass(frozen=True)
class Client:
    """Something that can call an agent. `agents/connect/KIND.html` presents its snippets."""

    id: str
    label: str
    group: str
    kind: str
    # Under agents/snippets/, without `.txt`.
    snippets: tuple[str, ...]
    # What `pip install` needs.
    packages: str = ""
    # The environment variables that its snippets read, besides the console's key.
    variables: tuple[str, ...] = ()


def _framework(id: str, label: str, packages: str) -> Client:
    variables = ("OPENAI_API_KEY", "OPENAI_MODEL")
    return Client(id, label, "Python frameworks", "chat", (f"{id}.py",), packages, variables)


def _platform(id: str, label: str, *variables: str) -> Client:
    return Client(id, label, "Voice platforms", "platform", (f"{id}.py",), "httpx2", variables)


CLIENTS = (
    Client("curl", "curl", "Any client", "curl", ("call.sh", "tools.sh")),
    Client("mcp", "MCP", "Any client", "mcp", ("mcp.json", "mcp.py"), "mcp"),
    _platform("vapi", "Vapi", "VAPI_API_KEY"),
    _platform("retell", "Retell", "RETELL_API_KEY", "RETELL_LLM_ID"),
    _platform("elevenlabs", "ElevenLabs", "ELEVENLABS_API_KEY"),
    _framework("openai", "OpenAI SDK", "openai httpx2"),
    _framework("openai-agents", "OpenAI Agents SDK", "openai-agents httpx2"),
    _framework("langchain", "LangChain", '"langchain[mcp,openai]" httpx2'),
    _framework("livekit", "LiveKit Agents", '"livekit-agents[mcp,openai]" httpx2'),
)
_PRIVATE_SUFFIXES = (".localhost", ".local", ".internal", ".lan", ".home.arpa", ".test")


def connect(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    agent = get_agent(actor, slug)
    toolbox = get_toolbox(actor, slug)
    client = next((each for each in CLIENTS if each.id == request.GET.get("client")), CLIENTS[0])
    samples = sample_calls(toolbox)
    wanted = request.GET.get("function")
    sample = max(samples, key=lambda sample: (sample.name == wanted, sample.merit), default=None)
    origin = public_link(request, "/").rstrip("/")
    context = {
        **agent_context(agent),
        "has_functions": any(toolbox.functions.values()),
        "dead_ends": dead_ends_of(agent, toolbox.spec).items(),
        "can_make_keys": actor.role >= Role.ADMIN,
        "clients": CLIENTS,
        "client": client,
        "panel": f"agents/connect/{client.kind}.html",
        "samples": samples,
        "sample": sample,
        "caller": SAMPLE_PHONE,
        "origin": origin,
        "is_private": _is_private(origin),
        "setup": _setup(client),
        "snippets": _snippets(client, origin, agent.slug, sample),
    }
    return render(request, "agents/connect.html", context)


def _is_private(origin: str) -> bool:
    """Says whether the address is plainly not on the internet. A name is not looked up."""
    host = (urlsplit(origin).hostname or "").rstrip(".")
    address = parse_address(host)
    if address is not None:
        return not is_public(address)
    return "." not in host or host.endswith(_PRIVATE_SUFFIXES)


def _setup(client: Client) -> str:
    lines = [f"export {name}=..." for name in ("AIRSCRIPT_API_KEY", *client.variables)]
    if client.packages:
        lines.insert(0, f"pip install {client.packages}")
    return "\n".join(lines)


def _snippets(client: Client, origin: str, slug: str, sample: SampleCall | None) -> list[str]:
    """Renders the snippets, quoting each value for its language. The page then escapes them as HTML."""
    api = f"{origin}/api/v1/agents/{slug}"
    # MCP clients list their tools once, so they need those of every step.
    mcp = f"{origin}/mcp/{slug}?steps=all"
    shell = {"tools": f"{api}/tools?format=openai&steps=all", "calls": f"{api}/calls"}
    python: dict[str, object] = {"api": api, "mcp": mcp, "slug": slug, "caller": SAMPLE_PHONE}
    if sample is not None:
        shell["call"] = _start_of_body(sample)
        python |= {"name": sample.name, "arguments": sample.arguments}
    settings = {
        "slug": slug,
        "mcp": mcp,
        "caller": SAMPLE_PHONE,
        "conversation": f"mcp-{secrets.token_hex(4)}",
    }
    values = {
        "key_placeholder": KEY_PLACEHOLDER,
        "shell": {key: shlex.quote(value) for key, value in shell.items()},
        "python": {key: _python_literal(value) for key, value in python.items()},
        "json": {key: json.dumps(value) for key, value in settings.items()},
    }
    return [str.strip(render_to_string(f"agents/snippets/{name}.txt", values)) for name in client.snippets]


def _start_of_body(sample: SampleCall) -> str:
    """Writes a call's JSON, one field a line, up to where the shell adds its conversation."""
    fields = {"name": sample.name, "arguments": sample.arguments, "caller": SAMPLE_PHONE}
    lines = [f'"{name}": {json.dumps(value, ensure_ascii=False)},' for name, value in fields.items()]
    return "\n    ".join(["{", *lines, '"conversation": "'])


def _python_literal(value: object) -> str:
    text = repr(value)
    if '"' in text or "\\" in text:
        return text
    # Double quotes, like the rest of the snippet, where that changes nothing.
    return text.replace("'", '"')


routes = [path("<slug:slug>/connect/", connect, name="connect")]
