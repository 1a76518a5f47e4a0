"""An agent to call, and programs that call it from outside."""

import os
import subprocess

from functions_app.actions.agents import save_agent
from functions_app.actions.functions import save_function


def support_agent(cast, *pairs):
    for pair in pairs:
        save_function(cast.admin.actor, pair=pair)
    save_agent(cast.admin.actor, slug="support", prompt="Be brief.", functions=[pair.name for pair in pairs])


def run_client(command, cast, served, model=None, **options):
    """Sees nothing of this machine's environment but PATH, so no proxy and no real model."""
    env = {"PATH": os.environ["PATH"], "AIRSCRIPT_URL": served.url, "AIRSCRIPT_API_KEY": cast.call_key}
    if model:
        env |= {"OPENAI_BASE_URL": f"{model.url}/v1", "OPENAI_API_KEY": "any", "OPENAI_MODEL": "scripted"}
    done = subprocess.run(command, env=env, capture_output=True, encoding="utf-8", timeout=120, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def mcp_call(served, key, agent="desk", headers=None):
    """Calls the agent's `greet` over MCP, and gives the HTTP response."""
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "greet", "arguments": {}}}
    headers = {"Accept": "application/json, text/event-stream", **(headers or {})}
    return served.api("POST", f"{served.url}/mcp/{agent}", key, headers, json=body)
