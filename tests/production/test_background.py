"""Calls in the background when their server stops."""

from tests.support.api_agent import call, eventually, offer
from tests.support.cast import make_pair
from tests.support.deployment import Remote, bootstrap


def test_a_call_is_interrupted_by_a_stop_or_a_crash_and_not_repeated(start_console, slow):
    console = start_console()
    remote = Remote(console.url, bootstrap(console))
    offer(remote, make_pair("report", f'air.continue_in_background("Working on it.")\n{slow.post}'))

    def run_of(answer):
        return remote.api("GET", f"/runs/{answer['run_id']}").json()

    stopped = call(remote, "report")
    eventually(lambda: len(slow.requests) == 1)
    console.stop()
    console.start()
    run = run_of(stopped)
    assert (run["error_code"], run["result"]["error"]["may_have_acted"]) == ("interrupted", True)
    assert [entry["kind"] for entry in run["trace"]] == ["background", "request"]

    killed = call(remote, "report", conversation="c")
    eventually(lambda: len(slow.requests) == 2)
    console.process.kill()
    console.process.communicate()
    console.start()
    eventually(lambda: run_of(killed)["error_code"] == "interrupted", seconds=60)
    instructions = remote.api("GET", "/agents/desk/tools?conversation=c").json()["instructions"]
    assert "report was interrupted" in instructions and len(slow.requests) == 2
