"""Starting together, stopping, proxies, metrics and logs."""

import json
import os
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.api_agent import call, events, eventually, offer, stream
from tests.support.cast import make_pair
from tests.support.deployment import SECRET, Remote, assert_refused, bootstrap, sender, set_secret
from tests.support.live import Console

TOKEN = "a-token-for-prometheus"


@pytest.fixture
def slow(web_server):
    server, release = web_server(), threading.Event()
    server.route("/wait", lambda request: release.wait(30))
    wait = f'await air.http_get("{server.url}/wait")\nair.reply_to_llm("done")'
    yield make_pair("slow", f"air.send_interim_message_to_user()\n{wait}"), release
    release.set()


def refuses_connections(console):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", console.port)) != 0


def metric(remote, name, **labels):
    text = remote.client.get(f"{remote.url}/metrics", headers={"Authorization": f"Bearer {TOKEN}"}).text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    return sum(each.value for each in samples if each.name == name and labels.items() <= each.labels.items())


def test_commands_that_start_at_once_on_sqlite_take_turns(tmp_path):
    console = Console(tmp_path)
    with ThreadPoolExecutor() as pool:
        assert len(set(pool.map(bootstrap, [console] * 3))) == 3


@pytest.mark.parametrize("workers", ["1", "2"])
def test_a_stopping_server_takes_no_new_request_and_finishes_its_calls(slow, start_console, workers):
    console, (pair, release) = start_console("--workers", workers, AIRSCRIPT_METRICS_TOKEN=TOKEN), slow
    remote = Remote(console.url, bootstrap(console))
    offer(remote, pair)
    with stream(remote, "slow") as response:
        assert metric(remote, "airscript_requests_under_way", door="api") == 1
        console.process.terminate()
        eventually(lambda: refuses_connections(console))
        release.set()
        result = list(events(response))[-1][1]
    console.process.communicate(timeout=60)
    assert (result["reply"], console.process.returncode, console.log.count("ERROR")) == ("done", 0, 0)
    assert not list(console.data.glob("metrics*"))
    console.start()
    assert remote.run_ids() == {result["run_id"]}


def test_workers_do_not_outlive_a_killed_server(start_console):
    console = start_console("--workers", "2")
    remote = Remote(console.url, bootstrap(console))
    offer(remote)
    console.process.kill()
    eventually(lambda: refuses_connections(console))
    console.process.communicate(timeout=60)
    console.start()
    assert call(remote)["ok"]


@pytest.mark.parametrize(
    ("proxies", "believed"), [({}, True), ({"AIRSCRIPT_TRUSTED_PROXIES": "127.0.0.9"}, False)]
)
def test_only_a_trusted_proxy_is_believed(start_console, sqlite, proxies, believed):
    console = start_console(**proxies, **sqlite)
    remote = Remote(console.url, bootstrap(console))
    forwarded = {"X-Forwarded-Proto": "https", "X-Forwarded-For": "127.0.0.2"}
    assert remote.api("GET", "/functions?limit=1", forwarded).json()["next"].startswith("https:") is believed
    for number in range(10):
        remote.sign_in(f"nobody{number}@example.com", headers={"X-Forwarded-For": "127.0.0.2"})
    assert (remote.sign_in(headers={"X-Forwarded-For": "127.0.0.3"}).status_code == 302) is believed


def test_metrics_need_their_token_and_add_up_all_workers(slow, start_console, sqlite):
    console = start_console("--workers", "2", AIRSCRIPT_METRICS_TOKEN=TOKEN, **sqlite)
    remote = Remote(console.url, bootstrap(console))
    for header in (b"", b"Bearer \xff", f"Bearer {remote.key}", f"Basic {TOKEN}"):
        assert (
            remote.client.get(f"{remote.url}/metrics", headers={"Authorization": header}).status_code == 401
        )
    offer(remote, make_pair(), slow[0])

    made = []
    with ThreadPoolExecutor(8) as pool:
        while len(counting := list(console.data.glob("metrics*/histogram_*.db"))) < 2:
            made += pool.map(lambda _: call(remote), range(16))
            assert len(made) < 5000
    call(remote, "made_up")
    greet = {"service": "acme", "agent": "desk", "function": "greet"}
    assert metric(remote, "airscript_calls_total", **greet, source="api", outcome="ok") == len(made)
    assert metric(remote, "airscript_call_seconds_count", **greet) == len(made)
    assert metric(remote, "airscript_calls_total", function="", outcome="not_available") == 1
    assert metric(remote, "airscript_responses_total", door="api", status="200") == len(made) + 4

    with stream(remote, "slow"):
        for file in counting:
            os.kill(int(file.stem.partition("_")[2]), signal.SIGKILL)
        eventually(lambda: not any(Path("/proc", file.stem.partition("_")[2]).exists() for file in counting))
        eventually(lambda: metric(remote, "airscript_requests_under_way") == 0)
    assert metric(remote, "airscript_calls_total", **greet) == len(made)


def test_without_a_token_there_are_no_metrics(served):
    assert served.client.get(f"{served.url}/metrics").status_code == 404


def test_json_logs_tell_of_calls_and_warnings_and_hold_no_secret(web_server, start_console, sqlite):
    web = web_server()
    console = start_console(AIRSCRIPT_LOG_FORMAT="JSON", AIRSCRIPT_LOG_LEVEL="info", **sqlite)
    remote = Remote(console.url, bootstrap(console))
    offer(remote, sender(web))
    set_secret(remote)
    result = call(remote, "send")
    with socket.create_connection(("127.0.0.1", console.port)) as stray:
        stray.sendall(b"not HTTP\r\n\r\n")
        stray.recv(100)
    console.stop()
    called, warned = map(json.loads, console.log.splitlines())
    expected = {"level": "info", "function": "send", "outcome": "ok", "run_id": result["run_id"]}
    assert expected.items() <= called.items() and warned["level"] == "warning"
    assert SECRET not in console.log and remote.key not in console.log


@pytest.mark.parametrize("name", ["TRUSTED_PROXIES", "METRICS_TOKEN", "LOG_FORMAT", "LOG_LEVEL"])
def test_a_bad_setting_is_named(tmp_path, name):
    result = Console(tmp_path).run("serve", "--port", "-1", **{f"AIRSCRIPT_{name}": "nonsense"})
    assert_refused(result, 2, name)
