"""Texts through Twilio, and the local Twilio held to its published description."""

import asyncio
import json
from base64 import b64encode
from urllib.parse import parse_qsl

import httpx2
import jsonschema
import pytest

from functions_app.actions.rehearsals import rehearse_yaml_function
from functions_app.actions.variables import VariableChange, change_variables
from functions_app.integrations import exchange
from functions_app.models import Agent, Conversation
from tests.support.acting import assert_has_not_acted, assert_may_have_acted, silent_server
from tests.support.connected_desk import CALLER, entry
from tests.support.paths import CORPUS
from tests.support.servers import Reply

CONTRACT = CORPUS / "contracts/twilio_messages.json"
TEXT = {"to": "+1 415-555-0100", "message": "See you at 10 & bring ID 👍"}


@pytest.fixture
def texting(desk, twilio):
    desk.connect(twilio, from_number="+1 (415) 555-0199")
    desk.declare(entry("text", TEXT, operation="send_sms"))
    return desk


def test_a_text_reaches_twilio_and_its_token_stays_out_of_the_run_log(texting, twilio):
    result = texting.call("text", **TEXT)
    assert twilio.messages == [{"To": CALLER, "From": twilio.number, "Body": TEXT["message"]}]
    run = texting.api("GET", f"/runs/{result['run_id']}").text
    login = b64encode(f"{twilio.account_sid}:{twilio.auth_token}".encode()).decode()
    assert "Messages.json" in run and twilio.auth_token not in run and login not in run


def test_a_text_is_said_to_be_queued_and_its_id_is_on_the_runs_page(texting, twilio, cast):
    result = texting.call("text", **TEXT)
    assert "queued" in result["reply"] and "sent" not in result["reply"]
    page = cast.viewer.page(f"/runs/{result['run_id']}/")
    assert f"Twilio queued the text. Its id there is {twilio.sids[0]}." in page


def test_try_it_does_not_say_that_a_text_went_which_was_only_shown(texting, twilio):
    declared = json.dumps([entry("text", TEXT, operation="send_sms")])
    trial = rehearse_yaml_function(
        texting.actor, agent="desk", step="", text=declared, name="text", arguments=TEXT, caller=CALLER
    )
    assert asyncio.run(trial).reply.startswith("The text message was only shown") and not twilio.messages


def test_a_text_that_twilio_has_given_up_on_is_not_said_to_be_queued(texting, twilio):
    twilio.outcome |= {"status": "failed", "error_code": 30034}
    failure = texting.failure("text", **TEXT)
    assert f"{twilio.sids[0]} has the status failed (code 30034)" in failure


def test_only_the_caller_is_texted_however_either_number_is_written(texting, twilio):
    caller = "+1 (415) 555-0100"
    texting.reply("text", caller=caller, to=CALLER, message="Hi")
    assert "own number" in texting.failure("text", caller=caller, to="555-0100", message="Hi")
    assert "not known" in texting.failure("text", caller="+266696687", to="+266696687", message="Hi")
    assert [message["To"] for message in twilio.messages] == [CALLER]


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        (Reply({"code": 20003, "message": "Authenticate"}, 401), "did not accept the credentials"),
        (Reply({"code": 20429, "message": "Too Many Requests"}, 429), "Wait a minute"),
        (Reply({"code": 21610, "message": "Unsubscribed"}, 400), "Unsubscribed (code 21610)"),
        (Reply("<h1>Welcome</h1>"), "could not be understood"),
        (Reply(delay=3600), "may or may not have done it"),
    ],
)
def test_a_text_that_twilio_did_not_take_is_a_failure(texting, twilio, monkeypatch, fault, expected):
    if fault.delay:
        monkeypatch.setattr(exchange, "TIMEOUT_SECONDS", 0.2)
    twilio.fault = fault
    assert expected in texting.failure("text", **TEXT)


@pytest.mark.parametrize("fault", [Reply("", 500), Reply("<h1>Sent</h1>"), Reply(delay=3600)])
def test_a_text_that_may_have_gone_says_so_and_counts(texting, twilio, monkeypatch, fault):
    if fault.delay:
        monkeypatch.setattr(exchange, "TIMEOUT_SECONDS", 1)
    twilio.fault = fault
    assert_may_have_acted(texting.call("text", **TEXT))
    assert Conversation.objects.get().texts_sent == 1


def test_a_locked_secret_does_not_make_a_late_answer_safe_to_repeat(texting, twilio, monkeypatch):
    locked = VariableChange("api_key", "not-a-real-key", secret=True, hosts=["api.example.com"])
    change_variables(texting.actor, agent=Agent.objects.get(), changes=[locked])
    monkeypatch.setattr(exchange, "TIMEOUT_SECONDS", 1)
    twilio.fault = Reply(delay=3600)
    message = texting.call("text", **TEXT)["error"]["message"]
    assert message.endswith("did not answer in time, and may or may not have done it.")


def test_a_text_that_was_refused_or_never_left_does_not_count(texting, twilio, monkeypatch):
    twilio.fault = Reply({"code": 21610, "message": "Unsubscribed"}, 400)
    assert_has_not_acted(texting.call("text", **TEXT))
    monkeypatch.setattr(exchange, "TIMEOUT_SECONDS", 0.2)
    with silent_server(monkeypatch) as address:
        monkeypatch.setenv("AIRSCRIPT_TWILIO_URL", f"https://{address}")
        result = texting.call("text", **TEXT)
    assert_has_not_acted(result)
    assert result["reply"].endswith("did not answer in time. Try again in a moment.")
    assert Conversation.objects.get().texts_sent == 0


@pytest.mark.skipif(not CONTRACT.exists(), reason="Twilio's published description is not here")
def test_the_exchange_keeps_to_twilios_published_description(texting, twilio):
    contract = json.loads(CONTRACT.read_text(encoding="utf-8"))
    ((path, methods),) = contract["paths"].items()
    ((media_type, body),) = methods["post"]["requestBody"]["content"].items()
    ((status, answer),) = methods["post"]["responses"].items()

    def conforms(value, schema):
        jsonschema.validate(value, {**schema, "components": contract["components"]})

    texting.reply("text", **TEXT)
    sent = twilio.requests[-1]
    form = dict(parse_qsl(sent.body.decode()))
    assert (sent.method, sent.path) == ("POST", path.format(AccountSid=twilio.account_sid))
    assert sent.headers.get_content_type() == media_type
    assert form.keys() == set(twilio.FIELDS) <= body["schema"]["properties"].keys()
    conforms(form, body["schema"])
    conforms(twilio.account_sid, methods["post"]["parameters"][0]["schema"])

    with httpx2.Client(auth=(twilio.account_sid, twilio.auth_token), trust_env=False) as client:
        url = twilio.url + sent.path
        accepted = client.post(url, data=form)
        assert accepted.status_code == int(status)
        known = contract["components"]["schemas"]["api.v2010.account.message"]["properties"]
        assert all(known[name]["nullable"] for name, value in accepted.json().items() if value is None)
        filled = {name: value for name, value in accepted.json().items() if value is not None}
        assert accepted.json().keys() == known.keys()
        conforms(filled, answer["content"]["application/json"]["schema"])
        for name in body["schema"]["required"]:
            assert client.post(url, data={k: v for k, v in form.items() if k != name}).status_code == 400
        assert client.post(url, json=form).status_code == 400
        assert client.post(url, data=form, auth=(twilio.account_sid, "wrong")).status_code == 401
