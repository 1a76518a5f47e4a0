"""The editor's live check, as the browser asks for it: signed in, with the draft kept each time."""

from collections.abc import AsyncIterator
from itertools import count
from statistics import quantiles

from benchmarks.harness import Figure, console, definition, seconds_of

HELPER = """\
async def orders_{n}(air, customer):
    url = air.get_config("orders_url") + f"/v{n}/customers/{{air.url_quote(customer)}}"
    body = await air.http_get(url, headers={{"Authorization": "Bearer " + air.get_config("orders_key")}})
    if body is None:
        return []
    orders = [order for order in json.loads(body)["orders"] if order.get("open")]
    orders.sort(key=lambda order: order["placed"])
    return [f"{{order['id']}}: {{order['total']:.2f}}" for order in orders[:5]]


"""
RUN = 'async def run(air):\n    air.reply_to_llm(await orders_0(air, air.args["customer"]))\n'
CODE = "".join(HELPER.format(n=n) for n in range(20)) + RUN


async def measure(database: str) -> AsyncIterator[Figure]:
    keystrokes, schema = count(), definition("orders", customer="string")
    async with console(database) as server:
        await server.add_agent("orders", CODE, customer="string")
        await server.sign_in()

        async def check() -> None:
            # Each text is new, so no cache helps.
            code = f"{CODE}# {next(keystrokes)}\n"
            await server.page(
                "/s/bench/functions/orders/check/", code=code, definition=schema, base_revision="1"
            )

        slow = 1000 * quantiles(await seconds_of(check, times=200), n=20)[-1]
    work = f"Live check of {CODE.count(chr(10))} lines"
    yield Figure(work, f"95th percentile {slow:.0f} ms", "Under 100 ms", slow < 100)
