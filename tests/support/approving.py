"""A refund that needs a person's approval, and the shop that pays it."""

import threading

from tests.support.api_agent import call, eventually
from tests.support.cast import make_pair

CALLER = "+14155550100"
TEXT = "Refund 150 EUR for order A1"


def open_shop(server):
    """Its orders cost `total`. A payment is answered only while `answers` is set."""
    server.total = 150
    server.answers = threading.Event()
    server.answers.set()
    server.route("/order", lambda request: str(server.total))
    server.route("/pay", lambda request: server.answers.wait(25) and "R-1")
    return server


def payments(shop):
    return [request.json() for request in shop.requests if request.path == "/pay"]


def refund(shop, *, then="", paying='air.args["order"]'):
    """`then` runs between the question and the payment, whose body is the expression `paying`."""
    lines = [
        f'total = await air.http_get("{shop.url}/order")',
        "await air.require_approval(f\"Refund {total} EUR for order {air.args['order']}\")",
        then,
        f'receipt = await air.http_post("{shop.url}/pay", json={paying}, timeout=25)',
        'air.reply_to_llm(f"Paid, receipt {receipt}.")',
    ]
    return make_pair("refund", "\n".join(filter(None, lines)), order="string")


def call_refund(served, order="A1", **fields):
    return call(served, "refund", **{"arguments": {"order": order}, "conversation": "c1", **fields})


def ask(served, order="A1", **fields):
    """Calls the refund, and gives its approval's id."""
    [event] = call_refund(served, order, **fields)["events"]
    assert event["type"] == "approval"
    return event["id"]


def decide(served, id, verb="approve", **body):
    response = served.api("POST", f"/approvals/{id}/{verb}", json=body or None)
    assert response.status_code == 200, response.text
    return response.json()


def read(served, id):
    return served.api("GET", f"/approvals/{id}").json()


def await_outcome(served, id, seconds=20):
    eventually(lambda: read(served, id)["outcome"] not in (None, "running"), seconds)
    return read(served, id)


def instructions(served, conversation="c1"):
    offer = served.api("GET", "/agents/desk/tools", params={"conversation": conversation})
    return offer.json()["instructions"]
