from typing import TYPE_CHECKING

from lib.crm import find_customer

if TYPE_CHECKING:
    from air import Air


async def run(air: Air) -> None:
    customer = await find_customer(air, air.args["email"])
    if customer is None:
        air.reply_to_llm("No customer has that address.")
        return
    air.reply_to_llm(f"The customer is on the {customer['plan']} plan.")
