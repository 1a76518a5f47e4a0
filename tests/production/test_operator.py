"""Slips that an operator makes, and the commands that the docs give."""

import os
import re
import shlex
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import fields

import pytest

from console.environment import SETTINGS, secret_key
from functions_app.limits import Limits
from tests.support import postgres
from tests.support.api_agent import call, offer
from tests.support.cast import PASSWORD
from tests.support.deployment import Remote, assert_refused, bootstrap, sender, set_secret
from tests.support.live import AIRSCRIPT, EMAIL, Console, require
from tests.support.paths import DOCS
from tests.support.servers import Reply
from tests.support.visiting import NEW_PASSWORD, shown_link


def test_a_mistyped_name_and_a_weak_secret_key_are_warned_of(start_console):
    console = start_console(
        AIRSCRIPT_DATABSE_URL="hush",
        AIRSCRIPT_LIMIT_CALL_SECOND="5",
        AIRSCRIPT_LIMIT_MAILS="5",
        AIRSCRIPT_SECRET_KEY="FIRST_KEY",
    )
    assert "AIRSCRIPT_DATABSE_URL is not a setting. Did you mean AIRSCRIPT_DATABASE_URL?" in console.log
    assert "AIRSCRIPT_LIMIT_CALL_SECOND is not a setting" in console.log
    assert "AIRSCRIPT_SECRET_KEY is short" in console.log
    assert [text for text in ("hush", "FIRST_KEY", "MAILS") if text in console.log] == []


def test_the_docs_list_every_setting_and_limit():
    environment, limits = (DOCS / "settings.md").read_text().split("## Environment")[1].split("## Limits")
    assert set(re.findall(r"`AIRSCRIPT_(\w+)`", environment)) == set(SETTINGS)
    assert set(re.findall(r"^\| `(\w+)`", limits, re.M)) == {each.name.upper() for each in fields(Limits)}


def test_a_secret_key_is_the_same_with_its_files_line_end(monkeypatch, tmp_path):
    on_file = secret_key(tmp_path)
    monkeypatch.setenv("AIRSCRIPT_SECRET_KEY", f"{on_file}\r\n")
    assert secret_key(tmp_path / "elsewhere") == on_file


def test_an_old_version_refuses_a_migrated_database(tmp_path, sqlite):
    console = Console(tmp_path, migrated=True, **sqlite)
    bootstrap(console)
    with closing(sqlite3.connect(console.data / "console.sqlite3", isolation_level=None)) as database:
        database.execute("INSERT INTO django_migrations (app, name, applied) VALUES ('vault', '0999', '')")
    for command in (["bootstrap", "--email", EMAIL, "--service", "acme"], ["rotate-key"]):
        assert_refused(console.run(*command), 2, "from a newer version")


def test_a_failing_page_does_not_log_the_link_that_led_to_it(start_console, web_server):
    provider = web_server(allowed=False)
    provider.route("/.well-known/openid-configuration", Reply("down", 503))
    oidc = {"ISSUER": provider.url, "CLIENT_ID": "console", "CLIENT_SECRET": "hush"}
    console = start_console(**{f"AIRSCRIPT_OIDC_{name}": value for name, value in oidc.items()})
    admin = Remote(console.url, bootstrap(console))
    admin.sign_in()
    link = shown_link(
        admin.submit("/s/acme/settings/members/invite/", {"email": "a@example.com", "role": 20})
    )
    assert Remote(console.url, None).submit(link, {"single_sign_on": "1"}).status_code == 502
    assert "Bad Gateway: /invitations/" in console.log and link not in console.log


def test_the_only_admin_gets_a_new_password_on_the_server(start_console):
    console = start_console()
    remote = Remote(console.url, bootstrap(console))
    typing(f"{NEW_PASSWORD}\n" * 2, [*AIRSCRIPT, "manage", "changepassword", EMAIL], env=console.env)
    assert [remote.sign_in(password=each).status_code for each in (PASSWORD, NEW_PASSWORD)] == [200, 302]


def test_a_lost_key_is_replaced_on_the_server(start_console, web_server):
    web = web_server()
    console = start_console()
    remote = Remote(console.url, bootstrap(console))
    offer(remote, sender(web))
    set_secret(remote)
    (console.data / "vault.keys").unlink()
    assert_refused(console.run("rotate-key"), 2, "--replace-lost-key")
    assert_refused(console.run("rotate-key", "--replace-lost-key"), 1, "cannot be decrypted: 1")
    set_secret(remote, "entered-again")
    assert call(remote, "send")["ok"] and web.requests[-1].json() == "entered-again"


def test_the_docs_commands_make_a_database_that_serves(tmp_path):
    require(postgres.programs(), "PostgreSQL")
    server = postgres.shared_postgres()
    server.start()
    env = {**os.environ, "PGHOST": str(server.folder), "PGPORT": "5432", "PGUSER": "admin"}
    commands = re.findall("^sudo -u postgres (.*)", (DOCS / "deployment.md").read_text(), re.M)
    for command in commands:
        program, *arguments = shlex.split(command.replace("airscript", "documented"))
        typing("typed\n" * 2, [postgres.programs() / program, *arguments], env=env)
    url = f"postgresql://documented:typed@/documented?host={server.folder}&port=5432"
    assert bootstrap(Console(tmp_path, AIRSCRIPT_DATABASE_URL=url))


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_keys_that_roots_command_makes_are_readable_to_the_server(tmp_path):
    os.chown(tmp_path, 4321, 4321)
    secret_key(tmp_path)
    assert (tmp_path / "secret.key").stat().st_uid == 4321


def typing(text, command, env):
    """Without a terminal, a prompt for a password reads standard input."""
    done = subprocess.run(
        command, input=text, env=env, text=True, capture_output=True, start_new_session=True
    )
    assert done.returncode == 0, done
