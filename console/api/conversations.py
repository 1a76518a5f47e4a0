"""Reading and seeding a conversation."""

from ninja import Router
from pydantic import BaseModel, Field

from console.api.bodies import Body
from console.api.keys import AnyKey, KeyedRequest
from functions_app.actions import conversations
from functions_app.actions.batches import PATIENCE_SECONDS, within
from functions_app.database import in_database
from functions_app.json_types import JsonObject

router = Router(auth=AnyKey(), tags=["Conversations"])
ROUTE = "/agents/{agent}/conversations/{path:id}"


class ConversationState(BaseModel):
    id: str | None
    step: str | None
    variables: JsonObject
    ended: bool


class ConversationChange(Body):
    caller: str | None = Field(None, description="Who the agent is talking to. Fixed once set.")
    variables: JsonObject | None = Field(None, description="What its functions should know.")


@router.get(ROUTE, response=ConversationState)
async def get_conversation(request: KeyedRequest, agent: str, id: str) -> JsonObject:
    """What a conversation has kept so far."""
    reading = in_database(conversations.get_conversation, request.auth, agent=agent, id=id)
    found = await within(PATIENCE_SECONDS, reading)
    return found.as_json()


@router.put(ROUTE, response=ConversationState)
async def save_conversation(
    request: KeyedRequest, agent: str, id: str, body: ConversationChange
) -> JsonObject:
    """Creates or changes a conversation, for example to give it a signed-in customer's id."""
    saving = in_database(conversations.save_conversation, request.auth, agent=agent, id=id, **dict(body))
    saved = await within(PATIENCE_SECONDS, saving)
    return saved.as_json()
