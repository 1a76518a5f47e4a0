"""Checking and testing what a change reaches through imports. Only what it newly breaks counts against it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from functions_app.actions.actors import Actor
from functions_app.actions.errors import Invalid
from functions_app.database import free_connection
from functions_app.formats.function.pair import PairReport, check_pair
from functions_app.models import Function
from functions_app.problems import Problem, has_errors
from functions_app.queries.dependants import Change, Dependant, Source, dependants_of, services_text
from functions_app.queries.heads import prepare_variables
from functions_app.runtime.saved_tests import Outcome, run_tests


@dataclass(frozen=True)
class Trial:
    """How an importer would fare after a change."""

    dependant: Dependant
    report: PairReport
    # Of all its saved tests.
    outcomes: Sequence[Outcome]
    # The errors that it did not have before the change.
    errors: Sequence[Problem]
    # The tests that fail, and did not before the change.
    failed: Sequence[Outcome]

    @property
    def problems(self) -> list[Problem]:
        """Its new errors and newly failed tests. On the platform, each says in which services."""
        problems = [*self.errors, *(outcome.as_problem() for outcome in self.failed)]
        if not self.dependant.services:
            return problems
        place = services_text(self.dependant.services)
        return [replace(problem, message=f"In {place}: {problem.message}") for problem in problems]


class BrokenImporters(Invalid):
    """The refusal of a change that would give importers errors."""

    def __init__(self, importers: Sequence[Trial]) -> None:
        self.importers = importers
        places = [f"{trial.dependant.label} (line {trial.errors[0].line})" for trial in importers]
        problems = [problem for trial in importers for problem in trial.problems]
        super().__init__(f"This would break {', '.join(places)}.", problems)


class _Bench:
    """Checks and tests each text once, however many services have it."""

    def __init__(self, tenant: str, *, with_tests: bool) -> None:
        self._tenant = tenant
        self._with_tests = with_tests
        self._reports: dict[Source, PairReport] = {}
        self._outcomes: dict[Source, list[Outcome]] = {}

    def trial(self, dependant: Dependant) -> Trial:
        before, after = dependant.shift
        report = self._report(after)
        outcomes = self._test(after)
        errors = _errors_in(report)
        prepare_variables(after.pair, report)
        failed = [outcome for outcome in outcomes if outcome.differences]
        if before is None or not (errors or failed):
            return Trial(dependant, report, outcomes, errors, failed)
        if old_errors := _errors_in(self._report(before)):
            # Its tests could not run before, so none of them counts as newly failed.
            return Trial(dependant, report, outcomes, _new_among(errors, old_errors), failed=())
        if failed:
            failed_before = {outcome.test.name for outcome in self._test(before) if outcome.differences}
            failed = [outcome for outcome in failed if outcome.test.name not in failed_before]
        return Trial(dependant, report, outcomes, errors, failed)

    def _report(self, source: Source) -> PairReport:
        if source not in self._reports:
            self._reports[source] = check_pair(source.pair, source.libraries)
        return self._reports[source]

    def _test(self, source: Source) -> list[Outcome]:
        report = self._report(source)
        if not self._with_tests or not report.tests or has_errors(report.problems):
            return []
        if source not in self._outcomes:
            free_connection()
            self._outcomes[source] = run_tests(source.pair, report, tenant=self._tenant)
        return self._outcomes[source]


def _errors_in(report: PairReport) -> list[Problem]:
    return [problem for problem in report.problems if problem.severity == "error"]


def _new_among(errors: Sequence[Problem], old_errors: Sequence[Problem]) -> list[Problem]:
    """Picks the errors that are new. None counts as new if a library was missing, which hid the rest."""
    if any(old.code == "unknown_library" for old in old_errors):
        return []
    old_places = {(old.code, old.line) for old in old_errors}
    old_messages = {old.message for old in old_errors}
    elsewhere = [error for error in errors if (error.code, error.line) not in old_places]
    return [error for error in elsewhere if error.message not in old_messages]


def try_importers(actor: Actor, change: Change, *, with_tests: bool = True) -> list[Trial]:
    """Checks and tests all that the change reaches, and refuses nothing. Run tests outside a transaction."""
    bench = _Bench(actor.tenant, with_tests=with_tests)
    return [bench.trial(dependant) for dependant in dependants_of(actor.scope, change)]


def require_unbroken(trials: Sequence[Trial]) -> None:
    """Refuses a change that would give an importer errors."""
    broken = [trial for trial in trials if trial.errors]
    if broken:
        raise BrokenImporters(broken)


def still_hold(actor: Actor, change: Change, trials: Sequence[Trial]) -> bool:
    """Says whether the change still reaches just what was tried. Ask under the lock."""
    return dependants_of(actor.scope, change) == [trial.dependant for trial in trials]


def audit_ignored_tests(actor: Actor, function: Function, trials: Sequence[Trial]) -> None:
    """Records the importers' failed tests, if any, that a change to this function or library went past."""
    tests = [f"{trial.dependant.label}: {outcome.test.name}" for trial in trials for outcome in trial.failed]
    if tests:
        action = f"{function.kind.noun}.ignore_failed_tests"
        actor.audit(action, function.name, revision=function.current.number, tests=tests)
