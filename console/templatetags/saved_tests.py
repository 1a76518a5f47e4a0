"""Tags and filters for showing how saved tests went."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.text import Truncator

from console.pages import failed_tests
from functions_app.runtime.differences import Difference
from functions_app.runtime.saved_tests import Outcome

register = template.Library()

MOST_SHOWN = 2000
# How much of a long common start stays in front of the first difference.
LEAD_IN = 300


@register.simple_tag(takes_context=True)
def whose_tests(context: template.Context, outcomes: Sequence[Outcome]) -> list[tuple[Outcome, str]]:
    return failed_tests.whose_tests(context["actor"], outcomes)


@register.filter
def failed(outcomes: Sequence[Outcome]) -> list[Outcome]:
    return [each for each in outcomes if each.differences]


@register.filter
def with_a_new_result(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Gives those that can be made to expect it. A call that fails is never accepted along with others."""
    return [each for each in outcomes if each.edits and each.topic != "failure"]


@register.filter
def keys(outcomes: Sequence[Outcome]) -> str:
    return " ".join(each.key for each in outcomes)


@register.filter
def expect_label(outcome: Outcome) -> str:
    return "Expect this failure" if outcome.topic == "failure" else f"Expect the new {outcome.topic}"


@register.filter
def sides(difference: Difference) -> dict[str, str]:
    """Gives the expected and the actual text as HTML, with the words that differ marked."""
    texts = [difference.expected or "", difference.actual or ""]
    if difference.is_part:
        expected, actual = (Truncator(text).chars(MOST_SHOWN) for text in texts)
        return {"expected": expected, "actual": actual}
    skipped = max(0, _length_in_common(*texts) - LEAD_IN)
    old, new = (re.findall(r"\w+|\W", _shown(text, skipped)) for text in texts)
    steps = SequenceMatcher(None, old, new).get_opcodes()
    return {
        "expected": _marked((old[start:end], tag) for tag, start, end, _, _ in steps),
        "actual": _marked((new[start:end], tag) for tag, _, _, start, end in steps),
    }


def _length_in_common(first: str, second: str) -> int:
    unequal = (at for at, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(unequal, min(len(first), len(second)))


def _shown(text: str, skipped: int) -> str:
    ellipsis = "…" if skipped else ""
    return ellipsis + Truncator(text[skipped:]).chars(MOST_SHOWN)


def _marked(runs: Iterable[tuple[list[str], str]]) -> str:
    forms = (("{}" if tag == "equal" else "<mark>{}</mark>", "".join(words)) for words, tag in runs if words)
    return format_html_join("", "{}", ((format_html(form, text),) for form, text in forms))
