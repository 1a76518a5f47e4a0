"""The tools route in the voice platforms' formats."""

import json
from dataclasses import replace

import pytest

from functions_app.formats.providers import voice
from functions_app.limits import limits
from tests.support.api_desk import Desk
from tests.support.cast import make_pair

VOICE = ("vapi", "retell", "elevenlabs")
TOOLS = "/agents/desk/tools"
BEARER = {"Authorization": "Bearer YOUR_AIRSCRIPT_API_KEY"}
PROMPT = "Greet {{customer_name}}."


@pytest.fixture
def desk(served):
    desk = Desk(served)
    desk.script(make_pair(body='air.save_variable("said", air.args["word"])', word="string"))
    desk.script(make_pair("pay"))
    steps = [{"slug": name, "functions": [name], "functions_yaml": ""} for name in ("greet", "pay")]
    desk.put(prompt=PROMPT, time_zone="America/New_York", steps=steps)
    return desk


def first_tools(desk):
    return [desk.tools("", format=format)["tools"][0] for format in VOICE]


def test_each_tool_says_how_to_call_the_console(desk, served):
    hooks = f"{served.url}/api/v1/agents/desk/hooks"
    vapi, retell, elevenlabs = first_tools(desk)
    assert vapi["server"] == {"url": f"{hooks}/vapi", "headers": BEARER, "timeoutSeconds": 45}
    assert (retell["url"], retell["headers"], retell["timeout_ms"]) == (f"{hooks}/retell", BEARER, 45_000)
    assert retell["response_variables"] == {"transfer_to": "transfer_to"}
    request = elevenlabs["tool_config"]["api_schema"]
    assert request["url"] == f"{hooks}/elevenlabs/greet"
    assert request["request_headers"] == {
        **BEARER,
        "X-Conversation-Id": {"variable_name": "system__conversation_id"},
        "X-Caller": {"variable_name": "system__caller_id"},
    }
    assert list(request["request_body_schema"]["properties"]) == ["word", "system__conversation_history"]
    assert elevenlabs["tool_config"]["assignments"][0]["value_path"] == "transfer_to"
    assert served.key not in json.dumps([vapi, retell, elevenlabs])


def test_tools_follow_the_public_url_the_time_limit_and_a_platform_key(desk, served, settings, monkeypatch):
    settings.PUBLIC_URL = "https://console.example.com"
    monkeypatch.setattr(voice, "limits", lambda: replace(limits(), call_seconds=400))
    vapi, retell, elevenlabs = first_tools(desk)
    assert vapi["server"]["url"] == "https://console.example.com/api/v1/agents/desk/hooks/vapi"
    assert vapi["server"]["timeoutSeconds"] == elevenlabs["tool_config"]["response_timeout_secs"] == 300
    assert retell["timeout_ms"] == 415_000
    tools = served.in_service("acme", "GET", f"{TOOLS}?format=retell").json()["tools"]
    assert tools[0]["headers"] == {**BEARER, "X-Service": "acme"}


def test_only_the_voice_formats_list_every_step_by_default(desk):
    assert [len(desk.tools("", format=format)["tools"]) for format in VOICE] == [2, 2, 2]
    assert desk.names("", format="retell", steps="current") == ["greet"]
    assert desk.names("", format="openai-realtime") == ["greet"]


def test_instructions_leave_the_time_and_the_caller_to_the_platform(desk):
    vapi, retell, elevenlabs = (desk.tools("", format=format)["instructions"] for format in VOICE)
    assert vapi == (
        f"{PROMPT}\n\n## Context\nCaller: {{{{customer.number}}}}\n"
        'Date and time: {{"now" | date: "%A %Y-%m-%d %H:%M", "America/New_York"}} (America/New_York)'
    )
    assert "{{user_number}}" in retell and "{{current_time_America/New_York}}" in retell
    assert all(part in elevenlabs for part in ("{{system__caller_id}}", "{{system__time_utc}}", "New_York"))
    either_way = desk.tools("", format="elevenlabs", own_numbers="+1 415 555 0111")["instructions"]
    assert "{{system__called_number}} is not a number of ours (+14155550111)" in either_way
    assert desk.api("GET", f"{TOOLS}?format=elevenlabs&own_numbers={{{{secret}}}}").status_code == 422


def test_instructions_for_one_conversation_are_filled_in_and_its_words_stay_text(desk):
    assert desk.call("greet", {"word": "{{secret}}"}, caller="+14155550177")["ok"]
    instructions = desk.tools(format="vapi")["instructions"]
    assert instructions.startswith(f"{PROMPT}\n\n## Context\nCaller: +14155550177\n")
    assert instructions.endswith('said: "{ {secret}}"')
