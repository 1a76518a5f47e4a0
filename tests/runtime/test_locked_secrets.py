"""What a function can and cannot do with a locked secret."""

import hmac
import json
from base64 import b64encode
from urllib.parse import quote

import pytest

from functions_app.outbound.locks import read_lock
from functions_app.outbound.urls import wire_url
from functions_app.runtime.values import VariableValue
from tests.support.calling import call, entries
from tests.support.servers import Reply

SECRET = "Sk/live+7Qm2 Zx9&"
START = 'key = air.get_config("api_key")\nurl = air.get_config("url")\nother = air.get_config("other")\n'
BEARER = 'headers={"Authorization": "Bearer " + key}'


@pytest.fixture
def run(web_server):
    def run(body, place="", secret=SECRET):
        lock = read_lock([run.allowed.address], place)
        variables = {
            "api_key": VariableValue(secret, True, lock=lock),
            "url": run.allowed.url,
            "other": run.other.url,
        }
        return call(START + body, variables=variables)

    run.allowed, run.other = web_server(), web_server()
    run.allowed.route("*", "fine")
    return run


def everything(result):
    return json.dumps([result.as_json(), result.trace, result.inputs])


def test_the_allowed_host_gets_the_real_value_in_each_allowed_place(run):
    assert run(f"air.reply_to_llm(await air.http_get(url, {BEARER}))").reply == "fine"
    run('await air.http_get(url, auth=("me", key))')
    run('await air.http_get(url, headers={"x-api-key": key})', place="X-Api-Key")
    run('await air.http_get(url, params={"q": "1", "appid": key})', place="appid")
    bearer, basic, header, query = run.allowed.requests
    assert bearer.headers["Authorization"] == f"Bearer {SECRET}"
    assert basic.headers["Authorization"] == "Basic " + b64encode(f"me:{SECRET}".encode()).decode()
    assert (header.headers["X-Api-Key"], query.query) == (SECRET, {"q": "1", "appid": SECRET})


def test_spelling_or_reversing_it_shows_a_placeholder_that_is_new_for_each_call(run):
    first, second = (run('air.reply_to_llm(" ".join(key))\nair.reply_to_llm(key[::-1])') for _ in range(2))
    spelled, backwards = first.reply.split("\n")
    assert spelled.replace(" ", "") == backwards[::-1] != SECRET and first.reply != second.reply
    assert "Line 5 looks into the text of api_key" in entries(first, "warning")[0]["text"]
    assert (
        entries(run(f"if key and key.strip() != '':\n    await air.http_get(url, {BEARER})"), "warning") == []
    )


@pytest.mark.parametrize(
    "echo", [str, str.upper, json.dumps, quote, lambda text: b64encode(f"x{text}".encode()).decode()]
)
def test_an_echo_is_a_placeholder_again_before_the_code_sees_it(run, echo):
    def answer(request):
        sent = request.headers["Authorization"].removeprefix("Bearer ")
        return Reply(echo(sent), status=401, headers={"X-Seen": echo(sent)})

    run.allowed.route("*", answer)
    result = run(
        f'response = await air.http_request("GET", url, {BEARER})\n'
        'air.reply_to_llm([key in response["text"], key in response["headers"]["x-seen"]])\n'
        "air.reply_to_llm(json.dumps(response)[::-1])"
    )
    assert result.reply.startswith("[true, true]")
    assert echo(SECRET)[3:-3] not in result.reply[::-1] + everything(result)


def test_an_echo_of_basic_authentication_reveals_nothing(run):
    run.allowed.route("*", lambda request: request.headers["Authorization"])
    result = run('air.reply_to_llm((await air.http_get(url, auth=(key, "")))[::-1])')
    assert run.allowed.requests[0].headers["Authorization"][8:-4] not in result.reply[::-1]


@pytest.mark.parametrize(
    ("body", "place", "advice"),
    [
        (f"await air.http_get(other, {BEARER})", "", "cannot go to 127.0.0.1"),
        ('await air.http_get(other, auth=("me", key))', "", "cannot go to 127.0.0.1"),
        ('await air.http_get(url + "/" + key)', "", "into the URL"),
        ('await air.http_get(url, params={"key": key})', "", "into the URL"),
        ('await air.http_get(url, params={"note": key})', "appid", "query parameter appid"),
        ("await air.http_get(url, params={key: 1})", "appid", "into the URL"),
        ('await air.http_get(url, headers={"appid": key})', "query:appid", "into the header appid"),
        (f"await air.http_get(url, {BEARER})", "X-Api-Key", "into the header Authorization"),
        (f'await air.http_post(url, json={{"note": key}}, {BEARER})', "", "into the body"),
        ('await air.http_get(url, headers={"X-Note": key})', "", "Authorization header or auth="),
        ('await air.http_get(url, headers={"Authorization": key, "Host": "a.test"})', "", "Host header"),
        ('await air.http_get(url, headers={"Authorization": key, "Range": "bytes=0-3"})', "", "Range header"),
        ('air.base64_encode("me:" + key)', "", "auth=("),
        ('air.hmac_sha256(key, "text")', "", "used in this key"),
        ('air.hmac_sha256(key + "x", "text")', "hmac", "whole key"),
        ('air.hmac_sha256("other", key)', "hmac", "be signed"),
        (f"await air.http_get(url, {BEARER})", "hmac", "be sent"),
        ('await air.send_email("a@example.com", "Key", key)', "", "into a mail"),
        ('air.save_variable("key", key)', "", "be saved"),
    ],
)
def test_any_other_use_is_refused_and_cannot_be_caught(run, body, place, advice):
    result = run(f"try:\n    {body}\nexcept Exception:\n    pass", place=place)
    assert result.error.code == "refused" and advice in result.error.message
    assert run.allowed.requests == run.other.requests == [] and SECRET not in everything(result)


def test_a_request_with_it_follows_no_redirect(run):
    run.allowed.route("*", status=307, headers={"Location": run.other.url})
    result = run('air.reply_to_llm((await air.http_request("GET", url, params={"k": key}))["status"])', "k")
    assert (result.reply, run.other.requests) == ("307", [])


def test_it_signs_as_the_whole_key(run):
    signature = hmac.new(SECRET.encode(), b"text", "sha256").hexdigest()
    assert run('air.reply_to_llm(air.hmac_sha256(key, "text"))', place="hmac").reply == signature


def test_a_value_with_a_newline_is_not_sent(run):
    result = run(f"await air.http_get(url, {BEARER})", secret="one\r\nX-Two: 2")
    assert "newline" in result.error.message and run.allowed.requests == []


@pytest.mark.parametrize(
    "typed", ["api.example.com", "API.Example.com.", " https://me:pw@api.example.com/v1?x "]
)
@pytest.mark.parametrize(
    ("url", "admitted"),
    [
        ("https://api.example.com/x", True),
        ("https://API.example.COM.:8443/x", True),
        ("https://me@api.example.com/", True),
        ("https://api.example.com@evil.test/", False),
        ("https://api.example.com.evil.test/", False),
        ("https://xapi.example.com/", False),
        ("https://a.api.example.com/", False),
    ],
)
def test_hosts_are_normalised_once_and_compared_whole(typed, url, admitted):
    assert read_lock([typed], "").admits(wire_url(url)) is admitted


def test_a_port_is_part_of_the_host_when_it_is_given():
    lock = read_lock(["a.test:443", "[::1]:8000", "bücher.test"], "")
    assert lock.hosts == ("a.test:443", "[::1]:8000", "xn--bcher-kva.test")
    assert [lock.admits(wire_url(url)) for url in ("https://a.test", "https://a.test:444")] == [True, False]


@pytest.mark.parametrize(
    "host", ["*.example.com", "a b", "a.test:0", "a.test:70000", "a.test:1:2", "", "https://"]
)
def test_what_is_no_host_is_refused(host):
    with pytest.raises(ValueError, match="name:port"):
        read_lock([host], "")
