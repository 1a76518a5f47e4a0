"""A customised copy follows its global."""

import re
from dataclasses import replace

import pytest

from functions_app.actions.actors import platform_actor
from functions_app.actions.functions import save_function
from functions_app.formats.function.merging import merge_text
from functions_app.formats.function.pair import check_pair
from functions_app.queries.catalogue import find_function
from tests.support.cast import make_pair
from tests.support.fixes import apply_fix
from tests.support.tabs import Tab

BADGE = "Global has changed"
GREET = "/functions/greet/"


def version(a="a", b="b", c="c"):
    return make_pair(body=f'a = "{a}"\n\nb = "{b}"\n\nc = "{c}"\nair.reply_to_llm(a + b + c)')


@pytest.fixture
def publish(cast):
    def publish(pair):
        save_function(platform_actor(cast.owner.user), pair=pair)

    publish(version())
    cast.editor.edit("save", version(a="ours"), 1)
    return publish


def save_merge(person):
    return Tab(person, GREET).save()


def bring_back_the_global(cast):
    deleted = cast.owner.get("/platform/functions/-/deleted/").text
    [url] = set(re.findall(r"/platform/functions/-/deleted/\d+/", deleted))
    cast.owner.post(url)


def live(cast):
    return find_function(cast.editor.actor.scope, "greet").pair


def test_a_merge_keeps_the_draft_and_goes_live_only_when_saved(cast, publish):
    assert BADGE not in cast.viewer.page("/functions/")
    publish(replace(version(c="fixed"), tests="- name: runs\n"))
    assert BADGE in cast.viewer.page("/functions/") and BADGE not in cast.stranger.page("/functions/")
    assert "1 copy behind" in cast.owner.get("/platform/functions/").text
    assert "Has revision 1" in cast.owner.get("/platform/functions/greet/compare/").text

    cast.editor.edit("check", version(a="ours", b="unsaved"), 2)
    cast.editor.send("/functions/greet/merge/")
    assert live(cast) == version(a="ours")
    save_merge(cast.editor)
    assert live(cast) == replace(version("ours", "unsaved", "fixed"), tests="- name: runs\n")
    assert BADGE not in cast.viewer.page("/functions/")
    assert "Up to date" in cast.owner.get("/platform/functions/greet/compare/").text


def test_keeping_ones_own_side_of_every_conflict_still_counts_as_merged(cast, publish):
    publish(version(a="theirs"))
    cast.editor.send("/functions/greet/merge/")
    tab = Tab(cast.editor, GREET)
    assert {problem["code"] for problem in tab.post("save")["problems"]} == {"merge_conflict"}
    assert tab.fill(version(a="ours").code).save() == "Saved revision 4."
    assert BADGE not in cast.viewer.page("/functions/")


def test_older_text_from_another_tab_is_not_taken_for_merged(cast, publish):
    publish(version(c="fixed"))
    cast.editor.send("/functions/greet/merge/")
    cast.editor.edit("save", version(a="ours too"), 2)
    assert BADGE in cast.viewer.page("/functions/")


def test_a_dismissed_change_is_part_of_the_next_merge(cast, publish):
    publish(version(b="one"))
    assert cast.editor.send("/functions/greet/dismiss/", number=1).status_code == 409
    cast.editor.send("/functions/greet/dismiss/", number=3)
    assert BADGE not in cast.viewer.page("/functions/")
    assert "Dismissed the update" in cast.owner.get("/platform/functions/greet/compare/").text
    publish(version(b="one", c="two"))
    assert BADGE in cast.viewer.page("/functions/")
    cast.editor.send("/functions/greet/merge/")
    save_merge(cast.editor)
    assert live(cast) == version("ours", "one", "two")


def test_restoring_a_revision_from_before_a_merge_offers_it_again(cast, publish):
    publish(version(c="fixed"))
    cast.editor.send("/functions/greet/merge/")
    save_merge(cast.editor)
    cast.editor.send("/functions/greet/history/2/", base_revision=4)
    assert BADGE in cast.viewer.page("/functions/")


def test_a_new_global_does_not_make_a_services_own_function_a_copy(cast, served):
    cast.editor.edit("save", version(a="ours"))
    save_function(platform_actor(cast.owner.user), pair=version())
    listed = cast.viewer.page("/functions/")
    assert "Customised" not in listed and "Replaced by your own function" in listed
    assert "not a copy of it" in cast.editor.page(GREET) and "Customised" not in cast.editor.page(GREET)
    assert served.api("GET", "/functions/greet").json()["origin"] == "service"
    assert "Its own function" in cast.owner.get("/platform/functions/greet/compare/").text
    assert "which is another function" in cast.editor.page("/functions/greet/delete/")
    assert cast.editor.send("/functions/greet/merge/").status_code == 404


def test_a_new_global_under_a_deleted_ones_name_does_not_inherit_its_copies(cast, publish):
    cast.owner.post("/platform/functions/greet/delete/")
    publish(make_pair(body='air.reply_to_llm("unrelated")'))
    listed = cast.viewer.page("/functions/")
    assert "Customised" not in listed and BADGE not in listed

    cast.owner.post("/platform/functions/greet/rename/", {"name": "other"})
    bring_back_the_global(cast)
    assert "Customised" in cast.viewer.page("/functions/")


def test_a_global_that_comes_back_as_it_was_has_not_changed(cast, publish):
    cast.owner.post("/platform/functions/greet/rename/", {"name": "welcome"})
    cast.owner.post("/platform/functions/welcome/rename/", {"name": "greet"})
    cast.owner.post("/platform/functions/greet/delete/")
    bring_back_the_global(cast)
    listed = cast.viewer.page("/functions/")
    assert "Customised" in listed and BADGE not in listed
    assert "Up to date" in cast.owner.get("/platform/functions/greet/compare/").text


def test_merging_again_waits_until_the_open_conflict_is_resolved(cast, publish):
    publish(version(a="theirs"))
    cast.editor.send("/functions/greet/merge/")
    publish(version(a="theirs again", c="fixed"))
    tab = Tab(cast.editor, GREET).open(cast.editor.send("/functions/greet/merge/").url)
    assert tab.text.count("<<<<<<<") == 1 and "still has a conflict" in tab.html

    tab.fill(version(a="theirs").code)
    cast.editor.send("/functions/greet/merge/")
    assert Tab(cast.editor, GREET).text == version(a="theirs again", c="fixed").code


def test_a_merge_starts_from_what_the_draft_holds_and_not_from_the_copy(cast, publish):
    Tab(cast.admin, GREET).fill(version(a="older draft").code)
    publish(version(b="one"))
    cast.editor.send("/functions/greet/merge/")
    save_merge(cast.editor)
    publish(version(b="one", c="two"))
    cast.admin.send("/functions/greet/merge/")
    assert Tab(cast.admin, GREET).text == version("older draft", "one", "two").code


def test_a_draft_of_a_copy_that_was_reset_does_not_pass_for_the_newer_global(cast, publish):
    tab = Tab(cast.editor, GREET).type("draft")
    cast.admin.send("/functions/greet/delete/")
    publish(version(c="fixed"))
    assert "which was reset" in tab.reload().html and "# draft" in tab.text
    assert "was reset to the global" in tab.save()
    assert tab.save_over() == "Saved as your own copy."
    assert BADGE in cast.viewer.page("/functions/")
    cast.editor.send("/functions/greet/merge/")
    assert 'c = "fixed"' in Tab(cast.editor, GREET).text


def test_the_history_of_a_copy_starts_from_its_global(cast, publish):
    page = cast.editor.page("/functions/greet/history/")
    assert "The global's revision 1" in page and "Nothing" not in page
    assert "<del>    a = &quot;a&quot;</del>" in page and "<ins>    a = &quot;ours&quot;</ins>" in page
    assert "/functions/greet/delete/" in page
    assert "Reset to the global" not in cast.viewer.page("/functions/greet/history/")

    cast.editor.send("/functions/greet/delete/")
    publish(version(b="newer"))
    cast.editor.edit("save", version(b="newer", c="again"), 3)
    page = cast.editor.page("/functions/greet/history/")
    assert page.count("<del>") == 1 and "<ins>    c = &quot;again&quot;</ins>" in page


def test_a_renamed_global_goes_back_to_its_copies_but_not_onto_anothers_function(cast, publish):
    def rename(name, new_name):
        return cast.owner.post(f"/platform/functions/{name}/rename/", {"name": new_name})

    cast.stranger.edit("save", make_pair("taken"))
    rename("greet", "welcome")
    assert "Customised" not in cast.viewer.page("/functions/")
    assert "a function of Globex" in rename("welcome", "taken").text
    assert rename("welcome", "greet").status_code == 302
    assert "Customised" in cast.viewer.page("/functions/") and live(cast) == version(a="ours")


def test_a_renamed_copy_can_take_its_name_back(cast, publish, served):
    cast.editor.send("/functions/greet/rename/", name="mine")
    served.api("PUT", "/agents/desk", json={"functions": ["mine", "greet"]})
    assert "already a global" in cast.editor.send("/functions/mine/rename/", name="get_weather").text
    back = cast.editor.send("/functions/mine/rename/", name="greet")
    assert "your copy of the global function again" in cast.editor.get(back.url).text
    assert served.api("GET", "/agents/desk").json()["functions"] == ["greet"]
    publish(version(c="fixed"))
    assert BADGE in cast.viewer.page("/functions/")


def test_a_conflict_blocks_even_inside_a_string_and_its_fixes_take_either_side_or_both():
    def text(word):
        return f'async def run(air):\n    air.reply_to_llm("""\n{word}\n""")'

    pair = replace(make_pair(), code=merge_text(text("base"), text("ours"), text("theirs")))
    problems = check_pair(pair).problems
    assert [apply_fix(pair.code, problem.fix) for problem in problems] == [
        f"{text(word)}\n" for word in ("ours", "ours\ntheirs", "theirs")
    ]
    half_resolved = replace(pair, code=pair.code.replace("<<<<<<< yours\n", ""))
    assert [problem.code for problem in check_pair(half_resolved).problems] == ["merge_conflict"]


def test_saving_over_a_newer_global_does_not_count_as_having_its_changes(cast, publish):
    publish(version(c="fixed"))
    assert "Save mine over it" in cast.stranger.edit("save", version(a="theirs"), 1)["panels"]["dialog"]
    assert cast.stranger.edit("save", version(a="theirs"), 1, over=3)["revision"] == 4
    assert BADGE in cast.stranger.page("/functions/")


def test_saving_over_a_colleagues_merge_offers_it_again(cast, publish):
    publish(version(c="fixed"))
    cast.editor.send("/functions/greet/merge/")
    save_merge(cast.editor)
    cast.admin.edit("save", version(a="older tab"), 2, over=4)
    assert BADGE in cast.viewer.page("/functions/")


def test_renaming_or_deleting_a_global_says_whose_copies_stop_following(cast, publish):
    for act in ("rename", "delete"):
        assert "those of Acme" in cast.owner.get(f"/platform/functions/greet/{act}/").text
