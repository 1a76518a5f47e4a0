"""Strict JSON that remembers where each value stands, so that a problem lands on its line."""

import json
import math
import re
from bisect import bisect_right
from dataclasses import dataclass
from typing import Any

from functions_app.limits import limits
from functions_app.problems import Fix, Problem, Severity

JsonPath = tuple[str | int, ...]

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}\[\]]|[^\s{}\[\],:"]+')
_CURLY_QUOTES = "\u201c\u201d\u201e\u2018\u2019"
SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass
class Span:
    """Offsets into the text. `label` is the key's range, or the first token's where there is no key."""

    label: tuple[int, int]
    start: int
    end: int


@dataclass
class _Container:
    path: JsonPath
    is_object: bool
    count: int = 0
    key: re.Match[str] | None = None


class JsonSource:
    """`value` and `spans` can be used when `parsed` is true."""

    def __init__(self, text: str, *, file: str) -> None:
        self.text = text
        self.file = file
        self.problems: list[Problem] = []
        self.spans: dict[JsonPath, Span] = {}
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
        self.parsed = self._check_syntax() and self._locate_values()
        self.value: Any = json.loads(text) if self.parsed else None

    def report(
        self, path: JsonPath, code: str, message: str, fix: Fix | None = None, severity: Severity = "error"
    ) -> None:
        """Adds a problem at `path`, or at the nearest value around it that exists."""
        while path not in self.spans:
            path = path[:-1]
        self._report_at(self.spans[path].label, code, message, fix, severity)

    def replacement(self, path: JsonPath, value: Any, label: str) -> Fix:
        span = self.spans[path]
        line_start = self._line_starts[self._position(span.start)[0] - 1]
        before = self.text[line_start : span.start]
        indent = before[: len(before) - len(before.lstrip())]
        several_lines = "\n" in self.text[span.start : span.end]
        text = json.dumps(value, ensure_ascii=False, indent=2 if several_lines else None)
        return self._fix(label, span.start, span.end, text.replace("\n", "\n" + indent))

    def _position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def _fix(self, label: str, start: int, end: int, text: str) -> Fix:
        return Fix(label, *self._position(start), *self._position(end), text)

    def _report_at(
        self,
        at: tuple[int, int],
        code: str,
        message: str,
        fix: Fix | None = None,
        severity: Severity = "error",
    ) -> None:
        line, column = self._position(at[0])
        message = message.encode(errors="backslashreplace").decode()
        end_column = column + at[1] - at[0]
        self.problems.append(Problem(self.file, line, column, severity, code, message, fix, end_column))

    def _check_syntax(self) -> bool:
        try:
            json.loads(self.text, parse_int=float)
        except json.JSONDecodeError as error:
            offset, message, fix = self._explain(error)
            self._report_at((offset, offset + 1), "bad_json", message, fix)
            return False
        except RecursionError:
            pass  # _locate_values names the line on which the limit is passed.
        return True

    def _explain(self, error: json.JSONDecodeError) -> tuple[int, str, Fix | None]:
        before, rest = self.text[: error.pos].rstrip(), self.text[error.pos :]
        # Python 3.13 points at a trailing comma, earlier versions at the bracket after it.
        if re.match(r",\s*[}\]]", rest) or (before.endswith(",") and rest.startswith(("}", "]"))):
            comma = error.pos if rest.startswith(",") else len(before) - 1
            fix = self._fix("Remove the comma", comma, comma + 1, "")
            return comma, "JSON allows no trailing comma after the last item. Remove it.", fix
        if error.msg.startswith("Expecting ','") and rest.startswith('"') and len(before) < error.pos:
            fix = self._fix("Add the comma", len(before), len(before), ",")
            return len(before) - 1, "A comma is missing after this value. Add one.", fix
        return error.pos, _cause(error, before.rpartition("\n")[2], rest), None

    def _locate_values(self) -> bool:
        stack: list[_Container] = []
        for token in _TOKEN.finditer(self.text):
            if token[0] in ("}", "]"):
                self.spans[stack.pop().path].end = token.end()
            elif not self._check_token(token, len(stack)):
                return False
            elif stack and stack[-1].is_object and stack[-1].key is None:
                stack[-1].key = token
            else:
                path = self._place(token, stack[-1] if stack else None)
                if token[0] in ("{", "["):
                    stack.append(_Container(path, is_object=token[0] == "{"))
        return True

    def _place(self, token: re.Match[str], parent: _Container | None) -> JsonPath:
        path: JsonPath = ()
        label = token.span()
        if parent:
            path = (*parent.path, json.loads(parent.key[0]) if parent.key else parent.count)
            label = (parent.key or token).span()
            self._check_repeat(path, label, parent)
            parent.key = None
            parent.count += 1
        self.spans[path] = Span(label, *token.span())
        return path

    def _check_repeat(self, path: JsonPath, label: tuple[int, int], parent: _Container) -> None:
        earlier = self.spans.get(path)
        if earlier and earlier.start > self.spans[parent.path].start:
            lines = f"{self._position(earlier.label[0])[0]} and {self._position(label[0])[0]}"
            self._report_at(
                label, "repeated_key", f'"{path[-1]}" is given twice, on lines {lines}. Keep one.'
            )

    def _check_token(self, token: re.Match[str], depth: int) -> bool:
        text = token[0]
        if text in ("{", "[") and depth >= limits().nesting:
            message = f"This is nested more than {limits().nesting} levels deep. Make it flatter."
            self._report_at(token.span(), "too_deep", message)
        elif text[0] == '"' and SURROGATE.search(json.loads(text)):
            message = "This text holds half of a character (a lone surrogate). Type the character again."
            self._report_at(token.span(), "bad_json", message)
        elif text[0] in "-0123456789NI" and not math.isfinite(float(text)):
            message = f"{text[:20]} is not a number that JSON can hold. Use an ordinary number."
            self._report_at(token.span(), "bad_json", message)
        else:
            return True
        return False


def _cause(error: json.JSONDecodeError, line_so_far: str, rest: str) -> str:
    if not error.doc.strip():
        return 'This file is empty. It needs at least {"name": "…", "description": "…"}.'
    if rest.startswith(("//", "/*", "#")):
        return "JSON allows no comments. Remove this comment, or move it into a description."
    if rest.startswith(tuple(_CURLY_QUOTES)) or re.search('\u201d[^"]*("[^"]*")?$', line_so_far[-200:]):
        return 'JSON needs straight quotes ("), not the curly quotes of a word processor. Type them again.'
    if rest.startswith("'"):
        return "JSON needs double quotes (\"), not single quotes (')."
    if rest.startswith(("True", "False", "None")):
        return "JSON spells these values true, false and null, in lower case."
    if rest.startswith("```"):
        return "Remove the ``` lines that were copied along with the JSON."
    if rest.startswith("\n"):
        return "This text has no closing quote on its line. Close it, and write a line break as \\n."
    if rest and not rest[0].isprintable():
        return (
            f"There is an invisible character (U+{ord(rest[0]):04X}) here. Delete it or type a plain space."
        )
    if "escape" in error.msg:
        return "A backslash in JSON text must be doubled: write \\\\d for \\d."
    if not rest:
        return "The file ends too early. Add the missing closing bracket."
    return f"This is not valid JSON: {error.msg.removesuffix(' at')} here."
