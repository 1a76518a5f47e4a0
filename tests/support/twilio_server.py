"""Twilio on loopback, refusing what the real one would. See also provider_servers.py.

api.post("/agents/desk/connections", twilio.connection())    # `twilio` also sets AIRSCRIPT_TWILIO_URL
twilio.messages == [{"To": …, "From": twilio.number, "Body": …}]
"""

from base64 import b64encode
from datetime import UTC, datetime
from email.utils import format_datetime
from urllib.parse import parse_qsl
from uuid import uuid4

import pytest

from tests.support.provider_servers import PHONE, Provider, require
from tests.support.servers import Reply


class Twilio(Provider):
    id = "twilio"
    # Those of the real one's form fields that this one knows.
    FIELDS = ("To", "From", "Body")

    def __init__(self, server):
        super().__init__(server)
        self.account_sid = "AC" + "0123456789abcdef" * 2
        self.auth_token = "9d41c7be02f35a68" * 2
        self.number = "+14155550199"
        self.messages = []

    def values(self, **changes):
        sender = {"account_sid": self.account_sid, "auth_token": self.auth_token, "from_number": self.number}
        return sender | changes

    def error(self, status, message, code=None):
        return Reply({"code": code, "message": message, "status": status}, status)

    def answer(self, request):
        login = b64encode(f"{self.account_sid}:{self.auth_token}".encode()).decode()
        require(request.headers["Authorization"] == f"Basic {login}", "Authenticate", 401, 20003)
        account = f"/2010-04-01/Accounts/{self.account_sid}"
        if (request.method, request.path) == ("GET", f"{account}.json"):
            return {"sid": self.account_sid, "friendly_name": "Front desk", "status": "active"}
        found = (request.method, request.path) == ("POST", f"{account}/Messages.json")
        require(found, "The requested resource was not found", 404, 20404)
        return Reply(self._send(request), 201)

    def _send(self, request):
        is_form = request.headers.get_content_type() == "application/x-www-form-urlencoded"
        form = dict(parse_qsl(request.body.decode())) if is_form else {}
        require("To" in form, "A 'To' phone number is required.", code=21604)
        require(form.keys() <= set(self.FIELDS), "Unknown parameter.", code=20001)
        require(PHONE.fullmatch(form["To"]), "Invalid 'To' Phone Number", code=21211)
        require(form.get("From") == self.number, "The 'From' number is not this account's.", code=21606)
        require("Body" in form, "Message body is required.", code=21602)
        require(len(form["Body"]) <= 1600, "The message body exceeds the 1600 character limit.", code=21617)
        self.messages.append(form)
        return {
            "sid": f"SM{uuid4().hex}",
            "account_sid": self.account_sid,
            "status": "queued",
            "direction": "outbound-api",
            "date_created": format_datetime(datetime.now(UTC)),
            "error_code": None,
            **{name.lower(): value for name, value in form.items()},
        }


@pytest.fixture
def twilio(web_server, monkeypatch):
    provider = Twilio(web_server())
    monkeypatch.setenv("AIRSCRIPT_TWILIO_URL", provider.url)
    return provider
