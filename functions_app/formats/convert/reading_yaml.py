"""Plain values from YAML's events. Unlike `yaml_tree`, gives them types and takes files of many megabytes."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import yaml

from functions_app.formats.convert.drafts import as_dict
from functions_app.formats.convert.type_names import read_type
from functions_app.formats.schema.structure import types_of
from functions_app.formats.yaml.syntax import BadYaml, Placed
from functions_app.limits import limits, size_text

# OpenAPI asks for YAML 1.2, in which `no`, `on`, `12:30` and dates are text.
_NUMBER = re.compile(r"[-+]?(0|[1-9][0-9]{0,30})(\.[0-9]*)?([eE][-+]?[0-9]+)?")
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_SAMPLES = ("enum", "const", "default", "example", "examples")
_MakeObject = Callable[[list[tuple[str, Any]]], dict[str, Any]]


class _Bare(str):
    """A scalar without quotes. Its type is decided when the mapping around it has been read."""


def yaml_documents(events: Iterable[Placed], make_object: _MakeObject) -> list[tuple[int, Any]]:
    """Each with its line."""
    builder = _Builder(events, make_object)
    starts = (placed for placed in builder.events if isinstance(placed.event, yaml.NodeEvent))
    return [(start.event.start_mark.line + 1, _settled(builder.value(start), _scalar)) for start in starts]


class _Builder:
    def __init__(self, events: Iterable[Placed], make_object: _MakeObject) -> None:
        self.events, self._make_object = iter(events), make_object
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._size = 0

    def value(self, placed: Placed, *, is_key: bool = False) -> Any:
        event: Any = placed.event
        if isinstance(event, yaml.AliasEvent):
            return self._alias(placed)
        before = self._size
        self._size += 1
        if isinstance(event, yaml.ScalarEvent):
            self._size += len(event.value)
            is_text = is_key or event.style or event.tag == "tag:yaml.org,2002:str"
            value = event.value if is_text else _Bare(event.value)
        else:
            value = self._collection(isinstance(event, yaml.MappingStartEvent))
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - before
        return value

    def _alias(self, placed: Placed) -> Any:
        event, at = placed.event, placed.start
        if event.anchor not in self._anchors:
            message = "This * refers to no finished &anchor above it. If it is text, put it in quotes."
            raise BadYaml(at, at, "yaml_alias", message)
        value, size = self._anchors[event.anchor]
        self._size += size
        if self._size > limits().convert_bytes:
            limit = size_text(limits().convert_bytes)
            message = f"With its aliases written out, this file is larger than the limit of {limit}."
            raise BadYaml(at, at, "too_big", message)
        return value

    def _collection(self, is_mapping: bool) -> Any:
        items: list[Any] = []
        while not isinstance((placed := next(self.events)).event, yaml.CollectionEndEvent):
            items.append(self.value(placed, is_key=is_mapping and len(items) % 2 == 0))
        if not is_mapping:
            return items
        own = self._make_object(list(zip(map(str, items[::2]), items[1::2], strict=True)))
        merged = own.pop("<<", [])
        for other in merged if isinstance(merged, list) else [merged]:
            own = {**other, **own} if isinstance(other, dict) else own
        return {key: _settled(each, _reader(own, key)) for key, each in own.items()}


def _settled(value: Any, read: Callable[[str], Any]) -> Any:
    if isinstance(value, list):
        return [_settled(each, read) for each in value]
    return read(str(value)) if isinstance(value, _Bare) else value


def _reader(mapping: dict[str, Any], key: str) -> Callable[[str], Any]:
    """Where text is meant, 1.10 and TRUE stay as they are typed."""
    if key == "name" and "in" in mapping:
        return _text
    if key not in _SAMPLES:
        return _scalar
    read = read_type(as_dict(mapping.get("items", mapping)).get("type"))
    if types := set(types_of(read.get("items", read))) - {"null"}:
        return _text if types == {"string"} else _scalar
    values = mapping[key] if isinstance(mapping[key], list) else [mapping[key]]
    is_respelt = any(isinstance(v, _Bare) and _NUMBER.fullmatch(v) and str(_scalar(v)) != v for v in values)
    return _text if is_respelt else _scalar


def _text(text: str) -> str | None:
    return None if text in ("null", "~", "") else text


def _scalar(text: str) -> Any:
    if number := _NUMBER.fullmatch(text):
        return int(text) if number.group(2, 3) == (None, None) else float(text)
    return _WORDS.get(text.lower(), text)
