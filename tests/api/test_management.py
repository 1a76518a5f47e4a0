import re

from tests.support.api_agent import call, files, offer, refusal
from tests.support.cast import make_pair

SECRET = "sk-live-0123456789"


def test_a_function_is_saved_read_back_and_deleted(served):
    first, second = files(make_pair()), files(make_pair(body="pass"))
    saved = served.api("PUT", "/functions/greet", json={**first, "note": "First", "base_revision": 0}).json()
    assert saved == {
        **first,
        "tests": "",
        "name": "greet",
        "origin": "service",
        "revision": 1,
        "note": "First",
    }
    assert served.api("GET", "/functions/greet").json() == saved
    assert refusal(served.api("PUT", "/functions/greet", json={**second, "base_revision": 7}))[0] == 409
    broken = served.api("PUT", "/functions/greet", json=files(make_pair(body="import os")))
    errors = [problem["line"] for problem in broken.json()["problems"] if problem["severity"] == "error"]
    assert (refusal(broken)[0], errors) == (422, [2])
    assert served.api("DELETE", "/functions/greet").status_code == 204
    assert refusal(served.api("GET", "/functions/greet"))[0] == 404


def test_saving_a_global_makes_an_override_and_deleting_that_brings_it_back(served):
    path = "/functions/get_weather"
    assert refusal(served.api("DELETE", path))[0] == 403
    assert (
        served.api("PUT", path, json={**files(make_pair("get_weather")), "tests": ""}).json()["origin"]
        == "override"
    )
    served.api("DELETE", path)
    assert served.api("GET", path).json()["origin"] == "global"


def test_putting_an_agent_leaves_omitted_fields_alone(served):
    offer(served)
    before = served.api("PUT", "/agents/desk", json={"prompt": "Help.", "time_zone": "Asia/Tokyo"}).json()
    after = served.api("PUT", "/agents/desk", json={"name": "Desk", "base_revision": 2}).json()
    assert after == {**before, "name": "Desk", "revision": 3, "functions": ["greet"], "prompt": "Help."}
    assert refusal(served.api("PUT", "/agents/desk", json={"base_revision": 2}))[0] == 409
    assert refusal(served.api("PUT", "/agents/new", json={"time_zone": "Mars/Base"}))[0] == 422
    assert served.api("DELETE", "/agents/desk").status_code == 204
    assert served.api("GET", "/agents").json() == {"items": [], "next": None}


def test_a_secret_reaches_the_function_and_comes_out_nowhere(served, web_server):
    server, path = web_server(), "/agents/desk/variables/api_key"
    body = f'await air.http_get("{server.url}", headers={{"X-Key": air.get_config("api_key")}})'
    offer(served, make_pair(body=body))
    saved = served.api("PUT", path, json={"value": SECRET}).json()
    assert (saved["secret"], saved["is_set"], saved["value"], saved["unused"]) == (True, True, None, False)
    assert served.api("PUT", path, json={}).json() == saved
    assert served.api("GET", "/agents/desk/variables").json() == {"items": [saved]}
    run = served.api("GET", f"/runs/{call(served)['run_id']}")
    assert server.requests[0].headers["x-key"] == SECRET and SECRET not in run.text
    assert (run.json()["revision"], run.json()["trace"][0]["kind"]) == (1, "request")
    assert served.api("PUT", path, json={"value": None}).json()["is_set"] is False
    assert served.api("PUT", "/agents/desk/variables/city", json={"value": "Oslo"}).json()["value"] == "Oslo"


def test_a_document_is_searchable_until_it_is_deleted(served):
    offer(served, make_pair(body='air.reply_to_llm(len(await air.search("refund")))'))
    added = served.api("POST", "/knowledge", json={"title": "Policy", "text": "A refund takes a week."})
    assert (added.status_code, call(served)["reply"]) == (201, "1")
    assert served.api("DELETE", f"/knowledge/{added.json()['id']}").status_code == 204
    assert call(served)["reply"] == "0"


def test_following_next_gives_every_item_once(served):
    offer(served)
    for name in "abcde":
        served.api("PUT", f"/agents/{name}", json={})
        served.api("POST", "/knowledge", json={"title": name, "text": name})
        call(served, conversation=name)
    for path in ("/functions", "/agents", "/knowledge", "/runs"):
        items, url = [], f"{path}?limit=2"
        while url:
            page = served.api("GET", url).json()
            assert 0 < len(page["items"]) <= 2
            items, url = items + page["items"], page["next"]
        assert items == served.api("GET", path).json()["items"] and len(items) >= 5
    assert [run["conversation"] for run in served.api("GET", "/runs?conversation=c").json()["items"]] == ["c"]


def test_health_and_the_reference_need_no_key(served):
    assert served.client.get(f"{served.url}/healthz").json() == {"ok": True}
    page = served.api("GET", "/docs", key=None)
    assert "default-src 'self'" in page.headers["content-security-policy"]
    assert "Idempotency-Key" in page.text and not re.search(r'(src|href)="[^"]*//', page.text)
    assert all(path in page.text for path in served.api("GET", "/openapi.json", key=None).json()["paths"])
    assert "<code>current</code> or <code>all</code>" in page.text
    assert re.search(r"\.verdict</code></dt>\s*<dd[^>]*>string<", page.text)
