"""A webhook's receiver, a function whose system can go down, and housekeeping's turns at alerts."""

import threading
from datetime import timedelta

from django.db.models import F
from standardwebhooks import Webhook

from functions_app.actions import deliveries, incidents
from functions_app.models import AlertRule, Delivery, Incident, Recipient, Run
from tests.support.cast import make_pair

HOOK_PATH = "/services/T0/B0/hush-hush"


class Receiver:
    def __init__(self, server):
        self.server, self.url, self.secret = server, server.url + HOOK_PATH, None
        self.answer(200)

    def answer(self, status, **options):
        self.server.route(HOOK_PATH, "ok", status=status, **options)

    def subscribe(self, api, **settings):
        """`api` is `served.api` or `served.platform`."""
        body = {"failures": 3, "minutes": 5, "webhook_url": self.url, **settings}
        response = api("PUT", "/alerts", json=body)
        assert response.status_code == 200, response.text
        self.secret = response.json()["signing_secret"]
        return response.json()

    @property
    def events(self):
        """Each request's JSON, once its signature has been verified."""
        return [Webhook(self.secret).verify(each.body, dict(each.headers)) for each in self.server.requests]

    @property
    def types(self):
        return [event["type"] for event in self.events]


def order_lookup(shop):
    """A function that answers politely, whatever the shop's /orders does."""
    body = f'await air.http_get("{shop.url}/orders?id=" + air.args["id"])\nair.reply_to_llm("A reply.")'
    return make_pair("look_up", body, id="string")


def senders():
    return [thread for thread in threading.enumerate() if thread.name == deliveries.SENDER]


def keep_house():
    incidents.watch()
    deliveries.send_due()
    for thread in senders():
        thread.join()


def let_pass(**duration):
    """Moves all that alerts go by into the past."""
    times = {
        Run: ["started_at"],
        AlertRule: ["saved_at"],
        Incident: ["failed_at", "recovered_at", "counts_from"],
        Delivery: ["created_at", "due_at"],
        Recipient: ["approvals_mailed_at"],
    }
    for model, fields in times.items():
        model.objects.update(**{field: F(field) - timedelta(**duration) for field in fields})
