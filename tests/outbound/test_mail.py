import asyncio
import socket

import pytest

from functions_app.outbound.mail import MailFailure, build_mail, send_mail
from functions_app.outbound.mail_server import read_mail_server


def test_a_mail_arrives_as_written(mail_server):
    asyncio.run(send_mail(build_mail("a@example.com, b@example.com", "Zürich", "東京")))
    [mail] = mail_server.messages
    assert (mail["To"], mail["Subject"]) == ("a@example.com, b@example.com", "Zürich")
    assert mail.get_content().strip() == "東京"


def test_one_refused_recipient_stops_the_mail(mail_server):
    mail_server.unknown.add("b@example.com")
    with pytest.raises(MailFailure, match="refused the recipient b@"):
        asyncio.run(send_mail(build_mail(["a@example.com", "b@example.com"], "s", "b")))
    assert mail_server.messages == []


@pytest.mark.parametrize(("to", "subject"), [("a@example.com\nBcc: b", "s"), ("a@example.com", "s\nX: y")])
def test_a_newline_is_refused(to, subject):
    with pytest.raises(MailFailure, match="newline"):
        build_mail(to, subject, "")


@pytest.mark.parametrize(
    "url", ["", "smtp://user:hush/x@127.0.0.1", "consolemail://", "dummymail://127.0.0.1"]
)
def test_a_missing_or_bad_server_names_the_setting(monkeypatch, url):
    monkeypatch.setenv("AIRSCRIPT_EMAIL_URL", url)
    with pytest.raises(MailFailure, match="AIRSCRIPT_EMAIL_URL") as caught:
        asyncio.run(send_mail(build_mail("a@example.com", "s", "b")))
    assert "hush" not in str(caught.value)


@pytest.mark.parametrize(
    ("url", "port", "use_tls", "use_ssl"),
    [
        ("smtp://mail.example", 25, False, False),
        ("smtp+tls://mail.example", 587, True, False),
        ("smtp+ssl://mail.example", 465, False, True),
        ("smtp+tls://mail.example:465", 465, False, True),
        ("smtp+tls://mail.example:2525", 2525, True, False),
    ],
)
def test_the_url_chooses_the_port_and_the_encryption(url, port, use_tls, use_ssl):
    server = read_mail_server(url)
    assert (server.port, server.use_tls, server.use_ssl) == (port, use_tls, use_ssl)


def test_a_send_cancelled_before_the_greeting_hangs_up_in_silence(monkeypatch):
    async def cancel(listener):
        task = asyncio.create_task(send_mail(build_mail("a@example.com", "s", "b")))
        connection, _ = await asyncio.to_thread(listener.accept)
        task.cancel()
        await asyncio.wait([task])
        return connection

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(5)
        monkeypatch.setenv("AIRSCRIPT_EMAIL_URL", f"smtp://127.0.0.1:{listener.getsockname()[1]}")
        with asyncio.run(cancel(listener)) as connection:
            connection.settimeout(5)
            assert connection.recv(99) == b""
