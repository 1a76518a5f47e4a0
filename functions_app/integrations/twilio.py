"""Twilio, as an SMS sender."""

import os
import re
from typing import Any

from pydantic import BaseModel

from functions_app.integrations.exchange import credential, exchange, parsed, refusal
from functions_app.integrations.phones import compact_number, international_number
from functions_app.integrations.provider import Context, Field, Provider, Settings
from functions_app.outbound.http import HttpResponse

LABEL = "Twilio"
DEFAULT_URL = "https://api.twilio.com"
# What a relay answers that passes on messages and nothing else. Twilio itself answers a wrong SID with 401.
_NO_SUCH_ROUTE = (404, 405, 501)


class _Account(BaseModel):
    friendly_name: str | None = None


class _Message(BaseModel):
    sid: str


class _Error(BaseModel):
    code: int | None = None
    message: str


async def _verify(context: Context) -> Settings:
    response = await _request(context, "GET", ".json")
    if response.status in _NO_SUCH_ROUTE and _base_url() != DEFAULT_URL:
        return {"account": ""}
    account = parsed(_accepted(response), _Account, LABEL)
    return {"account": account.friendly_name or ""}


async def _send(context: Context, to: str, message: str) -> None:
    form = {"To": compact_number(to), "From": context.account.settings["from_number"], "Body": message}
    response = await _request(context, "POST", "/Messages.json", data=form)
    # Only an answer that names a message shows that the text was taken.
    parsed(_accepted(response), _Message, LABEL)


async def _request(context: Context, method: str, ending: str, **options: Any) -> HttpResponse:
    sid = context.account.settings["account_sid"]
    url = f"{_base_url()}/2010-04-01/Accounts/{sid}{ending}"
    return await exchange(
        context, LABEL, method, url, auth=(sid, credential(context, "auth_token")), **options
    )


def _accepted(response: HttpResponse) -> HttpResponse:
    """Returns the response, or fails the call with the error that it holds."""
    if response.status < 400:
        return response
    error = parsed(response, _Error, LABEL)
    reason = error.message
    if error.code:
        reason += f" (code {error.code})"
    raise refusal(LABEL, response.status, reason)


def _base_url() -> str:
    return os.environ.get("AIRSCRIPT_TWILIO_URL", "").strip().rstrip("/") or DEFAULT_URL


def _account_sid(text: str) -> str:
    if not re.fullmatch("AC[0-9a-fA-F]{32}", text):
        raise ValueError("must be AC and 32 more characters. Copy it from the Twilio Console's first page.")
    return text


PROVIDER = Provider(
    id="twilio",
    label=LABEL,
    summary="The SMS sender: lets send_sms text the caller.",
    fields=(
        Field("account_sid", "Account SID", help="Under Account Info at Twilio.", clean=_account_sid),
        Field("auth_token", "Auth token", "secret", help="Next to the account SID."),
        Field(
            "from_number",
            "Sender number",
            help="One of the account's numbers, with its country code.",
            clean=international_number,
        ),
    ),
    verify=_verify,
    send_sms=_send,
)
