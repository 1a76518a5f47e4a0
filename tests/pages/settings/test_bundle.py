"""Settings > Export and import."""

import pytest

from functions_app.actions.agents import save_agent
from functions_app.actions.variables import VariableChange, change_variables
from functions_app.formats.service.archive import unzip_files, zip_files
from functions_app.models import Agent, SyncedFile, Variable
from tests.support.cast import make_pair
from tests.support.importing import exported, fingerprint, send
from tests.support.yaml_entries import custom


def test_an_export_is_imported_elsewhere_once_it_has_been_previewed(cast):
    cast.editor.edit("save", make_pair())
    save_agent(cast.editor.actor, slug="desk", prompt="Be <brief>.", functions=["greet"])
    data = exported(cast.viewer)
    preview = send(cast.stranger, data)
    assert "functions/greet.py" in preview.text and unzip_files(exported(cast.stranger))[0] == {}
    assert send(cast.stranger, data, previewed=fingerprint(preview)).status_code == 302
    assert exported(cast.stranger) == data and not SyncedFile.objects.exists()


def test_import_shows_the_preview_again_if_it_would_now_do_something_else(cast):
    data = zip_files({"agents/desk/prompt.md": "From the zip"})
    first = fingerprint(send(cast.editor, data))
    save_agent(cast.admin.actor, slug="desk", prompt="<Typed> meanwhile")
    again = send(cast.editor, data, previewed=first).text
    assert "<del>&lt;Typed&gt; meanwhile</del>" in again and "Nothing was imported" in again
    assert Agent.objects.get().prompt == "<Typed> meanwhile"


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"../agents/desk/prompt.md": "x"}, "leads out of the folder"),
        ({"agents/desk/prompt.md": "x", "padding": "0" * 200_000}, "larger than the limit"),
        ({"agents/desk/prompt.md": "x", "functions/half.py": ""}, "half.function is missing"),
    ],
)
def test_a_bad_zip_is_refused(cast, set_limits, files, reason):
    set_limits(upload_bytes=100_000)
    assert reason in send(cast.editor, zip_files(files)).text and not Agent.objects.exists()


def test_the_preview_lists_every_problem_and_warning(cast):
    files = {"agents/desk/prompt.md": "x", "functions/greet.py.txt": ""}
    assert "This file is not read" in send(cast.editor, zip_files(files)).text
    page = send(cast.editor, zip_files({**files, "agents/desk/config.yml": "", "functions/half.py": ""})).text
    assert "must be exactly" in page and "half.function is missing" in page


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (zip_files({}), "service.zip is an empty zip"),
        (b"", "service.zip: This is not a zip file"),
        (b"Dear Sir", "service.zip: This is not a zip file"),
    ],
)
def test_an_empty_zip_and_another_kind_of_file_are_called_that(cast, data, reason):
    assert reason in send(cast.editor, data).text


@pytest.mark.parametrize("folder", ["", "my functions/", "shop/functions/"])
def test_a_zipped_folder_of_functions_is_imported_with_litter_and_capitals(cast, folder):
    pair = make_pair()
    files = {f"{folder}greet.PY": pair.code, f"{folder}greet.function": pair.definition}
    data = zip_files({**files, "desktop.ini": "", "README.md": "", "__MACOSX/._greet.py": ""})
    send(cast.editor, data, previewed=fingerprint(send(cast.editor, data)))
    assert unzip_files(exported(cast.editor))[0]["functions/greet.py"] == pair.code


@pytest.fixture(params=["desk", ""])
def owner(request, cast):
    """The slug of the agent, or a blank for the service, whose plain variable `orders` holds a password."""
    desk = save_agent(cast.editor.actor, slug="desk")
    change = VariableChange("orders", "https://ann:hunter2@orders.test/")
    change_variables(cast.editor.actor, agent=desk if request.param else None, changes=[change])
    return request.param


def exported_text(person, query=""):
    return str(unzip_files(person.get(f"{person.home}/settings/folder/export/{query}").content)[0])


def test_a_plain_credential_leaves_only_when_asked_for(cast, owner):
    asked = cast.viewer.get(f"{cast.viewer.home}/settings/folder/export/", follow=True).text
    assert "Nothing was downloaded yet" in asked and ">orders<" in asked
    assert "hunter2" not in asked and "Make secret" not in asked
    without = exported_text(cast.viewer, "?credentials=leave_out")
    assert "orders" in without and "hunter2" not in without
    assert "hunter2" in exported_text(cast.viewer, "?credentials=include")


def test_a_plain_credential_is_made_a_secret_from_the_page(cast, owner):
    assert cast.viewer.send("/settings/folder/", agent=owner, make_secret="orders").status_code == 403
    for told in ("orders is now a secret", "Nothing was changed"):
        cast.editor.send("/settings/folder/", agent=owner, make_secret="orders")
        assert told in cast.editor.page("/settings/folder/")
    variable = Variable.objects.get(name="orders")
    assert variable.is_secret and variable.is_set
    assert "secrets:\\n  - orders" in exported_text(cast.viewer)


def test_the_page_names_the_lines_that_hold_a_credential(cast):
    cast.editor.edit("save", make_pair(body='air.reply_to_llm("https://ann:hunter2@orders.test/")'))
    text = custom("https://orders.test", "GET", {"X-Api-Key": "hunter2"})
    save_agent(cast.editor.actor, slug="desk", functions_yaml=text)
    page = cast.viewer.page("/settings/folder/")
    assert "functions/greet.py</code>, line 2" in page and "agents/desk/functions.yaml</code>, line" in page
    assert "Download anyway" in page and "hunter2" not in page


def test_the_preview_shows_what_the_service_file_fills_in_and_leaves(cast):
    change_variables(cast.admin.actor, agent=None, changes=[VariableChange("shop", "York")])
    data = zip_files({"acme/service.yaml": "variables: {shop: Leeds, city: Hull}"})
    preview = send(cast.editor, data)
    assert "city: Hull" in preview.text and "shop keeps the other value" in preview.text
    send(cast.editor, data, previewed=fingerprint(preview))
    assert dict(Variable.objects.values_list("name", "value")) == {"shop": "York", "city": "Hull"}
