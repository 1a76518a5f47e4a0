"""What each step of a trial writes and audits. Take one within `actor.writing`, once it has been vetted."""

from collections.abc import Sequence
from dataclasses import replace

from functions_app.actions.actors import Actor
from functions_app.actions.attachments import audit_in_services, detach
from functions_app.actions.errors import Conflict, Invalid
from functions_app.actions.variables import create_missing_variables
from functions_app.formats.function.kinds import shown_name
from functions_app.formats.function.pair import Pair
from functions_app.models import Function, Revision, Service
from functions_app.queries.catalogue import agents_using
from functions_app.queries.dependants import agents_reached


def chosen_services(actor: Actor, slugs: Sequence[str] | None) -> list[Service] | None:
    """Finds the services that a `Save.trial` names, and refuses a trial that cannot be."""
    if slugs is None:
        return None
    if actor.scope:
        raise Invalid("Only the platform can try a global on chosen services.")
    if not slugs:
        raise Invalid("Choose at least one service to try it on.")
    services = [service for service in Service.objects.all() if service.slug in slugs]
    if unknown := set(slugs) - {service.slug for service in services}:
        raise Invalid(f"There is no service with the slug {min(unknown)!r}.")
    return services


def require_no_trial(function: Function | None) -> None:
    """Refuses a change that would release or end a trial without saying so."""
    if function and function.trial:
        raise Conflict(f"{shown_name(function.name)} is on trial. Release or withdraw the trial first.")


def take_step_for(actor: Actor, function: Function, pair: Pair, trial: Sequence[Service] | None) -> bool:
    """Takes the step that a save amounts to if it brings no new text, and says whether there was one."""
    if function.trial is None:
        return False
    if function.is_released and pair == function.pair:
        withdraw(actor, function)
    elif pair != function.newest_pair:
        return False
    elif trial is None:
        _release(actor, function)
    elif set(trial) >= set(function.trial_services):
        _add_services(actor, function, trial)
    else:
        # `tried_in` also records who has run a revision, so a trial that loses a service is a new one.
        return False
    return True


def _add_services(actor: Actor, function: Function, services: Sequence[Service]) -> None:
    already = function.trial_services
    added = [service for service in services if service not in already]
    function.newest.tried_in.add(*added)
    create_missing_variables(agents_reached(function))
    audit_step(actor, "add_to_trial", function, function.newest, added)


def _release(actor: Actor, function: Function) -> None:
    revision = function.newest
    audit_step(actor, "release", function, revision, function.trial_services)
    Revision.objects.filter(pk=revision.pk).update(is_released=True)
    revision.is_released = True
    function.head = revision
    _end(function)


def withdraw(actor: Actor, function: Function) -> None:
    """Takes the trial from its services. A global that was never released must be deleted with it."""
    audit_step(actor, "withdraw", function, function.newest, function.trial_services)
    _end(function)


def _end(function: Function) -> None:
    function.trial = None
    function.save()
    create_missing_variables(agents_reached(function))


def give_way(actor: Actor, function: Function, next_trial: Sequence[Service] | None) -> None:
    """Withdraws any trial, which a new text is about to replace, from the services that get no new one."""
    leaving = [service for service in function.trial_services if service not in (next_trial or ())]
    if not leaving:
        return
    audit_step(actor, "withdraw", function, function.newest, leaving)
    if next_trial is not None and not function.is_released:
        # They have no released revision to go back to, so for them it is a deletion.
        users = list(agents_using(function).filter(service__in=leaving))
        detach(function, users)
        audit_in_services(actor, f"{function.kind.noun}.delete", function, users)


def audit_step(
    actor: Actor, step: str, function: Function, revision: Revision, services: Sequence[Service]
) -> None:
    """Records a step on the platform, and in the log of each of these services, which names no other."""
    action = f"{function.kind.noun}.{step}"
    slugs = [service.slug for service in services]
    actor.audit(action, function.name, revision=revision.number, services=slugs)
    for service in services:
        replace(actor, scope=service).audit(action, function.name, revision=revision.number, is_global=True)
