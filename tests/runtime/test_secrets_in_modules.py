"""What the modules do with a secret, locked or not, and the bounds on the host's work for them."""

import hashlib
import hmac
import json
from base64 import b64encode
from urllib.parse import urlsplit

import pytest

from functions_app.formats.function.pair import Pair
from functions_app.outbound.locks import read_lock
from functions_app.runtime.script import script_tool
from functions_app.runtime.values import VariableValue
from tests.support.calling import call, entries

SECRET = "Sk/live+7Qm2 <Zx9&é"
START = """import base64, binascii, hashlib, hmac, html, uuid
from urllib.parse import quote, quote_plus, urlencode, urljoin, urlparse
key = air.get_config("api_key")
url = air.get_config("url")
"""


@pytest.fixture
def server(web_server):
    server = web_server()
    server.route("*", "fine")
    return server


@pytest.fixture
def run(server):
    def run(body, place=""):
        secret = VariableValue(SECRET, True, lock=read_lock([server.address], place))
        return call(START + body, variables={"api_key": secret, "url": server.url})

    return run


@pytest.mark.parametrize(
    ("signing", "key", "kind"),
    [
        ("hmac.new(key.encode(), b'ab', hashlib.sha1).hexdigest()", SECRET, "sha1"),
        ("hmac.digest(key.encode('utf-8'), b'ab', 'sha512').hex()", SECRET, "sha512"),
        ("[(made := hmac.new(key.encode(), b'a', 'md5')).update(b'b'), made.hexdigest()][1]", SECRET, "md5"),
        ("hmac.new(('AWS4' + key).encode(), b'ab', hashlib.sha256).hexdigest()", "AWS4" + SECRET, "sha256"),
        ("air.hmac_sha256('AWS4' + key, 'ab')", "AWS4" + SECRET, "sha256"),
    ],
)
def test_a_secret_that_is_locked_to_signing_signs(run, signing, key, kind):
    result = run(f"air.reply_to_llm({signing})", "hmac")
    assert result.reply == hmac.new(key.encode(), b"ab", kind).hexdigest()
    assert entries(result, "warning") == []


def sent_as_token(value):
    return f"await air.http_get(url, headers={{'Authorization': 'Token ' + {value}}})"


@pytest.mark.parametrize(
    ("body", "place", "words"),
    [
        ("hmac.digest(key.encode(), b'a', 'sha256')", "", "be used in this key"),
        ("hmac.digest(b'x' + key.encode(), b'a', 'sha256')", "hmac", "be used in this key"),
        ("hmac.digest(base64.b64encode(key.encode()), b'a', 'sha256')", "hmac", "be encoded"),
        ("hmac.digest(b'k', key.encode(), 'sha256')", "hmac", "be signed"),
        ("hmac.compare_digest('given', key)", "hmac", "be compared"),
        ("hashlib.sha256(f'a{key}'.encode())", "", "be hashed"),
        ("hashlib.new('md5').update(key.encode())", "", "be hashed"),
        ("hashlib.blake2b(b'a', key=key.encode())", "hmac", "be hashed"),
        ("hashlib.pbkdf2_hmac('sha1', key.encode(), b'salt', 1)", "", "be hashed"),
        ("uuid.uuid5(uuid.NAMESPACE_URL, key)", "", "be hashed"),
        (sent_as_token("base64.b64encode(key.encode()).decode()"), "", "be encoded"),
        (sent_as_token("base64.urlsafe_b64encode(f'a{key}'.encode()).decode()"), "", "be encoded"),
        (sent_as_token("binascii.b2a_base64(f'ab{key}'.encode()).decode().strip()"), "", "be encoded"),
        (sent_as_token("key.encode().hex()"), "", "be encoded"),
        (sent_as_token("base64.b16encode(key.encode()).decode()"), "", "be encoded"),
        (sent_as_token("quote(key)"), "", "be percent-encoded for a header"),
        ("await air.http_get(url, auth=('me', quote_plus(key)))", "", "be percent-encoded for a header"),
        ("await air.http_post(url, data=base64.b64encode(key.encode()))", "", "be encoded"),
        ("air.save_variable('a', base64.b64encode(key.encode()).decode())", "", "be encoded"),
    ],
)
def test_a_use_that_would_give_a_wrong_value_is_refused(run, server, body, place, words):
    result = run(f"try:\n    {body}\nexcept Exception:\n    pass", place)
    assert (
        result.error.code == "refused" and f"api_key is locked, so it cannot {words}" in result.error.message
    )
    assert server.requests == []


def test_basic_authentication_and_a_query_may_be_put_together_by_hand(run, server):
    basic = "'Basic ' + base64.b64encode(f'me:{key}'.encode()).decode()"
    assert run(f"await air.http_get(url, headers={{'Authorization': {basic}}})").ok
    assert run("await air.http_get(urljoin(url, '?' + urlencode({'k': key})))", "k").ok
    by_header, by_query = server.requests
    assert by_header.headers["Authorization"] == "Basic " + b64encode(f"me:{SECRET}".encode()).decode()
    assert by_query.query == {"k": SECRET}


@pytest.mark.parametrize(
    "use",
    [
        "base64.b32encode(key.encode())",
        "base64.b64decode(key + '==')",
        "bytes.fromhex(key)",
        "base64.b32decode(key)",
    ],
)
def test_a_rarer_encoding_gets_a_warning(run, use):
    assert "Line 6 looks into the text of api_key" in entries(run(use), "warning")[0]["text"]


def test_a_warning_names_the_library_that_looks_into_the_secret():
    code = "from lib.crm import kind\nasync def run(air):\n    kind(air.get_config('api_key'))"
    libraries = {"crm": "def kind(key):\n    pass\n    return key[:2]"}
    tool = script_tool(Pair("f", code, '{"name": "f", "description": "d"}'), libraries)
    result = call(tool, variables={"api_key": VariableValue(SECRET, True, lock=read_lock([], "hmac"))})
    assert entries(result, "warning")[0]["text"].startswith(
        "Line 3 of lib/crm.py looks into the text of api_key"
    )


def test_other_data_is_hashed_beside_a_locked_secret(run):
    data = b"locked" + b"0" * 32
    assert run(f"air.reply_to_llm(hashlib.md5({data}).hexdigest())").reply == hashlib.md5(data).hexdigest()


@pytest.mark.parametrize(
    "encoded",
    [
        "base64.b64encode(key.encode()).decode()",
        "base64.urlsafe_b64encode(key.encode())",
        "quote(key)",
        "quote(quote(key, safe=''))",
        "urlencode({'a': key})",
        "html.escape(key)",
        "key.encode()",
        "urlparse('//a/' + key)",
    ],
)
def test_an_unlocked_secret_is_redacted_after_an_encoder(encoded):
    result = call(f"{START}print({encoded})\nair.reply_to_llm({encoded})", variables={"api_key": SECRET})
    assert "[redacted api_key]" in result.reply
    assert "[redacted api_key]" in entries(result, "print")[0]["text"]
    assert "7Qm2" not in json.dumps([result.reply, result.trace])


def test_the_host_does_not_keep_a_url_that_it_split():
    assert call("import urllib.parse\nurllib.parse.urlsplit('https://a.test/?key=1')").ok
    assert urlsplit.cache_info().currsize == 0


@pytest.mark.parametrize("url", ["'a' * 300_000", r"'//' + '\u0301\u0316' * 2000"])
def test_a_url_that_would_be_slow_to_split_is_refused(url):
    error = call(f"import urllib.parse\nurllib.parse.urlsplit({url})").error
    assert error.message.startswith("ValueError: urllib.parse takes a URL of at most") and error.line == 3


def test_the_hosts_work_counts_as_the_calls_computing(set_limits):
    set_limits(compute_seconds=0.2)
    result = call("import html\ntext = '&' + 'a' * 31\nwhile True:\n    html.unescape(text * 1500)")
    assert "computed for more than 0.2 s" in result.error.message
