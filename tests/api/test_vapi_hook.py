"""Vapi's tool calls, and what goes to its control URL."""

import json
import logging
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from console.api.hooks import vapi_control
from functions_app.actions import live_calls
from functions_app.actions.hand_overs import NOT_HUNG_UP, TRANSFERRED
from functions_app.models import Run
from tests.support.api_agent import eventually
from tests.support.cast import make_pair
from tests.support.servers import Reply
from tests.support.voice_platforms import (
    CONTROL_PATH,
    CUSTOMER,
    HISTORY,
    STAFF,
    ControlUrl,
    require_sdk_types,
    tool_call,
    vapi_message,
)

HOOK = "/agents/desk/hooks/vapi"
SAID = [{"type": "say", "content": "Hold on."}, {"type": "say", "content": "Your code is 42."}]
TRANSFER = {"type": "transfer", "destination": {"type": "number", "number": STAFF}}


def post(desk, message):
    response = desk.api("POST", HOOK, content=json.dumps({"message": message}))
    assert response.status_code == 200, response.text
    return response.json()


def results(desk, *tool_calls, **options):
    return post(desk, vapi_message(*tool_calls, **options))["results"]


def echoed(desk, message):
    [result] = post(desk, message)["results"]
    return json.loads(result["result"])


def last_run(desk):
    return desk.api("GET", f"/runs/{Run.objects.latest('pk').run_id}").json()


def warnings(run):
    return [entry["text"] for entry in run["trace"] if entry["kind"] == "warning"]


def test_a_whole_call_goes_in_order_and_fits_the_sdks_types(phone_desk, control):
    asked = [
        tool_call("echo", "a", text="hi"),
        tool_call("back", "b"),
        tool_call("next", "c"),
        tool_call("escalate", "d"),
        tool_call("hang_up", "e"),
    ]
    message = vapi_message(*asked, control_url=control.url)
    answer = post(phone_desk, message)
    echo, too_early, moved, escalated, ended = answer["results"]
    assert [(each["toolCallId"], each["name"]) for each in answer["results"]] == [
        (each["id"], each["function"]["name"]) for each in asked
    ]
    assert json.loads(echo["result"]) == {"text": "hi", "caller": CUSTOMER, "history": HISTORY}
    assert "next" in too_early["error"] and "result" not in too_early
    assert "Step two." in moved["result"] and "\n" not in moved["result"]
    assert (escalated["result"], ended["result"]) == (TRANSFERRED, NOT_HUNG_UP)
    assert phone_desk.api("GET", "/agents/desk/conversations/c1").json()["ended"]
    [other] = results(phone_desk, tool_call("hang_up"), control_url=control.url, call_id="c2")
    assert other["result"] == "The conversation has ended."
    assert control.orders == [*SAID, TRANSFER, {"type": "end-call"}]
    require_sdk_types(
        ("vapi:ServerMessageToolCalls", message),
        ("vapi:ServerMessageResponseToolCalls", answer),
        *[("vapi:ClientInboundMessage", {"message": order}) for order in control.orders],
    )


def test_every_documented_shape_of_a_tool_call_is_read(phone_desk):
    given = {"text": "hi"}
    schema = {"type": "object", "properties": {"text": {"type": "string"}}}
    shapes = [
        ("toolCallList", {"id": "1", "function": {"name": "echo", "arguments": given}}),
        ("toolCallList", {"id": "2", "name": "echo", "arguments": given}),
        ("toolCallList", {"id": "3", "name": "echo", "parameters": given}),
        ("toolCalls", tool_call("echo", "4", **given)),
        ("toolWithToolCallList", {"name": "echo", "toolCall": {"id": "5", "parameters": given}}),
        (
            "toolWithToolCallList",
            {
                "parameters": schema,
                "toolCall": {"id": "6", "function": {"name": "echo", "parameters": given}},
            },
        ),
        ("toolWithToolCallList", {"function": {"name": "echo"}, "toolCall": {"id": "7", "arguments": given}}),
    ]
    for field, item in shapes:
        message = {field: [item], "call": None, "new": {"field": 1}}
        assert echoed(phone_desk, message) == {"text": "hi", "caller": None, "history": []}, item


def test_a_chat_goes_by_its_session_and_a_sip_caller_by_the_address(phone_desk):
    for turn, name in enumerate(["next", "back"]):
        chat = {"id": f"turn{turn}", "sessionId": "s1"}
        assert "result" in results(phone_desk, tool_call(name), call=None, chat=chat)[0]
    chat = {"id": "t", "messages": [{"role": "assistant", "content": "Hello."}], "input": "Grüß Gott"}
    message = {"toolCallList": [tool_call("echo", text="")], "chat": chat, "customer": {"sipUri": "sip:a@b"}}
    assert echoed(phone_desk, message) == {"text": "", "caller": "sip:a@b", "history": HISTORY}
    assert phone_desk.api("GET", "/agents/desk/conversations/t").status_code == 200


def test_other_messages_are_acknowledged_and_only_a_wrong_set_up_is_an_error(phone_desk):
    report = {"message": vapi_message(tool_call("hang_up"), type="end-of-call-report")}
    assert post(phone_desk, report["message"]) == {}
    for body in (report, {"message": vapi_message(tool_call("hang_up"))}):
        assert phone_desk.api("POST", HOOK, key="air_wrong", json=body).status_code == 401
        assert phone_desk.api("POST", "/agents/absent/hooks/vapi", json=body).status_code == 404
    assert not Run.objects.exists()
    unreadable = {"id": "1", "function": {"name": "echo", "arguments": "{"}}
    asked = [unreadable, tool_call("absent\0"), {"id": "2", "name": "echo", "arguments": {"text": 1}}]
    assert all(each["error"] for each in results(phone_desk, *asked))
    [refused] = results(phone_desk, tool_call("next"), customer={"number": STAFF})
    assert "another caller" in refused["error"]


def test_a_retry_does_nothing_twice_and_an_id_that_recurs_is_no_retry(phone_desk, control):
    message = vapi_message(tool_call("escalate"), control_url=control.url)
    first = post(phone_desk, message)
    message["artifact"]["messages"].append({"role": "user", "message": "Hello?"})
    assert post(phone_desk, message) == first
    assert (control.orders, Run.objects.count()) == ([*SAID, TRANSFER], 1)
    results(phone_desk, tool_call("escalate"), control_url=control.url, call_id="c2")
    assert control.orders == [*SAID, TRANSFER] * 2
    for text in ("one", "two"):
        assert echoed(phone_desk, vapi_message(tool_call("echo", text=text)))["text"] == text


def test_a_message_is_spoken_while_the_function_still_runs(desk, control, slow):
    desk.script(make_pair("wait", f'air.send_interim_message_to_user("Hold on.")\n{slow.fetch}'))
    desk.put(functions=["wait"])
    with ThreadPoolExecutor() as threads:
        answer = threads.submit(results, desk, tool_call("wait"), control_url=control.url)
        eventually(lambda: control.orders == SAID[:1])
        slow.release.set()
    assert answer.result()[0]["result"] == "done"


def test_a_call_that_goes_on_in_the_background_speaks_only_until_its_answer(desk, control, slow):
    code = 'air.send_interim_message_to_user("Hold on.")\nair.continue_in_background("Started.")\n'
    desk.script(make_pair("wait", f'{code}{slow.fetch}\nawait air.send_message_to_user("Too late.")'))
    desk.put(functions=["wait"])
    assert results(desk, tool_call("wait"), control_url=control.url)[0]["result"] == "Started."
    slow.release.set()
    eventually(lambda: "Too late." in json.dumps(last_run(desk)["trace"]))
    assert control.orders == SAID[:1]


def test_a_destination_is_put_into_vapis_terms(phone_desk, control):
    destinations = {
        "sip:desk@pbx.example": {"type": "sip", "sipUri": "sip:desk@pbx.example"},
        "+44 (0)20 7946 0000": {"type": "number", "number": "+442079460000"},
        "+1 415 555 0100, ext. 12": {"type": "number", "number": STAFF, "extension": "12"},
        "204": {"type": "number", "number": "204", "numberE164CheckEnabled": False},
    }
    for typed, destination in destinations.items():
        phone_desk.put(transfer={"enabled": True, "to": typed})
        [result] = results(phone_desk, tool_call("staff", typed), control_url=control.url)
        assert result["result"] == TRANSFERRED
        assert control.orders.pop()["destination"] == destination


@pytest.mark.parametrize(
    ("trouble", "cause"),
    [
        ("none", "no control URL"),
        (500, "500"),
        (307, "redirect"),
        ("slow", " s"),
        ("private", "refused"),
    ],
)
def test_what_the_control_url_does_not_take_is_left_to_the_model(
    phone_desk, web_server, monkeypatch, caplog, trouble, cause
):
    caplog.set_level(logging.DEBUG)
    control = ControlUrl(web_server(allowed=trouble != "private"))
    if trouble == "slow":
        monkeypatch.setattr(vapi_control, "TIMEOUT_SECONDS", 0.2)
        control.server.hang(CONTROL_PATH)
    elif isinstance(trouble, int):
        control.server.route(CONTROL_PATH, control.url, status=trouble, headers={"Location": control.url})
    url = None if trouble == "none" else control.url
    [escalated] = results(phone_desk, tool_call("escalate"), control_url=url)
    run = last_run(phone_desk)
    for words in ("own transfer tool", STAFF, "Hold on.", "Your code is 42."):
        assert words in escalated["result"]
    assert [cause in text for text in warnings(run)] == [True, True]
    [staff] = results(phone_desk, tool_call("staff"), control_url=url)
    [ended] = results(phone_desk, tool_call("hang_up"), control_url=url, call_id="c2")
    assert "being transferred" not in staff["result"] and ended["result"] == NOT_HUNG_UP
    assert "capability" not in json.dumps([run, escalated]) + caplog.text
    assert control.orders == []


def test_a_message_that_was_spoken_is_not_left_to_the_model(phone_desk, control):
    control.server.answer_in_turn(CONTROL_PATH, Reply(), Reply(status=500), Reply())
    [result] = results(phone_desk, tool_call("escalate"), control_url=control.url)
    assert result["result"] == f"Say this to the user, who has not heard it: Your code is 42. {TRANSFERRED}"


@pytest.mark.parametrize("status", [200, 500])
def test_vapi_does_not_hang_up_on_a_transfer_of_the_same_message(phone_desk, control, status):
    control.server.answer_in_turn(CONTROL_PATH, Reply(status=status), Reply())
    _, ended = results(phone_desk, tool_call("staff"), tool_call("hang_up"), control_url=control.url)
    assert [request.json() for request in control.server.requests] == [TRANSFER]
    assert "do not end the call" in ended["result"]
    assert "not told to hang up" in warnings(last_run(phone_desk))[0]


def test_a_call_whose_transfer_failed_can_still_be_ended(phone_desk, control):
    control.server.answer_in_turn(CONTROL_PATH, Reply(status=500), Reply())
    for name in ("staff", "hang_up"):
        results(phone_desk, tool_call(name), control_url=control.url)
    assert [request.json() for request in control.server.requests] == [TRANSFER, {"type": "end-call"}]


@pytest.mark.parametrize("last", ["staff", "hang_up"])
def test_a_message_has_time_to_be_spoken_before_the_line_goes(phone_desk, control, monkeypatch, last):
    monkeypatch.setattr(vapi_control, "LONGEST_PAUSE_SECONDS", 0.5)
    phone_desk.script(make_pair("echo", 'await air.send_message_to_user("Your code is 42. " * 99)'))
    arrivals = []
    control.server.route(CONTROL_PATH, lambda request: arrivals.append(time.monotonic()) or Reply())
    results(phone_desk, tool_call("echo"), tool_call(last), control_url=control.url)
    said, gone = arrivals
    assert gone - said >= 0.5


def test_a_control_url_that_is_no_address_loses_no_run(phone_desk):
    for url in ("no address", "https://[", "https://\0", "https://\ud83d"):
        [result] = results(phone_desk, tool_call("escalate", ""), control_url=url)
        assert "own transfer tool" in result["result"]


@contextmanager
def leaving_early(served, control, name):
    """Sends a tool call, and closes the connection before the control URL has answered."""
    has_left = threading.Event()
    control.server.route(CONTROL_PATH, lambda request: has_left.wait(20) and Reply(delay=0.3))
    body = json.dumps({"message": vapi_message(tool_call(name), control_url=control.url)})
    head = f"POST /api/v1{HOOK} HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {served.key}\r\n"
    with socket.create_connection(("127.0.0.1", served.client.base_url.port)) as connection:
        connection.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
        eventually(lambda: control.server.requests)
        yield
    has_left.set()


def test_the_run_is_kept_when_vapi_hangs_up_on_its_own_request(phone_desk, served, control):
    with leaving_early(served, control, "hang_up"):
        assert not Run.objects.exists()
    eventually(Run.objects.exists)
    assert phone_desk.api("GET", "/agents/desk/conversations/c1").json()["ended"]
    assert results(phone_desk, tool_call("hang_up"), control_url=control.url)[0]["result"]
    assert len(control.server.requests) == 1


def test_a_background_call_outlives_vapis_leaving_during_a_message(phone_desk, served, control):
    code = 'air.send_interim_message_to_user("Hold on.")\nair.continue_in_background("Started.")'
    phone_desk.script(make_pair("echo", code))
    with leaving_early(served, control, "echo"):
        eventually(lambda: live_calls._detached)
    eventually(Run.objects.filter(outcome="ok").exists)
