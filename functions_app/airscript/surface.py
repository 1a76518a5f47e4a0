"""The one description of `air`. The sandbox, the checker, completion and the docs all read it.

`runtime/air.py` implements it, and cannot be imported while the two disagree. A part of `air`, such as
`air.store`, has a class of its own here, and its methods are members with a dot in their names.
"""

import inspect
from collections.abc import Awaitable, Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from types import UnionType
from typing import Any, NoReturn, Protocol, get_args, get_origin

STORE_SCOPES = ("agent", "service", "caller")


class AirStore(Protocol):
    """Values that outlast the call, and that the model never sees."""

    async def get(self, key: str | int, default: Any = None, *, scope: str = "agent") -> Any:
        """Gives the stored value, or `default` if there is none. `scope` is agent, service or caller."""

    async def set(
        self,
        key: str | int,
        value: Any,
        *,
        scope: str = "agent",
        ttl: float | None = None,
        if_absent: bool = False,
        secret: bool = False,
    ) -> bool:
        """Stores a JSON value, for `ttl` seconds if given. Gives False if `if_absent` found one there."""

    async def increment(
        self, key: str | int, by: float = 1, *, scope: str = "agent", ttl: float | None = None
    ) -> Any:
        """Adds to a stored count, which starts at 0, and gives the new one. `ttl` counts for a new key."""

    async def delete(self, key: str | int, *, scope: str = "agent") -> None:
        """Removes the stored value, if there is one."""


class Air(Protocol):
    """`air` as a function's author sees it. Each member's docstring is shown to admins as it stands."""

    @property
    def args(self) -> dict[str, Any]:
        """The model's arguments, already validated against `parameters`."""

    @property
    def loop_back(self) -> bool:
        """Set it to True to give the agent another turn. A reply or a failure always does."""

    @property
    def chat_history_html(self) -> str:
        """The conversation so far as HTML, its text escaped."""

    @property
    def history(self) -> list[dict[str, str]]:
        """The conversation so far, as a list of `{role, content}`."""

    @property
    def context(self) -> dict[str, Any]:
        """The conversation: `{conversation_id, caller, step, variables}`. The last holds saved values."""

    def get_config(self, name: str, default: Any = None) -> Any:
        """Gives the agent's variable as text, or `default` when it is empty."""

    def reply_to_llm(self, message: Any) -> None:
        """The result for the model. Several replies join with newlines; a non-string goes as JSON."""

    def fail(self, reply: Any) -> NoReturn:
        """Ends the function as failed, as when a system is down, and gives the model exactly this reply."""

    async def require_approval(self, text: str) -> None:
        """Ends the call and asks a person. Once they approve, the function runs again and gets past this."""

    def continue_in_background(self, reply: Any) -> None:
        """Gives the model this reply now. The function goes on, and its own replies become the outcome."""

    def send_interim_message_to_user(self, message: str | None = None) -> None:
        """Sends the user a holding message while the function still runs. The default is a stock phrase."""

    async def send_message_to_user(
        self,
        text: str,
        show_rating: bool = False,
        continue_message: bool = False,
        no_typewriter: bool = False,
    ) -> None:
        """Straight to the user. It may hold HTML, which is sanitised."""

    async def http_get(
        self,
        url: str,
        headers: Any = None,
        *,
        params: Any = None,
        auth: Any = None,
        timeout: float | None = 10,
        retries: int = 0,
        encoding: str | None = None,
    ) -> str | None:
        """Fetches a URL's body as text. A failure or non-2xx status gives None; the timeline says why."""

    async def http_post(
        self,
        url: str,
        json: Any = None,
        headers: Any = None,
        *,
        data: Any = None,
        files: Any = None,
        params: Any = None,
        auth: Any = None,
        timeout: float | None = 10,
        retries: int = 0,
        encoding: str | None = None,
    ) -> str | None:
        """Posts `json`, `data` or `files`, which work as in `requests`, and answers like `http_get`."""

    async def http_request(
        self,
        method: str,
        url: str,
        json: Any = None,
        headers: Any = None,
        *,
        data: Any = None,
        files: Any = None,
        params: Any = None,
        auth: Any = None,
        timeout: float | None = 10,
        retries: int = 0,
        encoding: str | None = None,
        binary: bool = False,
        follow_redirects: bool = True,
    ) -> dict[str, Any]:
        """Sends any method, and gives `{ok, status, headers, text, error}`. Header names are lower case."""

    async def gather(self, *awaitables: Awaitable[Any]) -> list[Any]:
        """Runs several calls at the same time and gives a list of their results."""

    async def sleep(self, seconds: float) -> None:
        """Waits, using none of the call's computing time. The wait counts towards its time limit."""

    async def search(self, query: str, limit: int = 5) -> list[dict[str, Any]]:
        """Gives the best passages of the knowledge base, as a list of `{title, text, url, score}`."""

    async def send_email(
        self,
        to: str | list[str],
        subject: str,
        body: str,
        *,
        html: bool = False,
        reply_to: str | None = None,
        cc: str | list[str] | None = None,
        attachments: Any = None,
        sender_name: str | None = None,
    ) -> bool:
        """Sends a mail, and says whether the mail server took it. If not, the timeline says why."""

    def save_variable(self, name: str, value: Any) -> None:
        """Keeps a value in this conversation, for later steps and calls, if the call succeeds."""

    @property
    def store(self) -> AirStore:
        """Values that outlast the call, and that the model never sees."""

    def proceed(self, step: str | None = None) -> None:
        """Moves the conversation to that step, or else the next one, if the call succeeds."""

    def transfer(self) -> bool:
        """Says whether a person can take the call now. If so, hands it over once the call succeeds."""

    def time(
        self,
        value: str | float | datetime | None = None,
        time_zone: str = "UTC",
        *,
        days: float = 0,
        minutes: float = 0,
    ) -> datetime:
        """Gives now, or `value` (ISO 8601 or Unix time), plus `days` and `minutes`."""

    def find_all(self, pattern: str, text: str) -> list[Any]:
        """Gives every match of a regular expression (RE2), as `re.findall` does."""

    def replace(self, pattern: str, replacement: str, text: str) -> str:
        """Gives `text` with every match of a regular expression (RE2) replaced, as `re.sub` does."""

    def parse_xml(self, text: str | bytes, *, force_list: Collection[str] | None = None) -> dict[str, Any]:
        """Reads XML as dicts, as `xmltodict` does. An element named in `force_list` is always a list."""

    def html_to_text(self, html: str | bytes, *, links: bool = True) -> str:
        """Gives a web page's words as Markdown, without its scripts, navigation or pictures."""

    def url_quote(self, text: Any) -> str:
        """Makes one safe segment of a URL's path."""

    def escape_html(self, text: Any) -> str:
        """Makes text safe to put into an HTML message or mail."""

    def base64_encode(self, text: str | bytes) -> str:
        """Gives the text's UTF-8 bytes in base64."""

    def hmac_sha256(self, key: str | bytes, message: str | bytes, encoding: str = "hex") -> str:
        """Signs `message` with `key`. `encoding` is `hex` or `base64`."""

    def uuid(self) -> str:
        """A new random identifier."""


@dataclass(frozen=True)
class Member:
    """One attribute or method of `air`, or a method of one of its parts."""

    # What follows `air.`, as in "search" and "store.get".
    name: str
    summary: str
    is_async: bool
    # Without `self` or annotations; None for an attribute.
    signature: inspect.Signature | None
    # The type of its value or result, leaving None aside.
    gives: Any

    @property
    def usage(self) -> str:
        """The member as an author writes it: `await air.search(query, limit=5)`."""
        if self.signature is None:
            return f"air.{self.name}"
        parameters = str(self.signature).replace("'", '"')
        if self.is_async:
            return f"await air.{self.name}{parameters}"
        return f"air.{self.name}{parameters}"


def public_members(owner: type) -> dict[str, Any]:
    """Returns a class's own members whose names do not start with _, in the order of their definition."""
    return {name: member for name, member in vars(owner).items() if not name.startswith("_")}


def parts_of(surface: type) -> dict[str, type]:
    """Returns the properties whose values have methods of their own, each with the class that has those."""
    members = public_members(surface).items()
    kinds = {name: _gives(member.fget) for name, member in members if isinstance(member, property)}
    return {name: kind for name, kind in kinds.items() if Protocol in kind.__bases__}


def _members(surface: type, prefix: str = "") -> Iterator[Member]:
    parts = parts_of(surface)
    for name, member in public_members(surface).items():
        if name in parts:
            yield from _members(parts[name], f"{name}.")
        else:
            yield _describe(prefix + name, member)


def _describe(name: str, member: Any) -> Member:
    summary = inspect.getdoc(member) or ""
    if isinstance(member, property):
        return Member(name, summary, is_async=False, signature=None, gives=_gives(member.fget))
    _self, *parameters = inspect.signature(member).parameters.values()
    signature = inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in parameters])
    return Member(name, summary, inspect.iscoroutinefunction(member), signature, _gives(member))


def _gives(function: Any) -> Any:
    """Returns the bare type of a function's result: `str` for `str | None`, and `list` for `list[str]`."""
    hint = inspect.signature(function).return_annotation
    if isinstance(hint, UnionType):
        return get_args(hint)[0]
    return get_origin(hint) or hint


PARTS = parts_of(Air)
MEMBERS = {member.name: member for member in _members(Air)}
