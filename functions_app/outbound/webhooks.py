"""Posting signed JSON to a webhook, as Standard Webhooks describes it, with a text that Slack can show."""

import html
import json
import re
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from secrets import token_bytes

from standardwebhooks import Webhook

from functions_app.json_types import JsonObject
from functions_app.outbound.http import HttpFailure, send
from functions_app.outbound.requests import build_request
from functions_app.outbound.urls import forget_urls

TIMEOUT_SECONDS = 10

# Where Slack would find a mention, a channel or an address in plain text.
_LINKABLE = re.compile(r"(?<=[@#.:])(?=\S)")
_ZERO_WIDTH_SPACE = "\u200b"


def new_signing_secret() -> str:
    return f"whsec_{b64encode(token_bytes(32)).decode()}"


def slack_text(text: str) -> str:
    """Escapes &, < and >, the three characters with which Slack writes mentions and links."""
    return html.escape(text, quote=False)


def unlinkable(name: str) -> str:
    """Invisibly breaks up whatever Slack would turn into a link by itself, such as example.com."""
    return _LINKABLE.sub(_ZERO_WIDTH_SPACE, name)


async def post_signed(url: str, event: JsonObject, *, message_id: str, secrets: Sequence[str]) -> None:
    """Posts the event with a signature for each secret. Raises HttpFailure unless the answer is a 2xx."""
    body = json.dumps(event).encode()
    now = datetime.now(UTC)
    headers = {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": int(now.timestamp()),
        "webhook-signature": " ".join(Webhook(secret).sign(message_id, now, body) for secret in secrets),
    }
    try:
        request = build_request("POST", url, data=body, headers=headers, timeout=TIMEOUT_SECONDS)
        response = await send(replace(request, follow_redirects=False, https_only=True, binary=True))
    finally:
        forget_urls()
    # The answer's body and its Location are left out, since they may quote the URL.
    if 300 <= response.status < 400:
        message = f"The webhook answered {response.status}, a redirect, which is not followed."
        raise HttpFailure("http_error", message)
    if not 200 <= response.status < 300:
        raise HttpFailure("http_error", f"The webhook answered {response.status}.")
