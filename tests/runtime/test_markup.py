"""`air.parse_xml` and `air.html_to_text`."""

import asyncio
import codecs
import threading

import pytest
import xmltodict

from functions_app.formats.documents import html_text, xml_data
from functions_app.runtime import markup
from functions_app.runtime.effects import Effects
from functions_app.runtime.pipeline import run_call
from functions_app.runtime.values import CallInput
from tests.support.calling import call, tool, value_of

SOAP = """<?xml version="1.0"?>
<soap:Envelope xmlns:soap="urn:soap"><!-- a remark --><soap:Body>
  <item id="1">Tea &amp; cake &#233;</item><item><![CDATA[<b>raw</b>]]></item><empty/>
  <mixed>before <b>in</b> after</mixed>
</soap:Body></soap:Envelope>"""
PAGE = """<title>Shop</title><nav><a href="/">Home</a></nav><script>track()</script>
<h1>Hours</h1><p>Open <b>daily</b>, see<a href="/map (new)"> the <i>map</i> </a>or <a href="#top">top</a>.
<ul><li>Tea<li><a href="javascript:buy()">Cake</a></ul>
<a href="https://shop.example/?a=1&amp;b=2"><h2>Offer</h2><p>Half price</p></a>
<pre>a  <a href="/b">b</a></pre>"""
MARKDOWN = """# Hours

Open daily, see [the map](/map%20%28new%29) or top.

- Tea
- Cake

## [Offer](https://shop.example/?a=1&b=2)

Half price

```
a  b
```"""
# Makes any HTML too much for a thread.
PADDING = "<!---->" * (markup.FEW_TAGS + 1)


def declaring(encoding, text):
    return f'<?xml version="1.0" encoding="{encoding}"?><a>{text}</a>'


def test_xml_has_the_shape_of_xmltodict():
    assert value_of(f"air.parse_xml({SOAP!r})") == xmltodict.parse(SOAP)


@pytest.mark.parametrize("names", ["['b']", "('b',)", "{'b'}", "'b'"])
def test_an_element_that_occurs_once_can_be_a_list(names):
    found = value_of(f"air.parse_xml('<a><b>1</b><bb>2</bb></a>', force_list={names})")
    assert found == {"a": {"b": ["1"], "bb": "2"}}


@pytest.mark.parametrize(
    ("given", "text"),
    [
        (declaring("ISO-8859-1", "é日"), "é日"),
        (declaring("utf-16", "é"), "é"),
        ("\ufeff\n  " + declaring("UTF-8", "é"), "é"),
        (declaring("ISO-8859-1", "é").encode("latin-1"), "é"),
        (b"\r\n " + declaring("Shift_JIS", "日本").encode("shift_jis"), "日本"),
        (declaring("Windows-31J", "①").encode("cp932"), "①"),
        (declaring("UTF-16", "日本").encode("utf-16"), "日本"),
        (declaring("utf-16", "é").encode(), "é"),
        (declaring("hex", "é").encode(), "é"),
        (codecs.BOM_UTF8 + declaring("ISO-8859-1", "é").encode(), "é"),
        ('<a><![CDATA[<meta charset="koi8-r">é]]></a>'.encode(), '<meta charset="koi8-r">é'),
    ],
)
def test_xml_is_read_in_its_real_encoding(given, text):
    assert value_of(f"air.parse_xml({given!r})") == {"a": text}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("None", "TypeError: air.parse_xml needs text or bytes, not None."),
        ("'<a/>', force_list=3", "must be names of elements"),
        ("' '", "ValueError: The XML is empty."),
        ("'{}'", "This is not XML"),
        (r"'\n\n<a>\n<b></a>'", "line 4, column 6: mismatched tag"),
        ("'<a>'", "ends before its elements are closed"),
        ("'<a/><a/>'", "something follows"),
        ("'<a>x & y</a>'", "a bare &"),
        ("'<a>&nbsp;</a>'", "&#160;"),
        ("'<a>' * 65 + '</a>' * 65", "more than 64 elements deep"),
        (repr('<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>'), "definitions of its own"),
        (repr('<!DOCTYPE a [<!ATTLIST a b CDATA "x">]><a/>'), "definitions of its own"),
    ],
)
def test_xml_that_cannot_be_read_raises_and_says_why(arguments, message):
    error = call(f"air.parse_xml({arguments})").error
    assert error.code == "script_error"
    assert message in error.message


def test_the_file_that_a_doctype_names_is_not_read(tmp_path):
    definitions = tmp_path / "a.dtd"
    definitions.write_text('<!ENTITY e "from the file"><!ATTLIST a b CDATA "from the file">')
    doctype = f'<!DOCTYPE a SYSTEM "{definitions.as_uri()}">'
    assert value_of(f"air.parse_xml({doctype!r} + '<a>x</a>')") == {"a": "x"}
    assert "uses an entity" in call(f"air.parse_xml({doctype!r} + '<a>&e;</a>')").error.message


def test_the_deepest_xml_reaches_the_function_whole():
    body = """
        found = air.parse_xml("<r>" + "<a/><a>" * 63 + "end" + "</a>" * 63 + "</r>")["r"]
        for _ in range(63):
            found = found["a"][1]
        air.reply_to_llm(found)
    """
    assert call(body).reply == "end"


def test_xml_with_too_many_elements_ends_the_call():
    error = call("air.parse_xml('<a>' + '<b/>' * 200_000 + '</a>')").error
    assert (error.code, "200,000" in error.message) == ("limit_exceeded", True)


@pytest.mark.parametrize("padding", ["", PADDING], ids=["thread", "process"])
def test_html_becomes_markdown(padding):
    assert value_of(f"air.html_to_text({PAGE + padding!r})") == MARKDOWN
    assert "see the map or top" in value_of(f"air.html_to_text({PAGE + padding!r}, links=False)")


@pytest.mark.parametrize(
    ("given", "text"),
    [
        ("", ""),
        ("https://shop.example/a &lt; b", "https://shop.example/a < b"),
        ('<meta charset="Shift_JIS"><p>日本'.encode("shift_jis"), "日本"),
        ("<table><td>" * (markup.FEW_TAGS // 2) + "deep", "| deep |"),
        ("<div>" * 1000 + "deep", "deep"),
        ("<table><td>S|M<td>4</table>a|b", "| S\\|M | 4 |\n\na|b"),
        (
            "10<sup>2</sup> m on the 1<sup>st</sup>: <del>£20</del>£15<s> </s>",
            "10^2 m on the 1st: ~~£20~~£15",
        ),
    ],
    ids=["empty", "plain", "bytes", "deepest in a thread", "deep", "bar in a cell", "raised and struck out"],
)
def test_unusual_html_is_read(given, text):
    assert value_of(f"air.html_to_text({given!r})") == text


def test_a_failed_request_is_not_taken_for_a_page():
    assert "needs text or bytes, not None" in call("air.html_to_text(None)").error.message


@pytest.mark.parametrize(
    "body",
    [
        "air.parse_xml('<a>' + '<b/>' * 190_000 + '</a>')",
        "air.html_to_text('<p>word' * 500_000)",
        "while True: air.html_to_text('<p>word' * 300)",
    ],
)
def test_reading_counts_as_computing(body, set_limits):
    set_limits(compute_seconds=0.05)
    error = call(f"try:\n    {body}\nexcept Exception:\n    pass").error
    assert (error.code, "comput" in error.message) == ("limit_exceeded", True)


def test_a_page_that_unfolds_is_stopped_at_the_limit_on_memory(set_limits):
    set_limits(compute_seconds=20, memory_bytes=16 * 1024 * 1024)
    # A browser opens each unclosed <b> again in every later paragraph.
    error = call(
        "air.html_to_text('<p>' + ''.join(f'<b id={n}>' for n in range(2000)) + '<p>x' * 2000)"
    ).error
    assert (error.code, "too large" in error.message) == ("limit_exceeded", True)


@pytest.mark.parametrize(
    ("module", "reader", "member"),
    [(xml_data, "read_xml", "parse_xml"), (html_text, "read_html", "html_to_text")],
)
def test_reading_leaves_the_event_loop(module, reader, member, monkeypatch):
    threads = []
    read = getattr(module, reader)

    def watched(*arguments, **options):
        threads.append(threading.current_thread())
        return read(*arguments, **options)

    monkeypatch.setattr(module, reader, watched)
    assert value_of(f"air.{member}('<a>x</a>')")
    assert [thread.name.split("_")[0] for thread in threads] == ["air"]


def test_a_page_is_charged_to_its_call_only_while_it_is_read(set_limits):
    reading = tool(f"air.reply_to_llm(air.html_to_text({PADDING + 'word'!r}))")

    async def four_calls():
        return await asyncio.gather(*(run_call(reading, CallInput({}, {}), Effects()) for _ in range(4)))

    set_limits(total_memory_bytes=3 * markup.PROCESS_BYTES)
    assert [result.reply for result in asyncio.run(four_calls())] == ["word"] * 4
    set_limits(total_memory_bytes=markup.PROCESS_BYTES)
    assert "memory" in call(reading).error.message
