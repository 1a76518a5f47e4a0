"""The Runs screen."""

import re
from datetime import timedelta
from html import unescape

from django.db.models import F

from console.pages.runs import log as runs
from functions_app.models import Run
from tests.support.api_agent import call, files, offer
from tests.support.cast import make_pair
from tests.support.yaml_entries import builtin


def listed(page):
    return re.findall(r"/runs/([0-9a-f-]{36})/", page)


def test_runs_are_filtered_counted_and_paged(cast, served, monkeypatch):
    offer(served, make_pair(), make_pair("crash", "air.reply_to_llm(1 / 0)"))
    first, failed, last = (
        call(served, name, conversation=id)["run_id"]
        for name, id in (("greet", "a"), ("crash", "a"), ("greet", "b"))
    )
    page = cast.viewer.page("/runs/")
    assert (
        listed(page) == [last, failed, first]
        and "<strong>3</strong> calls" in page
        and "<strong>1</strong> failed" in page
    )
    filters = {
        "outcome=failed": [failed],
        "function=greet&agent=desk": [last, first],
        "conversation=a&outcome=ok": [first],
        "agent=other": [],
        "until=2020-01-01T00:00": [],
    }
    assert {query: listed(cast.viewer.page(f"/runs/?{query}")) for query in filters} == filters
    assert listed(cast.stranger.page("/runs/")) == []
    assert "cannot be used" in cast.viewer.page("/runs/?until=soon&before=x&agent=%00")

    monkeypatch.setattr(runs, "PAGE_SIZE", 2)
    older = re.search(r'href="(\?[^"]+)">Older', cast.viewer.page("/runs/"))[1]
    assert listed(cast.viewer.page(f"/runs/{unescape(older)}")) == [first]


def test_a_run_shows_the_revision_that_it_ran(cast, served):
    offer(served, make_pair(body="air.reply_to_llm(1 / 0)"))
    served.api("PUT", "/agents/desk", json={"functions_yaml": builtin("bye", "end_call")})
    script, declared = (call(served, name)["run_id"] for name in ("greet", "bye"))
    served.api("PUT", "/functions/greet", json=files(make_pair()))
    page = cast.viewer.page(f"/runs/{script}/")
    assert "<mark>    air.reply_to_llm(1 / 0)</mark>" in page and "Changed since" in page
    page = cast.editor.page(f"/runs/{declared}/")
    assert "end_call" in page and "Open functions.yaml" in page and "Keep as a test" not in page
    served.api("DELETE", "/agents/desk")
    assert "agent has been deleted" in cast.viewer.page(f"/runs/{declared}/")


def test_an_old_run_is_not_shown_although_it_is_still_stored(cast, served):
    offer(served)
    old = call(served, conversation="old")["run_id"]
    Run.objects.update(started_at=F("started_at") - timedelta(days=31))
    assert cast.viewer.get(f"/s/acme/runs/{old}/").status_code == 404
    assert listed(cast.viewer.page("/runs/")) == [] and Run.objects.exists()
