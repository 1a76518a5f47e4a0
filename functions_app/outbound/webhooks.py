"""Posting JSON to a webhook, signed as Standard Webhooks describes it, with a text that Slack can show."""

import html
import json
import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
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
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(Webhook(secret).sign(message_id, now, body) for secret in secrets),
    }
    await post_json(url, body, receiver="The webhook", timeout=TIMEOUT_SECONDS, headers=headers)


async def post_json(
    url: str, body: bytes, *, receiver: str, timeout: float, headers: Mapping[str, str] | None = None
) -> None:
    """Posts to a URL that is itself a secret. Raises HttpFailure, naming `receiver`, unless it gets a 2xx."""
    headers = {"Content-Type": "application/json", **(headers or {})}
    try:
        request = build_request("POST", url, data=body, headers=headers, timeout=timeout)
        response = await send(replace(request, follow_redirects=False, https_only=True, binary=True))
    finally:
        forget_urls()
    # The answer's body and its Location are left out, since they may quote the URL.
    if 300 <= response.status < 400:
        message = f"{receiver} answered {response.status}, a redirect, which is not followed."
        raise HttpFailure("http_error", message)
    if not 200 <= response.status < 300:
        raise HttpFailure("http_error", f"{receiver} answered {response.status}.")
