async def run(air):
    url = air.get_config("helpdesk_url").rstrip("/") + "/tickets"
    headers = {"Authorization": "Bearer " + air.get_config("helpdesk_token")}
    ticket = {
        "subject": air.args["subject"],
        "description": air.args["description"],
        "email": air.args.get("email"),
    }

    air.send_interim_message_to_user("I am opening a ticket for you.")
    body = await air.http_post(url, json=ticket, headers=headers)
    if body is None:
        # The request may have arrived although no good answer came back.
        air.fail(
            "The helpdesk did not confirm the ticket, but may have created it. "
            "Ask the user to check with the helpdesk before you open another."
        )
    air.reply_to_llm(f"The ticket was created. {body}".strip())
