"""A library on the pages that it shares with functions, and what they say of its importers."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils.html import strip_tags

from functions_app.actions.actors import platform_actor
from functions_app.actions.deleting import delete_function
from functions_app.actions.functions import save_function
from functions_app.formats.function.pair import Pair
from functions_app.formats.service.archive import zip_files
from functions_app.models import AuditEntry, Run
from functions_app.queries.catalogue import find_function
from tests.support.cast import make_pair
from tests.support.library_scene import CRM, FAILING, RENAMED, REWORDED, importer, save_library, set_scene
from tests.support.tabs import Tab

EDITOR = "/functions/lib.crm/"
GREET = 'href="/s/acme/functions/greet/'
PAST = {"past_importers": "on"}


@pytest.fixture
def editor(cast):
    set_scene(cast.editor.actor)
    return cast.editor


@pytest.fixture
def platform(cast):
    """The global lib.crm, which Acme's greet imports."""
    actor = platform_actor(cast.owner.user)
    save_library(actor)
    save_function(cast.editor.actor, pair=importer())
    return actor


def words(html):
    return " ".join(strip_tags(html).split())


def code_of(person):
    return find_function(person.actor.scope, "lib.crm").current.code


def test_the_list_has_only_a_link_for_someone_without_libraries(cast):
    assert 'id="libraries"' not in cast.editor.page("/functions/")
    assert "New library" in cast.editor.page("/functions/")
    assert "librar" not in words(cast.viewer.page("/functions/")).lower()


def test_the_list_shows_libraries_apart_with_their_importers(editor, cast):
    functions, libraries = editor.page("/functions/").split('id="libraries"')
    assert "lib.crm" not in functions
    assert "Talks to the CRM." in libraries and GREET in libraries
    assert 'id="libraries"' not in editor.page("/functions/?q=greet")
    assert "lib.crm" not in cast.stranger.page("/functions/")


@pytest.mark.parametrize("typed", ["dates", "lib.dates"])
def test_a_new_library_is_named_with_or_without_its_prefix(cast, typed):
    assert cast.editor.send("/functions/-/new-library/", name=typed).url == "/s/acme/functions/lib.dates/"
    again = cast.editor.send("/functions/-/new-library/", name=typed)
    assert "There is already a library named lib.dates" in again.text


def test_each_form_refuses_a_name_of_the_other_kind(editor):
    assert editor.send("/functions/-/new/", name="lib.x", description="No.").status_code == 200
    assert editor.send("/functions/greet/clone/", name="lib.x").status_code == 200
    assert find_function(editor.actor.scope, "lib.x") is None
    assert (
        "letters, digits and _"
        in editor.send("/functions/-/new-library/", name="my-lib").context["form"].errors["__all__"][0]
    )


def test_the_editor_has_one_file_and_lists_importers_also_indirect_ones(editor, cast):
    save_library(editor.actor, "import lib.crm\n", name="lib.sales")
    pair = make_pair("sell")
    save_function(editor.actor, pair=Pair("sell", f"import lib.sales\n{pair.code}", pair.definition))
    tab = Tab(editor, EDITOR)
    assert tab.files == {"code": CRM}
    assert "run-form" not in tab.html and "Providers" not in tab.html
    listed = re.findall(r"<li.*?</li>", tab.html.partition("Imported by")[2])
    assert [words(each) for each in listed] == ["greet", "lib.sales", "sell through another library"]
    assert "you can read this library" in cast.viewer.page(EDITOR)


def test_importers_are_tested_with_saved_and_with_unsaved_text(editor):
    tab = Tab(editor, EDITOR)
    assert "greet 1 passed" in words(tab.post("test")["panels"]["tests"])
    failed = words(tab.fill(REWORDED).post("test")["panels"]["tests"])
    assert "1 of 1 failed" in failed and "Hi, Ann." in failed
    assert code_of(editor) == CRM


def test_a_save_that_breaks_an_importer_links_to_the_line_and_cannot_be_forced(editor):
    tab = Tab(editor, EDITOR).fill(RENAMED)
    for confirm in ("", "impact tests"):
        assert "has no greeting" in tab.save(confirm=confirm)
        assert f'{GREET}#line-1"' in tab.dialog and "data-save" not in tab.dialog
    assert code_of(editor) == CRM and tab.reload().text == RENAMED


def test_a_save_asks_about_its_reach_and_then_about_failed_tests(editor):
    tab = Tab(editor, EDITOR).fill(REWORDED)
    assert "This reaches 1 function and 1 agent" in tab.save()
    assert "greets Ann" in tab.save(confirm="impact")
    assert GREET in tab.dialog and "drop-tests" not in tab.dialog
    assert tab.save(confirm="impact tests") == "Saved revision 2."
    assert code_of(editor) == REWORDED


def test_on_the_platform_an_importer_is_linked_in_its_service(cast, platform):
    tab = Tab(cast.owner, EDITOR, home="/platform")
    assert "You are editing the global library" in tab.html and GREET in tab.html
    assert GREET in cast.owner.get(f"/platform{EDITOR}delete/").text
    question = tab.fill(RENAMED).save()
    assert "breaks code in a service" in question and "greet in Acme 1 error" in question
    assert code_of(cast.editor) == CRM
    tab.save(confirm="tests")
    assert code_of(cast.editor) == RENAMED
    assert "greet: would have an error on line 1" in cast.admin.page("/settings/audit/")


def test_a_global_function_that_fails_with_a_services_library_says_so(cast, platform):
    save_library(cast.stranger.actor, REWORDED)
    save_function(platform, pair=make_pair("welcome"))
    tab = Tab(cast.owner, "/functions/welcome/", home="/platform")
    tab.files |= importer("welcome").parts
    assert "welcome in Globex 1 of 1 failed" in tab.save(confirm="impact")


@pytest.mark.parametrize("verb", ["delete", "rename"])
def test_a_library_in_use_links_its_users_in_place_of_the_form(editor, verb):
    for response in (editor.get(f"{editor.home}{EDITOR}{verb}/"), editor.send(f"{EDITOR}{verb}/", name="x")):
        assert "lib.crm is in use" in response.text and GREET in response.text
    assert code_of(editor) == CRM


def test_a_clone_is_renamed_deleted_and_brought_back_with_its_draft(editor):
    assert 'value="crm_copy"' in editor.page(f"{EDITOR}clone/")
    editor.send(f"{EDITOR}clone/", name="crm_copy")
    Tab(editor, "/functions/lib.crm_copy/").type("unsaved")
    assert editor.send("/functions/lib.crm_copy/rename/", name="old").url.endswith("/lib.old/")
    old = find_function(editor.actor.scope, "lib.old")
    editor.send("/functions/lib.old/delete/")
    draft = re.search(r"/functions/-/drafts/\d+/", editor.page("/functions/"))[0]
    assert "Go on in a new library" in editor.page(draft)
    assert "Deleted functions and libraries" in editor.page("/functions/-/deleted/")
    tab = Tab(editor, EDITOR).open(editor.send(f"/functions/-/deleted/{old.pk}/").url)
    assert "lib.old is back." in tab.html and tab.text.endswith("# unsaved\n")


def test_a_function_whose_library_is_gone_says_why_it_cannot_come_back(editor):
    greet = find_function(editor.actor.scope, "greet")
    for name in ("greet", "lib.crm"):
        delete_function(editor.actor, name=name)
    editor.send(f"/functions/-/deleted/{greet.pk}/")
    assert "greet.py, line 1: There is no library" in editor.page("/functions/-/deleted/")


def test_a_stray_draft_goes_on_in_a_new_library(cast):
    editor = cast.editor
    save_library(editor.actor)
    Tab(editor, EDITOR).type("unsaved")
    delete_function(editor.actor, name="lib.crm")
    draft = re.search(r"/functions/-/drafts/\d+/", editor.page("/functions/"))[0]
    editor.send(draft, name="kept")
    assert Tab(editor, "/functions/lib.kept/").text == f"{CRM}# unsaved\n"


def test_a_copy_falls_behind_and_is_merged(cast, platform):
    editor = cast.editor
    assert Tab(editor, EDITOR).type("ours").save() == "Saved as your own copy."
    save_library(platform, f"# theirs\n{CRM}")
    assert "Global has changed" in editor.page("/functions/")
    assert "1 copy behind" in cast.owner.get("/platform/functions/").text
    assert "lib/crm.py" in editor.page(f"{EDITOR}compare/")
    editor.send(f"{EDITOR}merge/")
    Tab(editor, EDITOR).save()
    assert code_of(editor) == f"# theirs\n{CRM}# ours\n"


def goes_only_past_the_box(editor, send):
    before = code_of(editor)
    refused = send({}).text
    assert "greets Ann" in refused and GREET in refused and 'name="past_importers"' in refused
    assert code_of(editor) == before
    assert send(PAST).status_code == 302
    assert code_of(editor) == REWORDED
    assert AuditEntry.objects.filter(action="library.ignore_failed_tests").exists()


def test_a_reset_asks_about_failed_tests(cast):
    save_library(platform_actor(cast.owner.user), REWORDED)
    set_scene(cast.editor.actor)
    goes_only_past_the_box(cast.editor, lambda more: cast.editor.send(f"{EDITOR}delete/", more))


def test_a_restore_asks_about_failed_tests(cast):
    editor = cast.editor
    save_library(editor.actor, REWORDED)
    set_scene(editor.actor)
    goes_only_past_the_box(editor, lambda more: editor.send(f"{EDITOR}history/1/", more, base_revision=2))


def test_bringing_back_a_copy_asks_about_failed_tests(cast, platform):
    editor = cast.editor
    copy = save_library(editor.actor, REWORDED)
    delete_function(editor.actor, name="lib.crm")
    AuditEntry.objects.filter(action="library.ignore_failed_tests").delete()
    goes_only_past_the_box(
        editor, lambda more: editor.send(f"/functions/-/deleted/{copy.pk}/", more, seen="1")
    )


def upload(person, files, **fields):
    """Sends a zip, and confirms its impact."""

    def send(**more):
        zipped = SimpleUploadedFile("all.zip", zip_files(files))
        return person.send("/functions/-/upload/", uploads=zipped, **fields, **more)

    first = send()
    if first.status_code == 302:
        return first
    return send(seen=first.context["seen"])


def test_an_upload_asks_about_failed_tests(editor):
    goes_only_past_the_box(editor, lambda more: upload(editor, {"lib/crm.py": REWORDED}, **more))


def test_keeping_an_uploaded_test_does_not_go_past_an_importers_unasked(editor):
    files = {"lib/crm.py": REWORDED, **importer("other").files}
    [question] = upload(editor, files).context["review"].questions
    keep = {f"test-{question.outcome.key}": "keep"}
    goes_only_past_the_box(editor, lambda more: upload(editor, files, **keep, **more))


def test_an_upload_that_breaks_an_importer_offers_no_way_past(editor):
    refused = upload(editor, {"lib/crm.py": RENAMED}, **PAST).text
    assert f"{GREET}#line-1" in refused and 'name="past_importers"' not in refused
    assert code_of(editor) == CRM


def test_a_function_is_checked_run_recorded_and_saved_with_its_libraries(editor):
    tab = Tab(editor, "/functions/greet/")
    assert "No problems" in tab.html and 'data-library="lib.crm"' in tab.html
    result = tab.post("run", arguments="{}")["panels"]["result"]
    assert "Hello, Ann." in result
    kept = tab.post("keep-as-test", tests="", value=re.search(r'data-value="([^"]+)"', result)[1])
    assert "Passed" in kept["panels"]["tests"]
    tab.fill(tab.text.replace("Ann", "Bo"))
    key = re.search(r'data-value="([^"]+)"', tab.post("test")["panels"]["tests"])[1]
    tab.files |= tab.post("expect-results", value=key)["files"]
    assert tab.save() == "Saved revision 2."


@pytest.mark.parametrize("rest", ["", "def broken(:\n"])
def test_an_import_of_nothing_offers_to_create_the_library(editor, rest):
    tab = Tab(editor, "/functions/greet/")
    tab.files["code"] = f"import lib.dates\n{tab.text}{rest}"
    links = tab.post("check")["panels"]["imports"]
    assert words(links) == "Create lib.dates lib.crm"
    assert 'value="dates"' in editor.get(re.search(r'href="([^"]+)"', links)[1]).text


def test_a_failure_leads_to_the_librarys_line_and_a_run_keeps_what_ran(editor):
    save_library(editor.actor, FAILING)
    result = Tab(editor, "/functions/greet/").post("run", arguments="{}")["panels"]["result"]
    assert f'{EDITOR}#line-6"' in result
    save_library(editor.actor, CRM)
    page = editor.page(f"/runs/{Run.objects.get().run_id}/")
    assert f'{EDITOR}history/?new=2"' in page and "Changed since" in page
    assert re.search(r'href="#lib.crm-6".*<mark id="lib.crm-6">    return str\(1 /', page, re.DOTALL)


def test_a_run_does_not_link_a_global_that_a_copy_has_replaced(cast, platform):
    editor = cast.editor
    Tab(editor, "/functions/greet/").post("run", arguments="{}")
    save_library(editor.actor, REWORDED)
    page = editor.page(f"/runs/{Run.objects.get().run_id}/")
    assert "Since replaced by your own" in page and EDITOR not in page


def test_the_audit_log_links_a_library_and_agents_are_not_offered_one(editor, cast):
    assert f'{EDITOR}"' in cast.admin.page("/settings/audit/?action=library.save")
    assert "greet" in editor.page("/agents/desk/")
    for path in ("/agents/desk/", "/agents/-/new/", "/agents/desk/steps/-/new/"):
        assert "lib.crm" not in editor.page(path)


def members(person, of):
    answer = person.get(f"{person.home}/functions/-/members/", {"of": of})
    return {member["name"]: member for member in answer.json()["members"]}


def test_completion_knows_modules_and_the_services_own_libraries(editor, cast, monkeypatch):
    assert {"re", "urllib.parse", "lib.crm"} <= members(editor, "").keys()
    assert list(members(editor, "lib")) == ["crm"] and list(members(editor, "urllib")) == ["parse"]
    assert members(editor, "lib.crm")["find_customer"]["usage"] == "await find_customer(air, email)"
    assert "findall" in members(editor, "re")
    assert members(editor, "os") == members(cast.stranger, "lib.crm") == {}
    monkeypatch.setenv("AIRSCRIPT_MODULES", "json")
    assert list(members(editor, "")) == ["json", "lib.crm"] and members(editor, "re") == {}
