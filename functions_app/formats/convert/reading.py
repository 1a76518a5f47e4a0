"""Reads JSON, JSON Lines or YAML into plain values."""

import json
import re
from collections import Counter

import yaml

from functions_app.formats.convert.drafts import Unreadable, as_dict
from functions_app.formats.convert.other_formats import advice_on_text, advice_on_value
from functions_app.formats.convert.reading_yaml import yaml_documents
from functions_app.formats.schema.json_source import JsonSource
from functions_app.formats.text import FileError, decode_text
from functions_app.formats.yaml.source import shown
from functions_app.formats.yaml.syntax import BadYaml, parse_yaml, stream_yaml, too_deep
from functions_app.json_types import Json, JsonObject
from functions_app.limits import limits, size_text
from functions_app.problems import Problem

_JSON_START = re.compile(r"\s*([{\[]|//|/\*|```json)")
_VALUE_START = re.compile(r"\S")


class Document:
    """A file to convert, as plain values. Raises FileError if it cannot be read, or is in another format.

    `values` has each top-level value with its line; a damaged line of JSON Lines is an Unreadable.
    """

    def __init__(self, data: bytes, *, file: str) -> None:
        self.file = file
        self.notes: list[str] = []
        if len(data) > limits().convert_bytes:
            limit = size_text(limits().convert_bytes)
            raise self.error("too_big", f"This file is larger than the limit of {limit}. Split it.")
        text = decode_text(data, file=file)
        self._refuse_with(advice_on_text(text))
        self._decoder = json.JSONDecoder(object_pairs_hook=self._object)
        try:
            self.values = self._read(text)
        except RecursionError:
            raise self.too_deep() from None
        if len(self.values) == 1:
            [(_, value)] = self.values
            self._refuse_with(advice_on_value(as_dict(value)))

    def error(self, code: str, message: str, line: int = 1) -> FileError:
        return FileError(Problem(self.file, line, 1, "error", code, message))

    def too_deep(self) -> FileError:
        return self.error("too_deep", too_deep(0).message)

    def _refuse_with(self, advice: str | None) -> None:
        if advice:
            raise self.error("not_convertible", advice)

    def _read(self, text: str) -> list[tuple[int, Json]]:
        if _JSON_START.match(text):
            return self._json(text)
        return self._yaml(text)

    def _object(self, pairs: list[tuple[str, Json]]) -> JsonObject:
        """Makes an object, and notes each key that it has twice."""
        value = dict(pairs)
        if len(value) < len(pairs):
            counts = Counter(key for key, _ in pairs)
            repeated = [key for key, count in counts.items() if count > 1]
            self.notes += [f"One object has the key {shown(key)} twice. Kept the later." for key in repeated]
        return value

    def _json(self, text: str) -> list[tuple[int, Json]]:
        """Reads one JSON value, or several in a row."""
        values = []
        line = 1
        start = end = 0
        while found := _VALUE_START.search(text, end):
            line += text.count("\n", start, found.start())
            start = found.start()
            try:
                value, end = self._decoder.raw_decode(text, start)
            except ValueError:
                return self._json_lines(text, broken=start, line=line)
            values.append((line, value))
        return values

    def _json_lines(self, text: str, *, broken: int, line: int) -> list[tuple[int, Json]]:
        """Reads damaged JSON Lines line by line. For other JSON, raises the fault after `broken`."""
        stripped = map(str.strip, text.split("\n"))
        lines = {number: content for number, content in enumerate(stripped, 1) if content}
        if _are_json_lines(list(lines.values())):
            return [(number, self._json_line(content)) for number, content in lines.items()]
        problem = self._json_problem(text[broken:])
        raise self.error(problem.code, problem.message, line + problem.line - 1)

    def _json_line(self, text: str) -> Json | Unreadable:
        text = text.removesuffix(",")
        try:
            return self._decoder.decode(text)
        except ValueError:
            return Unreadable(self._json_problem(text).message)

    def _json_problem(self, text: str) -> Problem:
        return JsonSource(text, file=self.file).problems[-1]

    def _yaml(self, text: str) -> list[tuple[int, Json]]:
        try:
            return self._yaml_documents(text)
        except BadYaml as failure:
            line = text.count("\n", 0, failure.start) + 1
            raise self.error(failure.code, failure.message, line) from None

    def _yaml_documents(self, text: str) -> list[tuple[int, Json]]:
        try:
            return yaml_documents(stream_yaml(text), self._object)
        except yaml.YAMLError:
            # parse_yaml reads tabs and explains faults, but holds every event in memory.
            return yaml_documents(parse_yaml(text), self._object)


def _are_json_lines(lines: list[str]) -> bool:
    """Says whether the first line begins an object, and at least half of the lines hold a whole one."""
    if len(lines) < 2 or lines[0] == "{" or not lines[0].startswith("{"):
        return False
    whole_objects = [line for line in lines if line.startswith("{") and line.endswith(("}", "},"))]
    return len(whole_objects) * 2 >= len(lines)
