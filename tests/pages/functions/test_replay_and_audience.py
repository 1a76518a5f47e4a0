"""What the editor's views answer about replay, and about the services that a global is saved for."""

from dataclasses import replace

import pytest
from django.utils.html import strip_tags

from functions_app.actions.actors import platform_actor, service_actor
from functions_app.actions.agents import save_agent
from functions_app.actions.functions import save_function
from functions_app.formats.function.pair import Pair
from functions_app.models import Run, Service
from functions_app.queries.catalogue import find_function
from tests.support.api_agent import call, offer
from tests.support.cast import HTMX
from tests.support.globals import BY_SURNAME, GREET, GREETING, add_clinics, greet_with, share_greet
from tests.support.streams import json_lines
from tests.support.tabs import Tab

# What the script posts with a new save, and after the choice.
NEW = {"can_replay": "yes", "chosen": "", "audience": "", "trial": ""}
FOR_ALL = {"chosen": "yes", "audience": "all"}


def tried_on(slugs):
    return {"chosen": "yes", "audience": "trial", "trial": slugs}


def words(html):
    return " ".join(strip_tags(html).split())


def replay(tab, **more):
    """Gives the last line of the stream."""
    response = tab.person.post(f"{tab.url}replay/", {**tab.files, **more}, headers=HTMX)
    return json_lines(response)[-1]


def open_difference(tab, run):
    return tab.person.post(f"{tab.url}replay/{run.run_id}/", tab.files, headers=HTMX).text


def global_tab(cast, path="/functions/greet/"):
    return Tab(cast.owner, path, home="/platform")


def trial_of(name="greet"):
    return [service.slug for service in find_function(None, name).trial_services]


@pytest.fixture
def tab(cast, served):
    """The editor of Acme's own `greet`, which has greeted Cy."""
    offer(served, GREET)
    call(served, arguments={"who": "Cy"}, conversation="first")
    return Tab(cast.editor, "/functions/greet/")


def test_without_runs_replay_says_what_it_is_for_and_a_save_does_not_wait(cast):
    save_function(cast.editor.actor, pair=GREET)
    tab = Tab(cast.editor, "/functions/greet/").type("changed")
    assert "No recent calls to replayReplay tries the text" in words(replay(tab)["html"])
    assert tab.save(**NEW) == "Saved revision 2."


def test_a_save_replays_first_unless_only_tests_change(tab):
    tab.files["tests"] = "- name: greets\n  args: {who: Cy}\n"
    assert tab.save(**NEW) == "Saved revision 2."
    answer = tab.type("changed").post("save", **NEW)
    assert answer["replay_first"] and "show" not in answer and "revision" not in answer


def test_text_with_errors_is_not_replayed(tab):
    tab.fill("async def run(air:\n")
    assert replay(tab) == {"refusal": "Not replayed. greet has errors to mend first."}
    assert tab.save(**NEW) == "Not saved. greet has errors to mend first."


def test_a_viewer_has_no_replay(cast, tab):
    assert "data-start-replay" in tab.html
    assert "data-start-replay" not in cast.viewer.page("/functions/greet/")
    assert cast.viewer.post(f"{tab.url}replay/", tab.files, headers=HTMX).status_code == 403


def test_a_difference_shows_only_the_parts_that_differ(tab):
    tab.fill(greet_with(f'{GREETING}\nair.save_variable("greeted", "<b>Cy</b>")').code)
    html = open_difference(tab, Run.objects.get())
    assert "greeted" in html and "Hello Cy" not in html and "<b>" not in html


def test_another_services_run_is_neither_shown_nor_kept(cast, served):
    share_greet(cast, served, globex=["Hidden"])
    tab = Tab(cast.editor, "/functions/greet/").fill(greet_with(BY_SURNAME).code)
    run = Run.objects.get()
    assert "can no longer be replayed" in open_difference(tab, run)
    assert cast.editor.post(f"{tab.url}keep-as-test/{run.run_id}/", tab.files).status_code == 404


def test_a_services_call_becomes_a_test_of_a_global_only_after_a_question(cast, served):
    share_greet(cast, served, globex=["Hidden"])
    tab = global_tab(cast)
    keep = f"keep-as-test/{Run.objects.get().run_id}"
    asked = tab.post(keep)
    assert "Show this call to every service?" in asked["panels"]["dialog"]
    assert "data of Globex" in words(asked["panels"]["dialog"]) and "files" not in asked
    assert "Hello Hidden" in tab.post(keep, value="share")["files"]["tests"]


def test_a_global_on_trial_runs_and_replays_with_the_libraries_of_its_trial(cast, served):
    share_greet(cast, served, acme=["Al"], globex=["Cy"])
    platform = platform_actor(cast.owner.user)
    save_function(platform, pair=Pair("lib.words", 'HELLO = "Hi "\n'), trial=["acme"])
    importer = greet_with('air.reply_to_llm(HELLO + air.args["who"])')
    importer = replace(importer, code=f"from lib.words import HELLO\n{importer.code}")
    save_function(platform, pair=importer, trial=["acme"])
    tab = global_tab(cast)
    assert "Hi Bo" in tab.post("run", arguments='{"who": "Bo"}')["panels"]["result"]
    assert "1 of the last 2 calls gives another reply. 1 would now fail." in replay(tab)["html"]


def test_calls_that_cannot_be_replayed_come_with_their_reason_and_a_link(tab):
    tab.fill(greet_with('await air.http_get("https://crm.example.com")').code)
    html = replay(tab)["html"]
    assert "crm.example.com" in html and "has no recorded answer" in html
    assert f"/s/acme/runs/{Run.objects.get().run_id}/" in html


def test_many_differences_are_listed_without_their_texts(served, tab):
    for number in range(11):
        call(served, arguments={"who": "x" * number})
    # Each call fails on a line of its own, so that no two are alike.
    branches = [f'if air.args["who"] == "{"x" * n}": raise ValueError("long " * 2000)' for n in range(11)]
    tab.fill(greet_with("\n".join(branches)).code)
    report = replay(tab)
    assert report["failing"] == 11
    assert report["html"].count("data-url") == 12
    assert "Other differences" in report["html"]
    assert len(report["html"]) < 12_000


def test_a_library_is_replayed_across_its_importers(cast, served):
    save_function(cast.editor.actor, pair=Pair("lib.words", 'HELLO = "Hello"\n'))
    importer = greet_with('air.reply_to_llm(HELLO + air.args["who"])')
    offer(served, replace(importer, code=f"from lib.words import HELLO\n{importer.code}"))
    call(served, arguments={"who": "Cy"})
    tab = Tab(cast.editor, "/functions/lib.words/").fill('HELLO = "Hi"\n')
    assert "1 gives another reply greet: The reply differs." in words(replay(tab)["html"])
    run = Run.objects.get()
    assert f'data-send="/s/acme/runs/{run.run_id}/keep-as-test/"' in open_difference(tab, run)
    assert "Replay of recent calls" in tab.save(**NEW)


def test_a_console_with_one_service_is_not_asked(cast):
    save_function(platform_actor(cast.owner.user), pair=GREET)
    Service.objects.get(slug="globex").delete()
    tab = global_tab(cast).fill(greet_with('print(air.get_config("crm_token"))').code)
    asked = tab.save(**NEW)
    assert "a new secret" in asked and "services" not in asked
    assert tab.save(**NEW, confirm="impact") == "Saved revision 2."


def test_no_choice_is_offered_for_what_cannot_be_saved(cast, served):
    share_greet(cast, served)
    tab = global_tab(cast)
    assert tab.save(**NEW) == "No changes to save."
    assert tab.fill("async def run(air:\n").save(**NEW).startswith("Not saved.")
    save_function(platform_actor(cast.owner.user), pair=greet_with("pass  # A colleague's."))
    assert tab.fill(greet_with("pass").code).save(**NEW).startswith("Someone saved first")


def test_the_choice_lists_users_first_and_copies_last(cast, served):
    add_clinics(1)
    share_greet(cast, served, globex=[])
    save_function(cast.editor.actor, pair=greet_with("pass"))
    asked = global_tab(cast).type("changed").save(**NEW)
    assert "Globex Uses it Clinic 01 Acme Has its own copy" in asked


def test_warnings_and_replay_are_about_the_chosen_services(cast, served):
    share_greet(cast, served, acme=["Ada Lovelace"], globex=["Cy"])
    tab = global_tab(cast).fill(greet_with(BY_SURNAME).code)
    assert (replay(tab)["failing"], replay(tab, **tried_on("acme"))["failing"]) == (1, 0)
    tab.fill(greet_with('print(air.get_config("region"))').code)
    assert "2 agents would lack" in tab.save(**FOR_ALL)
    assert "1 agent would lack a required variable Desk in Acme" in tab.save(**tried_on("acme"))


def test_each_save_says_what_became_of_the_trial(cast, served):
    share_greet(cast, served)
    tab = global_tab(cast).type("first")
    assert tab.save(**tried_on("acme")) == "Saved revision 2 as a trial in 1 service."
    assert tab.save(**tried_on("acme")) == "No changes to save."
    assert tab.save(**tried_on("acme globex")) == "The trial now runs in 2 services."
    assert "Replaces the trial, revision 2" in tab.type("second").save(**NEW)
    assert tab.save(**tried_on("globex")) == "Saved revision 3 as a trial in 1 service."
    assert trial_of() == ["globex"]
    assert tab.fill(GREET.code).save(**NEW).startswith("Withdraw the trial?")
    assert tab.save(**FOR_ALL) == "Withdrew the trial. All services run revision 1."
    tab.type("third").save(**tried_on("acme"))
    assert tab.save(**FOR_ALL) == "Released revision 4 to all services."
    tab.type("fourth").save(**tried_on("acme"))
    assert tab.type("fifth").save(**FOR_ALL) == "Saved revision 6 for all services. The trial has ended."


@pytest.mark.parametrize("slugs", ["", "gone"])
def test_a_trial_without_a_service_never_becomes_a_save_for_all(cast, served, slugs):
    share_greet(cast, served)
    tab = global_tab(cast).type("changed")
    assert tab.save(**tried_on(slugs)).startswith("Not saved.")
    assert find_function(None, "greet").newest.number == 1


def test_a_global_prompt_gets_the_choice_and_no_replay(cast):
    platform = platform_actor(cast.owner.user)
    save_function(platform, pair=Pair("prompt.Tone", "Be kind."))
    save_function(platform, pair=Pair("prompt.Rules", "{{prompt:Tone}}"))
    save_agent(service_actor(cast.owner.user, "globex"), slug="desk", name="Desk", prompt="{{prompt:Rules}}")
    tab = global_tab(cast, "/prompts/Tone/").fill("Be brief.")
    assert "Globex Uses it Acme" in tab.save(**NEW)
    assert tab.save(can_replay="yes", **tried_on("globex")) == "Saved revision 2 as a trial in 1 service."
    assert trial_of("prompt.Tone") == ["globex"]


def test_a_global_prompt_that_breaks_a_services_prompts_asks_only_if_it_reaches_them(cast):
    save_function(platform_actor(cast.owner.user), pair=Pair("prompt.Tone", "Be kind."))
    save_function(cast.stranger.actor, pair=Pair("prompt.Closing", "{{prompt:Tone}}"))
    tab = global_tab(cast, "/prompts/Tone/").fill("{{prompt:Closing}}")
    asked = tab.save(**FOR_ALL)
    assert "This breaks prompts in 1 serviceIn Globex:" in asked and "Replay" not in asked
    assert tab.save(**tried_on("acme")) == "Saved revision 2 as a trial in 1 service."


def test_a_service_that_customises_during_a_trial_stays_ticked(cast, served):
    share_greet(cast, served, acme=[], globex=[])
    save_function(platform_actor(cast.owner.user), pair=greet_with(BY_SURNAME), trial=["acme"])
    for person in (cast.admin, cast.stranger):
        save_function(person.actor, pair=greet_with("air.reply_to_llm('ours')"))
    tab = global_tab(cast).fill(greet_with("air.reply_to_llm('newer')").code)
    dialog = tab.post("save", **NEW)["panels"]["dialog"]
    assert 'value="acme" checked>' in dialog
    assert 'value="globex" disabled>' in dialog
