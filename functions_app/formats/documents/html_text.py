"""A web page's own words, as Markdown."""

import re
from html.parser import HTMLParser

HEADINGS = {f"h{level}": "#" * level + " " for level in range(1, 7)}
DROPPED = {"script", "style", "nav", "noscript", "template", "svg", "iframe", "select", "textarea"}
DROPPED_ROLES = {"navigation", "menu", "menubar", "search"}
LINES = {"br", "li", "tr", "dt", "dd"}
PARAGRAPHS = {
    *HEADINGS, "address", "article", "aside", "blockquote", "caption", "details", "div", "dl", "figcaption",
    "footer", "form", "header", "hr", "main", "ol", "p", "pre", "section", "summary", "table", "ul",
}  # fmt: skip
VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}


def read_html(html: str) -> tuple[str, str]:
    """The page's title, which may be blank, and its text."""
    page = _Page()
    page.feed(html)
    page.close()
    return " ".join(page.title.split()), "".join(page.parts).strip()


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.title = ""
        self.parts: list[str] = []
        # Each open element, and whether it is or lies in one that is dropped.
        self._open: list[tuple[str, bool]] = [("", False)]
        self._line = self._marker = self._gap = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        dropped = self._dropping or tag in DROPPED or dict(attrs).get("role") in DROPPED_ROLES
        if not dropped:
            self._begin(tag)
        if tag not in VOID:
            self._open.append((tag, dropped))

    def handle_endtag(self, tag: str) -> None:
        # Also closes what was left open inside it, as browsers do.
        while self._inside(tag):
            closed, dropped = self._open[-1]
            if not dropped:
                self._end(closed)
            self._open.pop()
            if closed == tag:
                return

    def handle_data(self, data: str) -> None:
        if self._dropping:
            return
        if self._open[-1][0] == "title":
            self.title += data
        else:
            self._line += data

    def close(self) -> None:
        super().close()
        self._end_line("")

    @property
    def _dropping(self) -> bool:
        return self._open[-1][1]

    def _inside(self, *tags: str) -> bool:
        return any(tag in tags for tag, _ in reversed(self._open))

    def _begin(self, tag: str) -> None:
        if tag in ("td", "th") and self._line.strip():
            self._line += " | "
        self._separate(tag)
        if tag in HEADINGS or tag == "li":
            self._marker = HEADINGS.get(tag, "- ")

    def _end(self, tag: str) -> None:
        if tag == "pre":
            self._write(f"```\n{self._line.strip(chr(10))}\n```" if self._line.strip() else "", "\n\n")
        self._separate(tag)
        if tag in HEADINGS or tag == "li":
            self._marker = ""

    def _separate(self, tag: str) -> None:
        if tag not in LINES and tag not in PARAGRAPHS:
            return
        if self._inside("pre"):
            self._line += "\n" * (tag == "br")
        elif tag not in HEADINGS and self._keeps_line(tag):
            self._line += " "
        else:
            self._end_line("\n" if tag in LINES else "\n\n")

    def _keeps_line(self, tag: str) -> bool:
        """A heading is one line, and so is a table's row, though word processors fill cells with <p>."""
        if self._marker.startswith("#"):
            return tag in ("br", "div")
        return tag in ("p", "br") and self._inside("td", "th")

    def _end_line(self, gap: str) -> None:
        # Escaped, so that only the page's headings read as headings.
        line = re.sub(r"^(?=#+ |```|~~~)", r"\\", " ".join(self._line.split()))
        self._write(line and self._marker + line, gap)

    def _write(self, line: str, gap: str) -> None:
        if line:
            self.parts += [self._gap, line]
            self._marker = self._gap = ""
        self._line, self._gap = "", max(self._gap, gap)
