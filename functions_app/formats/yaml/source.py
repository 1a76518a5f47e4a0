"""A YAML file being checked: its tree, its problems, and the checks that all our YAML formats share."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches

from functions_app.formats.lines import Lines
from functions_app.formats.schema.structure import shorten
from functions_app.formats.text import clean_text, size_problem
from functions_app.formats.yaml.syntax import BadYaml, indentation_at, quoted
from functions_app.formats.yaml.tree import Node, Tree
from functions_app.problems import Fix, Problem, Severity

MAX_PROBLEMS = 500
# How to write a required field that has nothing in it.
_EMPTY_FIELDS = {"args": "[]", "headers": "{}"}


class YamlSource:
    """A YAML file and the problems found in it so far. `root` is None if it is empty or cannot be parsed.

    The readers, such as `text_of`, take None for a field that is absent, and answer None for one that
    they have reported.
    """

    def __init__(self, text: str, *, file: str) -> None:
        self.text = clean_text(text)
        self.file = file
        self.root: Node | None = None
        # Counts repeats too, since an error under an anchor spoils every entry that uses it.
        self.error_count = 0
        # An ordered set.
        self._problems: dict[Problem, None] = {}
        self._lines = Lines(self.text)
        too_big = size_problem(len(self.text.encode(errors="replace")), file=file)
        if too_big:
            self._add(too_big)
        else:
            self._parse()

    @property
    def problems(self) -> list[Problem]:
        return sorted(self._problems, key=lambda problem: (problem.line, problem.column))

    def line_of(self, node: Node) -> int:
        return self._lines.number(node.start)

    def report(
        self, node: Node, code: str, message: str, fix: Fix | None = None, severity: Severity = "error"
    ) -> None:
        """Adds a problem at a node, underlined to the node's end if that is on the same line."""
        line, column = self._lines.position(node.start)
        end_line, end_column = self._lines.position(node.end)
        underline_end = None
        if end_line == line and end_column > column:
            underline_end = end_column
        self._add(Problem(self.file, line, column, severity, code, message, fix, underline_end))

    def replacement(self, node: Node, text: str, label: str = "") -> Fix | None:
        """Makes a fix that puts `text` in a node's place, or None if an anchor or alias would be lost."""
        if self.text.startswith(("&", "*"), node.start):
            return None
        label = label or f"Change to {text}"
        if node.start == node.end:
            # An empty value stands right behind its colon.
            text = f" {text}"
        return self._lines.fix(label, node.start, node.end, text)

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
        fix = None
        if node.is_null:
            fix = self.replacement(node, "[]")
        self.report(node, "wrong_type", message, fix)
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
        advice = f"The choices are {', '.join(choices)}."
        fix = None
        near = nearest(text, choices)
        if near:
            advice = f"Did you mean {near}? {advice}"
            fix = self.replacement(node, near)
        self.report(node, code, f"{what} cannot be {shown(text)}. {advice}", fix)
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
        """Reports a mapping's unknown and missing fields; a misspelt one is one problem, not two.

        `reasons` says, for some unknown fields, why they do not belong.
        """
        reasons = reasons or {}
        known = (*required, *optional)
        absent = [name for name in known if name not in node.keys]
        for name, key in node.keys.items():
            if name in known:
                continue
            fix = None
            if reasons.get(name):
                reason = reasons[name]
            elif near := nearest(name, absent):
                absent.remove(near)
                reason = f"Did you mean {near}?"
                fix = self.replacement(key, near)
            else:
                reason = self._stray_comma(node, name) or f"Its fields are {', '.join(known)}."
            self.report(key, "unknown_key", f"{what} has no field {shown(name)}. {reason}", fix, severity)
        for name in absent:
            if name in required:
                self._report_missing(node, what, name)

    def _stray_comma(self, node: Node, name: str) -> str | None:
        if node.bare or not isinstance(node.value, dict) or node.value[name].value != "":
            return None
        return "Between { and } a comma ends the text, so put text that holds one in quotes."

    def _report_missing(self, node: Node, what: str, name: str) -> None:
        advice = "Add it."
        fix = None
        empty = _EMPTY_FIELDS.get(name)
        if empty:
            advice = f"Write {name}: {empty} if there are none."
            fix = self._insertion(node, f"{name}: {empty}")
        self.report(node, "missing_field", f"{what} lacks the field {name}. {advice}", fix)

    def _insertion(self, mapping: Node, field: str) -> Fix | None:
        """Makes a fix that adds a field before the mapping's last key, where the indentation is known."""
        # Merged keys stand elsewhere in the file.
        own_keys = [key.start for key in mapping.keys.values() if mapping.start <= key.start < mapping.end]
        if not own_keys:
            return None
        at = max(own_keys)
        separator = ", "
        if mapping.bare:
            separator = "\n" + indentation_at(self.text, at)
        return self._lines.fix(f"Add {field}", at, at, field + separator)

    def _parse(self) -> None:
        try:
            tree = Tree(self.text, self._lines)
        except BadYaml as failure:
            self._report_flaw(failure)
            return
        self.root = tree.root
        for flaw in tree.flaws:
            self._report_flaw(flaw)

    def _report_flaw(self, flaw: BadYaml) -> None:
        fix = None
        if flaw.mend:
            fix = self._lines.fix(flaw.mend.label, flaw.start, flaw.end, flaw.mend.text)
        self.report(Node(flaw.start, flaw.end, ""), flaw.code, flaw.message, fix)

    def _add(self, problem: Problem) -> None:
        if problem.severity == "error":
            self.error_count += 1
        if len(self._problems) >= MAX_PROBLEMS:
            message = f"Only the first {MAX_PROBLEMS} problems are listed. Mend them and check again."
            problem = Problem(self.file, 1, 1, problem.severity, "too_many_problems", message)
        self._problems[problem] = None


def nearest(text: str, choices: Collection[str]) -> str | None:
    """Finds the choice that `text` misspells or abbreviates."""
    by_folded = {choice.casefold(): choice for choice in choices}
    folded = text[:80].strip().casefold()
    if folded in ("arguments", "parameters", "params") and "args" in by_folded:
        return "args"
    close = get_close_matches(folded, by_folded, n=1, cutoff=0.7)
    if close:
        return by_folded[close[0]]
    completions = [choice for choice in by_folded if choice.startswith(folded)]
    if len(folded) > 2 and len(completions) == 1:
        return by_folded[completions[0]]
    return None


def shown(text: str) -> str:
    """Shortens and quotes someone's text for a message."""
    return quoted(shorten(text, 70))
