"""Edits a function's tests file after tests have failed: to expect what it does now, or to drop them."""

from collections.abc import Sequence
from dataclasses import replace

from functions_app.airscript.libraries import NO_LIBRARIES, Libraries
from functions_app.formats.function.pair import Pair, check_pair
from functions_app.formats.yaml.edits import Edit, NotEditable, edited
from functions_app.limits import limits, size_text
from functions_app.problems import has_errors
from functions_app.runtime.saved_tests import Outcome, run_tests

# One edit can uncover the next: a test that expects a failure may still wait for a request.
MOST_ROUNDS = 3


class NotAmendable(Exception):
    """A test cannot be changed as asked. The message says why, in a sentence for an admin."""


def amended(
    pair: Pair,
    *,
    expect: Sequence[Outcome],
    drop: Sequence[Outcome],
    tenant: str,
    libraries: Libraries = NO_LIBRARIES,
) -> Pair:
    """Gives the pair with the tests in `expect` made to agree with the code, and those in `drop` removed.

    Each test in `expect` is run again, to make sure that it passes.
    """
    for outcome in expect:
        pair = _with_test_agreeing(pair, libraries, outcome, tenant)
    remove_whole_test = Edit((), None)
    # From the end, so that each removal leaves the other tests in their places.
    for outcome in sorted(drop, key=lambda outcome: outcome.test.index, reverse=True):
        pair = _with_edits(pair, outcome, [remove_whole_test])
    return pair


def _with_test_agreeing(pair: Pair, libraries: Libraries, outcome: Outcome, tenant: str) -> Pair:
    """Edits the outcome's test and runs it again, until it passes."""
    name = outcome.test.name
    for _ in range(MOST_ROUNDS):
        pair = _with_edits(pair, outcome, outcome.edits)
        report = check_pair(pair, libraries)
        if has_errors(report.problems):
            limit = size_text(limits().file_bytes)
            raise NotAmendable(f"The new result of “{name}” does not fit into a tests file of {limit}.")
        only_this_test = replace(report, tests=[report.tests[outcome.test.index]])
        [outcome] = run_tests(pair, only_this_test, tenant=tenant)
        if not outcome.differences:
            return pair
    raise NotAmendable(
        f"“{name}” gets another result each time, so it cannot expect this one. "
        "Drop it, and keep a new run as a test."
    )


def _with_edits(pair: Pair, outcome: Outcome, edits: Sequence[Edit]) -> Pair:
    """Applies edits whose paths start at the outcome's test."""
    tests = pair.tests
    # Removing an item moves those after it, so removals come last, and from the end.
    changes = [edit for edit in edits if edit.value is not None]
    removals = [edit for edit in reversed(edits) if edit.value is None]
    try:
        for edit in changes + removals:
            path_in_file = (outcome.test.index, *edit.path)
            tests = edited(tests, Edit(path_in_file, edit.value))
    except NotEditable:
        raise NotAmendable(
            f"“{outcome.test.name}” is written in a way that cannot be changed for you. "
            f"Edit it on line {outcome.test.line} of {outcome.file}."
        ) from None
    return replace(pair, tests=tests)
