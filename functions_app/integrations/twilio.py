"""Twilio, as an SMS sender."""

import os
import re
from typing import Any

from pydantic import BaseModel

from functions_app.failures import CallFailure
from functions_app.integrations.exchange import credential, exchange, parsed, refusal
from functions_app.integrations.phones import callers_number, compact_number, international_number
from functions_app.integrations.provider import Context, Field, Provider, Settings
from functions_app.outbound.http import HttpResponse

LABEL = "Twilio"
DEFAULT_URL = "https://api.twilio.com"
# What a relay answers that passes on messages and nothing else. Twilio itself answers a wrong SID with 401.
_NO_SUCH_ROUTE = (404, 405, 501)
_WILL_NOT_ARRIVE = ("failed", "undelivered", "canceled")


class _Account(BaseModel):
    friendly_name: str | None = None
    # Trial or Full.
    type: str | None = None
    # active, suspended or closed.
    status: str | None = None


class _Message(BaseModel):
    sid: str
    status: str | None = None
    error_code: int | None = None


class _Error(BaseModel):
    code: int | None = None
    message: str


async def _verify(context: Context) -> Settings:
    response = await _request(context, "GET", ".json")
    if response.status in _NO_SUCH_ROUTE and _base_url() != DEFAULT_URL:
        return {"account": ""}
    account = parsed(_accepted(response), _Account, LABEL)
    return {
        "account": account.friendly_name or "",
        "account_type": account.type,
        "account_status": account.status,
    }


def _warnings(settings: Settings, *, time_zone: str) -> list[str]:
    status = settings.get("account_status")
    if status in ("suspended", "closed"):
        return [f"Twilio says that this account is {status}, so it cannot send texts."]
    if settings.get("account_type") == "Trial":
        return ["This is a trial account, which can text only the numbers that you have verified at Twilio."]
    return []


async def _send(context: Context, to: str, message: str) -> str:
    """Puts a text into Twilio's queue, and gives its id there. Whether it arrives is decided later."""
    number = callers_number(to) or compact_number(to)
    form = {"To": number, "From": context.account.settings["from_number"], "Body": message}
    response = await _request(context, "POST", "/Messages.json", data=form)
    # Only an answer that names a message shows that the text was taken.
    taken = parsed(_accepted(response), _Message, LABEL)
    if taken.status in _WILL_NOT_ARRIVE:
        reason = _with_code(f"the message {taken.sid} has the status {taken.status}", taken.error_code)
        raise CallFailure("http_error", f"{LABEL} did not deliver the text: {reason}.")
    return taken.sid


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
    raise refusal(LABEL, response.status, _with_code(error.message, error.code))


def _with_code(reason: str, code: int | None) -> str:
    if code:
        return f"{reason} (code {code})"
    return reason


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
            help="One of the account's numbers, with its country code. Texts to the US arrive only once "
            "it is registered at Twilio: for A2P 10DLC, or by toll-free verification.",
            clean=international_number,
        ),
    ),
    verify=_verify,
    send_sms=_send,
    warnings=_warnings,
)
