"""What is particular to serving from PostgreSQL."""

import re
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db.utils import ConnectionHandler
from psycopg.conninfo import conninfo_to_dict

from console.databases import POOL, database_settings
from functions_app.limits import SettingError
from tests.support import postgres
from tests.support.api_agent import call, eventually, offer
from tests.support.deployment import SECRET, Remote, assert_refused, bootstrap, sender, set_secret
from tests.support.live import Console, database_for
from tests.support.paths import DOCS


def test_the_url_is_read_as_libpq_reads_it(monkeypatch, tmp_path):
    monkeypatch.setenv("AIRSCRIPT_DATABASE_URL", " postgres://me:a+b%40c@[::1]:6543/calls?sslmode=require\n")
    found = database_settings(tmp_path)
    parts = [found[name] for name in ("USER", "PASSWORD", "HOST", "PORT", "NAME")]
    assert (parts, found["OPTIONS"]["sslmode"]) == (["me", "a+b@c", "::1", "6543", "calls"], "require")


@pytest.mark.parametrize(
    "url",
    [
        "mysql://me:hush@db/calls",
        "sqlite:///hush.db",
        "postgresql://me:hush@db",
        "postgresql://me:a@hush@db/calls",
        "postgresql://me:a/hush@db/calls",
        "postgresql://me:100%hush@db/calls",
        "postgresql://me:hush@db/calls?typo=1",
    ],
)
def test_a_bad_url_is_explained_without_its_password(monkeypatch, tmp_path, url):
    monkeypatch.setenv("AIRSCRIPT_DATABASE_URL", url)
    with pytest.raises(SettingError, match="AIRSCRIPT_DATABASE_URL must look like") as refused:
        database_settings(tmp_path)
    assert "hush" not in str(refused.value)


def test_a_database_that_cannot_be_used_is_explained(tmp_path, postgresql):
    server, url = postgres.shared_postgres(), postgresql["AIRSCRIPT_DATABASE_URL"]
    for wrong, reason in {
        url.replace(postgres.ENCODED_PASSWORD, "hush"): "password authentication failed",
        server.url("absent"): "does not exist",
        server.database("latin", "ENCODING LATIN1 TEMPLATE template0"): "encoding UTF8",
    }.items():
        result = Console(tmp_path, AIRSCRIPT_DATABASE_URL=wrong).run("serve", "--port", "0")
        assert_refused(result, 2, reason)
        assert "hush" not in result.stderr and postgres.PASSWORD not in result.stderr


def test_the_database_is_asked_to_notice_a_server_that_falls_silent(
    monkeypatch, tmp_path, postgresql, django_db_blocker
):
    monkeypatch.setenv("AIRSCRIPT_DATABASE_URL", postgresql["AIRSCRIPT_DATABASE_URL"])
    # Django keeps one pool for each alias, and the suite's own is "default".
    database = ConnectionHandler({"default": {}, "own": database_settings(tmp_path)})["own"]
    with django_db_blocker.unblock(), database.temporary_connection() as cursor:
        # Not their values, which read as 0 over a Unix socket.
        cursor.execute("SELECT name FROM pg_settings WHERE name LIKE 'tcp%' AND source = 'session'")
        names = {name for (name,) in cursor.fetchall()}
    database.close_pool()
    assert names == {
        "tcp_keepalives_idle",
        "tcp_keepalives_interval",
        "tcp_keepalives_count",
        "tcp_user_timeout",
    }


def test_servers_that_share_no_keys_say_so_and_no_key_is_added_for_just_one(start_console, postgresql):
    first, second = start_console(**postgresql), start_console(**postgresql)
    assert "which other machines do not share" in first.log and "than this server" not in first.log
    assert f":{first.port} has another secret key" in second.log
    assert f":{first.port} has other vault keys" in second.log
    keys = (first.data / "vault.keys").read_text()
    assert_refused(first.run("rotate-key"), 1, f":{second.port} would not get it")
    assert (first.data / "vault.keys").read_text() == keys
    second.stop()
    assert first.run("rotate-key").returncode == 0


def test_a_server_outlives_the_databases_restart_and_visitors_who_leave(start_console, postgresql):
    console = start_console(**postgresql)
    remote, server = Remote(console.url, bootstrap(console)), postgres.shared_postgres()
    offer(remote)
    remote.sign_in()

    def visit(_):
        return call(remote)["ok"] and remote.client.get(f"{remote.url}/s/acme/functions/").is_success

    cookie = f"airscript_session={remote.client.cookies['airscript_session']}"
    request = f"GET /s/acme/runs/ HTTP/1.1\r\nHost: 127.0.0.1\r\nCookie: {cookie}\r\n\r\n"
    for _ in range(3 * POOL["max_size"]):
        with socket.create_connection(("127.0.0.1", console.port)) as leaving:
            leaving.sendall(request.encode())
            remote.client.get(f"{remote.url}/healthz")
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(visit, range(16)))
        # What a restart does to its connections, without disturbing other tests' databases.
        name = postgresql["AIRSCRIPT_DATABASE_URL"].partition("?")[0].rpartition("/")[2]
        end = "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = %s"
        assert len(server.query(end, [name])) > 4
        assert all(pool.map(visit, range(16)))
    eventually(lambda: len(remote.run_ids()) == 32)


def test_a_crowd_at_every_door_shares_the_connections_that_the_docs_promise(start_console, postgresql):
    manual = (DOCS / "deployment.md").read_text()
    most = int(re.search(r"Each worker opens at most (\d+) connections", manual)[1])
    server, name = (
        postgres.shared_postgres(),
        conninfo_to_dict(postgresql["AIRSCRIPT_DATABASE_URL"])["dbname"],
    )
    console = start_console(**postgresql)
    remote = Remote(console.url, bootstrap(console))
    offer(remote)
    remote.sign_in()
    visits = [
        lambda: call(remote)["ok"],
        lambda: call(remote, conversation="c")["ok"],
        lambda: remote.api("GET", "/functions").is_success,
        lambda: remote.client.get(f"{remote.url}/s/acme/functions/").is_success,
    ]
    with ThreadPoolExecutor(3 * most) as pool:
        assert all(pool.map(lambda visit: visit(), visits * 2 * most))
    # The pool keeps what it has opened for a minute.
    [(opened,)] = server.query("SELECT count(*) FROM pg_stat_activity WHERE datname = %s", [name])
    assert 5 < opened <= most == POOL["max_size"]


def test_pg_dump_takes_the_place_of_backup(start_console, postgresql, web_server, tmp_path):
    web = web_server()
    console = start_console(**postgresql)
    remote = Remote(console.url, bootstrap(console))
    offer(remote, sender(web))
    set_secret(remote)
    remote.api("POST", "/knowledge", json={"title": "Refunds", "text": "Five days."}).raise_for_status()
    assert_refused(console.run("backup", "copy"), 2, "Use pg_dump")

    source, target, dump = (
        postgresql["AIRSCRIPT_DATABASE_URL"],
        database_for(tmp_path / "new"),
        tmp_path / "dump",
    )
    options = ["--format=custom", "--exclude-table-data=django_session", f"--file={dump}"]
    subprocess.run([postgres.programs() / "pg_dump", *options, f"--dbname={source}"], check=True)
    subprocess.run([postgres.programs() / "pg_restore", "--no-owner", f"--dbname={target}", dump], check=True)
    console.stop()
    console.env["AIRSCRIPT_DATABASE_URL"] = target
    console.start()
    assert call(remote, "send")["ok"] and web.requests[-1].json() == SECRET
    remote.sign_in()
    assert "Five days." in remote.client.get(f"{remote.url}/s/acme/knowledge/?q=refund").text
