"""Typed text survives other tabs, and whatever happens to its function or file meanwhile."""

import re

import pytest

from functions_app.actions.drafts import MOST_CONTINUED
from functions_app.models import Draft
from functions_app.queries.catalogue import find_function
from tests.support.api_agent import offer
from tests.support.cast import make_pair
from tests.support.tabs import Tab

GREET, YAML = "/functions/greet/", "/agents/desk/steps/first/functions.yaml/"
STEPS = {"steps": [{"slug": "first", "functions_yaml": "[]\n"}]}
both_editors = pytest.mark.parametrize("path", [GREET, YAML])


@pytest.fixture(autouse=True)
def desk(served):
    offer(served)
    served.api("PUT", "/agents/desk", json=STEPS).raise_for_status()


def saved_code(cast, name):
    return find_function(cast.editor.actor.scope, name).pair.code


def stray_page(person):
    [url] = re.findall(r'href="([^"]+/-/drafts/\d+/)"', person.page("/functions/"))
    return url, person.get(url).text


@both_editors
def test_saving_or_typing_in_a_second_tab_leaves_the_first_ones_text(cast, path):
    first, second = Tab(cast.editor, path), Tab(cast.editor, path)
    first.type("one")
    assert second.save() == "No changes to save."
    second.type("two")
    assert first.reload().text.endswith("\n# one\n") and "two" not in first.text
    assert second.reload().text.endswith("\n# two\n") and "one" not in second.text

    assert second.save() == "Saved revision 2."
    assert "# two" in second.reload().text and len(second.offered_drafts()) == 1
    assert "Someone saved first" in first.reload().save()


@both_editors
def test_a_tab_that_goes_on_from_a_draft_takes_it_along_unless_its_own_tab_types_on(cast, path):
    first = Tab(cast.editor, path).type("one")
    second = Tab(cast.editor, path).type("two")
    assert second.reload().offered_drafts() == []
    assert first.reload().text.endswith("# one\n")
    second.save()
    assert not Draft.objects.exists()

    first = Tab(cast.editor, path).type("three")
    second = Tab(cast.editor, path).type("four")
    first.type("five")
    second.save()
    assert Tab(cast.editor, path).text.endswith("# three\n# five\n")


@both_editors
def test_discarding_takes_one_draft_and_opens_on_the_saved_text(cast, path):
    first, second = Tab(cast.editor, path), Tab(cast.editor, path)
    saved = first.text
    first.type("one")
    assert second.type("two").discard().text == saved
    assert [second.open(url).text for url in second.offered_drafts()] == [f"{saved}# one\n"]


@both_editors
def test_saving_in_an_outdated_tab_where_nothing_was_typed_leaves_no_draft(cast, path):
    idle = Tab(cast.editor, path)
    Tab(cast.admin, path).type("theirs").save()
    said = idle.save()
    assert "Someone saved first" in said and "kept as your draft" not in said
    assert "# theirs" in idle.reload().text and not Draft.objects.exists()


def test_reloading_again_and_again_does_not_pile_up_drafts(cast):
    tab = Tab(cast.editor, GREET)
    for count in range(MOST_CONTINUED + 5):
        tab.type(count).reload()
    assert Draft.objects.count() == MOST_CONTINUED + 1 and tab.offered_drafts() == []


@pytest.mark.parametrize("act", [Tab.save, Tab.reload])
def test_text_follows_a_colleagues_rename_and_stays_out_of_the_old_names_next_function(cast, act):
    tab = Tab(cast.editor, GREET).type("before")
    cast.admin.send("/functions/greet/rename/", name="welcome")
    act(tab.type("after"))
    assert tab.url.endswith("/functions/welcome/") and '"name": "welcome"' in tab.files["definition"]
    assert "# before" not in saved_code(cast, "welcome")

    cast.admin.edit("save", make_pair("greet", 'air.reply_to_llm("unrelated")'))
    assert "draft" not in Tab(cast.editor, GREET).html.partition("banners")[2].partition("panes")[0]
    assert tab.save() == "Saved revision 3."
    assert saved_code(cast, "welcome").endswith("# before\n# after\n")


def test_an_old_address_leads_everyone_to_the_new_name(cast):
    cast.admin.send("/functions/greet/rename/", name="welcome")
    assert cast.viewer.get(cast.viewer.home + GREET).url.endswith("/functions/welcome/")
    assert cast.stranger.get(cast.stranger.home + GREET).status_code == 404


def test_a_save_never_lands_on_another_function_that_took_the_name(cast):
    tab = Tab(cast.editor, GREET).type("old code")
    cast.admin.send("/functions/greet/rename/", name="welcome")
    newcomer = make_pair("greet", 'air.reply_to_llm("new")')
    cast.admin.edit("save", newcomer)
    assert "is now called welcome, and greet is another one" in tab.save()
    assert saved_code(cast, "greet") == newcomer.code
    assert tab.reload().url.endswith("/welcome/") and "# old code" in tab.text


def test_ones_own_rename_is_no_conflict(cast):
    Tab(cast.editor, GREET).type("mine")
    cast.editor.send("/functions/greet/rename/", name="welcome")
    assert Tab(cast.editor, "/functions/welcome/").save() == "Saved revision 3."
    assert "# mine" in saved_code(cast, "welcome")


def test_a_rename_does_not_hide_a_change_that_came_with_it(cast):
    tab = Tab(cast.editor, GREET).type("mine")
    Tab(cast.admin, GREET).type("theirs").save()
    cast.admin.send("/functions/greet/rename/", name="welcome")
    assert "Someone saved first" in tab.reload().save()


def test_a_draft_of_a_global_follows_it_through_a_rename_on_the_platform(cast):
    tab = Tab(cast.editor, "/functions/lookup_order/").type("mine")
    cast.owner.post("/platform/functions/lookup_order/rename/", {"name": "find_order"})
    assert tab.reload().url.endswith("/find_order/") and tab.save() == "Saved as your own copy."


def test_a_draft_comes_back_with_its_deleted_function(cast):
    tab = Tab(cast.editor, GREET).type("mine")
    cast.editor.send("/functions/greet/delete/")
    assert "deleted or renamed" in tab.type("more").save()
    assert "# more" in stray_page(cast.editor)[1] and "-/drafts/" not in cast.admin.page("/functions/")
    cast.editor.post(re.search(r'data-send="([^"]+)"', tab.dialog)[1])
    assert Tab(cast.editor, GREET).text.endswith("# mine\n# more\n")
    assert tab.save() == "Saved revision 3."


def test_a_new_function_under_a_deleted_name_offers_the_old_draft_but_does_not_open_on_it(cast):
    Tab(cast.editor, GREET).type("mine")
    cast.admin.send("/functions/greet/delete/")
    cast.admin.send("/functions/-/new/", name="greet", description="Something else.")
    tab = Tab(cast.editor, GREET)
    assert "# mine" not in tab.text and "# mine" in tab.open(tab.offered_drafts()[0]).text


def test_a_draft_of_a_deleted_global_can_become_a_function_of_its_own(cast):
    tab = Tab(cast.editor, "/functions/lookup_order/").fill("half a <thought>(")
    cast.owner.post("/platform/functions/lookup_order/delete/")
    url, page = stray_page(cast.editor)
    assert tab.reload().url == url and "half a &lt;thought&gt;(" in page and "Bring back" not in page
    assert cast.admin.get(url).status_code == 404

    assert "already a global" in cast.editor.post(url, {"name": "get_weather"}).text
    tab.open(cast.editor.post(url, {"name": "my_orders"}).url)
    assert tab.text == "half a <thought>(" and '"name": "my_orders"' in tab.files["definition"]
    assert "-/drafts/" not in cast.editor.page("/functions/")


@pytest.mark.parametrize("gone", ["/agents/desk/steps/first/delete/", "/agents/desk/delete/"])
def test_a_files_draft_outlives_its_step_or_agent_until_it_is_discarded(cast, gone):
    tab = Tab(cast.editor, YAML).type("before")
    cast.admin.send(gone)
    assert "was deleted since you opened it" in tab.type("after").save()
    url, page = stray_page(cast.editor)
    assert tab.reload().url == url and "# before\n# after" in page
    cast.editor.post(url, {"discard": "on"})
    assert not Draft.objects.exists()


def test_a_file_is_not_saved_into_a_new_agent_under_the_same_slug(cast, served):
    tab = Tab(cast.editor, YAML).type("old agent's")
    served.api("DELETE", "/agents/desk")
    served.api("PUT", "/agents/desk", json=STEPS)
    assert "was deleted since you opened it" in tab.save()
    assert Tab(cast.editor, YAML).text == "[]\n" and "/-/drafts/" in tab.reload().url


@pytest.mark.parametrize("text", ["draft", "saved"])
def test_cloning_asks_about_unsaved_text(cast, text):
    assert "unsaved changes" not in cast.editor.page("/functions/greet/clone/")
    Tab(cast.editor, GREET).type("mine")
    assert "Choose one of the two" in cast.editor.send("/functions/greet/clone/", name="twin").text
    cast.editor.send("/functions/greet/clone/", name="twin", text=text)
    assert ("# mine" in Tab(cast.editor, "/functions/twin/").text) == (text == "draft")
    assert "# mine" in Tab(cast.editor, GREET).text


@pytest.mark.parametrize("verb", ["clone", "rename", "delete"])
def test_a_page_that_was_opened_for_one_function_does_not_act_on_the_next_of_its_name(cast, verb):
    seen = re.search('name="seen" value="([^"]+)"', cast.editor.page(f"{GREET}{verb}/"))[1]
    cast.admin.send("/functions/greet/rename/", name="welcome")
    cast.admin.edit("save", make_pair())
    assert "another function than" in cast.editor.send(f"{GREET}{verb}/", name="other", seen=seen).text
    assert find_function(cast.editor.actor.scope, "greet") and not find_function(
        cast.editor.actor.scope, "other"
    )


def test_a_tab_cannot_name_another_services_function_as_its_start(cast):
    theirs = Tab(cast.editor, GREET).identity["subject"]
    tab = Tab(cast.stranger, "/functions/lookup_order/")
    tab.identity["subject"] = theirs
    assert "greet" not in tab.type("x").save() + stray_page(cast.stranger)[1]
