"""`airscript push` and `pull`, against the real server."""

import shutil

import pytest

from functions_app.models import AuditEntry
from tests.support.api_desk import Desk
from tests.support.cast import make_pair
from tests.support.paths import EXAMPLES
from tests.support.syncing import contents, stored
from tests.support.yaml_entries import builtin

EXAMPLE = EXAMPLES / "receptionist"
AGENT = "agents/receptionist"
BOOK = f"{AGENT}/steps/book/functions.yaml"


@pytest.fixture
def folder(tmp_path):
    """The example, without the functions that need a connection."""
    shutil.copytree(EXAMPLE, tmp_path / "repo")
    (tmp_path / "repo" / BOOK).write_text("[] # until Cal.com is connected, in Zürich\n")
    return tmp_path / "repo"


def write(folder, pair):
    for name, text in pair.files.items():
        (folder / "functions" / name).write_text(text)


def test_pull_push_elsewhere_and_pull_gives_the_same_bytes(cast, served, sync, folder, tmp_path, calcom):
    for key in (served.key, cast.stranger_key):
        assert sync("push", folder, key=key)[0] == 0
        served.api("POST", f"/{AGENT}/connections", key=key, json=calcom.connection()).raise_for_status()
    assert sync("push", EXAMPLE)[0] == 0
    original = served.api("GET", "/functions/lookup_order").json()
    served.api(
        "PUT",
        "/functions/lookup_order",
        json={"code": original["code"] + "# ours", "definition": original["definition"]},
    )
    for name, value in (("shop", "no: Zürich\n#1"), ("api_key", "hush-4f9a71")):
        served.api("PUT", f"/{AGENT}/variables/{name}", json={"value": value})

    assert sync("pull", tmp_path / "one")[0] == 0
    assert sync("push", tmp_path / "one", key=cast.stranger_key)[0] == 0
    assert sync("pull", tmp_path / "two", key=cast.stranger_key)[0] == 0
    pulled = contents(tmp_path / "one")
    assert pulled == contents(tmp_path / "two") and "functions/lookup_order.tests.yaml" in pulled
    assert all(pulled[path] == data for path, data in contents(EXAMPLE).items() if "config" not in path)
    assert not any(
        b"hush-4f9a71" in data or b"api_key:" in data.replace(b"orders_api_key", b"")
        for data in pulled.values()
    )
    assert sync("push", tmp_path / "one") == (0, "Changed 0 files.\n")


def test_one_bad_file_changes_nothing_and_every_problem_is_listed(served, sync, folder):
    shutil.copy(EXAMPLE / BOOK, folder / BOOK)
    write(folder, make_pair("broken", "import os"))
    write(folder, make_pair("failing"))
    (folder / "functions/failing.tests.yaml").write_text("- {name: t, expect: {reply: bye}}")
    (folder / f"{AGENT}/prompt.md").write_bytes("Zürich".encode("cp1252"))
    (folder / "agents/other").mkdir()
    (folder / "agents/other/config.yaml").write_text("functions: [broken, nothing]")
    status, out = sync("push", folder)
    assert status == 1 and stored(served) == {} and not AuditEntry.objects.filter(action="function.save")
    for problem in (
        "broken.py:2",
        "test_failed",
        "not UTF-8",
        "no Cal.com connection",
        "yaml:1:21: error unknown_f",
    ):
        assert problem in out


def test_a_dry_run_says_what_would_change(served, sync, folder):
    status, out = sync("push", folder, "--dry-run")
    assert (
        status == 0 and f"created {BOOK}" in out and "Would change 11 files" in out and stored(served) == {}
    )


def test_a_failed_test_stops_a_push_unless_that_is_overridden(sync, folder):
    (folder / "functions/confirm_email.tests.yaml").write_text("- name: lacks its argument")
    assert sync("push", folder, "--force")[0] == 1
    assert sync("push", folder, "--ignore-failed-tests")[0] == 0
    assert AuditEntry.objects.filter(action="function.ignore_failed_tests").count() == 1


def test_only_prune_deletes(served, sync, folder):
    write(folder, make_pair())
    (folder / "functions/confirm_email.tests.yaml").write_text("- {name: t, args: {email: x}}")
    (folder / "agents/other").mkdir()
    (folder / "agents/other/prompt.md").write_text("Hi")
    sync("push", folder)
    before = stored(served)
    for path in (
        "functions/greet.py",
        "functions/greet.function",
        "functions/confirm_email.tests.yaml",
        f"{AGENT}/prompt.md",
    ):
        (folder / path).unlink()
    for path in ("agents/other", f"{AGENT}/steps/book"):
        shutil.rmtree(folder / path)
    config = folder / AGENT / "config.yaml"
    config.write_text(config.read_text().replace("  - slug: book\n", ""))

    status, out = sync("push", folder)
    assert status == 0 and "kept    functions/greet.py" in out and stored(served) == before
    assert sync("push", folder, "--prune")[0] == 0 and stored(served).keys() == contents(folder).keys()


def test_pruning_with_an_empty_folder_needs_force(served, sync, folder, tmp_path):
    sync("push", folder)
    (tmp_path / "empty").mkdir()
    assert sync("push", tmp_path / "empty")[0] == 2
    assert "would delete them all" in sync("push", tmp_path / "empty", "--prune")[1] and stored(served)


def test_an_edit_in_the_console_is_overwritten_only_after_a_pull_or_by_force(served, sync, folder, tmp_path):
    phone = Desk(served, "receptionist")
    sync("push", folder)
    for way_out in (["--force"], []):
        phone.put(prompt="Edited in the console.")
        status, out = sync("push", folder)
        assert status == 1 and "prompt.md:1:1: error edited_in_console" in out
        assert stored(served)[f"{AGENT}/prompt.md"] == "Edited in the console."
        if not way_out:
            sync("pull", tmp_path / "elsewhere")
        assert sync("push", folder, *way_out)[0] == 0


def test_values_filled_in_the_console_survive_a_push_and_do_not_hold_it_up(served, sync, folder):
    sync("push", folder)
    for name, setting in (("shop", {"value": "Leeds"}), ("hook", {"value": "hush-4f9a71", "secret": True})):
        served.api("PUT", f"/{AGENT}/variables/{name}", json=setting)
    config = folder / AGENT / "config.yaml"
    config.write_text(config.read_text().replace("Receptionist", "Front desk") + "variables: {hook: plain}\n")
    status, out = sync("push", folder)
    assert status == 0 and "a push never changes one" in out
    values = {each["name"]: each for each in served.api("GET", f"/{AGENT}/variables").json()["items"]}
    assert (values["shop"]["value"], values["hook"]["secret"], values["hook"]["is_set"]) == (
        "Leeds",
        True,
        True,
    )
    assert "The variable shop" in sync("push", folder, "--prune")[1]


def test_a_pull_removes_what_the_console_deleted_but_no_local_work(served, sync, folder):
    for name in ("old", "reworked"):
        write(folder, make_pair(name))
    sync("push", folder)
    for name in ("old", "reworked"):
        served.api("DELETE", f"/functions/{name}")
    write(folder, make_pair("reworked", "pass"))
    write(folder, make_pair("unpushed"))
    (folder / "README.md").write_text("Ours")
    assert "edited_in_console" in sync("push", folder)[1]
    sync("pull", folder)
    left = contents(folder)
    assert "functions/old.py" not in left and {
        "functions/reworked.py",
        "functions/unpushed.py",
        "README.md",
    } <= set(left)


def test_every_checkout_learns_of_a_deletion_and_none_loses_its_own_work(served, sync, folder, tmp_path):
    write(folder, make_pair("old"))
    sync("push", folder)
    second = shutil.copytree(folder, tmp_path / "second")
    served.api("DELETE", "/functions/old")
    Desk(served, "receptionist").put(prompt="From the console.")
    assert sync("pull", folder)[0] == 0 and not list(folder.rglob("*.mine"))

    for typed in (b"Mine", b"Z\xfcrich"):
        (second / AGENT / "prompt.md").write_bytes(typed)
        assert "prompt.md (your text is now prompt.md.mine" in sync("pull", second)[1]
    kept = {f"{AGENT}/prompt.md.mine": b"Mine", f"{AGENT}/prompt.md.mine1": b"Z\xfcrich"}
    assert contents(second) == {**contents(folder), **kept} and "functions/old.py" not in contents(second)
    assert sync("push", second) == (0, "Changed 0 files.\n")


def test_a_pull_that_cannot_write_has_fetched_nothing(served, sync, folder, tmp_path):
    sync("push", folder)
    Desk(served, "receptionist").put(prompt="From the console.")
    (tmp_path / "blocked").mkdir()
    (tmp_path / "blocked" / "agents").touch()
    assert sync("pull", tmp_path / "blocked")[0] == 1
    assert "edited_in_console" in sync("push", folder)[1]
    assert served.api("GET", "/bundle").json().keys() == {"files"}


def test_a_part_of_an_agent_is_checked_with_the_steps_that_it_keeps(sync, folder, tmp_path):
    sync("push", folder)
    part = tmp_path / "part" / AGENT
    part.mkdir(parents=True)
    (part / "functions.yaml").write_text(builtin("skip", "proceed", "book"))
    assert sync("push", tmp_path / "part")[0] == 0
    assert "unknown_step" in sync("push", tmp_path / "part", "--prune")[1]


def test_pruning_warns_of_secrets_and_a_warning_does_not_let_an_empty_folder_through(served, sync, folder):
    sync("push", folder)
    served.api("PUT", f"/{AGENT}/variables/api_key", json={"value": "hush-4f9a71"})
    stray = served.api("PUT", "/bundle?prune=true", json={"files": {"greet.function": ""}})
    assert stray.status_code == 422 and stored(served)
    shutil.rmtree(folder / "agents")
    assert "warning secrets_deleted" in sync("push", folder, "--prune", "--dry-run")[1]


def test_a_pull_writes_through_no_link(sync, folder, tmp_path):
    sync("push", folder)
    (folder / BOOK).unlink()
    (folder / BOOK).symlink_to(tmp_path / "outside")
    assert sync("pull", folder)[0] == 1 and not (tmp_path / "outside").exists()


def test_a_checkout_with_other_line_ends_is_no_change(sync, folder):
    sync("push", folder)
    for path, data in contents(folder).items():
        (folder / path).write_bytes(b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"))
    assert sync("push", folder) == (0, "Changed 0 files.\n")


def test_a_push_may_be_larger_than_other_requests(served):
    files = {f"agents/a{number}/prompt.md": "x" * 250_000 for number in range(10)}
    assert len(served.api("PUT", "/bundle", json={"files": files}).json()["created"]) == 20


def test_a_wrong_key_or_address_is_a_message(cast, sync, folder, web_server, monkeypatch):
    assert "scope `manage`" in sync("push", folder, key=cast.call_key)[1]
    assert sync("pull", folder, key="")[0] == 2
    server = web_server()
    server.route("*", {"files": {"../escape.py": "x"}})
    monkeypatch.setenv("AIRSCRIPT_URL", server.url)
    assert "Nothing was written" in sync("pull", folder)[1]
    server.route("*", "<html>")
    assert "not the console's" in sync("pull", folder)[1]


def test_a_proxy_is_gone_around_only_for_no_proxy(sync, web_server, tmp_path, proxy_variables):
    proxy = web_server()
    socks = f"socks5://{proxy.address}"
    for beside in [{}, {"ALL_PROXY": socks}]:
        proxy_variables(HTTP_PROXY=proxy.address, **beside)
        assert sync("pull", tmp_path)[0] == 1
        assert "/api/v1/bundle" in proxy.requests.pop().target
    for address, said in [(socks, "needs the package socksio"), ("ftp://me:hush@127.0.0.1", "holds no http")]:
        proxy_variables(ALL_PROXY=address)
        status, output = sync("pull", tmp_path)
        assert status == 1 and said in output and "hush" not in output
    for exemption in ["127.0.0.0/8", "localhost,*", "http://127.0.0.1"]:
        proxy_variables(HTTP_PROXY=proxy.url, NO_PROXY=exemption)
        assert sync("pull", tmp_path)[0] == 0
    proxy_variables(ALL_PROXY=socks, NO_PROXY="127.0.0.1")
    assert sync("pull", tmp_path)[0] == 0
    assert proxy.requests == []
