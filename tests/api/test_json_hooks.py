"""The hooks of Retell and ElevenLabs, whose models read the whole answer."""

import json

import pytest

from functions_app.actions.hand_overs import NOT_HUNG_UP
from tests.support.api_agent import refusal
from tests.support.cast import make_pair
from tests.support.voice_platforms import (
    CUSTOMER,
    HISTORY,
    OWN_NUMBER,
    STAFF,
    elevenlabs_variables,
    require_sdk_types,
    retell_call,
)

HOOKS = "/agents/desk/hooks"


def retell(desk, name, arguments=None, conversation="c1", caller=CUSTOMER, **more):
    call = retell_call(conversation, **{"from_number": caller, **more})
    body = {"name": name, "args": arguments or {}, "call": call, "new_field": 1}
    return desk.api("POST", f"{HOOKS}/retell", content=json.dumps(body))


def elevenlabs(desk, name, arguments=None, conversation="c1", caller=CUSTOMER):
    headers = {"X-Conversation-Id": conversation.encode(), "X-Caller": caller.encode()}
    transcript = elevenlabs_variables()["system__conversation_history"]
    body = {"system__conversation_history": transcript, **(arguments or {})}
    return desk.api("POST", f"{HOOKS}/elevenlabs/{name}", content=json.dumps(body), headers=headers)


def echoed(response):
    assert response.status_code == 200, response.text
    return json.loads(response.json()["reply"])


either = pytest.mark.parametrize("ask", [retell, elevenlabs])


@either
def test_a_whole_call(phone_desk, ask):
    echo = ask(phone_desk, "echo", {"text": "hi"})
    assert echoed(echo) == {"text": "hi", "caller": CUSTOMER, "history": HISTORY}
    assert set(echo.json()) == {"ok", "reply", "run_id"}
    assert phone_desk.api("GET", f"/runs/{echo.json()['run_id']}").json()["source"] == "api"
    too_early = ask(phone_desk, "back").json()
    assert not too_early["ok"] and "next" in too_early["reply"]
    assert "Step two." in ask(phone_desk, "next").json()["reply"]
    assert ask(phone_desk, "back").json()["ok"]
    staff = ask(phone_desk, "staff").json()
    assert staff["transfer_to"] == STAFF
    assert "own transfer tool" in staff["reply"] and "being transferred" not in staff["reply"]
    assert "has not heard it: Your code is 42.\n\nNo transfer" in ask(phone_desk, "escalate").json()["reply"]
    refused = ask(phone_desk, "next", caller=STAFF)
    assert (refused.status_code, refused.json()["ok"]) == (200, False)
    assert "another caller" in refused.json()["reply"]
    assert ask(phone_desk, "hang_up").json()["reply"] == NOT_HUNG_UP


@either
def test_a_variable_without_a_value_names_nobody(phone_desk, ask):
    for blank in ("", "{{system__caller_id}}", "system__caller_id", "None"):
        assert echoed(ask(phone_desk, "echo", {"text": ""}, blank, blank))["caller"] is None
        assert "named conversation" in ask(phone_desk, "next", conversation=blank).json()["reply"]
    assert echoed(ask(phone_desk, "echo", {"text": ""}, "Å 1", "Zoë"))["caller"] == "Zoë"
    assert phone_desk.api("GET", "/agents/desk/conversations/Å 1").status_code == 200


@pytest.mark.parametrize(("ask", "letter", "most"), [(retell, '"', 15_000), (elevenlabs, "é", 256 * 1024)])
def test_a_long_reply_loses_its_middle_and_not_the_transfer(phone_desk, ask, letter, most):
    phone_desk.script(make_pair("echo", f"air.reply_to_llm('Start' + {letter!r} * 131_000)\nair.transfer()"))
    response = ask(phone_desk, "echo")
    reply = response.json()["reply"]
    assert len(response.content) <= most and response.json()["transfer_to"] == STAFF
    assert reply.startswith("Start") and "left out" in reply and "own transfer tool" in reply


def test_retells_customer_is_the_caller_on_every_kind_of_call(phone_desk):
    outbound = retell_call(direction="outbound", from_number=OWN_NUMBER, to_number=CUSTOMER)
    web = {"call_id": "c2", "call_type": "web_call", "call_status": "ongoing"}
    web |= {"agent_id": "a1", "agent_version": 1, "access_token": "t"}
    for call, caller in [(outbound, CUSTOMER), (web, None), (None, None)]:
        body = {"name": "echo", "args": {"text": ""}, "call": call}
        assert echoed(phone_desk.api("POST", f"{HOOKS}/retell", json=body))["caller"] == caller
    require_sdk_types(("retell.types:PhoneCallResponse", outbound), ("retell.types:WebCallResponse", web))
    arguments_alone = phone_desk.api("POST", f"{HOOKS}/retell", json={"text": ""})
    assert refusal(arguments_alone) == (422, "`name` is required.")


def test_elevenlabs_customer_is_the_end_that_is_not_ours_and_in_doubt_nobody(phone_desk):
    for caller, called, customer in [
        (CUSTOMER, OWN_NUMBER, CUSTOMER),
        (OWN_NUMBER, CUSTOMER, CUSTOMER),
        (CUSTOMER, "", CUSTOMER),
        (OWN_NUMBER, "", None),
        ("", OWN_NUMBER, None),
        (OWN_NUMBER, OWN_NUMBER, None),
        # From a number that was added after the export.
        (STAFF, CUSTOMER, None),
    ]:
        headers = {"X-Caller": caller, "X-Called": called, "X-Own-Numbers": OWN_NUMBER}
        response = phone_desk.api("POST", f"{HOOKS}/elevenlabs/echo", json={"text": ""}, headers=headers)
        assert echoed(response)["caller"] == customer, headers


def test_a_long_transcript_with_a_broken_character_does_not_fail_the_call(phone_desk):
    phone_desk.script(make_pair("echo", "air.reply_to_llm([len(air.history), air.history[-1]])"))
    turns = retell_call()["transcript_object"] * 3000
    turns += [{"role": "user", "content": "Bye \ud83d"}, {"role": "transfer_target", "content": "Yes?"}]
    last = {"role": "user", "content": "Bye \ufffd"}
    assert echoed(retell(phone_desk, "echo", transcript_object=turns)) == [6001, last]


def test_elevenlabs_needs_no_body_header_or_transcript(phone_desk):
    assert phone_desk.api("POST", f"{HOOKS}/elevenlabs/staff").json()["transfer_to"] == STAFF
    for transcript in ("", "{{system__conversation_history}}", "[1]", None, {"entries": [{}]}):
        arguments = {"text": "", "system__conversation_history": transcript}
        assert echoed(elevenlabs(phone_desk, "echo", arguments))["history"] == []
    assert refusal(phone_desk.api("POST", f"{HOOKS}/elevenlabs/echo", json=[1]))[0] == 422
