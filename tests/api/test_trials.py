"""Trying a global on some services, through the API: who runs what, and what each step vets."""

import pytest

from functions_app.actions import functions
from functions_app.actions.agents import save_agent
from functions_app.actions.bundled_functions import load_bundled_functions
from functions_app.actions.errors import Conflict, Forbidden, Invalid
from functions_app.actions.history import bring_back_function, deleted_functions
from functions_app.actions.renaming import rename_function
from functions_app.actions.services import delete_service
from functions_app.actions.trials import add_to_trial, release_trial
from functions_app.models import Attachment, AuditEntry, Variable
from functions_app.queries.catalogue import find_function
from functions_app.queries.impact import impact_on
from functions_app.queries.libraries import check_in
from tests.support.cast import make_pair, reading
from tests.support.trials import importing, saying, words

NEW = saying("new")
FRESH = saying("fresh", "fresh")
WORDS = "/libraries/words"
SAYS_NEW = "- name: says new\n  args: {}\n  expect:\n    reply: new\n"


def state(answer):
    return answer["revision"], answer["trial"], answer["released_revision"]


def test_a_trial_is_widened_and_released_and_each_step_reaches_the_next_call(fleet):
    assert fleet.replies() == ["old", "old", "old"]
    assert state(fleet.put(NEW, trial=["acme"])) == (2, ["acme"], 1)
    assert fleet.replies() == ["new", "old", "old"]
    assert state(fleet.put(NEW, trial=["globex", "acme"])) == (2, ["acme", "globex"], 1)
    assert fleet.replies() == ["new", "new", "old"]
    assert state(fleet.end("release")) == (2, None, 2)
    assert fleet.replies() == ["new", "new", "new"]
    assert fleet.steps() == [
        ("function.try", {"revision": 2, "services": ["acme"]}),
        ("function.add_to_trial", {"revision": 2, "services": ["globex"]}),
        ("function.release", {"revision": 2, "services": ["acme", "globex"]}),
    ]
    told = {"revision": 2, "is_global": True}
    assert fleet.steps("acme") == [("function.try", told), ("function.release", told)]
    assert fleet.steps("globex") == [("function.add_to_trial", told), ("function.release", told)]
    assert fleet.steps("initech") == []


def test_mcp_clients_get_what_their_service_runs(cast, fleet):
    def reply(key):
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "greet"}}
        headers = {"Authorization": f"Bearer {key}", "Accept": "application/json, text/event-stream"}
        answer = fleet.served.client.post(f"{fleet.served.url}/mcp/desk", json=message, headers=headers)
        return answer.json()["result"]["content"][0]["text"]

    fleet.put(NEW, trial=["acme"])
    assert (reply(cast.call_key), reply(cast.stranger_key)) == ("new", "old")


def test_a_withdrawn_trial_leaves_its_number_unused(fleet):
    fleet.put(NEW, trial=["acme"])
    assert fleet.replies() == ["new", "old", "old"]
    assert state(fleet.end("withdraw")) == (1, None, 1)
    assert fleet.replies() == ["old", "old", "old"]
    assert state(fleet.put(saying("later"), base_revision=1)) == (3, None, 3)


@pytest.mark.parametrize(
    ("word", "trial", "after", "replies", "step_in_acme"),
    [
        ("newer", ["acme"], (3, ["acme"], 1), ["newer", "old", "old"], "try"),
        ("newer", ["globex"], (3, ["globex"], 1), ["old", "newer", "old"], "withdraw"),
        ("new", ["globex"], (3, ["globex"], 1), ["old", "new", "old"], "withdraw"),
        ("newer", None, (3, None, 3), ["newer", "newer", "newer"], "withdraw"),
        ("new", None, (2, None, 2), ["new", "new", "new"], "release"),
        ("old", None, (1, None, 1), ["old", "old", "old"], "withdraw"),
        ("old", ["acme"], (1, None, 1), ["old", "old", "old"], "withdraw"),
        ("new", ["acme"], (2, ["acme"], 1), ["new", "old", "old"], None),
    ],
)
def test_a_further_save_replaces_the_trial(fleet, word, trial, after, replies, step_in_acme):
    fleet.put(NEW, trial=["acme"])
    assert state(fleet.put(saying(word), trial=trial, base_revision=2)) == after
    assert fleet.replies() == replies
    further_steps = [action.removeprefix("function.") for action, _detail in fleet.steps("acme")[1:]]
    assert further_steps == ([step_in_acme] if step_in_acme else [])


def test_what_cannot_be_a_trial_is_refused(fleet):
    assert "nowhere" in fleet.put(NEW, 422, trial=["acme", "nowhere"])["error"]["message"]
    fleet.put(NEW, 422, trial=[])
    fleet.put(NEW, 422, slug="acme", trial=["acme"])
    fleet.put(saying("old"), 422, slug="acme", trial=["acme"])
    for verb in ("release", "withdraw"):
        fleet.end(verb, status=409)
        fleet.end(verb, "/functions/nothing", 404)
        fleet.end(verb, "/functions/lib.words", 404)
    assert state(fleet.ask("GET", "/functions/greet")) == (1, None, 1)


def test_a_stale_step_is_refused(fleet):
    fleet.put(NEW, trial=["acme"])
    fleet.put(saying("old"), 409, base_revision=1)
    fleet.put(saying("newer"), trial=["acme"])
    for verb in ("release", "withdraw"):
        fleet.end(verb, status=409, base_revision=2)
    with pytest.raises(Conflict):
        add_to_trial(fleet.platform, name="greet", services=["globex"], revision=2)
    with pytest.raises(Invalid):
        add_to_trial(fleet.platform, name="greet", services=[])
    with pytest.raises(Forbidden):
        release_trial(fleet.actors["acme"], name="greet")
    fleet.end("release", base_revision=3)
    fleet.end("release", status=409, base_revision=3)


def test_services_that_are_added_at_once_all_stay(fleet, monkeypatch):
    fleet.put(NEW, trial=["acme"])
    vet = functions.vet

    def overtaken(*arguments, **options):
        monkeypatch.setattr(functions, "vet", vet)
        add_to_trial(fleet.platform, name="greet", services=["initech"])
        return vet(*arguments, **options)

    monkeypatch.setattr(functions, "vet", overtaken)
    add_to_trial(fleet.platform, name="greet", services=["globex"])
    assert state(fleet.ask("GET", "/functions/greet")) == (2, ["acme", "globex", "initech"], 1)


def test_another_services_answers_stay_the_same_to_the_byte(fleet):
    fleet.put_library(words(word="old"))
    paths = [
        "/functions",
        "/functions/greet",
        "/functions/fresh",
        "/libraries",
        WORDS,
        "/variables",
        "/bundle",
    ]
    paths += ["/agents/desk", "/agents/desk/tools", "/agents/desk/variables"]

    def answers(slug):
        return [fleet.served.in_service(slug, "GET", path).text for path in paths]

    before = answers("globex")
    fleet.put(make_pair(body="air.reply_to_llm(air.get_config('motto'))", city="string"), trial=["acme"])
    fleet.put_library(words(word="new"), trial=["acme"])
    fleet.put(importing("word", "fresh"), trial=["acme"])
    assert answers("globex") == before
    assert "city" in fleet.served.in_service("acme", "GET", "/agents/desk/tools").text
    assert "trial" not in "".join(answers("acme"))


def test_only_the_trials_agents_get_its_variables_and_warnings(fleet):
    def needing():
        return sorted(Variable.objects.filter(name="motto").values_list("agent__service__slug", flat=True))

    def warned(trial):
        greet = find_function(None, "greet")
        impact = impact_on(None, greet, pair, check_in(None, pair), trial=trial)
        return sorted(agent.service.slug for agent, _names in impact.unfilled)

    pair = reading("motto")
    acme, globex = (fleet.actors[slug].service for slug in ("acme", "globex"))
    assert warned([acme]) == ["acme"]
    fleet.put(pair, trial=["acme"])
    assert needing() == ["acme"]
    assert (warned([acme, globex]), warned(None)) == (["globex"], ["globex", "initech"])
    add_to_trial(fleet.platform, name="greet", services=["globex"])
    assert needing() == ["acme", "globex"]
    fleet.end("release")
    assert needing() == ["acme", "globex", "initech"]


def test_a_services_own_copy_wins_over_the_trial_until_it_is_reset(fleet):
    fleet.put(saying("mine"), slug="acme")
    fleet.put(NEW, trial=["acme"])
    assert fleet.replies() == ["mine", "old", "old"]
    fleet.ask("DELETE", "/functions/greet", 204, "acme")
    assert fleet.replies() == ["new", "old", "old"]


def test_a_copy_takes_the_tests_and_the_base_that_its_service_runs(fleet):
    fleet.put(NEW, trial=["acme"], tests=SAYS_NEW)
    fleet.put(saying("mine"), 422, slug="acme", base_revision=2)
    fleet.put(saying("mine"), 409, slug="globex", base_revision=2)
    copy = fleet.put(saying("mine"), slug="globex", base_revision=1)
    # The trial may yet be released under its number.
    assert (copy["tests"], copy["revision"]) == ("", 3)


def test_going_back_to_the_released_files_brings_back_their_tests(fleet):
    fleet.put(NEW, trial=["acme"], tests=SAYS_NEW)
    assert state(fleet.put(saying("old"))) == (1, None, 1)


def test_a_global_as_one_service_runs_it_cannot_be_saved(fleet):
    fleet.put(NEW, trial=["acme"])
    for slug in ("acme", "globex"):
        with pytest.raises(TypeError):
            find_function(fleet.actors[slug].service, "greet").save()


def test_a_look_up_is_one_query(fleet, django_assert_num_queries):
    fleet.put(NEW, trial=["acme"])
    with django_assert_num_queries(1):
        assert find_function(fleet.actors["acme"].service, "greet").pair == NEW


class TestANewGlobal:
    @pytest.fixture(autouse=True)
    def tried_in_acme(self, fleet):
        assert state(fleet.put(FRESH, trial=["acme"])) == (1, ["acme"], None)
        save_agent(fleet.actors["acme"], slug="desk", functions=["greet", "fresh"])

    def test_exists_for_its_services_until_it_is_released(self, fleet):
        assert "fresh" in [item["name"] for item in fleet.ask("GET", "/functions")["items"]]
        assert fleet.replies("fresh")[0] == "fresh"
        with pytest.raises(Invalid):
            save_agent(fleet.actors["globex"], slug="desk", functions=["fresh"])
        assert fleet.put(saying("mine", "fresh"), slug="initech", base_revision=0)["origin"] == "service"
        fleet.end("release", "/functions/fresh")
        save_agent(fleet.actors["globex"], slug="desk", functions=["fresh"])
        assert fleet.replies("fresh")[:2] == ["fresh", "fresh"]

    def test_is_deleted_when_withdrawn_and_comes_back_as_a_trial(self, fleet):
        assert state(fleet.end("withdraw", "/functions/fresh")) == (1, None, None)
        fleet.ask("GET", "/functions/fresh", 404)
        assert not Attachment.objects.filter(key="fresh")
        bring_back_function(fleet.platform, id=deleted_functions(fleet.platform).get().pk)
        assert state(fleet.ask("GET", "/functions/fresh")) == (2, ["acme"], None)
        assert fleet.replies("fresh")[0] == "fresh"
        fleet.ask("GET", "/functions/fresh", 404, "globex")

    def test_leaves_the_agents_of_a_service_that_is_dropped(self, fleet):
        fleet.put(FRESH, trial=["globex"])
        assert not Attachment.objects.filter(key="fresh")
        entry = AuditEntry.objects.get(action="function.delete")
        assert (entry.service.slug, entry.detail["agents"]) == ("acme", ["desk"])

    def test_under_a_deleted_globals_name_does_not_bring_that_back(self, fleet):
        fleet.ask("DELETE", "/functions/greet", 204)
        assert state(fleet.put(NEW, trial=["acme"])) == (2, ["acme"], None)
        fleet.ask("GET", "/functions/greet", 404, "globex")

    def test_cannot_be_cloned_for_all(self, fleet):
        with pytest.raises(Conflict):
            functions.clone_function(fleet.platform, name="fresh", new_name="twin")


class TestALibrary:
    @pytest.fixture(autouse=True)
    def imported_by_greet(self, fleet):
        fleet.put_library(words(word="old", spare="spare"))
        fleet.put(importing("word"))

    def test_reaches_the_importers_of_its_services(self, fleet):
        assert state(fleet.put_library(words(word="new"), trial=["acme"])) == (2, ["acme"], 1)
        assert fleet.replies() == ["new", "old", "old"]
        fleet.end("release", WORDS)
        assert fleet.replies() == ["new", "new", "new"]
        assert [action for action, _detail in fleet.steps("acme")] == ["library.try", "library.release"]

    def test_is_vetted_for_each_service_when_it_gets_there(self, fleet):
        fleet.put(importing("spare", "own"), slug="globex")
        fleet.put_library(words(word="new"), trial=["acme"])
        refusals = [fleet.put_library(words(word="new"), 422, trial=["acme", "globex"])]
        refusals += [fleet.end("release", WORDS, 422)]
        assert all("own in Globex would have an error" in each["error"]["message"] for each in refusals)
        fleet.end("release", WORDS, ignore_failed_tests=True)

    def test_runs_the_tests_of_its_services_importers_only(self, fleet):
        fleet.put(importing("word", "own"), slug="globex", tests=SAYS_NEW.replace("new", "old"))
        fleet.put_library(words(word="new"), trial=["acme"])
        assert "would fail" in fleet.put_library(words(word="new"), 422, trial=["globex"])["error"]["message"]

    def test_is_vetted_where_it_goes_back(self, fleet):
        fleet.put_library(words(word="new", extra="extra"), trial=["acme"])
        fleet.put(importing("extra", "own"), slug="acme")
        refusals = [fleet.end("withdraw", WORDS, 422)]
        refusals += [fleet.put_library(words(word="new", extra="extra"), 422, trial=["globex"])]
        assert all("own in Acme would have an error" in each["error"]["message"] for each in refusals)
        fleet.end("withdraw", WORDS, ignore_failed_tests=True)
        assert fleet.replies() == ["old", "old", "old"]

    def test_of_a_service_is_tested_with_the_function_that_it_would_get_back(self, fleet):
        fleet.put(importing("word"), tests=SAYS_NEW.replace("new", "old"))
        fleet.put(NEW, trial=["acme"], tests="")
        fleet.put_library(words(word="mine"), slug="acme")
        assert "greet in Acme would fail" in fleet.end("withdraw", status=422)["error"]["message"]

    def test_holds_up_a_save_for_all_that_it_would_break(self, fleet):
        fleet.put_library(words(word="new"), trial=["acme"])
        assert "greet in Acme" in fleet.put(importing("spare"), 422)["error"]["message"]
        fleet.put(importing("spare"), trial=["globex"])
        assert fleet.replies() == ["new", "spare", "old"]

    def test_is_tried_together_with_a_function_and_released_first(self, fleet):
        fleet.put_library(words(word="old", extra="extra"), trial=["acme", "globex"])
        fleet.put(importing("extra"), 422, trial=["acme", "initech"])
        fleet.put(importing("extra"), trial=["acme"])
        assert fleet.replies() == ["extra", "old", "old"]
        refusal = fleet.end("release", status=422, ignore_failed_tests=True)["error"]["message"]
        assert refusal == "greet needs what is on trial in lib.words. Release that first."
        with pytest.raises(Invalid, match="Add these services to that trial first"):
            add_to_trial(fleet.platform, name="greet", services=["initech"])
        add_to_trial(fleet.platform, name="greet", services=["globex"])
        fleet.end("release", WORDS)
        fleet.end("release")
        assert fleet.replies() == ["extra", "extra", "extra"]

    def test_cannot_be_deleted_while_only_a_trial_imports_it(self, fleet):
        fleet.put(saying("old"))
        fleet.put(importing("word"), trial=["acme"])
        assert "greet in Acme" in fleet.ask("DELETE", WORDS, 409)["error"]["message"]

    def test_that_is_only_a_trial_cannot_be_imported_for_all(self, fleet):
        fleet.put(saying("old"))
        fleet.ask("DELETE", WORDS, 204)
        fleet.put_library(words(word="new"), trial=["acme"])
        fleet.put(importing("word"), 422, ignore_failed_tests=True)
        fleet.put(importing("word"), 422, slug="globex")
        fleet.put(importing("word"), slug="acme")
        assert fleet.replies() == ["new", "old", "old"]


def test_a_global_on_trial_keeps_its_name_and_is_deleted_with_its_trial(fleet):
    fleet.put(NEW, trial=["acme"])
    with pytest.raises(Conflict):
        rename_function(fleet.platform, name="greet", new_name="hail")
    fleet.ask("DELETE", "/functions/greet", 204)
    assert fleet.steps("acme")[-1][0] == "function.withdraw"
    bring_back_function(fleet.platform, id=deleted_functions(fleet.platform).get().pk)
    assert fleet.replies() == ["old", "old", "old"]


def test_a_trial_outlives_its_last_service(fleet):
    fleet.put(NEW, trial=["acme"])
    delete_service(fleet.platform, slug="acme")
    assert state(fleet.ask("GET", "/functions/greet")) == (2, [], 1)
    add_to_trial(fleet.platform, name="greet", services=["globex"])
    assert fleet.ask("GET", "/functions/greet", slug="globex")["code"] == NEW.code


def test_an_upgrade_of_a_bundled_global_waits_for_its_trial_to_be_withdrawn(fleet, tmp_path):
    def upgrade(word):
        for file, text in saying(word, "boxed").files.items():
            (tmp_path / file).write_text(text)
        load_bundled_functions(tmp_path)
        return state(fleet.ask("GET", "/functions/boxed"))

    upgrade("first")
    fleet.put(saying("tried", "boxed"), trial=["acme"])
    assert upgrade("second") == (2, ["acme"], 1)
    fleet.end("withdraw", "/functions/boxed")
    assert upgrade("second") == (3, None, 3)
