"""A global's page: who uses it, has a copy or lacks a value, and its trial with the steps that end it."""

from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.utils import timezone

from functions_app.actions.actors import platform_actor, service_actor
from functions_app.actions.agents import save_agent
from functions_app.actions.functions import save_function
from functions_app.actions.overrides import dismiss_update
from functions_app.actions.services import create_service, delete_service
from functions_app.formats.function.pair import Pair
from functions_app.formats.service.agent import StepSpec
from functions_app.models import AuditEntry, Revision
from functions_app.queries import trial_calls
from functions_app.queries.catalogue import find_function
from tests.support.cast import make_pair, reading
from tests.support.libraries import importer, library, reading_library, relaying_library
from tests.support.many_services import add_busy_service, cold_queries, log_runs, main_of, set_value, words
from tests.support.variables_page import VariablesPage, fields_of

GREET = "/platform/functions/greet/services/"
CRM = "/platform/functions/lib.crm/services/"


def saying(word):
    return make_pair(body=f"air.reply_to_llm({word!r})")


@pytest.fixture
def scene(cast):
    """Acme and Globex each have an agent with the global greet. Initech has no agent."""
    platform = platform_actor(cast.owner.user)
    save_function(platform, pair=saying("old"))
    for person in (cast.admin, cast.stranger):
        save_agent(person.actor, slug="desk", name="Desk", functions=["greet"])
    initech = service_actor(cast.owner.user, create_service(platform, name="Initech").slug)
    return SimpleNamespace(
        owner=cast.owner,
        platform=platform,
        acme=cast.admin.actor,
        globex=cast.stranger.actor,
        initech=initech,
    )


def listed(scene, section, url=GREET):
    return [words(row) for row in main_of(scene.owner.get(url)).select(f"[aria-labelledby={section}] li")]


def figures(scene, url=GREET):
    """The trial's figure and the released revision's, by their row's name."""
    rows = main_of(scene.owner.get(url)).select(".trial .figures tbody tr")
    return {words(row.th): [words(cell) for cell in row.select("td")] for row in rows}


def runs_in(actor):
    return find_function(actor.scope, "greet").current.code


class Step:
    """The page behind one of a trial's buttons, as it was when it was opened."""

    def __init__(self, scene, button, url=GREET):
        self.owner = scene.owner
        self.url = main_of(scene.owner.get(url)).find("a", string=button)["href"]
        response = scene.owner.get(self.url)
        self.main, self.fields = main_of(response), fields_of(response.text)
        self.says = words(self.main)

    def send(self, **more):
        return self.owner.post(self.url, self.fields | more, follow=True)


def test_it_says_who_uses_it_and_how_each_copy_stands(scene):
    assert listed(scene, "users") == ["Acme Desk", "Globex Desk"]
    save_function(scene.globex, pair=saying("theirs"))
    save_function(scene.initech, pair=saying("theirs"))
    newer = save_function(scene.platform, pair=saying("new"))
    dismiss_update(scene.initech, name="greet", number=newer.current.number)

    assert listed(scene, "users") == ["Acme Desk"]
    assert listed(scene, "copies") == [
        "Globex BehindHas revision 1 Desk",
        "Initech Dismissed the updateHas revision 1 No agent uses it",
    ]
    assert listed(scene, "copies", "/platform/functions/greet/compare/") == listed(scene, "copies")
    for url in ("/platform/functions/", "/platform/functions/greet/"):
        assert main_of(scene.owner.get(url)).find("a", href=GREET)


def test_a_missing_value_leads_to_where_it_is_filled_in(scene):
    save_function(scene.platform, pair=reading("city", "street"))
    set_value(scene.globex, "street", agent="desk")
    assert listed(scene, "missing") == [
        "cityin 2 services AcmeGlobex Set for all services: city",
        "streetin 1 service Acme Set for all services: street",
    ]
    city, street = main_of(scene.owner.get(GREET)).select(".lack")
    VariablesPage(scene.owner, city.select_one(".button")["href"]).type(city="Oslo").save()
    VariablesPage(scene.owner, street.select_one(".chip")["href"]).type(street="Main").save()
    assert listed(scene, "missing") == []


def test_a_library_is_used_where_an_agents_function_reaches_it(scene):
    save_function(scene.platform, pair=reading_library("crm_url"))
    save_function(scene.acme, pair=relaying_library("relay", "crm"))
    save_function(scene.acme, pair=importer(source="relay"))
    assert listed(scene, "users", CRM) == ["Acme Desk"]
    assert listed(scene, "missing", CRM) == ["crm_urlin 1 service Acme Set for all services: crm_url"]


def test_a_prompt_is_used_where_an_agent_includes_it_through_what_its_service_has(scene):
    url = "/platform/prompts/Tone/services/"
    save_function(scene.platform, pair=Pair("prompt.Tone", "Be kind."))
    save_function(scene.platform, pair=Pair("prompt.Rules", "{{prompt:tone}}"))
    save_function(scene.globex, pair=Pair("prompt.Rules", "None."))
    for actor in (scene.acme, scene.globex):
        save_agent(actor, slug="desk", steps=[StepSpec("first", prompt="{{prompt:Rules}}")])
    assert listed(scene, "users", url) == ["Acme Desk"]

    save_function(scene.platform, pair=Pair("prompt.Tone", "Be brief."), trial=["acme"])
    assert figures(scene, url) == {"Services that use it": ["1", "0"]}
    Step(scene, "Release to all", url).send()
    assert find_function(scene.globex.scope, "prompt.Tone").current.code == "Be brief."


def test_real_calls_count_for_the_revision_that_they_ran_since_the_trial_began(scene, cast, served):
    def call(key):
        served.api("POST", "/agents/desk/calls", key=key, json={"name": "greet"})

    call(cast.call_key)
    save_function(scene.platform, pair=make_pair(body="air.reply_to_llm(str(1 / 0))"), trial=["acme"])
    assert "No call has run the trial yet." in words(main_of(scene.owner.get(GREET)))
    assert figures(scene)["Failed"] == figures(scene)["Average latency"] == ["–", "–"]

    for key in (cast.call_key, cast.stranger_key, cast.stranger_key):
        call(key)
    shown = figures(scene)
    assert (shown["Calls"], shown["Failed"]) == (["1", "2"], ["1 (100%)", "0"])
    page = main_of(scene.owner.get(GREET))
    assert "Only 1 call has run the trial" in words(page)
    assert "1 / 0" in page.select_one(".diff ins").text
    assert listed(scene, "trying")[0].startswith("Acme 1 call of the trial, 1 failed")
    assert "1 of the trial’s 1 call failed" in Step(scene, "Release to all").says


def test_a_trial_counts_upstream_trouble_apart_and_only_kept_calls_that_have_ended(scene):
    tried = save_function(scene.platform, pair=saying("new"), trial=["acme"])
    Revision.objects.filter(pk=tried.trial_id).update(created_at=timezone.now() - timedelta(days=3))
    for outcome, count in [("ok", 3), ("trouble", 1), ("running", 2)]:
        log_runs(scene.acme.service, count, revision=tried.trial, outcome=outcome)
    log_runs(scene.acme.service, 5, hours_ago=30, revision=tried.trial)
    assert figures(scene)["Calls"][0] == "9"
    scene.acme.service.run_days = 1
    scene.acme.service.save()
    shown = figures(scene)
    assert [shown[row][0] for row in ("Calls", "Failed", "Upstream trouble")] == ["4", "0", "1 (25%)"]
    assert "0 failed, 1 with upstream trouble" in listed(scene, "trying")[0]
    assert "1 of the trial’s 4 calls had upstream trouble" in Step(scene, "Release to all").says


def test_a_librarys_calls_are_those_that_reached_each_revision(scene, cast, served):
    save_function(scene.platform, pair=library())
    save_function(scene.platform, pair=importer())
    save_function(scene.acme, pair=make_pair("plain"))
    save_agent(scene.acme, slug="desk", functions=["greet", "plain"])
    save_function(scene.platform, pair=library("hi"), trial=["acme"])
    for key, name in [(cast.call_key, "greet")] * 2 + [
        (cast.call_key, "plain"),
        (cast.stranger_key, "greet"),
    ]:
        served.api("POST", "/agents/desk/calls", key=key, json={"name": name})
    assert figures(scene, CRM)["Calls"] == ["2", "1"]


def test_both_sides_of_a_busy_trial_are_cut_to_the_same_hours(scene, monkeypatch):
    tried = save_function(scene.platform, pair=saying("new"), trial=["acme"])
    Revision.objects.filter(pk=tried.trial_id).update(created_at=timezone.now() - timedelta(hours=9))
    for hours_ago, duration_ms in [(0, 10), (5, 30)]:
        log_runs(scene.acme.service, 40, hours_ago=hours_ago, revision=tried.trial, duration_ms=duration_ms)
        log_runs(scene.globex.service, 5, hours_ago=hours_ago, revision=tried.head)
    log_runs(scene.acme.service, 3, revision=tried.trial, source="editor")
    shown = figures(scene)
    assert (shown["Calls"], shown["Average latency"][0], shown["Slowest call"][0]) == (
        ["80", "10"],
        "20 ms",
        "30 ms",
    )
    assert "released revision has had too few calls" in words(main_of(scene.owner.get(GREET)))

    monkeypatch.setattr(trial_calls, "MOST_RUNS", 45)
    assert figures(scene)["Calls"] == ["40", "5"]
    assert "the latest part of the trial" in words(main_of(scene.owner.get(GREET)))


def test_a_trials_values_are_missing_only_where_it_runs(scene):
    save_function(scene.platform, pair=reading("city"), trial=["acme"])
    assert figures(scene)["Missing values"] == ["1, in 1 service", "0"]
    rows = main_of(scene.owner.get("/platform/")).select("tbody tr")
    assert ["1 missing value" in words(row) for row in rows] == [True, False, False]
    assert "need 1 more value" in words(main_of(scene.owner.get("/s/acme/variables/")))


def test_adding_services_says_who_would_lack_a_value(scene):
    save_function(scene.platform, pair=reading("city"), trial=["acme"])
    step = Step(scene, "Add services")
    assert [words(row) for row in step.main.select("li")] == [
        "Globex 1 agent Would lack city. Fill in for Globex",
        "Initech No agent uses it",
    ]
    assert "Choose at least one service." in step.send().text

    VariablesPage(scene.owner, step.main.select_one("li a")["href"]).type(city="Oslo").save()
    assert "Would lack" not in Step(scene, "Add services").says
    step.send(services=["globex"])
    assert "city" in runs_in(scene.globex) and "old" in runs_in(scene.initech)


def test_adding_a_service_that_was_added_or_deleted_meanwhile(scene):
    save_function(scene.platform, pair=saying("new"), trial=["acme"])
    first, second = Step(scene, "Add services"), Step(scene, "Add services")
    first.send(services=["globex"])
    delete_service(scene.platform, slug="initech")
    assert "The service initech no longer exists." in second.send(services=["globex", "initech"]).text
    assert second.send(services=["globex"]).redirect_chain == [(GREET, 302)]
    assert AuditEntry.objects.filter(action="function.add_to_trial", service=None).count() == 1


def test_releasing_says_whom_it_reaches_and_happens_once(scene):
    save_function(scene.initech, pair=saying("theirs"))
    save_function(scene.platform, pair=reading("city"), trial=["acme"])
    step, other_tab = Step(scene, "Release to all"), Step(scene, "Withdraw")
    assert "1 more service will use it from the next call on, in place of revision 1: Globex." in step.says
    assert "1 service keeps its own function: Initech." in step.says
    assert [chip.text for chip in step.main.select(".lack .chip")] == ["Globex"]

    assert "Released revision" in step.send().text
    assert step.send().redirect_chain == [(GREET, 302)]
    assert "Nothing was changed. greet has no trial." in other_tab.send().text
    assert "city" in runs_in(scene.globex)
    assert AuditEntry.objects.filter(action="function.release", service=None).count() == 1


@pytest.mark.parametrize("button", ["Add services", "Release to all", "Withdraw"])
def test_a_step_is_refused_once_another_revision_is_on_trial(scene, button):
    save_function(scene.platform, pair=saying("seen"), trial=["acme"])
    step = Step(scene, button)
    save_function(scene.platform, pair=saying("unseen"), trial=["acme"])
    assert scene.owner.get(step.url).url == GREET
    assert "Nothing was changed." in step.send(services=["globex"]).text
    assert "unseen" in runs_in(scene.acme) and "old" in runs_in(scene.globex)


def test_withdrawing_says_what_the_released_revision_would_lack(scene):
    save_function(scene.platform, pair=reading("city"))
    save_function(scene.platform, pair=saying("new"), trial=["acme"])
    step = Step(scene, "Withdraw")
    assert "1 service will go back to revision 2 from the next call on: Acme." in step.says
    assert [chip.text for chip in step.main.select(".lack .chip")] == ["Acme"]
    step.send()
    assert "city" in runs_in(scene.acme)
    assert figures(scene) == {}


def test_withdrawing_a_global_that_was_never_released_deletes_it(scene):
    url = "/platform/functions/novel/services/"
    save_function(scene.platform, pair=make_pair("novel"), trial=["acme"])
    save_agent(scene.acme, slug="desk", functions=["novel"])
    assert figures(scene, url)["Services that use it"] == ["1"]
    assert "novel" in scene.owner.get("/platform/functions/").text
    assert "novel" not in scene.owner.get("/s/globex/functions/").text

    step = Step(scene, "Withdraw", url)
    assert "the function is deleted" in step.says and "lose it, in Acme" in step.says
    assert step.send().redirect_chain == [("/platform/functions/", 302)]
    assert find_function(None, "novel") is None


@pytest.mark.parametrize("button", ["Add services", "Release to all"])
def test_an_importers_failed_test_stops_a_step_until_the_user_goes_past_it(scene, button):
    save_function(scene.platform, pair=library())
    save_function(scene.globex, pair=importer("ask", expects="hello"))
    save_function(scene.platform, pair=library("hi"), trial=["acme"])
    step = Step(scene, button, CRM)

    assert "ask in Globex" in words(main_of(step.send(services=["globex"])))
    assert "hello" in find_function(scene.globex.scope, "lib.crm").current.code
    step.send(services=["globex"], past_importers="on")
    assert "'hi'" in find_function(scene.globex.scope, "lib.crm").current.code


def test_an_importers_failed_test_stops_a_withdrawal_too(scene):
    save_function(scene.platform, pair=library())
    save_function(scene.platform, pair=library("hi"), trial=["acme"])
    save_function(scene.acme, pair=importer("ask", expects="hi"))
    step = Step(scene, "Withdraw", CRM)
    assert "ask in Acme" in words(main_of(step.send()))
    assert "Withdrew revision 2 of lib.crm." in step.send(past_importers="on").text


def test_a_function_is_not_released_before_the_library_that_it_needs(scene):
    save_function(scene.platform, pair=library(), trial=["acme"])
    save_function(scene.platform, pair=importer(), trial=["acme"])
    assert "crm" in words(main_of(Step(scene, "Release to all").send()).select_one("[role=alert]"))
    assert "old" in runs_in(scene.globex)


@pytest.mark.parametrize("button", ["Add services", "Release to all"])
def test_a_step_warns_of_a_cycle_that_a_prompt_would_close_in_a_service(scene, button):
    save_function(scene.platform, pair=Pair("prompt.Rules", "Be kind."))
    save_function(scene.globex, pair=Pair("prompt.Tone", "{{prompt:Rules}}"))
    save_function(scene.platform, pair=Pair("prompt.Rules", "{{prompt:Tone}}"), trial=["acme"])
    assert "In Globex:" in Step(scene, button, "/platform/prompts/Rules/services/").says


def test_a_copy_is_behind_a_trial_only_in_that_trial(scene, cast):
    for actor in (scene.acme, scene.globex):
        save_function(actor, pair=saying("theirs"))
    save_function(scene.platform, pair=saying("new"), trial=["acme"])
    assert listed(scene, "copies") == ["Acme BehindHas revision 1 Desk", "Globex Up to date Desk"]
    assert "It runs its own copy, and not the trial." in listed(scene, "trying")[0]
    rows = main_of(scene.owner.get("/platform/")).select("tbody tr")
    assert ["1 copy behind" in words(row) for row in rows] == [True, False, False]
    assert "The platform is trying that change on Acme" in cast.editor.page("/functions/greet/")


def test_only_the_platform_and_its_services_are_told_of_a_trial(scene, cast):
    pair = saying("new")
    pair = Pair("greet", pair.code, pair.definition.replace("About greet.", "Unreleased words."))
    save_function(scene.platform, pair=pair, trial=["acme"])
    for url in ("/platform/functions/", "/platform/functions/greet/"):
        assert main_of(scene.owner.get(url)).select_one(f'a.badge[href="{GREET}"]').text.strip() == "On trial"

    assert "Unreleased words." in cast.viewer.page("/functions/?q=unreleased")
    for person in (cast.viewer, cast.editor):
        assert "The platform is trying this revision on Acme" in person.page("/functions/greet/")
    assert "No global function matches" in cast.stranger.page("/functions/?q=unreleased")
    for path in ("/functions/", "/functions/greet/"):
        page = words(main_of(cast.stranger.get(cast.stranger.home + path)))
        assert "trial" not in page and "trying" not in page and "Unreleased" not in page


def test_the_queries_do_not_grow_with_the_services(scene):
    def counts(number):
        save_function(scene.platform, pair=library(f"word {number}"), trial=["acme", f"busy-{number}"])
        urls = ["/platform/", CRM, *(CRM.replace("services", f"trial/{step}") for step in ("add", "release"))]
        return [cold_queries(scene.owner, url) for url in urls]

    save_function(scene.platform, pair=library())
    save_function(scene.platform, pair=importer())
    add_busy_service(scene.platform, "Busy 0")
    with_one = counts(0)
    for number in (1, 2, 3):
        add_busy_service(scene.platform, f"Busy {number}")
    assert counts(3) == with_one
