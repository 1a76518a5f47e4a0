async def run(air):
    # Speech recognition writes an address as it was spoken.
    spoken = air.args["email"].lower()
    email = spoken.replace(" at ", "@").replace(" dot ", ".").replace(" ", "")
    if not air.find_all(r"^[^@]+@[^@]+\.[a-z]{2,}$", email):
        air.reply_to_llm(f"{email} is not an email address. Ask the caller to spell it.")
        return
    air.save_variable("email", email)
    air.proceed("book")
    air.reply_to_llm(f"Saved {email}. Now find a time.")
