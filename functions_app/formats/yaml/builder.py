"""Builds a YAML file's values from the parser's events, following its anchors and aliases within a limit.

A subclass says what a value is made of: `tree.Tree` makes nodes that know their place, and `convert`
makes plain values, because nodes for a file of many megabytes would take several times the memory.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

import yaml

from functions_app.formats.yaml.syntax import BadYaml, Placed
from functions_app.limits import size_text

Value = TypeVar("Value")


class Builder(ABC, Generic[Value]):
    """`most_bytes` limits the file with its aliases written out, and `advice` ends that refusal."""

    def __init__(self, events: Iterable[Placed], *, most_bytes: int, advice: str = "") -> None:
        self.anchors: dict[str, Value] = {}
        # How many lists and mappings are open.
        self.depth = 0
        self._events = iter(events)
        self._most_bytes = most_bytes
        self._advice = advice
        # Characters with aliases written out: of all that has been read, and of each anchor's value.
        self._size = 0
        self._anchor_sizes: dict[str, int] = {}

    def documents(self) -> Iterator[tuple[Placed, Value]]:
        """Gives each document's first event and its value. Raises BadYaml for an alias that is refused."""
        for placed in self._events:
            if isinstance(placed.event, yaml.NodeEvent):
                yield placed, self._value(placed)

    @abstractmethod
    def make_scalar(self, placed: Placed, *, is_key: bool, key: Value | None) -> Value:
        """Makes a scalar. If it is a field's value, `key` is that field's key."""

    @abstractmethod
    def make_list(self, opening: Placed, closing: Placed, items: list[Value]) -> Value: ...

    @abstractmethod
    def make_mapping(self, opening: Placed, closing: Placed, pairs: list[tuple[Value, Value]]) -> Value:
        """Makes a mapping from its keys and values as typed, with any repeated key and any `<<`."""

    @abstractmethod
    def make_alias(self, placed: Placed, target: Value) -> Value: ...

    def _value(self, placed: Placed, *, is_key: bool = False, key: Value | None = None) -> Value:
        event = placed.event
        if isinstance(event, yaml.AliasEvent):
            return self._alias(placed)
        size_before = self._size
        self._size += 1
        if isinstance(event, yaml.ScalarEvent):
            self._size += len(event.value)
            value = self.make_scalar(placed, is_key=is_key, key=key)
        elif isinstance(event, yaml.MappingStartEvent):
            value = self._mapping(placed)
        else:
            value = self._list(placed)
        if event.anchor:
            self.anchors[event.anchor] = value
            self._anchor_sizes[event.anchor] = self._size - size_before
        return value

    def _alias(self, placed: Placed) -> Value:
        name = placed.event.anchor
        if name not in self.anchors:
            message = "This * refers to no finished &anchor above it. If it is text, put it in quotes."
            raise BadYaml(placed.start, placed.end, "yaml_alias", message)
        self._size += self._anchor_sizes[name]
        if self._size > self._most_bytes:
            limit = size_text(self._most_bytes)
            message = f"With its aliases written out, this file is larger than the limit of {limit}."
            raise BadYaml(placed.start, placed.end, "too_big", f"{message} {self._advice}".strip())
        return self.make_alias(placed, self.anchors[name])

    def _list(self, opening: Placed) -> Value:
        items = []
        self.depth += 1
        for placed in self._events:
            if isinstance(placed.event, yaml.SequenceEndEvent):
                break
            items.append(self._value(placed))
        self.depth -= 1
        return self.make_list(opening, placed, items)

    def _mapping(self, opening: Placed) -> Value:
        pairs = []
        self.depth += 1
        for placed in self._events:
            if isinstance(placed.event, yaml.MappingEndEvent):
                break
            key = self._value(placed, is_key=True)
            pairs.append((key, self._value(next(self._events), key=key)))
        self.depth -= 1
        return self.make_mapping(opening, placed, pairs)
