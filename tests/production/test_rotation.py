"""`airscript rotate-key`, beside a running server."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.utils.timezone import now

from console.serving import reporting_keys
from functions_app.actions.actors import OPERATOR
from functions_app.actions.errors import Conflict
from functions_app.actions.vault import rotate_key
from tests.support.api_agent import call, eventually, offer
from tests.support.deployment import SECRET, Load, Remote, assert_refused, bootstrap, sender, set_secret
from tests.support.live import Console
from vault import holders, rotation
from vault.keyfiles import new_key, prepend_key
from vault.models import KeyHolder, Secret
from vault.store import reveal, store

MANY = 600
FILL = f"""
from django.db import transaction
from vault.store import store
with transaction.atomic():
    for number in range({MANY}):
        store(f"filler/{{number}}", f"value {{number}}")
"""
CHECK = """
from vault.models import Secret
from vault.status import key_uses
from vault.store import reveal
for secret in Secret.objects.filter(owner__startswith="filler/"):
    assert reveal(secret.owner, secret) == secret.owner.replace("filler/", "value ")
print(*[key.values for key in key_uses()])
"""
# The real command, which is killed as it is about to write its 300th value.
KILLED_HALF_WAY = """
import itertools, os, signal
from console.cli import main
from django.db import connection
writes = itertools.count(1)
def watch(execute, sql, *rest):
    if sql.startswith('UPDATE "vault_secret"') and next(writes) == 300:
        os.kill(os.getpid(), signal.SIGKILL)
    return execute(sql, *rest)
with connection.execute_wrapper(watch):
    main(["rotate-key"])
"""


def shell(console, code):
    return console.run("manage", "shell", "--no-imports", "--command", code)


def values_by_key(console):
    """Newest key first, having opened every one."""
    done = shell(console, CHECK)
    assert done.returncode == 0, done.stderr
    return [int(number) for number in done.stdout.split()]


def test_a_rotation_killed_half_way_leaves_every_secret_readable(web_server, start_console):
    web = web_server()
    console = start_console()
    remote = Remote(console.url, bootstrap(console))
    offer(remote, sender(web))
    set_secret(remote)
    shell(console, FILL)
    assert shell(console, KILLED_HALF_WAY).returncode == -9
    assert values_by_key(console) == [299, MANY + 1 - 299]
    with Load(remote, "send").running() as load:
        assert console.run("rotate-key").returncode == 0
    assert (load.failures, {request.json() for request in web.requests}) == ([], {SECRET})
    assert values_by_key(console) == [MANY + 1, 0, 0]
    assert (console.data / "vault.keys").stat().st_mode & 0o777 == 0o600


def test_keys_from_the_environment_rotate_once_every_server_has_the_new_one(web_server, start_console):
    web, old, new = web_server(), new_key(), new_key()
    console = start_console(AIRSCRIPT_VAULT_KEYS=old)
    remote = Remote(console.url, bootstrap(console))
    offer(remote, sender(web))
    set_secret(remote)
    assert_refused(console.run("rotate-key"), 2, "put it first")
    assert_refused(console.run("rotate-key", AIRSCRIPT_VAULT_KEYS=""), 2, "set it for this command too")
    assert_refused(
        console.run("rotate-key", "--replace-lost-key", AIRSCRIPT_VAULT_KEYS=""), 1, "would not get it"
    )
    assert_refused(console.run("rotate-key", AIRSCRIPT_VAULT_KEYS=f"{new},{old}"), 1, "lacks the newest key")
    assert call(remote, "send")["ok"]

    console.stop()
    console.env["AIRSCRIPT_VAULT_KEYS"] = f"{new},{old}"
    console.start()
    done = console.run("rotate-key")
    assert (done.returncode, new in done.stdout, old in done.stdout) == (0, False, False)
    assert values_by_key(console) == [1, 0]
    assert call(remote, "send")["ok"] and web.requests[-1].json() == SECRET
    assert not (console.data / "vault.keys").exists()


def test_a_folder_without_a_console_is_not_taken_for_an_empty_one(tmp_path):
    assert_refused(Console(tmp_path).run("rotate-key"), 2, "There is no console in")


def test_a_value_saved_during_a_rotation_is_not_overwritten(db, settings, tmp_path, monkeypatch):
    settings.VAULT_KEY_FILE = tmp_path / "vault.keys"
    store("a/1", "before")
    monkeypatch.setattr(rotation, "reveal", lambda *found: (reveal(*found), store("a/1", "meanwhile"))[0])
    assert rotate_key(OPERATOR).moved == 0
    assert reveal("a/1", Secret.objects.get()) == "meanwhile"


def test_a_rotation_goes_past_a_value_that_it_cannot_read(db, settings, tmp_path):
    settings.VAULT_KEY_FILE = tmp_path / "vault.keys"
    altered, _ = store("a/1", "one"), store("a/2", "two")
    Secret.objects.filter(pk=altered.pk).update(ciphertext=b"x" * 40)
    done = rotate_key(OPERATOR)
    assert (done.moved, done.unreadable, Secret.objects.count()) == (1, 1, 2)


def test_a_server_counts_for_as_long_as_it_reports(transactional_db, settings, tmp_path, monkeypatch):
    settings.VAULT_KEY_FILE = tmp_path / "vault.keys"
    monkeypatch.setattr(holders, "REPORT_SECONDS", 0.02)
    with holders.holding_keys("alive:8000"), reporting_keys("alive:8000"):
        KeyHolder.objects.create(name="killed:8000", key_file="elsewhere", seen_at=now())
        with pytest.raises(Conflict, match="killed:8000"):
            rotate_key(OPERATOR)
        KeyHolder.objects.update(seen_at=now() - 2 * holders.SILENCE)
        key_id = rotate_key(OPERATOR).key_id
        eventually(lambda: [each.key_ids for each in holders.running_holders()] == [[key_id]])
    assert not holders.running_holders()


def test_keys_added_at_once_are_all_kept_also_behind_a_link(tmp_path):
    real, link = tmp_path / "mounted.keys", tmp_path / "vault.keys"
    real.write_text(f"# The first key\n{new_key()}")
    link.symlink_to(real)
    before = real.read_text()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(prepend_key, [link] * 8))
    assert link.is_symlink() and real.read_text().endswith(before)
    assert len(set(real.read_text().removesuffix(before).split())) == 8


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_key_file_that_root_writes_stays_readable_to_the_server(tmp_path):
    os.chown(tmp_path, 4321, 4321)
    prepend_key(tmp_path / "vault.keys")
    assert (tmp_path / "vault.keys").stat().st_uid == 4321
