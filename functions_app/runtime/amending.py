"""Changing a function's failed tests: to expect what it does now, or by dropping them."""

from collections.abc import Sequence
from dataclasses import replace

from functions_app.formats.function.pair import Pair, check_pair
from functions_app.formats.yaml.edits import Edit, NotEditable, edited
from functions_app.limits import limits, size_text
from functions_app.problems import has_errors
from functions_app.runtime.saved_tests import Outcome, run_tests

# One edit can uncover the next: a test that expects a failure may still wait for a request.
MOST_ROUNDS = 3


class NotAmendable(Exception):
    """Its text is a sentence for an admin."""


def amended(pair: Pair, *, expect: Sequence[Outcome], drop: Sequence[Outcome], tenant: str) -> Pair:
    """Gives the pair with those tests changed. Each of `expect` is run again, and passes."""
    for outcome in expect:
        pair = _expecting(pair, outcome, tenant)
    for outcome in sorted(drop, key=lambda each: each.test.index, reverse=True):
        pair = _with_edits(pair, outcome, [Edit((), None)])
    return pair


def _expecting(pair: Pair, outcome: Outcome, tenant: str) -> Pair:
    name = outcome.test.name
    for _ in range(MOST_ROUNDS):
        pair = _with_edits(pair, outcome, outcome.edits)
        report = check_pair(pair)
        if has_errors(report.problems):
            limit = size_text(limits().file_bytes)
            raise NotAmendable(f"The new result of “{name}” does not fit into a tests file of {limit}.")
        alone = replace(report, tests=[report.tests[outcome.test.index]])
        [outcome] = run_tests(pair, alone, tenant=tenant)
        if not outcome.differences:
            return pair
    raise NotAmendable(
        f"“{name}” gets another result each time, as with air.uuid(), so it cannot expect this one. "
        "Drop it, and keep a new run as a test."
    )


def _with_edits(pair: Pair, outcome: Outcome, edits: Sequence[Edit]) -> Pair:
    tests = pair.tests
    # Removing an item moves those after it, so removals come last, and from the end.
    settings = [edit for edit in edits if edit.value is not None]
    removals = [edit for edit in reversed(edits) if edit.value is None]
    try:
        for edit in settings + removals:
            tests = edited(tests, Edit((outcome.test.index, *edit.path), edit.value))
    except NotEditable:
        raise NotAmendable(
            f"“{outcome.test.name}” is written in a way that cannot be changed for you. "
            f"Edit it on line {outcome.test.line} of {outcome.file}."
        ) from None
    return replace(pair, tests=tests)
