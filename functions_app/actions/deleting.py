"""Deleting a function or a library, which for a copy is a reset to the global."""

from django.utils import timezone

from functions_app.actions import trial_steps
from functions_app.actions.actors import Actor
from functions_app.actions.attachments import audit_in_services, detach
from functions_app.actions.errors import Conflict
from functions_app.actions.functions import get_own_function
from functions_app.actions.importers import audit_ignored_tests
from functions_app.actions.variables import create_missing_variables
from functions_app.actions.vetting import (
    writing_past_importers,
)
from functions_app.formats.function.kinds import FUNCTION, LIBRARY
from functions_app.models import Function
from functions_app.queries.catalogue import hidden_global
from functions_app.queries.dependants import Change, agents_reached, users_of


def delete_function(actor: Actor, *, name: str, ignore_failed_tests: bool = False) -> None:
    """Deletes a function. Its agents go back to the global of that name, or lose it if there is none.

    A library's importers go back to the global too. If there is none, they keep it from being deleted.
    """

    def deletion() -> Change:
        function = get_own_function(actor, name)
        if function.kind is LIBRARY and hidden_global(function) is None:
            require_unused(function)
        return Change(removed=[function.name])

    with writing_past_importers(actor, deletion, ignore_failed_tests=ignore_failed_tests) as forecasts:
        function = get_own_function(actor, name)
        audit_ignored_tests(actor, function, forecasts)
        discard_function(actor, function)


def discard_function(actor: Actor, function: Function) -> None:
    """Deletes a function for an action that has seen to its importers. Call it within `actor.writing`."""
    users = agents_reached(function)
    if function.kind is FUNCTION and hidden_global(function) is None:
        function.detached = detach(function, users)
    if function.trial:
        trial_steps.withdraw(actor, function)
    function.deleted_at = timezone.now()
    function.save()
    create_missing_variables(users)
    action = f"{function.kind.noun}.delete"
    actor.audit(action, function.name, agents=[agent.slug for agent in users])
    audit_in_services(actor, action, function, users)


def require_unused(function: Function) -> None:
    """Refuses a library that anything imports."""
    if users := users_of(function):
        raise Conflict(f"{function.name} is imported by {', '.join(users)}. Remove those imports first.")
