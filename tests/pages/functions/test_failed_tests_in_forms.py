"""Failed tests on the pages that upload, convert and import."""

import json
import re
from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from functions_app.actions import vetting
from functions_app.actions.functions import save_function
from functions_app.formats.service.archive import zip_files
from functions_app.models import AuditEntry
from functions_app.queries.catalogue import find_function
from tests.support.cast import make_pair

TESTS = "- {name: greets, expect: {reply: hello}}\n- {name: runs}\n"
THEIRS = "- {name: theirs}\n"
SAVED = replace(make_pair(), tests=TESTS)
NEW = make_pair(body='air.reply_to_llm("bye")')


def upload(person, files, **fields):
    uploads = [SimpleUploadedFile(name, text.encode()) for name, text in files.items()]
    return person.send("/functions/-/upload/", fields, uploads=uploads)


def by_upload(person, pair):
    return lambda **fields: upload(person, pair.files, **fields)


def by_convert(person, pair):
    tools = json.dumps([json.loads(pair.definition)])
    token = re.search('name="take" value="([^"]+)"', person.send("/functions/-/convert/", text=tools).text)[1]
    return lambda **fields: person.send("/functions/-/convert/", fields, text=tools, take=token, add="yes")


def by_import(person, pair):
    def send(**fields):
        return person.send(
            "/settings/folder/", fields, upload=SimpleUploadedFile("a.zip", zip_files(pair.files))
        )

    previewed = re.search('name="previewed" value="([^"]+)"', send().text)[1]
    return lambda **fields: send(previewed=previewed, **fields)


def answers(page, answer):
    return dict.fromkeys(re.findall(r'name="(test-\w+)"', page.text), answer)


def suggested(page):
    return dict(re.findall(r'name="(test-\w+)" value="(\w+)" checked', page.text))


def stored(cast, name="greet"):
    return find_function(cast.editor.actor.scope, name).pair


def saved_past():
    return [each.detail["tests"] for each in AuditEntry.objects.filter(action="function.ignore_failed_tests")]


@pytest.mark.parametrize("way", [by_upload, by_convert, by_import])
@pytest.mark.parametrize("answer", ["expect", "drop", "keep"])
def test_each_page_asks_and_does_as_it_is_told(cast, way, answer):
    save_function(cast.editor.actor, pair=SAVED)
    send = way(cast.editor, NEW)
    asked = send()
    assert "Saved with this function" in asked.text and stored(cast) == SAVED
    assert send(**answers(asked, "neither")).status_code == 200

    assert send(**answers(asked, answer)).status_code == 302
    now = stored(cast)
    assert now.code != SAVED.code and now.tests.endswith("- {name: runs}\n")
    assert ("greets" in now.tests, "hello" in now.tests) == (answer != "drop", answer == "keep")
    assert saved_past() == ([["greets"]] if answer == "keep" else [])


@pytest.mark.parametrize("way", [by_upload, by_convert])
def test_ones_own_get_weather_goes_in_with_the_suggested_answers(cast, way):
    original = find_function(None, "get_weather").pair
    send = way(cast.editor, make_pair("get_weather", city="string"))
    asked = send()
    assert asked.text.count("From the global function") == 2 and "tests.yaml, line" not in asked.text
    assert send(**suggested(asked)).status_code == 302
    assert stored(cast, "get_weather").tests == "" and find_function(None, "get_weather").pair == original


@pytest.mark.parametrize(
    ("way", "source"), [(by_upload, "From the uploaded file"), (by_import, "From the zip")]
)
def test_a_test_that_came_with_the_files_is_called_that(cast, way, source):
    send = way(cast.editor, replace(NEW, tests=TESTS))
    asked = send()
    assert source in asked.text and send(**suggested(asked)).status_code == 302
    assert stored(cast).tests == TESTS.replace("hello", "bye")


def test_nothing_is_suggested_for_code_that_breaks_its_own_test(cast):
    save_function(cast.editor.actor, pair=SAVED)
    asked = upload(cast.editor, make_pair(body="1 / 0").files)
    assert len(answers(asked, "")) == 2 and suggested(asked) == {}


@pytest.mark.parametrize("way", [by_upload, by_convert, by_import])
def test_a_question_that_was_skipped_is_pointed_out(cast, way):
    save_function(cast.editor.actor, pair=SAVED)
    send = way(cast.editor, NEW)
    asked = send()
    shown = re.findall(r'name="asked" value="(\w+)"', asked.text)
    assert "until you choose one" not in asked.text
    assert "until you choose one" in send(asked=shown).text and stored(cast) == SAVED


def test_an_answer_about_other_code_is_asked_for_again(cast):
    save_function(cast.editor.actor, pair=SAVED)
    asked = upload(cast.editor, NEW.files)
    upload(cast.editor, make_pair(body="pass").files, **suggested(asked))
    assert stored(cast) == SAVED


def test_an_import_can_go_past_every_failed_test_at_once(cast):
    save_function(cast.editor.actor, pair=SAVED)
    assert by_import(cast.editor, NEW)(ignore_failed_tests="on").status_code == 302
    assert saved_past() == [["greets"]]


def test_going_past_every_failed_test_leaves_a_choice_about_one_standing(cast):
    save_function(cast.editor.actor, pair=SAVED)
    send = by_import(cast.editor, NEW)
    assert send(**answers(send(), "drop"), ignore_failed_tests="on").status_code == 302
    assert stored(cast).tests == "- {name: runs}\n" and saved_past() == []


@pytest.mark.parametrize("empty", ["", "\r\n"])
def test_an_empty_tests_file_clears_them(cast, empty):
    save_function(cast.editor.actor, pair=SAVED)
    assert upload(cast.editor, {**NEW.files, "greet.tests.yaml": empty}).status_code == 302
    assert stored(cast) == NEW


@pytest.fixture
def while_tests_run(cast, monkeypatch):
    """Has the admin save more tests, during the run of tests with that number."""

    def arrange(number, more):
        real, runs = vetting.run_tests, []

        def run_tests(*arguments, **options):
            runs.append(arguments)
            if len(runs) == number:
                save_function(cast.admin.actor, pair=replace(SAVED, tests=TESTS + more))
            return real(*arguments, **options)

        monkeypatch.setattr(vetting, "run_tests", run_tests)

    save_function(cast.editor.actor, pair=SAVED)
    return arrange


@pytest.mark.parametrize("number", [1, 2])
def test_a_colleagues_test_saved_while_an_upload_is_vetted_stays(cast, while_tests_run, number):
    commented = replace(SAVED, code=SAVED.code + "# ours\n", tests="")
    while_tests_run(number, THEIRS)
    assert upload(cast.editor, commented.files).status_code == 302
    assert stored(cast) == replace(commented, tests=TESTS + THEIRS)


def test_a_colleagues_test_that_the_upload_fails_is_asked_about(cast, while_tests_run):
    while_tests_run(1, "- {name: theirs, args: {loud: true}, expect: {reply: hello}}\n")
    asked = upload(cast.editor, make_pair(body='air.reply_to_llm("HELLO" if air.args else "hello")').files)
    assert "failed meanwhile" in asked.text and list(suggested(asked).values()) == ["expect"]


@pytest.mark.parametrize(("way", "number"), [(by_upload, 1), (by_convert, 1), (by_import, 2)])
def test_amended_tests_never_replace_a_colleagues(cast, while_tests_run, way, number):
    send = way(cast.editor, NEW)
    drop = answers(send(), "drop")
    while_tests_run(number, THEIRS)
    assert "has changed since" in send(**drop).text
    assert stored(cast).tests == TESTS + THEIRS
    way(cast.editor, NEW)(**drop)
    assert stored(cast).tests == "- {name: runs}\n" + THEIRS
