"""The history of an agent's and a step's own prompt, and restoring from it."""

import re

import pytest

from functions_app.models import Agent, AuditEntry, PromptRevision, Step
from tests.support.importing import exported, fingerprint, send

OWN, GREET = "/agents/desk/prompt/history/", "/agents/desk/steps/greet/prompt/history/"


def history(step=""):
    """The texts of a prompt's revisions, oldest first."""
    revisions = PromptRevision.objects.filter(agent__slug="desk", step=step).order_by("number")
    return [revision.text for revision in revisions]


def steps(**prompts):
    return [{"slug": slug, "prompt": text, "functions_yaml": "[]\n"} for slug, text in prompts.items()]


def restore_form(person, path):
    """Opens the question, and gives what its button would send."""
    return dict(re.findall(r'name="(base_\w+)" value="(\d+)"', person.page(path)))


def restore(person, path):
    response = person.send(path, restore_form(person, path))
    assert response.status_code == 302, response.text
    return response


def test_each_way_of_changing_a_prompt_adds_one_revision_with_its_author(cast, served, desk):
    cast.editor.send("/agents/-/new/", name="Desk", prompt="By page.")
    desk.put(prompt="By API.")
    zipped = exported(cast.admin)
    files = served.api("GET", "/bundle").json()["files"] | {"agents/desk/prompt.md": "By push."}
    assert served.api("PUT", "/bundle?dry_run=true", json={"files": files}).is_success
    assert history() == ["By page.", "By API."]
    assert served.api("PUT", "/bundle", json={"files": files}).is_success
    restore(cast.admin, f"{OWN}1/")
    send(cast.editor, zipped, previewed=fingerprint(send(cast.editor, zipped)))

    revisions = PromptRevision.objects.order_by("number").values_list("text", "author", "note")
    key = AuditEntry.objects.get(action="bundle.push").actor
    assert list(revisions) == [
        ("By page.", "editor@example.com", ""),
        ("By API.", key, ""),
        ("By push.", key, "Pushed"),
        ("By page.", "admin@example.com", "Restored revision 1"),
        ("By API.", "editor@example.com", "Imported"),
    ]


def test_a_save_that_leaves_the_prompts_alone_adds_no_revision(cast, desk):
    desk.put(prompt="Be\nkind.", steps=steps(greet="Hello.", book="Book.", silent=""))
    cast.editor.send("/agents/desk/", name="Front desk", prompt="Be\r\nkind.")
    cast.editor.send("/agents/desk/steps/book/move/", way="up")

    assert desk.put()["revision"] == 3
    assert (history(), history("greet"), history("book")) == (["Be\nkind."], ["Hello."], ["Book."])
    assert history("silent") == []


def test_a_refused_save_adds_no_revision(desk):
    desk.put(prompt="One.")
    desk.put(422, prompt="Two.", functions_yaml="- nonsense")
    assert history() == ["One."]


def test_a_prompt_of_an_earlier_release_can_be_restored_and_has_no_author(cast, desk):
    desk.put(steps=steps(greet="", book=""))
    Agent.objects.update(prompt="Old.")
    Step.objects.update(prompt="Old step.")

    desk.put(prompt="New.", steps=steps(greet="New step."))

    assert history("greet") == ["Old step.", "New step."]
    assert history("book") == ["Old step."]
    assert {revision.author for revision in PromptRevision.objects.filter(number=1)} == {""}
    assert "Saved before history was kept" in cast.viewer.page(OWN)
    restore(cast.editor, f"{OWN}1/")
    assert desk.put()["prompt"] == "Old."


def test_an_emptied_prompt_is_a_revision_and_can_be_undone_and_redone(cast, desk):
    desk.put(prompt="Be kind.")
    cast.editor.send("/agents/desk/", name="Desk", prompt="")
    restore(cast.editor, f"{OWN}1/")
    restore(cast.editor, f"{OWN}2/")
    assert history() == ["Be kind.", "", "Be kind.", ""]


def test_a_step_that_is_added_again_goes_on_with_its_history(cast, desk):
    desk.put(steps=steps(greet="Hello."))
    desk.put(steps=steps(welcome="Hello."))
    assert history("welcome") == ["Hello."]
    assert cast.editor.get(cast.editor.home + GREET).status_code == 404

    cast.editor.send("/agents/desk/steps/-/new/", step="greet")
    assert history("greet") == ["Hello.", ""]
    assert restore(cast.editor, f"{GREET}1/").url.endswith("/steps/greet/")
    assert desk.put()["steps"][1]["prompt"] == "Hello."


def test_restoring_is_audited_and_keeps_other_changes_to_the_agent(cast, desk):
    desk.put(prompt="Ours.", steps=steps(greet="One.", book="Book."))
    desk.put(steps=steps(greet="Two.", book="Book."))
    form = restore_form(cast.editor, f"{GREET}1/")
    expected = desk.put(name="Renamed", prompt="Theirs.", functions=["lookup_order"])

    assert cast.editor.send(f"{GREET}1/", form).status_code == 302

    expected["revision"] += 1
    expected["steps"][0]["prompt"] = "One."
    assert desk.put() == expected
    entry = AuditEntry.objects.filter(action="agent.save").latest("pk")
    assert (entry.actor, entry.detail["changed"]) == ("editor@example.com", ["prompt of greet"])


@pytest.mark.parametrize("agent_is_replaced", [False, True])
def test_a_stale_page_restores_nothing(cast, served, desk, agent_is_replaced):
    desk.put(prompt="One.")
    desk.put(prompt="Two.")
    form = restore_form(cast.editor, f"{OWN}1/")
    if agent_is_replaced:
        served.api("DELETE", "/agents/desk")
        desk.put(prompt="Another's.")
    desk.put(prompt="Newest.")

    assert "has changed since you opened" in cast.editor.send(f"{OWN}1/", form).text
    assert desk.put()["prompt"] == "Newest."


def test_a_viewer_reads_the_history_as_text_and_cannot_restore(cast, desk):
    desk.put(prompt="<b>One</b>")
    desk.put(prompt="Two.")
    page = cast.viewer.page(OWN)
    assert "&lt;b&gt;One" in page and "Restore" not in page
    assert cast.viewer.send(f"{OWN}1/", base_revision=2).status_code == 403
    assert cast.editor.get(f"{cast.editor.home}{OWN}3/").status_code == 404
