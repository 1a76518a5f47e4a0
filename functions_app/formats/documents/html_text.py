"""Reads a web page's own words as Markdown, without its scripts, navigation, pictures or emphasis.

nh3 reduces the page to blocks of text, and markdownify writes those. nh3 goes first because it closes
elements as a browser does: Beautiful Soup alone would nest each unclosed <li> or <td> in the one before.
"""

import re
from urllib.parse import quote

import nh3
from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString
from markdownify import ATX, MarkdownConverter

HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
# Written as Markdown's own structure.
STRUCTURE = HEADINGS | {"br", "li", "pre", "table", "td", "th", "tr"}
# Written as paragraphs. So <ol> gets dashes: markdownify takes quadratic time to number a list.
BLOCKS = {
    "address", "article", "aside", "blockquote", "caption", "dd", "details", "div", "dl", "dt", "figcaption",
    "footer", "form", "header", "hr", "main", "ol", "p", "section", "summary", "ul",
}  # fmt: skip
KEPT = STRUCTURE | BLOCKS | {"title"}
# Their plain text would mislead: 10<sup>2</sup> is not 102, and a price that is struck out no longer holds.
MARKED = {"sup", "del", "s", "strike"}
# Left out with all that they hold. Any other element leaves its text behind.
DROPPED = {
    "iframe", "nav", "noembed", "noframes", "noscript", "script", "select", "style", "svg", "template",
    "textarea",
}  # fmt: skip
DROPPED_ROLES = ("navigation", "menu", "menubar", "search")

_TAG_WITH_DROPPED_ROLE = re.compile(
    rf"""<([\w-]++)[^<>]*\srole\s*=\s*["']?(?:{"|".join(DROPPED_ROLES)})""", re.IGNORECASE
)
# XHTML's <script/>, which nh3 would take for an opening tag, and so drop the rest of the page with it.
_SELF_CLOSED = re.compile(rf"<(?:title|{'|'.join(DROPPED)})(?:\s[^<>]*)?/>", re.IGNORECASE)
_HEADING_OR_FENCE = re.compile(r"#+ |```|~~~")
_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?\d")
_BLANK_LINES = re.compile(r"\n(?: *\n)+")
# All of a URL's punctuation but the brackets, which would end a link in Markdown.
_URL_MARKS = "%/:?#@!$&'*+,;=[]"
# Among the parent tags, markdownify's mark for the inside of a heading or a cell, which is one line.
_INLINE = "_inline"


class _Converter(MarkdownConverter):
    def escape(self, text: str, parent_tags: set[str]) -> str:
        """Puts text on one line, and escapes only what would pass for a heading, a code block or a column."""
        line = " ".join(text.split())
        if "tr" in parent_tags:
            line = line.replace("|", "\\|")
        if _INLINE not in parent_tags and _HEADING_OR_FENCE.match(line):
            return "\\" + line
        return line

    def convert_div(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """Sets a block apart. Even an empty one, such as <hr>, parts the words around it."""
        if "pre" in parent_tags:
            return f"\n{text}\n"
        if _INLINE in parent_tags:
            return f" {text.strip()} "
        return f"\n\n{text.strip()}\n\n"

    def convert_tr(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """Writes a row, without the rule and the blank header that would only take room in a passage."""
        if not text.strip(" |"):
            return ""
        return f"|{text}\n"


def read_html(html: str, *, links: bool = False) -> tuple[str, str]:
    """Gives the page's title, which may be blank, and its text. Without `links`, a link is only its words."""
    page = _blocks_of(_SELF_CLOSED.sub("", html), links=links)
    title = _take_title(page)
    _drop_blanks(page)
    _undo_layout(page)
    for block in page.find_all(BLOCKS):
        block.name = "div"
    markdown = _Converter(heading_style=ATX, bullets="-").convert_soup(page)
    return title, _BLANK_LINES.sub("\n\n", markdown).strip()


def _blocks_of(html: str, *, links: bool) -> BeautifulSoup:
    """Parses a page into the elements of KEPT alone, so that each piece of its text is a whole line."""
    # nh3 has to leave more at first: it cannot drop by role or add marks, and it would drop a formula's text.
    with_dropped_role = {tag.lower() for tag in _TAG_WITH_DROPPED_ROLE.findall(html)}
    spared = {*with_dropped_role, "math", *MARKED} - KEPT - DROPPED
    if links:
        spared.add("a")
    page = _parse(html, KEPT | spared)
    for element in page.find_all(role=DROPPED_ROLES):
        element.clear()
    if not page.find(spared):
        return page
    if links:
        for link in page.find_all("a", href=True):
            _write_link(link)
    for element in page.find_all(MARKED):
        _write_marks(element)
    for formula in page.find_all("math"):
        formula.name = "span"
    # Unwrapping them one by one would take quadratic time.
    return _parse(str(page), KEPT)


def _write_link(link: Tag) -> None:
    """Puts Markdown's marks around a link's words, unless it is in code or leads within the page."""
    url = str(link["href"]).strip()
    words = [each for each in link.descendants if isinstance(each, NavigableString) and each.strip()]
    if not words or not url or url.startswith("#") or link.find_parent("pre"):
        return
    first, last = words[0], words[-1]
    if link.find(KEPT):
        # Markdown's links cannot span blocks.
        last = first
    if first[0].isspace():
        first.insert_before(" ")
    if last[-1].isspace():
        last.insert_after(" ")
    ending = f"]({quote(url, safe=_URL_MARKS)})"
    if first is last:
        first.replace_with(f"[{first.strip()}{ending}")
    else:
        first.replace_with(f"[{first.lstrip()}")
        last.replace_with(f"{last.rstrip()}{ending}")


def _write_marks(element: Tag) -> None:
    """Writes a raised number as ^2, and what is struck out as ~~old~~."""
    words = next(element.stripped_strings, "")
    if element.name != "sup" and words:
        element.insert(0, "~~")
        element.append("~~")
    elif _NUMBER.match(words):
        element.insert(0, "^")


def _parse(html: str, tags: set[str]) -> BeautifulSoup:
    attributes = {"*": {"role"}, "a": {"href"}}
    cleaned = nh3.clean(html, tags=tags, clean_content_tags=DROPPED, attributes=attributes)
    return BeautifulSoup(cleaned, "html.parser")


def _take_title(page: BeautifulSoup) -> str:
    """Removes the title from the page, and gives its text."""
    titles = [title.extract().get_text() for title in page.find_all("title")]
    return " ".join(" ".join(titles).split())


def _drop_blanks(page: BeautifulSoup) -> None:
    """Removes what would be only marks, such as a heading that held just a picture."""
    for element in page.find_all(HEADINGS | {"pre"}):
        if not element.get_text(strip=True):
            element.name = "div"


def _undo_layout(page: BeautifulSoup) -> None:
    """Turns the rows and list items that hold a heading, code or a table into paragraphs.

    Markdown would put those on one line or indent them, and passages could not be split at the headings.
    """
    for element in page.find_all(HEADINGS | {"pre", "table"}):
        for holder in element.find_parents(["li", "tr"]):
            holder.name = "div"
            for cell in holder.find_all(["td", "th"], recursive=False):
                cell.name = "div"
