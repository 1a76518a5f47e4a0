"""Who may delete an agent, and what a later agent of its slug has to do with it."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from functions_app.actions.agents import create_agent, delete_agent, save_agent
from functions_app.actions.connections import disconnect, save_connection
from functions_app.actions.errors import Forbidden
from functions_app.actions.push_and_pull import pull, push
from functions_app.actions.variables import VariableChange, change_variables
from functions_app.formats.service.archive import zip_files
from functions_app.models import Agent, StoredValue
from vault.models import Secret

DELETE = "/agents/support/delete/"


@pytest.fixture
def agent(cast):
    create_agent(cast.editor.actor, name="Other")
    return create_agent(cast.editor.actor, name="Support")


@pytest.fixture(params=["the lock on api_key", "its Cal.com connection"])
def guard(request, cast, agent, calcom):
    """Gives the agent something that only an admin may take away, and says what."""
    if "lock" in request.param:
        change = VariableChange("api_key", "s3cret", hosts=["api.example.com"])
        change_variables(cast.admin.actor, agent=agent, changes=[change])
    else:
        save_connection(cast.admin.actor, agent="support", provider="calcom", values=calcom.values())
    return request.param


def stands():
    return Agent.objects.filter(slug="support").exists() and Secret.objects.exists()


def files_without_it(cast):
    files = pull(cast.admin.actor).files
    return {path: text for path, text in files.items() if not path.startswith("agents/support/")}


def test_the_page_needs_an_admin_and_says_why(cast, guard):
    page = cast.editor.page(DELETE)
    assert f"because that removes {guard}." in page and "button danger" not in page
    assert cast.editor.send(DELETE).status_code == 403 and stands()
    assert "goes with it" in cast.admin.page(DELETE)
    assert cast.admin.send(DELETE).status_code == 302 and not Secret.objects.exists()


def test_a_pruning_import_needs_an_admin(cast, guard):
    def import_zip(person, **fields):
        upload = SimpleUploadedFile("acme.zip", zip_files(files_without_it(cast)))
        return person.send("/settings/folder/", upload=upload, prune="on", **fields)

    previewed = re.search(r'name="previewed" value="(\w+)"', import_zip(cast.admin).text)[1]
    assert guard in import_zip(cast.editor, previewed=previewed).text and stands()
    assert import_zip(cast.admin, previewed=previewed).status_code == 302 and not stands()


def test_a_pruning_push_needs_an_admin(cast, guard):
    with pytest.raises(Forbidden, match=guard):
        push(cast.editor.actor, files=files_without_it(cast), prune=True, force=True)
    assert stands()


def test_the_api_needs_a_manage_key_which_counts_as_an_admin(cast, served, guard):
    assert served.api("DELETE", "/agents/support", cast.call_key).status_code == 403 and stands()
    assert served.api("DELETE", "/agents/support").status_code == 204


def test_an_editor_may_delete_it_once_an_admin_has_disconnected_it(cast, agent, calcom):
    made = save_connection(cast.admin.actor, agent="support", provider="calcom", values=calcom.values())
    disconnect(cast.admin.actor, agent="support", id=made.id)
    assert cast.editor.send(DELETE).status_code == 302


def replace_it(cast):
    delete_agent(cast.admin.actor, slug="support")
    return save_agent(cast.admin.actor, slug="support", name="Support", prompt="The new one.")


def test_a_stale_form_does_not_overwrite_a_later_agent_of_the_slug(cast, agent):
    later = replace_it(cast)
    page = cast.editor.send("/agents/support/", name="Support", prompt="Mine.", base_revision=agent.revision)
    assert "is now another one" in page.text and "Mine." in page.text
    assert Agent.objects.get(pk=later.pk).prompt == "The new one."


def test_a_stale_question_does_not_delete_a_later_agent_of_the_slug(cast, agent):
    asked_about = re.search(r'name="agent" value="(\d+)"', cast.editor.page(DELETE))[1]
    later = replace_it(cast)
    assert cast.editor.send(DELETE, agent=asked_about).status_code == 409
    assert cast.editor.send(DELETE, agent=later.pk).status_code == 302


def test_no_revision_number_comes_twice_in_the_api(cast, served):
    def put(base_revision):
        return served.api("PUT", "/agents/bot", json={"prompt": "Hi.", "base_revision": base_revision})

    used = []
    for _ in range(3):
        made = put(0).json()["revision"]
        assert [put(stale).status_code for stale in used] == [409] * len(used)
        used.append(made)
        served.api("DELETE", "/agents/bot")
        assert "was deleted" in put(made).text
    assert used == [1, 2, 3]


def test_the_page_names_stored_values_only_if_some_go(cast, agent):
    assert "stored" not in cast.editor.page(DELETE) and "approval" not in cast.editor.page(DELETE)
    place = {"service": agent.service, "scope": "agent", "owner": agent.pk, "agent": agent}
    StoredValue.objects.create(**place, key="count", value="1", size=6)
    assert "1 value that its functions stored for it goes too." in cast.editor.page(DELETE)
