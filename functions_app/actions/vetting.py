"""What a function must pass before it is stored: its checks, then its saved tests, and its importers'."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from functions_app.actions.actors import Actor
from functions_app.actions.errors import Conflict, Invalid
from functions_app.actions.importers import Bench, Forecast, require_unbroken, still_hold
from functions_app.airscript.libraries import Libraries, reached_libraries
from functions_app.database import free_connection
from functions_app.formats.function.kinds import shown_name
from functions_app.formats.function.pair import Pair, PairReport
from functions_app.formats.text import clean_text
from functions_app.models import Role, Service
from functions_app.problems import Problem, has_errors
from functions_app.queries.dependants import Change
from functions_app.queries.heads import prepare_variables
from functions_app.queries.libraries import check_in, libraries_for, libraries_with
from functions_app.runtime.amending import NotAmendable, amended
from functions_app.runtime.saved_tests import Outcome, run_tests

MOST_TRIES = 3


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
    """The refusal that `ignore_failed_tests` lifts: for failed tests, or a global's harm to services."""

    def __init__(self, failing: Sequence[Vetted], importers: Sequence[Forecast] = ()) -> None:
        # Those of the pairs that were to be saved.
        self.outcomes = [outcome for each in failing for outcome in each.failed]
        self.importers = [forecast for forecast in importers if forecast.objection]
        sentences = [f"{each.pair.name} fails {len(each.failed)} of its saved tests." for each in failing]
        problems = [outcome.as_problem() for outcome in self.outcomes]
        for forecast in self.importers:
            sentences.append(f"{forecast.dependant.label} {forecast.objection}.")
            problems += forecast.problems
        super().__init__(" ".join(sentences), problems)


class KeptChanging(Conflict):
    """The refusal of a change that others' saves overtook at every try."""

    def __init__(self) -> None:
        super().__init__("Someone kept saving while the tests ran. Nothing was changed: try again.")


def vet(
    actor: Actor,
    reports: Mapping[Pair, PairReport],
    bench: Bench,
    *,
    ignore_failed_tests: bool,
    trial: Sequence[Service] | None = None,
) -> tuple[dict[Pair, Vetted], list[Forecast]]:
    """Refuses the pairs if they or their importers would have an error, and then if a test would fail."""
    require_no_errors(reports)
    forecasts = bench.forecasts(Change(list(reports), trial=trial))
    require_unbroken(forecasts)
    vetted = {pair: tested(actor, pair, report) for pair, report in reports.items()}
    if not ignore_failed_tests:
        _require_passing(list(vetted.values()), forecasts)
    return vetted, forecasts


def still_reach(
    scope: Service | None, vetted: Collection[Vetted], trial: Sequence[Service] | None = None
) -> bool:
    """Says whether the pairs would still get the libraries that they were vetted with. Ask under the lock."""
    libraries = libraries_with(scope, [each.pair for each in vetted], trial)
    return all(each.report.libraries == reached_libraries(each.pair.code, libraries) for each in vetted)


@contextmanager
def writing_past_importers(
    actor: Actor, describe: Callable[[], Change], *, ignore_failed_tests: bool, with_tests: bool = False
) -> Iterator[list[Forecast]]:
    """Opens `actor.writing` for a change that is no save, once what it reaches through imports has passed.

    `describe` is asked before the lock and again under it, and may refuse. Only a library's change is tested,
    unless it is `with_tests`.
    """
    actor.require(Role.EDITOR)
    bench = Bench(actor)
    for _ in range(MOST_TRIES):
        change = describe()
        forecasts = bench.forecasts(change, with_tests=with_tests or change.has_library)
        require_unbroken(forecasts)
        if not ignore_failed_tests:
            _require_passing([], forecasts)
        with actor.writing():
            if still_hold(actor, describe(), forecasts):
                yield forecasts
                return
    raise KeptChanging


def checked(pair: Pair, scope: Service | None, trial: Sequence[Service] | None = None) -> Vetted:
    """Checks the pair, and refuses it if it has an error. It runs no tests."""
    report = check_in(scope, pair, trial)
    require_no_errors({pair: report})
    return Vetted(pair, report)


def tested(actor: Actor, pair: Pair, report: PairReport) -> Vetted:
    """Runs the pair's saved tests, and notes those that fail. It refuses nothing."""
    prepare_variables(pair, report)
    failed = [outcome for outcome in outcomes_of(actor, pair, report) if outcome.differences]
    return Vetted(pair, report, failed)


def outcomes_of(actor: Actor, pair: Pair, report: PairReport) -> list[Outcome]:
    """Runs the pair's saved tests. Call it outside any transaction: it waits on the sandbox."""
    if has_errors(report.problems) or not report.tests:
        return []
    free_connection()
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
    free_connection()
    try:
        return amended(pair, expect=expect, drop=drop, tenant=actor.tenant, libraries=libraries)
    except NotAmendable as refusal:
        raise Invalid(str(refusal)) from None


def cleaned(pair: Pair) -> Pair:
    """Gives the pair as it is stored: with Unix line ends, and no byte order mark."""
    return replace(pair, **{part: clean_text(text) for part, text in pair.parts.items()})


def require_no_errors(reports: Mapping[Pair, PairReport]) -> None:
    """Refuses the pairs, with all their problems, if any has an error."""
    faulty = [pair for pair, report in reports.items() if has_errors(report.problems)]
    if not faulty:
        return
    names = ", ".join(shown_name(pair.name) for pair in faulty)
    verb = "has" if len(faulty) == 1 else "have"
    problems = [problem for pair in faulty for problem in reports[pair].problems]
    raise Invalid(f"{names} {verb} errors to mend first.", problems)


def _require_passing(vetted: Sequence[Vetted], forecasts: Sequence[Forecast]) -> None:
    failing = [each for each in vetted if each.failed]
    if failing or any(forecast.objection for forecast in forecasts):
        raise FailedTests(failing, forecasts)
