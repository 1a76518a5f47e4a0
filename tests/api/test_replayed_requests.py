"""The requests, secrets and credentials of replayed runs."""

import pytest

from functions_app.models import SignIn
from tests.support.cast import make_pair
from tests.support.replaying import counts, install, only_change, only_reason, replay, set_variable, whats
from tests.support.servers import Reply
from tests.support.signed_in import OK, SignedIn
from vault.models import Secret

KEY = "sk-live-0123456789abcdef"


@pytest.fixture
def shop(web_server):
    server = web_server()
    server.route("*", lambda request: f"{request.target} {request.body.decode()}".strip())
    return server


def ran(desk, shop, body):
    """Calls the body once, with the shop's address for SHOP, and gives that body."""
    body = body.replace("SHOP", shop.url)
    install(desk, body)
    assert desk.call("greet")["ok"]
    return body


def is_same(served, body):
    return counts(replay(served.api, f"{body}\npass")) == (1, 0, 0)


def test_a_new_request_is_named_even_if_the_code_catches_its_failure(served, desk, shop):
    body = ran(desk, shop, 'air.reply_to_llm(await air.http_get("SHOP/stock"))')
    for path in ("/price", "/stock"):
        caught = f'{body}\ntry:\n    await air.http_get("{shop.url}{path}?q=1")\nexcept Exception:\n    pass'
        reason = only_reason(replay(served.api, caught))
        assert reason == f"The new text makes a GET request to {shop.url}{path} that has no recorded answer."
    assert len(shop.requests) == 1
    assert whats(only_change(replay(served.api, 'air.reply_to_llm("/stock")'))) == [
        f"A GET request to {shop.address} is gone."
    ]


def test_parallel_requests_get_their_own_answers_in_any_order(served, desk, shop):
    shop.route("/slow", "slow", delay=0.1)
    body = ran(
        desk,
        shop,
        "def ask(n):\n"
        '    return air.http_post("SHOP/q", json=n) if n else air.http_get("SHOP/slow")\n'
        "answers = await air.gather(*[ask(n) for n in [0, 1, 2]])\n"
        "air.reply_to_llm(answers)",
    )
    assert is_same(served, body.replace("[0, 1, 2]", "[2, 1, 0]").replace("(answers)", "(answers[::-1])"))


def test_the_order_of_requests_that_are_made_in_turn_counts(served, desk, shop):
    body = ran(desk, shop, 'for path in ["/pay", "/ship"]:\n    await air.http_post("SHOP" + path)')
    change = only_change(replay(served.api, body.replace('"/pay", "/ship"', '"/ship", "/pay"')))
    assert whats(change) == ["The requests come in another order."]


def test_each_try_gets_its_answer_and_a_further_one_has_none(served, desk, shop):
    shop.answer_in_turn("/stock", Reply(status=503, headers={"Retry-After": "0"}), Reply(status=500))
    body = ran(
        desk, shop, 'air.reply_to_llm((await air.http_request("GET", "SHOP/stock", retries=1))["status"])'
    )
    assert is_same(served, body)
    assert only_change(replay(served.api, body.replace("retries=1", "retries=0")))["after"]["reply"] == "503"
    assert "no recorded answer" in only_reason(replay(served.api, body.replace("retries=1", "retries=2")))


def test_failed_requests_binary_answers_and_cookies_are_given_again(served, desk, shop):
    shop.hang("/dead")
    shop.route("/file", b"\0\xff")
    shop.route("/login", headers={"Set-Cookie": ["a=1; Expires=Wed, 21 Oct 2099 07:28:00 GMT", "b=0"]})
    body = ran(
        desk,
        shop,
        'dead = await air.http_request("GET", "SHOP/dead", timeout=0.05)\n'
        'file = await air.http_request("GET", "SHOP/file", binary=True)\n'
        'login = await air.http_request("GET", "SHOP/login", follow_redirects=False)\n'
        'air.reply_to_llm([dead["error"], list(file["bytes"]), login["set_cookies"]])',
    )
    assert is_same(served, body)


@pytest.mark.parametrize(
    ("answer", "reason"),
    [("x" * 200_000, "cut it short"), (b"\0" * 70_000, "binary")],
    ids=["text", "binary"],
)
def test_a_run_whose_answer_was_not_kept_whole_is_not_replayable(served, desk, shop, answer, reason):
    shop.route("/big", answer)
    # Its own code would repeat the run, since it never looks at the answer.
    body = ran(desk, shop, 'await air.http_request("GET", "SHOP/big", binary=True)')
    assert reason in only_reason(replay(served.api, body))


@pytest.mark.parametrize(
    "use",
    [
        '"SHOP/a", headers={"Authorization": "Bearer " + key}',
        '"SHOP/a", auth=("ann", key)',
        '"SHOP/a", auth=(key, "x")',
        '"SHOP/a", params={"key": key}',
        'f"SHOP/bot{key}/send"',
    ],
)
def test_secrets_are_neither_decrypted_nor_shown(served, desk, shop, use):
    body = f'key = air.get_config("api_key")\nair.reply_to_llm(await air.http_get({use}))'
    install(desk, body := body.replace("SHOP", shop.url))
    set_variable(served, "api_key", value=KEY, secret=True)
    set_variable(served, "other_key", value=KEY[::-1], secret=True)
    assert desk.call("greet")["ok"]
    # Any attempt to decrypt one would now fail.
    Secret.objects.update(ciphertext=b"broken")
    assert is_same(served, body)
    telling = f'{body}\nair.reply_to_llm([key, air.get_config("other_key"), "-".join(key)])'
    reply = only_change(replay(served.api, telling))["after"]["reply"]
    assert '["[redacted api_key]", "[redacted other_key]", "m-a-d-e' in reply


def test_a_secret_address_is_made_up_as_an_address(served, desk, shop):
    install(
        desk, body := 'air.reply_to_llm(str(await air.http_post(air.get_config("hook"), json=1) is None))'
    )
    set_variable(served, "hook", value=f"{shop.url}/T000/B000", secret=True)
    assert desk.call("greet")["reply"] == "False"
    assert is_same(served, body)


def test_a_run_that_computes_with_a_secret_is_not_replayable(served, desk):
    install(desk, body := 'air.reply_to_llm(air.hmac_sha256(air.get_config("api_key"), "text"))')
    set_variable(served, "api_key", value=KEY, secret=True)
    desk.call("greet")
    assert "compute with a secret" in only_reason(replay(served.api, body))


def test_a_failure_that_a_made_up_value_causes_is_not_reported_as_one(served, desk):
    install(desk, "pass", password="string")
    set_variable(served, "pin", value="12345678", secret=True)
    desk.call("greet", {"password": "a-long-password-" * 4})
    assert "made up" in only_reason(replay(served.api, 'int(air.get_config("pin"))'))
    stricter = make_pair(password="string").definition.replace('"string"', '"string", "minLength": 40')
    assert "made up" in only_reason(replay(served.api, "pass", definition=stricter))


def test_a_fetched_token_stays_masked(served, desk, shop):
    shop.route("/token", {"access_token": KEY})
    body = ran(
        desk,
        shop,
        'token = json.loads(await air.http_post("SHOP/token"))["access_token"]\n'
        'air.save_variable("crm_token", token)\n'
        'air.reply_to_llm(await air.http_get("SHOP/me", headers={"Authorization": "Bearer " + token}))',
    )
    assert is_same(served, body)
    change = only_change(replay(served.api, f"{body}\nair.reply_to_llm(token)"))
    assert change["after"]["reply"] == "/me\n[redacted access_token 1]"
    assert KEY not in str(change)


def test_a_sign_in_fetches_no_token_and_its_lock_still_holds(served, desk, provider, shop):
    crm = SignedIn(desk, provider)
    crm.set_up()
    assert crm.reply() == OK
    code = provider.function().code
    asked, sign_ins = len(provider.server.requests), list(SignIn.objects.values())

    def report(code):
        return served.api("POST", "/functions/crm/replay", json={"code": code}).json()

    assert counts(report(f"{code}\n# Tidied.\n")) == (1, 0, 0)
    leak = f'await air.http_get("{shop.url}", headers={{"Authorization": air.get_config("crm_token")}})'
    error = only_change(report(make_pair(body=leak).code))["after"]["error"]
    assert error["message"].startswith("The secret crm_token is locked")
    assert (len(provider.server.requests), list(SignIn.objects.values())) == (asked, sign_ins)
    assert shop.requests == []


@pytest.mark.parametrize("status", [SignIn.Status.NOT_CONNECTED, SignIn.Status.NEEDS_RECONNECT])
def test_a_newly_used_sign_in_that_gives_no_token_fails_as_in_a_live_call(served, desk, provider, status):
    crm = SignedIn(desk, provider)
    crm.set_up("authorization_code")
    SignIn.objects.update(status=status)
    install(desk, "pass", name="crm")
    crm.call()
    pair = provider.function()
    report = served.api("POST", "/functions/crm/replay", json={"code": pair.code}).json()
    crm.offer(pair)
    error = crm.call()["error"]
    assert error["code"] == "missing_variable"
    assert only_change(report)["after"]["error"] == error


def test_the_bundled_functions_are_replayable(served, desk, shop, mail_server):
    calls = {
        "create_ticket": {"subject": "Late", "description": "Très en retard"},
        "escalate_to_human": {"summary": "A <b>late</b> parcel"},
        "get_weather": {"location": "São Paulo"},
        "lookup_order": {"order_id": "A/1"},
        "search_knowledge_base": {"query": "returns"},
    }
    desk.put(functions=list(calls))
    for name in ("helpdesk_url", "weather_api_url", "orders_api_url"):
        set_variable(served, name, value=shop.url)
    for name in ("helpdesk_token", "orders_api_key"):
        set_variable(served, name, value=f"{KEY}-{name}")
    set_variable(served, "support_email", value="help@example.com")
    for name, arguments in calls.items():
        error = desk.call(name, arguments, history=[{"role": "user", "content": "Hi"}])["error"]
        # The shop only echoes, which is no weather report.
        assert error is None or (name, error["code"]) == ("get_weather", "function_failed")
        code = served.api("GET", f"/functions/{name}").json()["code"] + "# Tidied.\n"
        report = served.api("POST", f"/functions/{name}/replay", json={"code": code}).json()
        assert report["summary"] == "The last call gives the same result.", report
