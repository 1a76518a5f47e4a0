"""`airscript backup` and `airscript restore`."""

import gzip
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.api_agent import call, offer
from tests.support.deployment import (
    SECRET,
    Load,
    Remote,
    assert_kept,
    assert_refused,
    bootstrap,
    sender,
    set_secret,
)
from tests.support.live import Console


def query(path, sql):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        return database.execute(sql).fetchall()


@pytest.fixture
def serving(web_server, start_console, sqlite):
    web = web_server()
    console = start_console(**sqlite)
    remote = Remote(console.url, bootstrap(console))
    offer(remote, sender(web))
    set_secret(remote)
    return console, remote, web


def test_a_backup_taken_under_load_restores_whole_on_another_machine(serving, sqlite, tmp_path):
    (console, remote, web), file = serving, tmp_path / "Montag früh #1?.sqlite3"
    remote.api("POST", "/knowledge", json={"title": "Refunds", "text": "Five days."}).raise_for_status()
    remote.sign_in()
    with Load(remote, "send").running() as load:
        runs, saves = list(load.runs), list(load.saves)
        assert console.run("backup", str(file)).returncode == 0
    assert load.failures == [] and file.stat().st_mode & 0o777 == 0o600
    hidden = [
        SECRET,
        (console.data / "vault.keys").read_text().strip(),
        remote.client.cookies["airscript_session"],
    ]
    assert [text for text in hidden if text.encode() in file.read_bytes()] == []
    # Each of these pairs is written in one transaction.
    assert query(file, "SELECT count(*) FROM functions_app_run") == query(
        file, "SELECT sum(calls) FROM functions_app_runtotal WHERE agent = '' AND function = ''"
    )
    assert query(file, "PRAGMA foreign_key_check") == []
    assert query(file, "SELECT * FROM functions_app_lease") == []

    other = Console(tmp_path / "other", **sqlite)
    restored = other.run("restore", str(file))
    assert (restored.returncode, "key is missing for 1" in restored.stderr) == (0, True)
    assert not (other.data / "vault.keys").exists()
    shutil.copy(console.data / "vault.keys", other.data)
    other.start()
    try:
        there = Remote(other.url, remote.key)
        assert_kept(there, runs, saves)
        assert call(there, "send")["ok"] and web.requests[-1].json() == SECRET
        there.sign_in()
        assert "Five days." in there.client.get(f"{there.url}/s/acme/knowledge/?q=refund").text
    finally:
        other.stop()


def test_a_backup_from_before_a_rotation_opens_and_a_restore_can_be_undone(serving):
    console, remote, web = serving
    assert console.run("backup", "before").returncode == console.run("rotate-key").returncode == 0
    set_secret(remote, "a-later-value")
    assert_refused(console.run("restore", "before"), 2, "Stop it first")
    # Killed, so that the last save is still in the database's log.
    console.process.kill()
    console.process.communicate()

    def value_after_restoring(file):
        done = console.run("restore", file)
        assert (done.returncode, done.stderr) == (0, "")
        console.start()
        assert call(remote, "send")["ok"]
        console.stop()
        return web.requests[-1].json()

    assert value_after_restoring("before") == SECRET
    assert value_after_restoring(*console.data.glob("replaced-*/console.sqlite3")) == "a-later-value"


def test_bad_files_and_places_are_refused_and_change_nothing(tmp_path, sqlite):
    console, good = Console(tmp_path, **sqlite), tmp_path / "good"
    database = console.data / "console.sqlite3"
    assert_refused(console.run("backup", "good"), 2, "There is no console in")
    bootstrap(console)
    assert console.run("backup", "good").returncode == 0
    whole, before = good.read_bytes(), database.read_bytes()

    for name, content in {
        "packed": gzip.compress(whole),
        "cut": whole[: len(whole) // 2],
        "newer": whole,
    }.items():
        (tmp_path / name).write_bytes(content)
    query(
        tmp_path / "newer", "INSERT INTO django_migrations (app, name, applied) VALUES ('vault', '0999', '')"
    )
    query(tmp_path / "foreign", "CREATE TABLE notes (text)")
    for name, status, reason in [
        ("absent", 2, "No such file"),
        ("packed", 1, "unpack it"),
        ("cut", 1, "malformed"),
        ("newer", 1, "Upgrade this one first"),
        ("foreign", 1, "another program"),
    ]:
        assert_refused(console.run("restore", name), status, reason)
    for name, reason in [
        (database, "own files"),
        ("packed", "not an earlier backup"),
        ("no/folder", "Cannot write"),
    ]:
        assert_refused(console.run("backup", name), 2, reason)
    assert database.read_bytes() == before and not list(console.data.glob("replaced-*"))

    database.write_bytes(b"\xff" * 4096)
    assert_refused(console.run("backup", "good"), 1, "No backup was written")
    assert good.read_bytes() == whole
    assert console.run("restore", "good").returncode == 0
    assert query(database, "SELECT slug FROM functions_app_service") == [("acme",)]


def test_a_backup_replaces_only_a_backup_and_only_with_a_console(tmp_path, sqlite):
    console, other = Console(tmp_path, migrated=True, **sqlite), Console(tmp_path / "other", **sqlite)
    bootstrap(console)
    assert [console.run("backup", "good").returncode for _ in range(2)] == [0, 0]
    whole = (tmp_path / "good").read_bytes()
    # Any command leaves an empty database in a mistyped folder.
    other.run("rotate-key")
    assert_refused(other.run("backup", tmp_path / "good"), 2, "There is no console in")
    assert (tmp_path / "good").read_bytes() == whole

    bootstrap(other)
    query(tmp_path / "foreign", "CREATE TABLE notes (text)")
    for file in (tmp_path / "foreign", other.data / "console.sqlite3"):
        before = file.read_bytes()
        assert_refused(console.run("backup", file), 2, "not an earlier backup")
        assert file.read_bytes() == before
