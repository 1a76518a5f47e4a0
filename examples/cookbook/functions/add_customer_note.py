from typing import TYPE_CHECKING

from lib import crm

if TYPE_CHECKING:
    from air import Air


async def run(air: Air) -> None:
    customer = await crm.find_customer(air, air.args["email"])
    if customer is None:
        air.reply_to_llm("No customer has that address.")
        return
    await crm.ask_crm(air, "POST", f"/customers/{customer['id']}/notes", {"text": air.args["note"]})
    air.reply_to_llm("The note is saved.")
