"""Every snippet of the Connect tab, as shown and twice over, against examples/receptionist."""

import json
import subprocess
import sys
from copy import deepcopy

import pytest

from functions_app.formats.schema.samples import SAMPLE_PHONE
from functions_app.models import Conversation
from tests.support import platform_apis
from tests.support.connect_tab import run_curl, shown_for
from tests.support.model_dialects import in_every_dialect
from tests.support.model_server import scripted_model
from tests.support.outside_clients import run_client
from tests.support.paths import ROOT
from tests.support.receptionist import ANSWERS, SAID, WHOLE_CALL, install_receptionist

NOTHING_SENT_HOME = {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "OTEL_SDK_DISABLED": "true",
    "HF_HUB_OFFLINE": "1",
}


@pytest.fixture
def shown(cast, served, calcom, twilio):
    install_receptionist(served, calcom, twilio)
    return lambda client: shown_for(cast, served, "receptionist", client)


@pytest.fixture
def run_twice(cast):
    def run(code, typed="", **env):
        env |= {"AIRSCRIPT_API_KEY": cast.call_key, **NOTHING_SENT_HOME}
        return run_client(ROOT / "tests/clients/run_twice.py", code, typed, env=env)

    return run


def callers():
    return list(Conversation.objects.values_list("caller", flat=True))


def test_curl(cast, served, shown):
    snippets = shown("curl")
    results = [run_curl(cast, served, snippets["call"]) for _ in range(2)]
    assert [result["conversation"]["variables"] for result in results] == [{"caller_name": "Test Caller"}] * 2
    # One command, so that the shell's history repeats all of it.
    assert snippets["call"].startswith("curl ")
    assert callers() == [SAMPLE_PHONE] * 2
    assert "book_slot" in [tool["name"] for tool in run_curl(cast, served, snippets["tools"])["tools"]]


def test_the_mcp_script(shown, run_twice):
    printed = run_twice(shown("mcp")["mcp"])
    assert printed.count("'book_slot'") == printed.count("Saved caller_name.") == 2
    assert callers() == [SAMPLE_PHONE] * 2


def test_the_mcp_settings_lead_through_the_steps(cast, served, shown):
    calls = [turn[0] for turn in WHOLE_CALL if isinstance(turn, list)]
    for _ in range(2):
        settings = shown("mcp")["config"].replace("${AIRSCRIPT_API_KEY}", cast.call_key)
        server = json.loads(settings)["mcpServers"]["receptionist"]
        headers = {"Accept": "application/json, text/event-stream", **server["headers"]}
        for name, arguments in calls:
            params = {"name": name, "arguments": arguments}
            body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
            assert '"isError":false' in served.api("POST", server["url"], None, headers, json=body).text
    assert callers() == [SAMPLE_PHONE] * 2


@pytest.mark.parametrize("client", ["openai", "openai-agents", "langchain", "livekit"])
def test_a_framework_holds_a_whole_call(served, shown, run_twice, web_server, client):
    model = in_every_dialect(scripted_model(web_server(), WHOLE_CALL * 2))
    env = {"OPENAI_BASE_URL": f"{model.url}/v1", "OPENAI_API_KEY": "any", "OPENAI_MODEL": "scripted"}

    printed = run_twice(shown(client)[client], f"{SAID}Are you still there?\n", **env)

    assert (printed.splitlines(), model.turns, model.refusals) == (ANSWERS * 2, [], [])
    assert [run["ok"] for run in served.api("GET", "/runs").json()["items"]] == [True] * 8
    assert (
        list(Conversation.objects.values_list("caller", "step", "ended"))
        == [(SAMPLE_PHONE, "book", True)] * 2
    )
    asked = [request.body.decode() for request in model.requests if request.method == "POST"]
    assert all(text in asked[0] for text in ("bicycle repair shop", "Greet the caller", SAMPLE_PHONE))
    # Just before it looks for a slot, the model has that step's tool and instructions.
    assert all(text in asked[4] for text in ("Find free appointment times", "Offer two or three free times"))


def platform_env(platform, server):
    prefix = platform.upper()
    key = platform_apis.KEY
    return {f"{prefix}_BASE_URL": server.url, f"{prefix}_API_KEY": key, "RETELL_LLM_ID": platform_apis.LLM}


def call_as(platform, tool, arguments):
    """The address, headers and body with which the platform would call a tool that it keeps."""
    if platform == "vapi":
        call = {"id": "t1", "type": "function", "function": {"name": "save_name", "arguments": arguments}}
        message = {"type": "tool-calls", "toolCallList": [call], "call": {"id": "c1"}}
        return tool["server"]["url"], tool["server"]["headers"], {"message": message}
    if platform == "retell":
        return (
            tool["url"],
            tool["headers"],
            {"name": "save_name", "args": arguments, "call": {"call_id": "c1"}},
        )
    schema = tool["tool_config"]["api_schema"]
    assert schema["request_headers"]["X-Own-Numbers"] == platform_apis.OWN_NUMBER
    outbound = {"X-Caller": platform_apis.OWN_NUMBER, "X-Called": SAMPLE_PHONE}
    headers = {**schema["request_headers"], "X-Conversation-Id": "c1", **outbound}
    return schema["url"], headers, arguments


@pytest.mark.parametrize("platform", ["vapi", "retell", "elevenlabs"])
def test_a_platform_gets_each_tool_once_and_can_call_it(cast, served, shown, run_twice, web_server, platform):
    server = getattr(platform_apis, platform)(web_server())
    theirs = deepcopy(server.tools[0])

    printed = run_twice(shown(platform)[platform], **platform_env(platform, server))

    kept, *ours = server.tools
    assert kept == theirs and len(ours) == 8
    assert printed.count("bicycle repair shop") == 2 and cast.call_key not in printed
    [tool] = [tool for tool in ours if '"name": "save_name"' in json.dumps(tool)]
    url, headers, body = call_as(platform, tool, {"caller_name": "A caller"})
    assert "Saved caller_name." in served.api("POST", url, None, headers, json=body).text


def test_a_platform_script_says_why_it_stops(cast, shown, web_server):
    server = platform_apis.retell(web_server())
    server.tools.append({"type": "end_call", "name": "hang_up"})
    env = {"AIRSCRIPT_API_KEY": cast.call_key, **platform_env("retell", server)}

    def complaint(**changes):
        command = [sys.executable, "-c", shown("retell")["retell"]]
        return subprocess.run(command, env=env | changes, capture_output=True, text=True, timeout=120).stderr

    assert "a tool of its own named hang_up" in complaint() and len(server.tools) == 2
    assert 'refused with 401: {"message": "Invalid key."}' in complaint(RETELL_API_KEY="wrong")
