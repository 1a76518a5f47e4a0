"""Alerts from real servers that share a database."""

from tests.support.alerting import Receiver, order_lookup
from tests.support.api_agent import call, eventually, offer
from tests.support.deployment import Remote, bootstrap


def test_two_servers_send_one_alert_which_outlasts_them_both(start_console, web_server):
    hook, shop = Receiver(web_server()), web_server()
    hook.answer(503)
    shop.route("/orders", status=500)
    first = start_console()
    key = bootstrap(first)
    second = start_console(AIRSCRIPT_DATA_DIR=str(first.data))
    remotes = [Remote(first.url, key), Remote(second.url, key)]
    offer(remotes[0], order_lookup(shop))
    hook.subscribe(remotes[0].api, failures=2)
    for remote in remotes:
        call(remote, "look_up", arguments={"id": "1"})

    def last_delivery():
        return remotes[0].api("GET", "/alerts").json()["last_delivery"]

    assert eventually(last_delivery, seconds=60)["error"] == "The webhook answered 503."
    first.stop()
    second.stop()
    refused = len(hook.events)
    hook.answer(200)
    first.start()
    eventually(lambda: last_delivery()["ok"], seconds=90)
    assert remotes[0].api("GET", "/alerts").json()["recipients"][0]["waiting"] == 0
    assert hook.types == ["alert.failing"] * (refused + 1)
    assert len({each.headers["webhook-id"] for each in hook.server.requests}) == 1
    assert "hush" not in first.log + second.log
