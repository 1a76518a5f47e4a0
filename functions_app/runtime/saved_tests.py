"""Runs saved tests through the real pipeline, with effects that answer from the test and touch nothing."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from hashlib import sha256
from urllib.parse import unquote, unquote_plus

from functions_app.airscript.credentials import is_secret_name
from functions_app.airscript.libraries import Libraries
from functions_app.failures import CallError
from functions_app.formats.function.pair import Pair, PairReport
from functions_app.formats.function.saved_tests import SUFFIX, Exchange, SavedTest
from functions_app.formats.yaml.edits import Edit
from functions_app.json_types import JsonObject
from functions_app.limits import limits
from functions_app.outbound.http import HttpFailure, HttpRequest, HttpResponse
from functions_app.outbound.mail import Mail, MailFailure
from functions_app.outbound.urls import BadUrl, wire_url
from functions_app.problems import Problem
from functions_app.runtime.bodies import readable_request
from functions_app.runtime.clock import StoppedClock
from functions_app.runtime.differences import Difference, Topic, never_asked, unanswered_question, unmet
from functions_app.runtime.effects import Effects
from functions_app.runtime.pipeline import run_call
from functions_app.runtime.scratch_store import ScratchStore, unmet_in_store
from functions_app.runtime.script import script_tool
from functions_app.runtime.tool import Tool
from functions_app.runtime.values import CallInput, CallResult, Conversation, VariableValue


@dataclass(frozen=True)
class Outcome:
    """What came of running one saved test."""

    pair: Pair
    test: SavedTest
    result: CallResult
    # An empty list means that the test passed.
    differences: list[Difference]

    @property
    def file(self) -> str:
        return self.pair.name + SUFFIX

    @property
    def key(self) -> str:
        """An id for this test against this code, so that a choice about it never lands on anything else."""
        subject = (self.pair.name, self.pair.code, self.pair.definition, self.test)
        return sha256(ascii(subject).encode()).hexdigest()[:16]

    @property
    def topic(self) -> Topic:
        """What differs, in one word. A failure outweighs the rest, and a mixture is just the "result"."""
        topics = {difference.topic for difference in self.differences}
        if "failure" in topics:
            return "failure"
        if len(topics) == 1:
            return topics.pop()
        return "result"

    @property
    def edits(self) -> list[Edit]:
        """The edits that make the test expect this result, or none if it cannot be made to."""
        if not self.differences:
            return []
        edits: list[Edit] = []
        for difference in self.differences:
            if not difference.edits:
                return []
            edits += difference.edits
        if self.test.now is None and "now" in self.result.inputs:
            # The code read the clock, so the result holds only at that moment.
            edits.append(Edit(("now",), self.result.inputs["now"]))
        return edits

    def as_problem(self) -> Problem:
        explanation = " ".join(str(difference) for difference in self.differences)
        message = f"The test {self.test.name!r} fails. {explanation}"
        return Problem(self.file, self.test.line, 1, "error", "test_failed", message)


def run_tests(pair: Pair, report: PairReport, *, tenant: str = "", seed: int = 0) -> list[Outcome]:
    """Runs the tests in `report`, one after another. It must be the pair's own report, with no errors."""
    if not report.tests:
        return []

    async def run_in_turn() -> list[Outcome]:
        return [await _run_test(pair, report.libraries, test, tenant, seed) for test in report.tests]

    return asyncio.run(run_in_turn())


async def _run_test(pair: Pair, libraries: Libraries, test: SavedTest, tenant: str, seed: int) -> Outcome:
    variables = {name: VariableValue(value, is_secret_name(name)) for name, value in test.variables.items()}
    conversation = Conversation("test", test.caller, test.step, test.saved)
    call_input = CallInput(test.args, variables, conversation, test.history, tenant)
    tool = script_tool(pair, libraries)

    async def outcome_of(call_input: CallInput) -> Outcome:
        world = _World(test)
        result = await _call_briefly(tool, call_input, world.effects(seed))
        return Outcome(pair, test, result, world.differences(result))

    outcome = await outcome_of(call_input)
    if outcome.differences and outcome.result.has_notes:
        # A test that is older than the mend of 3.0 expects what the code makes of the float.
        as_written = await outcome_of(replace(call_input, keeps_floats=True))
        if not as_written.differences:
            return as_written
    return outcome


async def _call_briefly(tool: Tool, call_input: CallInput, effects: Effects) -> CallResult:
    """Runs a call without the background's longer time, since a save waits for it and its sleeps are free."""
    seconds = limits().call_seconds
    deadline = asyncio.timeout(None)
    results = []

    async def start_deadline(early: CallResult) -> CallResult:
        deadline.reschedule(asyncio.get_running_loop().time() + seconds)
        return early

    async def keep(result: CallResult) -> CallResult:
        results.append(result)
        return result

    with suppress(TimeoutError):
        async with deadline:
            return await run_call(tool, call_input, effects, record=keep, record_early=start_deadline)
    message = f"The function worked for more than {seconds:g} s in the background, the limit for a test."
    return results[0].failed_with(CallError("timeout", message))


class _World:
    """Stands in for all that one test's call reaches, people included, and notes what the code does to it."""

    def __init__(self, test: SavedTest) -> None:
        self._test = test
        self._mails: list[Mail] = []
        self._clock = StoppedClock(test.now)
        self._store = ScratchStore(test.store, test.caller, now=self._clock.now)
        self._questions = 0
        # The places in `http` of the entries that have answered nothing yet.
        self._unused = list(range(len(test.http)))
        # Requests that an entry answered, although they are not quite what it describes.
        self._changed: list[Difference] = []
        # Requests that no entry answered.
        self._unanswered: list[Difference] = []

    def effects(self, seed: int) -> Effects:
        return Effects(
            self._request,
            self._mail,
            self._search,
            now=self._clock.now,
            sleep=self._clock.sleep,
            seed=seed,
            store=self._store,
            is_approved=self._is_approved,
        )

    def differences(self, result: CallResult) -> list[Difference]:
        """Gives the ways in which the call differed from the test.

        It leaves out what only follows from a request or a question without an answer, or from a failed call.
        """
        test = self._test
        if self._unanswered:
            return self._changed + self._unapproved() + self._unanswered
        in_result = list(unmet(test, result, self._mails))
        if result.error and test.expect.ok:
            return self._changed + in_result
        found = [*self._never_made(), *in_result]
        # An edit for another ending replaces all of `expect`.
        if not any(difference.topic in ("failure", "result") for difference in in_result):
            found += unmet_in_store(test.expect.store, self._store)
        question = unanswered_question(test, result, found)
        if question:
            return [*self._changed, question]
        return self._changed + found

    def _unapproved(self) -> list[Difference]:
        """Says so if a call that went on to an unforeseen request should have stopped to ask."""
        if self._questions:
            return []
        return list(never_asked(self._test))

    def _is_approved(self, text: str) -> bool:
        decisions = self._test.approval
        self._questions += 1
        if isinstance(decisions, bool):
            return decisions
        return self._questions <= len(decisions) and decisions[self._questions - 1]

    def _never_made(self) -> Iterator[Difference]:
        for index in self._unused:
            entry = self._test.http[index]
            if entry.required:
                removal = Edit(("http", index), None)
                yield Difference("request", f"No request went to {entry.url}.", edits=[removal])

    async def _request(self, request: HttpRequest) -> HttpResponse:
        index = self._choose_entry(request)
        if index is None:
            what = f"No entry under http matches {request.method} {request.url}"
            self._unanswered.append(Difference("request", what))
            raise HttpFailure("refused", "The test has no entry for this request.")
        entry = self._test.http[index]
        self._changed += _request_differences(entry, index, request)
        if index in self._unused:
            self._unused.remove(index)
        if entry.error is not None:
            raise HttpFailure("http_error", entry.error, may_have_arrived=entry.arrived)
        return HttpResponse(entry.status, entry.headers, entry.body, set_cookies=entry.set_cookies)

    def _choose_entry(self, request: HttpRequest) -> int | None:
        """Gives the place in `http` of the entry that answers the request.

        Entries that match answer in order, and then the last of them answers again. Failing that, an unused
        one for the same path answers, so that only the change itself is reported.
        """
        entries = self._test.http
        last_to_first = reversed(range(len(entries)))
        by_preference = [*self._unused, *last_to_first]
        same_method = [index for index in by_preference if entries[index].method == request.method]
        same_url = [index for index in same_method if matches(entries[index].url, request.url)]
        for index in same_url:
            if not _parts_not_sent(entries[index], request):
                return index
        same_path = [index for index in same_method if matches(_any_query(entries[index].url), request.url)]
        for index in same_url + same_path:
            if index in self._unused:
                return index
        return None

    async def _mail(self, mail: Mail) -> None:
        self._mails.append(mail)
        if self._test.mail_fails:
            raise MailFailure("The test has mail_fails set.")

    async def _search(self, query: str, limit: int) -> list[JsonObject]:
        return [dict(passage) for passage in self._test.search[:limit]]


def _request_differences(entry: Exchange, index: int, request: HttpRequest) -> Iterator[Difference]:
    """Gives the ways in which a request is not the one that its entry describes."""
    subject = f"The {request.method} request to {without_query(request.url)}"
    if not matches(entry.url, request.url):
        edits = [Edit(("http", index, "url"), request.url)]
        yield Difference("request", f"{subject} has another query.", entry.url, request.url, edits=edits)
    body = _body(request)
    edits = [Edit(("http", index, "request_contains"), _new_request_contains(entry, request))]
    for part in _parts_not_sent(entry, request):
        # A test that was recorded from a run holds the whole body, which then starts as this one does.
        if part[:1] == body[:1]:
            yield Difference("request", f"{subject} has another body.", part, body, edits=edits)
        else:
            sent = _sent_text(request)
            yield Difference("request", f"{subject} lacks something.", part, sent, is_part=True, edits=edits)


def _new_request_contains(entry: Exchange, request: HttpRequest) -> str | list[str]:
    """Gives a `request_contains` that the request meets: the parts that it still sends, and its body."""
    not_sent = _parts_not_sent(entry, request)
    parts = [part for part in entry.request_contains if part not in not_sent]
    body = _body(request)
    if body:
        parts.append(body)
    if len(parts) == 1:
        return parts[0]
    return parts


def _parts_not_sent(entry: Exchange, request: HttpRequest) -> list[str]:
    if not entry.request_contains:
        return []
    # The body also as it is, for the words within a binary one.
    raw_body = (request.body or b"").decode(errors="replace")
    sent = f"{_sent_text(request)}\n{raw_body}"
    return [part for part in entry.request_contains if part not in sent]


def _body(request: HttpRequest) -> str:
    return readable_request(request.body or b"").rstrip("\n")


def _sent_text(request: HttpRequest) -> str:
    """Gives the text that `request_contains` is looked for in: the URL, the headers and the body."""
    headers = [f"{name}: {value}" for name, value in request.headers.items()]
    return "\n".join([request.url, *headers, _body(request)]).rstrip("\n")


def without_query(url: str) -> str:
    return url.partition("?")[0]


def _any_query(pattern: str) -> str:
    return f"{without_query(pattern)}?*"


def matches(pattern: str, url: str) -> bool:
    """Says whether a URL fits an entry's `url`, whatever the order of its query and the spelling of escapes.

    A trailing * matches any rest.
    """
    if pattern == "*":
        return True
    try:
        wanted_path, wanted_query = _path_and_query(pattern.removesuffix("*"))
        path, query = _path_and_query(url)
    except BadUrl:
        return False
    if not pattern.endswith("*"):
        return path == wanted_path and sorted(query) == sorted(wanted_query)
    if "?" not in pattern:
        # Not joined by slashes, since a segment may hold one that was escaped.
        return "\0".join(path).startswith("\0".join(wanted_path))
    if path != wanted_path:
        return False
    if not wanted_query or pattern.endswith("&*"):
        return set(wanted_query) <= set(query)
    # The * stands for the end of the last field too.
    *whole_fields, field_start = wanted_query
    return set(whole_fields) <= set(query) and any(field.startswith(field_start) for field in query)


def _path_and_query(text: str) -> tuple[list[str], list[str]]:
    """Splits a URL into its origin and path segments, and its query's `name=value` fields, all unescaped."""
    url = wire_url(text)
    origin = f"{url.scheme}://{url.raw_host}:{url.port}"
    segments = [unquote(segment) for segment in url.raw_path.split("/")]
    fields = [unquote_plus(field) for field in url.raw_query_string.split("&") if field]
    return [origin, *segments], fields
