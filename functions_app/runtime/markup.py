"""`air.parse_xml` and `air.html_to_text`, within a call's limits on time and memory."""

import json
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from functions_app.airscript.sandbox.errors import too_much_computing
from functions_app.failures import over_limit
from functions_app.formats.documents import xml_data
from functions_app.formats.documents.extraction import run_worker
from functions_app.json_types import JsonObject
from functions_app.limits import MB, limits
from functions_app.memory import COPIES, Account
from functions_app.outbound.charsets import decode
from functions_app.runtime.heavy_work import SMALL
from functions_app.runtime.helpers import kind_of

MOST_XML_VALUES = 200_000
# Roughly what the host holds for one element or attribute, beside its text.
XML_VALUE_BYTES = 300
HTML_TAG_BYTES = 1000
# What Python and the parsers take in a process that has read nothing yet.
PROCESS_BYTES = 64 * MB
# HTML's cost can grow with the square of its tags. With this few, no page can cost much or nest too deep.
FEW_TAGS = 128


@contextmanager
def _charged(account: Account, size: int) -> Iterator[None]:
    """Charges a call for the memory that the block needs. A call that waits for its turn needs none yet."""
    part = object()
    account.hold(part, size)
    try:
        yield
    finally:
        account.release(part)


def xml_text(given: object) -> tuple[str, int]:
    """Gives a function's XML as text, and at most how many elements and attributes it has."""
    if isinstance(given, bytes):
        given = decode(given, "application/xml")
    text = _as_text(given, "air.parse_xml")
    values = xml_data.most_values(text)
    if values > MOST_XML_VALUES:
        raise over_limit(f"The XML has over {MOST_XML_VALUES:,} elements and attributes, the limit for one.")
    return text, values


def parse_xml(text: str, force_list: object, account: Account, *, seconds: float) -> JsonObject:
    try:
        with _charged(account, COPIES * len(text) + XML_VALUE_BYTES * xml_data.most_values(text)):
            return xml_data.read_xml(text, force_list=_element_names(force_list), seconds=seconds)
    except TimeoutError:
        raise over_limit(too_much_computing()) from None


def _element_names(given: object) -> set[str]:
    if given is None:
        return set()
    if isinstance(given, str):
        return {given}
    if isinstance(given, list) and all(isinstance(name, str) for name in given):
        return set(given)
    raise TypeError('`force_list` of air.parse_xml must be names of elements, as in ["item"].')


def html_text(given: object) -> str:
    """Gives a function's HTML as text. Bytes are decoded as a response is."""
    if isinstance(given, bytes):
        given = decode(given, "text/html")
    return _as_text(given, "air.html_to_text")


def is_fragment(html: str) -> bool:
    """Says whether HTML is so little that it needs no process of its own."""
    return len(html) <= SMALL and html.count("<") <= FEW_TAGS


def read_fragment(html: str, *, links: bool) -> str:
    # Here, because most servers and commands need not wait for it to load.
    from functions_app.formats.documents.html_text import read_html

    _title, text = read_html(html, links=links)
    return text


def read_page(html: str, account: Account, *, links: bool, seconds: float) -> tuple[str, float]:
    """Reads a page in a process that has limits. Gives its Markdown, and the seconds of computing used."""
    if seconds <= 0:
        raise over_limit(too_much_computing())
    most_bytes = PROCESS_BYTES + limits().memory_bytes
    likely_bytes = PROCESS_BYTES + COPIES * len(html) + HTML_TAG_BYTES * html.count("<")
    arguments = [str(seconds), str(most_bytes), str(links)]
    try:
        with _charged(account, min(likely_bytes, most_bytes)):
            done = run_worker("page_worker", arguments, html.encode(), timeout=limits().call_seconds)
    except subprocess.TimeoutExpired:
        raise over_limit(too_much_computing()) from None
    if done.returncode == -signal.SIGPROF:
        raise over_limit(too_much_computing())
    if done.returncode:
        raise over_limit("The HTML is too large or too deeply nested to read. Pass only a part of it.")
    answer = json.loads(done.stdout)
    return answer["text"], answer["seconds"]


def _as_text(given: object, member: str) -> str:
    if not isinstance(given, str):
        raise TypeError(f"{member} needs text or bytes, not {kind_of(given)}.")
    return given
