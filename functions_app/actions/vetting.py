"""What a function must pass before it is stored: its checks, then its saved tests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from django.db import connection

from functions_app.actions.actors import Actor
from functions_app.actions.errors import Invalid
from functions_app.airscript.libraries import Libraries
from functions_app.formats.function.pair import Pair, PairReport
from functions_app.formats.text import clean_text
from functions_app.models import Role, Service
from functions_app.problems import Problem, has_errors
from functions_app.queries.libraries import check_in, libraries_for
from functions_app.runtime.amending import NotAmendable, amended
from functions_app.runtime.saved_tests import Outcome, run_tests


@dataclass(frozen=True)
class Vetted:
    """A pair with its check and, if they were run, what its tests found."""

    pair: Pair
    report: PairReport
    # The saved tests that fail. Storing it all the same is audited.
    failed: Sequence[Outcome] = field(default=())

    def stoppers(self, *, ignore_failed_tests: bool) -> list[Problem]:
        """Lists the problems that keep the pair from being stored."""
        errors = [problem for problem in self.report.problems if problem.severity == "error"]
        if ignore_failed_tests:
            return errors
        return errors + [outcome.as_problem() for outcome in self.failed]


class FailedTests(Invalid):
    """The refusal of a save that has nothing against it but failed saved tests."""

    def __init__(self, failing: Sequence[Vetted]) -> None:
        sentences = [f"{each.pair.name} fails {len(each.failed)} of its saved tests." for each in failing]
        self.outcomes = [outcome for each in failing for outcome in each.failed]
        super().__init__(" ".join(sentences), [outcome.as_problem() for outcome in self.outcomes])


def vet(actor: Actor, reports: Mapping[Pair, PairReport], *, ignore_failed_tests: bool) -> dict[Pair, Vetted]:
    """Refuses the pairs if any has an error, then runs their tests, and refuses them if any fails."""
    _require_no_errors(reports)
    vetted = {pair: tested(actor, pair, report) for pair, report in reports.items()}
    failing = [each for each in vetted.values() if each.failed]
    if failing and not ignore_failed_tests:
        raise FailedTests(failing)
    return vetted


def checked(pair: Pair, scope: Service | None = None) -> Vetted:
    """Checks the pair, and refuses it if it has an error. It runs no tests."""
    report = check_in(scope, pair)
    _require_no_errors({pair: report})
    return Vetted(pair, report)


def tested(actor: Actor, pair: Pair, report: PairReport) -> Vetted:
    """Runs the pair's saved tests, and notes those that fail. It refuses nothing."""
    failed = [outcome for outcome in outcomes_of(actor, pair, report) if outcome.differences]
    return Vetted(pair, report, failed)


def outcomes_of(actor: Actor, pair: Pair, report: PairReport) -> list[Outcome]:
    """Runs the pair's saved tests. Call it outside any transaction: it waits on the sandbox."""
    if has_errors(report.problems) or not report.tests:
        return []
    _free_connection()
    return run_tests(pair, report, tenant=actor.tenant)


def with_amended_tests(
    actor: Actor,
    pair: Pair,
    *,
    expect: Sequence[Outcome] = (),
    drop: Sequence[Outcome] = (),
    libraries: Libraries | None = None,
) -> Pair:
    """Gives the pair, unsaved, with some failed tests expecting their new result and others dropped.

    They run with the stored libraries, unless others are given.
    """
    actor.require(Role.EDITOR)
    if libraries is None:
        libraries = libraries_for(actor.scope, pair.code)
    _free_connection()
    try:
        return amended(pair, expect=expect, drop=drop, tenant=actor.tenant, libraries=libraries)
    except NotAmendable as refusal:
        raise Invalid(str(refusal)) from None


def cleaned(pair: Pair) -> Pair:
    """Gives the pair as it is stored: with Unix line ends, and no byte order mark."""
    return replace(pair, **{part: clean_text(text) for part, text in pair.parts.items()})


def _require_no_errors(reports: Mapping[Pair, PairReport]) -> None:
    faulty = [pair for pair, report in reports.items() if has_errors(report.problems)]
    if not faulty:
        return
    names = ", ".join(pair.name for pair in faulty)
    verb = "has" if len(faulty) == 1 else "have"
    problems = [problem for pair in faulty for problem in reports[pair].problems]
    raise Invalid(f"{names} {verb} errors to mend first.", problems)


def _free_connection() -> None:
    """Gives up the database connection, so that none is held while the sandbox runs."""
    if not connection.in_atomic_block:
        connection.close()
