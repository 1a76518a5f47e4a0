"""`air.fail` and upstream trouble, as a client and the run log see them."""

import logging
from textwrap import dedent

import pytest

from functions_app.models import Run
from functions_app.monitoring import instruments
from functions_app.runtime.trouble import describe_trouble
from tests.support.cast import make_pair
from tests.support.servers import Reply
from tests.support.signed_in import SignedIn

DOWN, UP = Reply(status=503), Reply("up")
LOOP = "for attempt in range(2):\n    if await {}:\n        break"


@pytest.fixture
def web(web_server):
    return web_server()


def trouble_of(result):
    """The cause of a successful call's trouble, which its run's outcome must agree with."""
    assert result["ok"], result
    run = Run.objects.get(run_id=result["run_id"])
    cause = describe_trouble(run.trace)
    assert run.outcome == ("trouble" if cause else "ok")
    return cause


@pytest.fixture
def call(desk, web):
    def call(body):
        desk.script(make_pair("f", f'url = "{web.url}"\n{dedent(body).strip()}\nair.reply_to_llm("Done.")'))
        desk.put(functions=["f"])
        return desk.call("f")

    return call


def test_a_function_that_fails_by_choice_gives_exactly_its_reply_and_changes_nothing(call, web):
    result = call("""
        air.reply_to_llm("Paying.")
        air.save_variable("paid", True)
        await air.http_post(url)
        air.fail("The bank is down. Try again later.")
    """)
    assert (result["ok"], result["reply"]) == (False, "The bank is down. Try again later.")
    assert (result["error"]["code"], result["error"]["may_have_acted"]) == ("function_failed", True)
    assert result["conversation"]["variables"] == {}
    assert Run.objects.values_list("outcome", "error_code").get() == ("failed", "function_failed")


def test_only_some_statuses_are_trouble(call, web):
    body = "await air.http_get(url + '/orders/A-1', params={'name': 'Ada'})"
    for status in (200, 304, 400, 404, 409, 401, 403, 429, 500, 503):
        web.route("*", status=status)
        is_trouble = status in (401, 403, 429, 500, 503)
        assert trouble_of(call(body)) == (f"{status} from {web.address}" if is_trouble else "")


@pytest.mark.parametrize(
    "body",
    [
        "await air.http_get(url, retries=1)",
        LOOP.format("air.http_post(url, json={'order': 1})"),
        LOOP.format("air.http_post(url, json={'access_token': air.uuid()})"),
        # The timeline fills up between the tries, and so cuts their bodies at different places.
        "for attempt in range(2):\n    await air.http_post(url, data='abc' * 60_000)\n"
        "    for filler in range(8):\n        await air.http_post(url + '/other', data='x' * 130_000)",
    ],
)
def test_only_the_last_try_counts(call, web, body):
    web.route("/other")
    web.answer_in_turn("/", DOWN, UP)
    assert trouble_of(call(body)) == ""
    web.answer_in_turn("/", DOWN, Reply(status=502))
    assert trouble_of(call(body)) == f"502 from {web.address}"


@pytest.mark.parametrize("place", ["params", "json"])
def test_a_success_for_one_thing_does_not_hide_trouble_with_another(call, web, place):
    web.answer_in_turn("/", DOWN, UP)
    result = call(f"for order in (1, 2):\n    await air.http_post(url, {place}={{'order': order}})")
    assert trouble_of(result) == f"503 from {web.address}"


@pytest.mark.parametrize("place", ["headers", "params", "json"])
def test_a_login_after_a_401_is_no_trouble_unless_it_does_not_help(call, web, place):
    body = f"""
        if await air.http_post(url, {place}={{"sid": "old"}}) is None:
            await air.http_post(url, {place}={{"sid": await air.http_post(url + "/login")}})
    """
    web.route("/login", "new")
    web.answer_in_turn("/", Reply(status=401), UP)
    assert trouble_of(call(body)) == ""
    web.route("/", status=401)
    assert trouble_of(call(body)) == f"401 from {web.address}"


def test_a_sign_ins_second_try_is_the_one_that_counts(desk, provider):
    crm = SignedIn(desk, provider)
    crm.set_up()
    crm.call()
    provider.revoke()
    result = crm.call()
    assert any("got a 401" in entry.get("text", "") for entry in desk.trace(result))
    assert trouble_of(result) == ""


def test_a_request_without_an_answer_is_trouble_whatever_stopped_it(call, web, web_server):
    web.hang("/")
    assert trouble_of(call("await air.http_get(url, timeout=0.05)")) == f"no answer from {web.address}"
    guarded = web_server(allowed=False)
    assert trouble_of(call(f"await air.http_get('{guarded.url}/a')")) == f"no answer from {guarded.address}"
    assert trouble_of(call("await air.http_get('ada@example.com/orders')")) == "a request could not be sent"


def test_a_request_that_the_calls_end_cut_off_is_no_trouble(call, desk, web):
    web.hang("/")
    result = call("""
        async def ask():
            await air.sleep(0.05)
            await air.require_approval("Go on?")
        await air.gather(air.http_get(url), ask())
    """)
    assert [entry["status"] for entry in desk.trace(result) if entry["kind"] == "request"] == [None]
    assert trouble_of(result) == ""


def test_a_secret_address_stays_out_of_the_cause(call, desk, web):
    web.route("*", status=500)
    body = "await air.http_post(air.get_config('hook_secret'))"
    call(body)
    desk.api(
        "PUT", f"{desk.path}/variables/hook_secret", json={"value": f"{web.url}/T0/B0"}
    ).raise_for_status()
    assert trouble_of(call(body)) == "500 from a server with a secret address"


def test_a_success_at_one_secret_address_does_not_hide_trouble_at_another(call, desk, web):
    web.route("/first/hook", status=500)
    web.route("/second/hook")
    body = """
        await air.http_post(air.get_config("first_secret"), json="Hello")
        await air.http_post(air.get_config("second_secret"), json="Hello")
    """
    call(body)
    for name in ("first", "second"):
        value = {"value": f"{web.url}/{name}/hook"}
        desk.api("PUT", f"{desk.path}/variables/{name}_secret", json=value).raise_for_status()
    assert trouble_of(call(body)) == "500 from a server with a secret address"


def test_a_mail_is_trouble_if_it_failed_and_not_if_it_was_only_shown(call, cast, mail_server):
    body = "await air.send_email('help@example.com', 'Hello', 'Text')"
    assert trouble_of(call(body)) == ""
    mail_server.unknown.add("help@example.com")
    assert trouble_of(call(body)) == "mail failed"
    cast.editor.edit("run", make_pair("f", body), arguments="{}")
    assert Run.objects.get(source="editor").outcome == "ok"


def test_a_yaml_function_fails_outright_and_its_cause_can_be_named(desk, web):
    execution = f"{{type: custom, url: '{web.url}/track', method: GET, headers: {{}}, timeout: 1000}}"
    desk.put(functions_yaml=f"- {{name: track, description: Track., args: [], execution: {execution}}}")
    web.answer_in_turn("/track", UP, DOWN)
    assert trouble_of(desk.call("track")) == ""
    run = Run.objects.get(run_id=desk.call("track")["run_id"])
    assert (run.outcome, describe_trouble(run.trace)) == ("failed", f"503 from {web.address}")


def test_metrics_and_the_log_tell_of_trouble_and_still_call_it_ok(call, web, settings, caplog):
    settings.METRICS_TOKEN = "a-token"
    instruments.cache_clear()
    web.answer_in_turn("/", UP, DOWN)
    with caplog.at_level(logging.INFO, "functions_app.calls"):
        results = [call("await air.http_get(url)") for _ in range(2)]
    fine, troubled = [record for record in caplog.records if record.name == "functions_app.calls"]
    assert fine.message.endswith(results[0]["run_id"]) and not fine.fields["upstream_trouble"]
    assert troubled.message.endswith(f"upstream trouble: 503 from {web.address}")
    assert (troubled.fields["outcome"], troubled.fields["upstream_trouble"]) == ("ok", True)
    calls, _seconds, troubled_calls = instruments()
    [all_calls, *_], [in_trouble, *_] = calls.collect()[0].samples, troubled_calls.collect()[0].samples
    assert (all_calls.labels["outcome"], all_calls.value) == ("ok", 2)
    assert (in_trouble.name, in_trouble.value) == ("airscript_troubled_calls_total", 1)
