"""How a response is read: its character set, long headers and compression."""

import codecs

import brotli
import pytest
from aiohttp.compression_utils import HAS_ZSTD

from functions_app.limits import KB, MB
from tests.outbound.test_http import failure, get
from tests.support.calling import call
from tests.support.yaml_entries import custom

JAPANESE = '<meta charset="Shift_JIS"><p>東京①</p>'
LATIN_XML = '<?xml version="1.0" encoding="ISO-8859-1"?><a>Zürich</a>'
FEED = "<rss><item><![CDATA[<meta charset=latin1>Zürich]]></item></rss>"
QUOTES_META = '{"page": "<meta charset=latin1>", "city": "Zürich"}'


@pytest.mark.parametrize(
    ("content_type", "text", "charset"),
    [
        ("text/html", JAPANESE, "cp932"),
        ("text/html", "Notice: " + JAPANESE, "cp932"),
        ("application/octet-stream", JAPANESE, "cp932"),
        ("application/xml", LATIN_XML, "latin-1"),
        ("text/plain", "\n" + LATIN_XML, "latin-1"),
        ("application/rss+xml", FEED, "utf-8"),
        ("text/plain", '<?xml version="1.0"?>' + FEED, "utf-8"),
        ("text/xml", '<?xml version="1.0" encoding="UTF-8"?>' + FEED, "utf-8"),
        ("text/xml", '<?xml version="1.0" encoding="utf-16"?>' + FEED, "utf-8"),
        ("text/plain; charset=Windows-31J", "東京①", "cp932"),
        ('text/plain; charset="ISO-8859-1"', "“5 €”", "cp1252"),
        ("text/html; charset=utf-8", JAPANESE, "utf-8"),
        ("application/json", QUOTES_META, "utf-8"),
        ("text/html", QUOTES_META, "utf-8"),
        ("text/csv", "a,<meta charset=latin1>,Zürich", "utf-8"),
        ("application/json", QUOTES_META, "utf-16"),
        ("application/json; charset=latin1", QUOTES_META, "utf-8-sig"),
        ("text/plain; charset=utf-32", "Zürich", "utf-32"),
        ("text/plain; charset=cp850", "Zürich", "cp850"),
        ("text/plain; charset=iso-2022-kr", "서울", "iso-2022-kr"),
        *[
            (f"text/plain; charset={name}", "Zürich\\n", "utf-8")
            for name in ("x", "punycode", "hex", "undefined")
        ],
        ("text/html", "", "utf-8"),
    ],
)
def test_text_is_read_in_the_character_set_that_is_declared(web_server, content_type, text, charset):
    server = web_server()
    server.route("/", text.encode(charset), headers={"Content-Type": content_type})
    assert get(server.url).text == text


def test_one_bad_byte_does_not_garble_undeclared_text(web_server):
    server = web_server()
    server.route("/", "Zürich".encode() + b"\xff", headers={"Content-Type": "text/html"})
    assert get(server.url).text == "Zürich\ufffd"


def test_a_long_header_is_read_up_to_its_limit(web_server):
    server = web_server()
    server.route("/", "fine", headers={"Link": "x" * 9 * KB})
    server.route("/huge", "fine", headers={"Link": "x" * 65 * KB})
    assert len(get(server.url).headers["link"]) == 9 * KB
    assert "has a header of more than 64 KB" in str(failure(server.url + "/huge"))


@pytest.mark.parametrize(
    ("headers", "words"),
    [
        ({"Set-Cookie": ["a=1"] * 129}, "more than 128 headers"),
        pytest.param(
            {"Content-Encoding": "zstd"},
            "is in zstd",
            marks=pytest.mark.skipif(HAS_ZSTD, reason="It is read."),
        ),
    ],
)
def test_a_whole_answer_that_is_not_read_says_why_and_is_not_asked_for_again(web_server, headers, words):
    server = web_server()
    server.route("/", "fine", headers=headers)
    [entry] = call(f'await air.http_get("{server.url}", retries=1)').trace
    assert words in entry["error"]


def test_brotli_is_unpacked_within_the_size_limit(web_server):
    server = web_server()
    packed = {"Content-Encoding": "br"}
    server.route("/", brotli.compress("東京".encode() * 200_000, quality=1), headers=packed)
    server.route("/bomb", brotli.compress(bytes(200 * MB), quality=1), headers=packed)
    server.route("/broken", b"this is no Brotli", headers=packed)
    assert get(server.url, headers={"Accept-Encoding": "br"}).text == "東京" * 200_000
    assert failure(server.url + "/bomb").code == "limit_exceeded"
    assert failure(server.url + "/broken").code == "http_error"
    assert server.requests[1].headers["accept-encoding"] == "gzip, deflate"


def test_a_function_of_functions_yaml_reads_responses_alike(desk, web_server):
    server = web_server()
    server.route("/", JAPANESE.encode("cp932"), headers={"Content-Type": "text/html", "Link": "x" * 9 * KB})
    desk.put(functions_yaml=custom(server.url, "GET"))
    assert desk.call("ask", {})["reply"] == JAPANESE


@pytest.mark.parametrize("content_type", ["text/csv", "text/csv; charset=utf-8"])
def test_encoding_overrules_the_server(web_server, content_type):
    server = web_server()
    server.route("/", "東京①".encode("cp932"), headers={"Content-Type": content_type})
    result = call(f"""
        air.reply_to_llm(await air.http_get("{server.url}", encoding="shift_jis"))
        air.reply_to_llm(await air.http_post("{server.url}", encoding="cp932"))
        air.reply_to_llm((await air.http_request("PUT", "{server.url}", encoding="Windows-31J"))["text"])""")
    assert result.reply.split() == [entry["response_body"] for entry in result.trace] == ["東京①"] * 3


def test_encoding_drops_a_byte_order_mark(web_server):
    server = web_server()
    server.route("/", codecs.BOM_UTF16_BE + "é".encode("utf-16-be"))
    assert call(f'air.reply_to_llm(await air.http_get("{server.url}", encoding="utf-16"))').reply == "é"


@pytest.mark.parametrize(
    "keywords", ['encoding="x"', 'encoding="idna"', "encoding=8", 'encoding="utf-8", binary=True']
)
def test_a_bad_encoding_is_refused_before_anything_is_sent(web_server, keywords):
    server = web_server()
    result = call(f'await air.http_request("POST", "{server.url}", {keywords})')
    assert "encoding" in result.error.message and server.requests == []
