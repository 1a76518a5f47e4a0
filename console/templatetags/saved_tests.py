"""Tags and filters for showing how saved tests went."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.text import Truncator

from console.pages import failed_tests
from functions_app import problems
from functions_app.formats.function.pair import PairReport
from functions_app.runtime.differences import Difference, noun_for
from functions_app.runtime.saved_tests import Outcome

register = template.Library()

MOST_SHOWN = 2000
# How much of a long common start stays in front of the first difference.
LEAD_IN = 300
WORD_OR_SIGN = re.compile(r"\w+|\W")


@register.simple_tag(takes_context=True)
def whose_tests(context: template.Context, outcomes: Sequence[Outcome]) -> list[tuple[Outcome, str]]:
    return failed_tests.whose_tests(context["actor"], outcomes)


@register.filter
def failed(outcomes: Sequence[Outcome]) -> list[Outcome]:
    return [outcome for outcome in outcomes if outcome.differences]


@register.filter
def has_errors(report: PairReport) -> bool:
    return problems.has_errors(report.problems)


@register.filter
def with_a_new_result(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Gives the tests that can be made to expect their new result.

    A call that fails is never accepted along with others.
    """
    return [outcome for outcome in outcomes if outcome.edits and outcome.topic != "failure"]


@register.filter
def keys(outcomes: Sequence[Outcome]) -> str:
    return " ".join(outcome.key for outcome in outcomes)


@register.filter
def expect_label(outcome: Outcome) -> str:
    if outcome.topic == "failure":
        return "Expect this failure"
    if outcome.topic == "approval" and not any(entry["kind"] == "approval" for entry in outcome.result.trace):
        return "Expect no approval"
    return f"Expect the new {noun_for(outcome.topic)}"


@register.filter
def sides(difference: Difference) -> dict[str, str]:
    """Gives the expected and the actual text as HTML, with the words that differ marked."""
    expected = difference.expected or ""
    actual = difference.actual or ""
    if difference.is_part:
        return {"expected": _shown(expected), "actual": _shown(actual)}
    skipped = max(0, _length_in_common(expected, actual) - LEAD_IN)
    old = WORD_OR_SIGN.findall(_shown(expected, skipped))
    new = WORD_OR_SIGN.findall(_shown(actual, skipped))
    stretches = SequenceMatcher(None, old, new).get_opcodes()
    return {
        "expected": _marked((old[start:end], tag) for tag, start, end, _, _ in stretches),
        "actual": _marked((new[start:end], tag) for tag, _, _, start, end in stretches),
    }


def _length_in_common(first: str, second: str) -> int:
    for index, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return index
    return min(len(first), len(second))


def _shown(text: str, skipped: int = 0) -> str:
    ellipsis = "…" if skipped else ""
    return ellipsis + Truncator(text[skipped:]).chars(MOST_SHOWN)


def _marked(stretches: Iterable[tuple[list[str], str]]) -> str:
    """Joins stretches of words into HTML, marking each one whose difflib tag is not "equal"."""
    parts = []
    for words, tag in stretches:
        text = "".join(words)
        if text and tag != "equal":
            text = format_html("<mark>{}</mark>", text)
        parts.append(text)
    return format_html_join("", "{}", ((part,) for part in parts))
