"""What a process keeps of an agent between calls: how it is loaded, renewed, bounded and dropped."""

import gc
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from uuid import uuid4

import pytest
from django.db import OperationalError

from functions_app.actions import calls
from functions_app.actions.actors import OPERATOR
from functions_app.actions.services import delete_service
from functions_app.models import ApiKey, Service
from functions_app.queries import offered, shelf, toolbox
from functions_app.runtime.values import VariableValue
from tests.support.api_agent import CALLS, call, eventually, files, offer
from tests.support.cast import make_pair, reading
from tests.support.deployment import set_secret


def saying(word, name="greet"):
    return make_pair(name, f"air.reply_to_llm({word!r})")


def spy(monkeypatch, module, name):
    """Lists the first argument of each use of a function."""
    seen, real = [], getattr(module, name)

    def noting(first, *others, **options):
        seen.append(first)
        return real(first, *others, **options)

    monkeypatch.setattr(module, name, noting)
    return seen


@pytest.fixture
def held(served, monkeypatch):
    """Holds up each load of an agent of Acme's, once it has read the functions, until `release` is set."""
    offer(served)
    loads, release, real = [], threading.Event(), toolbox.variable_values

    def slowly(agent):
        if agent.service.slug == "acme":
            loads.append(agent.slug)
            assert release.wait(30)
        return real(agent)

    monkeypatch.setattr(toolbox, "variable_values", slowly)
    waiting = spy(monkeypatch, calls, "load_toolbox")
    with ThreadPoolExecutor(12) as pool:
        yield SimpleNamespace(loads=loads, release=release, waiting=waiting, submit=pool.submit)
        release.set()


def call_another_service(served, cast):
    served.api("PUT", "/functions/greet", key=cast.stranger_key, json=files(saying("other")))
    served.api("PUT", "/agents/desk", key=cast.stranger_key, json={"functions": ["greet"]})
    return served.api("POST", CALLS, key=cast.stranger_key, json={"name": "greet"}).json()["reply"]


def test_calls_share_one_load_which_holds_up_no_other_service(cast, served, held):
    answers = [held.submit(call, served) for _ in range(12)]
    eventually(lambda: len(held.waiting) == 12)
    assert call_another_service(served, cast) == "other"
    held.release.set()
    assert [answer.result()["reply"] for answer in answers] == ["hello"] * 12
    assert held.loads == ["desk"]


def test_one_service_with_many_agents_to_load_holds_up_no_other(cast, served, held):
    slugs = [f"agent-{number}" for number in range(8)]
    for slug in slugs:
        served.api("PUT", f"/agents/{slug}", json={"functions": ["greet"]}).raise_for_status()
    answers = [held.submit(served.api, "GET", f"/agents/{slug}/tools") for slug in slugs]
    eventually(lambda: len(held.waiting) == 8)
    assert call_another_service(served, cast) == "other"
    held.release.set()
    assert [answer.result().status_code for answer in answers] == [200] * 8


def test_a_call_after_a_save_does_not_share_a_load_from_before_it(served, held):
    earlier = held.submit(call, served)
    eventually(lambda: held.loads)
    served.api("PUT", "/functions/greet", json=files(saying("new"))).raise_for_status()
    later = held.submit(call, served)
    eventually(lambda: len(held.waiting) == 2)
    held.release.set()
    assert [earlier.result()["reply"], later.result()["reply"]] == ["hello", "new"]
    assert call(served)["reply"] == "new"


def test_a_key_that_is_revoked_during_a_load_is_refused_at_once(cast, served, held):
    held.submit(served.api, "POST", CALLS, key=cast.call_key, json={"name": "greet"})
    eventually(lambda: held.loads)
    key = ApiKey.objects.get(name="call key")
    assert cast.admin.send(f"/settings/keys/{key.pk}/revoke/").status_code == 302
    assert served.api("POST", CALLS, key=cast.call_key, json={"name": "greet"}).status_code == 401


def test_a_call_that_gives_up_on_a_load_leaves_it_to_the_others(served, held, monkeypatch):
    patient = held.submit(call, served)
    eventually(lambda: held.loads)
    monkeypatch.setattr(calls, "_loading_seconds", lambda: 0.05)
    assert served.api("POST", CALLS, json={"name": "greet"}).status_code == 503
    monkeypatch.setattr(calls, "_loading_seconds", lambda: 30)
    held.release.set()
    assert patient.result()["reply"] == "hello"


@pytest.mark.parametrize(("module", "step"), [(toolbox, "attached_heads"), (offered, "script_tool")])
def test_a_load_that_the_database_fails_is_refused_and_the_retry_runs(served, monkeypatch, module, step):
    def fail(*arguments):
        raise OperationalError("the database is down")

    offer(served)
    key = {"Idempotency-Key": "once"}
    with monkeypatch.context() as patch:
        patch.setattr(module, step, fail)
        assert (
            served.api("POST", CALLS, json={"name": "greet", "arguments": {}}, headers=key).status_code == 503
        )
    assert call(served, headers=key)["reply"] == "hello"


def test_after_a_save_only_what_it_changed_is_parsed_and_compiled_again(served, monkeypatch):
    offer(served, saying("one", "first"), saying("two", "second"))
    assert [call(served, name)["reply"] for name in ("first", "second")] == ["one", "two"]
    parsed, compiled = (spy(monkeypatch, offered, name) for name in ("read_definition", "script_tool"))
    saved = saying("three", "second")
    served.api("PUT", "/functions/second", json=files(saved)).raise_for_status()
    assert [call(served, name)["reply"] for name in ("first", "second")] == ["one", "three"]
    assert (parsed, [pair.code for pair in compiled]) == ([saved.definition], [saved.code])


def test_functions_are_offered_in_the_order_of_each_save(served):
    offer(served, *(make_pair(name) for name in "abc"))
    for names in ("abc", "ab", "acb", "cab", "", "ba", "bac"):
        served.api("PUT", "/agents/desk", json={"functions": list(names)}).raise_for_status()
        tools = served.api("GET", "/agents/desk/tools?format=anthropic").json()["tools"]
        assert [tool["name"] for tool in tools] == list(names)


def test_a_service_that_is_deleted_before_its_function_is_compiled_runs_nothing(served, held):
    answer = held.submit(served.api, "POST", CALLS, json={"name": "greet"})
    eventually(lambda: held.loads)
    delete_service(OPERATOR, slug="acme")
    held.release.set()
    assert answer.result().json()["error"]["code"] == "not_available"


def test_the_toolboxes_used_longest_ago_make_room_and_are_loaded_again(cast, served, monkeypatch):
    def use(slug):
        assert served.api("POST", f"/agents/{slug}/calls", json={"name": "greet"}).json()["ok"]

    def kept():
        service = Service.objects.get(slug="acme")
        return "".join(slug for slug in "abcd" if toolbox.kept_toolbox(service, slug))

    offer(served)
    for slug in "abcd":
        agent = {"functions": ["greet"], "prompt": "Be kind. " * 5000}
        served.api("PUT", f"/agents/{slug}", json=agent).raise_for_status()
    # Two of these agents, beside the one that was loaded last.
    monkeypatch.setattr(shelf, "MOST_BYTES", 130_000)
    for slug in "abcad":
        use(slug)
    assert kept() == "acd"
    use("b")
    assert kept() == "bcd"


def is_in_memory(secret):
    gc.collect()
    return any(type(each) is VariableValue and each.value == secret for each in gc.get_objects())


REMOVALS = {
    "service": lambda served: delete_service(OPERATOR, slug="acme"),
    "agent": lambda served: served.api("DELETE", "/agents/desk").raise_for_status(),
    "value": lambda served: set_secret(served, "another value"),
}


@pytest.mark.parametrize("removed", REMOVALS)
def test_a_secret_that_is_gone_leaves_the_memory_without_another_call(served, removed):
    secret = f"hush-{uuid4()}"
    offer(served, reading("api_key"))
    set_secret(served, secret)
    assert call(served)["ok"]
    toolbox.drop_stale_toolboxes()
    assert is_in_memory(secret)
    REMOVALS[removed](served)
    toolbox.drop_stale_toolboxes()
    eventually(lambda: not is_in_memory(secret))
