"""A sign-in in every kind of run, and what stays out of sight."""

import asyncio
import json
from dataclasses import replace

import pytest
from django.apps import apps

from functions_app.actions.actors import platform_actor
from functions_app.actions.errors import Invalid
from functions_app.actions.rehearsals import rehearse, rehearse_yaml_function
from functions_app.actions.sign_ins import try_sign_in
from functions_app.actions.variables import VariableChange, change_variables
from functions_app.actions.vault import replace_lost_key, rotate_key
from functions_app.formats.convert.conversion import convert
from functions_app.formats.function.pair import Pair
from functions_app.models import Draft
from functions_app.oauth.changes import SignInChange
from functions_app.oauth.settings import SignInSettings
from tests.support.cast import make_pair
from tests.support.chatting import make_agent, say, use_model
from tests.support.oauth_provider import CLIENT_ID, CLIENT_SECRET, Provider
from tests.support.servers import Reply
from tests.support.signed_in import OK
from tests.support.yaml_entries import signed_in
from vault.models import Secret

SHARED = "/variables/crm_token"
REFUSED = Reply({"error": "invalid_grant"}, 400)


def test_a_function_of_functions_yaml_signs_in_live_and_in_try_it(crm, provider, cast):
    text = signed_in(f"{provider.server.url}/api", "POST", variable="crm_token")
    crm.desk.put(functions=[], functions_yaml=text)
    crm.set_up()
    assert crm.reply("ask") == "ok"
    provider.revoke()
    tried = rehearse_yaml_function(
        cast.editor.actor, agent="desk", step="", text=text, name="ask", arguments={}
    )
    assert (asyncio.run(tried).reply, len(provider.forms)) == ("ok", 2)


def test_a_token_that_is_revoked_between_retries_is_renewed(crm, provider):
    def busy_once(request):
        if provider.bearers:
            return provider._api(request)
        provider._api(request)
        provider.revoke()
        return Reply(status=429, headers={"Retry-After": "0"})

    provider.server.route("/busy", busy_once)
    pair = provider.function(path="/busy", method="POST")
    crm.offer(replace(pair, code=pair.code.replace("headers=", "retries=1, headers=")))
    crm.set_up()
    assert crm.reply() == OK
    first, rejected, renewed = provider.bearers
    assert first == rejected != renewed


def test_bundled_and_converted_functions_sign_in_unchanged(crm, provider):
    scheme = {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "/token", "scopes": {}}}}
    document = {
        "openapi": "3.0.3",
        "info": {"title": "Crm"},
        "servers": [{"url": provider.server.url}],
        "paths": {"/api": {"get": {"operationId": "look", "security": [{"oauth": []}]}}},
        "components": {"securitySchemes": {"oauth": scheme}},
    }
    crm.desk.script(convert(json.dumps(document).encode(), file="crm.json").converted[0].pair)
    crm.desk.put(functions=["look", "lookup_order"])
    provider.server.route("/orders/7", provider._api)
    crm.set_up()
    crm.put({"value": provider.server.url}, path="/variables/orders_api_url")
    crm.put(provider.body("jwt_bearer"), path="/variables/orders_api_key")
    for _ in range(2):
        order = crm.desk.call("lookup_order", {"order_id": "7"}, conversation=None)
        assert (crm.reply("look"), order["reply"]) == ("ok", "Order 7: ok")
        provider.revoke()
    assert len(provider.forms) == 4


@pytest.mark.parametrize("agent", ["desk", None])
def test_try_it_signs_in_with_and_without_an_agent(crm, provider, cast, agent):
    crm.put(provider.body(), path=SHARED)
    tried = rehearse(cast.editor.actor, pair=provider.function(), arguments={}, agent=agent)
    assert asyncio.run(tried).reply == OK


def test_the_platform_s_sign_in_serves_the_platform_and_every_service(crm, provider, cast):
    owner = platform_actor(cast.owner.user)
    settings = SignInSettings("client_credentials", provider.token_url, CLIENT_ID)
    oauth = SignInChange(settings, client_secret=CLIENT_SECRET)
    change = VariableChange("crm_token", hosts=[provider.server.address], oauth=oauth)
    change_variables(owner, agent=None, changes=[change])
    for actor in (owner, cast.stranger.actor):
        assert asyncio.run(rehearse(actor, pair=provider.function(), arguments={})).reply == OK
    assert (crm.reply(), len(provider.forms)) == (OK, 1)
    assert [crm.read()[field] for field in ("source", "status", "oauth")] == ["platform", "connected", None]
    provider.revoke()
    provider.answers = [REFUSED]
    assert "A platform admin must" in crm.reply()


def test_the_playground_signs_in(crm, provider, cast, web_server):
    crm.put(provider.body(), path=SHARED)
    make_agent(cast, provider.function("ask_crm"))
    model = use_model(cast, web_server(), [[("ask_crm", {})], "Done."])
    say(cast.editor)
    assert model.requests[-1].json()["messages"][-1]["content"] == OK


def test_a_run_is_kept_as_a_test_that_needs_no_sign_in(crm, provider, cast):
    crm.set_up()
    crm.call()
    provider.revoke()
    run_id = crm.call()["run_id"]
    cast.editor.send(f"/runs/{run_id}/keep-as-test/")
    tests = Draft.objects.get().files["tests"]
    crm.put({"oauth": None})
    requests = len(provider.server.requests)
    assert cast.editor.edit("save", replace(provider.function(), tests=tests), 1)["revision"] == 2
    assert (f"reply: {OK}" in tests, len(provider.server.requests)) == (True, requests)


@pytest.mark.parametrize(
    ("place", "sent"),
    [
        ("header:X-Token", 'headers={"X-Token": token}'),
        ("query:access_token", 'params={"access_token": token}'),
    ],
)
def test_the_token_goes_where_its_lock_says(crm, provider, place, sent):
    provider.bearer = lambda request: request.headers["x-token"] or request.query["access_token"]
    ask = f'air.reply_to_llm(await air.http_get("{provider.server.url}/api", {sent}))'
    crm.offer(make_pair("crm", f'token = air.get_config("crm_token")\n{ask}'))
    crm.put(provider.body() | {"place": place})
    assert crm.reply() == "ok"


def test_a_request_that_the_lock_refuses_fetches_no_token(crm, provider, web_server):
    other = Provider(web_server())
    crm.offer(other.function("elsewhere"), provider.function("misplaced", headers='{"X-Token": token}'))
    crm.set_up()
    assert [crm.call(name)["error"]["code"] for name in ("elsewhere", "misplaced")] == ["refused"] * 2
    assert other.server.requests == provider.server.requests == []


def test_a_token_request_goes_through_the_guard(crm, web_server):
    private = Provider(web_server(allowed=False))
    crm.set_up(token_url=private.token_url)
    assert "plain HTTP to" in crm.reply() and private.server.requests == []
    crm.set_up(token_url=private.token_url.replace("http:", "https:"))
    assert "a private or reserved address" in crm.reply() and crm.status == "connected"


def test_an_echo_of_the_token_is_the_placeholder_in_the_sandbox(crm, provider):
    url = f"{provider.server.url}/echo"
    echo = f"""token = air.get_config("crm_token")
answer = await air.http_request("GET", "{url}", headers={{"Authorization": "Bearer " + token}})
air.reply_to_llm([token[:6], answer["headers"]["x-seen"] == token, answer["text"].count(token)])"""
    # Backwards, so that no redaction of the reply could hide what the sandbox saw.
    peek = f'air.reply_to_llm((await air.http_get("{provider.server.url}/seen"))[::-1])'
    provider.server.route("/seen", lambda request: provider.bearers[-1])
    crm.offer(make_pair("crm", echo), make_pair("peek", peek))
    crm.set_up()
    assert crm.reply() == '["locked", true, 1]'
    provider.revoke()
    # The first token twice, and the one that has replaced it.
    assert crm.reply() == '["locked", true, 3]'
    assert crm.reply("peek").endswith("locked"[::-1])


def test_no_secret_and_no_word_of_the_provider_s_is_shown_or_stored(crm, provider, cast, caplog):
    crm.offer(provider.function(path="/echo"))
    shown = [crm.set_up("authorization_code"), crm.call()]
    provider.revoke()
    provider.answers = [Reply(f"Not accepted: {CLIENT_SECRET}", 500), Reply({"error": CLIENT_SECRET}, 400)]
    shown.append(crm.call())
    provider.refresh_tokens.clear()
    for _ in range(2):
        with pytest.raises(Invalid) as caught:
            crm.act(try_sign_in, cast.admin)
        shown.append(caught.value)
    shown += [crm.call(), crm.read(), caplog.text, cast.admin.page("/agents/desk/variables/")]
    shown.append(crm.api("GET", "/bundle").raise_for_status().text)
    shown += [list(model.objects.values()) for model in apps.get_app_config("functions_app").get_models()]
    shown += [bytes(secret.ciphertext) for secret in Secret.objects.all()]
    assert "was not renewed" in caplog.text and crm.status == "needs_reconnect"
    assert [each for each in [CLIENT_SECRET, *provider.issued, "Not accepted"] if each in str(shown)] == []


@pytest.mark.parametrize("kind", ["script", "yaml"])
def test_a_failure_says_truly_whether_the_call_may_have_acted(crm, provider, cast, kind):
    if kind == "script":
        pair = provider.function("ask", method="POST")
        crm.offer(Pair("ask", f"{pair.code}    raise ValueError(answer)\n", pair.definition))
    else:
        crm.desk.put(functions_yaml=signed_in(f"{provider.server.url}/api", "POST", variable="crm_token"))

    def acted():
        return crm.call("ask")["error"]["may_have_acted"]

    crm.set_up()
    crm.act(try_sign_in, cast.admin)
    provider.revoke()
    provider.answers = [REFUSED]
    assert (acted(), len(provider.bearers)) == (False, 1)
    crm.set_up()
    statuses = [401, 500]
    provider.server.route("/api", lambda request: Reply("", statuses.pop(0)))
    assert (acted(), statuses) == (True, [])


@pytest.fixture
def key_file(settings, tmp_path):
    settings.VAULT_KEY_FILE = tmp_path / "vault.keys"
    return settings.VAULT_KEY_FILE


def test_it_follows_a_rotation_of_the_vault_s_key(key_file, crm, provider, cast):
    crm.set_up("authorization_code")
    crm.call()
    assert rotate_key(platform_actor(cast.owner.user)).moved == 1
    key_file.write_text(key_file.read_text().split()[0])
    provider.revoke()
    assert (crm.reply(), len(provider.forms)) == (OK, 2)


def test_one_whose_key_is_lost_is_listed_and_can_be_entered_again(key_file, crm, provider, cast):
    crm.set_up()
    crm.call()
    key_file.unlink()
    assert "cannot be decrypted" in crm.reply()
    assert "crm_token" in cast.owner.get("/platform/vault/").text
    assert "key is missing for some secrets" in cast.viewer.page("/agents/")
    assert "Platform, Vault" in crm.put(provider.body(), 422)["error"]["message"]
    replace_lost_key(platform_actor(cast.owner.user))
    crm.set_up()
    assert crm.reply() == OK and "crm_token" not in cast.owner.get("/platform/vault/").text
