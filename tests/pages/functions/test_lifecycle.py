"""Globals, copies, clones, revisions, conflicts and drafts."""

import shutil
from dataclasses import replace

import pytest

from functions_app.actions.actors import platform_actor
from functions_app.actions.agents import create_agent
from functions_app.actions.bundled_functions import BUNDLED, load_bundled_functions
from functions_app.actions.deleting import delete_function
from functions_app.actions.functions import save_function
from functions_app.models import Draft, Revision
from functions_app.queries.catalogue import find_function, functions_of
from tests.support.cast import make_pair


def seen_by(person, name="lookup_order"):
    return find_function(person.actor.scope, name)


def edited(pair, comment="ours"):
    return replace(pair, code=f"{pair.code}# {comment}\n")


def names(agent):
    return [attachment.key for attachment in agent.attachments.all()]


@pytest.fixture
def original(cast):
    return seen_by(cast.editor).pair


@pytest.fixture
def agent(cast):
    save_function(cast.editor.actor, pair=make_pair())
    return create_agent(cast.editor.actor, name="Support", functions=["greet", "lookup_order"])


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_opening_or_saving_a_global_unchanged_copies_nothing(cast, original, line_end):
    assert "Saving makes your own copy" in cast.editor.page("/functions/lookup_order/")
    posted = replace(original, code=original.code.replace("\n", line_end))
    cast.editor.edit("check", posted, 1)
    assert not Draft.objects.exists()
    assert cast.editor.edit("save", posted, 1)["toast"] == "No changes to save."
    assert seen_by(cast.editor).is_global


def test_a_copy_wins_in_its_own_service_until_it_is_deleted(cast, original, agent):
    assert cast.editor.edit("save", edited(original), 1)["toast"] == "Saved as your own copy."
    assert functions_of(agent)[1].pair == edited(original)
    assert seen_by(cast.stranger).pair == original
    assert seen_by(cast.editor).based_on == seen_by(cast.stranger).head
    cast.editor.send("/functions/lookup_order/delete/")
    assert functions_of(agent)[1].pair == original


def test_a_copy_is_marked_once_its_global_changes(cast, original):
    cast.editor.edit("save", edited(original), 1)
    assert "Global has changed" not in cast.editor.page("/functions/")
    cast.owner.post(
        "/platform/functions/lookup_order/save/", {**vars(edited(original, "all")), "base_revision": 1}
    )
    assert cast.editor.page("/functions/").count("Global has changed") == 1
    assert seen_by(cast.editor).pair == edited(original)
    assert seen_by(cast.stranger).pair == edited(original, "all")


@pytest.mark.parametrize("verb", ["rename", "delete"])
def test_a_service_cannot_rename_or_delete_a_global(cast, verb):
    assert cast.owner.send(f"/functions/lookup_order/{verb}/", name="other").status_code == 403


def test_a_clone_is_independent_and_needs_a_free_name(cast, original):
    for name, reason in [("GET_WEATHER", "already a global function"), ("my orders", "letters")]:
        page = cast.editor.send("/functions/lookup_order/clone/", name=name).text
        assert 'role="alert"' in page and reason in page and f'value="{name}"' in page
    cast.editor.send("/functions/lookup_order/clone/", name="find_order")
    cast.editor.edit("save", edited(original), 1)
    clone = seen_by(cast.editor, "find_order").pair
    assert clone.code == original.code
    assert clone.definition == original.definition.replace("lookup_order", "find_order")


def test_renaming_names_the_agents_and_takes_them_along(cast, agent):
    assert "Used by <strong>Support" in cast.editor.page("/functions/greet/rename/")
    cast.editor.send("/functions/greet/rename/", name="Welcome")
    assert [function.name for function in functions_of(agent)] == ["Welcome", "lookup_order"]
    assert seen_by(cast.editor, "greet") is None


def test_renaming_to_the_same_name_writes_nothing(cast, agent):
    assert cast.editor.send("/functions/greet/rename/", name="greet").status_code == 302
    assert seen_by(cast.editor, "greet").current.number == 1


def test_deleting_names_the_agents_and_leaves_no_dangling_name(cast, agent):
    assert "Used by <strong>Support" in cast.editor.page("/functions/greet/delete/")
    cast.editor.send("/functions/greet/delete/")
    assert names(agent) == ["lookup_order"]


def test_deleting_a_global_spares_the_services_that_have_a_copy(cast, original, agent):
    theirs = create_agent(cast.stranger.actor, name="Theirs", functions=["lookup_order"])
    cast.editor.edit("save", edited(original), 1)
    cast.owner.post("/platform/functions/lookup_order/delete/")
    assert (names(agent), names(theirs)) == (["greet", "lookup_order"], [])


def test_a_save_adds_a_revision_and_none_can_be_changed(cast, agent):
    cast.editor.edit("save", edited(make_pair()), 1)
    new, old = seen_by(cast.editor, "greet").revisions.all()
    assert (old.code, new.number, new.author) == (make_pair().code, 2, "editor@example.com")
    with pytest.raises(TypeError):
        old.save()


def test_an_upgrade_changes_only_the_globals_that_nobody_touched(cast, original, tmp_path):
    platform = platform_actor(cast.owner.user)
    save_function(platform, pair=edited(original))
    delete_function(platform, name="create_ticket")
    copy = edited(find_function(None, "escalate_to_human").pair)
    save_function(cast.stranger.actor, pair=copy)
    folder = shutil.copytree(BUNDLED, tmp_path / "bundled")
    for file in folder.glob("*.py"):
        file.write_text(file.read_text() + "# upgraded\n")
    load_bundled_functions(folder)
    load_bundled_functions(folder)
    weather = seen_by(cast.editor, "get_weather").current
    assert (weather.number, weather.code.endswith("# upgraded\n")) == (2, True)
    assert seen_by(cast.editor).pair == edited(original)
    assert seen_by(cast.editor, "create_ticket") is None
    assert seen_by(cast.stranger, copy.name).pair == copy


def test_the_second_of_two_saves_gets_a_diff_and_keeps_its_text(cast, original):
    cast.admin.edit("save", edited(original, "first"), 1)
    dialog = cast.editor.edit("save", edited(original, "second"), 1)["panels"]["dialog"]
    assert "<del># first</del>" in dialog and "<ins># second</ins>" in dialog and "admin@" in dialog
    assert seen_by(cast.editor).pair == edited(original, "first")
    page = cast.editor.page("/functions/lookup_order/")
    assert "# second" in page and 'data-base-revision="1"' in page


def test_saving_a_function_that_was_deleted_meanwhile_asks_first(cast, agent):
    cast.admin.send("/functions/greet/delete/")
    assert "deleted or renamed" in cast.editor.edit("save", edited(make_pair()), 1)["panels"]["dialog"]
    assert seen_by(cast.editor, "greet") is None


def test_broken_text_is_not_saved_but_kept_as_its_authors_draft(cast, original):
    revisions = Revision.objects.count()
    answer = cast.editor.edit("save", replace(original, code="half a thought(\0"), 1)
    assert answer["refusal"].startswith("Not saved") and Revision.objects.count() == revisions
    assert "half a thought" in cast.editor.page("/functions/lookup_order/")
    assert "half a thought" not in cast.admin.page("/functions/lookup_order/")
    cast.admin.send("/functions/lookup_order/discard/")
    assert ">Draft<" in cast.editor.page("/functions/")
    cast.editor.send("/functions/lookup_order/discard/")
    assert "half a thought" not in cast.editor.page("/functions/lookup_order/")


def test_a_stale_agent_form_keeps_its_text_and_saves_on_the_second_try(cast, agent):
    cast.admin.send("/agents/support/", name="Support", prompt="Theirs", base_revision=1)
    page = cast.editor.send("/agents/support/", name="Support", prompt="Mine", base_revision=1).text
    assert "has changed since" in page and "Mine" in page and 'name="base_revision" value="2"' in page
    assert cast.editor.send("/agents/support/", name="Support", base_revision=2).status_code == 302


def test_the_list_is_searched_by_name_and_description(cast, agent):
    page = cast.viewer.page("/functions/?q=ABOUT+gre")
    assert "/functions/greet/" in page and "/functions/lookup_order/" not in page
