"""Running saved tests: the real pipeline, with effects that answer from the test and touch nothing."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any
from urllib.parse import unquote, unquote_plus

from functions_app.airscript.credentials import is_secret_name
from functions_app.formats.function.pair import Pair, PairReport
from functions_app.formats.function.saved_tests import SUFFIX, Exchange, SavedTest
from functions_app.formats.yaml.edits import Edit
from functions_app.outbound.http import HttpFailure, HttpRequest, HttpResponse
from functions_app.outbound.mail import Mail, MailFailure
from functions_app.outbound.urls import BadUrl, wire_url
from functions_app.problems import Problem
from functions_app.runtime.differences import Difference, Topic, unmet
from functions_app.runtime.effects import Effects
from functions_app.runtime.pipeline import run_call
from functions_app.runtime.script import script_tool
from functions_app.runtime.values import CallInput, CallResult, Conversation, VariableValue


@dataclass(frozen=True)
class Outcome:
    pair: Pair
    test: SavedTest
    result: CallResult
    # None at all means that the test passed.
    differences: list[Difference]

    @property
    def file(self) -> str:
        return self.pair.name + SUFFIX

    @property
    def key(self) -> str:
        """Names this test against this code, so that a choice about it never lands on anything else."""
        subject = (self.pair.name, self.pair.code, self.pair.definition, self.test)
        return sha256(ascii(subject).encode()).hexdigest()[:16]

    @property
    def topic(self) -> Topic:
        """What differs, in one word."""
        topics = {each.topic for each in self.differences}
        if "failure" in topics:
            return "failure"
        return topics.pop() if len(topics) == 1 else "result"

    @property
    def edits(self) -> list[Edit]:
        """What makes the test expect this result, or nothing if it cannot be made to."""
        if not self.differences or not all(each.edits for each in self.differences):
            return []
        edits = [edit for each in self.differences for edit in each.edits]
        if self.test.now is None and "now" in self.result.inputs:
            edits.append(Edit(("now",), self.result.inputs["now"]))
        return edits

    def as_problem(self) -> Problem:
        message = f"The test {self.test.name!r} fails. {' '.join(map(str, self.differences))}"
        return Problem(self.file, self.test.line, 1, "error", "test_failed", message)


def run_tests(pair: Pair, report: PairReport, *, tenant: str = "") -> list[Outcome]:
    """`report` is the pair's, and has no errors."""

    async def each_in_turn() -> list[Outcome]:
        return [await _run(pair, test, tenant) for test in report.tests]

    return asyncio.run(each_in_turn()) if report.tests else []


async def _run(pair: Pair, test: SavedTest, tenant: str) -> Outcome:
    world = _World(test)
    variables = {name: VariableValue(value, is_secret_name(name)) for name, value in test.variables.items()}
    conversation = Conversation("test", test.caller, test.step, test.saved)
    call_input = CallInput(test.args, variables, conversation, test.history, tenant)
    result = await run_call(script_tool(pair), call_input, world.effects())
    return Outcome(pair, test, result, world.differences(result))


class _World:
    def __init__(self, test: SavedTest) -> None:
        self._test = test
        self._mails: list[Mail] = []
        # The places in `http` of the entries that have answered nothing yet.
        self._unused = list(range(len(test.http)))
        self._changed: list[Difference] = []
        self._unanswered: list[Difference] = []

    def effects(self) -> Effects:
        effects, now = Effects(self._request, self._mail, self._search), self._test.now
        return replace(effects, now=lambda: now) if now else effects

    def differences(self, result: CallResult) -> list[Difference]:
        """Leaves out what only follows from a request without an answer, or from a failed call."""
        if self._unanswered:
            return self._changed + self._unanswered
        in_result = list(unmet(self._test.expect, result, self._mails))
        if result.error and self._test.expect.ok:
            return self._changed + in_result
        return self._changed + list(self._never_made()) + in_result

    def _never_made(self) -> Iterator[Difference]:
        for index in self._unused:
            entry = self._test.http[index]
            if entry.required:
                removal = Edit(("http", index), None)
                yield Difference("request", f"No request went to {entry.url}.", edits=[removal])

    async def _request(self, request: HttpRequest) -> HttpResponse:
        index = self._index_for(request)
        if index is None:
            what = f"No entry under http matches {request.method} {request.url}"
            self._unanswered.append(Difference("request", what))
            raise HttpFailure("refused", "The test has no entry for this request.")
        entry = self._test.http[index]
        self._changed += _changes(entry, index, request)
        if index in self._unused:
            self._unused.remove(index)
        if entry.error is not None:
            raise HttpFailure("http_error", entry.error)
        return HttpResponse(entry.status, entry.headers, entry.body)

    def _index_for(self, request: HttpRequest) -> int | None:
        """Finds the entry that answers: those that match in order, then the last of them again.

        Failing that, an unused one for the same path answers, so that only the change itself is reported.
        """
        entries = self._test.http
        in_order = [*self._unused, *reversed(range(len(entries)))]
        candidates = [index for index in in_order if entries[index].method == request.method]
        addressed = [index for index in candidates if matches(entries[index].url, request.url)]
        exact = [index for index in addressed if not _absent(entries[index], request)]
        same_path = [index for index in candidates if matches(_any_query(entries[index].url), request.url)]
        near = [index for index in addressed + same_path if index in self._unused]
        return next(iter(exact + near), None)

    async def _mail(self, mail: Mail) -> None:
        self._mails.append(mail)
        if self._test.mail_fails:
            raise MailFailure("The test has mail_fails set.")

    async def _search(self, query: str, limit: int) -> list[dict[str, Any]]:
        return [dict(passage) for passage in self._test.search[:limit]]


def _changes(entry: Exchange, index: int, request: HttpRequest) -> Iterator[Difference]:
    """Gives the ways in which a request is not the one that its entry describes."""
    subject = f"The {request.method} request to {request.url.partition('?')[0]}"
    if not matches(entry.url, request.url):
        edits = [Edit(("http", index, "url"), request.url)]
        yield Difference("request", f"{subject} has another query.", entry.url, request.url, edits=edits)
    absent, body = _absent(entry, request), _body(request)
    parts = [part for part in entry.request_contains if part not in absent]
    if body:
        parts.append(body)
    edits = [Edit(("http", index, "request_contains"), parts[0] if len(parts) == 1 else parts)]
    for part in absent:
        # A kept run holds the whole body, which then starts as this one does.
        if part[:1] == body[:1]:
            yield Difference("request", f"{subject} has another body.", part, body, edits=edits)
        else:
            sent = _sent_text(request)
            yield Difference("request", f"{subject} lacks something.", part, sent, is_part=True, edits=edits)


def _absent(entry: Exchange, request: HttpRequest) -> list[str]:
    sent = _sent_text(request)
    return [part for part in entry.request_contains if part not in sent]


def _body(request: HttpRequest) -> str:
    return (request.body or b"").decode(errors="replace").rstrip("\n")


def _sent_text(request: HttpRequest) -> str:
    headers = [f"{name}: {value}" for name, value in request.headers.items()]
    return "\n".join([request.url, *headers, _body(request)]).rstrip("\n")


def _any_query(pattern: str) -> str:
    return pattern.partition("?")[0] + "?*"


def matches(pattern: str, url: str) -> bool:
    """Whatever the order of the query and the spelling of escapes. A trailing * matches any rest."""
    if pattern == "*":
        return True
    try:
        (path, query), (real_path, real_query) = _parts(pattern.removesuffix("*")), _parts(url)
    except BadUrl:
        return False
    if not pattern.endswith("*"):
        return path == real_path and sorted(query) == sorted(real_query)
    if "?" not in pattern:
        return "\0".join(real_path).startswith("\0".join(path))
    *whole, begun = query if query and not pattern.endswith("&*") else [*query, ""]
    rest_fits = not begun or any(field.startswith(begun) for field in real_query)
    return path == real_path and set(whole) <= set(real_query) and rest_fits


def _parts(text: str) -> tuple[list[str], list[str]]:
    url = wire_url(text)
    path = [f"{url.scheme}://{url.raw_host}:{url.port}", *map(unquote, url.raw_path.split("/"))]
    return path, [unquote_plus(field) for field in url.raw_query_string.split("&") if field]
