"""The store under calls at once to two server processes, on each database."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.support.api_agent import CALLS, call, eventually, offer
from tests.support.cast import make_pair
from tests.support.deployment import Remote, bootstrap
from tests.support.live import Console

FUNCTIONS = {
    "claim": 'air.reply_to_llm(await air.store.set("once", air.uuid(), if_absent=True))',
    "lapse": 'await air.store.set("once", "old", ttl=0.001)',
    "count": 'air.reply_to_llm(await air.gather(*[air.store.increment("n") for _ in range(4)]))',
    "fill": 'await air.store.set(air.uuid(), "x" * 762, scope="service", secret=True)',
}


@pytest.fixture(params=["sqlite", "postgresql"])
def servers(request, tmp_path):
    settings = request.getfixturevalue(request.param)
    settings |= {"AIRSCRIPT_DATA_DIR": str(tmp_path / "data"), "AIRSCRIPT_LIMIT_STORE_BYTES": "10500"}
    consoles = [Console(tmp_path / name, migrated=True, **settings) for name in "ab"]
    with ExitStack() as running:
        for console in consoles:
            running.callback(console.start().stop)
        key = bootstrap(consoles[0])
        yield [Remote(console.url, key) for console in consoles]
    assert not any("Traceback" in console.log for console in consoles)


def fifty_at_once(servers, name):
    with ThreadPoolExecutor(50) as pool:
        return list(pool.map(lambda server: call(server, name), servers * 25))


def test_each_operation_is_atomic_and_the_limit_holds(servers):
    first = servers[0]
    offer(first, *(make_pair(name, body) for name, body in FUNCTIONS.items()))
    for _ in ("a new key", "an expired key"):
        replies = [result["reply"] for result in fifty_at_once(servers, "claim")]
        assert (replies.count("true"), replies.count("false")) == (1, 49)
        call(first, "lapse")
        eventually(lambda: not first.api("GET", "/store").json()["items"])

    counts = [count for result in fifty_at_once(servers, "count") for count in json.loads(result["reply"])]
    assert sorted(counts) == list(range(1, 201))

    # Each takes 1,000 bytes, beside the count's 233.
    codes = [(result["error"] or {}).get("code") for result in fifty_at_once(servers, "fill")]
    assert (codes.count(None), codes.count("limit_exceeded")) == (10, 40)
    assert first.api("GET", "/store").json()["used_bytes"] == 10_233

    with ThreadPoolExecutor(1) as pool:
        calls = pool.submit(lambda: list(_counts_until_deleted(servers[1])))
        eventually(lambda: _count(first) > 200)
        assert first.api("DELETE", "/agents/desk").status_code == 204
    assert calls.result() and first.api("GET", "/store").json()["used_bytes"] == 10_000


def _counts_until_deleted(server):
    while (response := server.api("POST", CALLS, json={"name": "count"})).status_code != 404:
        error = response.json()["error"]
        assert error is None or "deleted" in error["message"], error
        yield error


def _count(server):
    [entry] = server.api("GET", "/store?key=n").json()["items"]
    return server.api("GET", f"/store/{entry['id']}").json()["value"]
