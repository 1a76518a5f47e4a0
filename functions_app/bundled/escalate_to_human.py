async def run(air):
    summary = air.args["summary"]

    # The model's text must be escaped to go into HTML. The transcript already is.
    body = f"<h2>Summary</h2>\n<p>{air.escape_html(summary)}</p>\n"
    if air.chat_history_html:
        body += f"<h2>Conversation</h2>\n{air.chat_history_html}"

    subject = "A customer asked for a person"
    sent = await air.send_email(air.get_config("support_email"), subject, body, html=True)
    if sent:
        air.reply_to_llm("The support team has the conversation. Tell the user that a person will follow up.")
    else:
        # The mail server may have taken the mail without saying so.
        air.fail(
            "The mail was not confirmed: either the support team could not be reached, or it will "
            "still arrive. Apologise, and ask the user to check with the team before you send another."
        )
