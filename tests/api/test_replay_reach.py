"""Which runs a replay takes, and the bounds that it keeps to."""

import asyncio
import json
from contextlib import aclosing, closing
from dataclasses import replace
from datetime import timedelta
from functools import partial
from http.client import HTTPConnection
from types import SimpleNamespace
from uuid import UUID

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext

from functions_app.actions import replays
from functions_app.actions.actors import OPERATOR, platform_actor
from functions_app.actions.errors import Conflict, Forbidden, NotFound
from functions_app.actions.renaming import rename_function
from functions_app.actions.replays import plan_replay, with_replayed_test
from functions_app.actions.services import create_service
from functions_app.formats.function.pair import Pair, check_pair
from functions_app.models import Run, Service
from functions_app.queries.dependants import Change
from functions_app.runtime import admission
from functions_app.runtime.replaying import replay_run
from functions_app.runtime.saved_tests import run_tests
from tests.support.api_agent import eventually
from tests.support.api_desk import Desk
from tests.support.cast import make_pair
from tests.support.replaying import counts, install, only_change, only_reason, replay
from tests.support.yaml_entries import builtin

HELLO = 'air.reply_to_llm("hello")'
BYE = 'air.reply_to_llm("bye")'
IMPORTING = "from lib.words import word\nair.reply_to_llm(word())"
ENDLESS = "while True:\n    pass"


def word(text):
    return f"def word():\n    return {text!r}\n"


@pytest.fixture
def globex(served):
    return Desk(SimpleNamespace(api=partial(served.in_service, "globex")))


def put(ask, path, **body):
    response = ask("PUT", path, json=body)
    assert response.status_code == 200, response.text


def share(served, desks, body, **more):
    """Saves the global greet, and has each desk call it once."""
    pair = make_pair(body=body)
    put(served.platform, "/functions/greet", code=pair.code, definition=pair.definition, **more)
    for desk in desks:
        desk.put(functions=["greet"])
        assert desk.call("greet")["ok"]


def replies(report):
    return sorted((each["service"], each["after"]["reply"]) for each in report["changed"])


def test_a_global_is_replayed_where_it_runs_and_a_service_sees_only_its_own(served, desk, globex):
    share(served, [desk, globex], HELLO)
    assert replies(replay(served.platform, BYE)) == [("acme", "bye"), ("globex", "bye")]
    assert replies(replay(served.api, BYE)) == [("acme", "bye")]
    desk.script(make_pair(body=f"{HELLO}\npass"))
    desk.call("greet")
    assert replies(replay(served.platform, BYE)) == [("globex", "bye")]
    assert replies(replay(served.api, BYE)) == [("acme", "bye")] * 2


def test_a_busy_service_does_not_crowd_out_a_quiet_one(served, desk, globex):
    share(served, [globex, desk], HELLO)
    newest = [desk.call("greet")["run_id"] for _ in range(4)][-2:]
    changed = replay(served.platform, BYE, limit=3)["changed"]
    assert [each["service"] for each in changed] == ["acme", "acme", "globex"]
    assert {each["run_id"] for each in changed[:2]} == set(newest)


def test_services_without_runs_cost_no_queries(served, desk, cast, django_assert_num_queries):
    share(served, [desk], HELLO)
    plan = partial(plan_replay, platform_actor(cast.owner.user), Change([make_pair(body=BYE)]))
    with CaptureQueriesContext(connection) as queries:
        plan()
    create_service(OPERATOR, name="Initech")
    with django_assert_num_queries(len(queries)):
        assert plan().total == 1


def test_each_service_has_its_own_libraries(served, desk, globex):
    put(served.platform, "/libraries/words", code=word("hello"))
    put(globex.api, "/libraries/words", code=word("hi"))
    share(served, [desk, globex], IMPORTING)
    shouting = IMPORTING.replace("word())", "word().upper())")
    assert replies(replay(served.platform, shouting)) == [("acme", "HELLO"), ("globex", "HI")]
    report = served.platform("POST", "/libraries/words/replay", json={"code": word("bye")}).json()
    assert (replies(report), report["same"]) == ([("acme", "bye")], 0)


def test_a_library_is_replayed_across_all_that_reach_it(served, desk):
    put(served.api, "/libraries/words", code=word("hello"))
    put(
        served.api,
        "/libraries/loud",
        code="import lib.words\n\ndef shout():\n    return lib.words.word() + '!'\n",
    )
    bodies = {
        "greet": IMPORTING,
        "shout": "import lib.loud\nair.reply_to_llm(lib.loud.shout())",
        "other": HELLO,
    }
    for name, body in bodies.items():
        desk.script(make_pair(name, body))
    desk.put(functions=list(bodies))
    for name in bodies:
        desk.call(name)
    # The runs have their own revision of it.
    put(served.api, "/libraries/words", code=word("hi"))

    def report(code):
        return served.api("POST", "/libraries/words/replay", json={"code": code}).json()

    assert counts(report(word("hello"))) == (2, 0, 0)
    assert replies(report(word("bye"))) == [("acme", "bye"), ("acme", "bye!")]
    assert [each["as_saved"] for each in report(word("hi"))["changed"]] == [True, True]
    assert report("def renamed():\n    return 1\n")["newly_failing"] == 2
    assert report("def word(:")["problems"][0]["file"] == "lib/words.py"
    Run.objects.filter(function="greet").update(library_revisions={"words": 0})
    assert "is gone" in report(word("hello"))["not_replayable"][0]["reason"]


def test_the_parts_of_a_change_are_replayed_together(served, desk, cast):
    put(served.platform, "/libraries/words", code=word("global"))
    put(served.api, "/libraries/words", code=word("hello"))
    install(desk, IMPORTING)
    desk.call("greet")
    library = Pair("lib.words", word("hello").replace("word", "term"))
    function = make_pair(body=IMPORTING.replace("import word", "import term").replace("word()", "term()"))
    assert plan_replay(cast.editor.actor, Change([library, function])).wait().same == 1
    [outcome] = plan_replay(cast.editor.actor, Change(removed=["lib.words"])).wait().changed
    assert outcome.after["reply"] == "global"


def test_a_trial_is_replayed_in_its_services_and_against_what_each_runs(served, desk, globex, cast):
    share(served, [desk, globex], HELLO)
    change = Change([make_pair(body=BYE)], trial=[Service.objects.get(slug="globex")])
    [outcome] = plan_replay(platform_actor(cast.owner.user), change).wait().changed
    assert outcome.run.service == "globex"
    share(served, [], "1 // 0", trial=["globex"])
    changed = replay(served.platform, "2 // 0")["changed"]
    assert {each["service"]: each["as_saved"] for each in changed} == {"acme": False, "globex": True}


def test_runs_follow_their_function_through_renames(served, desk, cast):
    install(desk, HELLO, name="sayHello")
    for old, new in [("sayHello", "SayHello"), ("SayHello", "greet")]:
        desk.call(old)
        rename_function(cast.editor.actor, name=old, new_name=new)
    assert [each["function"] for each in replay(served.api, BYE)["changed"]] == ["greet", "greet"]
    desk.script(make_pair("sayHello"))
    assert counts(replay(served.api, BYE, name="sayHello")) == (0, 0, 0)


def test_a_namesakes_runs_are_not_taken(served, desk):
    desk.put(functions_yaml=builtin("greet", "save_variable", colour="string"))
    assert desk.call("greet", {"colour": "red"})["ok"]
    desk.put(functions_yaml="")
    install(desk, HELLO)
    desk.call("greet")
    assert served.api("DELETE", "/functions/greet").status_code == 204
    install(desk, HELLO)
    own = desk.call("greet")
    assert only_change(replay(served.api, BYE))["run_id"] == own["run_id"]


def test_only_real_runs_that_have_not_expired_are_taken(served, desk):
    install(desk, HELLO)
    for source in Run.Source.values:
        Run.objects.filter(run_id=desk.call("greet")["run_id"]).update(source=source)
    assert counts(replay(served.api, HELLO)) == (2, 0, 0)
    Run.objects.update(started_at=F("started_at") - timedelta(days=31))
    assert counts(replay(served.api, HELLO)) == (0, 0, 0)


def test_a_run_is_kept_as_a_test_of_what_it_really_did(served, desk, globex, cast):
    share(served, [desk, globex], HELLO)
    own, foreign = (UUID(each.call("greet")["run_id"]) for each in (desk, globex))
    new = make_pair(body=BYE)
    for actor, run_id in [(cast.editor.actor, own), (platform_actor(cast.owner.user), foreign)]:
        kept = with_replayed_test(actor, pair=new, run_id=run_id)
        [outcome] = run_tests(kept, check_pair(kept))
        assert [(each.expected, each.actual) for each in outcome.differences] == [("hello", "bye")]
    with pytest.raises(NotFound):
        with_replayed_test(cast.editor.actor, pair=new, run_id=foreign)
    with pytest.raises(NotFound):
        with_replayed_test(cast.editor.actor, pair=replace(new, name="get_weather"), run_id=own)
    assert plan_replay(cast.editor.actor, Change([new]), run_id=own).total == 1
    assert plan_replay(cast.editor.actor, Change([new]), run_id=foreign).total == 0
    with pytest.raises(Forbidden):
        plan_replay(cast.viewer.actor, Change([new]))


def calls(desk, count):
    install(desk, HELLO)
    for _ in range(count):
        desk.call("greet")


def test_a_slow_replay_ends_in_time_and_says_what_it_left_out(served, desk, set_limits):
    calls(desk, 3)
    set_limits(call_seconds=1, compute_seconds=30)
    report = replay(served.api, ENDLESS)
    # On a busy machine, a call may find no sandbox in half of that second.
    assert report["left_out"] == 3 - len(report["not_replayable"]) > 0
    assert "left out" in report["summary"]
    assert not admission._under_way


def test_a_replay_stops_when_its_outcomes_grow_too_large(served, desk, monkeypatch):
    calls(desk, 6)
    monkeypatch.setattr(replays, "MOST_BYTES", 100_000)
    report = replay(served.api, 'air.reply_to_llm("x" * 100_000)')
    assert report["left_out"] == 6 - len(report["changed"]) >= 4


def test_a_replay_keeps_to_its_services_share(served, desk, globex, set_limits):
    share(served, [desk, globex], HELLO)
    set_limits(calls_under_way=2)

    async def beside_a_call_of_acme(ask):
        with admission.admitted("acme"):
            return await asyncio.to_thread(replay, ask, BYE)

    assert "no room" in only_reason(asyncio.run(beside_a_call_of_acme(served.api)))
    assert replies(asyncio.run(beside_a_call_of_acme(served.platform))) == [("globex", "bye")]


def test_a_service_has_only_a_few_replays_at_once(served, desk, cast, monkeypatch):
    calls(desk, 2)
    monkeypatch.setattr(replays, "MOST_REPLAYS", 1)
    first, second, third = (plan_replay(cast.editor.actor, Change([make_pair(body=BYE)])) for _ in range(3))

    async def overlap():
        async with aclosing(first.outcomes()) as outcomes:
            await anext(outcomes)
            assert (len(first.summary.changed), first.total) == (1, 2)
            with pytest.raises(Conflict):
                await anext(second.outcomes())
        return [outcome async for outcome in third.outcomes()]

    assert len(asyncio.run(overlap())) == 2


def test_several_replays_of_a_service_make_no_more_calls_at_once_than_one(served, desk, cast, monkeypatch):
    calls(desk, 4)
    change = Change([make_pair(body="for n in range(300_000):\n    pass")])
    planned = [plan_replay(cast.editor.actor, change) for _ in range(3)]
    under_way = []

    async def counting(*arguments):
        under_way.append(admission._under_way["acme"])
        return await replay_run(*arguments)

    async def finish(each):
        return len([outcome async for outcome in each.outcomes()])

    async def together():
        return await asyncio.gather(*map(finish, planned))

    monkeypatch.setattr(replays, "replay_run", counting)
    assert asyncio.run(together()) == [4, 4, 4]
    assert max(under_way) < replays.CALLS_AT_ONCE


def test_a_replay_stops_when_its_client_leaves(served, desk, set_limits):
    calls(desk, 3)
    set_limits(call_seconds=120, compute_seconds=120)
    body = json.dumps({"code": make_pair(body=ENDLESS).code})
    with closing(HTTPConnection(served.url.removeprefix("http://"))) as client:
        client.request(
            "POST", "/api/v1/functions/greet/replay", body, {"Authorization": f"Bearer {served.key}"}
        )
        eventually(lambda: admission._under_way)
    eventually(lambda: not admission._under_way and not replays._under_way.total())
