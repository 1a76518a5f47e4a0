"""Reads YAML into plain values, typed as OpenAPI asks. Takes files of many megabytes."""

import re
from collections.abc import Callable, Iterable

from functions_app.formats.convert.drafts import as_dict
from functions_app.formats.convert.type_names import read_type
from functions_app.formats.schema.structure import types_of
from functions_app.formats.yaml.builder import Builder
from functions_app.formats.yaml.syntax import Placed
from functions_app.json_types import Json, JsonObject
from functions_app.limits import limits

# OpenAPI asks for YAML 1.2, in which `no`, `on`, `12:30` and dates are text.
_NUMBER = re.compile(r"[-+]?(0|[1-9][0-9]{0,30})(?P<fraction>\.[0-9]*)?(?P<exponent>[eE][-+]?[0-9]+)?")
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
# The keywords that hold values of their schema's own type.
_SAMPLES = ("enum", "const", "default", "example", "examples")

_MakeObject = Callable[[list[tuple[str, Json]]], JsonObject]
_ReadBare = Callable[[str], Json]


class _Bare(str):
    """A scalar without quotes. Its type is decided when the mapping around it has been read."""


def yaml_documents(events: Iterable[Placed], make_object: _MakeObject) -> list[tuple[int, Json]]:
    """Gives each document's first line and its value."""
    documents = _PlainValues(events, make_object).documents()
    return [(first.event.start_mark.line + 1, _typed(value, _as_any_type)) for first, value in documents]


class _PlainValues(Builder[Json]):
    def __init__(self, events: Iterable[Placed], make_object: _MakeObject) -> None:
        super().__init__(events, most_bytes=limits().convert_bytes)
        self._make_object = make_object

    def make_scalar(self, placed: Placed, *, is_key: bool, key: Json) -> Json:
        event = placed.event
        if is_key or event.style or event.tag == "tag:yaml.org,2002:str":
            return event.value
        return _Bare(event.value)

    def make_list(self, opening: Placed, closing: Placed, items: list[Json]) -> Json:
        return items

    def make_mapping(self, opening: Placed, closing: Placed, pairs: list[tuple[Json, Json]]) -> Json:
        fields = self._make_object([(str(key), value) for key, value in pairs])
        for merged in _listed(fields.pop("<<", [])):
            if isinstance(merged, dict):
                fields = merged | fields
        return {key: _typed(value, _reader_for(fields, key)) for key, value in fields.items()}

    def make_alias(self, placed: Placed, target: Json) -> Json:
        return target


def _listed(value: Json) -> list[Json]:
    if isinstance(value, list):
        return value
    return [value]


def _typed(value: Json, read: _ReadBare) -> Json:
    """Gives a bare scalar, or those in a list, a type. A mapping's have theirs already."""
    if isinstance(value, list):
        return [_typed(item, read) for item in value]
    if isinstance(value, _Bare):
        return read(str(value))
    return value


def _reader_for(mapping: JsonObject, key: str) -> _ReadBare:
    """Chooses how to read a field. Where text is meant, 1.10 and TRUE stay as they are typed."""
    is_parameter_name = key == "name" and "in" in mapping
    if is_parameter_name or (key in _SAMPLES and _samples_are_text(mapping, key)):
        return _as_text
    return _as_any_type


def _samples_are_text(schema: JsonObject, key: str) -> bool:
    """Goes by the schema's type or, if it has none, by whether a number would lose its spelling."""
    spelt_type = as_dict(schema.get("items", schema)).get("type")
    declared = read_type(spelt_type)
    types = set(types_of(declared.get("items", declared))) - {"null"}
    if types:
        return types == {"string"}
    return any(map(_is_respelt_as_a_number, _listed(schema[key])))


def _is_respelt_as_a_number(value: Json) -> bool:
    if not isinstance(value, _Bare) or not _NUMBER.fullmatch(value):
        return False
    return str(_as_any_type(value)) != value


def _as_text(text: str) -> str | None:
    if text in ("null", "~", ""):
        return None
    return text


def _as_any_type(text: str) -> Json:
    number = _NUMBER.fullmatch(text)
    if number is None:
        return _WORDS.get(text.lower(), text)
    if number["fraction"] or number["exponent"]:
        return float(text)
    return int(text)
