"""HTTPS, and mail with a login over TLS."""

import asyncio
import json
import subprocess
import sys
from urllib.parse import quote

import pytest
from aiosmtpd.smtp import AuthResult

from functions_app.outbound.mail import MailFailure, build_mail, send_mail
from tests.support.cast import make_pair
from tests.support.certificates import Authority
from tests.support.servers import MailServer

USER, PASSWORD = "desk@example.com", "hush/4f9a #?:%"

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data")


@pytest.fixture
def trusted(tmp_path, monkeypatch):
    authority = Authority(tmp_path / "trusted.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
    return authority


@pytest.fixture
def bad_certificates(trusted, tmp_path):
    """From an unknown authority, expired, and for another address."""
    unknown = Authority(tmp_path / "unknown.pem")
    return [
        unknown.server_context(),
        trusted.server_context(days_left=-1),
        trusted.server_context("127.0.0.2"),
    ]


def outcomes_in_a_new_process(urls, folder):
    """The trusted authorities are read once, when a process starts."""
    request = 'air.http_request("GET", url, auth=("a", "b"))'
    pair = make_pair(body=f"air.reply_to_llm([await {request} for url in {urls!r}])")
    for name, text in pair.files.items():
        (folder / name).write_text(text)
    command = [sys.executable, "-m", "console", "run", folder / "greet.py"]
    return json.loads(subprocess.run(command, capture_output=True, check=True, timeout=60).stdout)


def test_https_reaches_only_a_server_with_a_trusted_certificate(
    web_server, trusted, bad_certificates, tmp_path
):
    good, plain = web_server(tls=trusted.server_context()), web_server()
    bad = [web_server(tls=context) for context in bad_certificates]
    good.route("/", "Zürich")
    good.route("/away", status=302, headers={"Location": bad[0].url})
    urls = [good.url, f"https://{plain.address}", good.url + "/away", *(server.url for server in bad)]

    answer, not_https, *refusals = outcomes_in_a_new_process(urls, tmp_path)

    assert (answer["text"], good.requests[0].headers["authorization"]) == ("Zürich", "Basic YTpi")
    assert "Check that it serves HTTPS" in not_https["error"]
    for server, refusal in zip([bad[0], *bad], refusals, strict=True):
        assert (
            refusal["error"] == f"The certificate of {server.address} is expired, untrusted or not its own."
        )
        assert server.requests == []


@pytest.fixture
def login_server(monkeypatch):
    """Starts a server that takes mail only after a login. `logins` holds each one that it was sent."""
    servers = []

    def start(scheme, context, password=PASSWORD):
        def authenticate(smtp, session, envelope, mechanism, given):
            server.logins.append((given.login.decode(), given.password.decode()))
            return AuthResult(success=server.logins[-1] == (USER, PASSWORD), handled=False)

        # aiosmtpd counts only STARTTLS as TLS.
        options = {"tls_context": context} if scheme == "smtp+tls" else {"tls": context}
        options |= {"auth_require_tls": scheme == "smtp+tls", "auth_required": scheme == "smtp+tls"}
        servers.append(server := MailServer(authenticator=authenticate, **options))
        server.logins = []
        login = f"{quote(USER)}:{quote(password, safe='')}"
        monkeypatch.setenv("AIRSCRIPT_EMAIL_URL", f"{scheme}://{login}@{server.address}")
        return server

    yield start
    for server in servers:
        server.stop()


def send():
    asyncio.run(send_mail(build_mail("a@example.com", "Zürich", "東京")))


def refusal():
    with pytest.raises(MailFailure) as caught:
        send()
    assert "hush" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("scheme", ["smtp+tls", "smtp+ssl"])
def test_mail_is_sent_after_a_login_over_tls(login_server, trusted, scheme):
    server = login_server(scheme, trusted.server_context())
    send()
    assert (server.logins, [mail["Subject"] for mail in server.messages]) == ([(USER, PASSWORD)], ["Zürich"])


def test_a_wrong_password_is_named_as_the_cause(login_server, trusted):
    server = login_server("smtp+tls", trusted.server_context(), password="hush-wrong")
    assert "did not accept the user name and password" in refusal()
    assert server.messages == []


@pytest.mark.parametrize("scheme", ["smtp+tls", "smtp+ssl"])
def test_a_server_with_a_bad_certificate_never_gets_the_password(login_server, bad_certificates, scheme):
    for context in bad_certificates:
        server = login_server(scheme, context)
        assert "certificate" in refusal()
        assert server.logins == server.messages == []


def test_a_server_without_starttls_gets_nothing_in_the_clear(login_server):
    server = login_server("smtp+tls", None)
    assert "STARTTLS" in refusal()
    assert server.logins == server.messages == []
