"""What a function must pass before it is stored: its checks, then its saved tests."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db import connection

from functions_app.actions.actors import Actor
from functions_app.actions.errors import Invalid
from functions_app.formats.pair import Pair, PairReport, check_pair
from functions_app.formats.text import clean_text
from functions_app.problems import Problem, has_errors
from functions_app.runtime.saved_tests import Outcome, run_tests


@dataclass(frozen=True)
class Vetted:
    pair: Pair
    report: PairReport
    # The saved tests that fail. Storing it all the same is audited.
    failed: Sequence[Outcome] = field(default=())

    def stoppers(self, *, ignore_failed_tests: bool) -> list[Problem]:
        failures = [] if ignore_failed_tests else [outcome.as_problem() for outcome in self.failed]
        return [problem for problem in self.report.problems if problem.severity == "error"] + failures


class FailedTests(Invalid):
    def __init__(self, vetted: Vetted) -> None:
        problems = vetted.stoppers(ignore_failed_tests=False)
        super().__init__(f"{vetted.pair.name} fails {len(problems)} of its saved tests.", problems)
        self.outcomes = vetted.failed


def cleaned(pair: Pair) -> Pair:
    return Pair(pair.name, **{part: clean_text(text) for part, text in pair.parts.items()})


def checked(pair: Pair) -> Vetted:
    report = check_pair(pair)
    if has_errors(report.problems):
        raise Invalid(f"{pair.name} has errors to mend first.", report.problems)
    return Vetted(pair, report)


def outcomes_of(actor: Actor, pair: Pair, report: PairReport) -> list[Outcome]:
    """Call it outside any transaction: it waits on the sandbox."""
    if has_errors(report.problems) or not report.tests:
        return []
    if not connection.in_atomic_block:
        connection.close()
    return run_tests(pair, report, tenant=actor.scope.slug if actor.scope else "")


def tested(actor: Actor, pair: Pair, report: PairReport) -> Vetted:
    return Vetted(pair, report, [each for each in outcomes_of(actor, pair, report) if each.differences])


def vet(actor: Actor, pair: Pair, *, ignore_failed_tests: bool) -> Vetted:
    vetted = tested(actor, pair, checked(pair).report)
    if vetted.failed and not ignore_failed_tests:
        raise FailedTests(vetted)
    return vetted
