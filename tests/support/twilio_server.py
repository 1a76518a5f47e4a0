"""Twilio on loopback, after CreateMessage and FetchAccount in twilio/twilio-oai. See provider_servers.py.

api.post("/agents/desk/connections", twilio.connection())    # `twilio` also sets AIRSCRIPT_TWILIO_URL
twilio.messages == [{"To": …, "From": twilio.number, "Body": …}]    # queued, which says nothing of delivery
twilio.sids                            # their ids
twilio.account["type"] = "Trial"       # and twilio.outcome, for the fields of a new message

The description has no errors. Those have the shape and the codes of Twilio's error reference.
"""

from base64 import b64encode
from datetime import UTC, datetime
from email.utils import format_datetime
from math import ceil
from urllib.parse import parse_qsl
from uuid import uuid4

import pytest

from tests.support.provider_servers import PHONE, Provider, require
from tests.support.servers import Reply

VERSION = "2010-04-01"
LONGEST_BODY = 1600


class Twilio(Provider):
    id = "twilio"
    # Those of the real one's form fields that this one knows. It refuses others, to show up a misspelt one.
    FIELDS = ("To", "From", "Body")

    def __init__(self, server):
        super().__init__(server)
        self.account_sid = "AC" + "0123456789abcdef" * 2
        self.auth_token = "9d41c7be02f35a68" * 2
        self.number = "+14155550199"
        self.account = {"friendly_name": "Front desk", "status": "active", "type": "Full"}
        self.outcome = {"status": "queued", "error_code": None, "error_message": None}
        self.messages = []
        self.sids = []

    def values(self, **changes):
        sender = {"account_sid": self.account_sid, "auth_token": self.auth_token, "from_number": self.number}
        return sender | changes

    def error(self, status, message, code=None):
        more_info = f"https://www.twilio.com/docs/errors/{code}"
        return Reply({"code": code, "message": message, "more_info": more_info, "status": status}, status)

    def answer(self, request):
        login = b64encode(f"{self.account_sid}:{self.auth_token}".encode()).decode()
        require(request.headers["Authorization"] == f"Basic {login}", "Authenticate", 401, 20003)
        if (request.method, request.path) == ("GET", f"{self._root}.json"):
            return self._account()
        found = (request.method, request.path) == ("POST", f"{self._root}/Messages.json")
        require(found, f"The requested resource {request.path} was not found", 404, 20404)
        return Reply(self._queue(self._checked_form(request)), 201)

    @property
    def _root(self):
        return f"/{VERSION}/Accounts/{self.account_sid}"

    def _account(self):
        return {
            "sid": self.account_sid,
            "owner_account_sid": self.account_sid,
            # The real one, too, gives the token back.
            "auth_token": self.auth_token,
            "date_created": _now(),
            "date_updated": _now(),
            "subresource_uris": {"messages": f"{self._root}/Messages.json"},
            "uri": f"{self._root}.json",
            **self.account,
        }

    def _checked_form(self, request):
        is_form = request.headers.get_content_type() == "application/x-www-form-urlencoded"
        form = dict(parse_qsl(request.body.decode())) if is_form else {}
        require("To" in form, "A 'To' phone number is required.", code=21604)
        require(form.keys() <= set(self.FIELDS), "Unknown parameter.", code=20001)
        require(PHONE.fullmatch(form["To"]), "Invalid 'To' Phone Number", code=21211)
        require("From" in form, "A 'From' phone number is required.", code=21603)
        require(form["From"] == self.number, "The 'From' number is not this account's.", code=21606)
        require("Body" in form, "Message body is required.", code=21602)
        require(len(form["Body"]) <= LONGEST_BODY, "The message body is too long.", code=21617)
        return form

    def _queue(self, form):
        sid = f"SM{uuid4().hex}"
        self.messages.append(form)
        self.sids.append(sid)
        segment = 160 if form["Body"].isascii() else 70
        return {
            "sid": sid,
            "account_sid": self.account_sid,
            "api_version": VERSION,
            "messaging_service_sid": None,
            "direction": "outbound-api",
            "date_created": _now(),
            "date_updated": _now(),
            "date_sent": None,
            "num_media": "0",
            "num_segments": str(ceil(len(form["Body"]) / segment)),
            "price": None,
            "price_unit": "USD",
            "uri": f"{self._root}/Messages/{sid}.json",
            "subresource_uris": {"media": f"{self._root}/Messages/{sid}/Media.json"},
            **{name.lower(): value for name, value in form.items()},
            **self.outcome,
        }


def _now():
    return format_datetime(datetime.now(UTC))


@pytest.fixture
def twilio(web_server, monkeypatch):
    provider = Twilio(web_server())
    monkeypatch.setenv("AIRSCRIPT_TWILIO_URL", provider.url)
    return provider
