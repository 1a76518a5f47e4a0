"""Upstream trouble: a system that a call needs has let it down, whatever the function made of that.

It is read from the redacted timeline, so a stored run gives the same answer as its call did.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from http import HTTPStatus

from functions_app.json_types import Json
from functions_app.runtime.call import UNFINISHED
from functions_app.runtime.records import MARKER

Entry = Mapping[str, Json]

_REFUSALS = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS)
# It does not match a marker, which stands in the place of a secret host.
_HOST = re.compile(r"https?://((?:[\w.-]{1,253}|\[[0-9a-f:.]+\])(?::\d+)?)(?:[/?#]|$)")
# That of a variable, as against a token's that the call has met or stored.
_VARIABLE = re.compile(r"\[redacted \S+\]")
# The end of a text that was cut may be half a marker.
_LONGEST_MARKER = 256


def troubled_entries(trace: Sequence[Entry]) -> list[Entry]:
    """Gives a timeline's requests whose last try went wrong, and then its mails that failed.

    What the call's own end cut off says nothing of the other system, and is left out.
    """
    finished = [entry for entry in trace if entry.get("error") != UNFINISHED]
    requests = [entry for entry in finished if entry["kind"] == "request"]
    failed_mails = [entry for entry in finished if entry["kind"] == "mail" and entry["error"]]
    return _failed_last_tries(requests) + failed_mails


def describe_trouble(trace: Sequence[Entry]) -> str:
    """Names a timeline's first trouble, as in "503 from orders.example.com". It is blank if there is none.

    It holds no path, query or body, so it can go into an alert, and like causes read alike.
    """
    entries = troubled_entries(trace)
    if not entries:
        return ""
    entry = entries[0]
    if entry["kind"] == "mail":
        return "mail failed"
    if entry["status"]:
        return describe_answer(entry)
    if "may_have_arrived" in entry:
        return f"no answer from {_host(entry['url'])}"
    # Its URL is as the function gave it, and may be anything.
    return "a request could not be sent"


def describe_answer(request: Entry) -> str:
    return f"{request['status']} from {_host(request['url'])}"


@dataclass(frozen=True)
class _Text:
    """A request's URL or body, with all its markers alike, since a new try may carry a new token."""

    text: str
    is_cut: bool

    @classmethod
    def of(cls, entry: Entry, field: str) -> "_Text":
        text = MARKER.sub("[redacted]", entry[field] or "")
        if field in entry.get("cut", ()):
            return cls(text[:-_LONGEST_MARKER], is_cut=True)
        return cls(text, is_cut=False)

    def matches(self, other: "_Text") -> bool:
        # The timeline keeps less of each text as it fills up, so two tries can be cut at different places.
        if self.is_cut and other.text.startswith(self.text):
            return True
        if other.is_cut and self.text.startswith(other.text):
            return True
        return self.text == other.text


class _Try:
    """One try at a request, ready to be compared with the later ones."""

    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.url = _Text.of(entry, "url")
        self.body = _Text.of(entry, "request_body")
        self.path = self.url.text.partition("?")[0]
        # Two secret addresses, such as webhooks, differ only in the names of their variables.
        self.secret_address = _VARIABLE.findall(entry["url"].partition("?")[0])

    def is_repeated_by(self, later: "_Try") -> bool:
        if self.entry["method"] != later.entry["method"] or self.secret_address != later.secret_address:
            return False
        # After a login, the new session may be anywhere in the query or the body.
        if self.entry["status"] == HTTPStatus.UNAUTHORIZED and self.path == later.path:
            return True
        return self.url.matches(later.url) and self.body.matches(later.body)


def _failed_last_tries(requests: Sequence[Entry]) -> list[Entry]:
    # Every successful call comes through here, and most need no comparing.
    if not any(_went_wrong(entry) for entry in requests):
        return []
    tries = [_Try(entry) for entry in requests]
    failed = []
    for place, attempt in enumerate(tries):
        later_tries = tries[place + 1 :]
        if _went_wrong(attempt.entry) and not any(map(attempt.is_repeated_by, later_tries)):
            failed.append(attempt.entry)
    return failed


def _went_wrong(request: Entry) -> bool:
    status = request["status"]
    return not status or status in _REFUSALS or status >= HTTPStatus.INTERNAL_SERVER_ERROR


def _host(url: str) -> str:
    found = _HOST.match(url)
    if found is None:
        return "a server with a secret address"
    return found[1]
