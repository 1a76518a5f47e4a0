"""Reads a response's bytes as text, in the character set that a browser would take from them."""

import codecs
import re

from w3lib.encoding import html_body_declared_encoding, read_bom, resolve_encoding, to_unicode

from functions_app.limits import KB

_CHARSET = re.compile(r""";\s*charset\s*=\s*["']?([\w.:-]{1,40})""", re.IGNORECASE)
# Python counts these among its text encodings, and takes quadratic time over the first two.
_NO_CHARSETS = ("punycode", "idna", "unicode-escape", "raw-unicode-escape")


def decode(body: bytes, content_type: str, encoding: str | None = None) -> str:
    """Gives the body as text. `encoding` must pass `is_charset`, and stands in for the header."""
    if encoding:
        content_type = f"; charset={encoding}"
    charset = _declared(body, content_type) or "utf-8"
    if _browsers_read(charset):
        text = to_unicode(body, charset)
    else:
        text = body.decode(charset, "replace")
    return text.removeprefix("\ufeff")


def is_charset(name: str) -> bool:
    """Says whether a browser or Python reads text in a character set of this name."""
    if not re.fullmatch(r"[\w.:-]{1,40}", name, re.ASCII):
        return False
    if _browsers_read(name):
        return True
    try:
        b"a".decode(name, "replace")
    except (LookupError, ValueError):
        return False
    return codecs.lookup(name).name not in _NO_CHARSETS


def _browsers_read(charset: str) -> bool:
    # Browsers know a few character sets only to refuse them.
    return resolve_encoding(charset) not in (None, "replacement")


def _declared(body: bytes, content_type: str) -> str | None:
    """Finds the character set in a byte order mark, in the header or in the document, in that order."""
    named = _charset_in(content_type)
    # Ahead of the mark, since that of UTF-32, which no browser reads, starts like that of UTF-16.
    if named and not _browsers_read(named):
        return named
    marked, _mark = read_bom(body)
    charset = marked or named or _in_document(body, content_type)
    if charset and is_charset(charset):
        return charset
    return None


def _charset_in(content_type: str) -> str | None:
    named = _CHARSET.search(content_type)
    if named and is_charset(named[1]):
        return named[1]
    return None


def _in_document(body: bytes, content_type: str) -> str | None:
    """Finds the character set that HTML or XML declares, but not a <meta> that data only quotes."""
    start = body[:KB].lstrip()
    # Many servers label JSON as HTML.
    if start.startswith((b"{", b"[", b'"')):
        return None
    kind = content_type.lower()
    if "html" in kind:
        return html_body_declared_encoding(body)
    if "xml" in kind or start.startswith(b"<?xml"):
        # The first tag alone, since a feed's entries may hold whole pages.
        first_tag, end, _rest = start.partition(b">")
        return html_body_declared_encoding(first_tag + end)
    if start.startswith(b"<"):
        return html_body_declared_encoding(body)
    return None
