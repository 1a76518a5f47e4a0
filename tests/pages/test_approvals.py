"""The Approvals pages, and approvals that are asked for in the playground and over MCP."""

import pytest

from functions_app.models import Approval, Run
from tests.support import chatting
from tests.support.api_agent import offer
from tests.support.approving import CALLER, TEXT, ask, decide, open_shop, payments, read, refund
from tests.support.cast import HTMX, make_pair
from tests.support.clients import mcp_call


@pytest.fixture
def shop(served, web_server):
    shop = open_shop(web_server())
    offer(served, refund(shop))
    return shop


def sidebar(person):
    return person.page("/functions/").partition('<nav aria-label="Main">')[2].partition("</nav>")[0]


def send_decision(person, id, decision, **fields):
    return person.send(f"/approvals/{id}/decide/", decision=decision, **fields)


def test_the_sidebar_shows_approvals_once_there_are_any(served, shop, cast):
    assert "Approvals" not in sidebar(cast.viewer)
    assert "air.require_approval" in cast.viewer.page("/approvals/")
    ids = [ask(served), ask(served, "B2")]
    assert '>2<span class="visually-hidden"> waiting' in sidebar(cast.viewer)
    assert "2 approvals</a> that are still waiting" in cast.editor.page("/agents/desk/delete/")
    assert "Approvals" not in sidebar(cast.stranger)
    for id in ids:
        decide(served, id, "decline")
    assert "Approvals" in sidebar(cast.viewer)
    assert "waiting" not in sidebar(cast.viewer)


def test_an_editor_decides_by_post_and_only_once(served, shop, cast):
    id = ask(served)
    assert "Approve and run" not in cast.viewer.page(f"/approvals/{id}/")
    assert send_decision(cast.viewer, id, "approve").status_code == 403
    assert send_decision(cast.stranger, id, "approve").status_code == 404
    assert cast.editor.get(f"/s/acme/approvals/{id}/decide/?decision=approve").status_code == 405
    assert send_decision(cast.editor, id, "").status_code == 422
    assert read(served, id)["status"] == "waiting"

    first, second = (send_decision(cast.editor, id, "approve", note="Fine") for _ in range(2))
    late = send_decision(cast.admin, id, "decline")

    assert first["Location"] == second["Location"] == f"/s/acme/approvals/{id}/"
    assert late.status_code == 409
    assert "already approved by editor@example.com" in late.content.decode()
    assert "Approved, succeeded" in late.text and "Approve and run" not in late.text
    assert payments(shop) == ["A1"]
    page = cast.viewer.page(f"/approvals/{id}/")
    run = Run.objects.get(actor="editor@example.com")
    for shown in ("Approved by editor@example.com", "Fine", "Paid, receipt R-1.", f"/runs/{run.run_id}/"):
        assert shown in page
    assert cast.viewer.get(f"/s/acme/approvals/{id}/", headers=HTMX)["HX-Refresh"] == "true"


def test_users_text_stays_text(served, shop, cast):
    history = [{"role": "<u>role", "content": "<u>said"}]
    id = ask(served, "<u>order", caller="<u>caller", conversation="<u>id", history=history)
    waiting = cast.editor.page(f"/approvals/{id}/")
    send_decision(cast.editor, id, "decline", note="<u>note")
    pages = waiting + cast.editor.page(f"/approvals/{id}/") + cast.editor.page("/approvals/")

    assert "<u>" not in pages
    for word in ("role", "said", "order", "caller", "id", "note"):
        assert f"&lt;u&gt;{word}" in pages


def test_the_decider_is_told_of_a_twin_a_changed_function_and_a_new_question(served, shop, cast):
    first, twin = ask(served, caller=CALLER), ask(served, conversation="c2")
    assert cast.editor.page("/approvals/").count("Asked more than once") == 2
    offer(served, refund(shop, paying='"edited"'))
    page = cast.editor.page(f"/approvals/{twin}/")
    assert f'{first}/">Waiting, asked' in page
    assert "The function has changed since it asked." in page

    shop.total = 900
    second = decide(served, first)["follow_up"]

    assert f'{second}/">Refund 900 EUR' in cast.editor.page(f"/approvals/{first}/")
    assert f'had approved <a href="/s/acme/approvals/{first}/">' in cast.editor.page(f"/approvals/{second}/")


def test_the_list_has_those_that_wait_first_and_pages_its_history(served, shop, cast, monkeypatch):
    monkeypatch.setattr("console.pages.approvals.PAGE_SIZE", 1)
    ask(served, "OLDEST")
    for order in ("OLDER", "NEWEST"):
        decide(served, ask(served, order), "decline")

    first_page = cast.viewer.page("/approvals/")
    cursor = Approval.objects.first().pk

    assert first_page.index("OLDEST") < first_page.index("NEWEST")
    assert "OLDER" not in first_page
    assert f"?before={cursor}" in first_page
    assert "OLDER" in cast.viewer.page(f"/approvals/?before={cursor}")
    assert "NEWEST" in cast.viewer.page("/approvals/?before=x&page=x")


def test_the_playground_links_its_approval_and_its_model_learns_the_outcome(served, shop, cast, web_server):
    served.api("PUT", "/agents/support", json={"functions": ["refund"]}).raise_for_status()
    model = chatting.use_model(cast, web_server(), [[("refund", {"order": "A1"})], "I have asked.", "Done."])

    asked = chatting.say(cast.editor, "Refund A1")
    id = Approval.objects.get().approval_id
    assert f'/approvals/{id}/">{TEXT}</a>' in asked
    assert "Asked for approval" in asked
    run_id = decide(served, id)["run_id"]

    assert "Approved, succeeded" in chatting.say(cast.editor, "And?")
    assert "Paid, receipt R-1." in model.requests[-1].json()["messages"][0]["content"]
    assert Run.objects.get(run_id=run_id).source == "playground"


def test_a_call_over_mcp_asks_too(served, cast):
    offer(served, make_pair("greet", 'await air.require_approval("Say hello")\nair.reply_to_llm("Hello")'))

    result = mcp_call(served, cast.call_key, headers={"X-Conversation-Id": "c1"}).json()["result"]

    assert not result.get("isError")
    assert "Nothing has been done yet" in result["content"][0]["text"]
    [event] = result["structuredContent"]["events"]
    assert decide(served, event["id"])["reply"] == "Hello"
    assert [run.source for run in Run.objects.all()] == ["mcp", "mcp"]
