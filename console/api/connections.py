"""The routes for an agent's connections to providers. Their credentials go in and never come out."""

from datetime import datetime

from ninja import Router
from pydantic import BaseModel, ConfigDict, Field

from console.api.bodies import Body
from console.api.keys import KeyedRequest
from functions_app.actions import connections
from functions_app.integrations import PROVIDERS
from functions_app.json_types import JsonObject
from functions_app.queries.unconnected import Standing

router = Router(tags=["Connections"])

_SCHEMAS: dict[str, JsonObject] = {
    "text": {"type": "string"},
    "secret": {"type": "string", "writeOnly": True},
    "flag": {"type": "boolean"},
    "choices": {"type": "array", "items": {"type": ["integer", "string"]}},
}


def _add_provider_fields(schema: JsonObject, model: type[BaseModel]) -> None:
    """Adds every provider's fields to a model's OpenAPI schema. Only a request's has the secret ones."""
    is_request = issubclass(model, Body)
    for provider in PROVIDERS.values():
        for field in provider.fields:
            if field.kind == "secret" and not is_request:
                continue
            description = f"For {provider.id}: {field.label}. {field.help}"
            schema["properties"][field.name] = {**_SCHEMAS[field.kind], "description": description}


class FailingFunction(BaseModel):
    function: str
    step: str = Field(description="Blank for the agent's own functions.yaml.")
    message: str


class Connection(BaseModel):
    model_config = ConfigDict(extra="allow", json_schema_extra=_add_provider_fields)

    id: str = Field(description="The bindingId in functions.yaml.")
    provider: str
    connected: bool = Field(description="False once it is disconnected, or its credentials are rejected.")
    rejected_at: datetime | None = Field(description="When verifying its stored credentials got a 401.")
    facts: dict[str, str] = Field(description="What the provider says about the account, by label.")
    warnings: list[str] = Field(description="What an admin should know about the account.")
    used_by: list[str] = Field(description="The functions that would fail if it were disconnected.")
    problems: list[FailingFunction] = Field(description="The functions that could use it, but now fail.")


class Connections(BaseModel):
    items: list[Connection]


class ConnectionSetting(Body):
    # Other fields are let through here: the action checks them against the provider's.
    model_config = ConfigDict(extra="allow", json_schema_extra=_add_provider_fields)

    provider: str | None = Field(None, description=f"Needed for a new one: {', '.join(PROVIDERS)}.")


@router.get("/agents/{agent}/connections", response=Connections)
def list_connections(request: KeyedRequest, agent: str) -> Connections:
    """The agent's connections, disconnected ones too."""
    found = connections.list_standings(request.auth, agent=agent)
    return Connections(items=[_present(standing) for standing in found])


@router.post("/agents/{agent}/connections", response={201: Connection})
def add_connection(request: KeyedRequest, agent: str, body: ConnectionSetting) -> Connection:
    """Verifies the credentials, then stores them. The answer adds what the account offers to choose from."""
    return _save(request, agent, None, body)


@router.get("/agents/{agent}/connections/{id}", response=Connection)
def get_connection(request: KeyedRequest, agent: str, id: str) -> Connection:
    """A connection, as it was last verified."""
    return _present(connections.get_standing(request.auth, agent=agent, id=id))


@router.put("/agents/{agent}/connections/{id}", response=Connection)
def change_connection(request: KeyedRequest, agent: str, id: str, body: ConnectionSetting) -> Connection:
    """Verifies again. Omitted fields stay, but a new address or a reconnection needs the credentials."""
    return _save(request, agent, id, body)


@router.delete("/agents/{agent}/connections/{id}", response={204: None})
def disconnect(request: KeyedRequest, agent: str, id: str) -> None:
    """Erases the credentials. The connection stays listed, and a PUT reconnects it under the same id."""
    connections.disconnect(request.auth, agent=agent, id=id)


def _save(request: KeyedRequest, agent: str, id: str | None, body: ConnectionSetting) -> Connection:
    values = body.model_extra or {}
    saved = connections.save_connection(
        request.auth, agent=agent, provider=body.provider, values=values, id=id
    )
    return _present(connections.get_standing(request.auth, agent=agent, id=saved.id))


def _present(standing: Standing) -> Connection:
    account = standing.account
    problems = [
        FailingFunction(function=need.function, step=need.step, message=need.sentence)
        for need in standing.unmet
    ]
    own = {
        "id": account.id,
        "provider": account.provider,
        "connected": account.connected and standing.rejected_at is None,
        "rejected_at": standing.rejected_at,
        "facts": dict(standing.facts),
        "warnings": standing.warnings,
        "used_by": standing.used_by,
        "problems": problems,
    }
    return Connection.model_validate({**account.settings, **own})
