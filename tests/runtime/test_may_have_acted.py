"""A failed call says whether something had left that can change the world."""

import asyncio
import socket

import pytest

from functions_app.failures import CallError, reply_for, too_busy
from functions_app.outbound.locks import read_lock
from functions_app.runtime.effects import Effects
from functions_app.runtime.pipeline import run_call
from functions_app.runtime.values import CallInput, VariableValue
from tests.support.acting import assert_has_not_acted, assert_may_have_acted, silent_server
from tests.support.calling import call, entries, tool, until
from tests.support.servers import MailServer

MAIL = "await air.send_email('a@example.com', 's', 'b')"


@pytest.fixture
def server(web_server):
    server = web_server()
    server.route("/", "done")
    return server


def crash_after(statement, **options):
    result = call(f"{statement}\nraise ValueError('late')", **options)
    assert result.error.message == "ValueError: late"
    return result.as_json()


def post_to(url, timeout=10):
    return f"await air.http_post({url!r}, timeout={timeout})"


def cancelled(body, *, when):
    recorded = []

    async def record(result):
        recorded.append(result)

    async def scenario():
        task = asyncio.create_task(run_call(tool(body), CallInput({}), Effects(), record=record))
        await until(when)
        task.cancel()
        await asyncio.wait([task])

    asyncio.run(scenario())
    assert recorded[0].error.code == "cancelled"
    return recorded[0].as_json()


def hang_up(request):
    raise ConnectionAbortedError


@pytest.mark.parametrize("method", ["POST", "put", "Patch", "DELETE"])
def test_a_request_that_does_more_than_read_has_acted(server, method):
    assert_may_have_acted(crash_after(f"await air.http_request({method!r}, {server.url!r})"))


@pytest.mark.parametrize("method", ["GET", "get", "head"])
def test_a_request_that_only_reads_has_not(server, method):
    result = crash_after(f"await air.http_request({method!r}, {server.url!r})")
    assert_has_not_acted(result)
    assert result["reply"].endswith("Tell the user that this could not be done.")


@pytest.mark.parametrize("status", [400, 500])
def test_a_scripts_post_counts_whatever_its_answer(server, status):
    server.route("/", status=status)
    assert_may_have_acted(crash_after(post_to(server.url)))


@pytest.mark.parametrize(
    ("ending", "code"),
    [
        ("air.reply_to_llm('x' * 300_000)", "limit_exceeded"),
        ("air.save_variable('a', 1)", "refused"),
        ("air.get_config('unset').strip()", "missing_variable"),
        ("raise ValueError('It could not be done. Please try again!')", "script_error"),
    ],
)
def test_every_kind_of_failure_says_it(server, ending, code):
    result = call(f"{post_to(server.url)}\n{ending}")
    assert result.error.code == code
    assert_may_have_acted(result.as_json())


def test_a_call_that_runs_out_of_time_during_a_post_may_have_acted(server, set_limits):
    set_limits(call_seconds=2)
    server.hang("/")
    result = call(post_to(server.url))
    assert result.error.code == "timeout"
    assert_may_have_acted(result.as_json())


def test_a_call_that_is_cancelled_during_a_post_may_have_acted(server):
    server.hang("/")
    assert_may_have_acted(cancelled(post_to(server.url), when=lambda: server.requests))


def test_a_post_that_the_function_no_longer_waits_for_counts(server):
    server.hang("/slow")
    body = f"""
        async def crash():
            await air.http_get({server.url!r})
            raise ValueError("late")
        await air.gather(air.http_post("{server.url}/slow"), crash())
    """
    assert_may_have_acted(call(body).as_json())


def test_a_post_that_got_no_usable_answer_may_have_arrived(server, set_limits):
    set_limits(response_bytes=1000)
    server.hang("/slow")
    server.route("/cut", hang_up)
    server.route("/large", "x" * 2000)
    for path in ("/slow", "/cut", "/large"):
        assert_may_have_acted(crash_after(post_to(server.url + path, timeout=1)))


def test_a_post_counts_when_the_page_it_leads_to_fails(server, web_server, monkeypatch):
    with silent_server(monkeypatch, listening=False) as closed:
        for target in (f"http://{closed}", web_server(allowed=False).url, "mailto:a@example.com"):
            server.route("/", status=303, headers={"Location": target})
            assert_may_have_acted(crash_after(post_to(server.url)))


def test_a_put_counts_when_its_second_try_finds_the_server_gone(server):
    def go_down(request):
        server.stop()
        raise ConnectionAbortedError

    server.route("/down", go_down)
    body = f"await air.http_get('{server.url}')\nawait air.http_request('PUT', '{server.url}/down')"
    assert_may_have_acted(crash_after(body))


def test_a_post_that_never_left_has_not_acted(server, web_server, monkeypatch):
    guarded = web_server(allowed=False)
    for url in (guarded.url, "no url"):
        assert_has_not_acted(crash_after(post_to(url)))
    with silent_server(monkeypatch, listening=False) as closed:
        assert_has_not_acted(crash_after(post_to(f"http://{closed}")))
    with silent_server(monkeypatch) as without_handshake:
        assert_has_not_acted(crash_after(post_to(f"https://{without_handshake}", timeout=0.2)))
    assert_has_not_acted(crash_after(post_to(f"https://{server.address}", timeout=1)))
    assert guarded.requests == server.requests == []


def test_a_post_to_a_host_that_is_not_found_has_not_acted(monkeypatch):
    def not_found(*args, **kwargs):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", not_found)
    assert_has_not_acted(crash_after(post_to("http://localhost")))


def test_a_post_that_a_lock_stops_has_not_acted(server, web_server):
    variables = {"api_key": VariableValue("not-a-real-key", True, lock=read_lock([web_server().address], ""))}
    body = f"await air.http_post('{server.url}', headers={{'Authorization': air.get_config('api_key')}})"
    result = call(body, variables=variables)
    assert result.error.code == "refused"
    assert_has_not_acted(result.as_json())


def test_a_post_that_never_left_does_not_undo_one_that_did(server, web_server):
    assert_may_have_acted(crash_after(f"{post_to(server.url)}\n{post_to(web_server(allowed=False).url)}"))


def test_a_mail_counts_only_if_it_is_really_sent(mail_server):
    assert_has_not_acted(crash_after(MAIL, effects=Effects(mail=None)))
    assert_may_have_acted(crash_after(MAIL))


def test_a_mail_that_never_left_has_not_acted(mail_server, monkeypatch):
    mail_server.unknown.add("a@example.com")
    assert_has_not_acted(crash_after(MAIL))
    with silent_server(monkeypatch, listening=False) as closed:
        for url in ("", f"smtp://{closed}"):
            monkeypatch.setenv("AIRSCRIPT_EMAIL_URL", url)
            assert_has_not_acted(crash_after(MAIL))


@pytest.fixture
def on_mail(monkeypatch, request):
    """Starts a mail server that does as told once it has a whole mail."""

    def start(handle):
        monkeypatch.setattr(MailServer, "handle_DATA", handle)
        return request.getfixturevalue("mail_server")

    return start


def test_a_mail_that_the_server_reads_and_refuses_has_not_acted(on_mail):
    async def refuse(*args):
        return "554 Spam"

    on_mail(refuse)
    assert_has_not_acted(crash_after(MAIL))


def test_a_mail_that_the_server_reads_and_does_not_confirm_may_have_gone(on_mail):
    async def cut(self, smtp, session, envelope):
        smtp.transport.abort()
        return "250 OK"

    on_mail(cut)
    result = call(f"assert {MAIL}")
    assert_may_have_acted(result.as_json())
    assert "may or may not" in entries(result, "mail")[0]["error"]


def test_a_call_that_is_cancelled_during_a_mail_may_have_acted(on_mail):
    async def keep_silent(self, smtp, session, envelope):
        self.messages.append(envelope)
        await asyncio.sleep(60)

    mail_server = on_mail(keep_silent)
    assert_may_have_acted(cancelled(MAIL, when=lambda: mail_server.messages))


@pytest.mark.parametrize("message", ["The server is full.", "The server is full. Try again in a moment."])
def test_a_busy_refusal_only_says_to_try_again(message):
    reply = reply_for(too_busy(message).error)
    assert reply == "The function failed: The server is full. Try again in a moment."


@pytest.mark.parametrize("code", ["invalid_arguments", "not_available", "limit_exceeded", "sandbox_error"])
def test_having_acted_outweighs_all_other_advice(code):
    error = CallError(code, "It stopped. Try the call again.", may_have_acted=True, busy=True)
    assert reply_for(error).startswith("The function failed: It stopped. It may have acted")
    assert_may_have_acted({"reply": reply_for(error), "error": error.as_json()})
