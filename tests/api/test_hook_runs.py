"""What a hook's call leaves behind, when its reply was adapted or its outcome comes late."""

from dataclasses import replace

import pytest

from functions_app.formats.function.pair import check_pair
from functions_app.models import Draft, Run
from functions_app.runtime.saved_tests import run_tests
from tests.support.api_agent import eventually
from tests.support.approving import await_outcome, decide
from tests.support.cast import make_pair
from tests.support.personal import erase, left_by_calls
from tests.support.replaying import counts, replay
from tests.support.voice_platforms import STAFF, retell_call, tool_call, vapi_message

HOOKS = "/agents/desk/hooks"
SAY = 'await air.send_message_to_user("One moment.")\n'


def retell(desk, control_url=None):
    body = {"name": "echo", "args": {}, "call": retell_call()}
    return desk.api("POST", f"{HOOKS}/retell", json=body).json()["reply"]


def vapi(desk, control_url):
    body = {"message": vapi_message(tool_call("echo"), control_url=control_url)}
    return desk.api("POST", f"{HOOKS}/vapi", json=body).json()["results"][0]["result"]


def kept_test(cast, pair, run):
    """Keeps the run as a test, which must pass, and gives its text."""
    assert cast.editor.send(f"/runs/{run.run_id}/keep-as-test/").status_code == 302
    pair = replace(pair, tests=Draft.objects.get().files["tests"])
    [outcome] = run_tests(pair, check_pair(pair))
    assert not outcome.differences
    return pair.tests


def test_the_functions_own_reply_is_shown_masked_kept_and_erased(phone_desk, served, cast, web_server):
    server = web_server()
    server.route("/", {"access_token": "Zebra-fetched-token"})
    body = f'air.reply_to_llm("<b>Zebediah</b> " + await air.http_get("{server.url}/"))\nair.transfer()'
    pair = make_pair("echo", body)
    phone_desk.script(pair)
    assert "Zebra-fetched-token" in retell(phone_desk)
    run = Run.objects.get()
    assert run.trace[-1]["kind"] == "own_reply" and "Zebra" not in left_by_calls()
    page = cast.editor.page(f"/runs/{run.run_id}/")
    assert "own reply" in page and "<b>Zebediah" not in page
    assert counts(replay(served.api, body + "\n# The same.", "echo")) == (1, 0, 0)
    assert "own transfer tool" not in kept_test(cast, pair, run)
    erase(served, text="Zebediah")
    assert "Zebediah" not in left_by_calls()


@pytest.mark.parametrize("ask", [retell, vapi])
def test_a_background_call_hands_over_once_with_its_early_answer(phone_desk, served, cast, control, ask):
    body = f'{SAY}air.transfer()\nair.continue_in_background("Started.")\nair.reply_to_llm("Finished.")'
    pair = make_pair("echo", body)
    phone_desk.script(pair)
    reply = ask(phone_desk, control.url)
    run = eventually(Run.objects.filter(outcome="ok").first)
    assert reply.startswith("Started.") and run.result["reply"] == "Finished."
    if ask is vapi:
        assert "being transferred" in reply and vapi(phone_desk, control.url) == reply
        assert [order["type"] for order in control.orders] == ["say", "transfer"]
    else:
        assert STAFF in reply and "One moment." in reply
    assert counts(replay(served.api, body + "\n# The same.", "echo")) == (1, 0, 0)
    assert "Started." in kept_test(cast, pair, run)


@pytest.mark.parametrize("ask", [retell, vapi])
def test_an_approved_call_gives_no_orders_to_the_phone_call(phone_desk, served, cast, control, ask):
    body = f'{SAY}await air.require_approval("Put through?")\nair.reply_to_llm(air.transfer())'
    pair = make_pair("echo", body)
    phone_desk.script(pair)
    reply = ask(phone_desk, control.url)
    assert reply.startswith("Nothing has been done yet.") and ask(phone_desk, control.url)
    asking = Run.objects.earliest("pk")
    [approval] = served.api("GET", "/approvals").json()["items"]
    decide(served, approval["id"])
    assert await_outcome(served, approval["id"])["outcome"] == "ok"
    assert Run.objects.latest("pk").result["reply"] == "false"
    assert [order["type"] for order in control.orders] == (["say"] if ask is vapi else [])
    same, changed, _ = counts(replay(served.api, body + "\n# The same.", "echo"))
    assert same and not changed
    assert "Put through?" in kept_test(cast, pair, asking)
