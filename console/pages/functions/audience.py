"""Which services a save of a global is for: all, or those chosen to try it. See static/js/audience.js."""

from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse

from console.pages import workbench
from functions_app.actions.actors import Actor
from functions_app.actions.functions import Plan, require_fresh
from functions_app.actions.trial_steps import chosen_services
from functions_app.formats.function.kinds import LIBRARY
from functions_app.models import Function, Service
from functions_app.models.names import labelled
from functions_app.problems import has_errors
from functions_app.queries.catalogue import of_kind
from functions_app.queries.global_uses import GlobalUses

# Up to this many services are taken in at a glance, without a filter.
FEW_SERVICES = 8


@dataclass(frozen=True)
class Audience:
    # The services that are to try the text. None for all.
    trial: list[Service] | None = None
    # False while the user has yet to be asked. Till then, `trial` is what to suggest.
    is_settled: bool = True

    @property
    def slugs(self) -> list[str] | None:
        if self.trial is None:
            return None
        return [service.slug for service in self.trial]


@dataclass(frozen=True)
class Option:
    """A service in the list to choose from."""

    service: Service
    uses_it: bool
    has_own: bool
    is_in_trial: bool
    is_suggested: bool

    @property
    def can_be_chosen(self) -> bool:
        """A service that has its own copy cannot join a trial, but may stay in one."""
        return self.is_in_trial or not self.has_own

    @property
    def is_ticked(self) -> bool:
        return self.is_suggested and self.can_be_chosen


def posted_trial(request: HttpRequest, actor: Actor) -> list[Service] | None:
    """Reads the services that were chosen, or gives None for all. Raises Invalid if one is gone."""
    if request.POST.get("audience") != "trial":
        return None
    return chosen_services(actor, request.POST.get("trial", "").split())


def posted_audience(request: HttpRequest, actor: Actor, function: Function | None) -> Audience:
    """Reads whom the save is for. A post that knows nothing of the choice is for all."""
    if actor.scope or function is None:
        return Audience()
    if request.POST.get("chosen") != "":
        return Audience(posted_trial(request, actor))
    if not request.POST.get("audience"):
        return Audience(function.trial_services or None, is_settled=False)
    if request.POST["audience"] == "all":
        return Audience(is_settled=False)
    suggested = Service.objects.filter(slug__in=request.POST.get("trial", "").split())
    return Audience(list(suggested) or function.trial_services or None, is_settled=False)


def must_ask(audience: Audience, plan: Plan) -> bool:
    """Says whether there is a choice to make. Raises Conflict for a stale save, which comes first."""
    if audience.is_settled or plan.existing is None:
        return False
    if not plan.existing.trial and not (plan.is_change and _has_several_services()):
        return False
    if plan.is_change:
        require_fresh(plan.existing, plan.save.base_id, plan.pair.kind)
    return not has_errors(plan.report.problems) or _may_import_a_trial(plan)


def _has_several_services() -> bool:
    return Service.objects.count() > 1


def _may_import_a_trial(plan: Plan) -> bool:
    """Says whether the text's errors may depend on the choice, since a library differs between services."""
    tried_libraries = Function.objects.filter(of_kind(LIBRARY), trial__isnull=False, deleted_at=None)
    return bool(plan.pair.imports) and tried_libraries.exists()


def ask_for_audience(request: HttpRequest, audience: Audience, plan: Plan) -> HttpResponse:
    """Shows the choice between all services and some."""
    function = plan.existing
    assert function is not None
    options = _options(function, audience.trial or function.trial_services)
    context = {
        "function": function,
        "options": options,
        "has_filter": len(options) > FEW_SERVICES,
        "own_count": sum(option.has_own for option in options),
        "trying": [option.service for option in options if option.is_in_trial],
        "suggests_trial": audience.trial is not None or request.POST.get("audience") == "trial",
        "is_released_text": function.is_released and plan.pair == function.pair,
        "is_trial_text": plan.pair == function.newest_pair,
        "over": request.POST.get("over", ""),
    }
    panels = {"dialog": "editor/audience.html#choice"}
    return workbench.panels_response(request, panels, context, show="dialog")


def _options(function: Function, ticked: list[Service]) -> list[Option]:
    """Lists the services: those in the trial, those that use it, the rest, and those it cannot reach."""
    copies = Function.objects.filter(key=function.key, service__isnull=False, deleted_at=None)
    owners = set(copies.values_list("service", flat=True))
    users = {use.service.pk for use in GlobalUses(function).uses if use.runs_it}
    trying = function.trial_services
    options = [
        Option(
            service,
            uses_it=service.pk in users,
            has_own=service.pk in owners,
            is_in_trial=service in trying,
            is_suggested=service in ticked,
        )
        for service in labelled(Service.objects.all())
    ]
    return sorted(options, key=lambda each: (not each.can_be_chosen, not each.is_in_trial, not each.uses_it))


def reminder_context(actor: Actor, audience: Audience, function: Function | None) -> dict[str, object]:
    """Gives what a later question says of the choice. It is empty where there was none to make."""
    if actor.scope or function is None or not audience.is_settled:
        return {}
    if not (function.trial or _has_several_services()):
        return {}
    leaving = [service for service in function.trial_services if service not in (audience.trial or ())]
    return {"audience": audience, "leaving": leaving}
