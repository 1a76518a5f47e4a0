"""Listing and setting the variables of an agent, a service or the platform. A secret never comes out."""

from datetime import datetime
from typing import Any

from ninja import Router
from pydantic import BaseModel, ConfigDict, Field

from console.api.bodies import Body
from console.api.keys import KeyedRequest
from console.api.sign_ins import OAuth, OAuthSetting, Status, present_sign_in, sign_in_change
from functions_app.actions import variable_sharing
from functions_app.actions.agents import get_agent
from functions_app.actions.errors import NotFound
from functions_app.actions.variable_audit import audit_subject
from functions_app.actions.variables import VariableChange, change_variables, remove_variable
from functions_app.models import Service
from functions_app.models.variables import Source
from functions_app.queries.variable_copies import Copies
from functions_app.queries.variables import SharedState, VariableState, shared_states, variable_states

agent_router = Router(tags=["Variables"])
router = Router(tags=["Variables"])


class VariableAnswer(BaseModel):
    # Clients that are generated from the OpenAPI document know it by this name.
    __qualname__ = "Variable"
    model_config = ConfigDict(title="Variable")

    name: str
    secret: bool
    required: bool
    unused: bool = Field(description="None of the agent's functions reads it.")
    is_set: bool
    set_by: str | None
    set_at: datetime | None
    value: str | None = Field(description="Null for a secret, and while it is not set.")
    hosts: list[str] = Field(description="Where a locked secret may go. Empty when it is not locked.")
    place: str | None
    source: Source | None = Field(description="Whose value counts. The other fields describe that value.")
    unlocked_copies: list[str] = Field(description="The variables that hold this locked value with no lock.")
    oauth: OAuth | None = Field(description="A sign-in's settings. A service is not shown the platform's.")
    status: Status | None = Field(description="Null unless it is a sign-in.")


class Variables(BaseModel):
    items: list[VariableAnswer]


class ServiceVariable(VariableAnswer):
    read_by: list[str] = Field(description="The functions that read it.")
    overridden_by: list[str] = Field(description="The agents that have a value of their own.")
    missing_for: list[str] = Field(description="The agents that require it and get no value.")


class ServiceVariables(BaseModel):
    items: list[ServiceVariable]


class VariableSetting(Body):
    value: str | None = Field(None, repr=False, description="Null clears it.")
    secret: bool | None = Field(None, description="Making a secret plain clears it.")
    hosts: list[str] | None = Field(
        None,
        description="Locks a secret to these. Widening or lifting a lock clears an omitted value.",
    )
    place: str | None = Field(
        None,
        description="The header or query parameter that takes it, or `hmac`. Null means `Authorization`.",
    )
    oauth: OAuthSetting | None = Field(
        None,
        description="Makes it a sign-in, and null removes one. Changing a URL clears the omitted secrets.",
    )


class Share(Body):
    name: str
    drop_copies: bool = Field(False, description="Also drops the other agents' values that are equal.")


@agent_router.get("/agents/{agent}/variables", response=Variables)
def list_variables(request: KeyedRequest, agent: str) -> Variables:
    """What the agent's functions read, missing ones first."""
    states = variable_states(get_agent(request.auth, agent))
    copies = Copies(request.auth.service)
    return Variables(items=[_present(state, copies, request.auth.scope) for state in states])


@agent_router.put("/agents/{agent}/variables/{path:name}", response=VariableAnswer)
def set_variable(request: KeyedRequest, agent: str, name: str, body: VariableSetting) -> VariableAnswer:
    """Creates the variable if it is absent. Omitted fields stay as they are."""
    owner = get_agent(request.auth, agent)
    change_variables(request.auth, agent=owner, changes=[_change(name, body)])
    state = next(state for state in variable_states(owner) if state.variable.name == name)
    return _present(state, Copies(request.auth.service), request.auth.scope)


@agent_router.post("/agents/{agent}/share-variable", response=ServiceVariable)
def share_variable(request: KeyedRequest, agent: str, body: Share) -> ServiceVariable:
    """Moves the agent's value, with its lock, to the service, in place of any that is there."""
    owner = get_agent(request.auth, agent)
    variable_sharing.share_variable(request.auth, agent=owner, name=body.name, drop_copies=body.drop_copies)
    return _service_variable(request.auth.service, body.name)


@router.get("/variables", response=ServiceVariables)
def list_service_variables(request: KeyedRequest) -> ServiceVariables:
    """The service's own variables and every name that its agents read, missing ones first."""
    scope = request.auth.scope
    copies = Copies(scope)
    return ServiceVariables(items=[_present_shared(state, copies, scope) for state in shared_states(scope)])


@router.put("/variables/{path:name}", response=ServiceVariable)
def set_service_variable(request: KeyedRequest, name: str, body: VariableSetting) -> ServiceVariable:
    """Sets a value for all agents that have none of their own. Omitted fields stay as they are."""
    change_variables(request.auth, agent=None, changes=[_change(name, body)])
    return _service_variable(request.auth.scope, name)


@router.delete("/variables/{path:name}", response={204: None})
def delete_service_variable(request: KeyedRequest, name: str) -> None:
    """Removes the service's value, with its lock. The agents' own values stay."""
    if name not in [state.variable.name for state in shared_states(request.auth.scope)]:
        raise NotFound("There is no such variable.")
    remove_variable(request.auth, agent=None, name=name)


def _change(name: str, body: VariableSetting) -> VariableChange:
    # A null that was sent empties its field.
    emptiable = body.model_fields_set - {"secret", "oauth"}
    given: dict[str, Any] = {field: getattr(body, field) or "" for field in emptiable}
    if body.oauth:
        given["oauth"] = sign_in_change(body.oauth)
    elif "oauth" in body.model_fields_set:
        given["drop_oauth"] = True
    return VariableChange(name, secret=body.secret, **given)


def _service_variable(scope: Service | None, name: str) -> ServiceVariable:
    state = next(state for state in shared_states(scope) if state.variable.name == name)
    return _present_shared(state, Copies(scope), scope)


def _present(state: VariableState, copies: Copies, scope: Service | None) -> VariableAnswer:
    variable = state.effective
    is_lent_by_platform = scope is not None and state.source == "platform"
    set_by = variable.set_by or None
    oauth = present_sign_in(variable)
    if is_lent_by_platform:
        # A service is not told who runs the platform, nor how that signs in.
        set_by = oauth = None
    status: Any = None
    if variable.sign_in:
        status = variable.sign_in.status
    unlocked = []
    # Whether a guess equals the platform's secret is not a service's to know.
    if variable.lock and not is_lent_by_platform:
        unlocked = copies.unlocked(variable)
    return VariableAnswer(
        name=variable.name,
        secret=variable.is_secret,
        required=state.required,
        unused=state.unused,
        is_set=variable.is_set,
        set_by=set_by,
        set_at=variable.set_at,
        value=variable.value or None,
        hosts=variable.hosts,
        place=variable.place or None,
        source=state.source,
        unlocked_copies=[audit_subject(copy) for copy in unlocked],
        oauth=oauth,
        status=status,
    )


def _present_shared(state: SharedState, copies: Copies, scope: Service | None) -> ServiceVariable:
    return ServiceVariable(
        **dict(_present(state, copies, scope)),
        read_by=state.read_by,
        overridden_by=[agent.slug for agent in state.overridden_by],
        missing_for=[agent.slug for agent in state.lacking],
    )
