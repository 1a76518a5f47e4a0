import re
from dataclasses import replace

import pytest

from functions_app.models import Function
from functions_app.queries.catalogue import find_function
from tests.support.api_agent import call, offer
from tests.support.cast import make_pair
from tests.support.tabs import Tab
from tests.support.yaml_entries import builtin

FIRST, SECOND, THIRD = (
    make_pair(body=f'air.reply_to_llm("{word} " + air.get_config("api_key")[:2])')
    for word in ("one", "two", "<b>")
)


def test_any_two_revisions_compare_and_restoring_appends(cast, served):
    offer(served, FIRST)
    cast.editor.edit("save", SECOND, 1, note="Say <two>")
    cast.editor.edit("save", THIRD, 2)
    served.api("PUT", "/agents/desk/variables/api_key", json={"value": "hush-4f9a71"})
    page = cast.viewer.page("/functions/greet/history/?old=1&new=3")
    assert "Say &lt;two&gt;" in page and "editor@example.com" in page and "Restore" not in page
    assert (
        "<del>    air.reply_to_llm(&quot;one" in page and "<ins>    air.reply_to_llm(&quot;&lt;b&gt;" in page
    )

    assert "has changed since" in cast.editor.send("/functions/greet/history/1/", base_revision=2).text
    assert cast.editor.send("/functions/greet/history/1/", base_revision=3).status_code == 302
    head = served.api("GET", "/functions/greet").json()
    assert (head["revision"], head["note"], call(served)["reply"]) == (4, "Restored revision 1", "one hu")


def test_a_revision_from_before_a_rename_is_restored_under_the_new_name(cast):
    cast.editor.edit("save", FIRST)
    cast.editor.edit("save", SECOND, 1)
    cast.editor.send("/functions/greet/rename/", name="welcome")
    cast.editor.send("/functions/welcome/history/1/", base_revision=3)
    pair = find_function(cast.editor.actor.scope, "welcome").pair
    assert pair.code == FIRST.code and '"name": "welcome"' in pair.definition


def test_restoring_a_revision_that_fails_its_tests_asks_first(cast):
    cast.editor.edit("save", replace(FIRST, tests="- {name: t, expect: {reply: other}}"), confirm="tests")
    cast.editor.edit("save", SECOND, 1, tests="")
    asked = cast.editor.send("/functions/greet/history/1/", base_revision=2).text
    assert "From revision 1" in asked
    answer = {re.search(r'name="(test-\w+)"', asked)[1]: "expect"}
    assert cast.editor.send("/functions/greet/history/1/", answer, base_revision=2).status_code == 302
    restored = find_function(cast.editor.actor.scope, "greet").pair
    assert restored.code == FIRST.code and "reply: other" not in restored.tests


def test_a_service_cannot_restore_a_global(cast):
    assert cast.admin.send("/functions/get_weather/history/1/", base_revision=1).status_code == 403


def test_a_deleted_function_comes_back_with_its_history_unless_its_name_is_taken(cast):
    cast.editor.edit("save", FIRST)
    cast.editor.send("/functions/greet/delete/")
    path = f"/functions/-/deleted/{Function.objects.get(key='greet').pk}/"
    assert "greet" in cast.viewer.page("/functions/-/deleted/")
    assert cast.stranger.send(path).status_code == 404

    cast.editor.edit("save", make_pair("other"))
    cast.editor.send("/functions/other/rename/", name="greet")
    assert "another function named greet" in cast.editor.get(cast.editor.send(path).url).text
    cast.editor.send("/functions/greet/rename/", name="other")
    cast.editor.send(path)
    back = find_function(cast.editor.actor.scope, "greet")
    assert (back.pair, back.revisions.count()) == (FIRST, 2)


def test_a_steps_file_has_a_history_of_its_own(cast, served):
    texts = [f"# {name}\n" + builtin(name, "end_call") for name in ("first", "second")]
    for text in texts:
        served.api("PUT", "/agents/desk", json={"steps": [{"slug": "greet", "functions_yaml": text}]})
    history = "/agents/desk/steps/greet/functions.yaml/history/"
    assert "<del># first</del>" in cast.viewer.page(history)
    assert "No revisions yet" in cast.viewer.page("/agents/desk/functions.yaml/history/")
    cast.editor.send(f"{history}1/", base_revision=2)
    assert served.api("GET", "/agents/desk").json()["steps"][0]["functions_yaml"] == texts[0]
    assert "Restored revision 1" in cast.viewer.page(history)


def test_a_restore_says_what_it_did_and_a_draft_says_that_it_is_behind(cast):
    cast.editor.edit("save", FIRST)
    cast.editor.edit("save", SECOND, 1)
    cast.admin.edit("check", THIRD, 2)
    same = cast.editor.send("/functions/greet/history/2/", base_revision=2)
    assert "live already" in cast.editor.get(same.url).text
    cast.editor.send("/functions/greet/history/1/", base_revision=2)
    assert "Revision 3 has been saved since" in cast.admin.page("/functions/greet/")


@pytest.mark.parametrize("path", ["/functions/greet/", "/agents/desk/functions.yaml/"])
@pytest.mark.parametrize("discards", [False, True])
def test_a_restore_asks_about_the_draft_and_opens_on_the_restored_text(cast, served, path, discards):
    offer(served)
    served.api("PUT", "/agents/desk", json={"functions_yaml": "[]\n"})
    tab = Tab(cast.editor, path)
    first = tab.text
    tab.type("second").save()
    tab.type("bad draft")
    question = cast.editor.page(f"{path}history/1/")
    answer = {"discard": re.search('name="discard" value="([^"]+)"', question)[1]} if discards else {}
    assert "You have an unsaved draft" in question
    cast.editor.send(f"{path}history/1/", base_revision=2, **answer)

    tab = Tab(cast.editor, path)
    assert tab.text == first
    offered = [tab.open(url).text for url in tab.offered_drafts()]
    assert offered == ([] if discards else [f"{first}# second\n# bad draft\n"])
