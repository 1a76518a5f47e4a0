"""One service's slow work leaves another's calls alone."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from functions_app.actions.knowledge import add_document
from functions_app.queries.search import results
from functions_app.runtime import patterns
from functions_app.shared_threads import SharedThreads
from tests.support.api_agent import CALLS, call, eventually, files, offer
from tests.support.cast import make_pair


@pytest.fixture
def jobs(monkeypatch):
    """The tenant of each job that was queued for a shared thread."""
    tenants = []
    add = SharedThreads.submit

    def noting(self, tenant, work, **options):
        tenants.append(tenant)
        return add(self, tenant, work, **options)

    monkeypatch.setattr(SharedThreads, "submit", noting)
    return tenants


def stick(monkeypatch, module, name):
    """Makes a function wait whenever it is given the text `stuck`, until the event is set."""
    release = threading.Event()
    original = getattr(module, name)

    def sticking(*arguments):
        if "stuck" in arguments:
            release.wait(25)
        return original(*arguments)

    monkeypatch.setattr(module, name, sticking)
    return release


@pytest.mark.parametrize(
    ("module", "name", "use"),
    [(patterns, "find_all", "air.find_all('a', text)"), (results, "search", "await air.search(text)")],
)
def test_a_services_stuck_work_holds_up_only_its_like(cast, served, monkeypatch, jobs, module, name, use):
    slow = make_pair("slow", f"text = air.args['text']\n{use}", text="string")
    offer(served, make_pair(), slow)
    theirs = {"Authorization": f"Bearer {cast.stranger_key}"}
    served.client.put("/functions/slow", json=files(slow), headers=theirs).raise_for_status()
    served.client.put("/agents/desk", json={"functions": ["slow"]}, headers=theirs).raise_for_status()
    release = stick(monkeypatch, module, name)
    with ThreadPoolExecutor(12) as pool:
        stuck = [pool.submit(call, served, "slow", arguments={"text": "stuck"}) for _ in range(12)]
        eventually(lambda: jobs.count("acme") >= 12)
        same_work = {"name": "slow", "arguments": {"text": "free"}}
        assert served.client.post(CALLS, json=same_work, headers=theirs).json()["ok"]
        assert call(served)["ok"] and not any(each.done() for each in stuck)
        release.set()
    assert all(each.result()["ok"] for each in stuck)


def test_the_knowledge_screens_search_takes_the_services_turn_too(cast, jobs):
    add_document(cast.editor.actor, title="Refunds", text="Within thirty days.")
    assert "Within thirty days." not in cast.viewer.page("/knowledge/")
    assert "Within thirty days." in cast.viewer.page("/knowledge/?q=refund")
    assert jobs == ["acme"]
