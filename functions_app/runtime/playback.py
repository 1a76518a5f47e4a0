"""Effects that answer a call from a logged run, and touch nothing.

Unlike a saved test's entries, each recorded answer is given once: what a server would say to a second request
is not known.
"""

from base64 import b64decode
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from hashlib import sha256
from urllib.parse import unquote

from functions_app.failures import CallFailure
from functions_app.json_types import Json, JsonObject
from functions_app.limits import limits
from functions_app.outbound.http import HttpFailure, HttpRequest, HttpResponse
from functions_app.outbound.mail import Mail, MailFailure
from functions_app.runtime.bodies import readable_request
from functions_app.runtime.call import LONGEST_QUERY
from functions_app.runtime.clock import StoppedClock
from functions_app.runtime.effects import Effects
from functions_app.runtime.heavy_work import SMALL, is_small, off_loop
from functions_app.runtime.past_store import PastStore
from functions_app.runtime.records import cookies_in
from functions_app.runtime.saved_tests import without_query
from functions_app.runtime.values import CallResult

NO_ANSWER = "The run has no answer to this request."

Entry = Mapping[str, Json]


class Playback:
    """Stands in for the network, mail, search, store, clock and approvers in one replayed call."""

    def __init__(
        self, trace: Sequence[Entry], *, now: datetime, tenant: str, search_limits: dict[str, int]
    ) -> None:
        """`trace` has made-up values in the place of its markers.

        `search_limits` is shared by the calls that replay one run. The first, of its own code, fills it.
        """
        self._requests = [entry for entry in trace if entry["kind"] == "request" and _has_left(entry)]
        self._failed_mails = [entry for entry in trace if entry["kind"] == "mail" and entry["error"]]
        self._searches = [entry for entry in trace if entry["kind"] == "search"]
        self._approvals = sum(entry["kind"] == "approval" and entry["approved"] for entry in trace)
        self._store = PastStore(trace)
        self._search_limits = search_limits
        self._tenant = tenant
        self._clock = StoppedClock(now)
        self._most_slept = limits().call_seconds
        self._unanswered = ""
        # A digest of each whole request and mail, since a trace masks, cuts and leaves out parts of them.
        self.sent: dict[str, list[str]] = {"request": [], "mail": [], "store": self._store.digests}

    @property
    def unanswered(self) -> str:
        """What ended the call, if the run had no answer to it: "request", "search" or "store"."""
        return "store" if self._store.lacked_value else self._unanswered

    def effects(self, seed: int, *, is_parallel: bool) -> Effects:
        # Waits that may overlap do not add up.
        sleep = self._clock.sleep if is_parallel else self._sleep_in_turn
        return Effects(
            self._request,
            self._mail,
            self._search,
            now=self._clock.now,
            sleep=sleep,
            seed=seed,
            store=self._store,
            is_approved=self._use_approval,
        )

    async def enter_background(self, early: CallResult) -> CallResult:
        self._most_slept = self._clock.slept.total_seconds() + limits().background_seconds
        return early

    def _use_approval(self, text: str) -> bool:
        """Passes as many questions as the run did, so that what follows a reworded one is compared too."""
        self._approvals -= 1
        return self._approvals >= 0

    async def _sleep_in_turn(self, seconds: float) -> None:
        await self._clock.sleep(seconds)
        most = self._most_slept
        if self._clock.slept.total_seconds() >= most:
            raise CallFailure("timeout", f"The function would wait for more than the {most:g} s that it has.")

    async def _request(self, request: HttpRequest) -> HttpResponse:
        small = len(request.url) + len(request.body or b"") <= SMALL
        body, digest = await off_loop(self._tenant, lambda: _body_and_digest(request), small=small)
        self.sent["request"].append(digest)
        entry = self._closest_entry(request, body)
        if entry is None:
            self._unanswered = "request"
            raise CallFailure("refused", NO_ANSWER)
        self._requests.remove(entry)
        return _response(entry)

    def _closest_entry(self, request: HttpRequest, body: str | None) -> Entry | None:
        """Finds the first unused entry that is most like the request. It must have its method and path."""
        path, fields = _path(request.url), _fields(request.url)
        same_method = [entry for entry in self._requests if entry["method"] == request.method]
        same_path = [entry for entry in same_method if _path(entry["url"]) == path]

        def likeness(entry: Entry) -> tuple[bool, ...]:
            same_query = _fields(entry["url"]) == fields
            return same_query, entry["request_body"] == body, entry["request_headers"] == request.headers

        return max(same_path, key=likeness, default=None)

    async def _mail(self, mail: Mail) -> None:
        small = not mail.attachments and is_small(mail.body)
        self.sent["mail"].append(await off_loop(self._tenant, lambda: _digest(mail), small=small))
        for entry in self._failed_mails:
            # A failed mail's entry has its recipients as the function gave them, perhaps in one text.
            if all(address in str(entry["to"]) for address in mail.to):
                self._failed_mails.remove(entry)
                raise MailFailure(entry["error"], may_have_arrived=entry.get("may_have_arrived", False))

    async def _search(self, query: str, limit: int) -> list[JsonObject]:
        for entry in self._searches:
            if entry["query"][:LONGEST_QUERY] != query:
                continue
            passages = entry["results"]
            has_all = len(passages) < self._search_limits.setdefault(query, limit)
            if has_all or limit <= len(passages):
                return list(passages[:limit])
        self._unanswered = "search"
        raise CallFailure("refused", NO_ANSWER)


def _has_left(entry: Entry) -> bool:
    """Says whether a request was answered or failed on its way, and was not refused before it could leave."""
    return bool(entry["status"]) or "may_have_arrived" in entry


def _path(url: str) -> str:
    return unquote(without_query(url))


def _fields(url: str) -> set[str]:
    return set(url.partition("?")[2].split("&"))


def _response(entry: Entry) -> HttpResponse:
    if not entry["status"]:
        raise HttpFailure("http_error", entry["error"], may_have_arrived=entry["may_have_arrived"])
    body = entry["response_body"] or ""
    if "response_base64" in entry:
        body = b64decode(entry["response_base64"])
    headers = entry["response_headers"]
    return HttpResponse(entry["status"], headers, body, set_cookies=tuple(cookies_in(headers)))


def _body_and_digest(request: HttpRequest) -> tuple[str | None, str]:
    """Gives the body as a trace has it, and a digest of all that may bear on the answer."""
    headers = {name.lower(): value for name, value in sorted(request.headers.items(), key=_lower_name)}
    digest = _digest(replace(request, headers=headers, timeout=0))
    if request.body is None:
        return None, digest
    return readable_request(request.body), digest


def _lower_name(header: tuple[str, str]) -> str:
    return header[0].lower()


def _digest(sent: HttpRequest | Mail) -> str:
    return sha256(ascii(sent).encode()).hexdigest()
