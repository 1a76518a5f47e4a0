"""A YAML file being checked: its tree, its problems, and the checks that all our YAML formats share."""

import re
from bisect import bisect_right
from collections.abc import Collection, Mapping
from difflib import get_close_matches

from functions_app.formats.schema.structure import shorten
from functions_app.formats.text import clean_text, size_problem
from functions_app.formats.yaml.syntax import BadYaml, quoted
from functions_app.formats.yaml.tree import Node, Tree
from functions_app.problems import Fix, Problem, Severity

MAX_PROBLEMS = 500


class YamlSource:
    """`root` is None for a file that is empty or cannot be parsed.

    The readers take None for a field that is absent, and answer None for one that they have reported.
    """

    def __init__(self, text: str, *, file: str) -> None:
        self.text = clean_text(text)
        self.file = file
        self.root: Node | None = None
        # Counts repeats too, since an error under an anchor spoils every entry that uses it.
        self.error_count = 0
        self._problems: dict[Problem, None] = {}
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", self.text))]
        if too_big := size_problem(len(self.text.encode(errors="replace")), file=file):
            self._add(too_big)
        else:
            self._parse()

    @property
    def problems(self) -> list[Problem]:
        return sorted(self._problems, key=lambda problem: (problem.line, problem.column))

    def line_of(self, node: Node) -> int:
        return self._position(node.start)[0]

    def report(
        self, node: Node, code: str, message: str, fix: Fix | None = None, severity: Severity = "error"
    ) -> None:
        (line, column), (end_line, end_column) = self._position(node.start), self._position(node.end)
        underline_end = end_column if end_line == line and end_column > column else None
        self._add(Problem(self.file, line, column, severity, code, message, fix, underline_end))

    def replacement(self, node: Node, text: str, label: str = "") -> Fix | None:
        """None where an anchor or alias would go with the old text."""
        if self.text.startswith(("&", "*"), node.start):
            return None
        spaced = f" {text}" if node.start == node.end else text
        return self._fix(label or f"Change to {text}", node.start, node.end, spaced)

    def text_of(self, node: Node | None, what: str) -> str | None:
        if node is None:
            return None
        if isinstance(node.value, str):
            return node.value
        self.report(node, "wrong_type", f"{what} must be text. Put text that starts with [ or {{ in quotes.")
        return None

    def items_of(self, node: Node | None, what: str) -> list[Node] | None:
        if node is None:
            return None
        if isinstance(node.value, list):
            return node.value
        message = f"{what} must be a list: start each item with a dash, or write [] for none."
        self.report(node, "wrong_type", message, self.replacement(node, "[]") if node.is_null else None)
        return None

    def mapping_of(self, node: Node | None, what: str) -> dict[str, Node] | None:
        if node is None:
            return None
        if isinstance(node.value, dict):
            return node.value
        self.report(node, "wrong_type", f"{what} must be made of name: value lines, indented alike.")
        return None

    def choice_of(self, node: Node | None, what: str, choices: Collection[str], code: str) -> str | None:
        text = self.text_of(node, what)
        if node is None or text is None or text in choices:
            return text
        near = nearest(text, choices)
        advice = f"Did you mean {near}? " if near else ""
        message = f"{what} cannot be {shown(text)}. {advice}The choices are {', '.join(choices)}."
        self.report(node, code, message, self.replacement(node, near) if near else None)
        return None

    def check_fields(
        self,
        node: Node,
        what: str,
        required: Collection[str],
        optional: Collection[str] = (),
        *,
        reasons: Mapping[str, str] | None = None,
        severity: Severity = "error",
    ) -> None:
        """Reports a mapping's unknown and missing fields; a misspelt one is one problem, not two."""
        absent = [name for name in (*required, *optional) if name not in node.keys]
        for name, key in node.keys.items():
            if name in required or name in optional:
                continue
            reason, fix = (reasons or {}).get(name), None
            if not reason and (near := nearest(name, absent)):
                absent.remove(near)
                reason, fix = f"Did you mean {near}?", self.replacement(key, near)
            reason = reason or self._stray_comma(node, name)
            reason = reason or f"Its fields are {', '.join((*required, *optional))}."
            self.report(key, "unknown_key", f"{what} has no field {shown(name)}. {reason}", fix, severity)
        for name in absent:
            if name in required:
                self._report_missing(node, what, name)

    def _stray_comma(self, node: Node, name: str) -> str | None:
        if node.bare or not isinstance(node.value, dict) or node.value[name].value != "":
            return None
        return "Between { and } a comma ends the text, so put text that holds one in quotes."

    def _report_missing(self, node: Node, what: str, name: str) -> None:
        empty = {"args": "[]", "headers": "{}"}.get(name)
        advice = f"Write {name}: {empty} if there are none." if empty else "Add it."
        fix = self._insertion(node, f"{name}: {empty}") if empty else None
        self.report(node, "missing_field", f"{what} lacks the field {name}. {advice}", fix)

    def _insertion(self, mapping: Node, field: str) -> Fix | None:
        """Goes before the mapping's last key, where the indentation is known."""
        own = [key.start for key in mapping.keys.values() if mapping.start <= key.start < mapping.end]
        if not own:
            return None
        at = max(own)
        indent = (
            re.sub(r"[^\t]", " ", self.text[self.text.rfind("\n", 0, at) + 1 : at]) if mapping.bare else ""
        )
        return self._fix(f"Add {field}", at, at, f"{field}\n{indent}" if mapping.bare else f"{field}, ")

    def _parse(self) -> None:
        try:
            tree = Tree(self.text, self._line_starts)
            self.root, flaws = tree.root, tree.flaws
        except BadYaml as failure:
            flaws = [failure]
        for flaw in flaws:
            node = Node(flaw.start, flaw.end, "")
            fix = flaw.mended and self._fix(flaw.mended[0], flaw.start, flaw.end, flaw.mended[1])
            self.report(node, flaw.code, flaw.message, fix)

    def _add(self, problem: Problem) -> None:
        self.error_count += problem.severity == "error"
        if len(self._problems) >= MAX_PROBLEMS:
            message = f"Only the first {MAX_PROBLEMS} problems are listed. Mend them and check again."
            problem = Problem(self.file, 1, 1, problem.severity, "too_many_problems", message)
        self._problems[problem] = None

    def _position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def _fix(self, label: str, start: int, end: int, text: str) -> Fix:
        return Fix(label, *self._position(start), *self._position(end), text)


def nearest(text: str, choices: Collection[str]) -> str | None:
    """The choice that `text` misspells or abbreviates."""
    by_folded = {choice.casefold(): choice for choice in choices}
    folded = text[:80].strip().casefold()
    close = get_close_matches(folded, by_folded, n=1, cutoff=0.7)
    begun = [each for each in by_folded if len(folded) > 2 and each.startswith(folded)]
    if folded in ("arguments", "parameters", "params") and "args" in by_folded:
        return "args"
    return by_folded[close[0]] if close else by_folded[begun[0]] if len(begun) == 1 else None


def shown(text: str) -> str:
    return quoted(shorten(text, 70))
