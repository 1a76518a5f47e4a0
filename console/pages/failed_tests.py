"""What a page does about saved tests that fail: says whose each is, and asks what should become of it.

A form shows a `Review` with parts/failed_tests.html. The editor's buttons are in editor_runs.py.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.http import HttpRequest

from console.pages.forms import goes_past_importers
from functions_app.actions.actors import Actor
from functions_app.actions.errors import Conflict
from functions_app.actions.functions import Plan, Save, save_functions
from functions_app.actions.importers import try_importers
from functions_app.actions.trial_steps import require_no_trial
from functions_app.actions.vetting import FailedTests, tested, with_amended_tests
from functions_app.airscript.libraries import Libraries
from functions_app.formats.function.pair import Pair, check_pair
from functions_app.formats.function.saved_tests import SavedTest
from functions_app.models import Function
from functions_app.queries.catalogue import find_function, resolve
from functions_app.queries.dependants import Change
from functions_app.queries.libraries import libraries_with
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
    of_the_global = []
    if actor.scope:
        of_the_global = _tests_of(find_function(actor.scope, pair.name, only_global=True), pair)

    def whose(test: SavedTest) -> str:
        if test in of_the_global:
            return FROM_THE_GLOBAL
        if test in saved:
            return SAVED
        return UNSAVED

    return [(outcome, whose(outcome.test)) for outcome in outcomes]


def _tests_of(function: Function | None, pair: Pair) -> list[SavedTest]:
    """Reads a function's stored tests by the pair's schema, as the pair's own were read."""
    if function is None:
        return []
    return check_pair(replace(pair, tests=function.newest.tests)).tests


@dataclass(frozen=True)
class Question:
    """What a form asks about one failed test, with the answer so far."""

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
        if self.is_the_globals:
            return "drop"
        return ""


class Review:
    """Runs the tests of what a form is about to save, and reads the form's answers about those that fail.

    `source` says where tests are from that a save brings itself, as in "From the uploaded file".
    The tests run with `libraries`, or else with the stored ones and those among the saves.
    A posted `ignore_failed_tests` answers "keep" to each question that has no answer of its own.
    """

    def __init__(
        self,
        request: HttpRequest,
        actor: Actor,
        saves: Sequence[Save],
        *,
        source: str,
        libraries: Libraries | None = None,
    ) -> None:
        self._posted = request.POST
        self._goes_past_importers = goes_past_importers(request)
        self._actor = actor
        self._saves = saves
        self._source = source
        self._given_libraries = libraries
        self._run_tests()

    @property
    def questions(self) -> list[Question]:
        """One question for each failed test. Tests that are the same in everything share theirs."""
        by_key = {question.outcome.key: question for question in self._failures}
        return list(by_key.values())

    @property
    def is_answered(self) -> bool:
        return all(question.answer for question in self._failures)

    @property
    def ignore_failed_tests(self) -> bool:
        if "ignore_failed_tests" in self._posted or self._goes_past_importers:
            return True
        return any(question.answer == "keep" for question in self._failures)

    def ask_about_importers(self) -> None:
        """Raises FailedTests for importers' failed tests, which keeping another test would override too."""
        if self._goes_past_importers or not self.ignore_failed_tests:
            return
        pairs = [Plan(save, self._stored.get(save.pair.name.lower())).pair for save in self._saves]
        forecasts = try_importers(self._actor, Change(pairs))
        if any(forecast.objection for forecast in forecasts):
            raise FailedTests([], forecasts)

    def settled_saves(self) -> list[Save]:
        """Gives the saves with their tests as the answers want them. Raises Invalid if one cannot be met."""
        return [self._settled(save) for save in self._saves]

    def save(self, *, note: str) -> list[Function]:
        """Saves as the answers want it. If another test fails by then, the questions are made anew."""
        saves = self.settled_saves()
        self.ask_about_importers()
        return self.store(saves, note=note)

    def store(self, saves: Sequence[Save], *, note: str) -> list[Function]:
        """Does the last step of `save`, for all or some of the settled saves."""
        ignore = self.ignore_failed_tests
        try:
            return save_functions(self._actor, saves=saves, note=note, ignore_failed_tests=ignore)
        except FailedTests as failure:
            if not failure.outcomes:
                raise
            self._run_tests()
            raise Conflict("Nothing was saved: another test has failed meanwhile. Look again.") from None

    def _run_tests(self) -> None:
        self._stored = resolve(self._actor.scope, with_unreleased=True)
        self._libraries = self._libraries_now()
        self._failures = [question for save in self._saves for question in self._questions_on(save)]

    def _libraries_now(self) -> Libraries:
        if self._given_libraries is not None:
            return self._given_libraries
        return libraries_with(self._actor.scope, [save.pair for save in self._saves])

    def _questions_on(self, save: Save) -> list[Question]:
        stored = self._stored.get(save.pair.name.lower())
        plan = Plan(replace(save, spares_trial=True), stored, self._libraries)
        if plan.is_change:
            # Before any question is asked in vain.
            require_no_trial(stored)
        pair = plan.pair
        if not pair.tests or (stored and pair in (stored.pair, stored.newest_pair)):
            return []
        failed = tested(self._actor, pair, plan.report).failed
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
        if answer in ("drop", "keep"):
            return answer
        if answer == "expect" and outcome.edits:
            return answer
        if "ignore_failed_tests" in self._posted:
            return "keep"
        return ""

    def _settled(self, save: Save) -> Save:
        questions = [question for question in self._failures if question.outcome.pair.name == save.pair.name]
        if not questions:
            return save
        pair = with_amended_tests(
            self._actor,
            questions[0].outcome.pair,
            expect=[question.outcome for question in questions if question.answer == "expect"],
            drop=[question.outcome for question in questions if question.answer == "drop"],
            libraries=self._libraries,
        )
        if save.keep_tests and save.base_id is None:
            # The tests are now a copy of that revision's, and must not replace a colleague's later ones.
            save = replace(save, base_id=self._stored[pair.name.lower()].head_id)
        return replace(save, pair=pair, keep_tests=False)
