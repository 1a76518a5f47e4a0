"""Approvals whose calls hold a secret: nothing shows or stores it in the clear, yet the function gets it."""

import json

import pytest

from functions_app.actions.frozen_calls import delete_approvals
from functions_app.models import Approval
from tests.support.api_agent import offer, refusal
from tests.support.approving import ask, decide, instructions, open_shop, payments, read
from tests.support.cast import make_pair
from vault.models import Secret

SECRET = "hush-4f9a71-value"
PASSWORD = "tulip-82-ladder"
ARGUMENTS = {"pin": SECRET, "password": PASSWORD}
HISTORY = [{"role": "user", "content": f"It is {PASSWORD}, or {SECRET}."}]


@pytest.fixture
def shop(served, web_server):
    shop = open_shop(web_server())
    body = (
        "await air.require_approval(f\"Use {air.get_config('api_key')} and {air.args['password']}\")\n"
        f'await air.http_post("{shop.url}/pay", json=[air.args, air.history])\n'
        'air.reply_to_llm(air.get_config("api_key"))'
    )
    offer(served, make_pair("refund", body, pin="string", password="string"))
    served.api("PUT", "/agents/desk/variables/api_key", json={"value": SECRET}).raise_for_status()
    return shop


def sealed():
    return Secret.objects.filter(owner__contains="/approval/")


def test_only_the_function_gets_the_real_values(served, shop, cast):
    id = ask(served, arguments=ARGUMENTS, history=HISTORY)
    assert ask(served, arguments=ARGUMENTS) == id
    stored = json.dumps(list(Approval.objects.values()), default=str)
    page = cast.editor.page(f"/approvals/{id}/")

    seen = stored + page + json.dumps([read(served, id), decide(served, id)])

    assert SECRET not in seen
    assert PASSWORD not in seen
    assert payments(shop) == [[ARGUMENTS, HISTORY]]
    assert not sealed()


def test_the_history_is_masked_although_the_function_never_reads_it(served, cast):
    body = f'await air.store.set("pin", "{SECRET}", secret=True)\nawait air.require_approval("Go on?")'
    offer(served, make_pair("refund", body, order="string"))
    history = [
        {"role": "user", "content": f"My PIN is {SECRET}."},
        {"role": "assistant", "content": json.dumps({"password": PASSWORD})},
    ]

    ask(served, history=history)

    shown = json.dumps(Approval.objects.get().history)
    assert "My PIN is" in shown and SECRET not in shown and PASSWORD not in shown


def test_a_credential_in_the_outcome_stays_out_of_the_conversation(served, shop):
    shop.route("/login", {"access_token": PASSWORD})
    body = f'await air.require_approval("Go on?")\nair.reply_to_llm(await air.http_get("{shop.url}/login"))'
    offer(served, make_pair("refund", body, order="string"))

    decide(served, ask(served))

    assert "access_token" in instructions(served) and PASSWORD not in instructions(served)


def test_a_lost_key_refuses_the_approval_and_says_why(served, shop):
    id = ask(served, arguments=ARGUMENTS)
    key_id = sealed().get().key_id
    sealed().update(key_id="lost")

    status, message = refusal(served.api("POST", f"/approvals/{id}/approve"))

    assert (status, read(served, id)["status"], payments(shop)) == (409, "waiting", [])
    assert "bring the key back" in message
    sealed().update(key_id=key_id)
    assert decide(served, id)["outcome"] == "ok"


def test_the_vault_keeps_nothing_of_one_that_is_declined_or_deleted(served, shop):
    declined, deleted, _ = (ask(served, arguments=ARGUMENTS, conversation=name) for name in "abc")

    decide(served, declined, "decline")
    assert sealed().count() == 2
    delete_approvals(Approval.objects.filter(approval_id=deleted))
    assert sealed().count() == 1
    served.api("DELETE", "/agents/desk").raise_for_status()
    assert not sealed()
