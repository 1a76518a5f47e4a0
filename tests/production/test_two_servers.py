"""Two servers on one PostgreSQL, behind nginx."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.support import postgres
from tests.support.api_agent import CALLS, call, events, eventually, offer, stream
from tests.support.api_desk import Desk
from tests.support.cast import make_pair
from tests.support.deployment import SECRET, Load, Remote, assert_kept, bootstrap, sender, set_secret
from tests.support.libraries import importer, library
from tests.support.live import Console, database_for, require
from tests.support.nginx import Nginx
from tests.support.servers import WebServer
from tests.support.twilio_server import Twilio
from tests.support.yaml_entries import builtin
from vault.keyfiles import new_key

CALLER = "+14155550100"
MB = 1024 * 1024


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    require(postgres.programs(), "PostgreSQL")
    folder = tmp_path_factory.mktemp("cluster")
    nginx, web, phone = Nginx(folder), WebServer(), WebServer()
    settings = {
        "AIRSCRIPT_DATABASE_URL": database_for(folder),
        "AIRSCRIPT_SECRET_KEY": new_key(),
        "AIRSCRIPT_VAULT_KEYS": new_key(),
        "AIRSCRIPT_PUBLIC_URL": nginx.url,
        "AIRSCRIPT_ALLOW_PRIVATE": f"{web.address},{phone.address}",
        "AIRSCRIPT_TWILIO_URL": phone.url,
        "AIRSCRIPT_METRICS_TOKEN": new_key(),
    }
    consoles = [Console(folder / name, **settings) for name in ("a", "b")]
    with ExitStack() as running:
        for server in (web, phone):
            running.callback(server.stop)
        for console in consoles:
            running.callback(console.stop)
        # At once, so that both find the database empty.
        with ThreadPoolExecutor() as pool:
            list(pool.map(Console.start_behind_proxy, consoles))
        nginx.start(*consoles)
        running.callback(nginx.stop)
        key = bootstrap(consoles[0])
        a, b = (Remote(console.url, key) for console in consoles)
        front = Remote(nginx.url, key, verify=nginx.trust)
        yield SimpleNamespace(consoles=consoles, a=a, b=b, front=front, web=web, twilio=Twilio(phone))
    assert [console.log for console in consoles] == ["", ""]


@pytest.fixture
def two(cluster, postgresql):
    cluster.front.api("DELETE", "/agents/desk")
    cluster.web.requests.clear()
    return cluster


@pytest.fixture
def slow(two):
    """A function that sends a message and then waits to be released."""
    release = threading.Event()
    two.web.route("/wait", lambda request: release.wait(30))
    wait = f'await air.http_get("{two.web.url}/wait")\nair.reply_to_llm("done")'
    offer(two.front, make_pair("slow", f'air.send_interim_message_to_user("One moment.")\n{wait}'))
    yield release
    release.set()


def at_once(two, times, work):
    with ThreadPoolExecutor(times) as pool:
        return list(pool.map(work, [two.a, two.b, two.front] * (times // 3)))


def test_an_edit_through_one_is_live_on_the_other_at_once(two):
    for word, (writer, reader) in zip("xyzw", [(two.a, two.b), (two.b, two.a)] * 2, strict=True):
        offer(writer, make_pair(body=f'air.reply_to_llm("{word}")'), sender(two.web))
        set_secret(writer, SECRET + word)
        assert [call(each)["reply"] for each in (reader, two.front, two.front)] == [word] * 3
        assert call(reader, "send")["ok"] and two.web.requests[-1].json() == SECRET + word


def test_of_saves_from_one_revision_only_one_wins(two):
    pair = make_pair("contested")
    offer(two.a, pair)

    def save(remote):
        code = f"{pair.code}# {threading.get_ident()} {remote.url}\n"
        body = {"code": code, "definition": pair.definition, "base_revision": 1}
        return remote.api("PUT", "/functions/contested", json=body).json().get("revision")

    assert set(at_once(two, 6, save)) == {2, None}


def test_steps_and_saved_values_follow_a_conversation_across_both(two):
    a, b = Desk(two.a), Desk(two.b)
    a.script(make_pair("note", "air.save_variable(air.args['key'], 1)", key="string"))
    steps = [
        {"slug": "one", "functions_yaml": builtin("next", "proceed")},
        {"slug": "two", "functions_yaml": builtin("bye", "end_call")},
    ]
    a.put(functions=["note"], steps=steps)
    names = iter("abcdefghi")
    assert all(each["ok"] for each in at_once(two, 9, lambda to: Desk(to).call("note", {"key": next(names)})))
    conversation = a.call("next")["conversation"]
    assert (conversation["step"], sorted(conversation["variables"])) == ("two", list("abcdefghi"))
    assert b.call("next")["error"]["code"] == "not_available"
    assert b.call("bye")["conversation"]["ended"] and a.names() == []


def test_the_cap_on_texts_holds_across_both(two):
    desk = Desk(two.front)
    desk.put(functions_yaml=builtin("text", "send_sms", to="string", message="string"))
    desk.connect(two.twilio)
    results = at_once(
        two, 12, lambda to: Desk(to).call("text", {"to": CALLER, "message": "Hi"}, caller=CALLER)
    )
    assert sum(result["ok"] for result in results) == len(two.twilio.messages) == 3


def test_a_call_retried_on_both_runs_once(two):
    offer(two.front, sender(two.web))
    set_secret(two.front)
    body, headers = {"name": "send", "conversation": "c1"}, {"Idempotency-Key": "k1"}
    answers = at_once(two, 12, lambda to: to.api("POST", CALLS, json=body, headers=headers).text)
    assert (len(set(answers)), len(two.web.requests), '"reply": "sent"' in answers[0]) == (1, 1, True)


def test_messages_pass_nginx_while_their_calls_wait_and_hold_no_connection(two, slow):
    with ExitStack() as waiting:
        streams = [events(waiting.enter_context(stream(two.front, "slow"))) for _ in range(40)]
        assert {next(each)[1]["text"] for each in streams} == {"One moment."}
        eventually(lambda: len(two.web.requests) == 40)
        name = two.consoles[0].env["AIRSCRIPT_DATABASE_URL"].partition("?")[0].rpartition("/")[2]
        sql = "SELECT state FROM pg_stat_activity WHERE datname = %s AND usename = 'airscript'"
        eventually(lambda: set(postgres.shared_postgres().query(sql, [name])) == {("idle",)})
        assert len(postgres.shared_postgres().query(sql, [name])) < 40
        slow.set()
        assert {next(each)[1]["reply"] for each in streams} == {"done"}


def test_progress_over_mcp_passes_nginx_too(two, slow):
    params = {"name": "slow", "_meta": {"progressToken": 1}}
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    headers = {"Authorization": f"Bearer {two.front.key}", "Accept": "application/json, text/event-stream"}
    with two.front.client.stream(
        "POST", f"{two.front.url}/mcp/desk", json=body, headers=headers, timeout=20
    ) as got:
        sent = events(got)
        assert next(sent)[1]["params"]["message"] == "One moment."
        slow.set()
        assert "result" in next(sent)[1]


def test_one_sign_in_works_on_both_and_uploads_pass_up_to_the_limit(two):
    signed_in = two.front.sign_in()
    assert signed_in.status_code == 302 and "Secure" in signed_in.headers["Set-Cookie"]
    pages = [two.front.client.get(f"{two.front.url}/platform/vault/").text for _ in range(2)]
    assert all(f":{console.port}<" in page for page in pages for console in two.consoles)
    assert "Keys differ" not in pages[0]

    def upload(name, content):
        return two.front.submit("/s/acme/knowledge/upload/", {}, files={"uploads": (name, content)})

    # Of a kind that the console turns down at once, which shows that it arrived.
    assert "This is not a PDF" in upload("film.mp4", bytes(50 * MB - 1024)).text
    assert upload("film.mp4", bytes(50 * MB)).status_code == 413
    assert upload("refunds.txt", b"Refunds take five days.").status_code == 302
    assert "five days" in two.front.client.get(f"{two.front.url}/s/acme/knowledge/?q=refund").text
    assert two.front.client.get(f"{two.front.url}/metrics").status_code == 404


def test_killing_one_under_load_loses_nothing_that_was_acknowledged(two):
    offer(two.front)
    victim = two.consoles[0]
    with Load(two.front).running() as load:
        victim.process.kill()
        victim.process.communicate()
    # Only the requests that it had in hand fail.
    assert len(load.failures) <= 4 and set(load.failures) <= {502}
    assert_kept(two.b, load.runs, load.saves)
    victim.start_behind_proxy()
    assert call(two.a)["ok"]


def test_a_library_saved_on_one_server_counts_on_the_others_next_call(two):
    two.a.api("PUT", "/libraries/crm", json={"code": library("old").code}).raise_for_status()
    offer(two.a, importer("asks_crm"))
    assert call(two.b, "asks_crm")["reply"] == "old"
    two.a.api("PUT", "/libraries/crm", json={"code": library("new").code}).raise_for_status()
    result = call(two.b, "asks_crm")
    assert result["reply"] == "new"
    ran = two.a.api("GET", f"/runs/{result['run_id']}").json()["libraries"]
    assert ran == [{"name": "crm", "revision": 2}]
