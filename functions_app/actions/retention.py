"""Setting for how long a service keeps its runs. `expiry.py` does the deleting."""

from dataclasses import dataclass
from math import floor

from functions_app.actions.actors import Actor
from functions_app.actions.errors import Invalid
from functions_app.actions.expiry import approvals_ended_before
from functions_app.limits import limits
from functions_app.models import Role, Service
from functions_app.queries.runs import kept_runs, oldest_kept_run, run_days

# What the column holds, should a server keep runs for ever.
MOST_DAYS = 32767


@dataclass(frozen=True)
class Shortening:
    """What is kept now, and would expire at once under a new setting."""

    runs: int
    approvals: int


def longest_run_days() -> int:
    return min(floor(limits().run_days), MOST_DAYS)


def shortening_to(actor: Actor, days: int | None) -> Shortening | None:
    """Counts what that setting would delete. None if it keeps runs for at least as long as now."""
    actor.require(Role.ADMIN)
    _require_allowed(days)
    service = actor.service
    changed = Service(run_days=days)
    if run_days(changed) >= run_days(service):
        return None
    oldest = oldest_kept_run(changed)
    return Shortening(
        runs=kept_runs(service).filter(started_at__lt=oldest).count(),
        approvals=approvals_ended_before(oldest).filter(service=service).count(),
    )


def set_run_days(actor: Actor, days: int | None) -> Shortening | None:
    """Keeps the service's runs for so many days, or with None for as long as the server does."""
    # Before the lock, since it counts runs.
    shortening = shortening_to(actor, days)
    with actor.writing(Role.ADMIN):
        service = Service.objects.get(pk=actor.service.pk)
        old_days = service.run_days
        if days == old_days:
            return None
        service.run_days = days
        service.save(update_fields=["run_days"])
        expired = {}
        if shortening is not None:
            expired = {"expired_runs": shortening.runs, "expired_approvals": shortening.approvals}
        actor.audit("privacy.retention", service.slug, old_run_days=old_days, run_days=days, **expired)
    return shortening


def _require_allowed(days: int | None) -> None:
    if days is None:
        return
    if days < 1:
        raise Invalid("Runs are kept for at least 1 day.")
    if days > longest_run_days():
        raise Invalid(f"A service can only shorten this server's limit, which is {limits().run_days:g} days.")
