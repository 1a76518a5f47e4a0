"""Strict JSON that remembers where each value stands, so that a problem lands on its line."""

import json
import math
import re
from dataclasses import dataclass

from functions_app.formats.lines import Lines
from functions_app.json_types import Json
from functions_app.limits import limits
from functions_app.problems import Fix, Problem, Severity

JsonPath = tuple[str | int, ...]

# A text in quotes, a bracket, or a bare word such as a number. Commas and colons are passed over.
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}\[\]]|[^\s{}\[\],:"]+')
_CURLY_QUOTES = "\u201c\u201d\u201e\u2018\u2019"
# N and I start NaN and Infinity.
_NUMBER_STARTS = "-0123456789NI"
SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass
class Span:
    """Where a value stands, as offsets into the text."""

    # What a problem underlines: the value's key, or its first token where it has no key.
    label: tuple[int, int]
    start: int
    end: int


@dataclass
class _Container:
    """An object or a list whose closing bracket is still to come."""

    path: JsonPath
    is_object: bool
    # How many values it has so far.
    count: int = 0
    # The key whose value comes next.
    key: re.Match[str] | None = None


class JsonSource:
    """A JSON text, its value and its problems. `value` and `spans` can be used only if `parsed` is true."""

    def __init__(self, text: str, *, file: str) -> None:
        self.text = text
        self.file = file
        self.problems: list[Problem] = []
        self.spans: dict[JsonPath, Span] = {}
        self._lines = Lines(text)
        self.parsed = self._check_syntax() and self._locate_values()
        self.value: Json = None
        if self.parsed:
            self.value = json.loads(text)

    def report(
        self, path: JsonPath, code: str, message: str, fix: Fix | None = None, severity: Severity = "error"
    ) -> None:
        """Adds a problem at `path`, or at the nearest value around it that exists."""
        while path not in self.spans:
            path = path[:-1]
        self._report_at(self.spans[path].label, code, message, fix, severity)

    def replacement(self, path: JsonPath, value: Json, label: str) -> Fix:
        """Makes the fix that writes `value` at `path`, on one line if the old value was on one."""
        span = self.spans[path]
        if "\n" in self.text[span.start : span.end]:
            text = json.dumps(value, ensure_ascii=False, indent=2)
            text = text.replace("\n", "\n" + self._indent_at(span.start))
        else:
            text = json.dumps(value, ensure_ascii=False)
        return self._lines.fix(label, span.start, span.end, text)

    def _indent_at(self, offset: int) -> str:
        before = self.text[self._lines.start(offset) : offset]
        return before.removesuffix(before.lstrip())

    def _report_at(
        self,
        at: tuple[int, int],
        code: str,
        message: str,
        fix: Fix | None = None,
        severity: Severity = "error",
    ) -> None:
        start, end = at
        line, column = self._lines.position(start)
        message = message.encode(errors="backslashreplace").decode()
        end_column = column + end - start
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
        """Gives the offset, the message and the fix for a syntax error."""
        before = self.text[: error.pos].rstrip()
        rest = self.text[error.pos :]
        comma = _trailing_comma(error, before, rest)
        if comma is not None:
            fix = self._lines.fix("Remove the comma", comma, comma + 1, "")
            return comma, "JSON allows no trailing comma after the last item. Remove it.", fix
        follows_a_space = len(before) < error.pos
        if error.msg.startswith("Expecting ','") and rest.startswith('"') and follows_a_space:
            fix = self._lines.fix("Add the comma", len(before), len(before), ",")
            return len(before) - 1, "A comma is missing after this value. Add one.", fix
        line_so_far = before.rpartition("\n")[2]
        return error.pos, _cause(error, line_so_far, rest), None

    def _locate_values(self) -> bool:
        """Fills `spans`, and says whether it got to the end without a token that is refused."""
        stack: list[_Container] = []
        for token in _TOKEN.finditer(self.text):
            parent = stack[-1] if stack else None
            if token[0] in ("}", "]"):
                self.spans[stack.pop().path].end = token.end()
            elif not self._check_token(token, len(stack)):
                return False
            elif parent and parent.is_object and parent.key is None:
                parent.key = token
            else:
                path = self._place(token, parent)
                if token[0] in ("{", "["):
                    stack.append(_Container(path, is_object=token[0] == "{"))
        return True

    def _place(self, token: re.Match[str], parent: _Container | None) -> JsonPath:
        """Records the span of the value that starts with `token`, and returns its path."""
        if parent is None:
            self.spans[()] = Span(token.span(), *token.span())
            return ()
        if parent.key:
            path = (*parent.path, json.loads(parent.key[0]))
            label = parent.key.span()
        else:
            path = (*parent.path, parent.count)
            label = token.span()
        self._check_repeat(path, label, parent)
        parent.key = None
        parent.count += 1
        self.spans[path] = Span(label, *token.span())
        return path

    def _check_repeat(self, path: JsonPath, label: tuple[int, int], parent: _Container) -> None:
        earlier = self.spans.get(path)
        # One that starts before the parent belongs to an earlier value of the parent's own repeated key.
        if earlier and earlier.start > self.spans[parent.path].start:
            first_line = self._lines.number(earlier.label[0])
            second_line = self._lines.number(label[0])
            message = f'"{path[-1]}" is given twice, on lines {first_line} and {second_line}. Keep one.'
            self._report_at(label, "repeated_key", message)

    def _check_token(self, token: re.Match[str], depth: int) -> bool:
        """Reports what Python's parser takes but the console does not, and says whether the token is fine."""
        text = token[0]
        if text in ("{", "[") and depth >= limits().nesting:
            message = f"This is nested more than {limits().nesting} levels deep. Make it flatter."
            self._report_at(token.span(), "too_deep", message)
        elif text[0] == '"' and SURROGATE.search(json.loads(text)):
            message = "This text holds half of a character (a lone surrogate). Type the character again."
            self._report_at(token.span(), "bad_json", message)
        elif text[0] in _NUMBER_STARTS and not math.isfinite(float(text)):
            message = f"{text[:20]} is not a number that JSON can hold. Use an ordinary number."
            self._report_at(token.span(), "bad_json", message)
        else:
            return True
        return False


def _trailing_comma(error: json.JSONDecodeError, before: str, rest: str) -> int | None:
    """Gives the offset of the trailing comma that caused the error, or None if the cause is another."""
    # Python 3.13 points at a trailing comma, earlier versions at the bracket after it.
    if re.match(r",\s*[}\]]", rest):
        return error.pos
    if before.endswith(",") and rest.startswith(("}", "]")):
        return len(before) - 1
    return None


def _cause(error: json.JSONDecodeError, line_so_far: str, rest: str) -> str:
    """Says what the author most likely did wrong, from the text on both sides of the error."""
    if not error.doc.strip():
        return 'This file is empty. It needs at least {"name": "…", "description": "…"}.'
    if rest.startswith(("//", "/*", "#")):
        return "JSON allows no comments. Remove this comment, or move it into a description."
    closed_with_curly_quote = re.search('\u201d[^"]*("[^"]*")?$', line_so_far[-200:])
    if rest.startswith(tuple(_CURLY_QUOTES)) or closed_with_curly_quote:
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
