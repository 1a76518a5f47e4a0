"""What a page does about saved tests that fail: says whose each is, and asks what should become of it.

A form shows a `Review` with parts/failed_tests.html. The editor's buttons are in editor_runs.py.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.http import HttpRequest

from functions_app.actions.actors import Actor
from functions_app.actions.errors import Conflict
from functions_app.actions.functions import Save, save_functions
from functions_app.actions.vetting import FailedTests, cleaned, tested, with_amended_tests
from functions_app.formats.function.pair import Pair, check_pair
from functions_app.formats.function.saved_tests import SavedTest
from functions_app.models import Function
from functions_app.queries.catalogue import find_function, resolve
from functions_app.runtime.saved_tests import Outcome

FROM_THE_GLOBAL = "From the global function"
SAVED = "Saved with this function"
UNSAVED = "Not saved yet"


def whose_tests(actor: Actor, outcomes: Sequence[Outcome]) -> list[tuple[Outcome, str]]:
    """Gives each outcome of one function with a few words on where its test is from."""
    if not outcomes:
        return []
    pair = outcomes[0].pair
    saved = _tests_of(find_function(actor.scope, pair.name), pair)
    of_the_global = _tests_of(find_function(None, pair.name), pair) if actor.scope else []

    def whose(test: SavedTest) -> str:
        if test in of_the_global:
            return FROM_THE_GLOBAL
        return SAVED if test in saved else UNSAVED

    return [(outcome, whose(outcome.test)) for outcome in outcomes]


def _tests_of(function: Function | None, pair: Pair) -> list[SavedTest]:
    """Reads a function's stored tests by the pair's schema, as the pair's own were read."""
    return check_pair(replace(pair, tests=function.current.tests)).tests if function else []


@dataclass(frozen=True)
class Question:
    outcome: Outcome
    whose: str
    # One of expect, drop and keep, or blank while the user has not said.
    answer: str
    # The form showed this question, and came back without an answer.
    was_skipped: bool

    @property
    def is_the_globals(self) -> bool:
        return self.whose == FROM_THE_GLOBAL

    @property
    def ticked(self) -> str:
        """The answer, or a suggestion. A function that breaks one of its own tests gets none."""
        if self.answer:
            return self.answer
        if self.outcome.edits and self.outcome.topic != "failure":
            return "expect"
        return "drop" if self.is_the_globals else ""


class Review:
    """Runs the tests of what a form is about to save, and reads the form's answers about those that fail.

    `source` says where tests are from that a save brings itself, as in "From the uploaded file".
    A posted `ignore_failed_tests` answers "keep" to each question that has no answer of its own.
    """

    def __init__(self, request: HttpRequest, actor: Actor, saves: Sequence[Save], *, source: str) -> None:
        self._posted, self._actor, self._saves, self._source = request.POST, actor, saves, source
        self._look()

    @property
    def questions(self) -> list[Question]:
        """One for each failed test. Tests that are the same in everything share theirs."""
        return list({each.outcome.key: each for each in self._failures}.values())

    @property
    def is_answered(self) -> bool:
        return all(each.answer for each in self._failures)

    @property
    def ignore_failed_tests(self) -> bool:
        return "ignore_failed_tests" in self._posted or any(each.answer == "keep" for each in self._failures)

    def settled_saves(self) -> list[Save]:
        """Gives the saves with their tests as the answers want them. Raises Invalid if one cannot be met."""
        return [self._settled(save) for save in self._saves]

    def save(self, *, note: str) -> list[Function]:
        saves, ignore = self.settled_saves(), self.ignore_failed_tests
        try:
            return save_functions(self._actor, saves=saves, note=note, ignore_failed_tests=ignore)
        except FailedTests:
            self._look()
            raise Conflict("Nothing was saved: another test has failed meanwhile. Look again.") from None

    def _look(self) -> None:
        self._stored = resolve(self._actor.scope)
        self._failures = [question for save in self._saves for question in self._questions_on(save)]

    def _questions_on(self, save: Save) -> list[Question]:
        pair, stored = cleaned(save.pair), self._stored.get(save.pair.name.lower())
        if stored and save.keep_tests:
            pair = replace(pair, tests=stored.current.tests)
        if not pair.tests or (stored and stored.pair == pair):
            return []
        failed = tested(self._actor, pair, check_pair(pair)).failed
        if save.keep_tests:
            owned = whose_tests(self._actor, failed)
        else:
            owned = [(outcome, self._source) for outcome in failed]
        return [self._question(outcome, whose) for outcome, whose in owned]

    def _question(self, outcome: Outcome, whose: str) -> Question:
        answer = self._answer_on(outcome)
        was_shown = outcome.key in self._posted.getlist("asked")
        return Question(outcome, whose, answer, was_skipped=was_shown and not answer)

    def _answer_on(self, outcome: Outcome) -> str:
        answer = self._posted.get(f"test-{outcome.key}", "")
        offered = ("expect", "drop", "keep") if outcome.edits else ("drop", "keep")
        if answer in offered:
            return answer
        return "keep" if "ignore_failed_tests" in self._posted else ""

    def _settled(self, save: Save) -> Save:
        own = [each for each in self._failures if each.outcome.pair.name == save.pair.name]
        if not own:
            return save
        pair = with_amended_tests(
            self._actor,
            own[0].outcome.pair,
            expect=[each.outcome for each in own if each.answer == "expect"],
            drop=[each.outcome for each in own if each.answer == "drop"],
        )
        if save.keep_tests and save.base_id is None:
            # The tests are now a copy of that revision's, and must not replace a colleague's later ones.
            save = replace(save, base_id=self._stored[pair.name.lower()].head_id)
        return replace(save, pair=pair, keep_tests=False)
