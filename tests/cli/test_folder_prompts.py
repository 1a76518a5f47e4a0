"""Prompts in a service's folder and zip: `airscript push`, `pull` and `check`."""

import shutil
import unicodedata

import pytest

from console.cli import main
from functions_app.actions.actors import platform_actor
from functions_app.actions.functions import save_function
from functions_app.formats.function.pair import Pair
from functions_app.formats.service.archive import unzip_files, zip_files
from functions_app.limits import limits
from functions_app.queries.catalogue import find_function, origin_of
from tests.support.cast import make_pair
from tests.support.importing import exported, fingerprint, send
from tests.support.library_folder import files_of
from tests.support.syncing import contents, stored, write

TONE = "prompts/Tone of voice.md"
RULES = "prompts/Rules.md"
DESK = "agents/desk/prompt.md"
FILES = {
    DESK: "Hello.\n{{prompt:rules}}\n",
    RULES: "Be true.\n{{prompt:Tone of voice}}\n",
    TONE: "Be kind.\n",
}


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path / "repo", FILES)


@pytest.fixture
def check(capsys):
    def check(*paths):
        return main(["check", *map(str, paths)]), "".join(capsys.readouterr())

    return check


def prompts_in(files):
    return {path: text for path, text in files.items() if path.startswith("prompts/")}


def test_prune_does_not_say_that_it_kept_a_config_which_the_folder_never_had(sync, tmp_path):
    folder = write(tmp_path, {"agents/desk/prompt.md": "Hello"})
    assert sync("push", folder)[0] == 0
    assert sync("push", folder, "--prune") == (0, "Changed 0 files.\n")


def test_prompts_make_the_round_trip_and_reach_the_model(cast, served, sync, folder, tmp_path):
    owner = platform_actor(cast.owner.user)
    save_function(owner, pair=Pair("prompt.Tone of voice", "Be formal.\n"))
    save_function(owner, pair=Pair("prompt.Guardrails", "No advice.\n"))
    write(folder, {TONE: "\ufeffBe kind.\r\n{{prompt:Guardrails}}\r\n", "prompts/readme.md": "For people."})
    status, out = sync("push", folder)
    assert status == 0 and "warning" not in out
    assert "Hello.\\nBe true.\\nBe kind.\\nNo advice." in served.api("GET", "/agents/desk/tools").text
    assert origin_of(find_function(cast.editor.actor.service, "prompt.Tone of voice")) == "override"
    assert sync("pull", tmp_path / "new")[0] == 0
    assert contents(tmp_path / "new" / "prompts").keys() == {"Rules.md", "Tone of voice.md"}
    assert sync("push", tmp_path / "new", "--prune") == (0, "Changed 0 files.\n")

    (folder / TONE).unlink()
    assert f"kept    {TONE}" in sync("push", folder)[1]
    assert sync("push", folder, "--prune") == (0, f"deleted {TONE}\nChanged 1 file.\n")
    assert "Be formal." in served.api("GET", "/agents/desk/tools").text


@pytest.mark.parametrize("spelling", ["TONALITÉ", unicodedata.normalize("NFD", "Tonalité")])
def test_another_spelling_means_the_same_prompt(served, sync, tmp_path, spelling):
    served.api("PUT", "/prompts/Tonalité", json={"text": "One"}).raise_for_status()
    path = f"prompts/{spelling}.md"
    folder = write(tmp_path / "repo", {path: "One"})
    assert sync("push", folder, "--prune") == (0, "Changed 0 files.\n")
    status, out = sync("push", write(folder, {path: "{{prompt:Nothing}}"}))
    assert status == 0 and f"{path}:1:1: warning unknown_prompt" in out
    assert stored(served) == {"prompts/Tonalité.md": "{{prompt:Nothing}}"}
    served.api("PUT", "/prompts/Tonalité", json={"text": "Three"}).raise_for_status()
    assert sync("pull", folder)[0] == 0 and contents(folder) == {path: b"Three"}


FAULTS = [
    ({TONE: "Kind.\n\n  {{prompt:RULES}}"}, 1, f"{TONE}:3:3: error prompt_cycle"),
    ({DESK: "{{prompt:Rules}}\n{{prompt:Tone}}"}, 0, f"{DESK}:2:1: warning unknown_prompt"),
    ({RULES: "\n{{prompt:Tone}}"}, 0, f"{RULES}:2:1: warning unknown_prompt"),
    ({"prompts/rules.md": "Twice"}, 1, "error name_collision rules and Rules"),
    ({"prompts/v1.2.md": ""}, 1, "v1.2.md:1:1: error bad_name"),
    ({TONE: "Süß".encode("cp1252")}, 1, f"{TONE}:1:1: error encoding"),
    ({TONE: "Kind.\nBe\0"}, 1, f"{TONE}:2:3: error encoding"),
    ({"prompts/More.md.txt": ""}, 0, "More.md.txt:1:1: warning misplaced_file"),
    (
        {TONE: "x" * (limits().file_bytes // 2), DESK: "{{prompt:Rules}}\n" * 2},
        1,
        f"{DESK}:2:1: error prompt_too_big",
    ),
]


def test_push_and_check_report_a_fault_on_its_line(sync, check, tmp_path):
    for number, (files, expected, problem) in enumerate(FAULTS):
        folder = write(tmp_path / str(number), FILES | files)
        for status, out in (sync("push", folder, "--dry-run"), check(folder)):
            assert (status, out.count(problem)) == (expected, 1), out


def test_a_prompt_is_measured_with_the_agents_as_they_will_be(sync, folder):
    assert sync("push", write(folder, {DESK: "{{prompt:Rules}}" * 2}))[0] == 0
    shutil.rmtree(folder / "agents")
    status, out = sync("push", write(folder, {TONE: "x" * (limits().file_bytes // 2)}))
    assert status == 1 and f"{DESK}:1:17: error prompt_too_big" in out
    assert sync("push", write(folder, {DESK: "{{prompt:Rules}}"}))[0] == 0


def test_a_cycle_through_a_global_is_refused_unless_the_global_made_it(cast, sync, folder):
    assert sync("push", write(folder, {TONE: "{{prompt:Guardrails}}"}))[0] == 0
    save_function(platform_actor(cast.owner.user), pair=Pair("prompt.Guardrails", "{{prompt:Rules}}"))
    assert sync("push", folder)[0] == 0
    status, out = sync("push", write(folder, {TONE: "Kind.\n{{prompt:Guardrails}}"}))
    assert status == 1 and f"{TONE}:2:1: error prompt_cycle" in out


@pytest.mark.parametrize("path", ["", "prompts", TONE, "agents/desk", DESK])
def test_check_finds_the_folders_prompts_from_any_path(check, folder, path):
    status, out = check(folder / path)
    assert status == 0 and "0 errors, 0 warnings" in out
    write(folder, {TONE: "{{prompt:Rules}}"})
    assert "prompt_cycle" in check(folder / path)[1]


@pytest.mark.parametrize("beside", [{}, {"service.yaml": ""}, {"lib/words.py": ""}])
def test_check_needs_no_function_beside_the_prompts(check, tmp_path, beside):
    status, out = check(write(tmp_path, {TONE: "{{prompt:Tone of voice}}", **beside}))
    assert status == 1 and out.count("error prompt_cycle") == 1 and "1 prompt" in out


@pytest.mark.parametrize(
    "other",
    [
        {"prompts/review.prompt.md": ""},
        {"prompts/System.md": ""},
        {"prompts/loader.py": ""},
        {"prompts/old.md": "Süß".encode("cp1252")},
        {"prompts/nul-byte.md": "\0"},
        "a link",
    ],
)
def test_another_programs_prompts_are_left_alone(served, sync, check, tmp_path, other):
    files = {**files_of(make_pair()), DESK: "{{prompt:Tone}}", "prompts/system.md": "Theirs"}
    folder = write(tmp_path / "repo", files)
    if other == "a link":
        (folder / "prompts").symlink_to((folder / "prompts").rename(tmp_path / "shared"))
    else:
        write(folder, other)
    before = contents(folder / "prompts")
    assert check(folder)[0] == 0
    status, out = sync("push", folder, "--prune")
    assert status == 0 and "prompts:1:1: warning other_code" in out and prompts_in(stored(served)) == {}
    assert sync("pull", folder)[0] == 0

    served.api("PUT", "/prompts/Tone", json={"text": "Ours"}).raise_for_status()
    assert sync("push", folder, "--prune", "--force")[0] == 0
    assert prompts_in(stored(served)) == {"prompts/Tone.md": "Ours"}
    status, out = sync("pull", folder)
    assert status == 1 and "Nothing was written" in out and contents(folder / "prompts") == before


def test_a_mistake_beside_a_prompt_that_the_console_has_is_an_error(sync, tmp_path):
    folder = write(tmp_path / "repo", {**files_of(make_pair()), TONE: "Kind"})
    assert sync("push", folder)[0] == 0
    status, out = sync("push", write(folder, {"prompts/What?.md": ""}))
    assert status == 1 and "bad_name" in out and "other_code" not in out


def test_anothers_prompts_stop_neither_a_check_of_loose_files_nor_init(check, tmp_path):
    write(tmp_path, {**make_pair().files, "prompts/review.prompt.md": ""})
    assert check(tmp_path)[0] == 0 and check(tmp_path / "prompts")[0] == 1
    new = write(tmp_path / "new", {"prompts/system.md": ""})
    assert main(["init", str(new)]) == 0 and (new / "functions").is_dir()


def test_a_client_that_knows_no_prompts_neither_gets_nor_prunes_nor_unprotects_one(served, sync, folder):
    sync("push", folder)
    served.api("PUT", "/prompts/Rules", json={"text": "Edited"}).raise_for_status()
    files = served.api("GET", "/bundle?shared=true&service_file=true&libraries=true").json()["files"]
    assert prompts_in(files) == {}
    answer = served.api("PUT", "/bundle?prune=true&libraries=true", json={"files": files}).json()
    assert (answer["deleted"], answer["kept"]) == ([], []) and "replays" not in answer
    assert f"{RULES}:1:1: error edited_in_console" in sync("push", folder)[1]
    assert sync("pull", folder)[0] == 0 and not list(folder.rglob("*.mine"))

    files[RULES] = "Edited"
    assert served.api("PUT", "/bundle?prune=true", json={"files": files}).json()["deleted"] == [TONE]


def test_a_credential_in_a_prompt_is_named_on_its_way_out(cast, sync, folder):
    sync("push", write(folder, {TONE: "Kind.\nSee https://ann:hunter2pass@example.com/\n"}))
    assert f"{TONE}:2:1: warning credential" in sync("pull", folder)[1]
    assert TONE in cast.editor.page("/settings/folder/")


@pytest.mark.parametrize("top", ["", "shop/", "prompts/"])
def test_a_zip_carries_prompts(cast, top):
    data = zip_files({top + path: text for path, text in {**FILES, "prompts/README.md": ""}.items()})
    assert send(cast.editor, data, previewed=fingerprint(send(cast.editor, data))).status_code == 302
    assert prompts_in(unzip_files(exported(cast.editor))[0]) == prompts_in(FILES)


def test_a_zip_may_hold_only_prompts_with_names_in_unmarked_utf_8():
    data = zip_files({"prompts/Caf__.md": "Open"}).replace(b"Caf__", "Café".encode())
    assert unzip_files(data) == ({"prompts/Café.md": "Open"}, [])
