"""Deleting a service while it is being called."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from functions_app.models import Agent, Conversation, Retry, Run, Service
from tests.support.api_agent import CALLS, eventually, offer
from tests.support.cast import make_pair


@pytest.fixture
def delete(cast):
    def service():
        assert cast.owner.post("/platform/services/acme/delete/", {"slug": "acme"}).status_code == 302
        assert not Service.objects.filter(slug="acme").exists()

    return service


def call_in_some_way(served, number):
    """Each of these ways writes to other tables."""
    conversation = {"conversation": f"c{number}"} if number % 2 else {}
    headers = {"Idempotency-Key": f"k{number}"} if number % 4 > 1 else {}
    return served.api("POST", CALLS, json={"name": "greet", **conversation}, headers=headers)


def test_busy_callers_do_not_make_the_deletion_fail(served, delete):
    offer(served, make_pair(body='air.save_variable("seen", True)\nair.reply_to_llm("done")'))
    numbers, stopped, statuses = count(), threading.Event(), []

    def keep_calling():
        while not stopped.is_set():
            statuses.append(call_in_some_way(served, next(numbers)).status_code)

    with ThreadPoolExecutor(8) as pool:
        callers = [pool.submit(keep_calling) for _ in range(8)]
        try:
            eventually(lambda: statuses.count(200) > 40)
            delete()
        finally:
            stopped.set()
    assert [each.exception() for each in callers] == [None] * 8
    assert [model.objects.count() for model in (Agent, Conversation, Retry)] == [0, 0, 0]
    assert Run.objects.exists() == Service.objects.filter(slug="acme").exists()
