"""Checking and testing what a change reaches through imports. Only what it newly breaks counts against it.

No service can veto a change to a global, or hold it up for long: the platform may go past its errors,
and its tests have a limited time.
"""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from functions_app.actions.actors import Actor
from functions_app.actions.errors import Invalid
from functions_app.actions.prompts import require_expandable
from functions_app.database import free_connection
from functions_app.formats.function.pair import PairReport, check_pair
from functions_app.limits import limits
from functions_app.models import Function, Service
from functions_app.problems import Problem, has_errors
from functions_app.queries.dependants import Change, Dependant, Source, dependants_of, services_text
from functions_app.queries.heads import prepare_variables
from functions_app.runtime.saved_tests import Outcome, run_tests


@dataclass(frozen=True)
class Forecast:
    """How an importer would fare after a change."""

    dependant: Dependant
    report: PairReport
    # Of all its saved tests that ran.
    outcomes: Sequence[Outcome]
    # The errors that it did not have before the change.
    errors: Sequence[Problem]
    # The tests that fail, and did not before the change.
    failed: Sequence[Outcome]
    # How many tests did not run, since its services' time was up.
    not_run: int = 0

    @property
    def is_refusal(self) -> bool:
        """Says whether it has new errors in the scope of the change itself, which nobody can go past."""
        return bool(self.errors) and not self.dependant.services

    @property
    def objection(self) -> str:
        """Says what it has against the change, to follow its name. It is blank if there is nothing."""
        if self.errors:
            return f"would have an error on line {self.errors[0].line}"
        if self.failed:
            return f"would fail {len(self.failed)} of its saved tests"
        if self.not_run:
            return f"had no time for {self.not_run} of its saved tests"
        return ""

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

    def __init__(self, importers: Sequence[Forecast]) -> None:
        self.importers = importers
        places = [f"{forecast.dependant.label} (line {forecast.errors[0].line})" for forecast in importers]
        problems = [problem for forecast in importers for problem in forecast.problems]
        super().__init__(f"This would break {', '.join(places)}.", problems)


class Bench:
    """Tries importers for one action. It checks and tests each text once, for all services and tries."""

    def __init__(self, actor: Actor) -> None:
        self._actor = actor
        self._reports: dict[Source, PairReport] = {}
        self._outcomes: dict[Source, list[Outcome]] = defaultdict(list)
        self._seconds_used: dict[Service, float] = defaultdict(float)

    def forecasts(self, change: Change, *, with_tests: bool = True) -> list[Forecast]:
        """Checks and tests all that the change reaches, refusing nothing. Run tests outside a transaction."""
        dependants = dependants_of(self._actor.scope, change)
        return [self._forecast(dependant, with_tests=with_tests) for dependant in dependants]

    def _forecast(self, dependant: Dependant, *, with_tests: bool) -> Forecast:
        before, after = dependant.shift
        report = self._report(after)
        prepare_variables(after.pair, report)
        errors = _errors_in(report)
        if errors and before:
            errors = _new_among(errors, _errors_in(self._report(before)))
        if has_errors(report.problems) or not with_tests:
            return Forecast(dependant, report, outcomes=(), errors=errors, failed=())
        outcomes = self._test(after, dependant.services)
        failed = self._newly_failed(dependant, outcomes)
        return Forecast(
            dependant, report, outcomes, errors, failed, not_run=len(report.tests) - len(outcomes)
        )

    def _newly_failed(self, dependant: Dependant, outcomes: Sequence[Outcome]) -> list[Outcome]:
        before = dependant.shift.before
        failed = [outcome for outcome in outcomes if outcome.differences]
        if before is None or not failed:
            return failed
        if has_errors(self._report(before).problems):
            # Its tests could not run before, so none of them counts as newly failed.
            return []
        earlier = self._test(before, dependant.services)
        failed_before = {outcome.test.name for outcome in earlier if outcome.differences}
        return [outcome for outcome in failed if outcome.test.name not in failed_before]

    def _report(self, source: Source) -> PairReport:
        if source not in self._reports:
            self._reports[source] = check_pair(source.pair, source.libraries)
        return self._reports[source]

    def _test(self, source: Source, services: Sequence[Service]) -> list[Outcome]:
        """Runs the tests that have not run yet, for as long as one of the services has time left."""
        report = self._report(source)
        outcomes = self._outcomes[source]
        for test in report.tests[len(outcomes) :]:
            if services and all(self._seconds_used[each] >= limits().call_seconds for each in services):
                break
            free_connection()
            started = time.monotonic()
            outcomes += run_tests(source.pair, replace(report, tests=[test]), tenant=self._actor.tenant)
            for service in services:
                self._seconds_used[service] += time.monotonic() - started
        return list(outcomes)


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


def try_importers(actor: Actor, change: Change, *, with_tests: bool = True) -> list[Forecast]:
    """Gives `Bench.forecasts`, for a caller that tries only once."""
    return Bench(actor).forecasts(change, with_tests=with_tests)


def require_unbroken(forecasts: Sequence[Forecast]) -> None:
    """Refuses a change that would give errors to an importer in its own scope."""
    broken = [forecast for forecast in forecasts if forecast.is_refusal]
    if broken:
        raise BrokenImporters(broken)


def still_hold(actor: Actor, change: Change, forecasts: Sequence[Forecast]) -> bool:
    """Says whether the change still reaches just what was tried. Ask under the lock.

    It refuses a change that leaves prompts that cannot be expanded.
    """
    require_expandable(actor.scope, change)
    return dependants_of(actor.scope, change) == [forecast.dependant for forecast in forecasts]


def audit_ignored_tests(actor: Actor, function: Function, forecasts: Sequence[Forecast]) -> None:
    """Records what a change to this function or library went past. Each service's log gets its own part."""
    action = f"{function.kind.noun}.ignore_failed_tests"
    revision = function.newest.number
    everywhere = []
    by_service = defaultdict(list)
    for forecast in forecasts:
        for finding in _findings(forecast):
            everywhere.append(f"{forecast.dependant.label}: {finding}")
            for service in forecast.dependant.services:
                by_service[service].append(f"{forecast.dependant.pair.name}: {finding}")
    if everywhere:
        actor.audit(action, function.name, revision=revision, tests=everywhere)
    for service, tests in by_service.items():
        replace(actor, scope=service).audit(
            action, function.name, revision=revision, tests=tests, is_global=True
        )


def _findings(forecast: Forecast) -> list[str]:
    """Names the newly failed tests, or else says what other objection there is."""
    if forecast.objection and not forecast.failed:
        return [forecast.objection]
    return [outcome.test.name for outcome in forecast.failed]
