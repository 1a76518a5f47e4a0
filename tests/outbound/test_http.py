import asyncio
import gzip
from dataclasses import replace

import pytest

from functions_app.limits import SettingError
from functions_app.outbound.addresses import is_public, parse_address, parse_allowances
from functions_app.outbound.http import HttpFailure, send
from functions_app.outbound.requests import build_request
from tests.support.calling import call, value_of


def get(url, **keywords):
    return asyncio.run(send(build_request("GET", url, **keywords)))


def failure(url, **keywords):
    with pytest.raises(HttpFailure) as caught:
        get(url, **keywords)
    return caught.value


def test_only_public_addresses_are_public():
    private = "0.0.0.0 10.0.0.1 100.64.0.1 169.254.0.1 224.0.0.1 2130706433 0x7f.1 0177.1 ::1 fd00::1 ff02::1"
    wrapped = "::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: 2001::1"
    assert [host for host in f"{private} {wrapped}".split() if is_public(parse_address(host))] == []
    assert all(is_public(parse_address(host)) for host in ["100.128.0.1", "2600::1", "64:ff9b::100.128.0.1"])


@pytest.mark.parametrize("entry", ["localhost", "10.0.0.1:0", "10.0.0.1/8", "http://10.0.0.1"])
def test_a_bad_allowance_names_the_setting(entry):
    with pytest.raises(SettingError, match="AIRSCRIPT_ALLOW_PRIVATE"):
        parse_allowances(entry)


@pytest.mark.parametrize("rest", ["/a/../b", "/%2E%2e", "/.", ":x/"])
def test_a_misleading_url_is_refused(rest):
    with pytest.raises(HttpFailure):
        build_request("GET", "http://127.0.0.1" + rest)


@pytest.mark.parametrize("headers", [{"A": "b\r\nC: d"}, {"A\n": "b"}, {"Content-Length": "1"}])
def test_a_header_that_breaks_framing_is_refused(headers):
    with pytest.raises(HttpFailure):
        build_request("GET", "http://127.0.0.1", headers=headers)


def test_a_request_arrives_as_written_and_without_cookies(web_server):
    server = web_server()
    server.route("*", "東京", status=418, headers={"Set-Cookie": "a=b"})
    url = server.url.replace("127.0.0.1", "localhost") + "/São P/a%2Fb?x=%2F"
    request = build_request("POST", url, json=["ü"], params={"y": 1}, auth=["a", "b"])

    async def twice():
        await send(request)
        return await send(request)

    response, seen = asyncio.run(twice()), server.requests[1]
    assert (response.status, response.text) == (418, "東京")
    assert (seen.target, seen.body.decode()) == ("/S%C3%A3o%20P/a%2Fb?x=%2F&y=1", '["ü"]')
    assert (seen.headers["authorization"], seen.headers["cookie"]) == ("Basic YTpi", None)


def test_a_redirect_is_guarded_and_loses_headers_at_another_origin(web_server):
    first, second, barred = web_server(), web_server(), web_server(allowed=False)
    first.route("/", status=302, headers={"Location": second.url})
    second.route("/", status=307, headers={"Location": barred.url + "/?key=hush"})
    refusal = failure(first.url, headers={"X-Key": "k"})
    assert refusal.code == "refused"
    assert f"{barred.address} to the setting AIRSCRIPT_ALLOW_PRIVATE" in str(refusal)
    assert "hush" not in str(refusal)
    assert (second.requests[0].headers["x-key"], barred.requests) == (None, [])


def test_a_reused_connection_is_checked_again(web_server, monkeypatch):
    server = web_server()
    request = replace(build_request("GET", server.url), https_only=True)

    async def twice():
        await send(request)
        monkeypatch.delenv("AIRSCRIPT_ALLOW_PRIVATE")
        await send(request)

    with pytest.raises(HttpFailure, match="needs HTTPS"):
        asyncio.run(twice())
    assert len(server.requests) == 1


def test_limits_end_a_loop_a_drip_and_a_bomb(web_server):
    server = web_server()
    server.route("/loop", status=302, headers={"Location": "/loop"})
    server.route("/drip", "x" * 999, drip=0.02)
    server.route("/bomb", gzip.compress(bytes(6_000_000)), headers={"Content-Encoding": "gzip"})
    assert (failure(server.url + "/loop").code, len(server.requests)) == ("http_error", 6)
    assert failure(server.url + "/drip", timeout=0.1).code == "timeout"
    assert failure(server.url + "/bomb").code == "limit_exceeded"


def test_a_timeout_of_none_leaves_only_the_calls_own_limit(web_server, set_limits):
    server = web_server()
    server.route("/", "here")
    server.hang("/dead")
    assert value_of(f"await air.http_post({server.url!r}, timeout=None)") == "here"
    set_limits(call_seconds=0.5)
    assert call(f"await air.http_get('{server.url}/dead', timeout=None)").error.code == "timeout"
