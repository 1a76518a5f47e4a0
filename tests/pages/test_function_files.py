"""Uploading and downloading pairs."""

import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from functions_app.catalogue import find_function
from tests.cast import make_pair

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
        ([("other.zip", b"PK\x03\x04\xff")], "not a zip file"),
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
