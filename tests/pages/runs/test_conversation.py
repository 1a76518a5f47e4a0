"""A conversation's page, and how a run's page shows trouble, approvals and a run that has not ended."""

import re
from datetime import timedelta
from html import unescape

from django.utils import timezone

from console.pages.runs import conversation
from functions_app.actions import late_runs
from functions_app.models import Approval, Lease, Run
from tests.support.api_agent import call, eventually, offer
from tests.support.cast import make_pair

ID = "call/7 & <b>?#1+é"


def link_to_conversation(page):
    return unescape(re.search(r'href="/s/acme(/runs/conversation/[^"]+)"', page)[1])


def test_a_conversation_reads_in_order_and_belongs_to_one_agent(cast, served, monkeypatch):
    offer(served, make_pair(body='air.reply_to_llm("<i>Hello</i>")'), make_pair("crash", "1 / 0"))
    served.api("PUT", "/agents/other", json={"functions": ["greet"]})
    first, second = (call(served, name, conversation=ID)["run_id"] for name in ("greet", "crash"))
    link = link_to_conversation(cast.viewer.page("/runs/"))
    assert link == link_to_conversation(cast.viewer.page(f"/runs/{first}/"))
    call(served, conversation="another")
    served.api("POST", "/agents/other/calls", json={"name": "greet", "conversation": ID}).raise_for_status()

    page = cast.viewer.page(link)
    assert re.findall(r"/runs/([0-9a-f-]{36})/", page) == [first, second]
    assert page.index("&lt;i&gt;Hello") < page.index("ZeroDivisionError") and "<b>" not in page
    assert "has no calls" in cast.stranger.page(link)
    assert "has no calls" in cast.viewer.page("/runs/conversation/?agent=%00")
    monkeypatch.setattr(conversation, "PAGE_SIZE", 1)
    assert re.findall(r"/runs/([0-9a-f-]{36})/", cast.viewer.page(f"{link}&page=2")) == [second]


def test_a_troubled_run_names_its_cause(cast, served, web_server):
    shop = web_server()
    shop.route("/down", status=503)
    offer(served, make_pair(body=f'await air.http_request("GET", "{shop.url}/down")'))
    page = cast.viewer.page(f"/runs/{call(served, conversation=ID)['run_id']}/")
    assert "Upstream trouble" in page and "503 from 127.0.0.1" in page and "Succeeded" not in page
    assert "503 from 127.0.0.1" in cast.viewer.page(link_to_conversation(page))


def test_the_runs_before_and_after_an_approval_link_to_it(cast, served):
    offer(served, make_pair(body='await air.require_approval("Refund 120 EUR")\nair.reply_to_llm("Paid")'))
    for _ in range(2):
        call(served, conversation=ID)
    id = Approval.objects.get().approval_id
    served.api("POST", f"/approvals/{id}/approve", json={}).raise_for_status()
    eventually(lambda: Run.objects.filter(outcome="ok").count() == 3)
    link = f'href="/s/acme/approvals/{id}/"'
    pages = [cast.viewer.page(f"/runs/{run.run_id}/") for run in Run.objects.all()]
    assert all(link in page for page in pages)
    assert ["Ran after the approval" in page for page in pages] == [True, False, False]
    assert cast.viewer.page(link_to_conversation(pages[0])).count(link) == 3
    assert cast.viewer.page("/runs/").count("Asked for approval") == 2
    Approval.objects.all().delete()
    assert "no longer kept" in cast.viewer.page(link_to_conversation(pages[0]))


def test_an_interrupted_run_says_so_and_makes_no_test(cast, served, slow):
    offer(served, make_pair(body=f'air.continue_in_background("Working on it.")\n{slow.post}'))
    url = f"/runs/{call(served)['run_id']}/"
    assert cast.editor.get(f"/s/acme{url}?watch").status_code == 204
    Lease.objects.update(due_at=timezone.now() - timedelta(minutes=1))
    eventually(late_runs.interrupt_lost_runs)
    page = cast.editor.page(url)
    assert "This run was interrupted" in page and "Keep as a test" not in page
    assert cast.editor.get(f"/s/acme{url}?watch").headers["HX-Refresh"] == "true"
    slow.release.set()
    eventually(lambda: Run.objects.get().outcome == "ok")
