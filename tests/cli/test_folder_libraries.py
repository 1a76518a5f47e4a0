"""Libraries in `airscript push` and `pull`, against the real server."""

import shutil

import pytest

from console.api.paging import PAGE_SIZE
from console.cli import main
from functions_app.actions import pushed_code
from functions_app.actions.actors import platform_actor
from functions_app.actions.functions import save_function
from functions_app.formats.function.pair import Pair
from functions_app.models import AuditEntry, Function
from tests.support.cast import make_pair
from tests.support.library_folder import BYE, CRM, FILES, HI, WORDS, files_of, greeter, own_libraries
from tests.support.syncing import contents, stored, write


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path / "repo", FILES)


@pytest.fixture
def publish(cast):
    def publish(*pairs):
        for pair in pairs:
            save_function(platform_actor(cast.owner.user), pair=pair, ignore_failed_tests=True)

    return publish


def test_libraries_make_the_round_trip_and_reach_the_agents(served, sync, folder, tmp_path):
    write(folder, {"agents/desk/config.yaml": "functions: [greet]", "lib/unused.py": ""})
    status, out = sync("push", folder, "--dry-run")
    assert status == 0 and f"created {WORDS}" in out and stored(served) == {}
    assert sync("push", folder)[0] == 0 and sync("push", folder, "--prune") == (0, "Changed 0 files.\n")
    assert sync("pull", tmp_path / "new")[0] == 0
    assert contents(tmp_path / "new" / "lib") == contents(folder / "lib")

    write(folder, {"lib/crm.py": CRM + "\n\ndef city(air):\n    return air.get_config('city', '')\n"})
    assert sync("push", folder) == (0, "updated lib/crm.py\nChanged 1 file.\n")
    assert [each["name"] for each in served.api("GET", "/agents/desk/variables").json()["items"]] == ["city"]


def test_a_function_is_tested_with_the_libraries_that_come_with_it(sync, folder):
    sync("push", folder)
    write(folder, {WORDS: BYE})
    status, out = sync("push", folder)
    assert status == 1 and "greet.tests.yaml:1:1: error test_failed" in out
    write(folder, {"functions/greet.tests.yaml": "- {name: says bye, expect: {reply: Bye}}"})
    assert sync("push", folder)[0] == 0


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({WORDS: "import os\n" + HI}, "words.py:1:1: error"),
        ({WORDS: "HI = ("}, "words.py:1:6: error"),
        ({WORDS: "import lib.crm\n" + HI}, "import_cycle"),
        ({"lib/Words.py": HI}, "name_collision"),
        ({"lib/my-words.py": HI}, "my-words.py:1:1: error bad_name"),
        ({"functions/lib.more.py": HI, "functions/lib.more.function": ""}, "lib.more.py:1:1: error bad_name"),
    ],
)
def test_one_faulty_library_changes_nothing(served, sync, folder, files, problem):
    status, out = sync("push", write(folder, files))
    assert status == 1 and problem in out and "test_failed" not in out and stored(served) == {}


@pytest.mark.parametrize("is_global", [False, True])
def test_importers_that_stay_in_the_console_are_checked_and_tested(served, sync, folder, publish, is_global):
    if is_global:
        publish(Pair("lib.words", HI), Pair("lib.crm", CRM), greeter())
    else:
        sync("push", folder)
    before = stored(served)
    shutil.rmtree(folder)
    status, out = sync("push", write(folder, {WORDS: "BYE = 'Bye'\n"}))
    assert status == 1 and "unknown_member This would break the console's lib.crm" in out
    status, out = sync("push", write(folder, {WORDS: BYE}))
    assert status == 1 and "test_failed This would break the console's greet" in out
    assert stored(served) == before
    assert sync("push", folder, "--ignore-failed-tests")[0] == 0
    assert AuditEntry.objects.get(action="library.ignore_failed_tests").detail["tests"] == ["greet: says hi"]


def test_only_prune_deletes_a_library_and_never_one_in_use(served, sync, folder):
    sync("push", folder)
    shutil.rmtree(folder / "lib")
    assert f"kept    {WORDS}" in sync("push", folder)[1]
    status, out = sync("push", folder, "--prune", "--force")
    assert status == 1 and "library_in_use lib.crm cannot be deleted: it is imported by greet" in out
    assert stored(served) == FILES
    write(folder, {"functions/greet.py": make_pair(body="air.reply_to_llm('Hi')").code})
    assert sync("push", folder, "--prune")[0] == 0 and own_libraries() == []


def test_libraries_alone_prune_no_function_without_force(served, sync, folder, tmp_path):
    alone = write(tmp_path / "alone", {WORDS: HI})
    assert sync("push", alone, "--prune")[0] == 0
    sync("push", folder)
    assert "would delete them all" in sync("push", alone, "--prune")[1] and stored(served) == FILES


def test_a_library_edited_or_deleted_in_the_console_needs_a_pull(served, sync, folder):
    sync("push", write(folder, {"lib/old.py": HI}))
    served.api("PUT", "/libraries/words", json={"code": HI + "# Edited\n"}).raise_for_status()
    served.api("DELETE", "/libraries/old").raise_for_status()
    assert sync("push", folder)[1].count("edited_in_console") == 2
    assert sync("pull", folder) == (0, f"updated {WORDS}\ndeleted lib/old.py\nChanged 2 files.\n")
    assert sync("push", folder, "--prune") == (0, "Changed 0 files.\n")


def test_a_global_library_that_changes_while_the_tests_run_stops_the_push(served, publish, monkeypatch):
    publish(Pair("lib.words", HI), Pair("lib.crm", CRM))
    real = pushed_code.try_importers

    def overtaken(*arguments, **options):
        publish(Pair("lib.words", BYE))
        return real(*arguments, **options)

    monkeypatch.setattr(pushed_code, "try_importers", overtaken)
    assert served.api("PUT", "/bundle", json={"files": files_of(greeter())}).status_code == 409


@pytest.fixture
def pulled(cast, sync, publish, tmp_path):
    """A pull of a service whose one function imports global libraries."""
    publish(Pair("lib.words", HI), Pair("lib.crm", CRM), Pair("lib.unused", HI))
    save_function(cast.editor.actor, pair=greeter())
    assert sync("pull", tmp_path / "pulled")[0] == 0
    return tmp_path / "pulled"


def test_a_pull_brings_the_imported_globals_and_a_push_copies_none(sync, pulled):
    assert contents(pulled).keys() == FILES.keys()
    assert sync("check", pulled)[0] == 0 and "1 passed" in sync("test", pulled)[1]
    assert sync("push", pulled, "--prune") == (0, "Changed 0 files.\n") and own_libraries() == []


def test_an_outdated_global_is_not_copied_and_a_pull_renews_it(sync, pulled, publish):
    publish(Pair("lib.words", HI + "# Newer\n"))
    status, out = sync("push", pulled)
    assert status == 0 and "warning earlier_global" in out and own_libraries() == []
    assert sync("pull", pulled) == (0, f"updated {WORDS}\nChanged 1 file.\n")


def test_an_edited_global_becomes_a_copy_of_what_was_pulled_until_it_is_pruned(sync, pulled, publish):
    publish(Pair("lib.words", HI + "# Newer\n"))
    assert sync("push", write(pulled, {WORDS: HI + "# Ours\n"}))[0] == 0
    assert Function.objects.get(name="lib.words", service__isnull=False).based_on.code == HI
    (pulled / WORDS).unlink()
    assert sync("push", pulled, "--prune")[0] == 0 and own_libraries() == []
    assert sync("pull", pulled)[0] == 0 and "Newer" in (pulled / WORDS).read_text()


# What the clients of the releases before libraries send.
RELEASED_PUSH = "/bundle?dry_run=false&prune=true&force=false&ignore_failed_tests=false"
RELEASED_PULLS = [
    "/bundle?dry_run=false&shared=true",
    "/bundle?dry_run=false&shared=true&service_file=true&credentials=leave_out",
]


@pytest.mark.parametrize("pull", RELEASED_PULLS)
def test_a_released_client_neither_gets_nor_prunes_nor_unprotects_a_library(served, sync, folder, pull):
    sync("push", write(folder, {"lib/unused.py": HI}))
    served.api("PUT", "/libraries/words", json={"code": HI + "# Edited\n"}).raise_for_status()
    files = served.api("GET", pull).json()["files"]
    assert files == files_of(greeter())
    files["functions/greet.py"] += "# Changed\n"
    answer = served.api("PUT", RELEASED_PUSH, json={"files": files}).json()
    assert (answer["updated"], answer["deleted"], answer["kept"]) == (["functions/greet.py"], [], [])
    assert own_libraries() == ["lib.crm", "lib.unused", "lib.words"]

    status, out = sync("push", write(folder, {**files, "lib/crm.py": CRM + "# Ours\n"}))
    assert status == 1 and out.count("edited_in_console") == 1 and f"{WORDS}:1:1" in out


def test_a_request_that_holds_a_library_prunes_the_others(served, sync, folder):
    sync("push", write(folder, {"lib/unused.py": HI}))
    assert served.api("PUT", RELEASED_PUSH, json={"files": FILES}).json()["deleted"] == ["lib/unused.py"]


@pytest.mark.parametrize(
    "other",
    [
        {"lib/deploy.py": "import subprocess\n"},
        {"lib/__init__.py": ""},
        {"lib/util.function": "{}"},
        "a link",
    ],
)
def test_a_lib_of_other_code_is_left_alone(served, sync, tmp_path, other):
    folder = write(tmp_path / "repo", {**files_of(make_pair()), "lib/util.py": HI})
    if other == "a link":
        (folder / "lib").symlink_to((folder / "lib").rename(tmp_path / "shared"))
    else:
        write(folder, other)
    before = contents(folder / "lib")
    status, out = sync("push", folder, "--prune")
    assert status == 0 and out.count("warning") == 1 and "other_code" in out and own_libraries() == []
    assert sync("pull", folder) == (0, "Changed 0 files.\n")

    served.api("PUT", "/libraries/words", json={"code": BYE}).raise_for_status()
    assert sync("push", folder, "--prune", "--force")[0] == 0 and own_libraries() == ["lib.words"]
    served.api("PUT", "/libraries/util", json={"code": BYE}).raise_for_status()
    status, out = sync("pull", folder)
    assert status == 1 and "Nothing was written" in out and contents(folder / "lib") == before


@pytest.mark.parametrize("is_global", [False, True])
def test_a_mistake_in_a_library_that_the_console_has_is_no_other_code(
    served, sync, publish, tmp_path, is_global
):
    folder = write(tmp_path / "repo", {**files_of(make_pair()), WORDS: HI})
    if is_global:
        publish(Pair("lib.words", HI))
    sync("push", folder)
    files = {**files_of(make_pair()), WORDS: "import os\n" + BYE}
    status, out = sync("push", write(folder, files))
    assert status == 1 and "words.py:1:1: error" in out and "other_code" not in out
    assert served.api("PUT", "/bundle", json={"files": files}).status_code == 422
    assert sync("check", folder, folder / "lib")[0] == 1


def test_a_copy_that_only_globals_import_is_synced_beside_a_package_file(served, sync, publish, tmp_path):
    # These fill the first page of the console's list.
    publish(*(Pair(f"lib.a{number}", "") for number in range(PAGE_SIZE)))
    publish(Pair("lib.words", HI), Pair("lib.crm", CRM), greeter())
    files = {"agents/desk/config.yaml": "functions: [greet]", "lib/__init__.py": "", WORDS: HI + "# Ours\n"}
    folder = write(tmp_path / "repo", files)
    assert sync("push", folder)[0] == 0 and own_libraries() == ["lib.words"]
    served.api("PUT", "/libraries/words", json={"code": HI + "# Edited\n"}).raise_for_status()
    assert sync("pull", folder)[0] == 0 and "Edited" in (folder / WORDS).read_text()


def test_a_typed_library_that_nothing_imports_yet_is_no_other_code(sync, tmp_path):
    typed = "import re\nfrom typing import TYPE_CHECKING\n\nif TYPE_CHECKING:\n    from air import Air\n"
    assert sync("push", write(tmp_path, {**files_of(make_pair()), "lib/typed.py": typed}))[0] == 0
    assert own_libraries() == ["lib.typed"]


def test_other_code_in_a_request_is_left_alone(served):
    files = {**files_of(make_pair()), "lib/deploy.py": "import subprocess\n"}
    answer = served.api("PUT", "/bundle", json={"files": files}).json()
    assert [problem["code"] for problem in answer["problems"]] == ["other_code"] and own_libraries() == []
    del files["functions/greet.py"], files["functions/greet.function"]
    assert served.api("PUT", "/bundle", json={"files": files}).status_code == 422


def test_what_init_writes_and_what_tools_leave_is_passed_over_in_silence(sync, tmp_path):
    folder = tmp_path / "new"
    assert main(["init", str(folder)]) == 0
    litter = ("__init__.py", "__pycache__/crm.cpython-311.pyc", ".DS_Store", "crm.pyi", "vendor/left_pad.py")
    write(folder, {**FILES, **{f"lib/{name}": "import os\n" for name in litter}})
    before = contents(folder)
    status, out = sync("push", folder, "--prune")
    assert status == 0 and "warning" not in out and own_libraries() == ["lib.crm", "lib.words"]
    status, out = sync("pull", folder)
    assert status == 0 and "kept" not in out and contents(folder).keys() == before.keys()
