"""Bytes on their way in and out: binary responses, multipart requests, cookies and attachments."""

import ast
import gzip
import json
import random
from base64 import b64decode
from hashlib import sha256

import pytest
import requests

from functions_app.limits import MB
from functions_app.outbound.locks import read_lock
from functions_app.outbound.multipart import USUAL_BOUNDARY
from functions_app.runtime.found_credentials import logged_result
from functions_app.runtime.values import VariableValue
from tests.support.calling import call, entries
from tests.support.servers import Reply

PDF = b"%PDF-1.7\r\n%\xe2\xe3\xcf\xd3\n" + bytes(range(256))
SECRET = "Sk/live+7Qm2Zx9"
FETCH = 'file = (await air.http_request("GET", url + "/file", binary=True))["bytes"]\n'


@pytest.fixture
def run(web_server):
    def run(body, **variables):
        return call(f'url = "{run.server.url}"\n{body}', variables=variables)

    run.server = web_server()
    run.server.route("*", "fine")
    run.server.route("/file", PDF, headers={"Content-Type": "application/pdf"})
    run.locked = VariableValue(SECRET, True, lock=read_lock([run.server.address], ""))
    return run


def logged(result):
    return json.dumps([logged_result(result), result.trace])


@pytest.mark.parametrize(
    ("files", "data"),
    [
        ('{"file": ("a.pdf", b"\\x00\\xff\\r\\n")}', "None"),
        (
            '{"file": ("a.csv", "Zürich,1\\n", "text/csv")}',
            '{"tags": ["a", 2], "no": None, "on": True, "é": 1.5}',
        ),
        ('{"bare": b"\\xff", "text": "é", "gone": None, "also": ("a", None)}', '[("a", "1"), ("a", "2")]'),
        ('[("f", ("1.txt", "")), ("f", ("", b"2")), ("n", (None, 7))]', "{}"),
        ('{"meta": (None, "{}", "application/json")}', '{"raw": b"\\xfe"}'),
        ('{"f": ("a", b"1", "a/b", {"Expires": "0", "Content-Type": "c/d", "Content-Length": "1"})}', "None"),
        ('{"na\\"me\\r\\nX: 1": ("東京 \\"1\\"\\\\\\r\\nX: 2.txt", b"1")}', "None"),
    ],
)
def test_multipart_is_byte_for_byte_what_requests_sends(run, files, data):
    assert run(f"await air.http_post(url, files={files}, data={data})").ok
    theirs = requests.Request(
        "POST", run.server.url, files=ast.literal_eval(files), data=ast.literal_eval(data)
    ).prepare()
    content_type, _, boundary = theirs.headers["Content-Type"].rpartition("=")
    [ours] = run.server.requests
    assert ours.headers["content-type"] == f"{content_type}={USUAL_BOUNDARY}"
    assert ours.body == theirs.body.replace(boundary.encode(), USUAL_BOUNDARY.encode())


def test_content_that_holds_the_boundary_gets_another(run):
    run(f'await air.http_post(url, files={{"f": "\\r\\n--{USUAL_BOUNDARY}\\r\\n"}})')
    [request] = run.server.requests
    boundary = request.headers["content-type"].rpartition("=")[2]
    assert boundary != USUAL_BOUNDARY and request.body.count(boundary.encode()) == 2


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ('files="a.pdf"', "files must be a dict"),
        ('files={"f": ("a",)}', "A file is"),
        ('files={"f": {"a": 1}}', "must be bytes or text"),
        ('files={"f": (b"\\xff", "a.pdf")}', "file's name must be text"),
        ('files={"f": "1"}, json={}', "json or files"),
        ('files={"f": "1"}, data="a=1"', "Beside files, data must be a dict"),
        ('files={"f": ("a", "1", "a/b\\r\\nX: 1")}', "newline"),
        ('files={"f": ("a", "1", None, {"A\\r\\nX": "1"})}', "newline"),
    ],
)
def test_a_bad_file_is_not_sent(run, keywords, words):
    result = run(f"await air.http_post(url, {keywords})")
    assert words in result.trace[0]["error"] and run.server.requests == []


def test_a_large_pdf_is_relayed_intact_by_request_and_by_mail(run, mail_server):
    pdf = PDF + random.Random(0).randbytes(4 * MB)
    run.server.route("/file", pdf)
    body = """\
await air.http_request("PUT", url, data=file)
await air.http_post(url, files={"f": ("a.pdf", file)}, data={"note": "hello"})
await air.send_email("a@example.com", "s", "b", attachments=[("a.pdf", file)])"""
    # A short secret is in any large file, by chance.
    result = run(FETCH + body, api_key="7")
    _, put, post = run.server.requests
    [attached] = mail_server.messages[0].iter_attachments()
    assert put.body == attached.get_content() == pdf and b"\r\n\r\n" + pdf + b"\r\n--" in post.body
    assert len(logged(result)) < 5000


def test_the_timeline_describes_bytes_and_shows_the_text_around_them(run):
    result = run(FETCH + 'await air.http_post(url, files={"f": ("a.pdf", file)}, data={"note": "Zürich"})')
    fetched, posted = result.trace
    description = f"[272 bytes of binary data, SHA-256 {sha256(PDF).hexdigest()[:16]}]"
    assert (fetched["response_body"], b64decode(fetched["response_base64"])) == (description, PDF)
    assert "\r\nZürich\r\n" in posted["request_body"]
    assert f'filename="a.pdf"\r\n\r\n{description}\r\n--' in posted["request_body"]


def test_the_keys_of_a_response_depend_only_on_what_was_asked(run):
    body = """\
for address in (url, "no url"):
    air.reply_to_llm(list(await air.http_request("GET", address)))
    answer = await air.http_request("GET", address, binary=True, follow_redirects=False)
    air.reply_to_llm([list(answer), len(answer["bytes"]), answer["set_cookies"]])"""
    plain = ["ok", "status", "headers", "text", "error"]
    asked = ["ok", "status", "headers", "bytes", "error", "set_cookies"]
    replies = list(map(json.loads, run(body).reply.splitlines()))
    assert replies == [plain, [asked, 4, []], plain, [asked, 0, []]]


@pytest.mark.parametrize("charset", ["utf-8", "utf-16", "latin-1"])
@pytest.mark.parametrize("text", ['é {"access_token": "Zebra-token"}', "é Zebra-secret"])
def test_the_log_keeps_no_credential_in_a_binary_response(run, text, charset):
    run.server.route("/file", text.encode(charset))
    result = run(FETCH, api_key="Zebra-secret")
    assert result.ok and "Zebra" not in logged(result) and not result.trace[0].get("response_base64")


def test_the_log_masks_credentials_in_multipart_fields(run):
    files = '{"f": ("a", b"\\xff"), "api_key": "Zebra-1", "secret": (None, "Zebra-2", "text/plain")}'
    result = run(f'await air.http_post(url, files={files}, data={{"password": "Zebra-3"}})')
    assert run.server.requests[0].body.count(b"Zebra") == 3 and "Zebra" not in logged(result)


def test_a_login_that_redirects_gives_each_cookie_and_the_log_gets_none(run):
    cookies = [
        "sid=Zebra-session; Expires=Wed, 21 Oct 2099 07:28:00 GMT; HttpOnly",
        "csrf=Zebra-csrf; Path=/",
    ]
    run.server.route("/login", "Moved", status=302, headers={"Location": "/home", "Set-Cookie": cookies})
    result = run("""\
login = await air.http_request("POST", url + "/login", follow_redirects=False)
cookie = "; ".join(each.split(";")[0] for each in login["set_cookies"])
await air.http_get(url + login["headers"]["location"], headers={"Cookie": cookie})
print(login)
air.reply_to_llm([login["status"], login["text"], login["set_cookies"]])""")
    assert json.loads(result.reply) == [302, "Moved", cookies]
    assert [request.headers["cookie"] for request in run.server.requests] == [
        None,
        "sid=Zebra-session; csrf=Zebra-csrf",
    ]
    assert "Zebra" not in logged(result)


@pytest.mark.parametrize(
    "use",
    [
        "http_post(url, data=key.encode())",
        'http_post(url, data=b"\\xff" + key.encode())',
        'http_post(url, files={"f": key.encode()})',
        'http_post(url, files={"f": (key, "1")})',
        'http_post(url, files={"f": ("a", "1", key)})',
        'http_post(url, files={"f": "1"}, data={"a": key})',
        *[
            f'send_email("a@example.com", "s", "b", {keyword})'
            for keyword in ('cc=key + "@example.com"', "sender_name=key", 'attachments=[("a", key.encode())]')
        ],
    ],
)
def test_a_locked_secret_goes_into_no_file_or_extra(run, mail_server, use):
    result = run(f'key = air.get_config("api_key")\nawait air.{use}', api_key=run.locked)
    assert (result.error.code, run.server.requests, mail_server.messages) == ("refused", [], [])


@pytest.mark.parametrize("reading", ["binary=True", 'encoding="cp037"', 'encoding="utf-16"', "retries=0"])
@pytest.mark.parametrize(
    ("before", "charset", "declared"),
    [
        (b"\xff\x00", "utf-8", "utf-8"),
        (b"\xff\xfe", "utf-8", "utf-8"),
        (b"", "utf-16", "utf-16"),
        (b"", "utf-16-be", "utf-8"),
    ],
)
def test_an_echo_of_a_locked_secret_reaches_the_code_in_no_reading(run, reading, before, charset, declared):
    def echo(request):
        sent = request.headers["authorization"]
        headers = {"Content-Type": f"text/plain; charset={declared}", "Set-Cookie": f"seen={sent}"}
        return Reply(before + f"{sent} ".encode(charset), headers=headers)

    run.server.route("/echo", echo)
    body = f"""\
headers = {{"Authorization": air.get_config("api_key")}}
answer = await air.http_request("GET", url + "/echo", headers=headers, follow_redirects=False, {reading})
got = answer.get("bytes") or answer["text"].encode()
air.reply_to_llm([list(got), list(answer["set_cookies"][0].encode())])"""
    got, cookie = map(bytes, json.loads(run(body, api_key=run.locked).reply))
    assert got and cookie.startswith(b"seen=locked")
    text = got.decode(errors="replace")
    recovered = [got, *(text.encode(codec, "replace") for codec in ("cp037", "utf-16-le"))]
    assert not any(SECRET.encode() in each.replace(b"\0", b"") for each in recovered)


def test_a_file_without_an_echo_is_unchanged_beside_a_locked_secret(run):
    assert run(FETCH + "air.reply_to_llm(file.hex())", api_key=run.locked).reply == PDF.hex()


def test_an_answer_that_stays_compressed_is_withheld_beside_a_locked_secret(run):
    run.server.route("/file", gzip.compress(SECRET.encode()), headers={"Content-Encoding": "x-gzip"})
    result = run(FETCH + "air.reply_to_llm(len(file))", api_key=run.locked)
    assert result.reply == "0" and "withheld" in result.trace[0]["error"]


def test_a_mail_has_its_copies_sender_and_attachments(run, mail_server, monkeypatch):
    monkeypatch.setenv("AIRSCRIPT_EMAIL_FROM", "Console <desk@example.com>")
    files = [
        ('東京 "1".csv', b"\xe9,1\r\n2\n"),
        ("../n.txt", "Zürich\n"),
        ("a.eml", b"x"),
        ("a.tar.gz", b"y"),
    ]
    keywords = f'cc="a@example.com, Bo <b@example.com>", sender_name=\'Zoë, "Sales"\', attachments={files}'
    result = run(f'await air.send_email("a@example.com", "s", "<b>é</b>", html=True, {keywords})')
    [message] = mail_server.messages
    [sender] = message["From"].addresses
    assert (sender.display_name, sender.addr_spec) == ('Zoë, "Sales"', "desk@example.com")
    assert (message["Cc"], message.get_body().get_content_type()) == ("Bo <b@example.com>", "text/html")
    attached = [
        (each.get_filename(), each.get_content_type(), each.get_payload(decode=True))
        for each in message.iter_attachments()
    ]
    assert attached == [
        (files[0][0], "text/csv", files[0][1]),
        (".._n.txt", "text/plain", "Zürich\n".encode()),
        ("a.eml", "application/octet-stream", b"x"),
        ("a.tar.gz", "application/octet-stream", b"y"),
    ]
    assert result.trace[0]["attachments"][1] == {"name": "../n.txt", "size": 8}


def test_a_long_name_beyond_ascii_does_not_stop_a_recipient(run, mail_server):
    name = "東" * 40
    run(f'await air.send_email("{name} <a@example.com>", "s", "b", cc="{name} <b@example.com>")')
    [message] = mail_server.messages
    assert [message[header].addresses[0].username for header in ("To", "Cc")] == ["a", "b"]


def test_a_refused_copy_stops_the_whole_mail(run, mail_server):
    mail_server.unknown.add("b@example.com")
    result = run('air.reply_to_llm(await air.send_email("a@example.com", "s", "b", cc=["b@example.com"]))')
    assert (result.reply, mail_server.messages) == ("false", [])


def test_a_mail_without_copies_has_no_cc_header(run, mail_server):
    run('await air.send_email("a@example.com", "s", "b")')
    [message] = mail_server.messages
    assert "Cc" not in message


@pytest.mark.parametrize("name", ["=?utf-8?q?a=0D=0ABcc:_x@example.com?=", "x@example.com> <y", "東" * 85])
def test_an_odd_name_stays_a_name(run, mail_server, name):
    keywords = f'sender_name={name!r}, attachments=[({name!r}, "1")]'
    run(f'await air.send_email("a@example.com", "s", "b", {keywords})')
    [message] = mail_server.messages
    [sender], [attached] = message["From"].addresses, message.iter_attachments()
    assert (sender.addr_spec, message["Bcc"], attached["Bcc"]) == ("airscript@localhost", None, None)
    shown = [sender.display_name, attached.get_filename()]
    assert [each.replace(" ", "") for each in shown] == [name.replace(" ", "")] * 2


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ('cc="b@example.com\\nBcc: c@example.com"', "newline"),
        ('sender_name="A\\r\\nBcc: c@example.com"', "newline"),
        ('attachments=[("a\\nX: 1", "1")]', "newline"),
        ('sender_name="東" * 86', "longer than 255 bytes"),
        ('cc="nobody"', "not an email address"),
        ('cc=[f"{n}@example.com" for n in range(50)]', "at most 50 recipients"),
        ('attachments=[("a", "1")] * 21', "at most 20 attachments"),
        ('attachments=[("a", "é" * 300), ("b", b"1" * 500)]', "larger than 1 KB"),
        ('attachments=("ab", "cd")', "list of pairs"),
        ('attachments=[("", "1")]', "no file name"),
        ('attachments=[("a", None)]', "bytes or text"),
        ('attachments=[("a", b"\\xff" + air.get_config("api_key").encode())]', "holds a secret"),
    ],
)
def test_a_bad_extra_stops_the_mail(run, mail_server, set_limits, keywords, words):
    set_limits(attachment_bytes=1024)
    result = run(
        f'air.reply_to_llm(await air.send_email("a@example.com", "s", "b", {keywords}))', api_key=SECRET
    )
    assert (result.reply, mail_server.messages) == ("false", [])
    assert words in entries(result, "mail")[0]["error"]


def test_a_secret_is_redacted_in_a_mails_names_and_attached_text(run, mail_server):
    keywords = 'sender_name=key, attachments=[(key + ".txt", key)]'
    body = f'key = air.get_config("api_key")\nawait air.send_email("a@example.com", "s", "b", {keywords})'
    run(body, api_key=SECRET)
    [message] = mail_server.messages
    [attached] = message.iter_attachments()
    shown = [message["From"].addresses[0].display_name, attached.get_filename(), attached.get_content()]
    assert shown == ["[redacted api_key]", "[redacted api_key].txt", "[redacted api_key]"]
