"""`airscript push --dry-run --replay`, against the real server and its real runs."""

from dataclasses import replace

import pytest

from functions_app.actions.actors import platform_actor
from functions_app.actions.agents import create_agent
from functions_app.actions.functions import save_function
from functions_app.formats.function.pair import Pair
from functions_app.models import AuditEntry, Revision, Run
from tests.support.cast import make_pair
from tests.support.library_folder import files_of
from tests.support.syncing import write

WORDS = "def hello(who):\n    return 'Hello ' + who\n"
FRAGILE = "def hello(who):\n    return 'Hello ' + who[0] + who[1:]\n"


def greeter(helper="hello"):
    pair = make_pair(body=f"air.reply_to_llm({helper}(air.args['who']))", who="string")
    return replace(pair, code=f"from lib.words import {helper}\n{pair.code}")


@pytest.fixture(params=["service", "platform"])
def replay(request, cast, served, sync, tmp_path):
    """Replays some changed files against three real calls of greet, which is Acme's or a global."""
    actor, target = cast.editor.actor, ["--service", "acme"]
    if request.param == "platform":
        actor, target = platform_actor(cast.owner.user), ["--platform"]
    save_function(actor, pair=Pair("lib.words", WORDS))
    save_function(actor, pair=greeter())
    create_agent(cast.editor.actor, name="Desk", functions=["greet"])
    for who in ("", "Al", "Bo"):
        called = served.api("POST", "/agents/desk/calls", json={"name": "greet", "arguments": {"who": who}})
        assert called.json()["reply"] == f"Hello {who}"
    assert sync("pull", tmp_path / "repo", *target, key=cast.platform_key)[0] == 0

    def replay(files):
        before = [model.objects.count() for model in (Revision, Run, AuditEntry)]
        folder = write(tmp_path / "repo", files)
        result = sync("push", folder, "--dry-run", "--replay", *target, key=cast.platform_key)
        assert [model.objects.count() for model in (Revision, Run, AuditEntry)] == before
        return result

    return replay


def test_only_a_call_that_would_now_fail_fails_the_command(replay):
    status, out = replay({"prompts/Tone.md": "Kind"})
    assert status == 0 and "nothing was replayed" in out

    status, out = replay({"lib/words.py": WORDS.replace("Hello", "Hi\x1b")})
    assert status == 0 and "lib.words: 3 of the last 3 calls give another reply.\n  3 calls of greet" in out
    assert "before  Hello Bo\n    after   Hi\\x1b Bo\n" in out

    status, out = replay({"lib/words.py": FRAGILE})
    assert status == 1 and "2 of the last 3 calls give the same result. 1 would now fail." in out
    assert "1 call of greet: Fails" in out and "would now fail: see lib.words." in out


def test_a_function_is_replayed_with_the_libraries_that_come_with_it(replay):
    files = {"lib/words.py": WORDS.replace("hello", "welcome"), **files_of(greeter("welcome"))}
    status, out = replay(files | files_of(make_pair("unused")))
    assert status == 0 and "unused: There are no recent calls" in out
    for name in ("greet", "lib.words"):
        assert f"{name}: 3 of the last 3 calls give the same result." in out


def test_no_replay_starts_once_the_time_of_the_push_is_up(replay, monkeypatch):
    monkeypatch.setattr("functions_app.actions.pushed_replays.MOST_SECONDS", 0)
    status, out = replay({"lib/words.py": FRAGILE})
    assert status == 0 and "lib.words: 3 were left out" in out


def test_a_pruned_copy_is_replayed_against_the_global(cast, served, sync, tmp_path):
    save_function(platform_actor(cast.owner.user), pair=make_pair(body="1 / 0"))
    agent = {"agents/desk/config.yaml": "functions: [greet]"}
    assert sync("push", write(tmp_path / "old", agent | files_of(make_pair())))[0] == 0
    served.api("POST", "/agents/desk/calls", json={"name": "greet"}).raise_for_status()
    status, out = sync("push", write(tmp_path / "new", agent), "--prune", "--dry-run", "--replay")
    assert status == 1 and "greet: The last call would now fail." in out


def test_a_replay_needs_a_dry_run(served, sync, tmp_path):
    files = files_of(make_pair())
    status, out = sync("push", write(tmp_path, files), "--replay")
    assert status == 2 and "--replay needs --dry-run" in out
    assert served.api("PUT", "/bundle?replay=true", json={"files": files}).status_code == 422
    assert not Revision.objects.filter(key="greet").exists()
