"""Reads every page of Zendesk's tickets, and waits whenever its rate limit says so."""

import json
from collections import Counter
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from air import Air

# A call may make 50 requests, and each retry is one of them.
MOST_PAGES = 15


async def run(air: Air) -> None:
    url = air.get_config("zendesk_url") + "/api/v2/tickets.json"
    # Make this variable an OAuth sign-in, and the console fetches and renews the token.
    headers = {"Authorization": "Bearer " + air.get_config("zendesk_token")}
    params = {"page[size]": 100}
    statuses: Counter[str] = Counter()
    for _ in range(MOST_PAGES):
        # After a 429, this waits as long as Retry-After says and asks again.
        response = await air.http_request("GET", url, headers=headers, params=params, retries=2)
        if not response["ok"]:
            raise RuntimeError(f"Zendesk gave no tickets. {response['error']}")
        page = json.loads(response["text"])
        statuses.update(ticket["status"] for ticket in page["tickets"])
        if not page["meta"]["has_more"]:
            air.reply_to_llm({"tickets": dict(statuses), "complete": True})
            return
        params["page[after]"] = page["meta"]["after_cursor"]
    air.reply_to_llm({"tickets": dict(statuses), "complete": False})
