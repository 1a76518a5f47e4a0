async def run(air):
    order_id = air.args["order_id"]
    base_url = air.get_config("orders_api_url").rstrip("/")
    headers = {"Authorization": "Bearer " + air.get_config("orders_api_key")}

    air.send_interim_message_to_user("Let me look up that order.")
    # Unlike http_get, http_request tells a missing order from a system that is down.
    url = f"{base_url}/orders/{air.url_quote(order_id)}"
    response = await air.http_request("GET", url, headers=headers)

    if response["ok"]:
        air.reply_to_llm(f"Order {order_id}: {response['text']}")
    elif response["status"] in (400, 404, 410, 422):
        # The system works, and the number is unknown or malformed. That is an answer, not a failure.
        air.reply_to_llm(f"There is no order {order_id}. Ask the user to check the number.")
    else:
        air.fail("The order system did not answer. Ask the user to try again later.")
