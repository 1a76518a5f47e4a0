"""Approvals across a crash, and between two servers."""

from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from tests.support.api_agent import eventually, offer
from tests.support.approving import (
    ask,
    await_outcome,
    decide,
    instructions,
    open_shop,
    payments,
    read,
    refund,
)
from tests.support.deployment import Remote, bootstrap


def test_a_crash_keeps_one_that_waits_and_never_repeats_one_that_ran(start_console, web_server):
    shop = open_shop(web_server())
    console = start_console()
    remote = Remote(console.url, bootstrap(console))
    offer(remote, refund(shop))
    cut_short, waiting = ask(remote), ask(remote, "B2")
    shop.answers.clear()
    with ThreadPoolExecutor() as pool:
        pool.submit(decide, remote, cut_short)
        eventually(lambda: payments(shop))
        console.process.kill()
        console.process.communicate()
    shop.answers.set()
    console.start()

    assert remote.api("POST", f"/approvals/{cut_short}/approve").status_code == 409
    assert decide(remote, waiting)["outcome"] == "ok"
    assert await_outcome(remote, cut_short, seconds=60)["outcome"] == "interrupted"
    assert "refund was interrupted" in instructions(remote)
    assert payments(shop) == ["A1", "B2"]


def test_a_stop_lets_an_approved_function_end_although_its_decider_has_left(start_console, web_server):
    shop = open_shop(web_server())
    console = start_console()
    remote = Remote(console.url, bootstrap(console))
    offer(remote, refund(shop, then="await air.sleep(6)"))
    id = ask(remote)
    with pytest.raises(httpx2.ReadTimeout):
        remote.api("POST", f"/approvals/{id}/approve", timeout=2)
    eventually(lambda: read(remote, id)["outcome"])

    console.stop()

    assert payments(shop) == ["A1"]


def test_two_servers_ask_once_and_pay_once(start_console, web_server, postgresql):
    shop = open_shop(web_server())
    first = start_console(**postgresql)
    second = start_console(**postgresql, AIRSCRIPT_DATA_DIR=str(first.data))
    key = bootstrap(first)
    remotes = [Remote(console.url, key) for console in (first, second)] * 3
    offer(remotes[0], refund(shop))
    orders = {"A1": "c1", "B2": None, "C3": "c1", "D4": None}

    with ThreadPoolExecutor(len(remotes)) as pool:
        for order, conversation in orders.items():
            calls = [pool.submit(ask, remote, order, conversation=conversation) for remote in remotes]
            [id] = {each.result() for each in calls}
            answers = [pool.submit(remote.api, "POST", f"/approvals/{id}/approve") for remote in remotes]
            assert sorted(each.result().status_code for each in answers) == [200] + [409] * 5

    assert payments(shop) == list(orders)
