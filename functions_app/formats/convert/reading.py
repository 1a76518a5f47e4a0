"""Reads JSON, JSON Lines or YAML into plain values."""

import json
import re
from collections import Counter
from typing import Any

import yaml

from functions_app.formats.convert.drafts import Unreadable
from functions_app.formats.convert.reading_yaml import yaml_documents
from functions_app.formats.schema.json_source import JsonSource
from functions_app.formats.text import FileError, decode_text
from functions_app.formats.yaml.source import shown
from functions_app.formats.yaml.syntax import BadYaml, parse_yaml, stream_yaml, too_deep
from functions_app.limits import limits, size_text
from functions_app.problems import Problem

_JSON_START = re.compile(r"\s*([{\[]|//|/\*|```json)")
_VALUE_START = re.compile(r"\S")


class Document:
    """`values` has each top-level value with its line; a damaged line of JSON Lines is an Unreadable."""

    def __init__(self, data: bytes, *, file: str) -> None:
        self.file = file
        self.notes: list[str] = []
        if len(data) > limits().convert_bytes:
            limit = size_text(limits().convert_bytes)
            raise self.error("too_big", f"This file is larger than the limit of {limit}. Split it.")
        text = decode_text(data, file=file)
        self._decoder = json.JSONDecoder(object_pairs_hook=self._object)
        try:
            self.values = self._json(text) if _JSON_START.match(text) else self._yaml(text)
        except RecursionError:
            raise self.too_deep() from None

    def error(self, code: str, message: str, line: int = 1) -> FileError:
        return FileError(Problem(self.file, line, 1, "error", code, message))

    def too_deep(self) -> FileError:
        return self.error("too_deep", too_deep(0).message)

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(value := dict(pairs)) < len(pairs):
            repeated = (key for key, count in Counter(key for key, _ in pairs).items() if count > 1)
            self.notes += [f"One object has the key {shown(key)} twice. Kept the later." for key in repeated]
        return value

    def _json(self, text: str) -> list[tuple[int, Any]]:
        values, line, start, end = [], 1, 0, 0
        while found := _VALUE_START.search(text, end):
            line += text.count("\n", start, found.start())
            start = found.start()
            try:
                value, end = self._decoder.raw_decode(text, start)
            except ValueError:
                return self._json_lines(text, broken=start, line=line)
            values.append((line, value))
        return values

    def _json_lines(self, text: str, *, broken: int, line: int) -> list[tuple[int, Any]]:
        lines = [(at, each.strip()) for at, each in enumerate(text.split("\n"), 1) if each.strip()]
        whole = sum(each.startswith("{") and each.endswith(("}", "},")) for _, each in lines)
        if len(lines) > 1 and len(lines[0][1]) > 1 and lines[0][1][0] == "{" and whole * 2 >= len(lines):
            return [(at, self._json_line(each.removesuffix(","))) for at, each in lines]
        problem = self._json_problem(text[broken:])
        raise self.error(problem.code, problem.message, line + problem.line - 1)

    def _json_line(self, text: str) -> Any:
        try:
            return self._decoder.decode(text)
        except ValueError:
            return Unreadable(self._json_problem(text).message)

    def _json_problem(self, text: str) -> Problem:
        return JsonSource(text, file=self.file).problems[-1]

    def _yaml(self, text: str) -> list[tuple[int, Any]]:
        try:
            try:
                return yaml_documents(stream_yaml(text), self._object)
            except yaml.YAMLError:
                # Reads tabs and explains faults, but holds every event in memory.
                return yaml_documents(parse_yaml(text), self._object)
        except BadYaml as failure:
            raise self.error(failure.code, failure.message, text.count("\n", 0, failure.start) + 1) from None
