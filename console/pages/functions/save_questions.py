"""The questions before the editor saves: what the change would do, and the tests that it fails."""

from dataclasses import replace

from django.http import HttpRequest, HttpResponse

from console.pages import workbench
from console.pages.functions.audience import Audience, reminder_context
from functions_app.actions.actors import Actor
from functions_app.actions.functions import Plan, require_fresh
from functions_app.actions.importers import require_unbroken, try_importers
from functions_app.actions.replays import plan_replay
from functions_app.actions.vetting import FailedTests
from functions_app.formats.function.kinds import PROMPT
from functions_app.problems import has_errors
from functions_app.queries.dependants import Change
from functions_app.queries.impact import impact_on
from functions_app.queries.includers import services_problems


def impact_question(
    request: HttpRequest, actor: Actor, plan: Plan, audience: Audience
) -> HttpResponse | None:
    """Asks about the warnings. Without any, it has the script replay first, if there are calls to replay."""
    if plan.existing is None or "impact" in workbench.confirmed(request) or has_errors(plan.report.problems):
        return None
    change = Change([plan.pair], trial=audience.trial)
    impact = None
    faults = []
    if plan.pair.kind is not PROMPT:
        impact = impact_on(actor.scope, plan.existing, plan.pair, plan.report, trial=audience.trial)
    elif actor.scope is None:
        faults = services_problems(change)
    has_warnings = bool(impact or faults)
    if not has_warnings and not _is_replay_due(request, actor, plan, change):
        return None
    # There is no use in asking about a save that is stale or breaks an importer.
    require_fresh(plan.existing, plan.save.base_id, plan.pair.kind)
    require_unbroken(try_importers(actor, change, with_tests=False))
    context = {"impact": impact, "faults": faults, **_shared_context(actor, plan, audience)}
    return workbench.ask(request, "impact", only_if_replay_fails=not has_warnings, **context)


def _is_replay_due(request: HttpRequest, actor: Actor, plan: Plan, change: Change) -> bool:
    """Says whether the script has yet to replay, and the save would change what some recent call runs."""
    if "can_replay" not in request.POST or workbench.confirmed(request) or plan.pair.kind is PROMPT:
        return False
    assert plan.existing is not None
    changes_only_tests = replace(plan.pair, tests="") == replace(plan.existing.pair, tests="")
    if not plan.is_change or (changes_only_tests and not plan.existing.trial):
        return False
    return plan_replay(actor, change, limit=1, is_checked=True).total > 0


def tests_question(
    request: HttpRequest, actor: Actor, plan: Plan, audience: Audience, failure: FailedTests
) -> HttpResponse:
    """Asks about the function's failed tests, and those of its importers."""
    context = {
        "name": plan.pair.name,
        "outcomes": failure.outcomes,
        "forecasts": failure.importers,
        "failed_count": len(failure.outcomes) + sum(len(forecast.failed) for forecast in failure.importers),
        "breaks_services": any(forecast.errors for forecast in failure.importers),
        **_shared_context(actor, plan, audience),
    }
    return workbench.ask(request, "tests", only_if_replay_fails=False, **context)


def _shared_context(actor: Actor, plan: Plan, audience: Audience) -> dict[str, object]:
    return {"replays": plan.pair.kind is not PROMPT, **reminder_context(actor, audience, plan.existing)}
