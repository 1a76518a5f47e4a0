"""The main job, done by the command as users install it: with the extra `meaning` or without."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.support.api_agent import call, eventually, offer
from tests.support.deployment import SECRET, Remote, bootstrap, sender, set_secret
from tests.support.embedding_model import FOLDER
from tests.support.live import require

REFUNDS = "Return an item within 30 days and we repay the full price."


@pytest.fixture
def shop(web_server):
    return web_server()


@pytest.fixture
def console(shop, start_console):
    installed = require(os.environ.get("TESTS_INSTALLED_AIRSCRIPT"), "TESTS_INSTALLED_AIRSCRIPT")
    settings = {"AIRSCRIPT_EMBEDDING_MODEL": str(FOLDER), "PYTHONPATH": ""}
    return start_console(command=[installed], migrated=False, **settings)


def has_the_extra(console):
    python = Path(console.command[0]).with_name("python")
    return subprocess.run([python, "-m", "pip", "show", "--quiet", "onnxruntime"]).returncode == 0


def call_over_mcp(remote, name):
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name}}
    headers = {"Authorization": f"Bearer {remote.key}", "Accept": "application/json, text/event-stream"}
    return remote.client.post(f"{remote.url}/mcp/desk", json=body, headers=headers).json()["result"]


def ask(remote, query):
    return call(remote, "search_knowledge_base", arguments={"query": query})["reply"]


def test_an_agent_calls_a_function_and_searches(shop, console):
    remote = Remote(console.url, bootstrap(console))
    offer(remote, sender(shop))
    set_secret(remote)
    assert call(remote, "send")["reply"] == "sent"
    assert call_over_mcp(remote, "send")["content"][0]["text"] == "sent"
    assert [SECRET.encode() in request.body for request in shop.requests] == [True, True]

    remote.api("PUT", "/agents/desk", json={"functions": ["search_knowledge_base"]}).raise_for_status()
    remote.api("POST", "/knowledge", json={"title": "Refunds", "text": REFUNDS}).raise_for_status()
    assert REFUNDS in ask(remote, "refund")
    assert REFUNDS not in ask(remote, "money back")

    turned_on = console.run("manage", "search_by_meaning", "on")
    if has_the_extra(console):
        assert turned_on.returncode == 0, turned_on
        eventually(lambda: REFUNDS in ask(remote, "money back"), seconds=60)
    else:
        assert (turned_on.returncode, "[meaning]" in turned_on.stderr) == (1, True), turned_on
        assert REFUNDS in ask(remote, "refund")
