"""What every function needs to know about the CRM: its address, its key and how it answers."""

import json
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from air import Air


class CrmError(Exception):
    """The CRM did not do what it was asked."""


async def ask_crm(air: Air, method: str, path: str, body: Any = None, params: Any = None) -> Any:
    # The variables that a library reads count as those of each function that imports it.
    url = air.get_config("crm_url") + path
    headers = {"Authorization": "Bearer " + air.get_config("crm_token")}
    response = await air.http_request(method, url, json=body, headers=headers, params=params)
    if not response["ok"]:
        raise CrmError(f"The CRM failed. {response['error']}")
    return json.loads(response["text"])


async def find_customer(air: Air, email: str) -> dict[str, Any] | None:
    """Gives the customer who has this address, or None."""
    found = await ask_crm(air, "GET", "/customers", params={"email": email.strip().lower()})
    if not found:
        return None
    return found[0]
