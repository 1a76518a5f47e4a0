"""Libraries in Settings > Export and import."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from functions_app.actions.actors import platform_actor
from functions_app.actions.functions import save_function
from functions_app.formats.function.pair import Pair
from functions_app.formats.service.archive import unzip_files, zip_files
from functions_app.models import AuditEntry, Function
from tests.support.cast import make_pair
from tests.support.importing import exported, fingerprint, send
from tests.support.library_folder import BYE, FILES, HI, WORDS, files_of, greeter, own_libraries


def imported(person, files, **fields):
    data = zip_files(files)
    return send(person, data, previewed=fingerprint(send(person, data, **fields)), **fields)


def files_in(person):
    return unzip_files(exported(person))[0]


@pytest.mark.parametrize("top", ["", "shop/", "lib/"])
def test_a_zipped_folder_brings_its_libraries_and_none_of_its_litter(cast, top):
    litter = ("lib/__init__.py", "lib/__pycache__/crm.py", "typings/air.pyi", "AGENTS.md", "pyproject.toml")
    files = {top + path: text for path, text in {**FILES, **dict.fromkeys(litter, "import os")}.items()}
    files[f"__MACOSX/{top}lib/._crm.py"] = "\0"
    assert "notice warning" not in send(cast.editor, zip_files(files)).text
    assert imported(cast.editor, files).status_code == 302 and files_in(cast.editor) == FILES


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({WORDS: HI}, {WORDS: HI}),
        ({"shop/lib/words.PY": HI}, {WORDS: HI}),
        ({path.removeprefix("functions/"): text for path, text in FILES.items()}, FILES),
        ({f"lib/{file}": text for file, text in make_pair().files.items()}, files_of(make_pair())),
    ],
)
def test_lib_may_stand_alone_or_beside_loose_functions_or_hold_functions(cast, files, expected):
    imported(cast.editor, files)
    assert files_in(cast.editor) == expected


def test_other_code_is_not_imported_and_prunes_no_library(cast):
    save_function(cast.editor.actor, pair=Pair("lib.words", HI))
    files = {**files_of(make_pair()), "lib/deploy.py": "import subprocess"}
    assert "lib/deploy.py imports subprocess" in send(cast.editor, zip_files(files)).text
    assert imported(cast.editor, files, prune="on").status_code == 302 and own_libraries() == ["lib.words"]
    imported(cast.editor, files_of(make_pair()), prune="on")
    assert own_libraries() == []


def test_a_mistake_in_a_library_that_the_console_has_is_no_other_code(cast):
    save_function(cast.editor.actor, pair=Pair("lib.words", HI))
    page = send(cast.editor, zip_files({**files_of(make_pair()), WORDS: "import os\n" + BYE})).text
    assert "Nothing was changed, because" in page and "other code" not in page


def test_an_export_holds_the_imported_globals_and_an_import_copies_none(cast):
    platform = platform_actor(cast.owner.user)
    save_function(platform, pair=Pair("lib.words", HI + "URL = 'https://ann:hunter2@orders.test/'\n"))
    save_function(platform, pair=Pair("lib.crm", FILES["lib/crm.py"]))
    save_function(cast.editor.actor, pair=greeter())
    assert f"{WORDS}</code>, line 2" in cast.viewer.page("/settings/folder/")
    files = files_in(cast.viewer)
    assert files.keys() == FILES.keys()
    assert imported(cast.stranger, files).status_code == 302 and own_libraries() == []


def test_a_failing_test_is_brought_up_to_date_with_the_zips_libraries(cast):
    data = zip_files({**FILES, WORDS: BYE})
    preview = send(cast.editor, data)
    answer = re.search('name="(test-[^"]+)" value="expect"', preview.text)[1]
    assert send(cast.editor, data, previewed=fingerprint(preview), **{answer: "expect"}).status_code == 302
    assert "Bye" in files_in(cast.editor)["functions/greet.tests.yaml"]


def test_an_importers_failing_test_needs_a_tick_of_its_own(cast):
    imported(cast.editor, FILES)
    page = imported(cast.editor, {WORDS: BYE}).text
    assert "says hi" in page and "until you tick this" in page and files_in(cast.editor) == FILES
    assert imported(cast.editor, {WORDS: BYE}, past_importers="on").status_code == 302
    assert files_in(cast.editor)[WORDS] == BYE
    assert AuditEntry.objects.filter(action="library.ignore_failed_tests").count() == 1


def test_an_uploaded_zip_of_globals_may_have_a_package_file(cast):
    upload = SimpleUploadedFile("shop.zip", zip_files({**FILES, "lib/__init__.py": ""}))
    assert cast.owner.post("/platform/functions/-/upload/", {"uploads": upload}).status_code == 302
    assert Function.objects.filter(service=None, name__in=["greet", "lib.crm", "lib.words"]).count() == 3
