"""Where SQLite and PostgreSQL would differ, left to themselves."""

import json
from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from functions_app.actions.errors import Conflict
from functions_app.actions.knowledge import add_document
from functions_app.actions.services import set_up_console
from functions_app.models import User
from functions_app.queries.search import search
from tests.support.api_agent import CALLS, call, offer
from tests.support.cast import PASSWORD, make_pair


def test_json_comes_back_with_its_order_and_its_numbers(served):
    offer(served)
    values = {"zebra": 1e300, "a": -0.0, "mango": {"yy": 1.0, "x": 2}}
    served.api("PUT", "/agents/desk/conversations/c1", json={"variables": values})
    assert json.dumps(call(served, conversation="c1")["conversation"]["variables"]) == json.dumps(values)


def test_what_is_not_text_is_answered_logged_and_replayed(served):
    body = 'air.save_variable("v", ["\\0", float("nan")])\nprint("\\0")\nair.reply_to_llm("a\\0b")'
    offer(served, make_pair(body=body))
    for arguments in ({}, {"\0": "\ud800"}):
        request = json.dumps({"name": "greet", "arguments": arguments, "conversation": "c1"})
        headers = {"Idempotency-Key": request.encode().hex()}
        first, again = (served.api("POST", CALLS, content=request, headers=headers) for _ in range(2))
        assert (first.status_code, first.json()) == (200, again.json())
        assert served.api("GET", f"/runs/{first.json()['run_id']}").json()["result"] == first.json()


def test_nul_in_a_look_up_finds_nothing(cast):
    assert cast.editor.get("/s/acme/functions/a%00b/").status_code == 404
    for page in ("functions/?q=%00", "runs/?conversation=%00&function=%00", "knowledge/?q=%00"):
        assert cast.editor.get(f"/s/acme/{page}").status_code == 200


def test_a_rare_word_counts_for_more_than_a_common_one(cast):
    texts = {"rare": "We take cheques.", **{f"common{number}": "Acme, Acme, Acme." for number in range(8)}}
    for title, text in texts.items():
        add_document(cast.editor.actor, title=title, text=text)
    assert search(cast.editor.actor.service.pk, "Acme cheque")[0]["title"] == "rare"


def test_words_are_found_inside_addresses_and_in_any_case(cast):
    add_document(cast.editor.actor, title="One", text="Mail help@shop.example, not before ЗАКАЗ/A-17. Straße")
    queries = ("shop", "before", "заказ", "17", "STRASSE")
    assert [query for query in queries if not search(cast.editor.actor.service.pk, query)] == []


def test_of_two_who_set_the_console_up_at_once_one_does(transactional_db):
    def set_up(name):
        try:
            set_up_console(
                email=f"{name}@example.com", password=PASSWORD, service_name=name, with_sample=False
            )
        except Conflict:
            pass
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        list(pool.map(set_up, "abcd"))
    assert User.objects.count() == 1
