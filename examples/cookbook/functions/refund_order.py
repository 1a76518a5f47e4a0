"""Refunds an order at most once, and asks a person before a large refund."""

import json
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from air import Air

LARGEST_WITHOUT_APPROVAL = 100
MOST_TRIES_A_DAY = 3
DAY = 24 * 60 * 60
# With these, the shop says that it has paid nothing. After any other failure, it may have.
NOT_PAID = (400, 401, 403, 404, 422, 429)
UNKNOWN = "Do not try again, and do not promise the money. Tell the user that our staff must check it."


async def run(air: Air) -> None:
    orders_url = air.get_config("shop_url").rstrip("/") + "/orders"
    headers = {"Authorization": "Bearer " + air.get_config("shop_token")}

    # An approved function runs again from the top, so up to the approval it only reads.
    order_url = f"{orders_url}/{air.url_quote(air.args['order_id'])}"
    response = await air.http_request("GET", order_url, headers=headers, retries=1)
    if response["status"] == 404:
        air.reply_to_llm("There is no such order. Ask the user to check the number.")
        return
    if not response["ok"]:
        air.fail("The shop did not answer, and nothing was refunded. Ask the user to try again later.")
    order = json.loads(response["text"])
    refund = f"{order['total']} EUR for order {order['id']}"

    # By the shop's own id, however the user spelled it, and for all of the service's agents.
    key = f"refund:{order['id']}"
    earlier = await air.store.get(key, scope="service")
    if earlier == "paid":
        air.reply_to_llm(f"Order {order['id']} has been refunded already.")
        return
    if earlier:
        air.reply_to_llm(f"A refund of order {order['id']} was started, and is not confirmed. {UNKNOWN}")
        return

    # The daily limit is for refunds that nobody sees. Calls that name no caller share one allowance.
    scope = "caller" if air.context["caller"] else "agent"
    if order["total"] > LARGEST_WITHOUT_APPROVAL:
        # The text holds the amount, so a total that has changed by then needs a new approval.
        await air.require_approval(f"Refund {refund}")
    elif await air.store.increment("refund tries", scope=scope, ttl=DAY) > MOST_TRIES_A_DAY:
        air.reply_to_llm("Nothing was refunded: there have been too many refunds today. Offer a person.")
        return

    # Only one call gets the key, even of two at once. It is taken before paying, so a crash leaves it taken.
    if not await air.store.set(key, "started", scope="service", if_absent=True):
        air.reply_to_llm(f"Another call is refunding order {order['id']}. Do not try again.")
        return

    refunds_url = f"{orders_url}/{air.url_quote(order['id'])}/refunds"
    # After a redirect, the status would be another page's, and say nothing of the payment.
    response = await air.http_request(
        "POST", refunds_url, json={"amount": order["total"]}, headers=headers, follow_redirects=False
    )
    if response["status"] in NOT_PAID:
        await air.store.delete(key, scope="service")
        air.fail("The shop turned the refund down, and nothing was paid. It can be tried again later.")
    if not response["ok"]:
        air.fail(f"The shop did not confirm the refund, but may have paid it. {UNKNOWN}")
    await air.store.set(key, "paid", scope="service")
    air.reply_to_llm(f"Refunded {refund}.")
