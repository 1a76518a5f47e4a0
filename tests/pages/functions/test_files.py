"""Uploading and downloading pairs."""

import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from functions_app.formats.service.archive import zip_files
from functions_app.queries.catalogue import find_function
from tests.support.cast import make_pair

PAIR = make_pair(body='air.reply_to_llm("Zürich 21°C")')
GOOD = [("greet.py", PAIR.code.encode()), ("greet.function", PAIR.definition.encode())]
OTHER = make_pair("other")
DEFINITION = ("other.function", OTHER.definition.encode())


def upload(person, files):
    return person.send("/functions/-/upload/", uploads=[SimpleUploadedFile(*file) for file in files])


@pytest.mark.parametrize(("start", "line_end"), [(b"", b"\n"), (b"\xef\xbb\xbf", b"\r\n"), (b"", b"\r")])
def test_a_pair_comes_back_clean_however_it_was_saved(cast, start, line_end):
    upload(cast.editor, [(name, start + data.replace(b"\n", line_end)) for name, data in GOOD])
    archive = zipfile.ZipFile(io.BytesIO(cast.viewer.get("/s/acme/functions/greet/download/").content))
    assert {name: archive.read(name) for name in archive.namelist()} == dict(GOOD)


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ([("other.py", PAIR.code.encode("cp1252")), DEFINITION], "other.py: This file is not UTF-8"),
        ([("other.py", PAIR.code.encode("utf-16")), DEFINITION], "other.py: This file is not UTF-8"),
        ([("other.py", b"import os\n" + OTHER.code.encode()), DEFINITION], "other.py, line 1"),
        ([("other.py", b""), DEFINITION], "other.py, line 1"),
        ([("other.py", b"#" * 300_000), DEFINITION], "limit of 256 KB"),
        ([DEFINITION], "Choose other.py too"),
        ([("other.zip", b"PK\x03\x04\xff")], "other.zip: This zip is damaged"),
        ([("other.zip", b"Dear Sir")], "other.zip: This is not a zip file"),
        ([("other.zip", b"")], "other.zip: This is not a zip file"),
        ([("other.zip", zip_files({}))], "other.zip is an empty zip"),
        ([("other.zip", zip_files({"mine/": "", "mine/desktop.ini": ""}))], "other.zip is an empty zip"),
        ([("other.zip", zip_files({"holiday.jpg": ""}))], "holds no .py or .function file"),
        ([("other.zip", zip_files({"shop/agents/desk/prompt.md": ""}))], "Import it under Settings"),
        (
            [("other.zip", zip_files({**OTHER.files, "other.tests.yml": ""}))],
            "other.tests.yml: This file would",
        ),
        ([("other.zip", zip_files({"old/greet.py": ""}))], "More than one file is named greet.py"),
        ([("GREET.PY", b"")], "More than one file is named"),
        ([("greet.py", OTHER.code.encode())], "More than one file is named greet.py"),
    ],
)
def test_one_bad_file_stops_the_whole_upload_and_is_named(cast, files, reason):
    assert reason in upload(cast.editor, GOOD + files).text
    assert find_function(cast.editor.actor.scope, "greet") is None


def test_more_text_than_a_request_may_carry_is_refused(cast):
    response = cast.editor.send("/functions/lookup_order/check/", code="#" * 3_000_000)
    assert (response.status_code, "more text than one request" in response.text) == (413, True)


def test_a_download_can_be_uploaded_as_it_is(cast):
    upload(cast.editor, GOOD)
    upload(cast.stranger, [("greet.zip", cast.viewer.get("/s/acme/functions/greet/download/").content)])
    assert find_function(cast.stranger.actor.scope, "greet").pair == PAIR


@pytest.mark.parametrize("folder", ["", "my functions/", "functions/", "Café/2030/functions/", "mine\\"])
def test_a_zip_is_read_whatever_its_folders_and_litter(cast, folder):
    litter = ["desktop.ini", f"{folder}Thumbs.db", f"{folder}README.md", f"__MACOSX/{folder}._greet.py"]
    files = {folder + name: text for name, text in PAIR.files.items()} | dict.fromkeys(litter, "\0")
    assert upload(cast.editor, [("MINE.ZIP", zip_files(files))]).status_code == 302
    assert find_function(cast.editor.actor.scope, "greet").pair == PAIR


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize(
    ("name", "code_file", "definition_file"),
    [("UP", "UP.PY", "UP.FUNCTION"), ("up", "UP.PY", "up.function"), ("up", "UP.PY", "UP.FUNCTION")],
)
def test_the_case_of_a_files_name_does_not_matter(cast, name, code_file, definition_file, zipped):
    pair = make_pair(name)
    files = {code_file: pair.code, definition_file: pair.definition, "UP.Tests.YAML": "- name: runs\n"}
    loose = [(file, text.encode()) for file, text in {**files, "desktop.ini": ""}.items()]
    upload(cast.editor, [("up.zip", zip_files(files))] if zipped else loose)
    saved = find_function(cast.editor.actor.scope, "up").pair
    assert (saved.name, saved.code, saved.tests) == (name, pair.code, "- name: runs\n")
