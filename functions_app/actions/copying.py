"""Starting a service as a copy of another, and duplicating an agent. No secret is ever copied."""

from collections.abc import Iterable
from dataclasses import replace

from functions_app.actions.actors import Actor
from functions_app.actions.agents import get_agent, replace_agent
from functions_app.actions.errors import Invalid
from functions_app.actions.inputs import free_slug
from functions_app.actions.services import create_service, get_service
from functions_app.actions.storing import store_function
from functions_app.actions.variable_locks import write_lock
from functions_app.actions.variables import VariableChange, change_variables
from functions_app.actions.vetting import Vetted
from functions_app.formats.function.kinds import PROMPT
from functions_app.formats.function.pair import check_pair
from functions_app.formats.service.agent import AgentSpec
from functions_app.models import Agent, Attachment, Function, Revision, Service, Variable
from functions_app.problems import has_errors
from functions_app.queries.agents import spec_of
from functions_app.queries.catalogue import find_function, resolve, revisions_seen, visible_functions
from functions_app.queries.includers import includers_by_key
from functions_app.queries.libraries import check_in, libraries_with


def copy_service(actor: Actor, *, original: str, name: str, slug: str | None = None) -> Service:
    """Creates a service with another's functions, libraries, prompts and agents, and none of its values.

    What is stored is copied as it is, even if it would no longer pass its checks or its tests.
    The copy is in no trial, so an original that cannot do without one is refused.
    """
    source = get_service(actor, original)
    _require_released_functions(source)
    _require_released_prompts(source)
    functions = _own_functions(source)
    with actor.writing():
        service = create_service(actor, name=name, slug=slug)
        inside = replace(actor, scope=service)
        # Without the original's name, which the new service's members may not know.
        note = "Copied from another service"
        for function, vetted in functions:
            _copy_function(inside, function, vetted, note)
        for row in source.variables.all():
            _make_like(inside, Variable(service=service, name=row.name), row)
        for agent in source.agents.order_by("pk"):
            _copy_agent(inside, agent, _without_number(spec_of(agent)), note)
        actor.audit("service.copy", service.slug, original=source.slug)
        return service


def duplicate_agent(actor: Actor, *, slug: str, name: str, with_values: bool = False) -> Agent:
    """Creates an agent like another of its service. `with_values` copies its own plain values too."""
    with actor.writing():
        original = get_agent(actor, slug)
        new_slug = free_slug(name, actor.service.agents.all(), fallback="agent")
        spec = replace(spec_of(original), slug=new_slug, name=name)
        agent = _copy_agent(actor, original, spec, f"Duplicated from {original.slug}")
        if with_values:
            changes = [VariableChange(row.name, row.value, secret=False) for row in plain_values(original)]
            change_variables(actor, agent=agent, changes=changes)
        actor.audit("agent.duplicate", agent.slug, original=original.slug)
        return agent


def plain_values(agent: Agent) -> Iterable[Variable]:
    return agent.variables.exclude(value="")


def _require_released_functions(service: Service) -> None:
    attached = Attachment.objects.filter(agent__service=service).values("key")
    only_tried = visible_functions(service).filter(key__in=attached, head__is_released=False).first()
    if only_tried and only_tried == find_function(service, only_tried.name):
        raise _needs_a_trial(service, f"An agent uses {only_tried.name}, which is only on trial")


def _require_released_prompts(service: Service) -> None:
    includers = includers_by_key(service)
    released = resolve(None, kind=PROMPT)
    for key, prompt in resolve(service, kind=PROMPT).items():
        own = [each for each in includers.get(key, ()) if each.service]
        if own and prompt.is_global and key not in released:
            reason = f"{own[0].label} includes the prompt {prompt.bare_name}, which is only on trial"
            raise _needs_a_trial(service, reason)


def _own_functions(service: Service) -> list[tuple[Function, Vetted]]:
    """Reads and checks a service's own functions of every kind. That is slow, so it precedes the lock."""
    own = list(visible_functions(service, kind=None).filter(service=service))
    without_trials = libraries_with(None, [each.pair for each in own])
    functions = []
    for function in own:
        report = check_pair(function.pair, without_trials)
        if has_errors(report.problems) and not has_errors(check_in(service, function.pair).problems):
            raise _needs_a_trial(service, f"{function.name} needs a library's text that is only on trial")
        functions.append((function, Vetted(function.pair, report)))
    return functions


def _needs_a_trial(service: Service, reason: str) -> Invalid:
    return Invalid(f"{service.label} cannot be copied yet. {reason}. Release that trial first.")


def _copy_function(actor: Actor, original: Function, vetted: Vetted, note: str) -> None:
    """Stores the text, which stands to its global as the original does: as far behind, or no copy at all."""
    # Never saved: it only tells `store_function` which global revision the text holds.
    source = Revision(function=original, based_on=_released_base(actor.service, original))
    function = store_function(actor, vetted, note=note, source=source)
    if original.dismissed and original.dismissed.is_released:
        function.dismissed = original.dismissed
        function.save(update_fields=["dismissed"])


def _released_base(service: Service, original: Function) -> Revision | None:
    """Gives the global revision that the original was made from or, for a trial's, the one before."""
    base = original.based_on
    if base is None:
        return None
    return revisions_seen(service, base.function).filter(number__lte=base.number).first()


def _copy_agent(actor: Actor, original: Agent, spec: AgentSpec, note: str) -> Agent:
    # Unchecked, since its integration functions lack their connections for now.
    agent = replace_agent(actor, spec=spec, note=note, checked=False)
    rows = {row.name: row for row in original.variables.all()}
    for variable in agent.variables.filter(name__in=rows):
        _make_like(actor, variable, rows[variable.name])
    return agent


def _make_like(actor: Actor, variable: Variable, original: Variable) -> None:
    """Saves an empty variable as plain or secret like the original, and with its lock."""
    variable.is_secret = original.is_secret
    variable.save()
    if original.lock:
        write_lock(actor, variable, original.lock)


def _without_number(spec: AgentSpec) -> AgentSpec:
    """Turns transfers off, or the new service's callers would be put through to the original's staff."""
    if spec.transfer is None:
        return spec
    return replace(spec, transfer=replace(spec.transfer, enabled=False, to=""))
