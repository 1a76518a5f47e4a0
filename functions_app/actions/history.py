"""Going back: restoring a revision, which appends, and bringing back a deleted function."""

from dataclasses import dataclass, replace
from typing import TypeVar

from django.db.models import QuerySet

from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_agent, save_yaml
from functions_app.actions.attachments import audit_in_services, reattach
from functions_app.actions.errors import Invalid, NotFound
from functions_app.actions.functions import Plan, Save, carry_out, get_own_function, id_of_number, pair_under
from functions_app.actions.importers import audit_ignored_tests
from functions_app.actions.storing import add_revision
from functions_app.actions.trial_steps import audit_step, require_no_trial
from functions_app.actions.vetting import checked, writing_past_importers
from functions_app.formats.function.kinds import shown_name
from functions_app.models import Agent, Function, Revision, Service, YamlRevision
from functions_app.queries.catalogue import find_function
from functions_app.queries.dependants import Change, agents_reached

R = TypeVar("R", Revision, YamlRevision)


@dataclass(frozen=True)
class Return:
    """How bringing a function back went."""

    function: Function
    # Every agent that uses it now.
    agents: list[Agent]
    # A sentence for each agent or step that had it and did not get it again.
    misses: list[str]


def revision_of(function: Function, number: int) -> Revision:
    """Finds a revision of one of the actor's own functions, who may see them all."""
    return _numbered(function.revisions.all(), number)


def yaml_revisions(actor: Actor, *, slug: str, step: str) -> QuerySet[YamlRevision]:
    return get_agent(actor, slug).yaml_revisions.filter(step=step)


def yaml_revision_of(actor: Actor, *, slug: str, step: str, number: int) -> YamlRevision:
    return _numbered(yaml_revisions(actor, slug=slug, step=step), number)


def restore_function(
    actor: Actor,
    *,
    name: str,
    number: int,
    base_revision: int | None = None,
    tests: str | None = None,
    ignore_failed_tests: bool = False,
) -> Function:
    """Saves an old revision's text as a new one, with `tests` in place of its own if they are given."""
    function = get_own_function(actor, name)
    require_no_trial(function)
    revision = revision_of(function, number)
    pair = pair_under(function.name, revision)
    if tests is not None:
        pair = replace(pair, tests=tests)
    # The old revision is the source, so that a copy that goes back behind a merge is offered it again.
    plan = Plan(
        Save(pair, id_of_number(function, base_revision), source=revision, spares_trial=True), function
    )
    note = f"Restored {revision}"
    [restored] = carry_out(actor, plans=[plan], note=note, ignore_failed_tests=ignore_failed_tests)
    return restored


def restore_yaml(
    actor: Actor, *, slug: str, step: str, number: int, base_revision: int | None = None
) -> None:
    """Saves an old revision of a functions.yaml as a new one."""
    revision = yaml_revision_of(actor, slug=slug, step=step, number=number)
    note = f"Restored {revision}"
    save_yaml(
        actor, agent=revision.agent, step=step, text=revision.text, note=note, base_revision=base_revision
    )


def deleted_functions(actor: Actor) -> QuerySet[Function]:
    """Lists the actor's own deleted functions, the latest to go first."""
    deleted = Function.objects.filter(service=actor.scope, deleted_at__isnull=False)
    return deleted.select_related("head", "based_on").order_by("-deleted_at")


def bring_back_function(actor: Actor, *, id: int, ignore_failed_tests: bool = False) -> Return:
    """Undoes a deletion: agents and steps that lost the function, or fell back to a global, have it again."""

    def coming_back() -> Change:
        function = _returning(actor, id)
        return Change([function.pair], trial=_trial_to_resume(function))

    with writing_past_importers(actor, coming_back, ignore_failed_tests=ignore_failed_tests) as forecasts:
        function = _returning(actor, id)
        function.deleted_at = None
        trial = _trial_to_resume(function)
        vetted = checked(function.pair, actor.scope, trial)
        add_revision(function, vetted, author=actor.label, note="Brought back", trial=trial)
        regained, misses = reattach(actor, function)
        function.detached = []
        function.save(update_fields=["detached"])
        slugs = [agent.slug for agent in regained]
        action = f"{function.kind.noun}.bring_back"
        actor.audit(action, function.name, revision=function.current.number, agents=slugs)
        audit_in_services(actor, action, function, regained)
        if trial is not None:
            audit_step(actor, "try", function, function.newest, trial)
        audit_ignored_tests(actor, function, forecasts)
        return Return(function, agents_reached(function), misses)


def _trial_to_resume(deleted: Function) -> list[Service] | None:
    """Gives the services of a global that was never released: it comes back as a trial, for them alone."""
    if deleted.is_released:
        return None
    return list(deleted.current.tried_in.all())


def _returning(actor: Actor, id: int) -> Function:
    """Finds a deleted function, and refuses it if its name is taken."""
    function = deleted_functions(actor).filter(pk=id).first()
    if function is None:
        raise NotFound("It is not among the deleted. It may be back already.")
    taken = find_function(actor.scope, function.name)
    if taken and (taken.service == actor.scope or taken.name != function.name):
        name = shown_name(taken.name)
        raise Invalid(f"There is another {taken.kind.noun} named {name} now. Rename or delete it first.")
    return function


def _numbered(revisions: QuerySet[R], number: int) -> R:
    revision = revisions.filter(number=number).first()
    if revision is None:
        raise NotFound("There is no such revision.")
    return revision
