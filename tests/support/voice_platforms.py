"""What Vapi, Retell and ElevenLabs send, and a stand-in for Vapi's control URL.

The stand-in follows ClientInboundMessage in Vapi's OpenAPI document (github.com/VapiAI/docs).
"""

import json
import re

import pytest
from jsonschema import Draft202012Validator

from console.api.hooks import vapi_control
from tests.support.cast import make_pair
from tests.support.outside_clients import run_client
from tests.support.paths import ROOT
from tests.support.servers import Reply
from tests.support.yaml_entries import builtin

CUSTOMER, OWN_NUMBER, STAFF = "+14155550177", "+14155550111", "+14155550100"
CONTROL_PATH = "/a-capability-7420f27a/control"
HISTORY = [{"role": "assistant", "content": "Hello."}, {"role": "user", "content": "Grüß Gott"}]
_TEXT, _FLAG = {"type": "string"}, {"type": "boolean"}


def _shape(kind, *required, **properties):
    properties["type"] = {"const": kind}
    return {"properties": properties, "required": ["type", *required], "additionalProperties": False}


_NUMBER = _shape(
    "number",
    "number",
    number={**_TEXT, "minLength": 3, "maxLength": 40},
    extension={**_TEXT, "minLength": 1, "maxLength": 10},
    numberE164CheckEnabled=_FLAG,
)
_ORDERS = [
    _shape("say", content=_TEXT, endCallAfterSpoken=_FLAG, interruptionsEnabled=_FLAG),
    _shape(
        "transfer", content=_TEXT, destination={"oneOf": [_NUMBER, _shape("sip", "sipUri", sipUri=_TEXT)]}
    ),
    _shape("end-call"),
]


class ControlUrl:
    """Keeps each order that it takes in `orders`."""

    def __init__(self, server):
        self.server, self.url, self.orders = server, server.url + CONTROL_PATH, []
        server.route(CONTROL_PATH, self.take)

    def take(self, request):
        if (request.method, request.headers["content-type"]) != ("POST", "application/json"):
            return Reply(status=400)
        order = request.json()
        if not Draft202012Validator({"oneOf": _ORDERS}).is_valid(order):
            return Reply(status=400)
        to = order.get("destination", {})
        is_checked = "number" in to and to.get("numberE164CheckEnabled", True)
        if is_checked and not re.fullmatch(r"\+[1-9][0-9]{1,14}", to["number"]):
            return Reply(status=400)
        self.orders.append(order)
        return Reply({})


@pytest.fixture
def control(web_server, monkeypatch):
    monkeypatch.setattr(vapi_control, "LONGEST_PAUSE_SECONDS", 0)
    return ControlUrl(web_server())


@pytest.fixture
def phone_desk(desk):
    """The agent `desk`, with two steps, transfers, and functions that show what they were given."""
    shown = '{"text": air.args["text"], "caller": air.context["caller"], "history": air.history}'
    desk.script(make_pair("echo", f"air.reply_to_llm({shown})", text="string"))
    speaking = 'air.send_interim_message_to_user("Hold on.")\n'
    speaking += 'await air.send_message_to_user("<b>Your code</b> is 42.")\nair.transfer()'
    desk.script(make_pair("escalate", speaking))
    desk.put(
        functions=["echo", "escalate"],
        functions_yaml=builtin("staff", "human_transfer") + builtin("hang_up", "end_call"),
        steps=[
            {"slug": "one", "prompt": "Step one.", "functions_yaml": builtin("next", "proceed")},
            {"slug": "two", "prompt": "Step two.", "functions_yaml": builtin("back", "proceed", "one")},
        ],
        transfer={"enabled": True, "to": "+1 (415) 555-0100"},
    )
    return desk


def require_sdk_types(*pairs):
    """Each pair is a type of an SDK, as MODULE:NAME, and a value that must be one."""
    run_client(ROOT / "tests" / "clients" / "voice_types.py", input=json.dumps(pairs))


def tool_call(name, id="call_1", /, **arguments):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}


def vapi_message(*tool_calls, control_url=None, call_id="c1", **more):
    times = {"time": 1.0, "secondsFromStart": 0.0}
    spoken = [
        {"role": "system", "message": "Be kind.", **times},
        {"role": "bot", "message": "Hello.", "endTime": 2.0, **times},
        {"role": "user", "message": "Grüß Gott", "endTime": 3.0, **times},
        {"role": "tool_calls", "message": "", "toolCalls": list(tool_calls), **times},
    ]
    moment = "2030-01-01T10:00:00Z"
    call = {"id": call_id, "orgId": "o1", "createdAt": moment, "updatedAt": moment}
    call |= {"type": "outboundPhoneCall", "customer": {"number": CUSTOMER}}
    if control_url:
        call["monitor"] = {"controlUrl": control_url}
    return {
        "type": "tool-calls",
        "toolCallList": list(tool_calls),
        "toolWithToolCallList": [{"type": "function", "toolCall": each} for each in tool_calls],
        "call": call,
        "artifact": {"messages": spoken},
        **more,
    }


def retell_call(call_id="c1", **more):
    words = [{"word": "Hello.", "start": 0.1, "end": 0.5}]
    return {
        "call_id": call_id,
        "call_type": "phone_call",
        "call_status": "ongoing",
        "agent_id": "a1",
        "agent_version": 1,
        "direction": "inbound",
        "from_number": CUSTOMER,
        "to_number": OWN_NUMBER,
        "transcript_object": [
            {"role": "agent", "content": "Hello.", "words": words},
            {"role": "user", "content": "Grüß Gott", "words": []},
        ],
        **more,
    }


def elevenlabs_variables(conversation="c1"):
    entries = [
        {"role": "agent", "message": "Hello."},
        {"role": "user", "message": "Grüß Gott"},
        {"role": "agent", "tool_requests": [{"tool_name": "echo"}]},
    ]
    return {
        "system__conversation_id": conversation,
        "system__caller_id": CUSTOMER,
        "system__called_number": OWN_NUMBER,
        "system__conversation_history": json.dumps({"x-elevenlabs-history": True, "entries": entries}),
    }
