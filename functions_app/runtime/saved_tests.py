"""Running saved tests: the real pipeline, with effects that answer from the test and touch nothing."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import unquote, unquote_plus

from functions_app.airscript.credentials import is_secret_name
from functions_app.formats.pair import Pair, PairReport
from functions_app.formats.saved_tests import SUFFIX, Exchange, Expectation, SavedTest
from functions_app.formats.schema import shorten
from functions_app.problems import Problem
from functions_app.runtime.effects import Effects
from functions_app.runtime.http import HttpFailure, HttpRequest, HttpResponse
from functions_app.runtime.mail import Mail, MailFailure
from functions_app.runtime.pipeline import run_call
from functions_app.runtime.script import script_tool
from functions_app.runtime.urls import BadUrl, wire_url
from functions_app.runtime.values import CallInput, CallResult, Conversation, Variable

OTHER_REPLY = "The reply differs."


@dataclass(frozen=True)
class Difference:
    what: str
    # Both None when `what` says it all.
    expected: str | None = None
    actual: str | None = None

    def __str__(self) -> str:
        if self.expected is None:
            return self.what
        return (
            f"{self.what} Expected {shorten(self.expected, 300)!r}, got {shorten(self.actual or '', 300)!r}."
        )


@dataclass(frozen=True)
class Outcome:
    file: str
    test: SavedTest
    result: CallResult
    # None at all means that the test passed.
    differences: list[Difference]

    @property
    def can_accept_reply(self) -> bool:
        return bool(self.test.expect.reply_span) and [each.what for each in self.differences] == [OTHER_REPLY]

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
    variables = {name: Variable(value, is_secret_name(name)) for name, value in test.variables.items()}
    conversation = Conversation("test", test.caller, test.step, test.saved)
    call_input = CallInput(test.args, variables, conversation, test.history, tenant)
    result = await run_call(script_tool(pair), call_input, world.effects())
    differences = [*world.differences(), *_unmet(test.expect, result, world.mails)]
    return Outcome(pair.name + SUFFIX, test, result, differences)


class _World:
    def __init__(self, test: SavedTest) -> None:
        self.mails: list[Mail] = []
        self._test = test
        self._unused = list(test.http)
        self._surprises: list[Difference] = []

    def effects(self) -> Effects:
        effects, now = Effects(self._request, self._mail, self._search), self._test.now
        return replace(effects, now=lambda: now) if now else effects

    def differences(self) -> list[Difference]:
        required = (each for each in self._unused if each.required)
        return self._surprises or [Difference(f"No request went to {each.url}.") for each in required]

    async def _request(self, request: HttpRequest) -> HttpResponse:
        entry = self._entry_for(request)
        if entry is None:
            raise HttpFailure("refused", "The test has no entry for this request.")
        if entry in self._unused:
            self._unused.remove(entry)
        if entry.error is not None:
            raise HttpFailure("http_error", entry.error)
        return HttpResponse(entry.status, entry.headers, entry.body)

    def _entry_for(self, request: HttpRequest) -> Exchange | None:
        """Entries that match are used in order, and the last of them again after that."""
        entries = [*self._unused, *reversed(self._test.http)]
        addressed = [
            each for each in entries if each.method == request.method and matches(each.url, request.url)
        ]
        sent = _sent_text(request)
        for entry in addressed:
            if all(part in sent for part in entry.request_contains):
                return entry
        if addressed:
            absent = next(part for part in addressed[0].request_contains if part not in sent)
            self._surprises.append(Difference("A request lacks something.", absent, sent))
        else:
            self._surprises.append(Difference(f"No entry under http matches {request.method} {request.url}"))
        return None

    async def _mail(self, mail: Mail) -> None:
        self.mails.append(mail)
        if self._test.mail_fails:
            raise MailFailure("The test has mail_fails set.")

    async def _search(self, query: str, limit: int) -> list[dict[str, Any]]:
        return [dict(passage) for passage in self._test.search[:limit]]


def _sent_text(request: HttpRequest) -> str:
    headers = [f"{name}: {value}" for name, value in request.headers.items()]
    return "\n".join([request.url, *headers, (request.body or b"").decode(errors="replace")]).rstrip("\n")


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


def _unmet(expect: Expectation, result: CallResult, mails: list[Mail]) -> Iterator[Difference]:
    error = result.error
    if error and expect.ok:
        yield Difference(f"The call failed{f' on line {error.line}' if error.line else ''}: {error.message}")
        return
    if not error and not expect.ok:
        yield Difference("The call succeeded, though it should fail.")
    elif error and expect.error not in (None, error.code):
        yield Difference("The call failed in another way.", expect.error, error.code)
    # YAML's | ends a text with a line break that nobody means.
    if expect.reply is not None and expect.reply.rstrip("\n") != result.reply.rstrip("\n"):
        yield Difference(OTHER_REPLY, expect.reply, result.reply)
    seen = {
        "reply_contains": ("The reply", [result.reply]),
        "mail_contains": (
            "The mail",
            [f"{', '.join(each.to)}\n{each.subject}\n{each.body}" for each in mails],
        ),
        "message_contains": (
            "The message",
            [text for each in result.messages for text in (each.text, each.html)],
        ),
    }
    for name, parts in expect.contains.items():
        subject, texts = seen[name]
        for part in parts:
            if not any(part.rstrip("\n") in text for text in texts):
                yield Difference(f"{subject} lacks something.", part, "\n".join(dict.fromkeys(texts)))
