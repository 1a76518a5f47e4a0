"""The routes that list and set an agent's variables. A secret's value goes in and never comes out."""

from datetime import datetime
from typing import Any

from ninja import Router
from pydantic import BaseModel, ConfigDict, Field

from console.api.bodies import Body
from console.api.keys import KeyedRequest
from functions_app.actions.agents import get_agent
from functions_app.actions.variables import VariableChange, change_variables
from functions_app.queries.variables import VariableState, variable_states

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


class Variables(BaseModel):
    items: list[VariableAnswer]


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


@router.get("/agents/{agent}/variables", response=Variables)
def list_variables(request: KeyedRequest, agent: str) -> Variables:
    """What the agent's functions read, missing ones first."""
    states = variable_states(get_agent(request.auth, agent))
    return Variables(items=[_present(state) for state in states])


@router.put("/agents/{agent}/variables/{path:name}", response=VariableAnswer)
def set_variable(request: KeyedRequest, agent: str, name: str, body: VariableSetting) -> VariableAnswer:
    """Creates the variable if it is absent. Omitted fields stay as they are."""
    owner = get_agent(request.auth, agent)
    # A null that was sent empties its field.
    emptiable = body.model_fields_set - {"secret"}
    given: dict[str, Any] = {field: getattr(body, field) or "" for field in emptiable}
    change_variables(request.auth, agent=owner, changes=[VariableChange(name, secret=body.secret, **given)])
    return next(_present(state) for state in variable_states(owner) if state.variable.name == name)


def _present(state: VariableState) -> VariableAnswer:
    variable = state.variable
    return VariableAnswer(
        name=variable.name,
        secret=variable.is_secret,
        required=state.required,
        unused=state.unused,
        is_set=variable.is_set,
        set_by=variable.set_by or None,
        set_at=variable.set_at,
        value=variable.value or None,
        hosts=variable.hosts,
        place=variable.place or None,
    )
