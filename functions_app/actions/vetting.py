"""What a function must pass before it is stored: its checks, then its saved tests."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db import connection

from functions_app.actions.actors import Actor
from functions_app.actions.errors import Invalid
from functions_app.formats.function.pair import Pair, PairReport, check_pair
from functions_app.formats.text import clean_text
from functions_app.models import Role
from functions_app.problems import Problem, has_errors
from functions_app.runtime.amending import NotAmendable, amended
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
    """Nothing but saved tests stands in the way."""

    def __init__(self, failing: Sequence[Vetted]) -> None:
        sentences = [f"{each.pair.name} fails {len(each.failed)} of its saved tests." for each in failing]
        self.outcomes = [outcome for each in failing for outcome in each.failed]
        super().__init__(" ".join(sentences), [outcome.as_problem() for outcome in self.outcomes])


def cleaned(pair: Pair) -> Pair:
    return Pair(pair.name, **{part: clean_text(text) for part, text in pair.parts.items()})


def checked(pair: Pair) -> Vetted:
    report = check_pair(pair)
    if has_errors(report.problems):
        raise Invalid(f"{pair.name} has errors to mend first.", report.problems)
    return Vetted(pair, report)


def outcomes_of(actor: Actor, pair: Pair, report: PairReport) -> list[Outcome]:
    """Runs the pair's saved tests. Call it outside any transaction: it waits on the sandbox."""
    if has_errors(report.problems) or not report.tests:
        return []
    _free_connection()
    return run_tests(pair, report, tenant=_tenant(actor))


def with_amended_tests(
    actor: Actor, pair: Pair, *, expect: Sequence[Outcome] = (), drop: Sequence[Outcome] = ()
) -> Pair:
    """Gives the pair, unsaved, with some failed tests expecting their new result and others dropped."""
    actor.require(Role.EDITOR)
    _free_connection()
    try:
        return amended(pair, expect=expect, drop=drop, tenant=_tenant(actor))
    except NotAmendable as refusal:
        raise Invalid(str(refusal)) from None


def _free_connection() -> None:
    if not connection.in_atomic_block:
        connection.close()


def _tenant(actor: Actor) -> str:
    return actor.scope.slug if actor.scope else ""


def tested(actor: Actor, pair: Pair, report: PairReport) -> Vetted:
    return Vetted(pair, report, [each for each in outcomes_of(actor, pair, report) if each.differences])


def vet(actor: Actor, pairs: Sequence[Pair], *, ignore_failed_tests: bool) -> list[Vetted]:
    """Checks them all, and runs their tests once none has an error."""
    reports = {pair: check_pair(pair) for pair in pairs}
    if faulty := [pair for pair in pairs if has_errors(reports[pair].problems)]:
        names = ", ".join(pair.name for pair in faulty)
        verb = "has" if len(faulty) == 1 else "have"
        problems = [problem for pair in faulty for problem in reports[pair].problems]
        raise Invalid(f"{names} {verb} errors to mend first.", problems)
    vetted = [tested(actor, pair, reports[pair]) for pair in pairs]
    failing = [each for each in vetted if each.failed]
    if failing and not ignore_failed_tests:
        raise FailedTests(failing)
    return vetted
