"""The cookbook's refund, live: the real store and approvals, and a shop on loopback."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.examples.test_cookbook import offer
from tests.support.api_agent import eventually
from tests.support.servers import Reply


@pytest.fixture
def shop(desk, web_server):
    """Order A-1 is small and B-2 is large. The shop takes their numbers in any case."""
    shop = web_server()
    for id, total in [("A-1", 40), ("B-2", 250)]:
        shop.route(f"/orders/{id}", {"id": id, "total": total})
        shop.route(f"/orders/{id.lower()}", {"id": id, "total": total})
        shop.route(f"/orders/{id}/refunds", status=201)
    offer(
        desk, "refund_order", {"shop_url": {"value": shop.url}, "shop_token": {"value": "not-a-real-token"}}
    )
    return shop


def refund(desk, order_id, number=1):
    return desk.call("refund_order", {"order_id": order_id}, f"c{number}", caller=f"+1555010{number}")


def payouts(shop):
    return [request.json()["amount"] for request in shop.requests if request.method == "POST"]


def test_two_approvals_of_one_order_pay_it_once(desk, shop):
    asked = [refund(desk, "B-2", 1), refund(desk, "b-2", 2)]
    ids = [result["events"][0]["id"] for result in asked]
    assert len(set(ids)) == 2 and payouts(shop) == []

    def approve(id):
        desk.api("POST", f"/approvals/{id}/approve", json={}).raise_for_status()

    with ThreadPoolExecutor() as pool:
        list(pool.map(approve, ids))
    eventually(lambda: "Refunded 250 EUR for order B-2." in str([desk.tools(each) for each in ("c1", "c2")]))
    again = refund(desk, "B-2", 3)
    assert "refunded already" in again["reply"] and again["events"] == []
    assert payouts(shop) == [250]


def test_calls_at_once_pay_once(desk, shop):
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda number: refund(desk, "A-1", number), range(6)))
    assert [result["reply"].startswith("Refunded") for result in results].count(True) == 1
    assert payouts(shop) == [40]


def test_a_refused_payout_can_be_tried_again_but_not_one_that_may_have_been_paid(desk, shop):
    shop.answer_in_turn("/orders/A-1/refunds", Reply(status=429), Reply(status=504), Reply(status=201))
    refused, unknown, later = [refund(desk, "A-1") for _ in range(3)]
    assert refused["error"]["code"] == unknown["error"]["code"] == "function_failed"
    assert "is not confirmed" in later["reply"]
    assert payouts(shop) == [40, 40]
