"""An agent whose calls leave a person in every table, and ways to see what is left."""

import json
from datetime import timedelta

from django.db import connection
from django.db.models import F

from functions_app.models import Approval, Chat, Conversation, Retry, Run, RunTotal, StoredValue
from tests.support.api_agent import call, offer
from tests.support.cast import make_pair

NUMBER = "+44 20 7946 0000"
OTHER_NUMBER = "+44 20 7946 00001"
NOTHING = dict.fromkeys(["runs", "conversations", "stored_values", "approvals", "kept_results", "chats"], 0)
NOTE = """air.save_variable("name", air.args["who"])
air.reply_to_llm("Noted " + air.args["who"])"""
REMEMBER = """await air.store.set("name", air.args["who"], scope="caller")
await air.store.set("session", "cookie-" + str(len(air.args["who"])) * 8, scope="caller", secret=True)
await air.store.increment("refunds:" + air.context["caller"], scope="service")"""
ASK = 'await air.require_approval("Refund " + air.args["who"])'


def offer_desk(served, *more):
    bodies = {"note": NOTE, "remember": REMEMBER, "ask": ASK}
    offer(served, *(make_pair(name, body, who="string") for name, body in bodies.items()), *more)


def visit_desk(served, name, *, caller, conversation):
    """Three calls, of which the first is made before the caller is known."""
    fields = {"arguments": {"who": name}, "conversation": conversation}
    call(served, "note", {"Idempotency-Key": conversation}, **fields)
    assert call(served, "remember", caller=caller, **fields)["ok"]
    return call(served, "ask", **fields)["events"][0]["id"]


def erase(served, **body):
    response = served.api("POST", "/erasures", json=body)
    assert response.status_code == 200, response.text
    return response.json()


def counts(served, **body):
    """The counts of a dry run that are not zero."""
    found = erase(served, dry_run=True, **body)
    return {name: found[name] for name in NOTHING if found[name]}


def left_by_calls():
    tables = (Run, Retry, Conversation, Chat, Approval, StoredValue)
    return json.dumps([list(model.objects.order_by("pk").values()) for model in tables], default=str)


def tables_holding(text):
    """Looks through every table that there is."""
    found = []
    with connection.cursor() as cursor:
        for name in connection.introspection.table_names(cursor):
            cursor.execute(f'SELECT * FROM "{name}"')
            if text in str(cursor.fetchall()):
                found.append(name)
    return found


def age_runs(days):
    Run.objects.update(started_at=F("started_at") - timedelta(days=days))
    RunTotal.objects.update(hour=F("hour") - timedelta(days=days))
