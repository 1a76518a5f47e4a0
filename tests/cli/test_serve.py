"""`airscript serve` and `airscript manage`, as an operator runs them."""

import os
import re
import socket
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urljoin
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest

from console.environment import public_url
from functions_app.limits import SettingError, default_total_memory, size_text
from tests.support.cast import PASSWORD
from tests.support.live import AIRSCRIPT, EMAIL, Console

# What a page, a stylesheet or a module loads.
REFERENCES = {
    "text/html": r'(?:href|src)="(/static/[^"]+)"',
    "text/css": r'(?:@import\s+"|url\("?)(?!data:)([\w./-]+\.\w+)',
    "text/javascript": r'(?m)^import .*"(\./[^"]+)";',
}


@pytest.fixture
def browser():
    return build_opener(ProxyHandler({}), HTTPCookieProcessor())


def create_admin(browser, console):
    token = re.search('csrfmiddlewaretoken" value="(.*?)"', browser.open(console.link).read().decode())[1]
    form = f"csrfmiddlewaretoken={token}&email={EMAIL}&password={PASSWORD}&service_name=Acme"
    assert browser.open(console.link, form.encode()).url.endswith("/s/acme/functions/")


def fetch_with_assets(browser, url, fetched):
    fetched.add(url)
    response = browser.open(url)
    if pattern := REFERENCES.get(response.headers.get_content_type()):
        for found in {urljoin(url, path) for path in re.findall(pattern, response.read().decode())} - fetched:
            fetch_with_assets(browser, found, fetched)
    return fetched


def answer_to(console, *request, **options):
    with closing(HTTPConnection("127.0.0.1", console.port)) as connection:
        connection.request(*request, **options)
        response = connection.getresponse()
        return response.status, response.read().decode()


def test_the_installed_command_serves_a_page_and_all_its_assets(start_console, browser):
    installed = os.environ.get("TESTS_INSTALLED_AIRSCRIPT")
    command = [installed] if installed else AIRSCRIPT
    console = start_console(command=command, migrated=False)
    create_admin(browser, console)
    fetched = fetch_with_assets(browser, f"{console.url}/s/acme/functions/lookup_order/", set())
    assert {"tokens.css", "code-editor.js", "ace.js", "logo.svg"} <= {url.split("/")[-1] for url in fetched}
    assert console.data.stat().st_mode & 0o777 == 0o700
    assert (console.data / "secret.key").read_text() != (console.data / "vault.keys").read_text()


def test_two_workers_share_one_sign_in_and_hold_the_request_limits(start_console, browser):
    console = start_console("--workers", "2", command=AIRSCRIPT, AIRSCRIPT_LIMIT_REQUEST_BYTES="2048")
    create_admin(browser, console)
    assert all(b"Global Functions" in browser.open(console.url).read() for _ in range(8))
    for body in (b"x" * 4096, iter([b"x" * 4096])):
        status, text = answer_to(console, "POST", "/accounts/login/", body)
        assert (status, "limit of 2 KB" in text) == (413, True)
    status, text = answer_to(console, "GET", "/", headers={"Host": "console.example.com"})
    assert (status, "AIRSCRIPT_PUBLIC_URL" in text) == (400, True)


def test_workers_share_the_default_memory_and_too_small_a_share_is_warned_of(start_console):
    console = start_console("--workers", "2", AIRSCRIPT_LIMIT_MEMORY_BYTES=str(default_total_memory()))
    assert f"together may hold {size_text(default_total_memory(2))}," in console.log


def assert_refused(result, reason):
    assert (result.returncode, reason in result.stderr, "Traceback" in result.stderr) == (2, True, False), (
        result
    )


def test_a_taken_port_is_explained(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = Console(tmp_path).run("serve", "--port", str(taken.getsockname()[1]))
    assert_refused(result, "Choose another --port")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("AIRSCRIPT_PUBLIC_URL", "console.example.com"),
        ("AIRSCRIPT_VAULT_KEYS", "short"),
        ("AIRSCRIPT_ALLOW_PRIVATE", "1.2.3.4/99"),
        ("AIRSCRIPT_EMAIL_URL", "mail"),
        ("AIRSCRIPT_LIMIT_FILE_BYTES", "many"),
        ("AIRSCRIPT_DATA_DIR", os.devnull + "/data"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, name, value):
    # With a port that cannot be had, a setting that is wrongly accepted fails the test rather than serves.
    assert_refused(Console(tmp_path).run("serve", "--port", "-1", **{name: value}), name)


@pytest.mark.parametrize("name", ["secret.key", "console.sqlite3"])
def test_a_damaged_file_in_the_data_folder_is_named(tmp_path, name):
    console = Console(tmp_path)
    console.data.mkdir()
    (console.data / name).write_bytes(b"\xff" * 4096)
    assert_refused(console.run("serve", "--port", "0"), name)


def test_the_public_url_is_the_origin_that_browsers_send(monkeypatch):
    monkeypatch.setenv("AIRSCRIPT_PUBLIC_URL", " https://Console.Example.com:443/")
    assert public_url().geturl() == "https://console.example.com"
    for rest in ("a.example/console", "a.example?x", "me@a.example", "a.example:port"):
        monkeypatch.setenv("AIRSCRIPT_PUBLIC_URL", f"https://{rest}")
        with pytest.raises(SettingError):
            public_url()


def test_manage_runs_djangos_commands_and_no_migration_is_pending(tmp_path):
    result = Console(tmp_path).run("manage", "makemigrations", "--check", "--dry-run")
    assert (result.returncode, result.stdout.strip()) == (0, "No changes detected"), result
