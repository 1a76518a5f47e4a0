"""`airscript push` and `pull` with --platform and --service, against the real server."""

import pytest

from functions_app.actions.actors import platform_actor
from functions_app.actions.agents import create_agent
from functions_app.actions.bundled_functions import load_bundled_functions
from functions_app.actions.functions import save_function
from functions_app.actions.variables import VariableChange, change_variables
from functions_app.formats.function.pair import Pair
from functions_app.models import AuditEntry, Service
from functions_app.queries.catalogue import find_function
from tests.support.cast import make_pair
from tests.support.library_folder import BYE, FILES, HI, WORDS, files_of, greeter
from tests.support.syncing import contents, stored, write

TONE = "prompts/Tone.md"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "globals"


@pytest.fixture
def platform(cast, sync, folder):
    """Runs a command on the platform's folder, which has been pulled and has gained some globals."""

    def platform(command, *options):
        return sync(command, folder, "--platform", *options, key=cast.platform_key)

    assert platform("pull")[0] == 0
    write(folder, {**FILES, TONE: "Be kind.\n"})
    assert platform("push")[0] == 0
    return platform


@pytest.fixture
def owner(cast):
    return platform_actor(cast.owner.user)


def test_the_globals_make_the_round_trip(cast, served, sync, platform, folder, owner):
    secret = VariableChange("crm_token", "s3cret-value", secret=True, hosts=["crm.example.com"])
    change_variables(owner, agent=None, changes=[VariableChange("region", "eu"), secret])
    save_function(cast.editor.actor, pair=make_pair("acmes_own"))
    assert platform("pull") == (0, "created service.yaml\nChanged 1 file.\n")
    files = contents(folder)
    assert {"functions/get_weather.py", WORDS, TONE} <= files.keys() and "functions/acmes_own.py" not in files
    assert b"region: eu" in files["service.yaml"] and b"crm_token" in files["service.yaml"]
    assert not any(b"s3cret" in text for text in files.values())
    assert platform("push", "--prune") == (0, "Changed 0 files.\n")
    assert sync("check", folder)[0] == 0 and sync("test", folder)[0] == 0

    write(folder, {"service.yaml": "variables: {city: Oslo}"})
    assert platform("push") == (0, "updated service.yaml\nChanged 1 file.\n")
    assert "city: Oslo" in served.platform("GET", "/bundle").json()["files"]["service.yaml"]
    assert stored(served).keys() == files_of(make_pair("acmes_own")).keys()
    assert "all globals" in cast.owner.get("/platform/audit/").text


def test_an_edit_in_the_console_needs_a_pull_of_the_platform(sync, platform, folder, owner, tmp_path):
    save_function(owner, pair=Pair("prompt.Tone", "Be brief.\n"))
    assert sync("pull", tmp_path / "acme")[0] == 0
    status, out = platform("push")
    assert status == 1 and "Tone.md:1:1: error edited_in_console" in out
    assert platform("pull") == (0, f"updated {TONE}\nChanged 1 file.\n")
    write(folder, {TONE: "Be kind.\n"})
    assert platform("push")[0] == 0


def test_a_first_push_needs_force_only_for_a_bundled_function_that_was_edited(cast, sync, folder, owner):
    write(folder, files_of(make_pair("get_weather")))
    options = ("push", folder, "--platform", "--prune", "--dry-run")
    status, out = sync(*options, key=cast.platform_key)
    assert status == 0 and "updated functions/get_weather.py" in out and "deleted functions/" in out
    save_function(owner, pair=make_pair("get_weather", "air.reply_to_llm('Edited')"))
    status, out = sync(*options, key=cast.platform_key)
    assert status == 1 and "get_weather.py:1:1: error edited_in_console" in out


def test_a_push_does_not_undo_an_upgrade_of_a_bundled_function(platform, folder, tmp_path):
    upgraded = make_pair("get_weather", "air.reply_to_llm('Upgraded')")
    load_bundled_functions(write(tmp_path / "release", files_of(upgraded)) / "functions")
    status, out = platform("push", "--prune")
    assert status == 0 and "get_weather.py:1:1: warning earlier_global" in out and "Changed 0 files" in out
    assert find_function(None, "get_weather").pair == upgraded
    assert "updated functions/get_weather.py" in platform("pull")[1]
    assert platform("push", "--prune") == (0, "Changed 0 files.\n")
    assert not list(folder.rglob("*.mine"))


@pytest.mark.parametrize("is_pruned", [False, True])
def test_only_force_ends_a_trial(platform, folder, owner, is_pruned):
    save_function(owner, pair=Pair("prompt.Tone", "On trial.\n"), trial=["acme"])
    save_function(owner, pair=make_pair("only_tried"), trial=["acme"])
    assert platform("pull") == platform("push", "--prune") == (0, "Changed 0 files.\n")
    write(folder, {TONE: "From git.\n"})
    if is_pruned:
        (folder / TONE).unlink()
    status, out = platform("push", "--prune")
    assert status == 1 and "error on_trial Tone is on trial in Acme" in out
    assert platform("push", "--prune", "--force", "--dry-run")[0] == 0
    assert find_function(None, "prompt.Tone").trial
    status, out = platform("push", "--prune", "--force")
    assert status == 0 and "warning on_trial" in out
    texts = [find_function(service, "prompt.Tone") for service in Service.objects.all()]
    assert [each and each.pair.code for each in texts] == [None if is_pruned else "From git.\n"] * 2
    assert find_function(None, "only_tried").trial


def test_a_forced_push_releases_a_global_that_was_only_a_trial(cast, platform, folder, owner):
    save_function(owner, pair=make_pair("fresh"), trial=["acme"])
    create_agent(cast.editor.actor, name="Desk", functions=["fresh"])
    write(folder, files_of(make_pair("fresh")))
    assert platform("push")[0] == 1 and platform("push", "--force")[0] == 0
    assert find_function(cast.stranger.actor.service, "fresh").pair == make_pair("fresh")
    assert cast.editor.actor.service.agents.get().attachments.count() == 1


def test_a_service_pulls_only_the_text_of_a_library_that_it_runs(cast, sync, platform, owner, tmp_path):
    tried = HI + "# On trial\n"
    save_function(owner, pair=Pair("lib.words", tried), trial=["acme"])
    for person, text in ((cast.admin, tried), (cast.stranger, HI)):
        slug = person.actor.service.slug
        save_function(person.actor, pair=greeter("ours"))
        options = (tmp_path / slug, "--service", slug)
        assert sync("pull", *options, key=cast.platform_key)[0] == 0
        assert (tmp_path / slug / WORDS).read_text() == text
        assert sync("push", *options, "--prune", key=cast.platform_key) == (0, "Changed 0 files.\n")
    write(tmp_path / "globex", {WORDS: tried})
    assert f"created {WORDS}" in sync("push", *options, key=cast.platform_key)[1]


@pytest.mark.parametrize("words", [HI + "BYE = 'Gone'\n", HI])
def test_a_push_vets_the_services_importers_and_none_can_veto_it(cast, platform, folder, words):
    write(folder, {WORDS: HI + "BYE = 'Bye'\n"})
    assert platform("push")[0] == 0
    pair = make_pair("part", "air.reply_to_llm(BYE)")
    tests = "- {name: says bye, expect: {reply: Bye}}"
    code = f"from lib.words import BYE\n{pair.code}"
    save_function(cast.stranger.actor, pair=Pair("part", code, pair.definition, tests))
    write(folder, {WORDS: words})
    status, out = platform("push")
    assert status == 1 and "break the console's part" in out and "In Globex" in out
    assert platform("push", "--ignore-failed-tests")[0] == 0
    assert AuditEntry.objects.filter(action="library.ignore_failed_tests", service__slug="globex").exists()


def test_a_global_function_is_tested_with_each_services_copy_of_a_library(cast, platform, folder):
    save_function(cast.stranger.actor, pair=Pair("lib.words", BYE), ignore_failed_tests=True)
    write(folder, files_of(greeter("welcome")))
    status, out = platform("push")
    assert status == 1 and "welcome.tests.yaml:1:1: error test_failed In Globex" in out


def test_prune_says_who_loses_what_and_a_bundled_global_stays_away(cast, platform, folder):
    create_agent(cast.editor.actor, name="Desk", prompt="{{prompt:tone}}", functions=["get_weather"])
    for file in [folder / TONE, *folder.glob("functions/get_weather.*")]:
        file.unlink()
    for options in (["--dry-run"], []):
        status, out = platform("push", "--prune", *options)
        assert status == 0 and "In Acme, these lose get_weather: Desk." in out
        assert "In Acme, these lose Tone: Desk." in out and "Globex" not in out
    load_bundled_functions()
    assert find_function(None, "get_weather") is None and platform("pull") == (0, "Changed 0 files.\n")


def test_warnings_on_one_line_come_in_a_fixed_order(cast, platform, folder):
    for person in (cast.stranger, cast.editor):
        create_agent(person.actor, name="Desk", prompt="{{prompt:Tone}}")
    (folder / TONE).unlink()
    out = platform("push", "--prune", "--dry-run")[1]
    assert out.index("In Acme, these lose") < out.index("In Globex, these lose")


def test_prune_deletes_no_library_that_a_service_imports(cast, platform, folder):
    save_function(cast.stranger.actor, pair=greeter("ours"))
    for path in FILES:
        (folder / path).unlink()
    status, out = platform("push", "--prune", "--force", "--ignore-failed-tests")
    assert status == 1 and "lib.crm cannot be deleted: it is imported by ours in Globex" in out


def test_a_cycle_in_a_service_is_a_warning(cast, platform, folder):
    save_function(cast.stranger.actor, pair=Pair("prompt.Ours", "{{prompt:Tone}}"))
    write(folder, {TONE: "{{prompt:Ours}}"})
    status, out = platform("push")
    assert status == 0 and "warning prompt_cycle In Globex" in out


def test_a_services_folder_is_not_the_platforms(platform, folder):
    write(folder, {"agents/desk/prompt.md": "Hello", **files_of(make_pair("private"))})
    before = contents(folder)
    status, out = platform("push", "--force")
    assert status == 1 and "it is a service's" in out and find_function(None, "private") is None
    status, out = platform("pull")
    assert status == 2 and "it is a service's" in out and contents(folder) == before


@pytest.mark.parametrize("command", ["push", "pull"])
def test_a_wrong_key_or_slug_is_explained(cast, served, sync, tmp_path, capsys, command):
    folder = write(tmp_path / "repo", files_of(make_pair()))
    for key, options, advice in [
        (cast.platform_key, [], "Add --service SLUG, or --platform"),
        (cast.platform_key, ["--service", "initech"], "Check --service initech"),
        (cast.manage_key, ["--service", "globex"], "Check --service globex"),
        (cast.manage_key, ["--platform"], "or leave out --platform"),
    ]:
        status, out = sync(command, folder, *options, key=key)
        assert status == 1 and advice in out
    for options in (["--platform", "--service", "acme"], ["--service", ""], ["--service", "Café Ltd"]):
        with pytest.raises(SystemExit, match="2"):
            sync(command, folder, *options)
        assert "--service" in capsys.readouterr().err.splitlines()[-1]
    assert stored(served) == {} and sync(command, folder, "--service", "acme")[0] == 0
