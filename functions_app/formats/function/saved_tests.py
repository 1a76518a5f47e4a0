"""NAME.tests.yaml: calls with made-up surroundings, and what each must do."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from functions_app.formats.yaml.source import YamlSource
from functions_app.formats.yaml.tree import Node
from functions_app.formats.yaml.values import json_value, read_switch
from functions_app.problems import Problem

SUFFIX = ".tests.yaml"
MOST_TESTS = 100
_SURROUNDINGS = ("variables", "http", "now", "caller", "history", "search", "saved", "step", "mail_fails")
_ANSWER = ("method", "status", "body", "headers", "request_contains", "required", "error")
_CONTAINS = ("reply_contains", "mail_contains", "message_contains")


@dataclass(frozen=True)
class Exchange:
    method: str
    url: str
    request_contains: tuple[str, ...]
    required: bool
    status: int
    headers: Mapping[str, str]
    body: str
    # When set, no answer comes, for this reason.
    error: str | None


@dataclass(frozen=True)
class Expectation:
    ok: bool = True
    error: str | None = None
    reply: str | None = None
    # By the names in _CONTAINS.
    contains: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class SavedTest:
    name: str
    # Its place in the file, which is no part of what it tests.
    index: int = field(compare=False, repr=False)
    line: int = field(compare=False, repr=False)
    args: Any
    variables: Mapping[str, str]
    http: tuple[Exchange, ...]
    now: datetime | None
    caller: str | None
    history: tuple[Mapping[str, str], ...]
    search: tuple[Mapping[str, Any], ...]
    saved: Mapping[str, Any]
    step: str | None
    mail_fails: bool
    expect: Expectation


def read_tests(
    text: str, *, file: str, parameters: Mapping[str, Any] | None = None
) -> tuple[list[SavedTest], list[Problem]]:
    """The tests mean something only if there is no error. `parameters` tells "01234" from a number."""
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

    def test(self, index: int, node: Node, parameters: Mapping[str, Any]) -> SavedTest:
        fields = self._fields(node, "This test", ["name"], ["args", *_SURROUNDINGS, "expect"])
        saved = self.source.mapping_of(fields.get("saved"), "saved") or {}
        return SavedTest(
            name=" ".join((self._text(fields, "name") or "").split()),
            index=index,
            line=self.source.line_of(node),
            args=json_value(fields["args"], parameters) if "args" in fields else {},
            variables=self._texts(fields, "variables"),
            http=tuple(map(self._exchange, self._items(fields, "http"))),
            now=self._moment(fields),
            caller=self._text(fields, "caller"),
            history=tuple(map(self._turn, self._items(fields, "history"))),
            search=tuple(map(self._passage, self._items(fields, "search"))),
            saved={name: json_value(value) for name, value in saved.items()},
            step=self._text(fields, "step"),
            mail_fails=read_switch(self.source, fields.get("mail_fails"), "mail_fails") or False,
            expect=self._expectation(fields["expect"]) if "expect" in fields else Expectation(),
        )

    def _exchange(self, node: Node) -> Exchange:
        fields = self._fields(node, "This request", ["url"], list(_ANSWER))
        url, body = self._text(fields, "url"), fields.get("body")
        if url is not None and not (url == "*" or url.lower().startswith(("http://", "https://"))):
            self.source.report(fields["url"], "bad_url", "Write the whole URL, from https:// on.")
        return Exchange(
            method=(self._text(fields, "method") or "GET").upper(),
            url=url or "",
            request_contains=self._one_or_more(fields, "request_contains"),
            required=read_switch(self.source, fields.get("required"), "required")
            or "request_contains" in fields,
            status=self._status(fields),
            headers={name.lower(): value for name, value in self._texts(fields, "headers").items()},
            body=_body_text(body) if body else "",
            error=self._text(fields, "error"),
        )

    def _status(self, fields: dict[str, Node]) -> int:
        text = self._text(fields, "status") or "200"
        if len(text) == 3 and text.isdecimal() and 100 <= int(text) < 600:
            return int(text)
        self.source.report(fields["status"], "wrong_type", "status must be a number from 100 to 599.")
        return 0

    def _moment(self, fields: dict[str, Node]) -> datetime | None:
        if (text := self._text(fields, "now")) is None:
            return None
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            self.source.report(
                fields["now"], "wrong_type", "now must be a time such as 2030-01-31T09:30:00Z."
            )
            return None
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)

    def _turn(self, node: Node) -> dict[str, str]:
        fields = self._fields(node, "This turn", ["role", "content"], [])
        return {name: self._text(fields, name) or "" for name in ("role", "content")}

    def _passage(self, node: Node) -> dict[str, Any]:
        fields = self._fields(node, "This search result", ["text"], ["title", "url", "score"])
        score = json_value(fields["score"]) if "score" in fields else 1.0
        texts = {name: self._text(fields, name) or "" for name in ("title", "text", "url")}
        return {**texts, "score": score}

    def _expectation(self, node: Node) -> Expectation:
        fields = self._fields(node, "expect", [], ["ok", "error", "reply", *_CONTAINS])
        ok, error = read_switch(self.source, fields.get("ok"), "ok"), self._text(fields, "error")
        contains = {name: self._one_or_more(fields, name) for name in _CONTAINS}
        if ok is None:
            ok = error is None
        return Expectation(ok, error, self._text(fields, "reply"), contains)

    def _fields(self, node: Node, what: str, required: list[str], optional: list[str]) -> dict[str, Node]:
        """An optional key with nothing after it counts as absent."""
        if (fields := self.source.mapping_of(node, what)) is None:
            return {}
        self.source.check_fields(node, what, required, optional)
        return {name: each for name, each in fields.items() if name in required or each.start < each.end}

    def _text(self, fields: dict[str, Node], name: str) -> str | None:
        return self.source.text_of(fields.get(name), name)

    def _items(self, fields: dict[str, Node], name: str) -> list[Node]:
        return self.source.items_of(fields.get(name), name) or []

    def _texts(self, fields: dict[str, Node], name: str) -> dict[str, str]:
        mapping = self.source.mapping_of(fields.get(name), name) or {}
        return {key: self.source.text_of(value, f"A value in {name}") or "" for key, value in mapping.items()}

    def _one_or_more(self, fields: dict[str, Node], name: str) -> tuple[str, ...]:
        if (node := fields.get(name)) is None:
            return ()
        items = node.value if isinstance(node.value, list) else [node]
        return tuple(self.source.text_of(item, name) or "" for item in items)


def _body_text(body: Node) -> str:
    return body.value if isinstance(body.value, str) else json.dumps(json_value(body), ensure_ascii=False)
