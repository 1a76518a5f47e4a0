"""The recipes in docs/store.md, as live calls against a shop on loopback."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from django.utils import timezone

from functions_app.models import StoredValue
from tests.support.api_agent import call, offer
from tests.support.cast import make_pair
from tests.support.servers import Reply

DOCS = (Path(__file__).parents[2] / "docs/store.md").read_text()
ANN, BOB = "+1 (415) 555-0100", "+14155550199"


@pytest.fixture
def shop(web_server):
    return web_server()


@pytest.fixture
def recipe(shop, served):
    def offer_recipe(heading, **properties):
        code = re.search(f"# {heading}\n.*?```python\n(.*?)```", DOCS, re.DOTALL)[1]
        offer(served, replace(make_pair("recipe", **properties), code=code))
        served.api("PUT", "/variables/shop_url", json={"value": shop.url}).raise_for_status()
        return lambda caller=None, **given: call(served, "recipe", arguments=given, caller=caller)["reply"]

    return offer_recipe


def let_time_pass():
    StoredValue.objects.exclude(expires_at=None).update(expires_at=timezone.now())


def test_the_first_example(recipe):
    greet = recipe("The store")
    assert ["first" in greet(caller) for caller in (ANN, "14155550100", BOB)] == [True, False, True]


def test_a_cache(recipe, shop):
    shop.route("/rate", lambda request: {"rate": len(shop.requests)})
    rate = recipe("A cache", currency="string")
    replies = [rate(currency=currency) for currency in ("USD", "NOK", "USD")]
    assert replies == ["One euro is 1 USD.", "One euro is 2 NOK.", "One euro is 1 USD."]
    let_time_pass()
    assert rate(currency="USD") == "One euro is 3 USD."


def test_a_rate_limit(recipe, shop):
    shop.route("/codes", "sent")
    send = recipe("A rate limit")
    assert ["on its way" in send(caller) for caller in [ANN] * 4 + [BOB]] == [True] * 3 + [False, True]
    let_time_pass()
    assert "on its way" in send(ANN) and len(shop.requests) == 5


def test_only_once(recipe, shop):
    statuses = {"paid": 200, "refused": 409, "unknown": 502}
    shop.route("/refunds", lambda request: Reply("", statuses[request.json()["order"]]))
    refund = recipe("Only once", order="string")
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda _: refund(order="paid"), range(6))).count("Refunded.") == 1
    assert {refund(order="refused") for _ in range(2)} == {"The shop refused the refund."}
    assert "not known" in refund(order="unknown") and "already" in refund(order="unknown")
    assert [request.json()["order"] for request in shop.requests] == ["paid", "refused", "refused", "unknown"]


def test_memory_of_a_caller(recipe):
    speak = recipe("Memory of a caller", language="string")
    speak(ANN, language="German")
    assert [speak(caller, language="").split()[1] for caller in (ANN, BOB)] == ["German", "English"]


def test_a_session(recipe, shop, served):
    sessions, names = [], iter(["opaque-first-51c7", "opaque-second-9e02"])

    def log_in(request):
        sessions.append(next(names))
        return {"session": sessions[-1]}

    def stock(request):
        session = request.headers["X-Session"]
        return Reply(f"4 for {session}", 200 if session in sessions else 401)

    shop.route("/login", log_in)
    shop.route("/stock", stock)
    ask = recipe("A home-made login's session")
    served.api("PUT", "/variables/shop_password", json={"value": "pass-88f1c0", "secret": True})
    assert {ask(), ask()} == {"4 for [redacted stored secret]"} and len(shop.requests) == 3
    sessions.clear()
    assert ask().startswith("4 for [redacted") and sessions == ["opaque-second-9e02"]
    runs = [
        served.api("GET", f"/runs/{run['id']}").text for run in served.api("GET", "/runs").json()["items"]
    ]
    assert len(runs) == 3 and "opaque" not in "".join(runs)
