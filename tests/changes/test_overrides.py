"""A customised copy follows its global."""

from dataclasses import replace

import pytest

from functions_app.actions.actors import platform_actor
from functions_app.actions.functions import save_function
from functions_app.catalogue import find_function
from functions_app.formats.merging import merge_text
from functions_app.formats.pair import Pair, check_pair
from functions_app.models import Draft
from tests.cast import make_pair
from tests.fixes import apply_fix

BADGE = "Global has changed"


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
    draft = Draft.objects.get(user=person.user)
    return person.edit("save", Pair("greet", **draft.files), draft.base_revision, merged=draft.merged_id)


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
    assert {problem["code"] for problem in save_merge(cast.editor)["problems"]} == {"merge_conflict"}
    cast.editor.edit("check", version(a="ours"), 2, merged=Draft.objects.get().merged_id)
    assert save_merge(cast.editor)["revision"] == 3 and BADGE not in cast.viewer.page("/functions/")


def test_older_text_from_another_tab_is_not_taken_for_merged(cast, publish):
    publish(version(c="fixed"))
    cast.editor.send("/functions/greet/merge/")
    cast.editor.edit("save", version(a="ours too"), 2)
    assert BADGE in cast.viewer.page("/functions/")


def test_a_dismissed_change_is_part_of_the_next_merge(cast, publish):
    publish(version(b="one"))
    assert cast.editor.send("/functions/greet/dismiss/", number=1).status_code == 409
    cast.editor.send("/functions/greet/dismiss/", number=2)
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
    cast.editor.send("/functions/greet/history/2/", base_revision=3)
    assert BADGE in cast.viewer.page("/functions/")


def test_a_function_that_came_before_its_global_can_be_compared_but_not_merged(cast):
    cast.editor.edit("save", version(a="ours"))
    save_function(platform_actor(cast.owner.user), pair=version())
    assert "before there was a global" in cast.viewer.page("/functions/greet/compare/")
    assert cast.editor.send("/functions/greet/merge/").status_code == 409


def test_a_conflict_blocks_even_inside_a_string_and_each_fix_takes_one_side():
    def text(word):
        return f'async def run(air):\n    air.reply_to_llm("""\n{word}\n""")'

    pair = replace(make_pair(), code=merge_text(text("base"), text("ours"), text("theirs")))
    problems = check_pair(pair).problems
    assert [apply_fix(pair.code, problem.fix) for problem in problems] == [
        f"{text(word)}\n" for word in ("ours", "theirs")
    ]
    half_resolved = replace(pair, code=pair.code.replace("<<<<<<< yours\n", ""))
    assert [problem.code for problem in check_pair(half_resolved).problems] == ["merge_conflict"]


def test_saving_over_a_newer_global_does_not_count_as_having_its_changes(cast, publish):
    publish(version(c="fixed"))
    assert "Save mine over it" in cast.stranger.edit("save", version(a="theirs"), 1)["panels"]["dialog"]
    assert cast.stranger.edit("save", version(a="theirs"), 1, over=2)["revision"] == 3
    assert BADGE in cast.stranger.page("/functions/")


def test_saving_over_a_colleagues_merge_offers_it_again(cast, publish):
    publish(version(c="fixed"))
    cast.editor.send("/functions/greet/merge/")
    save_merge(cast.editor)
    cast.admin.edit("save", version(a="older tab"), 2, over=3)
    assert BADGE in cast.viewer.page("/functions/")


def test_renaming_or_deleting_a_global_says_whose_copies_stop_following(cast, publish):
    for act in ("rename", "delete"):
        assert "those of Acme" in cast.owner.get(f"/platform/functions/greet/{act}/").text
