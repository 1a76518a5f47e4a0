"""What is kept of a web page, and how it is written."""

import pytest

from functions_app.formats.documents.extraction import read_documents
from functions_app.formats.documents.html_text import read_html
from functions_app.formats.documents.passages import split_passages
from functions_app.formats.text import FileError


def text_of(html):
    return read_html(html)[1]


def uploaded(html):
    [reading] = read_documents([("page.html", html.encode())])
    return reading.text


@pytest.mark.parametrize(
    "extra",
    [
        "<script>if (a < b) steal()</script>",
        "<style>p { color: red }</style>",
        "<nav><ul><li>Home</ul></nav>",
        "<noscript>Turn scripts on</noscript>",
        "<template><p>Row</p></template>",
        "<svg><title>Icon</title><text>Logo</text></svg>",
        "<select><option>English</select>",
        "<!-- Draft -->",
        '<img alt="Shop" src="data:image/png;base64,AAAA">',
        '<span class="top" role="menu">Home</span>',
        "<Site-Menu ROLE=navigation>Home</Site-Menu>",
    ],
)
def test_what_is_not_the_pages_own_words_is_dropped(extra):
    html = f"<title> Our\n hours </title><div role=search>Find</div>Open {extra} <span>at</span> nine."
    assert read_html(html) == ("Our hours", "Open at nine.")


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ('<p>See <a href="/x">our <b>terms</b></a>,\n  please.&nbsp;Now', "See our terms, please. Now"),
        ("<p>1. 2 * 3 in a_b [c] &lt;d&gt; C:\\e", "1. 2 * 3 in a_b [c] <d> C:\\e"),
        ("<p>Let <math><mi>x</mi></math> be", "Let x be"),
        ("one<hr>two<p></p>three", "one\n\ntwo\n\nthree"),
        ("<h1><img></h1><h2>Opening<br>hours</h2>", "## Opening hours"),
        ("<ol><li>one<li>two<ul><li>inner</ul>more</ol>", "- one\n- two\n\n  - inner\n\n  more"),
        ("<pre>if a:\n    <b>b</b></pre>", "```\nif a:\n    b\n```"),
        ("<table><tr><th>#<th>Day<tr><td><td><p>Mon</p><tr><td><img></table>", "| # | Day |\n|  | Mon |"),
    ],
)
def test_a_page_is_written_as_plain_markdown(html, text):
    assert text_of(html) == text


@pytest.mark.parametrize(
    "html",
    [
        "<table><tr><td>Welcome<td><h2>Returns</h2>Five days.</table>",
        "<ul><li><h2>Returns</h2><p>Five days.</ul>",
        "<blockquote><dl><dd><h2>Returns</h2>Five days.</dl></blockquote>",
        "<ol><li><pre>code</pre></ol><h2>Returns</h2>Five days.",
        "<p>```<h2>Returns</h2><p># of days<p>Five days.",
    ],
)
def test_passages_are_split_at_the_pages_headings_and_no_others(html):
    last = split_passages(text_of(html))[-1]
    assert last.headings == ("Returns",)
    assert last.text.endswith("Five days.")


@pytest.mark.parametrize(
    "empty",
    [
        '<script src="/js/shop.js"/>',
        "<SCRIPT\nsrc=shop.js />",
        '<iframe src="map.html" />',
        "<title/>",
        '<textarea name="note"/>',
        "<nav/>",
        '<script>$("<script/>").attr("src", url)</script>',
    ],
)
def test_an_element_closed_as_in_xhtml_does_not_swallow_the_rest(empty):
    assert read_html(f"<p>Open</p>{empty}<p>at nine.</p>") == ("", "Open\n\nat nine.")


def test_tags_that_are_never_closed_are_read():
    assert uploaded("<div>" * 1000 + "<ul>" + "<li><font>item" * 1000) == "\n".join(["- item"] * 1000)


def test_a_page_nested_beyond_reason_is_refused():
    with pytest.raises(FileError, match="more than can be read safely"):
        uploaded("<div>" * 10_000 + "text")
