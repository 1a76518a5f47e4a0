"""Reads NAME.tests.yaml: calls with made-up surroundings, and what each must do."""

import json
from base64 import b64decode
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

from functions_app.formats.function.saved_tests_store import StoreEntry, read_store
from functions_app.formats.yaml.source import YamlSource, shown
from functions_app.formats.yaml.tree import Node
from functions_app.formats.yaml.values import SWITCH, json_value, read_switch
from functions_app.json_types import Json, JsonObject
from functions_app.problems import Problem

SUFFIX = ".tests.yaml"
MOST_TESTS = 100
_SURROUNDINGS = ("variables", "http", "now", "caller", "history", "search", "saved", "step", "mail_fails")
_REQUEST = ("method", "request_contains", "required")
_ANSWER = ("status", "headers", "body", "body_base64", "error", "arrived")
_EXPECTED = ("ok", "error", "reply", "early_reply", "asked", "store")
_CONTAINS = (
    "reply_contains",
    "mail_contains",
    "message_contains",
    "approval_contains",
    "early_reply_contains",
)
# The ways to write a person's answer under `approval`, and whether each approves.
_DECISIONS = {
    **SWITCH,
    **dict.fromkeys(("approved", "approve", "accepted", "accept", "granted", "grant"), True),
    **dict.fromkeys(("declined", "decline", "denied", "deny", "rejected", "reject", "refused"), False),
}


@dataclass(frozen=True)
class Exchange:
    """An HTTP request that a test foresees, and the made-up answer to it."""

    method: str
    url: str
    request_contains: tuple[str, ...]
    required: bool
    status: int
    # The values of a repeated header are joined by commas.
    headers: Mapping[str, str]
    set_cookies: tuple[str, ...]
    body: str | bytes
    # When set, no answer comes, for this reason.
    error: str | None
    # Whether a request that got no answer may have reached the server.
    arrived: bool


@dataclass(frozen=True)
class Expectation:
    """What a test's call must do."""

    ok: bool = True
    error: str | None = None
    reply: str | None = None
    # By the names in _CONTAINS.
    contains: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # What the model is told when the function goes on in the background.
    early_reply: str | None = None
    # Whether it must ask for approval, or must not. None leaves that open.
    asked: bool | None = None
    store: tuple[StoreEntry, ...] = ()


@dataclass(frozen=True)
class SavedTest:
    """One call: its arguments, its made-up surroundings, and what it must do."""

    name: str
    # Its place in the file, which is no part of what it tests.
    index: int = field(compare=False, repr=False)
    line: int = field(compare=False, repr=False)
    args: Json
    variables: Mapping[str, str]
    http: tuple[Exchange, ...]
    now: datetime | None
    caller: str | None
    history: tuple[Mapping[str, str], ...]
    search: tuple[Mapping[str, Json], ...]
    saved: Mapping[str, Json]
    step: str | None
    mail_fails: bool
    store: tuple[StoreEntry, ...]
    # Whether a person approves: every question alike, or each in turn. Any further one is left unanswered.
    approval: bool | tuple[bool, ...]
    expect: Expectation


def read_tests(
    text: str, *, file: str, parameters: Mapping[str, Json] | None = None
) -> tuple[list[SavedTest], list[Problem]]:
    """Reads and checks a tests file. The tests mean something only if none of the problems is an error.

    `parameters` is the function's schema, which tells an argument such as 01234 from a number.
    """
    source = YamlSource(text, file=file)
    nodes = source.items_of(source.root, "A tests file") or []
    if len(nodes) > MOST_TESTS:
        source.report(nodes[MOST_TESTS], "too_many", f"A function has at most {MOST_TESTS} saved tests.")
    reader = _Reader(source)
    tests = [reader.test(index, node, parameters or {}) for index, node in enumerate(nodes[:MOST_TESTS])]
    return tests, source.problems


@dataclass(frozen=True)
class _Reader:
    source: YamlSource

    def test(self, index: int, node: Node, parameters: Mapping[str, Json]) -> SavedTest:
        optional = ["args", *_SURROUNDINGS, "store", "approval", "expect"]
        fields = self._fields(node, "This test", ["name"], optional)
        has_caller = "caller" in fields
        saved = self.source.mapping_of(fields.get("saved"), "saved") or {}
        name = self._text(fields, "name") or ""
        args = {}
        if "args" in fields:
            args = json_value(fields["args"], parameters)
        return SavedTest(
            name=" ".join(name.split()),
            index=index,
            line=self.source.line_of(node),
            args=args,
            variables=self._texts(fields, "variables"),
            http=tuple(map(self._exchange, self._items(fields, "http"))),
            now=self._moment(fields),
            caller=self._text(fields, "caller"),
            history=tuple(map(self._turn, self._items(fields, "history"))),
            search=tuple(map(self._passage, self._items(fields, "search"))),
            saved={key: json_value(value) for key, value in saved.items()},
            step=self._text(fields, "step"),
            mail_fails=self._is_on(fields, "mail_fails"),
            store=read_store(self.source, fields.get("store"), has_caller=has_caller),
            approval=self._approval(fields.get("approval")),
            expect=self._expectation(fields.get("expect"), has_caller=has_caller),
        )

    def _approval(self, node: Node | None) -> bool | tuple[bool, ...]:
        if node is None or node.is_null:
            return ()
        if not isinstance(node.value, list):
            return self._decision(node)
        decisions = tuple(map(self._decision, node.value))
        if False in decisions[:-1]:
            unreached = node.value[decisions.index(False) + 1]
            message = "A declined call ends there, so nothing would ask for this answer. Remove it."
            self.source.report(unreached, "wrong_type", message)
        return decisions

    def _decision(self, node: Node) -> bool:
        message = "approval must be approved or declined, or a list of those for several questions."
        if isinstance(node.value, str):
            word = node.value.strip().lower()
            if word in _DECISIONS:
                return _DECISIONS[word]
            message = f"approval cannot be {shown(node.value)}. Write approved or declined."
        self.source.report(node, "wrong_type", message)
        return True

    def _exchange(self, node: Node) -> Exchange:
        fields = self._fields(node, "This request", ["url"], [*_REQUEST, *_ANSWER])
        url = self._text(fields, "url")
        if url is not None and url != "*" and not url.lower().startswith(("http://", "https://")):
            self.source.report(fields["url"], "bad_url", "Write the whole URL, from https:// on.")
        headers = self._headers(fields)
        return Exchange(
            method=(self._text(fields, "method") or "GET").upper(),
            url=url or "",
            request_contains=self._one_or_more(fields, "request_contains"),
            required=self._is_on(fields, "required") or "request_contains" in fields,
            status=self._status(fields),
            headers={name: ", ".join(values) for name, values in headers.items()},
            set_cookies=headers.get("set-cookie", ()),
            body=self._body(fields),
            error=self._text(fields, "error"),
            arrived=self._arrived(fields),
        )

    def _headers(self, fields: dict[str, Node]) -> dict[str, tuple[str, ...]]:
        """Gives the values of each header. A list stands for a header that is sent several times."""
        mapping = self.source.mapping_of(fields.get("headers"), "headers") or {}
        headers = {name.lower(): self._each(node, "A value in headers") for name, node in mapping.items()}
        return {name: values for name, values in headers.items() if values}

    def _body(self, fields: dict[str, Node]) -> str | bytes:
        encoded = self._text(fields, "body_base64")
        if encoded is None:
            return _body_text(fields.get("body"))
        if "body" in fields:
            self.source.report(fields["body"], "wrong_type", "Give body or body_base64, not both.")
        try:
            return b64decode("".join(encoded.split()), validate=True)
        except ValueError:
            message = "body_base64 must be base64, such as JVBERi0xLjcK."
            self.source.report(fields["body_base64"], "wrong_type", message)
            return b""

    def _arrived(self, fields: dict[str, Node]) -> bool:
        if read_switch(self.source, fields.get("arrived"), "arrived") is not False:
            return True
        if "error" not in fields:
            message = "A request that never arrived gets no answer. Add an error, or leave arrived out."
            self.source.report(fields["arrived"], "wrong_type", message)
        return False

    def _status(self, fields: dict[str, Node]) -> int:
        text = self._text(fields, "status") or "200"
        if len(text) == 3 and text.isdecimal() and 100 <= int(text) < 600:
            return int(text)
        self.source.report(fields["status"], "wrong_type", "status must be a number from 100 to 599.")
        return 0

    def _moment(self, fields: dict[str, Node]) -> datetime | None:
        text = self._text(fields, "now")
        if text is None:
            return None
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            message = "now must be a time such as 2030-01-31T09:30:00Z."
            self.source.report(fields["now"], "wrong_type", message)
            return None
        if moment.tzinfo is None:
            return moment.replace(tzinfo=UTC)
        return moment

    def _turn(self, node: Node) -> dict[str, str]:
        fields = self._fields(node, "This turn", ["role", "content"], [])
        return {name: self._text(fields, name) or "" for name in ("role", "content")}

    def _passage(self, node: Node) -> JsonObject:
        fields = self._fields(node, "This search result", ["text"], ["title", "url", "score"])
        score = 1.0
        if "score" in fields:
            score = json_value(fields["score"])
        texts = {name: self._text(fields, name) or "" for name in ("title", "text", "url")}
        return {**texts, "score": score}

    def _expectation(self, node: Node | None, *, has_caller: bool) -> Expectation:
        if node is None:
            return Expectation()
        fields = self._fields(node, "expect", [], [*_EXPECTED, *_CONTAINS])
        ok = read_switch(self.source, fields.get("ok"), "ok")
        error = self._text(fields, "error")
        contains = {name: self._one_or_more(fields, name) for name in _CONTAINS}
        if ok is None:
            ok = error is None
        return Expectation(
            ok=ok,
            error=error,
            reply=self._text(fields, "reply"),
            contains=contains,
            early_reply=self._text(fields, "early_reply"),
            asked=self._asked(fields.get("asked")),
            store=read_store(self.source, fields.get("store"), has_caller=has_caller, is_expected=True),
        )

    def _asked(self, node: Node | None) -> bool | None:
        if node is None:
            return None
        asked = SWITCH.get(str(node.value).lower())
        if asked is None:
            message = "asked must be true or false. To check the question's text, use approval_contains."
            self.source.report(node, "wrong_type", message)
        return asked

    def _fields(self, node: Node, what: str, required: list[str], optional: list[str]) -> dict[str, Node]:
        """Checks a mapping's keys and gives its fields. An optional key with no value counts as absent."""
        fields = self.source.mapping_of(node, what)
        if fields is None:
            return {}
        self.source.check_fields(node, what, required, optional)
        return {name: value for name, value in fields.items() if name in required or value.start < value.end}

    def _is_on(self, fields: dict[str, Node], name: str) -> bool:
        return read_switch(self.source, fields.get(name), name) is True

    def _text(self, fields: dict[str, Node], name: str) -> str | None:
        return self.source.text_of(fields.get(name), name)

    def _items(self, fields: dict[str, Node], name: str) -> list[Node]:
        return self.source.items_of(fields.get(name), name) or []

    def _texts(self, fields: dict[str, Node], name: str) -> dict[str, str]:
        mapping = self.source.mapping_of(fields.get(name), name) or {}
        return {key: self.source.text_of(value, f"A value in {name}") or "" for key, value in mapping.items()}

    def _one_or_more(self, fields: dict[str, Node], name: str) -> tuple[str, ...]:
        node = fields.get(name)
        if node is None:
            return ()
        return self._each(node, name)

    def _each(self, node: Node, what: str) -> tuple[str, ...]:
        items = node.value if isinstance(node.value, list) else [node]
        return tuple(self.source.text_of(item, what) or "" for item in items)


def _body_text(body: Node | None) -> str:
    """Gives an answer's body as text. A list or a mapping stands for its JSON."""
    if body is None:
        return ""
    if isinstance(body.value, str):
        return body.value
    return json.dumps(json_value(body), ensure_ascii=False)
